"""What `train` shows of its winners, and what it warns of."""

import math
import signal
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageColor
from shots import CROSSING, ROOM, Shot, write_scene

import crowdforge
from crowdforge.brain.network import Network, Node
from crowdforge.casting import brain_names, cast_of, find_brains
from crowdforge.commands import main
from crowdforge.crowd.learners import learners_of
from crowdforge.crowd.showing import show_winners
from crowdforge.engine.device import start
from crowdforge.render.episode import BACKWARDS, SPINNING
from crowdforge.scene.loading import load_scene
from crowdforge.training.environment import FINAL, SELECTION
from crowdforge.training.habits import habit_warnings, habits_of
from crowdforge.training.playback import Winner, play_winner
from crowdforge.training.rollouts import score

# They start with their backs to the goal, and turning costs something.
LOST = """
duration: 6
set: {floor: {box: [[0, 0], [24, 10]]}}
areas: {start: {box: [[8, 2], [11, 8]]}, east: {box: [[22, 0], [24, 10]]}}
groups:
  people: {count: 6, spawn: start, facing: 180, goal: east, brain: lost}
task: {step: 0.1, success: {alive: 1}}
brains:
  lost:
    body: pedestrian
    senses: {target: }
    objectives: {pace: 1, turning: 1}
    training: {population: 24, practice: {layouts: 1}, algorithm: cma, cma: {hidden: 0, step: 0.4}}
"""
FACING = LOST.replace("turning: 1", "turning: 1, facing: 2")
SMALL = "brains: {walker: {training: {population: 4, practice: {layouts: 1, agents: 8, seconds: 2}}}}"


def winners_in(scene, cast=None):
    """By default, with the brains that `simulate` would take."""
    scene = load_scene(scene)
    recipes = {name: scene.recipe(name) for name in brain_names(scene)}
    learners = learners_of(scene, recipes, Path("brains"), start("cpu", None))
    cast = cast or cast_of(find_brains(scene, None))
    return {name: Winner(learner, cast) for name, learner in learners.items()}


def steady(folder, push=0.0, sidestep=0.0, turn=0.0, scene=LOST):
    """The winner is a network that ignores its senses."""
    nodes = tuple(Node("linear", 1.0, float(output), ()) for output in (push, sidestep, turn))
    return winners_in(write_scene(folder, scene), {"lost": [Network.of(3, nodes, (3, 4, 5))]})["lost"]


def samples_of(name, winner):
    return [each.samples for each in play_winner(name, winner)]


def warnings_of(name, winner):
    return habit_warnings(name, winner.learner.wiring, samples_of(name, winner))


def pixels(path, colour):
    return (np.array(Image.open(path).convert("RGB")) == ImageColor.getrgb(colour)).all(axis=2).sum()


def test_a_brain_that_learns_to_walk_backwards_is_warned_of_and_drawn_in_red(tmp_path):
    write_scene(tmp_path, LOST)
    result = CliRunner().invoke(main, "train scene.yaml --generations 25 --seed 1", catch_exceptions=False)
    assert result.exit_code == 0
    assert 'Warning: "lost" walks backwards: 100% of its agents' in result.stderr
    assert 'Add the objective "facing"' in result.stderr
    (picture,) = Path("brains").glob("*-episode.png")
    assert picture.name in result.stdout
    assert pixels(picture, BACKWARDS) > 1000


def test_the_facing_objective_makes_the_same_recipe_turn_and_walk_forwards(tmp_path):
    scene = write_scene(tmp_path, FACING)
    trained = crowdforge.train(scene, generations=25, seed=1)
    assert trained.warnings == []
    assert pixels(trained.episode, BACKWARDS) < 300  # the legend's
    shot = Shot(crowdforge.simulate(scene, "take.h5").trace)
    assert (shot.velocity[-1, :, 0] > 0.5).all()
    assert (np.cos(shot.heading[-1]) > 0.5).all()


@pytest.mark.parametrize(
    ("outputs", "cost"),
    [({"push": 1}, 0), ({}, 0), ({"sidestep": 1}, 1), ({"push": -1}, 2)],
    ids=["forwards", "still", "sideways", "backwards"],
)
def test_facing_costs_by_the_angle_between_heading_and_travel(tmp_path, outputs, cost):
    learner, cast = steady(tmp_path, **outputs, scene=FACING.replace("count: 6", "count: 1"))
    environment = learner.environment
    episodes = environment.episodes(1, "lost", learner.training.practice, FINAL, 0)
    column = [term.name for term in environment.terms].index("facing")
    # The second second, by when it is up to speed.
    early, late = (score(episodes, [cast], seconds)[0, 0, column] for seconds in (1, 2))
    assert late - early == pytest.approx(cost, abs=0.02)


@pytest.mark.parametrize("push", [0, 1], ids=["on the location", "in circles"])
def test_spinning_is_warned_of_and_not_also_as_standing(tmp_path, push):
    (warning,) = show_winners({"lost": steady(tmp_path, push, turn=1)}, tmp_path / "episode.png").warnings
    assert "spins" in warning
    assert 'Give the objective "turning" more weight' in warning
    assert pixels(tmp_path / "episode.png", SPINNING) > 300


