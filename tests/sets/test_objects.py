"""Objects by name: left out, made obstacles, or used as areas."""

import numpy as np
import pytest
from modelled import (
    CLEARANCE,
    box,
    can_walk,
    heights_at,
    house,
    joined,
    plane,
    quad,
    save,
    scene_on,
    set_from,
)

import crowdforge
from crowdforge.errors import CrowdforgeError
from crowdforge.scene.loading import load_scene
from crowdforge.sets import load_set

ROOMS = {
    "floor": plane(-6, -4, 6, 4),
    "walls": joined(box((0, -4, 0), (0.2, -0.5, 2.5)), box((0, 0.5, 0), (0.2, 4, 2.5))),
}
LEAF = box((0.05, -0.5, 0), (0.1, 0.5, 2.1))
WEST, EAST = (-4, 0, 0), (4, 0, 0)


def with_area(tmp_path, objects, shape, keys="", more=""):
    """The set, and the heights of the ground within the area."""
    scene = load_scene(scene_on(save(tmp_path / "set.glb", objects), keys, f"it: {shape}", more))
    loaded = load_set(scene, CLEARANCE)
    area = loaded.area(scene, "it")
    patches = loaded.ground.patches_in(area.grown(0.3) if keys else area)
    return loaded, area, set(loaded.ground.corners[patches, :, 2].round(2).ravel().tolist())


@pytest.mark.parametrize(
    "ignore", ["door_leaf_2", "['door_*']", "{box: [[0, -0.6], [0.2, 0.6]], height: [-1, 2.2]}"]
)
def test_an_ignored_door_leaf_neither_blocks_nor_shows(tmp_path, ignore):
    file = save(tmp_path / "set.obj", ROOMS | {"door_leaf_2": LEAF})
    shut, opened = set_from(file), set_from(file, f"ignore: {ignore}")
    assert not can_walk(shut, WEST, EAST)
    assert can_walk(opened, WEST, EAST)
    assert len(opened.scenery[1]) == len(shut.scenery[1]) - 12


def test_keep_makes_an_exception_to_ignore(tmp_path):
    file = save(tmp_path / "set.obj", ROOMS | {"door_1": LEAF})
    assert not can_walk(set_from(file, "ignore: 'door*', keep: door_1"), WEST, EAST)


@pytest.mark.parametrize(
    "thing", [box((2, -1, 0), (4, 1, 0.1)), box((2, -1, 0), (4, 1, 3)), plane(2, -1, 4, 1)]
)
def test_an_obstacle_is_walked_neither_on_nor_through_however_low(tmp_path, thing):
    file = save(tmp_path / "set.obj", ROOMS | {"flower_bed": thing})
    assert heights_at(set_from(file), 3, 0)
    loaded = set_from(file, "obstacles: ['flower*']")
    assert [heights_at(loaded, x, 0) for x in (1.7, 1.95, 3)] == [[0], [], []]


@pytest.mark.parametrize(
    ("height", "left"), [("", []), (", height: [0, 1]", [3.06]), (", height: [3, 4]", [0])]
)
def test_an_obstacle_shape_blocks_the_levels_within_its_height(tmp_path, height, left):
    loaded = set_from(
        save(tmp_path / "set.obj", house()),
        f"obstacles: [{{circle: {{centre: [11, 4], radius: 1}}{height}}}]",
    )
    assert heights_at(loaded, 11, 4) == heights_at(loaded, 12.1, 4) == left
    assert heights_at(loaded, 12.3, 4) == [0, 3.06]


@pytest.mark.parametrize(
    "marker",
    [
        box((-0.5, -0.6, 0), (0.7, 0.6, 2.5)),
        box((-0.5, -0.6, -1), (0.7, 0.6, 1)),
        quad((0.1, -0.5, 0), (0.1, 0.5, 0), (0.1, 0.5, 2), (0.1, -0.5, 2)),
        plane(-1, -1, 1, 1, 0.02),
        plane(-1, -1, 1, 1, 1.5),
        LEAF,
    ],
    ids=["box", "half-sunk box", "upright plane", "plane on the floor", "floating plane", "leaf"],
)
def test_a_marker_in_a_doorway_is_an_area_and_no_wall(tmp_path, marker):
    loaded, area, heights = with_area(tmp_path, ROOMS | {"exit": marker}, "{object: exit}")
    assert can_walk(loaded, WEST, EAST)
    assert area.contains(np.array([[0.1, 0, 0], [2, 0, 0]])).tolist() == [True, False]
    assert heights == {0}
    assert '"exit"' in loaded.notes[0]
    assert len(loaded.scenery[1]) == 26


def test_a_room_high_marker_picks_its_own_storey(tmp_path):
    for low, high in ((0, 3.06), (3.06, 6)):
        assert with_area(tmp_path, house() | {"m": box((10, 3, low), (12, 5, high))}, "{object: m}")[2] == {
            low
        }


