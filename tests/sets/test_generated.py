"""Sets and traffic that are drawn by chance."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from shots import ROOM, write_scene

from crowdforge import CrowdforgeError
from crowdforge.ground.areas import Typing
from crowdforge.scene.loading import load_scene
from crowdforge.sets.generated import generated_obstacles
from crowdforge.staging.stage import build_stage

PEOPLE = "groups: {a: {count: 1, spawn: west}}"


def pieces(scene):
    return [area.outline for area in generated_obstacles(scene, Typing())]


def test_scattered_obstacles_keep_their_gap_and_differ_by_seed_and_variant():
    scene = load_scene("obstacles")
    own = pieces(scene)
    assert len(own) > 35
    assert shapely.box(9, 1.5, 44, 28.5).contains(shapely.union_all(own))
    assert min(a.distance(b) for k, a in enumerate(own) for b in own[:k]) >= 1.3
    assert pieces(scene) == own
    assert pieces(replace(scene, seed=2))[0] != own[0] != pieces(replace(scene, variant=1))[0]


@pytest.mark.parametrize("variant", range(5))
def test_a_maze_reaches_every_cell_by_one_way_only(variant):
    (walls,) = pieces(replace(load_scene("maze"), variant=variant))
    passages = shapely.box(12, 0, 27, 15) - walls
    assert passages.geom_type == "Polygon"
    assert not passages.interiors
    # Of the 60 sides of 25 cells, a spanning tree opens 24, and the gates two more.
    assert walls.area / 0.2 == pytest.approx(3 * (60 - 26), rel=0.02)


def test_cars_keep_right_and_keep_their_gaps(tmp_path):
    road = "roads: {main: {line: [[-100, 6], [200, 6]], speed: [5, 12], gap: [2, 4]}}"
    east, west = build_stage(load_scene(write_scene(tmp_path, ROOM, PEOPLE, road))).lanes
    assert east.start[1] == pytest.approx(-1.6) == -west.start[1]
    assert east.speed != west.speed
    for lane, sign in ((east, 1), (west, -1)):
        times = np.array([17.0])
        np.testing.assert_allclose(
            [car.velocity(times)[0] for car in lane.cars],
            [[sign * lane.speed, 0]] * len(lane.cars),
            atol=1e-6,
        )
        x = np.sort([car.at(times)[0, 0] for car in lane.cars])
        gaps = np.diff(x, append=x[0] + 300) / lane.speed
        assert 2 <= gaps.min() < np.sort(gaps)[-2] <= 4


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("roads: {r: {line: [[0, 6], [3, 6]]}}", "roads.r.line: is 3.0 m long"),
        ("roads: {r: {line: [[0, 6], [90, 6]], gap: 0.1}}", "roads.r.gap: .* or cars overlap"),
        ("items: {egg: {count: 3, area: midle}}", 'items.egg.area: .* Did you mean "middle"'),
    ],
)
def test_a_mistake_is_named(tmp_path, more, expected):
    with pytest.raises(CrowdforgeError, match=expected):
        build_stage(load_scene(write_scene(tmp_path, ROOM, PEOPLE, more)))


def test_scattered_obstacles_keep_off_roads(tmp_path):
    scatter = ROOM.replace(
        "areas:", "  scatter: {over: {box: [[0, 0], [30, 12]]}, density: 9, size: [1, 2]}\nareas:"
    )
    own = pieces(
        load_scene(write_scene(tmp_path, scatter, PEOPLE, "roads: {r: {line: [[15, -20], [15, 30]]}}"))
    )
    assert len(own) > 8
    assert not shapely.union_all(own).intersects(shapely.box(11.9, 0, 18.1, 12))
