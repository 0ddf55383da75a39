import json
import subprocess
import sys

import h5py
import numpy as np
import pytest
import shapely
from scripted import SHARED, needs_shared
from shots import CROSSING, ROOM, Shot, shoot, write_charger, write_scene

import crowdforge
from crowdforge import CrowdforgeError

SQUARE = """
duration: 70
fps: 10
set:
  floor: {box: [[0, 0], [56, 24]]}
  obstacles: [{circle: {center: [18, 12], radius: 1.5}}, {box: [[38, 7], [40, 9]]}]
areas:
  left: {box: [[2, 0], [23, 24]]}
  right: {box: [[33, 0], [54, 24]]}
  west: {box: [[0, 0], [2, 24]]}
  east: {box: [[54, 0], [56, 24]]}
  road: {box: [[24, 0], [32, 24]]}
groups:
  eastbound: {count: 170, spawn: left, goal: east, brain: walker}
  westbound: {count: 170, spawn: right, goal: west, brain: walker}
regions:
  - {area: road, brain: runner, speed: 3.0}
"""


@pytest.fixture(scope="module")
def square(tmp_path_factory):
    return shoot(tmp_path_factory.mktemp("square"), SQUARE)


def test_everyone_crosses_and_few_touch(square):
    assert square.arrived.all()
    assert (square.spacing() < 1.02).mean() < 0.02
    assert square.spacing().min() > 0.6


def test_the_network_does_the_avoiding(square, tmp_path):
    write_charger(tmp_path / "charger.json")
    blind = shoot(tmp_path, SQUARE.replace("walker", "charger.json").replace("runner", "charger.json"))
    assert (blind.spacing() < 1.02).mean() > 5 * (square.spacing() < 1.02).mean()


def test_those_on_the_road_run_with_the_runners_brain(square):
    on_road = square.active & (square.x > 24.5) & (square.x < 31.5)
    off_road = square.active & ((square.x < 23) | (square.x > 33))
    assert (square.brain[on_road] == "runner").all()
    assert (square.brain[off_road] == "walker").all()
    assert square.speed[on_road].mean() > 1.9


def test_nobody_flickers_between_brains(square):
    assert ((square.brain[1:] != square.brain[:-1]).sum(axis=0) == 2).all()


def test_fast_walkers_are_fast_runners(tmp_path):
    square = shoot(tmp_path, SQUARE, agents=60)  # with room to run

    def mean(where):
        return (square.speed * where).sum(axis=0) / where.sum(axis=0)

    running = square.brain == "runner"
    assert np.corrcoef(mean(running), mean(square.active & ~running))[0, 1] > 0.7


def test_the_absent_hold_their_last_pose(square):
    gone = ~square.active[1:]
    assert gone[-1].all()
    assert (square.position[1:][gone] == square.position[:-1][gone]).all()
    assert (square.heading[1:][gone] == square.heading[:-1][gone]).all()
    assert abs(np.diff(square.heading, axis=0)).max() < 0.5


def test_the_trace_says_what_made_it(square):
    with h5py.File(square.path) as file:
        assert (file.attrs["format"], file.attrs["start_frame"]) == ("crowdforge-trace", 1)
        assert file["frames/position"].shape == (701, 340, 3)
        assert json.loads(file["scene"][()])["groups"]["eastbound"]["speed"]["sd"] == 0.26
        assert [len(sha) for sha in file["brains/sha256"]] == [64, 64]


def test_one_and_two_threads_give_identical_traces(tmp_path):
    scene = write_scene(tmp_path, SQUARE.replace("goal: east,", "goal: east, companions: {pairs: 0.5},"))
    shots = []
    for threads in "12":
        arguments = ["simulate", scene, "-o", f"{threads}.h5", "--threads", threads, "--duration", "25"]
        subprocess.run([sys.executable, "-m", "crowdforge", *arguments, "--agents", "1500"], check=True)
        shots.append(Shot(f"{threads}.h5"))
    for name in ("position", "velocity", "heading", "active", "brain"):
        np.testing.assert_array_equal(*(getattr(shot, name) for shot in shots))


def test_the_frame_rate_changes_no_path(tmp_path):
    film, video = (shoot(tmp_path, CROSSING, fps=fps) for fps in (24, 60))
    np.testing.assert_array_equal(film.active[::2], video.active[::5])
    shown = film.active[::2]
    np.testing.assert_allclose(film.position[::2][shown], video.position[::5][shown], atol=1e-5)


def test_a_preroll_opens_on_a_later_moment_and_handles_change_no_motion(tmp_path):
    plain = shoot(tmp_path, CROSSING, duration=8)
    late = shoot(tmp_path, CROSSING.replace("duration: 30", "frames: [1001, 1031]\npreroll: 3\nhandles: 5"))
    assert (late.attrs["start_frame"], len(late.position)) == (996, 41)
    np.testing.assert_allclose(late.position, plain.position[25:66], atol=1e-5)
    early = shoot(tmp_path, CROSSING, "handles: 4", duration=5)
    np.testing.assert_array_equal(early.position[4:], plain.position[:55])
    assert (early.position[:4] == plain.position[0]).all()


