import json
import signal

import numpy as np
import pytest
from click.testing import CliRunner
from shots import Shot, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.network import Network
from crowdforge.casting import find_brains, scored_wiring
from crowdforge.commands import main
from crowdforge.engine import device
from crowdforge.scene.loading import load_scene
from crowdforge.scene.task import Outcome
from crowdforge.training.environments import environment_of
from crowdforge.training.rollouts import score, start_rollouts

RACE = """
duration: 8
fps: 10
set:
  floor: {box: [[0, 0], [30, 8]]}
areas:
  west: {box: [[0, 0], [6, 8]]}
  middle: {box: [[10, 0], [30, 8]]}
  east: {box: [[28, 0], [30, 8]]}
brains:
  walker: {training: {algorithm: esp, population: 18, generations: 12}}
"""
WALKERS = "groups: {people: {count: 12, spawn: west, goal: east}}\nreroute: false"


def test_a_regions_condition_is_not_taken_for_an_outcome(tmp_path):
    more = "regions: [{when: {count: 3, area: middle}, speed: 2}]\noutcomes: {home: {who: arrived, count: 0}}"
    result = crowdforge.evaluate(write_scene(tmp_path, RACE, WALKERS, more), episodes=1)
    assert (result.measures["home"], result.success) == (0, 1)


def skirmish(attackers, defenders):
    """The bundled battle, small enough to train in seconds."""
    scene = crowdforge.new("skirmish", scene="battle")
    text = scene.read_text().replace("count: 40", "count: 8").replace("[0, 0], [16, 64]", "[8, 12], [16, 24]")
    text = text.replace("[28, 0], [44, 64]", "[28, 12], [36, 24]").replace("duration: 10", "duration: 6")
    scene.write_text(text.replace("[9, 11]", str(attackers), 1).replace("[9, 11]", str(defenders), 1))
    return scene


@pytest.mark.parametrize(("attackers", "defenders", "algorithm"), [(6, 2, "esp"), (2, 5, "cma")])
def test_the_take_ends_as_asked_and_as_it_did_in_training(attackers, defenders, algorithm):
    scene = skirmish(attackers, defenders)
    trained = crowdforge.train(scene, generations=60, algorithm=algorithm)
    best = [generation.best for generation in trained.history["attacker"]]
    assert best == sorted(best, reverse=True)
    assert trained.costs == {"attacker": best[-1], "defender": best[-1]}
    result = CliRunner().invoke(main, ["simulate", str(scene), "--fps", "5"], catch_exceptions=False)
    shot = Shot("trace.h5")
    alive = shot.group[shot.state[-1] != "dead"].tolist()
    assert (alive.count("attackers"), alive.count("defenders")) == (attackers, defenders)
    assert f"attackers_left: {attackers}, of {attackers} asked." in result.output


def test_an_outcome_counts_those_in_an_area_at_a_time(tmp_path):
    outcomes = """
    outcomes:
      early: {area: middle, by: {frame: 51}, share: 0.5}
      late: {area: middle, count: {min: 12}}
      home: {who: arrived, count: 0}
    """
    made = crowdforge.simulate(write_scene(tmp_path, RACE, WALKERS, outcomes))
    shot = Shot(made.trace)
    assert 0 < made.outcomes["early"].count == (shot.x[50] >= 10).sum() < (shot.x[-1] >= 10).sum()
    assert made.outcomes["late"].count == (shot.x[-1] >= 10).sum()
    assert (made.outcomes["early"].least, made.outcomes["late"].most, made.outcomes["home"].met) == (
        6,
        12,
        True,
    )


def test_an_outcomes_name_hides_no_built_in_measure(tmp_path):
    def measures(*names):
        outcomes = ", ".join(f"{name}: {{count: 12}}" for name in names)
        scene = write_scene(tmp_path, RACE, WALKERS, f"outcomes: {{{outcomes}}}")
        return crowdforge.evaluate(scene, episodes=1).measures

    plain = measures("a", "b", "c", "outcome_cost")
    own = ["outcome_outcome_cost", "outcome_arrived", "outcome_miss", "outcome_cost"]
    built_in = {name: value for name, value in plain.items() if name not in ("a", "b", "c")}
    assert measures("cost", "arrived", "miss", "outcome_cost") == built_in | dict.fromkeys(own, 12)


def test_an_outcome_is_trained_with_the_shots_emitters_running(tmp_path):
    emitted = "groups: {people: {count: 8, spawn: west, goal: east, emit: {rate: 2}}}"
    scene = write_scene(tmp_path, RACE, emitted, "outcomes: {over: {area: middle, count: 3, weight: 1000}}")
    assert crowdforge.train(scene, generations=4).costs["walker"] < 1000
    assert crowdforge.simulate(scene).outcomes["over"].count == 3
    result = crowdforge.evaluate(scene, episodes=4)
    assert 0 < result.measures["over"] < 7
    assert result.measures["cost"] > 1000 * result.measures["miss"]


