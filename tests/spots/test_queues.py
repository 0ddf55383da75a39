import numpy as np
import pytest
import shapely
from halls import shoot_hall, write_hall

import crowdforge
from crowdforge import CrowdforgeError

DESKS = [(12 + 2 * k, 15, 90) for k in range(3)]


def queue(folder, spots, group="count: 24", duration=150, desks=DESKS, more=""):
    text = f"""
duration: {duration}
spots: {{desks: {{kind: counter, points: desks.csv, {spots}}}}}
groups: {{buyers: {{spawn: west, {group}, route: [{{use: desks}}], goal: east}}}}
{more}"""
    shot = shoot_hall(folder, text, desks=desks)
    shot.check_use("served")
    assert shot.arrived[shot.group == "buyers"].all()
    return shot


def standing(shot):
    return shot.doing("queueing") & (shot.speed < 0.05)


def test_people_share_out_among_lines_and_are_served_in_turn_for_their_time(tmp_path):
    shot = queue(tmp_path, "wait: [5, 7]")
    buyers, desk = shot.group == "buyers", shot.spot_of("served").max(axis=0)
    assert np.ptp(np.bincount(desk[buyers])) <= 2
    seconds = shot.doing("served").sum(axis=0)[buyers] / shot.fps
    assert 5 <= seconds.min() < seconds.max() <= 7.2
    for number in range(3):
        joined, served = (shot.began(state)[desk == number] for state in ("queueing", "served"))
        assert (np.diff(np.nan_to_num(joined[np.argsort(served)])) > -0.5).all()
    assert np.percentile(abs((shot.x[standing(shot)] + 1) % 2 - 1), 90) < 0.3
    assert np.mean(np.sin(shot.heading[standing(shot)]) > 0.9) > 0.95


def test_a_line_moves_up_in_a_ripple(tmp_path):
    shot = queue(tmp_path, "wait: 12", "count: 7", desks=DESKS[:1])
    order = np.argsort(shot.began("served"))[:7]
    second_done = np.flatnonzero(shot.doing("served")[:, order[1]])[-1]
    moved = shot.y[second_done:, order[2:]] - shot.y[second_done, order[2:]] > 0.35
    lags = np.diff(moved.argmax(axis=0)) / shot.fps
    assert 0.2 <= lags.min() < lags.max() < 2


def test_a_line_bends_at_a_wall(tmp_path):
    wall = "set: {floor: {box: [[0, 0], [30, 16]]}, obstacles: [{box: [[7, 11], [20, 11.2]]}]}"
    shot = queue(tmp_path, "wait: 6", "count: 12", desks=DESKS[:1], more=wall)
    assert np.percentile(shot.y[standing(shot)], 5) > 11.5
    assert abs(shot.x[standing(shot)] - 12).max() > 3


def test_one_drawn_line_feeds_all_the_counters_in_order(tmp_path):
    curve = [[14, 13], [14, 11], [9, 11], [9, 9.5], [19, 9.5]]
    shot = queue(tmp_path, f"wait: [5, 9], queue: {curve}", "count: 18")
    off = shapely.distance(shapely.LineString(curve), shapely.points(shot.plan[standing(shot)]))
    assert np.percentile(off, 90) < 0.3
    assert np.bincount(shot.spot_of("served").max(axis=0)[shot.group == "buyers"]).min() >= 4


def test_a_line_that_is_too_short_still_serves_everyone(tmp_path):
    queue(tmp_path, "wait: 2, queue: [[14, 13], [14, 12]]", "count: 20, companions: {fours: 0.6}")


def test_turnstiles_pass_a_person_every_few_seconds_each(tmp_path):
    posts = [
        {"box": [[14.5, low], [15.7, high]]} for low, high in ((0, 6.8), (7.4, 7.7), (8.3, 8.6), (9.2, 16))
    ]
    fence = f"set: {{floor: {{box: [[0, 0], [30, 16]]}}, obstacles: {posts}}}"
    shot = queue(tmp_path, "wait: 1", "count: 45", desks=[(14.6, y, 0) for y in (7.1, 8, 8.9)], more=fence)
    served = shot.began("served")[shot.group == "buyers"]
    assert np.ptp(served) / 14 < 4


def test_one_is_served_for_a_party_and_the_others_stand_by_and_go_on_with_it(tmp_path):
    shot = queue(tmp_path, "wait: 8, serves: party", "count: 20, party: {adult: 2, child: 2}")
    for family in shot.parties("buyers"):
        served = shot.doing("served")[:, family]
        assert served.any(axis=0).tolist() == [True, False, False, False]
        last = np.flatnonzero(served[:, 0])[-1]
        assert np.linalg.norm(shot.plan[last, family] - shot.plan[last, family[0]], axis=1).max() < 2.5
        assert np.ptp(shot.times()[family]) < 4


def test_a_party_waits_for_its_last_to_be_served(tmp_path):
    shot = queue(tmp_path, "wait: 8", "count: 9, companions: {threes: 1}")
    for party in shot.parties("buyers"):
        assert np.ptp(shot.began("served")[party]) > 16
        assert np.ptp(shot.times()[party]) < 4


def test_a_drawn_line_that_leaves_the_floor_is_refused(tmp_path):
    spots = "spots: {desks: {kind: counter, points: desks.csv, queue: [[14, 13], [14, -3]]}}"
    with pytest.raises(CrowdforgeError, match=r"spots.desks.queue: leaves the floor at \[14.00, -0.50\]"):
        crowdforge.check(write_hall(tmp_path, spots, desks=DESKS))
