"""Training against measured crowds: figures that a scene states, and recordings that it replays."""

import numpy as np
import pytest
from click.testing import CliRunner
from manual import blocks
from shots import shoot, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.commands import main

HALL = """
duration: 30
fps: 10
set:
  floor: {box: [[100, 0], [120, 8]]}
  obstacles: [{box: [[110, 0], [110.2, 3.4]]}, {box: [[110, 4.6], [110.2, 8]]}]
areas:
  lobby: {box: [[101, 0], [106, 8]]}
  camera: {box: [[104, 0], [114, 8]]}
  street: {box: [[118, 0], [120, 8]]}
"""
GUESTS = "groups: {guests: {count: 32, emit: 2, spawn: lobby, goal: street}}"
TRAINING = "training: {refine: walker, population: 10, keep: 1, cma: {step: 0.2, half_life: 12}}"
REPLAY = f"""
brains:
  walker:
    objectives: {{measured: {{file: people.txt, replay: true, view: camera}}}}
    {TRAINING}
"""


def record(folder, speed, late_speed=None, shift=0.0, rate=2):
    """Film a take, as if it were people. The last quarter can have another speed."""
    way = "spawn: lobby, goal: street"
    groups = f"""
    groups:
      early: {{count: 24, emit: {rate}, {way}, speed: {speed}}}
      late: {{count: 8, emit: {{rate: {rate}, start: {40 / rate}}}, {way}, speed: {late_speed or speed}}}
    """
    shot = shoot(folder, HALL, groups, duration=70)
    rows = (f"{k} {f} {shot.x[f, k] + shift:.3f} {shot.y[f, k]:.3f} 0\n" for f, k in np.argwhere(shot.active))
    (folder / "people.txt").write_text("# framerate: 10\n# id frame x/m y/m z/m\n" + "".join(rows))


def figures(comparisons, held_out=False):
    return {each.figure: each for each in comparisons if each.held_out == held_out}


def test_training_brings_a_figure_toward_the_one_that_is_stated(tmp_path):
    stated = "experiments: {door: {groups: guests, view: camera, speed: 0.8, weight: 20}}"
    scene = write_scene(tmp_path, HALL, GUESTS, stated, f"brains: {{walker: {{{TRAINING}}}}}")
    [before] = crowdforge.evaluate(scene, episodes=1).comparisons
    [after] = crowdforge.train(scene, generations=15).comparisons
    assert before.people == after.people == (0.8, 0.8)
    assert before.agents > 1.05
    assert after.agents == pytest.approx(0.8, abs=0.1)


def test_a_replay_of_the_walkers_own_take_matches_it(tmp_path):
    record(tmp_path, 1.34)
    found = figures(crowdforge.evaluate(write_scene(tmp_path, HALL, GUESTS, REPLAY), episodes=1).comparisons)
    for name in ("time", "flow", "speed", "gap"):
        assert found[name].agents == pytest.approx(found[name].people[0], rel=0.2), name
    assert found["order"].agents > 0.85
    assert found["where"].agents > 0.6


def test_a_replay_fits_a_slower_crowd_and_shows_the_people_held_out(tmp_path):
    record(tmp_path, 0.85, rate=1)  # so that the early ones do not queue, as the late ones never do
    scene = write_scene(tmp_path, HALL, GUESTS, REPLAY)
    before = figures(crowdforge.evaluate(scene, episodes=1).comparisons, held_out=True)["time"]
    after = figures(crowdforge.train(scene, generations=25).comparisons, held_out=True)["time"]
    assert before.agents < 0.8 * before.people[0]
    assert after.agents == pytest.approx(after.people[0], rel=0.15)


def test_the_people_held_out_are_not_among_those_fitted(tmp_path):
    record(tmp_path, 1.34, late_speed=0.5)
    comparisons = crowdforge.evaluate(write_scene(tmp_path, HALL, GUESTS, REPLAY), episodes=1).comparisons
    assert figures(comparisons)["speed"].people[0] > 0.95
    assert figures(comparisons, held_out=True)["speed"].people[0] < 0.65


def test_train_prints_the_figures_and_draws_people_beside_agents(tmp_path, monkeypatch):
    from crowdforge.render import episode

    record(tmp_path, 1.34)
    drawn, draw = [], episode.draw_episodes
    monkeypatch.setattr(
        episode, "draw_episodes", lambda path, panels: (drawn.extend(panels), draw(path, panels))
    )
    scene = write_scene(tmp_path, HALL, GUESTS, REPLAY)
    result = CliRunner().invoke(main, ["train", str(scene), "--generations", "1"], catch_exceptions=False)
    assert "people, held out" in result.stdout
    assert [panel.title for panel in drawn[:2]] == ["people: people", "walker: people"]
    assert [panel.own.any(axis=0).sum() for panel in drawn[:2]] == [32, 32]


@pytest.mark.parametrize(
    ("shift", "change", "message"),
    [
        (
            -100,
            (", view: camera", ""),
            r"replay: only 0% of the walking in .*people.txt is on this set's floor",
        ),
        (-100, ("", ""), "has 0 people in view"),
        (0, ("view: camera", "view: camra"), 'Did you mean "camera"'),
        (0, (", goal: street", ""), "goes straight to a goal"),
        (0, ("duration: 30", "task: {}\nduration: 30"), "cannot go with a task"),
    ],
)
def test_a_recording_that_cannot_be_replayed_is_explained(tmp_path, shift, change, message):
    record(tmp_path, 1.34, shift=shift)
    scene = write_scene(tmp_path, *(part.replace(*change) for part in (HALL, GUESTS, REPLAY)))
    for command in (crowdforge.train, crowdforge.check):
        with pytest.raises(CrowdforgeError, match=rf"scene\.yaml:\d+: .*{message}"):
            command(scene)
    assert not (tmp_path / "brains" / "walker.json").exists()


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("groups: gusts", 'Did you mean "guests"'),
        ("groups: guests, view: camra", 'Did you mean "camera"'),
        ("groups: guests, arrived: 90", "Write 80% as 0.8"),
        ("groups: guests, flow: 0", "should be above 0"),
        ("groups: guests, where: [[1, 2]]", "needs a view"),
        ("groups: guests, view: camera, where: [[1, 2], [3]]", "rows of different lengths"),
    ],
)
def test_a_bad_experiment_is_explained(tmp_path, experiment, message):
    with pytest.raises(CrowdforgeError, match=rf"scene\.yaml:11: experiments\.door.*{message}"):
        crowdforge.check(write_scene(tmp_path, HALL, GUESTS, f"experiments: {{door: {{{experiment}}}}}"))


def test_a_run_that_is_resumed_across_its_warm_up_gives_the_same_brain(tmp_path):
    recipe = "brains: {walker: {training: {warm_up: 2, population: 6, practice: {layouts: 2, seconds: 2}}}}"
    scene = write_scene(tmp_path, HALL, GUESTS, "experiments: {door: {groups: guests, flow: 2}}", recipe)
    whole = crowdforge.train(scene, generations=4, brains="whole")
    crowdforge.train(scene, generations=1, brains="parts")
    parts = crowdforge.train(scene, generations=4, brains="parts", resume=True)
    assert whole.brains["walker"].read_text() == parts.brains["walker"].read_text()


def test_the_manuals_examples_are_sound(tmp_path):
    record(tmp_path, 1.34)
    for example in blocks("how-to/match-a-crowd.md", "yaml"):
        assert crowdforge.check(write_scene(tmp_path, HALL, GUESTS, example)).groups["guests"].count == 32
