"""The graphics card's path, on Vulkan, for which a software driver will do."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from shots import CROSSING, Shot, write_scene

import crowdforge
from crowdforge.casting import find_brains
from crowdforge.engine.device import Device
from crowdforge.engine.tables import START, WORLD
from crowdforge.recording.shot import shot_model
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage

# Every kind of thing that the host could be tempted to do: a jam, an emitter, a mover, events, a locked take.
SHOT = """
duration: 12
set:
  floor: {box: [[0, 0], [30, 12]]}
  obstacles: [{box: [[20, 0], [20.2, 2]]}, {box: [[20, 2.9], [20.2, 10]]}]
areas: {west: {box: [[0, 0], [4, 12]]}, hall: {box: [[6, 0], [19, 12]]}, east: {box: [[28, 0], [30, 12]]}}
movers: {cart: {size: [2, 1, 1], keys: [{time: 0, at: [5, 0]}, {time: 12, at: [9, 12]}]}}
rules: {hits: }
"""
CROWD = """
locked: take.h5
groups:
  leaving: {count: 260, spawn: hall, goal: east, companions: {pairs: 0.3}}
  coming: {count: 12, spawn: west, goal: east, emit: 2}
"""
POPULATION, LAYOUTS, AGENTS = 8, 2, 12
PRACTICE = {"layouts": LAYOUTS, "agents": AGENTS, "seconds": 2}
RECIPE = "brains: " + json.dumps({"walker": {"training": {"population": POPULATION, "practice": PRACTICE}}})


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("devices"), {}
    earlier = write_scene(folder, SHOT, "groups: {early: {count: 10, spawn: west, goal: east}}")
    crowdforge.simulate(earlier, folder / "take.h5")
    write_scene(folder, SHOT, CROWD, name="shot.yaml")
    write_scene(folder, CROSSING, RECIPE, name="practice.yaml")
    for device in ("vulkan", "cpu"):
        script = [sys.executable, Path(__file__).with_name("on_device.py"), device]
        ran = subprocess.run(script, cwd=folder, capture_output=True, text=True)
        if "no such device" in ran.stderr and not os.environ.get("CI"):
            pytest.skip("there is no Vulkan driver; Debian's is mesa-vulkan-drivers")
        assert ran.returncode == 0, ran.stderr
        found[device] = json.loads(ran.stdout) | {n: Shot(folder / f"{device}{n}.h5") for n in (1, 12)}
    return found


def test_a_shot_starts_as_on_the_cpu_and_ends_alike(runs):
    ours, theirs = runs["vulkan"], runs["cpu"]
    assert np.percentile(abs(ours[1].position - theirs[1].position)[-1], 95) < 1e-3
    assert (ours[1].active == theirs[1].active).all()
    assert ours[12].arrived.sum() == pytest.approx(theirs[12].arrived.sum(), abs=5)
    assert ours[12].x[-1].mean() == pytest.approx(theirs[12].x[-1].mean(), abs=0.2)
    # The cart can pin someone against a locked person, on any device.
    assert (ours[12].spacing() < 0.5).sum() <= (theirs[12].spacing() < 0.5).sum() + 3


def test_a_generation_costs_what_it_does_on_the_cpu(runs):
    assert runs["vulkan"]["first"] == pytest.approx(runs["cpu"]["first"], rel=0.01)


def test_after_start_up_a_shot_moves_little_more_than_its_frames(runs):
    moved, frames = np.diff(runs["vulkan"]["shots"], axis=0)[0]
    assert 0.9 * frames < moved < 1.5 * frames


def test_a_generation_moves_only_weights_starts_and_costs(runs):
    worlds, weights, costs = POPULATION * LAYOUTS, 4 * (11 + 279), 4 * 9
    needed = (
        (POPULATION + 1) * weights + LAYOUTS * AGENTS * START.itemsize + worlds * (WORLD.itemsize + costs)
    )
    # The rest is where each table starts, and which networks play.
    assert all(POPULATION * weights < moved < needed + 1000 for moved in runs["vulkan"]["generations"][1:])


@pytest.mark.parametrize("name", ["concourse", "skirmish"])
def test_a_shot_that_the_driver_would_get_wrong_is_refused(name):
    scene = load_scene(name)
    with pytest.raises(crowdforge.CrowdforgeError, match=r"vulkan cannot run .* Try cpu"):
        shot_model(build_stage(scene), find_brains(scene, None), Device("vulkan", 1), None)
