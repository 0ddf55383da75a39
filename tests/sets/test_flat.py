"""Floors typed in a scene, and WKT plans."""

import numpy as np
import pytest
import shapely
from modelled import CLEARANCE, can_walk, heights_at, set_from

from crowdforge.errors import CrowdforgeError
from crowdforge.scene.loading import load_scene
from crowdforge.sets import load_set

HALL = "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0), (8 4, 12 4, 12 6, 8 6, 8 4))"
LEFT = "POLYGON ((0 0, 10 0, 10 4, 8 4, 8 6, 10 6, 10 10, 0 10, 0 0))"
RIGHT = "POLYGON ((20 0, 10 0, 10 4, 12 4, 12 6, 10 6, 10 10, 20 10, 20 0))"
RECTANGLE = shapely.box(0, 0, 20, 10)
ROOMS = f"{shapely.box(0, 0, 9.9, 10)}\n{shapely.box(10.1, 0, 20, 10)}"
C = "GEOMETRYCOLLECTION"
FLOOR = "floor: {box: [[0, 0], [20, 10]]}"


def typed(tmp_path, keys, more=""):
    groups = "areas: {a: {box: [[0, 0], [1, 1]]}}\ngroups: {g: {count: 1, spawn: a}}"
    (tmp_path / "scene.yaml").write_text(f"duration: 1\nset: {{{keys}}}\n{groups}\n{more}")
    return load_set(load_scene(tmp_path), CLEARANCE)


def plan(tmp_path, text, keys=""):
    (tmp_path / "plan.WKT").write_bytes(text.encode() if isinstance(text, str) else text)
    return set_from(tmp_path / "plan.WKT", keys)


def test_the_ground_is_the_floor_less_the_clearance(tmp_path):
    assert typed(tmp_path, FLOOR).floor_m2 == pytest.approx((20 - 2 * CLEARANCE) * (10 - 2 * CLEARANCE))


@pytest.mark.parametrize(("door", "passes"), [(0.6, True), (0.3, False)])
def test_a_thin_wall_holds_except_at_a_door(tmp_path, door, passes):
    walls = f"[{{box: [[10, 0], [10.05, 5]]}}, {{box: [[10, {5 + door}], [10.05, 10]]}}]"
    assert can_walk(typed(tmp_path, f"{FLOOR}, obstacles: {walls}"), (2, 2, 0), (18, 2, 0)) == passes


def test_an_obstacle_above_the_headroom_is_seen_but_walked_under(tmp_path):
    loaded = typed(tmp_path, f"{FLOOR}, obstacles: [{{box: [[4, 4], [6, 6]], height: [2.5, 3]}}]")
    assert heights_at(loaded, 5, 5) == [0]
    assert set(loaded.scenery[0][:, 2]) == {2.5, 3}


def test_a_floor_can_be_typed_in_y_up_centimetres(tmp_path):
    loaded = typed(tmp_path, "floor: {box: [[0, 0], [2000, 1000]]}, up: y, units: cm", "coordinates: set")
    assert [heights_at(loaded, 10, y) for y in (-5, 5)] == [[0], []]


def test_a_crop_takes_part_of_a_plan(tmp_path):
    loaded = plan(tmp_path, HALL, "crop: {box: [[-5, -5], [5, 15]]}")
    assert [heights_at(loaded, x, 5) for x in (2, 6)] == [[0], []]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{HALL}\r\n\r\n",
        HALL.lower().replace(", ", ",\r\n  "),
        "POLYGON ((0 0, 0 10, 2e1 10, 20 0, 0 0), (8 4, 8 6, 12 6, 12 4, 8 4))",
        "POLYGON Z ((0 0 3, 20 0 3, 20 10 3, 0 10 3, 0 0 3), (8 4 3, 12 4 3, 12 6 3, 8 6 3, 8 4 3))",
        f"GEOMETRYCOLLECTION (POINT (50 50), {HALL})",
        f"SRID=25832;{HALL}",
        f"{LEFT}\nPOLYGON EMPTY\n{RIGHT}\n",
        f"{HALL}\n{HALL}",
        f"{RECTANGLE}\n{shapely.box(8, 4, 12, 6)}",
        f"{shapely.box(-0.2, -0.2, 20.2, 10.2)}\n{HALL}",
        HALL.replace(
            "(8 4, 12 4, 12 6, 8 6, 8 4)", "(8 4, 10 4, 10 6, 8 6, 8 4), (10 4, 12 4, 12 6, 10 6, 10 4)"
        ),
        HALL.replace(
            "(8 4, 12 4, 12 6, 8 6, 8 4)", "(8 4, 11 4, 11 6, 8 6, 8 4), (9 4, 12 4, 12 6, 9 6, 9 4)"
        ),
        f"{C} ({C} ({HALL}), {C} ({shapely.box(1, 1, 3, 3)}), {C} EMPTY, {C} EMPTY, {C} EMPTY)",
    ],
    ids=[
        *("BOM and CRLF", "wrapped", "other winding", "with heights", "collection", "PostGIS", "one a line"),
        *(
            "twice",
            "hole apart",
            "both faces of the walls",
            "holes touch",
            "holes overlap",
            "JuPedSim's exits",
        ),
    ],
)
def test_wkt_as_people_save_it_gives_the_same_floor(tmp_path, text):
    assert plan(tmp_path, text).floor_m2 == pytest.approx(plan(tmp_path, HALL).floor_m2)


