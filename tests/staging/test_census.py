"""Who starts where: floors with no way in, and points from a file."""

import numpy as np
import pytest
from modelled import box, plane, save, scene_on
from shots import ROOM, write_scene

from crowdforge import CrowdforgeError
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents
from crowdforge.staging.warnings import warnings

ALL = "all: {box: [[0, 0], [16, 10]]}, room: {box: [[5, 3], [7, 7]]}, yard: {box: [[0, 0], [1, 10]]}"
STREET = {"street": plane(0, 0, 16, 10)}


def walls(x0, y0, x1, y1, height=3):
    corners = [(x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)]
    return {
        f"wall_{x0}_{n}": box((a - 0.05, b - 0.05, 0), (c + 0.05, d + 0.05, height))
        for n, (a, b, c, d) in enumerate(corners)
    }


def placed(scene):
    stage = build_stage(load_scene(scene))
    starts = place_agents(stage)
    return starts.locations.position + stage.set.typing.origin, starts, list(warnings(stage, starts))


def in_house(position):
    return (abs(position[:, :2] - (8, 5)) < (4, 3)).all(axis=1)


HOUSE = walls(4, 2, 12, 8) | {"roof": plane(3.6, 1.6, 12.4, 8.4, 3)}


@pytest.mark.parametrize(
    ("objects", "group"),
    [
        (HOUSE, "count: 60"),
        (HOUSE, "emit: 60"),
        (HOUSE, "count: 30, formation: rows"),
        (HOUSE, "count: 60, goal: {flee: [0, 0]}"),
        (walls(4, 2, 12, 8, height=1), "count: 60"),
        (walls(4, 0, 16, 8), "count: 60"),
        (HOUSE | walls(0, 0, 16, 10), "count: 60"),
        (HOUSE | walls(0, 0, 16, 10) | {"ceiling": plane(0, 0, 16, 10, 3)}, "count: 60"),
    ],
    ids=["house", "emitter", "rows", "fleeing", "pen", "at the set's edge", "in a court", "in a hall"],
)
def test_nobody_starts_in_a_building_that_has_no_way_in(tmp_path, objects, group):
    file = save(tmp_path / "set.obj", STREET | objects)
    position, _, notes = placed(scene_on(file, areas=ALL, group=f"spawn: all, {group}"))
    assert len(position) >= 30
    assert not in_house(position).any()
    assert ["no way in" in note for note in notes] == [True]


def test_a_closed_line_in_a_plan_shuts_people_out_as_a_hole_does(tmp_path):
    outline, ring, counts = "(0 0, 16 0, 16 10, 0 10, 0 0)", "(4 2, 12 2, 12 8, 4 8, 4 2)", []
    for text in (f"POLYGON ({outline}, {ring})", f"POLYGON ({outline})\nLINESTRING {ring}"):
        (tmp_path / "plan.wkt").write_text(text)
        position, _, _ = placed(scene_on(tmp_path / "plan.wkt", areas=ALL, group="spawn: all, density: 0.5"))
        assert not in_house(position).any()
        counts.append(len(position))
    assert counts[0] == pytest.approx(counts[1], abs=1)  # the line's own thickness


@pytest.mark.parametrize("group", ["spawn: room", "spawn: all, goal: room"])
def test_those_who_are_meant_to_be_in_a_sealed_room_start_there(tmp_path, group):
    file = save(tmp_path / "set.obj", STREET | HOUSE)
    assert in_house(placed(scene_on(file, areas=ALL, group=f"count: 8, {group}"))[0]).all()


def test_a_house_with_a_door_and_a_platform_across_a_gap_are_filled(tmp_path):
    objects = {"one": plane(0, 0, 13, 10), "other": plane(14, 0, 16, 10)} | HOUSE
    objects["wall_4_0"] = box((5, 1.95, 0), (12, 2.05, 3))
    file = save(tmp_path / "set.obj", objects)
    position, _, notes = placed(scene_on(file, areas=ALL, group="spawn: all, count: 60"))
    assert in_house(position).any()
    assert (position[:, 0] > 14).any()
    assert not notes


def test_an_area_that_misses_a_closed_room_on_its_side_points_to_the_axis(tmp_path):
    room = walls(0, 0, 16, 10, 8) | {"floor": plane(0, 0, 16, 10), "ceiling": plane(0, 0, 16, 10, 8)}
    with pytest.raises(CrowdforgeError, match="add  up: z"):
        placed(scene_on(save(tmp_path / "set.obj", room, "z"), areas=ALL, group="spawn: room, count: 1"))


def on_points(folder, text, groups="a: {points: p.csv, facing: 180}"):
    (folder / "p.csv").write_text(text)
    return placed(write_scene(folder, ROOM, f"groups: {{{groups}}}"))


def test_every_point_that_is_off_the_floor_or_taken_is_named_at_once(tmp_path):
    with pytest.raises(CrowdforgeError) as caught:
        on_points(tmp_path, "x,y\n-5,2\n3,3\n4,4\n3.0,3\n2,99")
    first, second, third = str(caught.value).splitlines()
    assert "p.csv:2: the point" in first
    assert "p.csv:5: is the same point as line 3" in second
    assert "p.csv:6: the point" in third


def test_an_emitter_may_repeat_a_point(tmp_path):
    assert len(on_points(tmp_path, "x,y\n3,3\n3,3", "a: {points: p.csv, emit: 1}")[0]) == 30


def test_two_groups_on_one_point_are_noted(tmp_path):
    (note,) = on_points(tmp_path, "x,y\n3,3\n5,5", "a: {points: p.csv}, b: {points: p.csv, count: 1}")[2]
    assert '2 of "a" and "b" start inside one another, as at [3.00, 3.00]' in note


def test_an_empty_cell_takes_the_default(tmp_path):
    position, starts, _ = on_points(tmp_path, "x,y,z,heading\n3,3,,90\n5,5,0,")
    assert position.tolist() == [[3, 3, 0], [5, 5, 0]]
    assert np.degrees(starts.heading) == pytest.approx([90, 180])
