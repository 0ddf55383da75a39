import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from manual import blocks
from shots import CROSSING, Shot, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.file import load_brain
from crowdforge.commands import main
from crowdforge.duel.genre import learners_of
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import BUNDLED_BRAINS
from crowdforge.training.cluster import _Job
from crowdforge.training.plan import TrainingPlan, setting_of

DUEL = """
duel:
  size: 6
groups:
  robot: {start: [4, 4], facing: up, brain: duellist}
  enemy: {start: [1, 1], facing: down}
"""
SMALL = "brains: {duellist: {training: {population: 24, practice: {layouts: 3}}}}"


def run(line, code=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def plan_of(scene):
    return TrainingPlan.of(
        load_scene(scene), learners_of, brains=None, changes={}, layout=None, device="auto", threads=None
    )


@pytest.mark.parametrize(
    ("name", "wins"), [("duel", 0.85), ("duel-random", 0.8), ("duel-large", 0.8), ("duel-teams", 0.75)]
)
def test_each_bundled_brain_wins_more_than_the_script_would(name, wins):
    result = json.loads(run(f"evaluate {name} --episodes 1000 --json").stdout)
    assert result["success"] >= wins > result["controls"]["scripted"]["success"] > 0.2
    assert result["controls"]["untrained"]["success"] < 0.2
    health, hits, tiles, fitness = map(result["measures"].get, ("health", "hits", "tiles", "fitness"))
    assert fitness == pytest.approx(0.2 * health + 12 * hits + 2 * tiles)


def test_a_fighter_evolves_from_nothing(tmp_path):
    quick = "brains: {skirmisher: {training: {population: 24, practice: {layouts: 16}}}}"
    scene = write_scene(tmp_path, crowdforge.new("mine", scene="duel-random").read_text(), quick)
    assert crowdforge.train(scene, generations=30).plot.is_file()
    result = crowdforge.evaluate(scene, episodes=500)
    assert result.brains == {"skirmisher": tmp_path / "brains" / "skirmisher.json"}
    assert result.success > 0.55


@pytest.mark.parametrize("algorithm", ["neat", "esp", "cma"])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, algorithm, monkeypatch):
    monkeypatch.setattr("crowdforge.render.fitness.draw_fitness", lambda *_: None)
    scene = write_scene(tmp_path, DUEL, SMALL)
    early = crowdforge.train(scene, algorithm=algorithm, generations=2).brains["duellist"].read_bytes()
    resumed = crowdforge.train(scene, algorithm=algorithm, generations=6, resume=True).brains["duellist"]
    whole = crowdforge.train(scene, algorithm=algorithm, generations=6, brains="whole").brains["duellist"]
    assert early != resumed.read_bytes() == whole.read_bytes()
    assert load_brain(whole).training["algorithm"] == algorithm
    write_scene(tmp_path, DUEL.replace("size: 6", "hit: 30"), SMALL)
    with pytest.raises(CrowdforgeError, match="has changed"):
        crowdforge.train(scene, algorithm=algorithm, resume=True)


@pytest.mark.parametrize(("enemy", "restarts"), [("", [4]), (", brain: old.json", [])])
def test_a_run_that_never_beats_the_script_starts_afresh(tmp_path, enemy, restarts):
    (tmp_path / "old.json").write_bytes((BUNDLED_BRAINS / "skirmisher.json").read_bytes())
    hopeless = DUEL.replace("size: 6", "rounds: 1").replace("facing: down", "facing: down" + enemy)
    scene = write_scene(tmp_path, hopeless, SMALL.replace("population", "patience: 2, population"))
    assert crowdforge.train(scene, generations=6).restarts == {"duellist": restarts}


def test_a_workers_share_of_a_generation_scores_as_it_does_here():
    plan = plan_of("duel-teams")
    trainer = plan.trainer()
    asked = zip(*(learner.ask() for learner in trainer.learners.values()), strict=True)
    casts = [{"vanguard": [one], "rearguard": [other]} for one, other in asked]
    trial = trainer.practice(["vanguard"], 3)
    job = pickle.loads(pickle.dumps(_Job(plan.portable(), setting_of(trainer), trial, casts[5:9])))
    np.testing.assert_array_equal(job.run(), trainer.measure_here(trial, casts)[5:9])


def test_an_enemy_can_have_a_frozen_brain_or_evolve_as_a_rival(tmp_path):
    (tmp_path / "old.json").write_bytes((BUNDLED_BRAINS / "skirmisher.json").read_bytes())
    scene = write_scene(tmp_path, DUEL.replace("facing: down", "facing: down, brain: old.json"), SMALL)
    assert plan_of(scene).trainer().learners.keys() == {"duellist"}
    assert crowdforge.evaluate(scene).measures != crowdforge.evaluate("duel").measures

    rival = "brains: {foe: {like: duellist, training: {rival: true}}}"
    write_scene(tmp_path, DUEL.replace("facing: down", "facing: down, brain: foe"), rival)
    trainer = plan_of(scene).trainer()
    ours, theirs = (trainer.weights([name]) for name in ("duellist", "foe"))
    assert ours.tolist() == theirs.tolist()[4:] + [0] * 4 == [-0.2, -12, -2, -25, 0, 0, 0, 0]


