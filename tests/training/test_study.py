import json
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from scipy.stats import mannwhitneyu
from shots import write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.commands import main
from crowdforge.crowd.learners import learners_of
from crowdforge.scene.study import BUNDLED_STUDIES, load_study
from crowdforge.training import cluster
from crowdforge.training.study import plan_study
from crowdforge.training.variants import variants_of

STUDY = """
scenes: car-race
algorithms: [esp, cma]
crossovers: [Laplace, undx]
probabilities: 0.8
layout: fixed
seeds: 3
generations: 3
population: 12
episodes: 2
"""


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return crowdforge.study(write_scene(folder, STUDY), folder / "out", batch=1)


def test_a_study_compares_each_variant_with_the_best(local):
    best, *others = local.scenes["car-race"]
    assert {each.variant for each in (best, *others)} == {"esp laplace 0.8", "esp undx 0.8", "cma"}
    assert best.cost.p is None
    for each in others:
        assert each.cost.mean == pytest.approx(sum(each.cost.values) / 3)
        assert each.cost.mean > best.cost.mean
        assert each.cost.p == mannwhitneyu(each.cost.values, best.cost.values).pvalue
        assert each.evaluations == 36
    assert json.loads(local.summary.read_text())["scenes"]["car-race"][0]["cost"]["mean"] == best.cost.mean
    assert local.plot.read_bytes().startswith(b"\x89PNG")


def test_a_run_of_a_study_is_what_train_gives(local):
    small = "brains: {racer: {training: {population: 12}}}"
    scene = crowdforge.new("mine", scene="car-race")
    scene.write_text(scene.read_text() + small)
    trained = crowdforge.train(scene, algorithm="cma", generations=3, seed=2, layout="fixed")
    (cma,) = (each for each in local.scenes["car-race"] if each.variant == "cma")
    assert trained.costs["racer"] == cma.cost.values[1]


def test_finished_runs_survive_an_interruption_but_not_a_change(local, tmp_path):
    def interrupt(done, wanted):
        if done == 7:
            raise KeyboardInterrupt

    study = write_scene(tmp_path, STUDY)
    stopped = crowdforge.study(study, "out", batch=4, progress=interrupt)
    assert (stopped.runs, stopped.seeds, stopped.interrupted) == (7, {"car-race": [1, 2]}, True)
    first_two = {each.variant: each.cost.values[:2] for each in local.scenes["car-race"]}
    assert {each.variant: each.cost.values for each in stopped.scenes["car-race"]} == first_two

    command = ["study", str(study), "-o", "out"]
    summed = CliRunner().invoke(main, [*command, "--minutes", "0"], catch_exceptions=False)
    assert summed.exit_code == 0
    assert "7 runs, 7 from before" in summed.output
    assert "has done the same seed: 1 run." in summed.output
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert "9 runs, 7 from before" in result.output
    assert Path("out/summary.json").read_text() == local.summary.read_text()
    changed = STUDY.replace("generations: 3", "generations: 1").replace("seeds: 3", "seeds: 1")
    assert crowdforge.study(write_scene(tmp_path, changed), "out").reused == 0