def test_turning_round_is_not_spinning(tmp_path):
    (samples,) = samples_of("lost", steady(tmp_path, turn=0.3))
    assert math.pi < np.ptp(samples.heading, axis=0).min() < math.tau
    assert habits_of([samples]).spinning == 0


def test_standing_with_a_goal_is_warned_of_however_close_they_stand(tmp_path):
    for count in (6, 40):
        (warning,) = warnings_of("lost", steady(tmp_path, scene=LOST.replace("count: 6", f"count: {count}")))
        assert "stands still: 100%" in warning


def test_a_brain_that_cannot_sense_its_goal_is_told_of_the_route_sense(tmp_path):
    (warning,) = warnings_of("lost", steady(tmp_path, push=-1, scene=LOST.replace("target:", "motion:")))
    assert 'add the sense "route"' in warning
    assert "route" not in warnings_of("lost", steady(tmp_path, push=-1))[0]


@pytest.mark.parametrize("orders", ["goal: none", "roam: true", "goal: east, delay: 30"])
def test_those_who_wait_or_have_no_goal_may_stand(tmp_path, orders):
    assert warnings_of("lost", steady(tmp_path, scene=LOST.replace("goal: east", orders))) == []


def test_a_queue_at_a_door_is_not_standing_still(tmp_path):
    door = """
        duration: 15
        set:
          floor: {box: [[0, 0], [30, 8]]}
          obstacles: [{box: [[8, 0], [9, 3.6]]}, {box: [[8, 4.4], [9, 8]]}]
        areas: {west: {box: [[0, 0], [8, 8]]}, east: {box: [[28, 0], [30, 8]]}}
        groups: {crowd: {count: 200, spawn: west, goal: east}}
        task: {layout: fixed}
    """
    (samples,) = samples_of("walker", winners_in(write_scene(tmp_path, door))["walker"])
    assert np.median(np.linalg.norm(samples.velocity, axis=2)) < 0.2
    assert max(habits_of([samples])) < 0.2


@pytest.mark.parametrize("scene", ["school", "battle", "road-crossing"])
def test_bundled_brains_that_talk_hold_their_ground_or_wait_for_a_gap_are_not_warned_of(scene):
    for name, winner in winners_in(scene).items():
        assert max(habits_of(samples_of(name, winner))) < 0.35


def test_a_fixed_layout_is_played_as_simulate_plays_it_with_its_latecomers(tmp_path):
    stream = "groups: {late: {count: 8, emit: 2, spawn: west, goal: middle}}\ntask: {layout: fixed}"
    scene = write_scene(tmp_path, ROOM.replace("duration: 30", "duration: 5"), stream)
    winners, shot = winners_in(scene), Shot(crowdforge.simulate(scene, "take.h5").trace)
    (played,) = play_winner("walker", winners["walker"])
    here = played.samples.own
    assert here[0].sum() < here[-1].sum() == 8
    assert played.samples.position[-1] + played.stage.set.typing.origin == pytest.approx(
        shot.position[-1], abs=1e-3
    )
    assert show_winners(winners, tmp_path / "episode.png").warnings == []


def test_the_episode_is_none_that_training_used(tmp_path):
    winner = steady(tmp_path)
    (samples,), (learner, _) = samples_of("lost", winner), winner
    for stream in (SELECTION, FINAL):
        for episode in learner.environment.episodes(8, "lost", learner.training.practice, stream, 0):
            assert not np.allclose(episode.agents["position"], samples.position[0, :, :2])


def test_a_small_group_is_followed_beside_a_large_one(tmp_path, monkeypatch):
    monkeypatch.setattr("crowdforge.training.playback.MOST_OF_A_GROUP", 3)
    guide = LOST.replace("groups:", "groups:\n  guide: {count: 1, spawn: east, goal: start, brain: lost}")
    (samples,) = samples_of("lost", steady(tmp_path, scene=guide))
    assert samples.own.shape[1] == 1 + 3


def test_ctrl_c_before_a_second_brain_has_begun_still_shows_the_first(tmp_path):
    both = SMALL[:-1] + ", runner: {like: walker}}"
    scene = write_scene(tmp_path, CROSSING, both, "regions: [{area: middle, brain: runner, speed: 3}]")
    stopped = crowdforge.train(scene, watch=lambda *_: signal.raise_signal(signal.SIGINT))
    assert list(stopped.brains) == ["walker"]
    first = stopped.episode.read_bytes()
    assert crowdforge.train(scene, generations=2, resume=True).episode.read_bytes() != first


def test_a_brain_that_nobody_has_in_the_episode_is_drawn_without_a_warning(tmp_path):
    never = "regions: [{area: east, groups: eastbound, brain: runner}]\ntask: {layout: fixed}"
    scene = write_scene(tmp_path, CROSSING.replace("duration: 30", "duration: 1"), never)
    assert show_winners(winners_in(scene), tmp_path / "episode.png").warnings == []


def test_a_duel_has_no_picture_and_leaves_a_file_of_that_name_alone():
    Path("brains").mkdir()
    Path("brains/duel-episode.png").write_text("mine")
    trained = crowdforge.train("duel", generations=1)
    assert (trained.episode, trained.warnings) == (None, [])
    assert Path("brains/duel-episode.png").read_text() == "mine"
