"""Training by proximal policy optimisation."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from networks import run_in_kernel
from shots import write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.file import load_brain
from crowdforge.commands import main
from crowdforge.crowd.learners import learners_of
from crowdforge.scene.loading import load_scene
from crowdforge.training.plan import TrainingPlan
from crowdforge.training.reinforcement.ppo import Decisions, Ppo, advantages
from crowdforge.training.saving import save_learnt

DASH = """
duration: 10
set: {floor: {box: [[0, 0], [10, 20]]}}
areas: {west: {box: [[0, 0], [4, 20]]}, east: {box: [[8, 0], [10, 20]]}}
groups: {all: {count: 10, spawn: west, goal: east, brain: dasher}}
brains:
  dasher:
    body: pedestrian
    period: 0.2
    senses: {route: , motion: }
    objectives: {remoteness: 1}
    training: {algorithm: ppo, practice: {layouts: 2}, ppo: {decisions: 2000, batch: 256}}
task: {step: 0.2, success: {arrived: 1}}
"""


def trainer_of(scene):
    options = {"brains": None, "changes": {}, "layout": None, "device": "cpu", "threads": None}
    return TrainingPlan.of(load_scene(scene), learners_of, **options).trainer()


@pytest.mark.rl
def test_ppo_learns_from_nothing_and_its_brain_runs_without_pytorch(tmp_path):
    scene = write_scene(tmp_path, DASH.replace("algorithm: ppo, ", ""))
    ran = CliRunner().invoke(main, ["train", str(scene), "--algorithm", "ppo", "--generations", "12"])
    assert ran.exit_code == 0, ran.output
    assert load_brain(tmp_path / "brains" / "dasher.json").training["algorithm"] == "ppo"
    assert crowdforge.evaluate(scene, episodes=8).success >= 0.9
    code = (
        "import sys, crowdforge; crowdforge.env(sys.argv[1]); crowdforge.simulate(sys.argv[1]);"
        "print({'torch', 'stable_baselines3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, scene], text=True).strip() == "set()"


@pytest.mark.rl
@pytest.mark.parametrize("more", ["ppo: {", "symmetric: true, ppo: {hidden: [6, 5], "])
def test_the_written_network_gives_the_policys_outputs(tmp_path, more):
    trainer = trainer_of(write_scene(tmp_path, DASH.replace("ppo: {", more)))
    for _ in range(2):
        trainer.breed(["dasher"])
    learner = trainer.learners["dasher"]
    save_learnt(learner, learner.ask()[:1], tmp_path / "dasher.json")
    senses = np.random.default_rng(0).uniform(-1, 1, (20, learner.wiring.inputs)).astype("f4")
    wanted = np.tanh(learner.optimiser.policy.means(senses))
    assert wanted.std(axis=0).min() > 0.01
    written = load_brain(tmp_path / "dasher.json").networks
    assert run_in_kernel(written, senses)[:, 0] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.rl
def test_a_run_stopped_by_ctrl_c_resumes_to_equal_an_unbroken_one_of_the_same_seed(tmp_path):
    scene = write_scene(tmp_path, DASH)

    def train(brains, **options):
        return crowdforge.train(scene, brains=brains, generations=3, full_count=False, **options)

    stopped = train("broken", seed=4, watch=lambda *_: signal.raise_signal(signal.SIGINT))
    assert not stopped.finished
    assert load_brain(stopped.brains["dasher"]).training["generations"] == 1
    resumed, unbroken = train("broken", resume=True), train("whole", seed=4)
    assert resumed.brains["dasher"].read_bytes() == unbroken.brains["dasher"].read_bytes()


@pytest.mark.rl
def test_ppo_plays_no_crowded_episode_until_it_has_warmed_up(tmp_path, monkeypatch):
    scene = DASH.replace("task: {", "task: {agents: 4, ").replace(
        "algorithm: ppo,", "algorithm: ppo, warm_up: 1,"
    )
    trainer, counts = trainer_of(write_scene(tmp_path, scene)), []
    monkeypatch.setattr(
        Ppo, "practise", lambda self, stock, *_: counts.append({len(e.agents) for e in stock})
    )
    for _ in range(2):
        trainer.breed(["dasher"])
    assert counts == [{4}, {4, 10}]


@pytest.mark.rl
def test_another_seed_gives_another_policy(tmp_path):
    first, second = (trainer_of(write_scene(tmp_path, DASH, f"seed: {seed}")) for seed in (1, 2))
    assert first.learners["dasher"].ask() != second.learners["dasher"].ask()


@pytest.mark.rl
def test_ppo_says_what_it_cannot_learn(tmp_path, caplog):
    trainer_of(write_scene(tmp_path, DASH))
    assert not caplog.text
    trainer_of(write_scene(tmp_path, DASH.replace("ppo: {", "neat: {recurrent: true}, ppo: {")))
    assert "no memory" in caplog.text
    measured = DASH.partition("task:")[0], "experiments: {dash: {groups: all, speed: 1}}"
    trainer_of(write_scene(tmp_path, *measured))
    assert "not from the figures of a measured crowd" in caplog.text


def test_without_the_extra_ppo_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "crowdforge.training.reinforcement.policy", raising=False)
    with pytest.raises(CrowdforgeError, match=r"needs Stable-Baselines3 and PyTorch.*\[rl\]"):
        crowdforge.train(write_scene(tmp_path, DASH))
    assert not (tmp_path / "brains").exists()


def test_a_duel_and_bad_settings_are_refused(tmp_path):
    with pytest.raises(CrowdforgeError, match=r"scene\.yaml:\d+: .*ppo cannot play a duel"):
        crowdforge.train("duel", algorithm="ppo")
    with pytest.raises(CrowdforgeError, match=r'scene\.yaml:11: .*Did you mean "batch"'):
        crowdforge.train(write_scene(tmp_path, DASH.replace("batch", "bach")))


def test_a_decision_earns_its_agents_rewards_until_that_agents_next():
    # Agent 0 decides in the first and third steps, and agent 1 only in the second.
    deciding, rewards = [[0], [1], [0]], [[1, 0], [2, 10], [4, 20]]
    steps = [Decisions(np.array(a), None, None, np.array(r)) for a, r in zip(deciding, rewards, strict=True)]
    assert advantages(steps, np.zeros(3), 0.5, 1.0).tolist() == [1 + 2 + 0.5 * 4, 10 + 20, 4]
    assert advantages(steps, np.array([1, 5, 6]), 0.5, 0.0).tolist() == [1 + 2 + 0.5 * 6 - 1, 30 - 5, 4 - 6]
