import runpy

import numpy as np
import pytest
from scripted import SHARED, needs_shared, scripted_trace

from crowdforge.errors import CrowdforgeError
from crowdforge.trace import Events, open_trace, reader
from crowdforge.trace.measures import measure

FPS = 10


def summary_of(tmp_path, position, **options):
    with open_trace(scripted_trace(tmp_path / "t.h5", position, fps=FPS, **options)) as trace:
        return measure(trace).summary()


def seconds(duration):
    return np.arange(duration * FPS + 1)[:, None] / FPS


def plan(x, y):
    return np.stack(np.broadcast_arrays(x, y), -1)


def arrivals(times, agents, kind="arrive"):
    return Events(times, agents, np.broadcast_to(kind, len(times)), [-1] * len(times))


def milling_crowd():
    random, time = np.random.default_rng(1), seconds(30)
    heading = random.uniform(0, 6, 80) + np.sin(time * random.uniform(0.2, 1.5, 80))
    steps = plan(np.cos(heading), np.sin(heading)) * random.uniform(0.2, 2, (80, 1)) / FPS
    position = random.uniform(0, 6, (80, 2)) + steps.cumsum(0)
    active = time < random.uniform(2, 40, 80)
    for agent, length in enumerate(active.sum(0)):
        position[length:, agent] = position[length - 1, agent]
    return position, heading + random.normal(0, 0.6, 80), active


def test_arrivals_count_each_agent_once_and_no_other_events(tmp_path):
    events = arrivals([2.0, 4.0, 9.0, 1.0], [0, 1, 0, 3], ["arrive", "arrive", "arrive", "call"])
    summary = summary_of(
        tmp_path, plan(seconds(10), np.arange(4)), events=events, group=[0, 0, 1, 1], groups=("a", "b")
    )
    overall = summary["overall"]
    assert (overall["arrived"], overall["arrival_median"], overall["arrival_last"]) == (0.5, 3, 4)
    assert [figures["arrived"] for figures in summary["groups"].values()] == [1, 0]


def test_contacts_are_shares_of_agents_and_floors_keep_people_apart(tmp_path):
    places = [
        [0, 0, 0],
        [0.34, 0, 0],
        [5, 0, 0],
        [5.2, 0, 0],
        [9, 0, 0],
        [9, 0, 3],
        [20, 0, 0],
        [20.36, 0, 0],
    ]
    summary = summary_of(tmp_path, [places] * 3, origin=(100, 200, 0), start_frame=1001)
    assert (summary["overall"]["touching"], summary["overall"]["sunk"]) == (0.5, 0.25)
    assert summary["overall"]["density_mean"] == pytest.approx(14 / 8 / np.pi, abs=1e-3)
    worst = summary["worst_contacts"][0]
    assert (worst["ids"], worst["overlap"], worst["frame"]) == ([7002, 7003], 0.14, 1001)
    assert worst["position"] == pytest.approx([105.1, 200, 0], abs=0.11)


def test_a_circle_has_its_known_acceleration_and_turn_rate(tmp_path):
    angle = seconds(30) * 1.5 / 10
    figures = summary_of(tmp_path, 10 * plan(np.cos(angle), np.sin(angle)))["overall"]
    assert figures["speed_mean"] == pytest.approx(1.5, abs=0.01)
    assert figures["accel_p95"] == pytest.approx(1.5**2 / 10, rel=0.02)
    assert figures["turn_p95"] == pytest.approx(np.degrees(1.5 / 10), rel=0.02)
    assert figures["sideways"] == 0


def test_figures_follow_the_brain_of_the_moment(tmp_path):
    time = seconds(20)
    position = plan(np.where(time < 10, time, 3 * time - 20), 0)
    brains = summary_of(tmp_path, position, brain=time > 10, heading=np.where(time > 10, 1.0, 0))["brains"]
    assert [brains[name]["top_speed"] for name in brains] == pytest.approx([1, 3], abs=1e-3)
    assert [brains[name]["speed_mean"] for name in brains] == pytest.approx([1, 3], abs=0.02)
    assert [brains[name]["sideways"] for name in brains] == [0, 1]


