"""Events, falls, and the colours and jumps of props."""

import json

import numpy as np
import pytest
from maya_reader import MayaScene
from scripted import ODD_KIND, skirmish

from crowdforge.exporters import export


@pytest.fixture(scope="module", params=["y", "z"])
def scene(tmp_path_factory, request):
    trace = skirmish(tmp_path_factory.mktemp("events") / "t.h5", origin=(0, 0, 0))
    export(trace, trace.with_suffix(".ma"), up=request.param, hero_ids=[7001])
    return MayaScene(trace.with_suffix(".ma").read_text(encoding="utf-8"))


def box(scene, name, frame):
    """A mesh's low and high corners, in world metres."""
    points = scene.world_points(scene[name], frame) / 100
    if scene["Crowd"].values["crowdUp"] == "y":
        points = points[:, [0, 2, 1]] * [1, -1, 1]
    return np.array([points.min(0), points.max(0)])


def test_a_shot_has_a_marker_that_follows_the_agent_and_a_streak_to_the_victim(scene):
    for name in ("events_shoot_7000", "events_shoot_7000_streak"):
        assert [frame for frame in range(1, 50) if scene.visible(scene[name], frame)] == list(range(13, 25))
    marker = box(scene, "events_shoot_7000Shape", 19)
    assert marker.mean(0)[:2] == pytest.approx([2.75, 2], abs=1e-3) and marker[0, 2] > 1.8
    streak = box(scene, "events_shoot_7000_streakShape", 19)
    assert streak == pytest.approx(np.array([[2.75, 2, 1.26], [8, 6, 1.26]]), abs=0.03)


def test_events_and_states_are_keyed_and_their_names_stay_text(scene):
    assert scene["events_shoot_7000"].source("eventTarget").array("ktv").tolist() == [[13, 7001]]
    calls = scene["events_call_7002"].source("eventTarget").array("ktv")
    assert calls[:, 0] == pytest.approx(1 + 2.4 * np.arange(10))
    groups = [node for node in scene.nodes.values() if node.parent is scene["Events"]]
    assert {node.values["crowdName"] for node in groups} == {ODD_KIND, "call", "die", "shoot"}
    states = json.loads(scene["Crowd"].values["crowdStates"])
    before, after = (int(scene.value(scene["agent_7001"], "crowdState", frame)) for frame in (24, 25))
    assert (states[before], states[after]) == ("moving", "dead")


def test_a_dead_hero_falls_and_its_action_is_keyed(scene):
    upright, down = (box(scene, "agent_7001_hair_skinShape", frame).mean(0) for frame in (24, 49))
    assert upright[2] > 1.6 and down[2] < 0.25
    names, node = json.loads(scene["Crowd"].values["crowdActions"]), scene["agent_7001"]
    assert [scene.value(node, "action", frame) for frame in (24, 40)] == [-1, names.index("fall")]
    assert [scene.value(node, "action_weight", frame) for frame in (24, 40)] == [0, 1]


def test_a_dead_extras_locator_lies_down_for_the_rig_that_is_attached(tmp_path):
    export(skirmish(tmp_path / "t.h5"), tmp_path / "t.ma")
    scene = MayaScene((tmp_path / "t.ma").read_text(encoding="utf-8"))
    upward = [scene.world_matrix(scene["agent_7001"], frame)[1, 1] for frame in (24, 49)]
    assert upward[0] == 1 and upward[1] < 0.5


def test_props_have_their_own_colours_and_are_never_seen_mid_jump(scene):
    assert scene.members["prop_carShape"].source("ss").values["c"].tolist() == [1, 0, 0]
    assert scene.members["prop_roadShape"].source("ss").values["c"] == pytest.approx([0.214] * 3, abs=1e-3)
    car = scene["prop_car"]
    seen = [scene.value(car, "tx", time) for time in np.arange(24, 26, 0.125) if scene.visible(car, time)]
    assert seen == [1350] * 4 + [250] * 4
