"""The sense `gap`, against a walk across the cars' own tracks."""

import numpy as np
import pytest
from shots import write_scene

from crowdforge.brain.network import Network, Node
from crowdforge.casting import recipe_wiring
from crowdforge.engine import device
from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents

# The first two roads adjoin, and make one of four lanes.
SCENE = """
duration: 40
coordinates: set
set: {floor: {box: [[-150, -40], [150, 40]]}}
areas:
  all: {box: [[-150, -9], [150, 24]]}
  north: {box: [[-150, 38], [150, 40]]}
roads:
  first: {line: [[-200, 0], [200, 0]], gap: [8, 30]}
  second: {line: [[-200, 6.4], [200, 6.4]], gap: [8, 30]}
  apart: {line: [[-200, 20], [200, 20]], gap: [8, 30]}
groups:
  all: {count: 1500, spawn: all, goal: north, brain: probe, variation: 0}
brains:
  probe: {body: pedestrian, senses: {gap: }, objectives: {hit: 1}}
rules: {hits: }
"""
# Half a car's width, and half its length with the room that is kept behind and ahead.
HALF_WIDTH_M, HALF_LENGTH_M = 0.9, 2.35


@pytest.fixture(scope="module")
def sensed(tmp_path_factory):
    """The lanes, and for people who stand: x, y, radius, pace, `edge`, `risk` and `in_road`."""
    scene = load_scene(write_scene(tmp_path_factory.mktemp("gap"), SCENE))
    stage, wiring = build_stage(scene), recipe_wiring(scene, scene.recipe("probe"))
    agents = agent_records(stage, place_agents(stage))
    agents["velocity"] = 0
    still = Network.of(3, (Node("linear", 1.0, 0.0, ()),) * 3, (3, 4, 5))
    run = Run(Model(stage, {"probe": wiring}, device.start("cpu")), [agents], [{"probe": [still]}], "crowd")
    position = run.read("position").copy()
    run.advance()
    return stage.lanes, *position.T, run.read("radius"), run.read("pace"), *run.observations("probe").T


def miss(lane, x, y, radius, pace):
    """In seconds, for one who sets off now. One behind a car counts three times."""
    times = np.arange(0, 20, 0.01)
    passing = times[
        (abs(np.array([car.at(times)[:, 0] for car in lane.cars]) - x) < HALF_LENGTH_M + radius).any(axis=0)
    ]
    enters, leaves = (lane.start[1] - y + np.array([-1, 1]) * (HALF_WIDTH_M + radius)) / pace + [0, 0.5]
    return np.maximum(passing - leaves, 3 * (enters - passing)).min(initial=np.inf)


@pytest.mark.parametrize(("first_lane", "crossed"), [(-1.6, slice(0, 4)), (18.4, slice(4, 6))])
def test_the_risk_is_that_of_all_lanes_that_adjoin_and_of_no_other(sensed, first_lane, crossed):
    lanes, x, y, radius, pace, edge, risk, in_road = sensed
    room = first_lane - HALF_WIDTH_M - radius - y
    before = (room > 0) & (room < 5)
    near = np.clip((3 - room[before]) / 2, 0, 1)
    misses = [
        min(miss(lane, *at) for lane in lanes[crossed])
        for at in np.column_stack([x, y, radius, pace])[before]
    ]
    expected = near * np.clip(1 - np.array(misses) / 2, 0, 1)
    assert min((expected == 1).sum(), ((near == 1) & (expected < 0.9)).sum()) > 2
    np.testing.assert_allclose(edge[before], near, atol=1e-4)
    np.testing.assert_allclose(risk[before], expected, atol=0.03)
    assert not in_road[before].any()


def test_one_is_in_the_road_from_the_first_lane_to_the_last_and_then_feels_no_risk(sensed):
    _, _, y, _, _, edge, risk, in_road = sensed
    inside, island = (y > -2.4) & (y < 9.2), (y > 9.4) & (y < 17)
    assert in_road[inside].all() and not in_road[island].any()
    assert not edge[inside].any() and not risk[inside].any()
