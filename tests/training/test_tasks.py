"""Scenes with a task: whole-scene episodes, controls, and each algorithm."""

import gc
import json

import numpy as np
import pytest
from manual import blocks
from shots import CROSSING, shoot, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.file import load_brain
from crowdforge.casting import recipe_wiring
from crowdforge.engine import device
from crowdforge.engine.run import Run
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import Practice
from crowdforge.training.environment import FINAL, FRESH, SELECTION
from crowdforge.training.environments import environment_of
from crowdforge.training.optimisers import optimiser_for

HUNT = blocks("how-to/write-a-behaviour.md", "yaml")[0]


@pytest.mark.parametrize("algorithm", ["neat", "esp", "cma"])
def test_each_algorithm_learns_the_manuals_task_and_needs_its_eyes(tmp_path, algorithm):
    scene = write_scene(tmp_path, HUNT)
    crowdforge.train(scene, algorithm=algorithm)
    result = crowdforge.evaluate(scene, episodes=30)
    assert result.measures["collect"] > 1.5 * result.controls["blind"].measures["collect"]
    assert result.success > result.controls["blind"].success
    assert json.loads((tmp_path / "brains" / "hunter.json").read_text())["training"]["algorithm"] == algorithm


@pytest.mark.parametrize("algorithm", ["esp", "cma"])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, algorithm):
    scene = write_scene(tmp_path, HUNT.replace("sets: 4", "sets: 1").replace("duration: 40", "duration: 5"))
    crowdforge.train(scene, brains="broken", algorithm=algorithm, generations=2)
    resumed = crowdforge.train(scene, brains="broken", algorithm=algorithm, generations=4, resume=True)
    unbroken = crowdforge.train(scene, brains="whole", algorithm=algorithm, generations=4)
    assert resumed.brains["hunter"].read_bytes() == unbroken.brains["hunter"].read_bytes()


def test_items_are_props_that_move_when_collected_whatever_the_threads(tmp_path):
    crowdforge.train(write_scene(tmp_path, HUNT), generations=3)
    shot = shoot(tmp_path, HUNT, threads=2)
    assert shot.prop_names.tolist() == [f"egg_{k}" for k in range(1, 7)]
    moved = (shot.props[1:] != shot.props[:-1]).any(axis=2)
    assert (moved == ~shot.props_shown[1:])[moved].all()
    # An agent learns of it a step later, and two that it takes at once are one event.
    taken = np.unique(np.floor(np.nonzero(moved)[0] / 24 * 10 + 1e-6)) / 10 + 0.2
    assert len(taken) > 3
    np.testing.assert_allclose(np.unique(shot.every_time("collect")), taken[taken < 40.01], atol=0.11)
    assert (shot.state == "moving").all()
    assert (shoot(tmp_path, HUNT, threads=1).position == shot.position).all()


def test_training_winners_and_evaluation_never_share_a_set_or_a_start(tmp_path):
    scene = load_scene(write_scene(tmp_path, HUNT))
    environment = environment_of(
        scene, {"hunter": recipe_wiring(scene, scene.recipe("hunter"))}, device.start("cpu")
    )
    episodes = [
        each
        for stream in (SELECTION, FINAL, FRESH)
        for each in environment.episodes(8, None, Practice(), stream, 0)
    ]
    assert len(set(environment.sets)) == 12
    assert len({episode.agents["position"].tobytes() for episode in episodes}) == 24
    assert {len(episode.agents) for episode in episodes} == {2, 8}


def test_the_thesis_preset_sets_neat_and_yields_to_a_recipes_own_keys(tmp_path):
    recipe = "brains: {walker: {training: {preset: Widmer, neat: {species: 12}}}}"
    scene = load_scene(write_scene(tmp_path, CROSSING, recipe))
    neat = optimiser_for(scene.recipe("walker"), recipe_wiring(scene, scene.recipe("walker")), 1)
    settings = neat.settings
    assert (neat.size, settings.species, settings.recurrent, settings.add_node) == (300, 12, True, 0.001)
    network = neat.ask()[0]
    stretch = network.nodes[network.outputs[0] - network.inputs]
    assert stretch.bias + stretch.edges[0].weight * np.array([0, 1]) == pytest.approx([-1, 1])


