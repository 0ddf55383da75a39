"""Edits as a layer over an earlier export."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from blenders import needs_blender
from click.testing import CliRunner
from pxr import Usd, UsdGeom
from scipy.spatial import KDTree
from scripted import skirmish
from stages import drawn, open_stage, problems, value
from walks import TIME, journey, trace_of

from crowdforge import CrowdforgeError, export
from crowdforge.commands import main
from crowdforge.exporters.blender.process import find_blender

FIRST_NOTES = "recast: {7001: robot, 7009: {left_hand: briefcase}}\nhide: [7010]"
NOTES = """
hide: [7000, 7004]
offset: {7002: [0.5, 0]}
scale: {7005: 1.2}
recast: {7003: {right_hand: phone}, 7006: robot, 7007: {colours: {top: red}}}
play: [{ids: 7008, clip: fall, at: 1}]
look_at: [{ids: 7011, target: 7002}]
"""
# Up to 7003, and 7011, pass close enough to be skinned.
OPTIONS = {"camera": "-3,0,1.6:9,0,1", "hero_ids": [7001], "frames": (20, 44), "up": "y"}


def written(path, text):
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, (position, heading) = tmp_path_factory.mktemp("notes"), journey(1.2)
    starts = [3, 5, 7, 9, *range(40, 54, 2), 11, 60]
    trace = trace_of(folder / "t.h5", [(position + np.array([x, 0, 0]), heading) for x in starts])
    export(trace, folder / "shot.usd", edits=written(folder / "first.yaml", FIRST_NOTES), **OPTIONS)
    written(folder / "notes.yaml", NOTES)
    return folder


def assert_alike(layer, whole, times):
    for stage in (layer, whole):
        with Usd.EditContext(stage, stage.GetSessionLayer()):
            stage.GetDefaultPrim().GetVariantSet("display").SetVariantSelection("maya")
    for time in times:
        ours, theirs = drawn(layer, time), drawn(whole, time)
        assert {agent: own.keys() for agent, own in ours.items()} == {a: o.keys() for a, o in theirs.items()}
        for agent, own in ours.items():
            assert all(np.abs(points - theirs[agent][name]).max() < 1e-5 for name, points in own.items())


def colours(stage, agent):
    for group in ("/Crowd/Edited", "/Crowd"):
        if agent in (
            ids := value(stage, f"{group}/Agents.ids").tolist() if stage.GetPrimAtPath(group) else []
        ):
            return value(stage, f"{group}/Agents.primvars:colour_top")[ids.index(agent)].tolist()
    return value(stage, f"/Crowd/Heroes/agent_{agent}.primvars:colour_top").tolist()


def test_composed_it_equals_a_whole_export_and_undoes_the_earlier_edits(folder, tmp_path):
    approved, options = (folder / "shot.usd").read_bytes(), OPTIONS | {"edits": folder / "notes.yaml"}
    export(folder / "t.h5", folder / "notes/take 2.usd", over=folder / "shot.usd", **options)
    export(folder / "t.h5", tmp_path / "whole.usd", **options)
    assert (folder / "shot.usd").read_bytes() == approved

    moved = Path(shutil.copytree(folder, tmp_path / "elsewhere"))
    layer, whole = open_stage(moved / "notes/take 2.usd"), open_stage(tmp_path / "whole.usd")
    assert problems(layer) == []
    assert_alike(layer, whole, (20, 43.25))
    assert set(range(7000, 7013)) - set(drawn(layer, 30)) == {7000, 7004}
    assert all(colours(layer, agent) == colours(whole, agent) for agent in range(7002, 7013))
    assert colours(layer, 7007) == [1, 0, 0]
    assert value(layer, "/Crowd/Edited/Agents.ids").tolist() == list(range(7004, 7011))
    for name in ("Cues.ids", "Cues.primvars:agent", "Paths.primvars:id"):
        ids = np.append(*(value(layer, f"/Crowd/{group}{name}") for group in ("", "Edited/")))
        assert sorted(ids[ids >= 0]) == sorted(value(whole, f"/Crowd/{name}"))
    assert (
        (value(layer, "/Crowd/Paths.widths") > 0) == (value(layer, "/Crowd/Paths.primvars:id") >= 0)
    ).all()
    heroes = layer.GetRootLayer().GetPrimAtPath("/Crowd/Heroes").nameChildren.keys()
    assert list(heroes) == [f"agent_{agent}" for agent in (7000, 7001, 7002, 7003, 7011)]


@needs_blender
def test_blenders_add_on_draws_the_same_from_it(folder, tmp_path):
    options = OPTIONS | {"edits": folder / "notes.yaml"}
    export(folder / "t.h5", tmp_path / "notes.usd", over=folder / "shot.usd", **options)
    export(folder / "t.h5", tmp_path / "whole.usd", **options)
    probe, files = Path(__file__).parents[1] / "blender/probe_crowd.py", ("notes.usd", "whole.usd")
    layer, whole = find_blender().run(probe, files=[str(tmp_path / name) for name in files], frame=40)
    assert len(layer) == len(whole) >= 11
    assert KDTree(layer).query(whole)[0].max() < 1e-4


@pytest.mark.usefixtures("one_figure")
def test_one_who_is_only_moved_needs_no_new_mesh_even_in_a_stream(tmp_path):
    active = np.abs(TIME[:, None] - np.linspace(0, 6, 12)) < 0.3
    trace = trace_of(tmp_path / "t.h5", [journey(1.2)] * 12, active=active)
    edits = written(tmp_path / "notes.yaml", "offset: {7009: [0, 3]}")
    export(trace, tmp_path / "shot.usd")
    export(trace, tmp_path / "whole.usd", edits=edits)
    command = f"export {trace} -o {tmp_path}/notes.usda --edits {edits} --over {tmp_path}/shot.usd"
    assert "edits over" in CliRunner().invoke(main, command.split()).stdout
    layer = open_stage(tmp_path / "notes.usda")
    assert layer.GetAttributeAtPath("/Crowd/Agents.ids").GetNumTimeSamples() > 1
    assert all(7009 not in value(layer, "/Crowd/Cues.ids", frame) for frame in (14, 106, 119, 132))
    assert not layer.GetPrimAtPath("/Crowd/Edited/Agents/Poses").GetChildren()
    assert_alike(layer, open_stage(tmp_path / "whole.usd"), (14, 106, 119, 132))


@pytest.mark.usefixtures("one_figure")
@pytest.mark.usefixtures("one_figure")
@pytest.mark.parametrize("name", ["notes.usda", "elsewhere/notes.usd"])
def test_an_export_is_not_replaced_under_a_layer_that_would_no_longer_fit(tmp_path, name):
    trace, edits = skirmish(tmp_path / "t.h5"), written(tmp_path / "notes.yaml", "hide: [7000]")
    Path("broken.usd").write_text("not a layer")
    export(trace, "shot.usd", frames=(1, 2))
    export(trace, name, edits=edits, over="shot.usd", frames=(1, 2))
    export(trace, "shot.usd", frames=(1, 2))
    approved = Path("shot.usd").read_bytes()
    for change in ({"frames": (1, 3)}, {"frames": (1, 2), "edits": edits}):
        with pytest.raises(CrowdforgeError, match=f"{name} is a layer of edits over it"):
            export(trace, "shot.usd", **change)
    assert Path("shot.usd").read_bytes() == approved
    Path(name).unlink()
    assert len(export(trace, "shot.usd", frames=(1, 3)).frames) == 3


def test_a_hidden_agents_events_go_with_it(tmp_path):
    trace, edits = skirmish(tmp_path / "t.h5"), written(tmp_path / "notes.yaml", "hide: [7000]")
    export(trace, tmp_path / "shot.usd")
    export(trace, tmp_path / "whole.usd", edits=edits)
    export(trace, tmp_path / "notes.usd", edits=edits, over=tmp_path / "shot.usd")

    def events(name):
        stage = open_stage(tmp_path / name)
        prims = Usd.PrimRange(stage.GetPrimAtPath("/Crowd/Events"))
        return {str(a.GetPath()): a.Get(14) for prim in prims for a in prim.GetAuthoredAttributes()}

    assert events("notes.usd") == events("whole.usd") != events("shot.usd")
    assert UsdGeom.GetStageUpAxis(open_stage(tmp_path / "notes.usd")) == "Z"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trace": "other.h5"}, "another take"),
        ({"frames": (20, 45)}, "in --frames"),
        ({"ids": [7002]}, "in --ids"),
        ({"up": "z"}, "in --up"),
        ({"clips": "clips.yaml"}, "in --clips"),
        ({"camera": "-3,0,1.7:9,0,1"}, "in --camera"),
        ({"heroes": "all"}, "in --heroes"),
        ({"events": False}, "in --no-events"),
        ({"edits": None}, "Give --edits too"),
        ({"over": "nowhere.usd"}, "no such file"),
        ({"over": "junk.usd"}, "not a USD file"),
        ({"over": "foreign.usda"}, "not a USD export by this version"),
        ({"over": "layer.usda"}, "itself a layer of edits"),
        ({"output": "shot.usd"}, "is the export that this layer goes over"),
        ({"output": "notes.ma"}, "--over is for .usd"),
    ],
)
def test_an_export_that_it_does_not_fit_is_refused(folder, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    trace_of(Path("other.h5"), [journey(1.3)] * 13)
    written(Path("clips.yaml"), "groups: {people: robot}")
    written(Path("junk.usd"), "PXR-USDC junk")
    written(Path("foreign.usda"), '#usda 1.0\ndef "Crowd" {}')
    written(Path("layer.usda"), '#usda 1.0\n(subLayers = [@shot.usd@])\nover "Crowd" {\ndef "Edited" {}\n}')
    written(Path("hide.yaml"), "hide: [7002]")
    files = {path: path.read_bytes() for path in Path().rglob("*.*")}
    options = {"trace": "t.h5", "output": "notes.usd", "edits": "hide.yaml", "over": "shot.usd"}
    with pytest.raises(CrowdforgeError, match=message):
        export(**options | OPTIONS | change)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == files
