"""A take that is locked but for some of its people."""

import numpy as np
import pytest
from halls import shoot_hall

from crowdforge import CrowdforgeError

SEATS = [(10 + 0.6 * k, 15, -90) for k in range(10)]
SCENE = """
spots: {seats: {kind: seat, points: seats.csv}}
areas:
  patch: {box: [[11, 4], [19, 12]]}
  post: {circle: {centre: [15, 8], radius: 0.2}}
  north: {box: [[8, 13], [18, 16]]}
groups:
  eastbound: {spawn: west, emit: {rate: 1.5, end: 35}, route: [middle], goal: east, companions: {pairs: 0.4}}
  westbound: {spawn: east, emit: {rate: 1, end: 35}, route: [{use: seats, wait: 8, chance: 0.3}], goal: west}
  readers: {seated: seats, count: 3}
"""


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return shoot_hall(tmp_path_factory.mktemp("take"), SCENE, seats=SEATS)


def redo(take, folder, what, more=""):
    """The new take, and where its agents of the old one are."""
    shot = shoot_hall(folder, f"{SCENE}{more}\nlocked: {{trace: {take.path}, redo: {what}}}", seats=SEATS)
    shot.check_use("sitting")
    return shot, np.array([shot.id.tolist().index(each) for each in take.id])


def moved(take, shot, places):
    """Frames × the old take's agents."""
    return (shot.position[:, places] != take.position).any(axis=2) | (shot.active[:, places] != take.active)


def test_a_new_bystander_changes_only_those_who_come_near_and_only_for_a_while(take, tmp_path):
    shot, places = redo(
        take, tmp_path, "{area: patch, start: 15, end: 30}", "  statue: {count: 1, spawn: post}"
    )
    changed, span = moved(take, shot, places), slice(take.frame(15), take.frame(30) + 1)
    was_there = (take.active & (abs(take.plan - (15, 8)) <= 4).all(axis=2))[span].any(axis=0)
    assert changed.any(axis=0).sum() > 15
    assert not changed[:, ~np.isin(take.party, take.party[was_there])].any()
    assert not changed[: take.frame(15)].any()
    assert changed[take.frame(45)].sum() <= 2
    gaps = np.linalg.norm(shot.plan[span, places] - shot.plan[span, shot.group == "statue"], axis=2)
    assert gaps[shot.active[span, places]].min() > 0.28
    assert (shot.count("arrive")[places] == take.count("arrive")).mean() > 0.97
    np.testing.assert_array_equal(shot.count("enter")[places], take.count("enter"))
    assert shot.group[places].tolist() == take.group.tolist()


def test_chosen_ids_follow_new_orders_and_nobody_else_moves(take, tmp_path):
    chosen = np.flatnonzero(take.group == "westbound")[3:6]
    shot, places = redo(
        take, tmp_path, take.id[chosen].tolist(), "regions: [{start: 12, groups: westbound, goal: east}]"
    )
    assert np.flatnonzero(moved(take, shot, places).any(axis=0)).tolist() == chosen.tolist()
    assert (shot.x[-1, places[chosen]] > 26).all()
    assert (take.x[-1, chosen] < 4).all()


def test_sitters_are_left_alone_unless_a_region_sends_them_away(take, tmp_path):
    readers = take.group == "readers"
    shot, places = redo(
        take, tmp_path, "{area: north, start: 5}", "regions: [{start: 20, groups: readers, goal: east}]"
    )
    assert not moved(take, shot, places)[: take.frame(20), readers].any()
    assert shot.arrived[places[readers]].all()


def test_newcomers_take_no_seat_that_the_locked_take_needs(take, tmp_path):
    more = """
  more: {seated: seats, count: 1}
  late: {count: 3, spawn: middle, route: [{use: seats, wait: 3}], goal: east}"""
    shot, places = redo(take, tmp_path, "[]", more)
    assert not moved(take, shot, places).any()
    assert np.isfinite(shot.began("sitting")[np.isin(shot.group, ["more", "late"])]).sum() >= 3


@pytest.mark.parametrize(
    ("what", "message"),
    [("[7]", "the id 7 is nobody's in the take"), ("{area: cupboard}", "nothing to simulate")],
)
def test_mistakes_are_named(take, tmp_path, what, message):
    with pytest.raises(CrowdforgeError, match=message):
        redo(take, tmp_path, what)


FAMILIES = """
duration: 110
spots:
  seats: {kind: seat, points: seats.csv}
  desk: {kind: counter, along: [[6, 1], [6.1, 1]], facing: -90, serves: party, wait: 5}
groups:
  families: {spawn: west, emit: {rate: 0.6, end: 20}, party: {adult: 2, child: 1},
    route: [{use: desk}, {use: seats, wait: 8}], goal: east}
"""


@pytest.mark.parametrize("by", ["ids", "area"])
def test_the_redone_keep_their_turns_and_make_each_stop_once(tmp_path, by):
    take = shoot_hall(tmp_path, FAMILIES, "take.h5", seats=SEATS)
    what = take.id[take.group == "families"][6:7].tolist() if by == "ids" else "{area: middle}"
    shot = shoot_hall(tmp_path, f"{FAMILIES}locked: {{trace: take.h5, redo: {what}}}")
    places = np.array([shot.id.tolist().index(each) for each in take.id])
    assert moved(take, shot, places).any()
    for state in ("served", "sitting"):
        # Brains walk them there, so they may come a little late. They leave on time.
        now, was = shot.doing(state)[:, places], take.doing(state)
        assert not (now & ~was).any() and (was & ~now).sum(axis=0).max() <= 3 * take.fps
        np.testing.assert_array_equal(now[:-1] & ~now[1:], was[:-1] & ~was[1:])
    rising = take.doing("sitting")[:-12] & ~take.doing("sitting")[12:]
    assert shot.speed[12:, places][rising].max() < 0.1
    assert shot.arrived[shot.group == "families"].all()
