"""The script for Maya, run against stand-ins for maya.cmds. `.ci/typecheck` checks its commands and flags."""

import ast
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, call

import numpy as np
import pytest
from maya_reader import MayaScene
from pxr import Usd
from scripted import scripted_trace

from crowdforge.exporters import export, maya

SCRIPT = Path(maya.__file__).with_name(maya.SCRIPT)


class ReaderCommands:
    """The few commands that `check` needs, answered by the strict reader."""

    def file(self, path, *, open, force):
        self.scene, self.frame = MayaScene(Path(path).read_text(encoding="utf-8")), 0

    def ls(self, pattern, *, objectsOnly, recursive):
        return [name for name, node in self.scene.nodes.items() if pattern.removeprefix("*.") in node.added]

    def currentTime(self, frame):
        self.frame = frame

    def getAttr(self, plug):
        name, attribute = plug.split(".")
        if attribute == "worldMatrix[0]":
            return list(self.scene.world_matrix(self.scene[name], self.frame).ravel())
        if attribute == "visibility":
            return self.scene.visible(self.scene[name], self.frame)
        value = self.scene[name].values[attribute]
        return value if isinstance(value, str) else int(value)


@pytest.fixture
def load(monkeypatch):
    def load(commands):
        monkeypatch.setitem(sys.modules, "maya", SimpleNamespace(cmds=commands, standalone=MagicMock()))
        return SimpleNamespace(**runpy.run_path(str(SCRIPT)))

    return load


@pytest.fixture
def cmds():
    """A Y-up scene with agent_5 selected. The rig has a top group, a control with a phase, and one curve."""
    cmds = MagicMock()
    listings = {"*.firstTraceIndex": ["Crowd"], "rig_5:*": ["rig_5:top"], None: ["agent_5"]}
    cmds.ls.side_effect = lambda name=None, **flags: ["rig_5:knee"] if "type" in flags else listings[name]
    cmds.getAttr.side_effect = lambda plug, **_: {"Crowd.crowdUp": "y", "agent_5.agentId": 5}.get(plug, True)
    cmds.objExists.side_effect = {"agent_5.agentId", "rig_5:main", "rig_5:main.phase"}.__contains__
    cmds.createNode.side_effect = lambda kind, name, **_: name
    cmds.referenceQuery.return_value = ":rig_5"
    cmds.listAttr.return_value = ["phase", "weight_walk"]
    return cmds


def test_the_script_is_ascii_in_the_syntax_of_maya_2022s_python():
    tree = ast.parse(SCRIPT.read_text(encoding="ascii"), feature_version=(3, 7))
    assert "crowdforge" not in {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}


@pytest.mark.parametrize(
    "options", [{}, {"up": "z", "frames": (30, 80), "start_frame": 1001, "recentre": True}]
)
def test_the_check_passes_an_export(load, trace, tmp_path, options, capsys):
    export(trace, tmp_path / "shot.ma", **options)
    assert load(ReaderCommands()).main([str(tmp_path / "shot.ma"), str(trace)]) == 0
    assert "within 1 mm" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changed", "change", "fault"),
    [
        ("position", lambda position: position + np.array([0, 0.002, 0]), "0.20 cm out of place"),
        ("heading", lambda heading: heading + np.radians(0.5), "turned by 0.50 degrees"),
        ("active", np.ones_like, "agent_7003 at frame 1: hidden"),
        ("ids", lambda _: [1, 2, 3, 4], "has agents or frames"),
    ],
)
def test_the_check_names_what_differs(load, trace, cast, tmp_path, capsys, changed, change, fault):
    export(trace, tmp_path / "shot.ma")
    other = scripted_trace(
        tmp_path / "t.h5", origin=(10, 20, 0), **cast | {changed: change(cast.get(changed))}
    )
    assert load(ReaderCommands()).main([str(tmp_path / "shot.ma"), str(other)]) == 1
    assert fault in capsys.readouterr().out


def test_a_rig_is_turned_constrained_and_given_its_cues(load, cmds):
    assert load(cmds).attach_rig(__file__, "main", cycle=(1, 29)) == ["rig_5"]
    assert call("rig_5_mount.rotateY", 90) in cmds.setAttr.mock_calls
    cmds.parentConstraint.assert_called_once_with("rig_5_mount", "rig_5:main")
    assert {connection.args for connection in cmds.connectAttr.mock_calls} == {
        ("agent_5.visibility", "rig_5:top.visibility"),
        ("agent_5.phase", "rig_5:main.phase"),
        ("agent_5.phase", "rig_5_clock.input"),
        ("rig_5_clock.output", "rig_5:knee.input"),
    }


def test_a_rig_without_the_control_is_named_and_removed(load, cmds):
    with pytest.raises(ValueError, match='no node named "mian"'):
        load(cmds).attach_rig(__file__, "mian")
    cmds.file.assert_called_with(cmds.file.return_value, removeReference=True)


def test_the_stage_follows_the_time_slider_and_shows_the_variant_for_mayas_viewport(
    load, cmds, trace, tmp_path, monkeypatch
):
    export(trace, path := tmp_path / "l'été 1.usd", frames=(1, 1))
    stage = Usd.Stage.Open(str(path))
    cmds.ls.side_effect = lambda name, long: [f"|CrowdStage|{name}"]
    ufe = SimpleNamespace(getStage={"|CrowdStage|CrowdStageShape": stage}.get)
    monkeypatch.setitem(sys.modules, "mayaUsd", SimpleNamespace(ufe=ufe))
    shape = load(cmds).load_crowd(str(path))
    cmds.setAttr.assert_called_once_with(f"{shape}.filePath", path.resolve().as_posix(), type="string")
    cmds.connectAttr.assert_called_once_with("time1.outTime", f"{shape}.time")
    assert stage.GetPrimAtPath("/Crowd/Viewport")
    assert not stage.GetRootLayer().dirty
