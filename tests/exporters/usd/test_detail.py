"""The instanced crowd's budget, and its stand-in for Maya's viewport."""

from itertools import product

import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdShade
from scipy.spatial import KDTree
from stages import drawn, instancer_of, instances_of, open_stage, problems, value
from walks import journey, pulse, trace_of

from crowdforge.characters.mannequin import mannequin
from crowdforge.exporters import detail, export, usd
from crowdforge.exporters.opening import open_shot
from crowdforge.motion.role import Role

NOTES = """
recast: {7001: robot, 7002: {right_hand: briefcase}}
play: [{ids: 7003, clip: fall, at: 1}, {ids: [7004, 7005], clip: attack, at: 2}]
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    walks = [journey(speed * pulse(-1, 5), turn=0.1) for speed in np.linspace(0.6, 4, 16)]
    return trace_of(tmp_path_factory.mktemp("detail") / "t.h5", walks)


def select_maya(stage):
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        assert stage.GetDefaultPrim().GetVariantSet("display").SetVariantSelection("maya")
    return stage


def gap_m(one, other):
    """From the farthest of one cloud of points to the other."""
    return KDTree(other).query(one)[0].max()


def test_the_budget_holds_and_neither_a_range_nor_an_edit_changes_anyone_else(trace, tmp_path, monkeypatch):
    monkeypatch.setattr(detail, "CROWD", detail.CROWD._replace(poses=400, vertices=120_000))
    monkeypatch.setattr(detail, "VIEWPORT", detail.VIEWPORT._replace(poses=40, vertices=10_000))
    (edits := tmp_path / "edits.yaml").write_text(NOTES)
    stages = {}
    for name, options in {
        "whole": {},
        "range": {"frames": (60, 62)},
        "edited": {"edits": edits},
        "skinned": {"edits": edits, "frames": (60, 62), "heroes": "all"},
    }.items():
        export(trace, tmp_path / f"{name}.usd", **options)
        stages[name] = open_stage(tmp_path / f"{name}.usd")

    def cost(name):
        poses = instancer_of(stages[name]).GetPrototypesRel().GetTargets()
        return len(poses), sum(len(value(stages[name], f"{pose}.points")) for pose in poses)

    (poses, vertices), (with_edits, _) = cost("whole"), cost("edited")
    assert 300 < poses <= 400 and 100_000 < vertices <= 120_000 and poses < with_edits <= 500
    whole, part, edited, skinned = (drawn(stage, 61) for stage in stages.values())
    for agent, own in whole.items():
        assert all(np.array_equal(points, part[agent][name]) for name, points in own.items())
        changed = not np.array_equal(own["Agents"], edited[agent]["Agents"])
        assert changed == (agent in (7001, 7003, 7004, 7005)) or agent == 7002
    assert edited[7003]["Agents"][:, 2].max() < 0.9
    gaps = [gap_m(np.vstack(list(own.values())), skinned[agent]["Heroes"]) for agent, own in edited.items()]
    assert np.median(gaps) < 0.2


def test_coarser_tables_have_fewer_poses_down_to_one():
    table = Role("pedestrian", mannequin()).table
    gaits = np.arange(table.first_acting)
    played = np.array(list(product(range(len(mannequin().actions)), np.linspace(0, 1, 7), (0.3, 0.7, 1)))).T
    walking = table.cues(np.linspace(0, gaits[-1], played.shape[1]).astype(int))
    actions = table.entries(
        walking._replace(upper_action=played[0].astype(int), upper_progress=played[1], upper_weight=played[2])
    )
    assert np.array_equal(table.coarsened(gaits, 1, 1), gaits)
    for times in (2, 8):
        assert len(np.unique(table.coarsened(gaits, times, 1))) == pytest.approx(len(gaits) / times, rel=0.6)
        before, after = table.cues(gaits), table.cues(table.coarsened(gaits, times, 1))
        assert np.abs(after.level - before.level).max() <= 0.5 + 1e-9
        assert np.abs((after.phase - before.phase + 0.5) % 1 - 0.5)[after.level >= 2].max() < 0.07
        before, after = table.cues(actions).acting, table.cues(table.coarsened(actions, 1, times)).acting
        ended = (before.progress == 1) & (before.weight == 1)
        assert ended.any() and (after.progress[ended] == 1).all() and (after.weight[ended] == 1).all()
    assert not table.coarsened(np.append(gaits, actions), np.inf, np.inf).any()


@pytest.mark.usefixtures("one_figure")
def test_for_maya_everyone_has_colours_by_the_one_route_that_its_viewport_reads(trace, tmp_path):
    (edits := tmp_path / "edits.yaml").write_text("recast: {7001: vehicle}")
    options = {"ids": range(7000, 7005), "hero_ids": [7002], "edits": edits, "frames": (30, 31)}
    with open_shot(trace, camera="9,0,1.6:0,0,1:16", **options) as shot:
        assert len(shot.editable) < len(shot.heroes)
        usd.write_export(shot, tmp_path / "out.usd")
    stage = open_stage(tmp_path / "out.usd")
    assert not stage.GetPrimAtPath("/Crowd/Viewport")
    full, stand_ins = drawn(stage, 30), drawn(select_maya(stage), 30)
    assert problems(stage) == []

    seen = set()
    for prim in stage.Traverse():
        if prim.GetTypeName() not in ("PointInstancer", "SkelRoot"):
            continue
        if UsdGeom.Imageable(prim).ComputePurpose() != "proxy":
            assert (UsdGeom.Imageable(prim).ComputePurpose() == "render") != (prim.GetName() == "agent_7002")
            continue
        primvars = [each.GetPrimvarName() for each in UsdGeom.PrimvarsAPI(prim).GetAuthoredPrimvars()]
        assert primvars == ["displayColor"] * (prim.GetName() != "other")
        for agent, mesh, _ in instances_of(prim, 30):
            seen.add(agent)
            if primvars:
                assert (
                    not UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0] and not mesh.GetChildren()
                )
                row = value(stage, f"{prim.GetPath()}.ids").tolist().index(agent)
                colour = value(stage, f"{prim.GetPath()}.primvars:displayColor")[row]
                assert colour == pytest.approx(shot.colours[prim.GetName()][agent - 7000])
    assert seen == {7000, 7001, 7003, 7004}
    export(trace, tmp_path / "far.usd", **options)
    far = drawn(open_stage(tmp_path / "far.usd"), 30)
    for agent in seen:
        pieces = np.vstack([points for name, points in stand_ins[agent].items() if name not in full[agent]])
        assert gap_m(pieces, far[agent]["Agents"]) < 1e-4


def test_a_few_instances_wear_their_own_outfits_and_many_keep_their_own_hats(tmp_path, monkeypatch):
    trace = trace_of(tmp_path / "t.h5", [journey(1.3, turn=0.3)] * 8)
    shown = []
    for name, heroes, outfits in (("skinned", "all", 48), ("few", 0, 48), ("many", 0, 0)):
        monkeypatch.setattr(detail, "CROWD", detail.Budget(10**4, 10**8, 1, outfits))
        with open_shot(trace, heroes=heroes, frames=(80, 80), up="y") as shot:
            usd.write(shot, tmp_path / f"{name}.usd")
        shown.append(drawn(open_stage(tmp_path / f"{name}.usd"), 80))
    skinned, few, many = shown
    for agent, own in few.items():
        assert sum(map(len, own.values())) == len(skinned[agent]["Heroes"])
        assert np.array_equal(own.get("Worn", []), many[agent].get("Worn", []))
        if "Worn" in own:
            # A hero also turns its head.
            assert gap_m(own["Worn"], skinned[agent]["Heroes"]) < 0.05
    assert sum("Worn" in own for own in few.values()) >= 4
    assert len({len(own["Agents"]) for own in many.values()}) == len(shot.cast.roles)
    assert len({len(own["Agents"]) for own in few.values()}) > len(shot.cast.roles)
