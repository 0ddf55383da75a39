import json
import signal
from pathlib import Path

import numpy as np
import pytest
from shots import CROSSING, ROOM, shoot, write_charger, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.file import load_brain
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import BUNDLED_BRAINS
from crowdforge.training.optimisers import settings_of

SMALL = "brains: {walker: {training: {population: 12, practice: {layouts: 2, agents: 8, seconds: 3}}}}"


def test_a_walker_evolves_from_nothing_and_beats_one_that_only_heads_for_its_goal(tmp_path):
    scene = write_scene(tmp_path, CROSSING.replace("count: 20", "count: 50"))
    trained = crowdforge.train(scene, generations=40)
    brain = load_brain(tmp_path / "brains" / "walker.json")
    assert 1 <= len(brain.networks) <= 4
    assert brain.training["generations"] == len(trained.history["walker"]) == 40
    assert trained.plot.read_bytes().startswith(b"\x89PNG")

    (tmp_path / "blind").mkdir()
    write_charger(tmp_path / "blind" / "walker.json")
    evolved, blind = (
        crowdforge.evaluate(scene, brains=tmp_path / name, episodes=20) for name in ("brains", "blind")
    )
    assert evolved.success > 0.9
    assert evolved.measures["contact"] < blind.measures["contact"] / 3
    assert evolved.measures["cost"] < blind.measures["cost"]
    assert shoot(tmp_path, scene.read_text(), duration=60).arrived.mean() > 0.95


def test_a_run_stopped_by_ctrl_c_keeps_its_best_and_resumes_to_equal_an_unbroken_one(tmp_path):
    small = SMALL[:-1] + ", runner: {like: walker}}"
    scene = write_scene(tmp_path, CROSSING, small, "regions: [{area: middle, brain: runner, speed: 3}]")

    def interrupt(brain, done, wanted, generation):
        if done == 3:
            signal.raise_signal(signal.SIGINT)

    stopped = crowdforge.train(scene, brains="broken", generations=7, seed=4, watch=interrupt)
    assert not stopped.finished
    assert load_brain(stopped.brains["walker"]).training["generations"] == 3
    resumed = crowdforge.train(scene, brains="broken", generations=7, resume=True)
    unbroken = crowdforge.train(scene, brains="whole", generations=7, seed=4)
    assert resumed.finished
    for name in ("walker", "runner"):
        assert resumed.brains[name].read_bytes() == unbroken.brains[name].read_bytes()


def test_retraining_keeps_the_brain_that_it_replaces(tmp_path):
    scene = write_scene(tmp_path, CROSSING, SMALL)
    approved = crowdforge.train(scene, generations=1).brains["walker"].read_bytes()
    (kept,) = crowdforge.train(scene, generations=1, seed=9).backups
    assert kept.read_bytes() == approved != (tmp_path / "brains" / "walker.json").read_bytes()


def test_resuming_a_changed_scene_is_refused(tmp_path):
    with pytest.raises(CrowdforgeError, match="no such checkpoint"):
        crowdforge.train(write_scene(tmp_path, CROSSING, SMALL), resume=True)
    crowdforge.train(tmp_path / "scene.yaml", generations=1)
    with pytest.raises(CrowdforgeError, match="has changed"):
        crowdforge.train(write_scene(tmp_path, CROSSING, SMALL.replace("12", "14")), resume=True)


def test_a_brain_given_as_a_file_is_never_retrained(tmp_path):
    write_charger(tmp_path / "mine.json")
    before = (tmp_path / "mine.json").read_bytes()
    scene = write_scene(tmp_path, CROSSING.replace("goal: east", "goal: east, brain: mine.json"), SMALL)
    assert crowdforge.train(scene, generations=1).brains.keys() == {"walker"}
    assert (tmp_path / "mine.json").read_bytes() == before


def test_a_recurrent_brain_trains_and_runs(tmp_path):
    recipe = SMALL.replace("population", "algorithm: neat, neat: {recurrent: true}, population")
    trained = crowdforge.train(write_scene(tmp_path, CROSSING, recipe), generations=15)
    network = load_brain(trained.brains["walker"]).networks[0]
    assert any(edge.delayed for node in network.nodes for edge in node.edges)
    medians = [generation.median for generation in trained.history["walker"]]
    assert np.mean(medians[-3:]) < 0.7 * medians[0]


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("senses: {crowdng: }", 'senses.crowdng: there is no "crowdng". Did you mean "crowding"'),
        ("senses: {threat: {reach: -1}}", "senses.threat.reach: should be greater"),
        ("objectives: {pace: high}", "objectives.pace.weight: should be a number"),
        ("training: {neat: {specis: 3}}", 'training.neat.specis: unknown key. Did you mean "species"'),
    ],
)
def test_a_mistake_in_a_recipe_is_given_by_line(tmp_path, recipe, expected):
    scene = write_scene(tmp_path, CROSSING, f"brains:\n  walker:\n    {recipe}")
    for command in (crowdforge.train, crowdforge.check):
        with pytest.raises(CrowdforgeError, match=f":15: brains.walker.{expected}"):
            command(scene)


