"""An area that is thinner than a step still catches all who cross it."""

import numpy as np
import shapely
from shots import shoot, write_scene

import crowdforge

HALL = """
duration: 16
step: 0.2
fps: 5
coordinates: set
set: {floor: {box: [[0, 0], [16, 30]]}}
areas:
  west: {box: [[0, 0], [4, 30]]}
  east: {box: [[14, 0], [16, 30]]}
  strip: {box: [[7, -1], [7.02, 31]]}
  dot: {circle: {centre: [9, 15], radius: 0.12}}
  outside: {box: [[70, 0], [72, 30]]}
groups: {all: {count: 60, spawn: west, goal: east}}
"""


def test_a_rule_and_a_region_catch_all_who_cross_a_strip(tmp_path):
    more = "rules: {trespass: {area: strip}}\nregions: [{area: strip, latch: true, brain: runner}]"
    shot = shoot(tmp_path, HALL + more)
    assert (shot.count("trespass") == 1).all()
    assert (shot.brain[shot.active & (shot.x > 8)] == "runner").all()
    assert (shot.brain[shot.active & (shot.x < 7)] == "walker").all()


def test_a_small_circle_catches_only_those_whose_path_meets_it(tmp_path):
    corridor = HALL.replace("[[0, 0], [16, 30]]", "[[-12, 14], [16, 16]]").replace(
        "[[0, 0], [4,", "[[-12, 0], [4,"
    )
    scene = corridor.replace("duration: 16", "duration: 30") + "rules: {trespass: {area: dot}}"
    shot, centre = shoot(tmp_path, scene), shapely.Point(9, 15)
    paths = [shot.position[shot.active[:, k], k, :2] for k in range(len(shot.id))]
    meets = np.array([shapely.LineString(path).distance(centre) < 0.12 for path in paths])
    stands_in = np.array([shapely.MultiPoint(path).distance(centre) < 0.12 for path in paths])
    assert meets.sum() > stands_in.sum()
    assert (shot.count("trespass") == meets).all()


def test_a_rule_whose_area_is_off_the_floor_gets_a_note(tmp_path):
    notes = crowdforge.check(write_scene(tmp_path, HALL + "rules: {trespass: {area: outside}}")).notes
    assert notes == ['The rule "trespass" never applies, since "outside" holds no walkable floor.']
