"""What makes a brain hold: restarts after a stall, a crowded episode, and the trial at full count."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from shots import Shot, write_scene

import crowdforge
from crowdforge.casting import recipe_wiring
from crowdforge.crowd.learners import learners_of
from crowdforge.engine import device
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import Practice, Training
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents
from crowdforge.training.environment import FRESH, SELECTION
from crowdforge.training.environments import environment_of
from crowdforge.training.stalls import Progress, has_stalled

DASH = """
duration: 12
set: {floor: {box: [[0, 0], [14, 80]]}}
areas: {west: {box: [[0, 0], [4, 80]]}, east: {box: [[12, 0], [14, 80]]}}
groups: {all: {count: 200, spawn: west, goal: east, brain: dasher}}
brains:
  dasher:
    body: pedestrian
    senses: {route: , motion: }
    objectives: {remoteness: 1}
    training: {population: 8, generations: 7, patience: 2, practice: {layouts: 2}}
task: {agents: 5, success: {arrived: 1}}
"""
# Nobody can get there in time, and the cost is the same for all.
HOPELESS = DASH.replace("duration: 12", "duration: 1").replace("remoteness: 1", "remoteness: 0, arrived: -1")


@pytest.mark.parametrize(
    ("checks", "stalled"),
    [
        ([(0, 100), (0, 100)], False),
        ([(0, 100), (0, 50), (0, 49)], True),
        ([(0, 100), (0, 50), (0, 30)], False),
        ([(0, 100), (0.1, 50), (0.2, 50)], False),
        ([(0, 100), (0.9, 50), (0.9, 50)], False),
        ([(0, 100), (0.3, 50), (0.1, 70), (0.3, 50)], True),
    ],
)
def test_a_run_has_stalled_when_it_fails_its_task_and_no_longer_gains(checks, stalled):
    assert has_stalled([Progress(*each, 0) for each in checks], Training().stall_below) == stalled


def test_a_run_whose_population_gains_is_spared_an_unlucky_check():
    earlier = [Progress(0, 30, 30), Progress(0.1, -40, -20), Progress(0.4, -200, -150)]
    assert not has_stalled([*earlier, Progress(0.35, -190, -300)], 0.5)
    assert has_stalled([*earlier, Progress(0.35, -190, -160)], 0.5)


def test_a_run_that_only_guesses_has_stalled_where_more_than_half_is_asked():
    guessing = [Progress(0.1, 100, 90), Progress(0.55, 20, 18), Progress(0.53, 19, 17)]
    assert has_stalled(guessing, 0.75)
    assert not has_stalled(guessing, Training().stall_below)


def test_a_stalled_run_starts_afresh_within_its_budget_and_resumes_alike(tmp_path):
    scene = write_scene(tmp_path, HOPELESS)
    whole = crowdforge.train(scene, brains="whole", generations=10, full_count=False)
    assert whole.restarts == {"dasher": [4, 8]}
    assert len(whole.history["dasher"]) == 10
    assert whole.full_count is None
    crowdforge.train(scene, brains="broken", generations=6, full_count=False)
    resumed = crowdforge.train(scene, brains="broken", generations=10, resume=True, full_count=False)
    assert resumed.restarts == whole.restarts
    assert resumed.brains["dasher"].read_bytes() == whole.brains["dasher"].read_bytes()
    off = write_scene(tmp_path, HOPELESS.replace("patience: 2", "patience: 2, restarts: false"))
    assert crowdforge.train(off, brains="off", full_count=False).restarts == {"dasher": []}


def test_a_restart_warms_up_again_only_until_it_has_found_the_way(tmp_path):
    scene = load_scene(write_scene(tmp_path, DASH.replace("patience: 2", "warm_up: 40")))
    learner = learners_of(scene, {"dasher": scene.recipe("dasher")}, tmp_path, device.start("cpu", None))[
        "dasher"
    ]
    learner.checks = [Progress(1, 0, 0)]
    assert [learner.warms_up(each) for each in (39, 40)] == [True, False]
    learner.restarts, learner.checks = [50], [Progress(0.1, 9, 9)]
    assert [learner.warms_up(each) for each in (51, 69, 70)] == [True, True, False]
    learner.checks.append(Progress(0.9, 1, 1))
    assert not learner.warms_up(60)


def test_the_trial_at_full_count_is_the_take_that_simulate_gives(tmp_path):
    scene = write_scene(tmp_path, DASH.replace("duration: 12", "duration: 8"))
    tried = crowdforge.train(scene, seed=5).full_count
    shot = Shot(crowdforge.simulate(scene).trace)
    assert tried.agents == len(shot.id) == 200
    assert 0 < tried.success < 1
    assert tried.conditions == {"arrived = 1": pytest.approx(shot.arrived.mean(), abs=0.011)}


def test_one_episode_of_a_generation_is_as_dense_as_the_shot(tmp_path):
    scene = load_scene(write_scene(tmp_path, DASH.replace("agents: 5,", "agents: 5, crowd: 40,")))
    wirings = {"dasher": recipe_wiring(scene, scene.recipe("dasher"))}
    environment, practice = environment_of(scene, wirings, device.start("cpu")), Practice(layouts=3)

    def spacing(starts):
        position = starts.locations.position
        return KDTree(position).query(position, 4)[0][:, 3].mean()

    episodes = environment.episodes(6, None, practice, SELECTION, 0)
    assert [len(each.agents) for each in episodes] == [5, 5, 40] * 2
    assert np.mean([spacing(each.starts) for each in episodes[2::3]]) == pytest.approx(
        spacing(place_agents(build_stage(scene))), rel=0.2
    )
    early = environment.warm_up("dasher", 3, np.random.default_rng(0))
    stock = environment.episodes(early.size, None, practice, early.stream, 0)
    assert [len(stock[number].agents) for number in early.chosen] == [5, 5, 5]
    assert {len(each.agents) for each in environment.episodes(6, None, practice, FRESH, 0)} == {5}


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("crowd: 40,", "needs task.agents"),
        ("agents: 5, crowd: 4,", "at least task.agents"),
        ("agents: 5, crowd: 5000,", "5,000 is too many"),
    ],
)
def test_a_crowd_is_larger_than_the_other_episodes_and_has_room(tmp_path, task, message):
    with pytest.raises(crowdforge.CrowdforgeError, match=rf"scene.yaml:\d+: task.crowd: .*{message}"):
        crowdforge.check(write_scene(tmp_path, DASH.replace("agents: 5,", task)))
