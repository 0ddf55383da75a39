"""Floors typed in a scene, and WKT plans."""

import numpy as np
import pytest
from modelled import CLEARANCE, can_walk, heights_at, set_from

from crowdforge.errors import CrowdforgeError
from crowdforge.scene.loading import load_scene
from crowdforge.sets import load_set

HALL = "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0), (8 4, 12 4, 12 6, 8 6, 8 4))"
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
        f"{HALL}\nPOLYGON ((0 0, 5 0, 5 5, 0 0))\n",
    ],
    ids=["BOM and CRLF", "wrapped", "other winding", "with heights", "collection", "PostGIS", "one a line"],
)
def test_wkt_as_people_save_it_gives_the_same_floor(tmp_path, text):
    assert plan(tmp_path, text).floor_m2 == pytest.approx(plan(tmp_path, HALL).floor_m2)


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
        (HALL.encode("utf-16"), "", "Save the file as UTF-8"),
        (HALL, "units: cm", "no room to stand.*units"),
        (HALL, "scale: 1000", "limit is 10,000 m"),
        (HALL, "obstacles: [pillar]", "flat set has no objects"),
    ],
)
def test_a_bad_plan_is_refused_with_the_cause(tmp_path, text, keys, message):
    with pytest.raises(CrowdforgeError, match=message):
        plan(tmp_path, text, keys)
