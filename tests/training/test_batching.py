import pytest
from shots import CROSSING, write_scene

from crowdforge.crowd.learners import learners_of
from crowdforge.engine.run import Run
from crowdforge.scene.loading import load_scene
from crowdforge.training import batching
from crowdforge.training.batching import breed_together
from crowdforge.training.plan import TrainingPlan

# Runs that differ in their seeds, their numbers of candidates and the shapes of their networks.
RUNS = [(1, "esp", 12), (2, "esp", 12), (3, "neat", 6), (1, "cma", 8)]
# Walkers stray by chances that the kernel draws from the seed.
STROLL = "brains: {walker: {training: {scene: null, practice: {layouts: 2, agents: 6, seconds: 2}}}}"


def trainers(scene, layout):
    return [
        TrainingPlan.of(
            load_scene(scene, seed=seed),
            learners_of,
            brains=None,
            changes={"algorithm": algorithm, "population": population, "restarts": False},
            layout=layout,
            device="cpu",
            threads=None,
        ).trainer()
        for seed, algorithm, population in RUNS
    ]


def states(runs):
    return [[learner.state() for learner in each.learners.values()] for each in runs]


def launches_in_two_generations(scene, layout, monkeypatch):
    """Having checked that every run comes out as it does alone."""
    alone, together = trainers(scene, layout), trainers(scene, layout)
    sizes = [[each.breed(each.next_team) for each in alone] for _ in range(2)]
    started, begin = [], Run._begin
    monkeypatch.setattr(Run, "_begin", lambda run: (started.append(run), begin(run)))
    assert [breed_together([(each, each.next_team) for each in together]) for _ in range(2)] == sizes
    assert states(together) == states(alone)
    return len(started)


@pytest.mark.parametrize(("scene", "layout"), [("car-race", "fresh"), ("battle", "fixed")])
def test_seeds_share_one_launch_and_each_comes_out_as_it_does_alone(scene, layout, monkeypatch):
    assert launches_in_two_generations(scene, layout, monkeypatch) == 2


def test_in_a_batch_each_world_draws_its_chances_from_its_own_seed(tmp_path, monkeypatch):
    assert launches_in_two_generations(write_scene(tmp_path, CROSSING, STROLL), None, monkeypatch) == 2


def test_a_batch_that_is_too_large_is_split(monkeypatch):
    monkeypatch.setattr(batching, "LAUNCH_AGENTS", 2 * 13 * 4)
    assert launches_in_two_generations("car-race", "fixed", monkeypatch) == 4


def test_only_runs_on_the_same_set_share_a_launch(monkeypatch):
    sets = []
    monkeypatch.setattr(batching, "_play", sets.append)
    runs = trainers("obstacles", None)
    breed_together([(each, each.next_team) for each in runs])
    assert max(map(len, sets)) > 1
    for entries in sets:
        assert len({episode.model.stage.set.sha256 for each in entries for episode in each.episodes}) == 1