def test_each_brain_that_practises_elsewhere_must_have_a_part_there(tmp_path):
    write_scene(tmp_path, CROSSING, name="drills.yaml")
    away = SMALL.replace("population", "scene: drills.yaml, population")[:-1] + ", shy: {like: walker}}"
    scene = write_scene(tmp_path, CROSSING.replace("goal: west", "goal: west, brain: shy"), away)
    with pytest.raises(CrowdforgeError, match=r'nobody in drills\.yaml has the brain "shy"'):
        crowdforge.train(scene, generations=1)


def test_a_brain_whose_objectives_are_all_facts_has_a_cost_for_each_agent_and_second(tmp_path):
    walker = load_scene(write_scene(tmp_path, CROSSING)).recipe("walker")
    objectives = dict.fromkeys(walker.spec.objectives, False) | {"alive": -1}
    recipe = {"objectives": objectives, "training": {"practice": {"agents": 8, "seconds": 2}}}
    scene = write_scene(tmp_path, CROSSING, f"brains: {{walker: {json.dumps(recipe)}}}")
    assert crowdforge.evaluate(scene, episodes=2).measures["cost"] == pytest.approx(-1 / 2)


def test_an_evaluation_never_overwrites_the_locked_take(tmp_path):
    (tmp_path / "take1.h5").write_bytes(b"approved")
    redo = "groups: {late: {count: 5, spawn: east, goal: west}}\nlocked: take1.h5"
    with pytest.raises(CrowdforgeError, match=r"locked take\. .* with --trace"):
        crowdforge.evaluate(write_scene(tmp_path, ROOM, redo), episodes=1, trace="take1.h5")
    assert (tmp_path / "take1.h5").read_bytes() == b"approved"


def test_a_recipes_choices_take_any_letter_case(tmp_path):
    recipe = "{body: Pedestrian, training: {algorithm: ESP, esp: {selection: Tournament, activation: TANH}}}"
    settings = []
    for each in (recipe, recipe.lower()):
        walker = load_scene(write_scene(tmp_path, CROSSING, f"brains: {{walker: {each}}}")).recipe("walker")
        settings.append((walker.spec.body, settings_of(walker)))
    assert settings[0] == settings[1]


def refining(parent="walker", more=""):
    training = f"{{refine: {parent}, population: 8, practice: {{layouts: 2, agents: 8, seconds: 3}}{more}}}"
    return f"brains:\n  walker:\n    training: {training}"


def test_a_refined_brain_starts_where_its_parent_left_off(tmp_path, caplog):
    made = crowdforge.train(write_scene(tmp_path, CROSSING, refining()), generations=3).brains["walker"]
    parent, child = (
        [edge.weight for node in load_brain(path).networks[0].nodes for edge in node.edges]
        for path in (BUNDLED_BRAINS / "walker.json", made)
    )
    assert str(BUNDLED_BRAINS / "walker.json") in caplog.text
    assert child != parent
    assert np.corrcoef(parent, child)[0, 1] > 0.9


def test_refining_resumes_from_the_same_parent_though_its_file_was_replaced(tmp_path):
    scene = write_scene(tmp_path, CROSSING, refining())
    crowdforge.train(scene, generations=4, brains="unbroken")
    crowdforge.train(scene, generations=2, brains="resumed")
    crowdforge.train(scene, generations=4, brains="resumed", resume=True)
    unbroken, resumed = (load_brain(Path(name, "walker.json")) for name in ("unbroken", "resumed"))
    assert resumed.networks == unbroken.networks


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (refining("wlaker"), 'Did you mean "walker"'),
        (refining("gone.json"), "gone.json"),
        (refining("forager"), "has other inputs or outputs"),
        (refining(more=", algorithm: neat"), "only the algorithm cma"),
        (refining("shy") + "\n  shy: {like: walker}", "from nothing first"),
    ],
)
def test_what_cannot_be_refined_is_explained(tmp_path, recipe, message):
    for command in (crowdforge.train, crowdforge.check):
        with pytest.raises(CrowdforgeError, match=rf":15: brains.walker.training.refine: .*{message}"):
            command(write_scene(tmp_path, CROSSING, recipe))


def test_a_pareto_search_does_not_pretend_to_refine(tmp_path):
    with pytest.raises(CrowdforgeError, match="starts from nothing"):
        crowdforge.pareto(write_scene(tmp_path, CROSSING, refining()))


def test_a_study_runs_again_when_the_brain_that_it_refines_has_changed(tmp_path):
    scene, study = write_scene(tmp_path, CROSSING, refining()), tmp_path / "study.yaml"
    study.write_text("{scenes: [scene.yaml], algorithms: [cma], seeds: 1, generations: 1, episodes: 1}")
    assert [crowdforge.study(study).reused for _ in range(2)] == [0, 1]
    crowdforge.train(scene, generations=2)
    assert crowdforge.study(study).reused == 0


def test_a_brain_with_other_senses_is_refined_from_what_it_knows(tmp_path):
    changed = refining() + "\n    senses: {noise: , traffic: false}"
    crowdforge.train(write_scene(tmp_path, CROSSING, changed), generations=1)
    assert "noise" in load_brain(tmp_path / "brains" / "walker.json").senses
    assert shoot(tmp_path, CROSSING, changed).arrived.mean() > 0.8
