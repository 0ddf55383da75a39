"""People are not clockwork. The ranges are from streets and squares; see docs/results/validation.md."""

import numpy as np
import pytest
from shots import shoot

STREET = """
duration: 60
fps: 5
set: {floor: {box: [[0, 0], [70, 120]]}}
areas: {west: {box: [[0, 0], [12, 120]]}, east: {box: [[69, 0], [70, 120]]}}
"""
WALKING = slice(50, 130)


def parties_of(shot, group, size):
    """Frames × parties × members × 2."""
    return shot.position[WALKING][:, shot.group == group, :2].reshape(80, -1, size, 2)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    sizes = {"pairs": 80, "threes": 90, "fours": 40, "fives": 50}
    groups = "".join(
        f"  {name}: {{count: {count}, spawn: west, goal: east, companions: {{{name}: 1}}}}\n"
        for name, count in sizes.items()
    )
    wide = STREET.replace("120", "900").replace("60", "27")
    alike = "speed: {mean: 1.34, sd: 0}, goal: east"
    groups += "  singles: {count: 60, spawn: west, goal: east}"
    return shoot(tmp_path_factory.mktemp("street"), wide, "groups:\n" + groups.replace("goal: east", alike))


def wander_and_change(shot, who):
    path, speed = shot.position[WALKING][:, who], shot.speed[WALKING][:, who]
    length = np.linalg.norm(np.diff(path, axis=0), axis=2).sum(axis=0)
    return np.median(length / np.linalg.norm(path[-1] - path[0], axis=1)), np.median(
        speed.std(0) / speed.mean(0)
    )


def test_a_walker_strays_and_changes_pace_as_people_do(street):
    detour, change = wander_and_change(street, street.group == "singles")
    assert 1.007 <= detour <= 1.044
    assert 0.05 <= change <= 0.18


def test_with_no_variation_a_walker_is_clockwork(tmp_path):
    shot = shoot(tmp_path, STREET, "groups: {all: {count: 5, spawn: west, goal: east, variation: 0}}")
    detour, change = wander_and_change(shot, shot.group == "all")
    assert detour < 1.001
    assert change < 0.01


def test_parties_are_slower_than_singles(street):
    speeds = {name: street.speed[WALKING][:, street.group == name].mean() for name in set(street.group)}
    assert 0.07 <= 1 - speeds["pairs"] / speeds["singles"] <= 0.16
    assert 0.13 <= 1 - speeds["threes"] / speeds["singles"] <= 0.22
    assert speeds["fives"] < speeds["threes"]


def test_a_pair_keeps_the_spacing_and_the_angle_that_people_do(street):
    apart = np.diff(parties_of(street, "pairs", 2), axis=2)[:, :, 0]
    spacing = np.linalg.norm(apart, axis=2)
    assert 0.67 <= np.median(spacing) <= 0.89
    assert 0.47 <= np.percentile(spacing, 10) <= 0.70
    assert 10 <= np.median(np.degrees(np.arctan2(abs(apart[..., 0]), abs(apart[..., 1])))) <= 21


@pytest.mark.parametrize(("group", "size"), [("threes", 3), ("fours", 4), ("fives", 5)])
def test_in_the_open_a_party_walks_abreast(street, group, size):
    depth, breadth = np.median(np.ptp(parties_of(street, group, size), axis=2), axis=(0, 1))
    assert 0.5 * (size - 1) < breadth < 0.95 * (size - 1)
    assert depth < 0.6 * breadth


@pytest.mark.parametrize(("width", "shape"), [(1.8, "v"), (0.95, "file")])
def test_three_fold_as_their_room_shrinks(tmp_path, width, shape):
    scene = f"""
    duration: 150
    fps: 5
    set:
      floor: {{box: [[0, -4], [60, 4]]}}
      obstacles: [{{box: [[10, {width / 2}], [50, 4]]}}, {{box: [[10, -4], [50, {-width / 2}]]}}]
    areas: {{west: {{box: [[0, -2], [3, 2]]}}, east: {{box: [[59, -4], [60, 4]]}}}}
    groups:
      all: {{count: 24, emit: 0.25, spawn: west, goal: east, companions: {{threes: 1}},
            speed: {{mean: 1.34, sd: 0}}}}
    """
    parties = shoot(tmp_path, scene).position[..., :2].reshape(-1, 3, 2)
    inside = parties[((parties[..., 0] > 25) & (parties[..., 0] < 48)).all(axis=1)]
    depth, breadth = np.median(np.ptp(inside, axis=1), axis=0)
    right, middle, left = np.take_along_axis(inside[..., 0], inside[..., 1].argsort(axis=1), axis=1).T
    if shape == "v":
        assert breadth > 0.8
        assert np.median((left + right) / 2 - middle) > 0.2
    else:
        assert breadth < 0.3
        assert 1.2 < depth < 2.8
