import numpy as np
from halls import shoot_hall

PASSERS = """
  eastbound: {spawn: west, emit: {rate: 1.2, start: 15}, goal: east, companions: {pairs: 0.4}}
  westbound: {spawn: east, emit: {rate: 1.2, start: 15}, goal: west}
"""


def facing(shot, frame, agents, point):
    """The cosine of the angle by which each is turned from it."""
    way = point - shot.plan[frame, agents]
    return np.cos(shot.heading[frame, agents] - np.arctan2(way[:, 1], way[:, 0]))


def test_parties_stand_in_rings_that_others_walk_round_and_leave_together(tmp_path):
    text = """
duration: 100
groups:
  friends:
    count: 28
    spawn: middle
    companions: {pairs: 0.3, threes: 0.3, fives: 0.4}
    route: [{gather: middle, wait: 45}]
    goal: east"""
    shot = shoot_hall(tmp_path, text + PASSERS)
    shot.check_motion()
    passers, crossings = np.char.endswith(shot.group.astype(str), "bound"), 0
    rings = [party for party in shot.parties("friends") if len(party) > 1]
    for ring in rings:
        frames = np.flatnonzero(shot.doing("talking")[:, ring].all(axis=1))
        assert 43 < len(frames) / shot.fps < 47
        middle = np.median(shot.plan[frames][:, ring].mean(axis=1), axis=0)
        assert np.median([facing(shot, frame, ring, middle).min() for frame in frames]) > 0.9
        assert 0.3 < np.median(np.linalg.norm(shot.plan[frames][:, ring] - middle, axis=2)) < 0.85
        near = np.linalg.norm(shot.plan[frames] - middle, axis=2) < 0.35
        crossings += (near & shot.active[frames] & passers).any(axis=0).sum()
    assert len(rings) > 5
    assert crossings == 0
    assert shot.arrived[passers].sum() > 100
    assert shot.arrived[shot.group == "friends"].all()


def test_an_audience_fills_from_the_front_faces_the_act_and_is_walked_round(tmp_path):
    audience = "{count: 40, spawn: west, companions: {pairs: 0.5}, route: [{watch: [15, 8], radius: 2}]}"
    shot = shoot_hall(tmp_path, f"duration: 80\ngroups:\n  audience: {audience}{PASSERS.replace('15', '35')}")
    shot.check_motion()
    watchers, away = shot.group == "audience", np.linalg.norm(shot.plan - (15, 8), axis=2)
    assert shot.doing("watching")[-1, watchers].all()
    assert np.percentile(facing(shot, -1, watchers, (15, 8)), 5) > 0.95
    assert (away[-1, watchers] < 2.4).sum() >= 13
    assert away[-1, watchers].max() < 4.2
    assert away[shot.frame(35) :][shot.active[shot.frame(35) :]].min() > 1.5
    assert shot.arrived[~watchers].sum() > 40


def test_an_audience_goes_along_with_a_mover_and_breaks_up_in_time(tmp_path):
    text = """
duration: 100
movers: {guide: {keys: [{time: 25, at: [9, 8]}, {time: 45, at: [20, 8]}]}}
groups: {tour: {count: 12, spawn: west, route: [{watch: guide, wait: 60}], goal: east}}
"""
    shot = shoot_hall(tmp_path, text)
    tour = shot.group == "tour"
    for seconds, place in ((24, (9, 8)), (58, (20, 8))):
        assert shot.doing("watching")[shot.frame(seconds), tour].all()
        assert np.linalg.norm(shot.plan[shot.frame(seconds), tour] - place, axis=1).max() < 3.6
        assert facing(shot, shot.frame(seconds), tour, place).min() > 0.9
    assert shot.arrived[tour].all()


def test_a_party_that_is_parted_at_a_door_waits_for_the_rest(tmp_path):
    text = """
duration: 150
set:
  floor: {box: [[0, 0], [30, 16]]}
  obstacles: [{box: [[8, 0], [8.2, 7.6]]}, {box: [[8, 8.4], [8.2, 16]]}]
groups:
  eastbound: {count: 40, spawn: west, goal: east, companions: {fours: 1}}
  westbound: {count: 30, spawn: middle, goal: west}
"""
    shot = shoot_hall(tmp_path, text)
    assert max(np.ptp(shot.times()[party]) for party in shot.parties("eastbound")) < 7