def test_a_pareto_search_gives_unlike_takes_that_play_as_it_says():
    scene = skirmish(6, 2)

    def interrupt(done, wanted):
        if done == 3:
            signal.raise_signal(signal.SIGINT)

    assert not crowdforge.pareto(scene, generations=6, brains="broken", progress=interrupt).finished
    resumed = crowdforge.pareto(scene, generations=6, brains="broken", resume=True)
    made = crowdforge.pareto(scene, generations=6)
    assert made.front == resumed.front
    assert len({tuple(take.costs.values()) for take in made.takes}) == len(made.takes) > 1
    for take in made.takes:
        reached = crowdforge.simulate(scene, brains=take.brains, fps=1).outcomes
        assert take.costs["attackers_left"] == abs(reached["attackers_left"].count - 6)
        assert take.costs["defenders_left"] == abs(reached["defenders_left"].count - 2)
        beaten = [all(other[aim] <= cost for aim, cost in take.costs.items()) for other in made.front]
        assert sum(beaten) == 1
    assert json.loads(made.plot.with_suffix(".json").read_text())["front"] == made.front
    assert made.plot.is_file()


@pytest.mark.parametrize(
    ("given", "wanted"),
    [({"share": [0.25, 0.3]}, (10, 12)), ({"share": 0.33}, (13, 13)), ({"count": {"max": 99}}, (0, 40))],
)
def test_shares_and_open_ranges_become_counts(given, wanted):
    assert Outcome.model_validate(given).wanted(40) == wanted


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("{count: 50, area: east}", "count: is impossible: it asks for 50 of the 12 agents"),
        ("{share: [0.3, 0.32], area: east}", "share: is impossible: no whole number"),
        ("{count: 5}", "count: is impossible: nobody can die here"),
        ("{share: 80, area: east}", "share: should be from 0 to 1"),
        ("{count: [9, 5]}", "count: should have the least first"),
        ("{count: 5, who: arived}", 'who: no rule here keeps "arived". Did you mean "arrived"'),
        ("{count: 5, area: eats}", 'area: no area named "eats"'),
        ("{count: 5, area: east, by: 9}", "by: should be within the shot's 8 s"),
    ],
)
def test_an_outcome_that_cannot_be_is_refused_before_any_work(tmp_path, outcome, expected):
    scene = write_scene(tmp_path, RACE, WALKERS, f"outcomes:\n  it: {outcome}")
    for command in (crowdforge.check, crowdforge.train, crowdforge.pareto):
        with pytest.raises(CrowdforgeError, match=f":14: outcomes.it.{expected}"):
            command(scene)
    assert not (tmp_path / "brains").exists()


def test_directed_episodes_run_as_one_batch_and_each_as_it_would_alone(tmp_path, monkeypatch):
    scene = """
    duration: 25
    set:
      floor: {box: [[0, 0], [30, 24]]}
      obstacles:
        - {box: [[20, 0], [20.2, 4.6]]}
        - {box: [[20, 5.4], [20.2, 17]]}
        - {box: [[20, 18.2], [20.2, 24]]}
    areas:
      hall: {box: [[10, 0], [19, 10]]}
      out: {box: [[28, 0], [30, 24]]}
      far_side: {box: [[0, 12], [30, 24]]}
    groups:
      all: {count: 120, spawn: hall, goal: out}
      late: {count: 10, spawn: hall, goal: out, emit: 2}
    outcomes: {rerouted: {area: far_side, count: 0}}
    """
    loaded = load_scene(write_scene(tmp_path, scene))
    found = find_brains(loaded, None)["walker"]
    environment = environment_of(
        loaded, {"walker": scored_wiring(loaded, "walker", found)}, device.start("cpu")
    )
    [best] = found.brain.networks[:1]
    casts = [{"walker": [Network(best.topology, best.weights * share)]} for share in (1, 0.9, 1.1)]
    assert len(list(start_rollouts([environment.shot], casts))) == 1
    together = score([environment.shot], casts, 25)
    assert len(np.unique(together[:, 0, 0])) == 3
    assert together[0, 0, -1] == crowdforge.simulate("scene.yaml").outcomes["rerouted"].count > 5
    monkeypatch.setattr("crowdforge.training.rollouts.BATCH_WAYS", 1)
    assert len(list(start_rollouts([environment.shot], casts))) == 3
    np.testing.assert_array_equal(score([environment.shot], casts, 25), together)