def test_another_seed_is_another_take_with_the_same_ids(tmp_path):
    one, other = (shoot(tmp_path, CROSSING, seed=seed, duration=0) for seed in (1, 2))
    assert (one.id == other.id).all()
    assert (one.height != other.height).mean() > 0.9
    assert (one.position != other.position).any(axis=2).all()


def test_survey_coordinates_move_the_shot_and_change_nothing_else(tmp_path):
    def at(x, y):
        boxes = [f"{{box: [[{x + a}, {y}], [{x + b}, {y + 8}]]}}" for a, b in ((0, 20), (0, 4), (18, 20))]
        scene = "{{duration: 8, set: {{floor: {}}}, areas: {{a: {}, b: {}}}, ".format(*boxes)
        return shoot(tmp_path, scene + "groups: {g: {count: 20, spawn: a, goal: b}}}").position - (x, y, 0)

    np.testing.assert_allclose(at(395_000, 5_268_000), at(0, 0), atol=1e-6)


def test_a_jam_of_chargers_pushes_nobody_through_a_thin_wall(tmp_path):
    write_charger(tmp_path / "charger.json")
    walls = "  obstacles: [{box: [[19, 0], [19.05, 5.7]]}, {box: [[19, 6.3], [19.05, 12]]}]\nareas:"
    crush = "groups: {all: {count: 250, spawn: middle, goal: east, speed: 3.5, brain: charger.json}}"
    shot = shoot(tmp_path, ROOM.replace("areas:", walls), crush)
    paths = shapely.linestrings(shot.position[..., :2].swapaxes(0, 1))
    wall = shapely.box(19, 0, 19.05, 5.7) | shapely.box(19, 6.3, 19.05, 12)
    assert shapely.distance(paths, wall).min() > 0.1
    assert (shot.spacing() < 1).mean() > 0.3
    assert shot.arrived.sum() > 20


def test_brains_that_swap_may_differ_in_senses_and_size(tmp_path):
    senses = "{threat: false, crowding: {reach: 2}}"
    recipe = f"{{like: walker, period: 0.2, senses: {senses}, training: {{population: 8}}}}"
    text = f"{CROSSING}\nregions: [{{area: middle, brain: plain}}]\nbrains: {{plain: {recipe}}}"
    text = text.replace("goal: east}", "goal: east, brain: w.json}").replace(
        "goal: west}", "goal: west, brain: w.json}"
    )
    write_charger(tmp_path / "w.json")
    crowdforge.train(write_scene(tmp_path, text), generations=25)
    shot = shoot(tmp_path, text)
    assert (shot.brain == "plain").any(axis=0).all()
    assert shot.arrived.mean() > 0.8


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda brain: brain["networks"][0]["outputs"].pop(), "has 2 outputs, but a pedestrian body takes 3"),
        (lambda brain: brain["senses"].pop("route"), "inputs, but its senses give"),
        (lambda brain: brain.update(body={"horse": {}}), 'body.horse: there is no "horse"'),
    ],
)
def test_a_brain_that_does_not_fit_is_refused_and_the_old_trace_kept(tmp_path, change, expected):
    write_charger(tmp_path / "odd.json")
    brain = json.loads((tmp_path / "odd.json").read_text())
    change(brain)
    (tmp_path / "odd.json").write_text(json.dumps(brain))
    (tmp_path / "trace.h5").write_text("approved")
    with pytest.raises(CrowdforgeError, match=rf"odd\.json:1: .*{expected}"):
        shoot(tmp_path, CROSSING.replace("goal: east", "goal: east, brain: odd.json"))
    assert (tmp_path / "trace.h5").read_text() == "approved"


def test_an_interrupted_run_leaves_the_old_trace_and_no_partial_file(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    (tmp_path / "trace.h5").write_text("approved")
    with pytest.raises(KeyboardInterrupt):
        shoot(tmp_path, CROSSING, progress=interrupt)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scene.yaml", "trace.h5"]
    assert (tmp_path / "trace.h5").read_text() == "approved"


FLAT = "arrived>=0.99 off_floor<=0 through_wall<=0 sunk<=0.002 sideways<=0.02 radius>=0.16 top_speed<=5"
FLOORS = "arrived>=0.98 off_floor<=0 through_wall<=0 sunk<=0.003"


@needs_shared
@pytest.mark.parametrize(
    ("name", "conditions"),
    [
        ("square", f"{FLAT} touching<=0.02"),
        ("building", FLAT),
        ("streets", FLAT),
        ("deck", FLOORS),
    ],
)
def test_real_sets_pass_an_independent_audit(tmp_path, name, conditions):
    scene = SHARED / "scenes" / f"{name}.yaml"
    trace = crowdforge.simulate(scene, tmp_path / "trace.h5").trace
    audit = [sys.executable, SHARED / "tools" / "audit_trace.py", scene, trace, *conditions.split()]
    result = subprocess.run(audit, capture_output=True, text=True, check=False)
    trace.unlink()
    assert result.returncode == 0, result.stderr