def test_a_floor_used_as_an_area_stays_and_picks_its_own_level(tmp_path):
    loaded, _, heights = with_area(tmp_path, house(), "{object: gallery}")
    assert can_walk(loaded, (11, 4, 0), (11, 4, 3.06))
    assert min(heights) > 2.7
    assert max(with_area(tmp_path, house(), "{object: floor}")[2]) < 1


def test_a_floor_under_a_carpet_and_a_sunken_marker_is_still_the_floor(tmp_path):
    objects = ROOMS | {"carpet": plane(-6, -4, 0, 4, 0.005), "exit": box((3, -1, -1), (5, 1, 1))}
    loaded = set_from(save(tmp_path / "set.obj", objects), areas="a: {object: floor}, b: {object: exit}")
    assert can_walk(loaded, WEST, EAST)


def test_a_platform_with_stairs_is_not_taken_for_a_marker(tmp_path):
    loaded, _, heights = with_area(
        tmp_path, house() | {"gallery": box((8.04, 0, 0), (14, 8, 3.06))}, "{object: gallery}"
    )
    assert heights_at(loaded, 11, 4) == [3.06]
    assert min(heights) > 2.7


def test_a_modelled_fountain_stays_solid_and_its_area_is_at_its_foot(tmp_path):
    fountain = joined(box((2, -1, 0), (4, 1, 0.7)), box((2.9, -0.1, 0), (3.1, 0.1, 2)))
    loaded, _, heights = with_area(tmp_path, ROOMS | {"fountain": fountain}, "{object: fountain}", "up: y")
    assert 0 not in heights_at(loaded, 2.4, 0)
    assert heights == {0}


def test_a_kept_box_is_solid_and_its_area_is_its_top(tmp_path):
    objects = ROOMS | {"stage": box((2, -1, 0), (4, 1, 1))}
    assert with_area(tmp_path, objects, "{object: stage}", "keep: stage")[2] == {1}
    assert with_area(tmp_path, objects, "{object: stage}", "obstacles: stage")[2] == {0}


def test_an_area_without_heights_leaves_out_the_roof_but_not_the_gallery(tmp_path):
    roofed = house() | {"roof": plane(0, 0, 14, 8, 7)}
    loaded, _, heights = with_area(tmp_path, roofed, "{box: [[10, 3], [12, 5]]}")
    assert heights == {0, 3.06}
    assert loaded.floor[0][:, 2].max() < 4
    assert with_area(tmp_path, roofed, "{box: [[10, 3], [12, 5]], height: [6, 8]}")[2] == {7}


def test_shapes_can_be_typed_in_the_sets_own_axes_and_units(tmp_path):
    file = save(tmp_path / "set.obj", house(), metres=0.01)
    areas = "it: {box: [[1000, -300], [1200, -500]], height: [250, 350]}"
    keys = "units: cm, obstacles: [{circle: {centre: [200, -600], radius: 50}}]"
    scene = load_scene(scene_on(file, keys, areas, "coordinates: set"))
    loaded = load_set(scene, CLEARANCE)
    points = np.array([[11, 4, 3.06], [11, 4, 0], [11, -4, 3.06]]) - loaded.typing.origin
    assert loaded.area(scene, "it").contains(points).tolist() == [True, False, False]
    assert [heights_at(loaded, 2, y) for y in (6, 5)] == [[], [0]]


@pytest.mark.parametrize(
    ("keys", "areas", "message"),
    [
        (
            "",
            "it: {object: galery}",
            r'yaml:3: areas.it.object: .* no object named "galery". Did you mean "gallery"',
        ),
        (
            "ignore: ['tree*']",
            "it: {object: floor}",
            r"yaml:2: set.ignore\[0\]: .* floor, gallery, pillar, stairs",
        ),
        ("ignore: '*'", "it: {object: floor}", "every object in it is ignored"),
        ("ignore: {box: [[1, 1], [2, 2]]}", "it: {object: floor}", "whole pieces"),
        ("obstacles: '*'", "it: {object: floor}", "everything in it is an obstacle"),
    ],
)
def test_a_wrong_name_is_refused_with_its_line(tmp_path, keys, areas, message):
    with pytest.raises(CrowdforgeError, match=message):
        set_from(save(tmp_path / "set.obj", house()), keys, areas)


def test_check_lists_the_objects_and_draws_each_level(tmp_path):
    areas = "hall: {object: floor}, upstairs: {object: gallery}"
    scene = scene_on(
        save(tmp_path / "set.obj", house()), "", areas, group="count: 5, spawn: hall, goal: upstairs"
    )
    checked = crowdforge.check(scene, output=tmp_path / "plan.svg")
    assert checked.objects == ("floor", "stairs", "gallery", "pillar")
    picture = (tmp_path / "plan.svg").read_text(encoding="utf-8")
    assert [f"Level {number}:" in picture for number in (1, 2, 3)] == [True, True, False]
