"""Narrow ways are found to the centimetre, wherever they lie on the survey's grid."""

import numpy as np
import pytest
from modelled import CLEARANCE, box, can_walk, joined, plane, save, set_from, stairs, turned

LENGTH = 3


def between_walls(width):
    sides = box((0, -1, 0), (LENGTH, 0, 2.5)), box((0, width, 0), (LENGTH, 1.5, 2.5))
    return {"floor": plane(-1.5, -1, LENGTH + 1.5, 1.5), "walls": joined(*sides)}, 0


def between_posts(width):
    posts = [box((1, y, 0), (1.01, y + 0.01, 1)) for y in np.arange(-4, 5) * (width + 0.01) - 0.01]
    return {"floor": plane(-1.5, -1, LENGTH + 1.5, 1.5), "posts": joined(*posts)}, 0


def on_a_plank(width):
    ends = plane(-1.5, -1, 0, 1.5), plane(LENGTH, -1, LENGTH + 1.5, 1.5)
    return {"ends": joined(*ends), "plank": plane(0, 0, LENGTH, width)}, 0


def over_a_low_drop(width):
    return on_a_plank(width)[0] | {"pit": plane(-1.5, -1, LENGTH + 1.5, 1.5, -0.35)}, 0


def before_a_bench(width):
    return over_a_low_drop(1.5)[0] | {"bench": box((0, width, 0), (LENGTH, 1.5, 0.42))}, 0


def up_open_stairs(width):
    """The landing lies over the floor, so the flight has a seam."""
    landing = box((LENGTH, -1, 2), (LENGTH + 1.5, 1.5, 2.1))
    flight = stairs(0, 0, width, 12, 2.1 / 12, LENGTH / 12)
    return {"floor": plane(-1.5, -1, LENGTH + 1.5, 1.5), "stairs": flight, "landing": landing}, 2.1


def scattered(tmp_path, objects, count=12, keys=""):
    """A set of copies at seeded angles and offsets, and for each a function that places its points."""
    random, copies, places = np.random.default_rng(len(objects)), {}, []
    for n in range(count):
        angle = n * np.pi / 4 if n < 4 else random.uniform(0, 2 * np.pi)
        shift = np.array([n % 4 * 12 + random.random(), n // 4 * 12 + random.random(), 0])
        copies |= {f"{name}_{n}": mesh for name, mesh in turned(objects, angle, shift).items()}
        c, s = np.cos(angle), np.sin(angle)
        places.append(
            lambda p, c=c, s=s, shift=shift: np.array(p) @ [[c, s, 0], [-s, c, 0], [0, 0, 1]] + shift
        )
    return set_from(save(tmp_path / "set.glb", copies), keys), places


@pytest.mark.parametrize(("width", "passes"), [(0.45, True), (0.34, False)])
@pytest.mark.parametrize(
    "walkway", [between_walls, between_posts, on_a_plank, over_a_low_drop, before_a_bench, up_open_stairs]
)
def test_a_45_cm_walkway_is_open_and_one_of_34_cm_is_shut(tmp_path, walkway, width, passes):
    objects, rise = walkway(width)
    loaded, places = scattered(tmp_path, objects)
    found = [can_walk(loaded, place((-0.7, 0, 0)), place((LENGTH + 0.7, 0, rise))) for place in places]
    assert found == [passes] * len(places)


def test_identical_rows_get_identical_ground_with_few_vertices(tmp_path):
    rows = [box((0, 0.8 * n, 0), (9, 0.8 * n + 0.8, 0.4 * n + 0.4)) for n in range(4)]
    steps = [box((0, 0.8 * n - 0.4, 0), (1.2, 0.8 * n, 0.4 * n + 0.2)) for n in range(4)]
    seats = [box((1.2, 0.8 * n + 0.48, 0), (9, 0.8 * n + 0.8, 0.4 * n + 0.75)) for n in range(4)]
    objects = {"floor": plane(0, -2, 9, 0), "terrace": joined(*rows, *steps), "seats": joined(*seats)}
    loaded, places = scattered(tmp_path, objects, 6, "obstacles: ['seats*']")
    ground, across = loaded.ground, np.arange(0, 0.48, 0.002)
    for place in places:
        for n in range(4):
            line = place([(5, 0.8 * n + y, 0.4 * n + 0.4) for y in across]) - loaded.typing.origin
            on = across[ground.locate(line[:, :2])[0]]
            assert [on.min(), on.max()] == pytest.approx([CLEARANCE, 0.48 - CLEARANCE], abs=0.012)
            assert can_walk(loaded, place((5, -1, 0)), place((5, 0.8 * n + 0.24, 0.4 * n + 0.4)))
            middle = line[120]
            near = np.linalg.norm((ground.vertices - middle) * [1, 1, 20], axis=1) < 2
            assert near.sum() <= 24