@pytest.mark.parametrize(
    "text",
    [
        f"{RECTANGLE}\nLINESTRING (10 0, 10 8)",
        f"{C} (MULTILINESTRING ((10 -5, 10 4), (10 4, 10 8)), {RECTANGLE})",
        f"{shapely.box(9.9, 0, 10.1, 8)}\n{RECTANGLE}",
        f"{RECTANGLE}\n{shapely.box(9.9, -3, 10.1, 8)}",
        f"{RECTANGLE}\n{shapely.box(9, -0.2, 11, 8)}",
        shapely.MultiPolygon([RECTANGLE, shapely.box(9.9, 0, 10.1, 8)]).wkt,
        shapely.Polygon(RECTANGLE.exterior, [shapely.box(9.9, 0, 10.1, 8).exterior]).wkt,
        f"{ROOMS}\n{shapely.box(9.9, 0, 10.1, 8)}\n{shapely.box(9.9, 8, 10.1, 10)}",
        f"{ROOMS}\n{shapely.box(9, 8, 11, 10)}",
    ],
)
def test_a_wall_holds_however_it_is_drawn(tmp_path, text):
    loaded = plan(tmp_path, text)
    assert [heights_at(loaded, 10, y) for y in (-0.1, 0.3, 4, 7.9, 9)] == [[], [], [], [], [0]]
    assert can_walk(loaded, (2, 2, 0), (18, 2, 0))


def test_a_line_is_a_wall_in_the_plans_own_units_and_is_drawn(tmp_path):
    loaded = plan(tmp_path, f"{shapely.box(0, 0, 2000, 1000)}\nLINESTRING (1000 -50, 1000 1050)", "units: cm")
    assert not can_walk(loaded, (2, 2, 0), (18, 2, 0))
    assert np.ptp(loaded.scenery[0], axis=0) == pytest.approx([0.02, 10, 2.5])


@pytest.mark.parametrize(
    ("shape", "place", "heights", "note"),
    [
        ("POLYGON ((1 1, 3 1, 3 3, 1 3, 1 1))", (2, 2), [], "shape at [1 1] is taken for walls or obstacles"),
        ("POLYGON ((1 1, 5 1, 5 14, 1 14, 1 1))", (2, 12), [0], "shape at [1 1] is taken for floor"),
        ("MULTIPOINT (2 2, 3 3)", (2, 2), [0], "2 of the plan's shapes, the first at [2 2], are left out"),
        ("POLYGON Z ((20 0 0, 30 0 4, 30 9 4, 20 9 0, 20 0 0))", (25, 5), [0], "heights span 4 m"),
    ],
)
def test_a_note_says_what_a_doubtful_shape_was_taken_for(tmp_path, shape, place, heights, note):
    loaded = plan(tmp_path, f"{HALL}\n{shape}")
    assert heights_at(loaded, *place) == heights
    assert [note in each for each in loaded.notes] == [True]


def test_a_plan_at_survey_coordinates_is_recentred(tmp_path):
    loaded = plan(tmp_path, "POLYGON ((356000 5645000, 356020 5645000, 356020 5645010, 356000 5645000))")
    assert np.abs(loaded.ground.vertices).max() < 11
    assert heights_at(loaded, 356015, 5645003) == [0]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("", "", ":1: holds no polygon"),
        ("LINESTRING (0 0, 5 5)", "", "holds no polygon"),
        (f"{HALL}\nPOLYGON ((0 0, 9,5 0, 9 9, 0 0))", "", ":2: not valid WKT"),
        ("POLYGON ((0 0, 9 9, 9 0, 0 9, 0 0))", "", "self-intersection at"),
        ("POLYGON ((0 0, 9 0, nan 9, 0 0))", "", "broken"),
        ("POLYGON ((0 0, 9 0, 9 9, 0 0), (20 0, 29 0, 29 9, 20 0))", "", "hole at .20 0. lies outside"),
        (HALL.encode("utf-16"), "", "Save the file as UTF-8"),
        (HALL, "units: cm", "no room to stand.*units"),
        (HALL, "scale: 1000", "limit is 10,000 m"),
        (HALL, "obstacles: [pillar]", "flat set has no objects"),
    ],
)
def test_a_bad_plan_is_refused_with_the_cause(tmp_path, text, keys, message):
    with pytest.raises(CrowdforgeError, match=message):
        plan(tmp_path, text, keys)