def test_only_those_who_stop_short_of_their_goal_are_stuck(tmp_path):
    time = seconds(30)
    shuffling, halted, slow = 0.2 * np.sin(5 * time), np.minimum(time, 8), 0.1 * time
    position = plan(np.hstack([shuffling, halted, halted, halted, slow]), np.arange(5) * 2)
    active = time < [99, 99, 99, 8, 99]
    summary = summary_of(tmp_path, position, active=active, events=arrivals([8.0], [2]))
    assert summary["overall"]["stuck"] == 2
    first, second = summary["stuck_agents"]
    assert (first["id"], first["seconds"], second["id"], second["position"]) == (7000, 30, 7001, [8, 2, 0])
    assert second["frame"] == pytest.approx(81, abs=6)


@pytest.mark.parametrize("block_frames", [1, 7, 50])
def test_the_size_of_a_block_changes_nothing(tmp_path, monkeypatch, block_frames):
    position, heading, active = milling_crowd()
    whole = summary_of(tmp_path, position, heading=heading, active=active)
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", 80 * block_frames)
    assert summary_of(tmp_path, position, heading=heading, active=active) == whole


def test_a_stream_read_a_few_frames_at_a_time_has_the_figures_of_one_read_whole(tmp_path, monkeypatch):
    position, heading, active = milling_crowd()
    # Each comes on half a second after the last, and a gap leaves blocks with nobody in them.
    late = 5 * np.arange(80) + 400 * (np.arange(80) >= 40)
    age = np.arange(1000)[:, None] - late
    own = age.clip(0, 150), np.arange(80)
    options = {"heading": heading[own], "active": active[own] & (age >= 0) & (age <= 150)}
    position[:, ::7] = position[0, ::7]  # the stuck
    whole = summary_of(tmp_path, position[own], **options)
    assert whole["overall"]["stuck"] > 0 and whole["overall"]["accel_p95"] > 0
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", 80 * 7)
    assert summary_of(tmp_path, position[own], **options) == whole


@needs_shared
def test_figures_agree_with_the_independent_audit(tmp_path):
    audit = runpy.run_path(str(SHARED / "tools/audit_trace.py"))
    position, heading, active = milling_crowd()
    figures = summary_of(tmp_path, position, heading=heading, active=active)["overall"]
    expected = [
        *audit["spacing"](position, active, np.full(80, 0.17)),
        *audit["smoothness"](position, heading, active, FPS),
    ]
    names = ["touching", "sunk", "accel_p95", "turn_p95", "sideways"]
    assert min(expected) > 0.01
    assert [figures[name] for name in names] == pytest.approx(expected, rel=0.01)


def test_events_are_counted_by_kind_overall_and_by_group(tmp_path):
    events = arrivals([1.0, 2.0, 3.0, 4.0], [0, 0, 2, 3], ["hit", "hit", "hit", "wave"])
    tally = summary_of(
        tmp_path, plan(seconds(5), np.arange(4)), events=events, group=[0, 1, 1, 1], groups=("a", "b", "none")
    )["events"]
    assert list(tally) == ["hit", "wave"]
    assert tally["hit"] == {
        "overall": {"count": 3, "agents": 2, "share": 0.5},
        "groups": {
            "a": {"count": 2, "agents": 1, "share": 1},
            "b": {"count": 1, "agents": 1, "share": 0.3333},
            "none": {"count": 0, "agents": 0, "share": None},
        },
    }


@pytest.mark.parametrize(("state", "stuck", "sunk"), [("moving", 2, 1), ("talking", 1, 1), ("dead", 1, None)])
def test_the_dead_and_the_talking_are_not_stuck_and_the_dead_touch_nobody(tmp_path, state, stuck, sunk):
    position = plan(0 * seconds(12), [0, 0.1])
    states = ("moving", "talking", "dead")
    summary = summary_of(tmp_path, position, states=states, state=[0, states.index(state)])
    assert (summary["overall"]["stuck"], summary["overall"]["sunk"]) == (stuck, sunk)


@pytest.mark.parametrize(("time", "agent"), [(1.0, 9), (np.nan, 0)])
def test_an_impossible_event_is_refused(tmp_path, time, agent):
    with pytest.raises(CrowdforgeError, match="the trace is damaged: events/"):
        summary_of(tmp_path, plan(seconds(2), 0), events=arrivals([time], [agent]))