def test_the_thesis_preset_evolves_recurrent_networks_that_learn_the_manuals_task(tmp_path):
    text = HUNT.replace("sets: 4", "sets: 1").partition("    training:")[0]
    scene = write_scene(tmp_path, f"{text}    training: {{preset: widmer, practice: {{layouts: 1}}}}")
    crowdforge.train(scene, generations=6, full_count=False)
    result = crowdforge.evaluate(scene, episodes=30)
    assert result.measures["collect"] > 1.5 * result.controls["blind"].measures["collect"]
    network, *_ = load_brain(tmp_path / "brains" / "hunter.json").networks
    assert any(edge.delayed for node in network.nodes if node.activation == "sigmoid" for edge in node.edges)


def test_a_brain_that_practises_in_another_scene_is_the_one_that_scene_gives(tmp_path):
    write_scene(
        tmp_path, HUNT.replace("duration: 40", "duration: 5").replace("sets: 4", "sets: 1"), name="hunt.yaml"
    )
    recipe = HUNT[HUNT.index("brains:") :].replace("generations: 15", "scene: hunt.yaml")
    scene = write_scene(
        tmp_path,
        CROSSING.replace("goal: east", "brain: hunter").replace("goal: west", "brain: hunter"),
        recipe,
    )
    here, there = (
        json.loads(crowdforge.train(each, brains=name, generations=2).brains["hunter"].read_text())
        for name, each in (("here", scene), ("there", "hunt.yaml"))
    )
    assert here["networks"] == there["networks"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("{collect: {min", "{colect: {min", r':14: task.success.colect: .* Did you mean "collect"'),
        ("without: sight", "without: hearing", 'task.controls.blind.without: no brain here has "hearing"'),
        ("without: sight", "script: {turn: {sight.lft: 1}}", 'script.turn: .* Did you mean "sight.left"'),
        ("without: sight", "script: {jump: 1}", 'there is no "jump"'),
        ("collect: -10", "hit: 10", "objectives.hit: .* Add  rules: {hits: }"),
        ("task:", "rules: {hungry: }\ntask:", 'rules.hungry: .* Did you mean "hunger"'),
        ("task:", "rules: {hits: {groups: kids}}\ntask:", 'rules.hits.groups: no group named "kids"'),
        ("  success: {collect: {min: 3}}\n", "", 'task.success: is missing, and "children" has no goal'),
        ("{min: 3}", "{min: 3, max: 1}", "can never hold"),
        (
            "groups:\n",
            "groups:\n  dog: {count: 1, spawn: lawn, brain: hunter}\n",
            'task.agents: leaves nobody in "dog"',
        ),
        ("roam: true", "roam: true, goal: lawn", "those who roam have no orders"),
        ("generations: 15", "preset: stanley", 'no preset named "stanley"'),
        ("generations: 15", "scene: maze", 'nobody in maze has the brain "hunter"'),
        ("generations: 15", "esp: {crossover: laplase}", "esp.crossover: .*laplace"),
    ],
)
def test_a_mistake_is_given_by_line(tmp_path, old, new, expected):
    for command in (crowdforge.check, crowdforge.train):
        with pytest.raises(CrowdforgeError, match=expected):
            command(write_scene(tmp_path, HUNT.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("of: items", "of: foes", '"sight" needs foes'),
        ("senses: {", "senses: {hearing: , ", "no brain has the action call"),
        ("count: 6, area", "needs: 20, count: 6, area", '"egg" needs 20 agents at once, and there are 12'),
        ("items:\n", "roads: {far: {line: [[0, 90], [90, 90]]}}\nitems:\n", '"far" does not cross the floor'),
    ],
)
def test_check_notes_a_part_that_has_nothing_to_do(tmp_path, old, new, expected):
    (note,) = crowdforge.check(write_scene(tmp_path, HUNT.replace(old, new))).notes
    assert expected in note


def test_a_generations_agents_are_freed_without_the_garbage_collector(tmp_path):
    held = []

    def count_runs(*_):
        held.append(sum(type(each) is Run for each in gc.get_objects()))

    gc.disable()
    try:
        crowdforge.train(write_scene(tmp_path, HUNT), generations=3, watch=count_runs)
    finally:
        gc.enable()
    assert held == [held[0]] * 3