def test_a_study_begins_no_run_once_its_time_is_up(tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("crowdforge.training.study.time", clock)

    def two_minutes_pass(done, wanted):
        clock.monotonic = lambda: 120

    made = crowdforge.study(
        write_scene(tmp_path, STUDY), "out", batch=2, minutes=1, progress=two_minutes_pass
    )
    assert (made.runs, made.scenes, made.interrupted) == (2, {}, False)


def variant_names(tmp_path, text):
    return [each.name for each in variants_of(*load_study(write_scene(tmp_path, "scenes: bridge", text)))]


def test_a_setting_is_varied_only_where_its_operator_is_in_use(tmp_path):
    assert variant_names(tmp_path, "crossovers: [sbx, arithmetic, undx]\nesp: {parents: [2, 4]}") == [
        "esp sbx",
        "esp arithmetic parents=2",
        "esp arithmetic parents=4",
        "esp undx parents=4",
    ]
    both = "algorithms: [esp, cma]\nesp: {tournament: [2, 5], selection: [Rank, tournament]}\ncma: {step: 1}"
    assert variant_names(tmp_path, both) == [
        "esp selection=rank",
        "esp selection=tournament tournament=2",
        "esp selection=tournament tournament=5",
        "cma step=1.0",
    ]


def test_mutation_selection_and_parents_each_change_a_run(tmp_path):
    text = """
    scenes: car-race
    crossovers: arithmetic
    esp: {mutation_rate: [0.02, 0.5], selection: [rank, tournament], parents: [2, 4]}
    layout: fresh
    seeds: 1
    generations: 5
    population: 18
    episodes: 1
    """
    made = crowdforge.study(write_scene(tmp_path, text), "out")
    assert len({tuple(each.curve) for each in made.scenes["car-race"]}) == 8


def test_the_full_grid_is_the_papers():
    assert (
        len(plan_study(*load_study("full-grid"), lambda _: learners_of, (), "cpu", None)) == 3 * 10 * 5 * 30
    )
    assert all(variants_of(*load_study(path.stem)) for path in BUNDLED_STUDIES.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("undx", "undex", ':3: crossovers.*no crossover named "undex". Did you mean "undx"'),
        ("esp, cma", "neat", ":3: crossovers: are settings of ESP"),
        ("0.8", "80", ":4: probabilities"),
        ("car-race", "car-rase", ':1: scenes.*Did you mean "car-race"'),
        ("seeds: 3", "seeds: 0", ":6: seeds"),
        ("episodes: 2", "esp: {mutaton: gaussian}", ':9: esp.mutaton: unknown key. Did you mean "mutation"'),
        ("episodes: 2", "esp:\n  mutation_rate:\n  - 0.1\n  - 7", r":12: esp.mutation_rate\[1\]"),
        ("episodes: 2", "esp: {crossover: sbx}", ":9: esp.crossover: is also given as crossovers"),
        ("episodes: 2", "esp: {parents: 2}", ":9: esp.parents: 2 would be in no run"),
        ("episodes: 2", "esp: {parents: 5}", ":9: esp: .*5 parents need a population of 15"),
        ("episodes: 2", "esp: {tournament: 4}", ":9: esp.tournament: .*the selection tournament"),
        ("episodes: 2", "neat: {species: 4}", ":9: neat: are settings of NEAT"),
    ],
)
def test_a_mistake_in_a_study_is_given_by_line(tmp_path, old, new, expected):
    with pytest.raises(CrowdforgeError, match=expected):
        crowdforge.study(write_scene(tmp_path, STUDY.replace(old, new)), "out")
    assert not Path("out").exists()


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.3)
    # Bound but not listening, so that the port is ours and refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(CrowdforgeError, match=f"--scheduler {address}: no Dask scheduler answers"):
            crowdforge.train("car-race", scheduler=address)
    assert not Path("brains").exists()


@pytest.fixture
def farm():
    """A scheduler on loopback, and a function that starts a worker process for it."""
    from distributed import Client, LocalCluster

    workers = []
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler,
        Client(scheduler) as client,
    ):

        def add_worker():
            options = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
            command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address, *options]
            workers.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="elsewhere"))
            return workers[-1]

        Path("elsewhere").mkdir()
        try:
            yield scheduler.scheduler_address, client, add_worker
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_local_results_though_workers_are_killed(local, farm, tmp_path):
    address, client, add_worker = farm
    first, second = add_worker(), add_worker()
    client.wait_for_workers(2, timeout=120)
    scene = crowdforge.new("mine", scene="car-race")

    def kill_first(brain, done, wanted, generation):
        if done == 3:
            assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
            first.kill()

    remote = crowdforge.train(scene, generations=6, scheduler=address, watch=kill_first)
    assert first.poll() is not None
    here = crowdforge.train(scene, generations=6, brains="here")
    assert remote.brains["racer"].read_bytes() == here.brains["racer"].read_bytes()
    assert remote.episode.read_bytes() == here.episode.read_bytes()

    add_worker()
    client.wait_for_workers(2, timeout=120)
    study = write_scene(tmp_path, STUDY)
    made = crowdforge.study(study, "out", batch=2, scheduler=address, progress=lambda *_: second.kill())
    assert second.poll() is not None
    assert made.scenes == local.scenes