def test_the_trace_and_the_text_tell_of_the_same_battle():
    run("new mine --from duel-teams")
    assert "leaders: 2 on the side robots" in run("check mine -o plan.png").stdout
    ending = re.search("; (.* round \\d+)", run("simulate mine -o one.h5 --seed 3").stdout)[1]
    run("simulate mine -o one.txt --seed 3")
    text, shot = Path("one.txt").read_text(), Shot("one.h5")
    assert f"Result: {ending}." in text

    finals = np.array(re.findall(r"health (\d+), hits (\d+), tiles", text), int)
    np.testing.assert_array_equal(shot.state[-1] == "dead", finals[:, 0] == 0)
    np.testing.assert_array_equal(shot.count("die"), finals[:, 0] == 0)
    assert shot.count("wound").sum() == finals[:, 1].sum() > 8
    assert shot.count("shoot").sum() == finals[:, 1].sum() + text.count("and misses")
    rows = text.split("\n\n")[-2].splitlines()[-10:]
    for group, (x, y, _) in zip(shot.group, shot.position[-1], strict=True):
        assert rows[round((19 - y) / 2)][3 * round((x - 1) / 2)] == group[0].upper()

    # A step of 2 m takes 12 frames.
    assert abs(np.diff(shot.position, axis=0)).max() < 0.4
    assert abs(np.diff(shot.heading, axis=0)).max() < 1.2
    travelled = shot.position[0] + np.cumsum(shot.velocity, axis=0) / shot.fps
    np.testing.assert_allclose(travelled[-1], shot.position[-1], atol=0.3)
    assert 2.3 < shot.position[..., :2].min() < shot.position[..., :2].max() < 17.7


def test_an_evaluated_battle_is_exported_like_any_trace():
    run("evaluate duel --episodes 1 --trace one.h5")
    result = json.loads(run("evaluate duel --episodes 1 --trace one.txt --json").stdout)
    assert f"fitness {result['measures']['fitness']:g}\nenemy" in Path("one.txt").read_text()
    run("export one.h5 -o one.usda --frames 1-2")
    assert "robot_armour" in Path("one.usda").read_text()
    assert len(Shot(crowdforge.simulate("duel", duration=2, fps=10).trace).position) == 21


def test_the_manuals_scene_and_replay_are_true(tmp_path):
    for example in blocks("reference/duel.md", "yaml"):
        assert crowdforge.check(write_scene(tmp_path, example)).brains
    crowdforge.simulate("duel", "battle.txt")
    assert blocks("reference/duel.md", "text")[0] in Path("battle.txt").read_text()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("size: 6", "sise: 6", ':2: duel.sise: unknown key. Did you mean "size"'),
        ("size: 6", "view: 9", ":2: duel.view: should be 5 or 14"),
        ("size: 6", "size: 5", r":4: groups.robot.start: \[4, 4\] is not inside the walls"),
        ("[1, 1]", "[4, 4]", ":5: groups.enemy.start: two fighters start on"),
        ("[1, 1]", "[1, 1, 1]", ":5: groups.enemy.start: a tile is a column and a row"),
        ("[1, 1]", "corner", ":5: groups.enemy.start: should be random"),
        ("[1, 1]", "[1, 1], count: 2", ":5: groups.enemy.count: differs"),
        ("[1, 1]", "random, count: 16", ":3: groups: has 17 fighters, and this duel has room for 16"),
        ("facing: down", "side: robot", ":3: groups: needs two sides"),
        (", brain: duellist", "", ":3: groups: all follow the script"),
        ("duellist", "duelist", ':4: groups.robot.brain: no brain .* Did you mean "duellist"'),
        ("duellist", "walker", 'walker.yaml:\\d+: body.pedestrian: a duel has no "pedestrian"'),
        ("groups:", "duration: 5\ngroups:", ":3: duration: is for crowds"),
        ("groups:", "brains: {duellist: {senses: {rays: }}}\ngroups:", ':3: .*a duel has no "rays"'),
        ("groups:", "brains: {duellist: {objectives: {wins: -1}}}\ngroups:", ':3: .*no "wins"'),
        ("groups:", "brains: {duellist: {training: {symmetric: true}}}\ngroups:", ":3: .*is for crowds"),
    ],
)
def test_a_mistake_is_given_by_line(tmp_path, old, new, expected):
    scene = write_scene(tmp_path, DUEL.replace(old, new))
    for command in (crowdforge.check, crowdforge.train):
        with pytest.raises(CrowdforgeError, match=expected):
            command(scene)


def test_a_brain_for_other_rules_or_for_another_kind_of_scene_is_refused(tmp_path):
    write_scene(tmp_path, DUEL.replace("size: 6", "view: 14"))
    assert "senses.view.view: is 5, and this duel's is 14. Train" in run("simulate", 1).stderr
    write_scene(tmp_path, CROSSING.replace("goal: east", "brain: duellist"))
    assert 'there is no "grid"' in run("simulate", 1).stderr
    write_scene(tmp_path, CROSSING, "brains: {walker: {training: {scene: duel}}}")
    assert "duel is a duel" in run("train scene.yaml", 1).stderr


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("simulate duel --agents 4", "--agents: duel is a duel"),
        ("check duel --plugin parts.py", "--plugin: duel is a duel"),
        ("train duel --layout fixed", "--layout fixed: a duel trains on fresh battles"),
        ("simulate duel -o one.txt --fps 30", "text has no frames"),
        ("simulate duel -o one.usd", "should end in .h5, or .txt for text."),
        ("simulate plaza -o one.txt", "should end in .h5. "),
    ],
)
def test_an_option_that_cannot_apply_is_refused(line, expected):
    assert expected in run(line, 1).stderr
