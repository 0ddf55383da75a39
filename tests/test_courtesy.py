"""People take turns at doors, make way, and fill a room from the far end."""

import numpy as np
import pytest
from shots import shoot


def rooms(width, length=0.2):
    east, low, high = 10 + length, 5 - width / 2, 5 + width / 2
    return f"""
    fps: 10
    set:
      floor: {{box: [[0, 0], [{east + 10}, 10]]}}
      obstacles: [{{box: [[10, 0], [{east}, {low}]]}}, {{box: [[10, {high}], [{east}, 10]]}}]
    areas:
      west: {{box: [[0, 0], [7, 10]]}}
      east: {{box: [[{east + 3}, 0], [{east + 10}, 10]]}}
      west_end: {{box: [[0, 0], [1, 10]]}}
      east_end: {{box: [[{east + 9}, 0], [{east + 10}, 10]]}}
      hall: {{box: [[{east}, 0], [{east + 8}, 10]]}}
      passage: {{box: [[10, {low}], [{east}, {high}]]}}
    """


def both_ways(count, west="west", east="east"):
    return f"""
    groups:
      eastbound: {{count: {count}, spawn: {west}, goal: east_end}}
      westbound: {{count: {count}, spawn: {east}, goal: west_end}}
    """


def point(folder, name, *rows):
    (folder / f"{name}.csv").write_text("x,y,heading\n" + "".join(f"{row}\n" for row in rows))


@pytest.mark.parametrize(
    ("width", "length"), [(0.6, 0.2), (0.6, 4), (0.9, 0.2), (1.2, 0.2), (1.2, 6), (2, 3)]
)
def test_two_crowds_get_through_one_gap_against_each_other(tmp_path, width, length):
    assert shoot(tmp_path, "duration: 150", rooms(width, length), both_ways(25)).arrived.all()


def test_they_pass_in_bursts_and_wait_beside_the_way_out(tmp_path):
    shot = shoot(tmp_path, "duration: 120", rooms(0.9), both_ways(40))
    eastbound = shot.group == "eastbound"
    through = ((shot.x > 10.1) == eastbound).argmax(axis=0)
    changes = np.count_nonzero(np.diff(eastbound[np.argsort(through)]))
    assert 2 <= changes <= 12

    # As someone comes out, those who face it stand off its line.
    in_the_way = []
    for agent, frame in enumerate(through):
        before = (shot.x[frame] - 10.1) * (1 if eastbound[agent] else -1)
        facing_it = shot.active[frame] & (eastbound != eastbound[agent]) & (before > 0) & (before < 2)
        in_the_way += list(abs(shot.y[frame, facing_it] - 5) < 0.35)
    assert len(in_the_way) > 100
    assert np.mean(in_the_way) < 0.1


def test_without_courtesy_a_gap_for_one_locks(tmp_path):
    shot = shoot(tmp_path, "duration: 100\ncourtesy: false", rooms(0.6, 4), both_ways(10))
    assert not shot.arrived.all()


def test_two_pass_each_other_in_a_wide_door_without_stopping(tmp_path):
    point(tmp_path, "a", "4,5,0")
    point(tmp_path, "b", "16.2,5,180")
    groups = "groups: {a: {points: a.csv, goal: east_end, speed: {mean: 1.3, sd: 0}}, "
    groups += "b: {points: b.csv, goal: west_end, speed: {mean: 1.3, sd: 0}}}"
    shot = shoot(tmp_path, "duration: 20", rooms(1.4), groups)
    assert shot.speed[shot.frame(2) : shot.frame(8)].min() > 0.6


def test_one_of_two_who_meet_inside_a_passage_backs_out(tmp_path):
    point(tmp_path, "a", "11.5,5,0")
    point(tmp_path, "b", "14.5,5,180")
    groups = "groups: {a: {points: a.csv, goal: east_end}, b: {points: b.csv, goal: west_end}}"
    shot = shoot(tmp_path, "duration: 50", rooms(0.55, 6), groups)
    assert shot.arrived.all()
    assert shot.x[:, 0].min() < 10 or shot.x[:, 1].max() > 16


