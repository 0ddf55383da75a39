import numpy as np
from shots import shoot

TWO_DOORS = """
duration: 150
fps: 5
set:
  floor: {box: [[0, 0], [30, 24]]}
  obstacles:
    - {box: [[20, 0], [20.2, 4.6]]}
    - {box: [[20, 5.4], [20.2, 17]]}
    - {box: [[20, 18.2], [20.2, 24]]}
areas:
  hall: {box: [[6, 0], [19, 10]]}
  out: {box: [[28, 0], [30, 24]]}
groups:
  all: {count: 200, spawn: hall, goal: out}
"""


def test_a_jammed_door_sends_people_to_the_next(tmp_path):
    def by_far_door(shot):
        return (shot.y[(shot.x > 20.1).argmax(axis=0), np.arange(200)] > 12) & shot.arrived

    stubborn, sensible = shoot(tmp_path, TWO_DOORS, "reroute: false"), shoot(tmp_path, TWO_DOORS)
    assert by_far_door(stubborn).mean() < 0.1
    assert by_far_door(sensible).mean() > 0.3
    assert sensible.arrived.all()
    assert sensible.times().max() < 0.8 * np.nanmax(stubborn.times())


def test_two_who_block_a_passage_find_another_way(tmp_path):
    scene = """
    duration: 90
    fps: 2
    courtesy: false
    set:
      floor: {box: [[0, 0], [20, 14]]}
      obstacles: [{box: [[8, 0], [12, 2]]}, {box: [[8, 2.5], [12, 11]]}]
    areas: {west: {box: [[3, 1.8], [4, 2.7]]}, east: {box: [[16, 1.8], [17, 2.7]]}}
    groups: {a: {count: 1, spawn: west, goal: east}, b: {count: 1, spawn: east, goal: west}}
    """
    assert shoot(tmp_path, scene, "reroute: false").y.max() < 11
    takes = [shoot(tmp_path, scene, seed=seed) for seed in (1, 2, 3)]
    assert all(take.arrived.all() for take in takes)
    # Now and then one shoves the other out first.
    assert sum(take.y.max() > 11 for take in takes) >= 2
