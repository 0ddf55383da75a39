from pathlib import Path

import numpy as np
import pytest
from chases import ROOMS, pair
from manual import blocks
from shots import Shot, shoot, write_scene

import crowdforge
from crowdforge import CrowdforgeError

WANDERING = pair("spawn: west, plan: wander", "spawn: east")


def test_with_no_orders_a_stepped_shot_is_the_simulated_one(tmp_path):
    shot = shoot(tmp_path, ROOMS, WANDERING, duration=3)
    stepper = crowdforge.start("scene.yaml", duration=3)
    assert not stepper.step(7).finished
    state = stepper.step(10**9)
    assert (state.tick, state.time, state.finished) == (30, 3, True)
    assert (state.id == shot.id).all()
    assert (state.group == shot.group).all()
    assert (state.state == shot.state[-1]).all()
    assert (state.position == shot.position[-1]).all()


def test_an_order_comes_before_a_plan_until_it_is_released_and_the_trace_repeats_it(tmp_path):
    stepper = crowdforge.start(write_scene(tmp_path, ROOMS, WANDERING), duration=24)
    predator, seen = stepper.step(3).id[0], {}
    stepper.run_to(predator, [2, 11])
    stepper.run_to(predator, [15, 2])
    while stepper.state.time < 20:
        state = stepper.step(7)
        seen[state.tick] = state.position
    assert np.linalg.norm(state.position[0] - [15, 2, 0]) < 0.6
    assert np.linalg.norm(state.velocity[0]) < 0.2
    stepper.release(predator)
    assert np.linalg.norm(stepper.step(30).position[0] - [15, 2, 0]) > 1
    seen[stepper.state.tick] = stepper.state.position
    shot = Shot(stepper.save("stepped.h5"))
    assert (shot.position[list(seen)] == list(seen.values())).all()
    assert shot.state[30, 0] == "moving"


def test_bad_orders_are_refused_and_a_place_in_a_wall_leads_beside_it(tmp_path):
    stepper = crowdforge.start(write_scene(tmp_path, ROOMS.replace("9.5", "12"), pair()))
    agent = stepper.state.id[0]
    refused = {
        "no agent has the id 5": (5, [3, 3]),
        "no agent has the id 'prey'": ("prey", [3, 3]),
        r"should be \[x, y\]": (agent, "west"),
        "not .nan, 1.": (agent, [np.nan, 1]),
        "holds no walkable floor": (agent, [3, 3, 9]),
        "has no way to": (agent, [20, 3]),
    }
    for message, order in refused.items():
        with pytest.raises(CrowdforgeError, match=message):
            stepper.run_to(*order)
    with pytest.raises(CrowdforgeError, match="whole number"):
        stepper.step(0.5)
    assert np.linalg.norm(stepper.step(10).velocity) < 0.01
    stepper.run_to(agent, [-0.5, 9])
    assert np.linalg.norm(stepper.step(100).position[0] - [0, 9, 0]) < 1


def test_the_manuals_example_climbs_the_building():
    names = {}
    exec(blocks("how-to/drive-a-shot.md", "python")[0], names)
    assert np.linalg.norm(names["state"].position[1] - [14, 23, 3.4]) < 1
    assert Path("upstairs.h5").is_file()


def test_an_outside_order_overrides_a_region_and_that_a_station(tmp_path):
    scene = """
    duration: 60
    set: {floor: {box: [[0, 0], [30, 30]]}}
    areas: {middle: {box: [[13, 13], [17, 17]]}, north: {box: [[13, 27], [17, 30]]}}
    movers: {guide: {keys: [{time: 0, at: [20, 15], heading: 0}]}}
    groups: {follower: {count: 1, spawn: middle, station: {leader: guide, at: [-3, 0]}}}
    regions: [{start: 10, end: 45, goal: north, on_arrival: stay}]
    """
    shot = crowdforge.start(write_scene(tmp_path, scene))
    [agent] = shot.state.id

    def place_after(seconds):
        return shot.step(10 * seconds).position[0, :2]

    np.testing.assert_allclose(place_after(10), (17, 15), atol=0.8)
    assert place_after(15)[1] > 27
    shot.run_to(agent, [15, 8])
    np.testing.assert_allclose(place_after(25), (15, 8), atol=0.8)
    shot.release(agent)
    np.testing.assert_allclose(place_after(10), (17, 15), atol=0.8)