def test_turns_hold_round_a_bend(tmp_path):
    scene = """
    duration: 150
    set:
      floor: {box: [[0, 0], [16, 16]]}
      obstacles:
        - {polygon: [[0, 6], [6, 6], [6, 3.3], [12.7, 3.3], [12.7, 10], [10, 10], [10, 16], [0, 16]]}
        - {polygon: [[6, 0], [16, 0], [16, 10], [13.3, 10], [13.3, 2.7], [6, 2.7]]}
    areas: {south: {box: [[0, 0], [3, 6]]}, north: {box: [[10, 13], [16, 16]]}}
    groups: {a: {count: 8, spawn: south, goal: north}, b: {count: 8, spawn: north, goal: south}}
    """
    assert shoot(tmp_path, scene).arrived.all()


def test_someone_in_a_doorway_steps_aside_and_back_and_keeps_facing_the_same_way(tmp_path):
    point(tmp_path, "porter", "10.5,5.05,90")
    point(tmp_path, "guest", "6,5,0")
    groups = "groups: {porter: {points: porter.csv}, guest: {points: guest.csv, goal: east_end}}"
    shot = shoot(tmp_path, "duration: 25", rooms(0.7), groups)
    off_mark = np.linalg.norm(shot.position[:, 0] - shot.position[0, 0], axis=1)
    assert shot.times()[1] < 18
    assert 0.25 < off_mark.max() < 1.2
    assert off_mark[-1] < 0.15
    assert np.ptp(shot.heading[:, 0]) < 0.2


def test_someone_in_a_passage_for_one_is_walked_out_of_it(tmp_path):
    point(tmp_path, "idler", "11,5,0")
    point(tmp_path, "guest", "6,5,0")
    groups = "groups: {idler: {points: idler.csv}, guest: {points: guest.csv, goal: east_end}}"
    assert shoot(tmp_path, "duration: 40", rooms(0.55, 3), groups).arrived[1]


def test_those_who_stay_fill_a_hall_from_the_far_end(tmp_path):
    groups = "groups: {guests: {count: 140, spawn: west, goal: hall, on_arrival: stay}}"
    shot = shoot(tmp_path, "duration: 130", rooms(1.0), groups)
    depth = shot.x[-1, np.argsort(shot.times())] - 10.2
    assert depth.min() > 0
    assert np.median(depth[:30]) > 5.5
    assert np.median(depth[-30:]) < 3.5
    assert np.percentile(shot.speed[-1], 95) < 0.05


TRAM = """
duration: 50
fps: 4
set:
  floor: {box: [[0, -6], [10, 2.4]]}
  obstacles: [{box: [[0, 0], [4.35, 0.1]]}, {box: [[5.65, 0], [10, 0.1]]}]
areas:
  car: {box: [[0, 0.1], [10, 2.4]]}
  platform: {box: [[0, -5], [10, -0.6]]}
  away: {box: [[0, -6], [10, -5.5]]}
groups:
  boarding: {count: 40, spawn: platform, goal: car, on_arrival: stay}
"""


def test_a_tram_fills_from_its_ends(tmp_path):
    shot = shoot(tmp_path, TRAM)
    assert np.median(abs(shot.x[-1, np.argsort(shot.times())[:10]] - 5)) > 3


def test_those_who_board_a_tram_let_others_off(tmp_path):
    others = "  riding: {count: 10, spawn: car}\n  alighting: {count: 12, spawn: car, goal: away}"
    shot = shoot(tmp_path, TRAM + others)
    assert shot.arrived[shot.group == "alighting"].all()


def test_the_number_of_threads_changes_nobodys_turn(tmp_path):
    one, two = (shoot(tmp_path, "duration: 30", rooms(0.9), both_ways(150), threads=n) for n in (1, 2))
    assert (one.position == two.position).all()
