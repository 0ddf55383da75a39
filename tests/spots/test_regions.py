"""Regions that cue, wait for a condition, or keep people out."""

import numpy as np
import pytest
from halls import shoot_hall, write_hall

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.trace import open_trace

WALKERS = (
    "groups: {public: {count: 40, spawn: west, goal: east}, staff: {count: 10, spawn: west, goal: east}}\n"
)
LAWN = """
areas:
  lawn: {box: [[12, 3], [18, 13]]}
  road: {box: [[14, -1], [16, 17]]}
  rope: {box: [[15, 2], [15.05, 17]]}
"""


def within(shot, low, high):
    return shot.active & (shot.plan > low).all(axis=2) & (shot.plan < high).all(axis=2)


def test_a_cue_reaches_each_once_as_a_ripple_and_can_last(tmp_path):
    text = """
duration: 12
groups: {fans: {count: 50, spawn: middle}}
regions:
  - {groups: fans, start: 1, stagger: {source: [0, 8], speed: 10}, do: cheer}
  - {groups: fans, start: 1, stagger: {source: [20, 8], around: [15, 8], speed: 5},
     do: point, look_at: [0, 0]}
  - {groups: fans, start: 10, do: {action: clap, lasts: [3, 5]}}
"""
    shot = shoot_hall(tmp_path, text)
    fans = shot.group == "fans"
    assert shot.count("do:cheer").tolist() == fans.tolist()
    due = 1 + np.linalg.norm(shot.plan[0, fans] - (0, 8), axis=1) / 10
    np.testing.assert_allclose(shot.times("do:cheer")[fans], due + 0.05, atol=0.07)
    angle = np.arctan2(shot.y[0, fans] - 8, shot.x[0, fans] - 15) % (2 * np.pi)
    np.testing.assert_allclose(shot.times("do:point")[fans], 1.05 + angle, atol=0.07)
    with open_trace(shot.path) as trace:
        np.testing.assert_allclose(trace.header.gazes[0].rippled(shot.plan[0, fans]), 5 * angle, atol=1e-4)
    lasts = (shot.times("done:clap") - shot.times("do:clap"))[fans]
    assert 3 <= lasts.min() < lasts.max() - 1 <= 4


def test_regions_start_at_a_count_an_event_and_a_movers_arrival(tmp_path):
    text = f"""{WALKERS}
movers: {{bus: {{keys: [{{time: 2, at: [0, -4]}}, {{time: 9, at: [20, -4]}}]}}}}
regions:
  - {{groups: extra, when: {{count: 20, area: middle, groups: public}}, do: a, look_at: [0, 0]}}
  - {{groups: extra, when: {{event: arrive, count: 5, after: 2}}, do: b}}
  - {{groups: extra, when: {{mover: bus}}, do: c}}
  - {{groups: extra, start: 15, when: {{fewer_than: 1, area: middle}}, do: d}}
  - {{groups: extra, when: {{count: 100}}, do: e}}
"""
    shot = shoot_hall(tmp_path, text)
    inside = shot.active & (abs(shot.x - 15) <= 7) & (abs(shot.y - 8) <= 5)
    filled = (inside[:, shot.group == "public"].sum(axis=1) >= 20).argmax() / shot.fps
    emptied = 15 + inside[shot.frame(15) :].any(axis=1).argmin() / shot.fps
    for action, due in zip("abcd", (filled, np.sort(shot.times())[4] + 2, 9, emptied), strict=True):
        np.testing.assert_allclose(shot.every_time(f"do:{action}"), [due + 0.1] * 2, atol=0.35)
    assert not len(shot.every_time("do:e"))
    with open_trace(shot.path) as trace:
        assert trace.header.gazes[0].start == pytest.approx(1 + filled * shot.fps, abs=3)


@pytest.mark.parametrize("deterrent", ["closed: true", "cost: 5"])
def test_some_groups_go_round_an_area(tmp_path, deterrent):
    shot = shoot_hall(tmp_path, f"{WALKERS}{LAWN}regions: [{{area: lawn, groups: public, {deterrent}}}]")
    metres = (shot.speed * within(shot, (12, 3), (18, 13))).sum(axis=0) / shot.fps
    assert metres[shot.group == "public"].mean() <= (0 if "closed" in deterrent else 0.5)
    assert metres[shot.group == "staff"].mean() > 4
    assert shot.arrived[shot.group != "extra"].all()


def test_a_thin_rope_is_gone_round(tmp_path):
    shot = shoot_hall(tmp_path, f"{WALKERS}{LAWN}regions: [{{area: rope, closed: true}}]")
    assert shot.y[(shot.x > 15).argmax(axis=0), np.arange(len(shot.id))][shot.group != "extra"].max() < 2.1
    assert shot.arrived[shot.group != "extra"].all()


def test_people_round_a_closed_corner_from_any_side(tmp_path):
    text = """
areas: {block: {box: [[6, 4], [20, 17]]}, nook: {box: [[3, 4], [5.8, 14]]}, far: {box: [[26, 0], [30, 2]]}}
groups: {public: {count: 30, spawn: nook, goal: far}}
regions: [{area: block, closed: true}]
"""
    shot = shoot_hall(tmp_path, text)
    assert shot.arrived[shot.group == "public"].all()


def test_with_no_way_round_people_wait_at_the_edge_until_it_opens(tmp_path):
    shot = shoot_hall(tmp_path, f"{WALKERS}{LAWN}regions: [{{area: road, start: 2, end: 25, closed: true}}]")
    walkers = shot.group != "extra"
    assert shot.x[: shot.frame(25), walkers].max() <= 14
    assert np.median(shot.x[shot.frame(24), walkers]) > 12.5
    assert np.median(shot.speed[shot.frame(24), walkers]) < 0.1
    assert shot.arrived[walkers].all()


def test_routes_go_round_only_while_an_area_is_closed(tmp_path):
    groups = "groups: {public: {spawn: west, emit: {rate: 1.5, end: 60}, goal: east}}\n"
    shot = shoot_hall(
        tmp_path, f"duration: 90\n{groups}{LAWN}regions: [{{area: lawn, start: 20, end: 45, closed: true}}]"
    )
    on_lawn = (shot.active & (abs(shot.x - 15) < 3) & (abs(shot.y - 8) < 5)).sum(axis=1)
    assert on_lawn[shot.frame(19)] > 2
    assert on_lawn[shot.frame(28) : shot.frame(45)].max() == 0
    assert on_lawn[shot.frame(65)] > 2
    assert shot.arrived[shot.group == "public"].all()


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ("{closed: true}", "closed: needs an area"),
        ("{when: shoot, do: cheer}", 'nothing here makes "shoot". Add  rules: {shooting: }'),
        ("{when: {mover: lory}, do: cheer}", 'Did you mean "lorry"'),
        ("{when: {area: west}, do: cheer}", "needs an event, a mover, a count or fewer_than"),
    ],
)
def test_mistakes_are_named(tmp_path, region, message):
    with pytest.raises(CrowdforgeError, match=message):
        crowdforge.check(write_hall(tmp_path, f"regions: [{region}]"))


def test_a_cue_that_can_never_play_is_noted(tmp_path):
    notes = " ".join(
        crowdforge.check(write_hall(tmp_path, "regions: [{when: {mover: lorry}, do: cheeer}]")).notes
    )
    assert 'Did you mean "cheer"' in notes
    assert '"lorry" never stops' in notes
