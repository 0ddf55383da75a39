"""What docs/reference/limits.md states is refused, before any output is begun."""

from math import inf, nan
from pathlib import Path

import numpy as np
import pytest
from released import copy_project, edit
from scripted import scripted_trace

import crowdforge
from crowdforge import CrowdforgeError

BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{k + 1}: &a{k + 1} [{f'*a{k}, ' * 9}]\n" for k in range(9))
NODE = '{"activation": "tanh", "slope": 1, "bias": 0, "edges": []},'


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("scene.yaml", "count: 5,", "count: 5000001,", "count: should be less"),
        ("scene.yaml", "count: 5,", "count: 4999999,", "more than the limit of 5,000,000"),
        ("scene.yaml", "frames: [1001, 1061]\nfps: 4", "duration: 86400", "frames are more than the limit"),
        ("scene.yaml", "preroll: 0.5", "preroll: 86400\nstep: 0.001", "movers and cars"),
        ("scene.yaml", "seed: 7", "seed: " + "[" * 40 + "]" * 40, "nested more than 32"),
        ("scene.yaml", "seed: 7\n", BOMB, "more than 1,000,000 values"),
        ("scene.yaml", "speed: 1.8", "speed: .nan", "finite"),
        ("scene.yaml", "sd: 0.1", "sd: 1e300", "sd: should be less"),
        ("scene.yaml", "[1.2, 0.6, 1]", "[1e300, 0.6, 1]", "should be less"),
        ("scene.yaml", "threat:", "threat: {reach: .inf}", "finite"),
        ("floor.wkt", "116 ", "11000 ", "across"),
        ("floor.wkt", "116 208", "116 nan", "floor.wkt"),
        ("brains/steady.json", '"nodes": [', '"nodes": [' + NODE * 1024, "more than 1024 nodes"),
        ("brains/steady.json", '"period": 0.2', '"period": 1e999', "finite"),
        ("brains/steady.json", '"keep": 4', '"keep": NaN', "finite"),
        ("brains/steady.json", '"version": 1', '"version": "2"', "version"),
    ],
    ids=lambda text: text[:24],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, old, new, expected):
    scene = copy_project(tmp_path)
    edit(tmp_path / name, old, new)
    with pytest.raises(CrowdforgeError, match=expected):
        crowdforge.check(scene)


def test_a_trace_too_large_for_the_disk_is_refused_before_anyone_is_placed(tmp_path):
    with pytest.raises(CrowdforgeError, match=r"the trace needs 49,600,[\d,.]+ MB"):
        crowdforge.simulate(copy_project(tmp_path), "new.h5", agents=5_000_000, duration=80_000)


def test_too_many_agents_in_practice_are_refused(tmp_path):
    edit(scene := copy_project(tmp_path), "agents: 32", "agents: 500")
    with pytest.raises(CrowdforgeError, match="50,000,000 agents at once"):
        crowdforge.evaluate(scene, episodes=100_000)


@pytest.mark.parametrize("value", [nan, inf, -inf])
@pytest.mark.parametrize(
    ("function", "files", "options"),
    [
        ("simulate", ["scene.yaml"], "agents duration fps seed threads"),
        ("start", ["scene.yaml"], "agents duration seed"),
        ("train", ["scene.yaml"], "generations seed threads"),
        ("pareto", ["scene.yaml"], "takes generations"),
        ("evaluate", ["scene.yaml"], "episodes seed"),
        ("export", ["trace.h5", "a.ma"], "heroes start_frame marker_step frames ids hero_ids"),
        ("preview", ["trace.h5", "a.mp4"], "heroes trail every size window frames"),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_no_argument_can_be_nan_or_infinite(tmp_path, function, files, options, value):
    copy_project(tmp_path)
    before = set(Path().rglob("*"))
    shaped = {"frames": (1001, value), "size": (value, 64), "window": (0, 0, 9, value)}
    shaped |= {"ids": [value], "hero_ids": [value]}
    for option in options.split():
        with pytest.raises(CrowdforgeError):
            getattr(crowdforge, function)(*files, **{option: shaped.get(option, value)})
    assert set(Path().rglob("*")) == before


def test_no_trace_is_written_with_nan_in_it(tmp_path):
    with pytest.raises(CrowdforgeError, match="frames/heading came to hold NaN"):
        scripted_trace(tmp_path / "t.h5", np.zeros((2, 1, 2)), heading=nan)
    assert not list(tmp_path.iterdir())
