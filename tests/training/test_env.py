"""A scene's task as an environment for reinforcement learning."""

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from shots import write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.network import Edge, Network, Node
from crowdforge.casting import recipe_wiring
from crowdforge.engine import device
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import Practice
from crowdforge.training.environment import SELECTION
from crowdforge.training.environments import environment_of
from crowdforge.training.reinforcement.play import Columns, Play
from crowdforge.training.rollouts import score

DASH = """
duration: 12
set: {floor: {box: [[0, 0], [14, 12]]}}
areas: {west: {box: [[0, 0], [4, 12]]}, east: {box: [[12, 0], [14, 12]]}}
groups: {all: {count: 5, spawn: west, goal: east, brain: dasher}}
brains:
  dasher:
    body: pedestrian
    period: 0.3
    senses: {route: , motion: }
    objectives: {remoteness: 1, arrived: -5}
    training: {practice: {layouts: 2}}
task: {success: {arrived: 1}}
"""
# Push as the route lies ahead, and turn as it lies to the left.
HEADING = np.array([[2.0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 1.0, 0, 0, 0]])


def head_for_goal(observations):
    return np.tanh(observations @ HEADING.T)


@pytest.mark.filterwarnings("error::UserWarning:pettingzoo")
@pytest.mark.parametrize("scene", ["obstacles", "road-crossing", "food"])
def test_pettingzoos_own_test_passes(scene):
    parallel_api_test(crowdforge.env(scene), num_cycles=1000)


@pytest.mark.parametrize(
    "more",
    ["", "regions: [{area: middle, brain: sprinter, speed: 3}]\noutcomes: {home: {who: arrived, count: 0}}"],
    ids=["alone", "with another brain and an outcome"],
)
def test_a_policy_is_paid_minus_what_the_same_network_costs_as_a_brain(tmp_path, more):
    text = DASH.replace("areas: {", "areas: {middle: {box: [[6, 0], [9, 12]]}, ")
    text = text.replace("brains:", "brains:\n  sprinter: {like: dasher, period: 0.1}")
    scene = load_scene(write_scene(tmp_path, text, more))
    names = ["dasher", "sprinter"][: 1 + bool(more)]
    wirings = {name: recipe_wiring(scene, scene.recipe(name)) for name in names}
    environment = environment_of(scene, wirings, device.start("cpu"))
    episodes = environment.episodes(3, None, Practice(), SELECTION, 0)
    nodes = [Node("tanh", 1.0, 0.0, tuple(map(Edge, range(5), row))) for row in HEADING.tolist()]
    cast = {name: [Network.of(5, nodes, [5, 6, 7])] for name in names}

    play = Play(episodes, [12] * 3, Columns(wirings, ["dasher"]), cast)
    paid = np.zeros(len(play.episode))
    while not play.finished:
        paid += play.step(head_for_goal(play.last.observations)).rewards
    costs = score(episodes, [cast], 12)[0] @ [term.weight for term in environment.terms]
    assert play.fact("arrived").mean() > 0.8
    assert np.bincount(play.episode, paid) == pytest.approx(-costs, rel=1e-3)


def test_one_who_arrives_is_terminated_and_one_who_stands_is_truncated(tmp_path):
    env, ends = crowdforge.env(write_scene(tmp_path, DASH.replace("duration: 12", "duration: 16"))), {}
    observations, _ = env.reset(seed=1)
    assert env.agents == env.possible_agents == [f"all_{k}" for k in range(5)]
    while env.agents:
        actions = {agent: head_for_goal(observations[agent]) * (agent != "all_0") for agent in env.agents}
        observations, _, terminated, truncated, infos = env.step(actions)
        assert all(env.observation_space(agent).contains(each) for agent, each in observations.items())
        for agent in infos.keys() - env.agents:
            ends[agent] = terminated[agent], truncated[agent], infos[agent]["facts"]["arrived"]
    assert ends == {"all_0": (False, True, 0), **{f"all_{k}": (True, False, 1) for k in range(1, 5)}}
    assert infos["all_0"]["time"] == 16


def test_a_batchs_worlds_differ_repeat_with_the_seed_and_leave_each_other_alone(tmp_path):
    batch = crowdforge.batched_env(write_scene(tmp_path, DASH), 4)

    def rewards(seed, moving):
        step, earned = batch.reset(seed), np.zeros(batch.shape)
        while not batch.finished:
            step = batch.step(head_for_goal(step.observations) * np.array(moving)[:, None, None])
            earned += step.rewards
        return earned

    everyone, one_still = rewards(3, [1, 1, 1, 1]), rewards(3, [1, 1, 1, 0])
    assert everyone.shape == (4, 5) and len(np.unique(everyone.sum(axis=1))) == 4
    assert one_still[:3] == pytest.approx(everyone[:3])
    assert (one_still[3] < everyone[3]).all()
    assert not batch.fact("arrived")[3].any()
    assert rewards(4, [1, 1, 1, 1]) != pytest.approx(everyone)


def test_mistakes_are_explained(tmp_path):
    scene = write_scene(tmp_path, DASH)
    env, batch = crowdforge.env(scene), crowdforge.batched_env(scene, 2)
    with pytest.raises(CrowdforgeError, match="Call reset"):
        env.step({})
    env.reset(), batch.reset()
    still = dict.fromkeys(env.agents, (0, 0, 0))
    for mistake, message in [
        (lambda: env.step({}), "all_0 has to decide"),
        (lambda: env.step(still | {"al_1": (0, 0, 0)}), 'Did you mean "all_1"'),
        (lambda: env.step(still | {"all_1": 1}), "a number for each of push, sidestep, turn"),
        (lambda: env.step(still | {"all_1": (0, np.nan, 0)}), "NaN"),
        (lambda: batch.step(np.zeros((5, 3))), r"\(2, 5, 3\)"),
        (lambda: batch.reset(-1), "0 or more"),
        (lambda: batch.fact("arived"), 'Did you mean "arrived"'),
        (lambda: crowdforge.batched_env(scene, 0), "^worlds should be from 1"),
        (lambda: crowdforge.env(scene, play="dashr"), 'Did you mean "dasher"'),
        (lambda: crowdforge.env("duel"), r"scene\.yaml:\d+: .*no policy can play it"),
    ]:
        with pytest.raises(CrowdforgeError, match=message):
            mistake()
