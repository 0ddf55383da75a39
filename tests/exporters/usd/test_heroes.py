"""Everyone skinned, as UsdSkel's own queries evaluate it."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from pxr import Gf, Usd, UsdGeom, UsdShade
from scripted import played_by
from stages import heroes_of, open_stage, problems, skinned_points, value
from walks import TIME, journey, pulse, trace_of

from crowdforge.characters import quaternions
from crowdforge.characters.mannequin import mannequin
from crowdforge.commands import main
from crowdforge.exporters import usd
from crowdforge.exporters.opening import open_shot

NOTES = """
recast: {7001: robot, 7002: {right_hand: briefcase}, 7004: vehicle}
play: [{ids: 7003, clip: fall, at: 1.5}]
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    walks = [journey(4 * pulse(0, 9, 2), turn=0.4), *map(journey, (1.2, 1.4, 0.9, 5.0, 0.0))]
    path = tmp_path_factory.mktemp("heroes") / "t.h5"
    return trace_of(path, walks, height=np.linspace(1.5, 1.9, 6), active=TIME[:, None] >= [0, 0, 0, 0, 0, 2])


def worst_error_m(shot, stage):
    """Between the pose stage's vertices and UsdSkel's, which must also lie in the extent."""
    worst = 0.0
    for hero in shot.baked_heroes():
        prim = stage.GetPrimAtPath(f"/Crowd/Heroes/agent_{shot.ids[hero.agent]}")
        character = shot.character_of(hero.agent)
        low, high = value(stage, f"{prim.GetPath()}.extent")
        for row in np.flatnonzero(hero.active)[::9]:
            local, frame = character.skin(character.merged(), hero.pose.take(row)), hero.numbers[row]
            assert (low - 1e-3 <= local).all() and (local <= high + 1e-3).all()
            turn = shot.space.orientations(hero.heading[row])
            placed = hero.position[row] + quaternions.rotate(turn, local * shot.scale[hero.agent])
            worst = max(worst, np.linalg.norm(skinned_points(prim, frame) - placed, axis=1).max())
    return worst / shot.space.units_per_metre


def test_everyone_is_skinned_within_a_millimetre_in_a_valid_layer(trace, tmp_path):
    (edits := tmp_path / "edits.yaml").write_text(NOTES)
    options = {"edits": edits, "frames": (30, 70), "up": "y", "units": "cm"}
    with open_shot(trace, heroes="all", hero_ids=[7000], **options) as shot:
        usd.write(shot, tmp_path / "out.usd")
        stage = open_stage(tmp_path / "out.usd")
        assert worst_error_m(shot, stage) < 1e-4
    assert problems(stage) == []
    assert len(value(stage, "/Crowd/Agents.ids")) == 0
    assert [bool(hero.GetChild("Figure")) for hero in heroes_of(stage)] == [False] + [True] * 5
    walker = heroes_of(stage)[2]
    assert walker.GetChild("Figure").IsInstance()
    assert walker.GetChild("Animation").GetAttribute("translations").GetNumTimeSamples() == 0


def test_joints_that_slide_are_still_exact(trace, tmp_path):
    actor, clips = mannequin(), []
    for clip in actor.clips:
        translation = clip.poses.translation.copy()
        nod = np.sin(np.linspace(0, 2 * np.pi, len(translation), endpoint=False))
        translation[:, actor.character.skeleton.neck[-1], 2] += 0.05 * nod
        clips.append(replace(clip, poses=clip.poses._replace(translation=translation)))
    with open_shot(trace, ids=[7002], heroes="all", frames=(50, 80)) as shot:
        usd.write(shot := played_by(shot, replace(actor, clips=tuple(clips), moves=())), tmp_path / "out.usd")
        stage = open_stage(tmp_path / "out.usd")
        assert worst_error_m(shot, stage) < 1e-4
    assert heroes_of(stage)[0].GetChild("Animation").GetAttribute("translations").GetNumTimeSamples() == 31


def test_each_part_is_stored_once_and_keeps_its_colours_in_a_scene_that_refers_to_the_crowd(tmp_path):
    trace = trace_of(tmp_path / "t.h5", [journey()] * 12)
    command = ["export", str(trace), "-o", str(tmp_path / "out.usd"), "--heroes", "ALL", "--frames", "1"]
    assert "12 agents (12 as heroes)" in CliRunner().invoke(main, command).stdout
    stage, meshes = Usd.Stage.CreateInMemory(), set()
    street = UsdGeom.Xform.Define(stage, "/Street")
    street.AddTranslateOp().Set(Gf.Vec3d(0, 0, 10))
    stage.DefinePrim("/Street/People").GetReferences().AddReference(str(tmp_path / "out.usd"))
    with open_shot(trace) as shot:
        for agent, hero in enumerate(stage.GetPrimAtPath("/Street/People/Heroes").GetChildren()):
            assert skinned_points(hero, 1)[:, 2].min() == pytest.approx(10, abs=0.01)
            for mesh in hero.GetChild("Figure").GetFilteredChildren(Usd.TraverseInstanceProxies())[1:]:
                meshes.add(mesh.GetAttribute("points").GetPropertyStack()[0].path)
                painted = mesh.GetFilteredChildren(Usd.TraverseInstanceProxies()) or [mesh]
                assert all(UsdShade.MaterialBindingAPI(each).ComputeBoundMaterial()[0] for each in painted)
                colour = UsdGeom.PrimvarsAPI(mesh).FindPrimvarWithInheritance("colour_top").Get()[0]
                assert colour == pytest.approx(shot.colours["top"][agent])
        assert len(meshes) == len(shot.cast.parts)
