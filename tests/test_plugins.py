"""A user's own parts. The plugin is the manual's."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from manual import blocks
from shots import CROSSING, ROOM, Shot, shoot, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.commands import main

PLUGIN = blocks("how-to/write-a-plugin.md", "python")[0]
RECIPE = (
    blocks("how-to/write-a-plugin.md", "yaml")[0]
    + "    training: {population: 8, practice: {layouts: 2, agents: 8}}"
)
POOL = """    pooled = 1
    reach: float = 2

    @ti.func
    def pool(self, me: Agent, other):
        me.velocity[0] = 1
        return ti.Vector([1.0])

"""


def test_the_manuals_plugin_trains_runs_and_leaves_events(tmp_path):
    assert len(PLUGIN.splitlines()) < 40
    (tmp_path / "tiring.py").write_text(PLUGIN)
    write_scene(tmp_path, CROSSING, RECIPE)
    for command in ("check", "simulate", "train --generations 2", "evaluate --episodes 4 --json"):
        result = CliRunner().invoke(main, [*command.split(), "scene.yaml", "--plugin", "tiring.py"])
        assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["measures"]["strain"] > 0
    assert "tiredness" in json.loads((tmp_path / "brains" / "walker.json").read_text())["senses"]

    shot = Shot(tmp_path / "trace.h5")
    tired, stumbles = 0 * shot.radius, 0
    # Rules no longer apply in the step in which an agent leaves.
    for speed, active in zip(shot.speed[1:], [*shot.active[2:], shot.active[-1]], strict=True):
        tired = (tired + (speed**2 / 8 - 0.1) * 0.1 * active).clip(0)
        stumbles += (tired > 1).sum()
        tired[tired > 1] = 0.5
    assert stumbles > 0
    assert shot.count("stumble").sum() == pytest.approx(stumbles, abs=1)

    with pytest.raises(CrowdforgeError, match=r'there is no "tiredness".*--plugin'):
        crowdforge.simulate("scene.yaml")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("class Strain(Objective):", "class Strain(Objective)", r"p.py:26: not valid Python"),
        ("Objective, Rule", "Objektive, Rule", r"p.py:1: ImportError"),
        ("def cost", "def price", 'Strain needs "cost"'),
        ('("amount",)', '("amount")', "needs a comma"),
        ('("stumble",)', '("pace",)', 'already has a "pace"'),
        ("Strain", "Pace", '"pace" is taken'),
        ("    @ti.func\n    def apply", "    def apply", "p.py:9: put @ti.func above apply"),
        ("from crowdforge", "from __future__ import annotations\nfrom crowdforge", "Remove the __future__"),
        ("me.tired = 0.5", "ti.atomic_add(me.tired, 1)", "p.py:14: .*needs no atomic"),
        ("me.tired = 0.5", "me.elevation += 1", "p.py:14: .*follows from the ground"),
        ("me.tired = 0.5", "me.mark[0] = 1", "p.py:14: .*me.mark is the engine's own"),
        ("    rest: float", POOL + "    rest: float", "p.py:12: pool cannot change the agent"),
        (PLUGIN, "x = 1", "defines no part"),
        ("me.velocity.norm", "me.velosity.norm", "p.py:11: .*no field named velosity"),
    ],
    ids=range(14),
)
def test_a_mistake_in_a_plugin_is_named(tmp_path, old, new, expected):
    (tmp_path / "p.py").write_text(PLUGIN.replace(old, new))
    with pytest.raises(CrowdforgeError, match=expected):
        crowdforge.simulate(write_scene(tmp_path, CROSSING, "rules: {tiring: }"), plugins=["p.py"])


# Each of eight people has one write done to it. The engine has a `target` and a `throttle` of its own.
WRITER = """
from crowdforge.parts import Agent, Rule, Static, Tables, ti


@ti.func
def halve(vector: ti.template()):
    vector *= 0.5


class Meddling(Rule):
    keeps = ("target", "throttle")
    events = ("tenth",)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float):
        me.target += 1
        me.throttle = 0
        if me.target % 10 == 0:
            me.tenth += 1
        lane = int((me.position.y + 32) // 8)
        if lane == 0:
            me.velocity.x = 3.0
        elif lane == 1:
            me.velocity[0] = 3.0
        elif lane == 2:
            halve(me.velocity)
        elif lane == 3:
            me.pace *= 0.5
        elif lane == 4:
            me.position.x += 2
        elif lane == 5:
            me.way = ti.Vector([-1.0, 0.0])
        elif lane == 6:
            me.facing = ti.Vector([0.0, 2.0])
"""


def test_every_write_of_a_plugins_takes_effect(tmp_path):
    (tmp_path / "p.py").write_text(WRITER)
    (tmp_path / "marks.csv").write_text("x,y\n" + "".join(f"10,{4 + 8 * k}\n" for k in range(8)))
    scene = ROOM.replace("[[0, 0], [30, 12]]", "[[0, 0], [40, 64]]").replace(
        "[[26, 0], [30, 12]]", "[[39, 0], [40, 64]]"
    )
    groups = "groups: {a: {points: marks.csv, goal: east, speed: {mean: 1.3, sd: 0}, on_arrival: stay}}"
    shot = shoot(tmp_path, scene, groups, "rules: {meddling: }", plugins=["p.py"], duration=4)
    forward = (shot.x[-1] - shot.x[-11]) / 1.0
    untouched = forward[7]
    assert untouched == pytest.approx(1.3, abs=0.15)
    np.testing.assert_allclose(shot.velocity[-1, :2, 0], 3)
    assert (forward[:2] > 1.5 * untouched).all()
    assert 0 < forward[2] < 0.5 * untouched
    assert forward[3] == pytest.approx(untouched / 2, abs=0.2)
    assert 38 < shot.x[:, 4].max() < 40
    assert forward[5] < -0.5
    np.testing.assert_allclose(shot.heading[1:, 6], np.pi / 2, atol=1e-4)
    assert (shot.count("tenth") == 4).all()
