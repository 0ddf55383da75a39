"""Skinning, materials and the grip of the feet, as USD itself evaluates them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pxr import UsdGeom, UsdShade, UsdSkel
from scripted import SHARED, needs_shared, played_by
from shots import Shot
from stages import (
    exported_feet,
    foot_joints,
    foot_slide,
    heroes_of,
    open_stage,
    posed_meshes,
    problems,
    skeleton_query,
    value,
)
from walks import journey, pulse, trace_of

from crowdforge import simulate
from crowdforge.characters.character import ZONES, Actor, rest_normals
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.material import Material, Texture
from crowdforge.characters.reduction import reduced
from crowdforge.exporters import export, usd
from crowdforge.exporters.opening import open_shot

CLIP_LISTS = {
    "cmu": """
        units: 0.05644
        clips:
          walk: MOCAP/cmu/16_15.bvh
          fast: MOCAP/cmu/16_21.bvh
          jog: MOCAP/cmu/16_35.bvh
          run: MOCAP/cmu/16_45.bvh
    """,
    "accad": """
        clips:
          idle: MOCAP/accad/Male1_A2_Sway.bvh
          walk: MOCAP/accad/Male1_B3_Walk.bvh
          run: MOCAP/accad/Male1_C03_Run.bvh
    """,
    "kaykit": """
        character: MOCAP/characters/KayKit_Rogue.glb
        clips:
          idle: {animation: Idle}
          walk: {animation: Walking_A}
          run: {animation: Running_A}
    """,
}
WALKS = [*map(journey, (0.5, 0.8, 1.1, 1.34, 1.6, 1.8)), journey(1.2, turn=0.25)]
HEIGHTS = [1.7, 1.55, 1.9, 1.72, 1.8, 1.65, 1.75]


@pytest.fixture(params=["built-in", *(pytest.param(name, marks=needs_shared) for name in CLIP_LISTS)])
def source(request):
    return request.param


@pytest.fixture
def clips(tmp_path, source):
    if source not in CLIP_LISTS:
        return None
    path = tmp_path / "clips.yaml"
    path.write_text(CLIP_LISTS[source].replace("MOCAP", (SHARED / "data/mocap").as_posix()), "utf-8")
    return path


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    folder = tmp_path_factory.mktemp("station")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("CROWDFORGE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        return Shot(simulate("station", folder / "t.h5", duration=3, agents=200).trace)


def test_walking_feet_grip_the_ground(tmp_path, source, clips):
    """`pytest -s` prints the figures in docs/results/animation.md, here and below."""
    trace = trace_of(tmp_path / "t.h5", WALKS * 2, height=HEIGHTS * 2)
    options = {"clips": clips, "frames": (25, 96), "up": "y", "units": "cm"}
    stage, *feet = exported_feet(trace, tmp_path / "out.usd", heroes=len(WALKS), **options)
    heroes, instances = (np.median(foot_slide(each), axis=1) for each in feet)
    print(f"\n{source}: heroes {heroes.max():.3f}, crowd {np.median(instances):.3f} to {instances.max():.3f}")
    assert heroes.max() < 0.05
    assert instances.max() < 0.15
    assert problems(stage) == []


def test_feet_grip_the_ground_in_a_simulated_crowd(tmp_path, station, source, clips):
    walking = station.active & (station.speed > 0.5) & (station.speed < 2)
    ids = station.id[walking.all(axis=0)].tolist()
    assert len(ids) >= 20
    _, near, far = exported_feet(station.path, tmp_path / "out.usd", ids=ids, heroes=5, clips=clips)
    heroes, slide = np.median(foot_slide(near), axis=1), foot_slide(far)
    crowd, worst = np.median(slide), np.median(slide, axis=1).max()
    print(f"\n{source}, {len(ids)} simulated: heroes {heroes.max():.3f}, crowd {crowd:.3f} to {worst:.3f}")
    assert heroes.max() < 0.05
    assert crowd < 0.15


def test_the_measure_of_slide_notices_a_root_that_moves_a_quarter_too_fast(tmp_path):
    trace = trace_of(tmp_path / "t.h5", [journey(1.3)] * 2)
    _, *both = exported_feet(trace, tmp_path / "out.usd", heroes=1, frames=(1, 48))
    drift = journey(0.25 * 1.3)[0][:48, None]
    for feet in both:
        assert np.median(foot_slide(feet + drift)) > 0.2


def test_usd_skins_a_hero_as_we_do_and_within_its_extent(tmp_path):
    trace = trace_of(tmp_path / "t.h5", [journey(4 * pulse(0, 9, 2), turn=0.4)])
    with open_shot(trace, heroes=1, frames=(60, 62), up="y", units="cm") as shot:
        usd.write(shot, tmp_path / "out.usd")
        expected = shot.character_of(0).skin(shot.character_of(0).merged(), next(shot.baked_heroes()).pose)
    stage = open_stage(tmp_path / "out.usd")
    low, high = value(stage, "/Crowd/Heroes/agent_7000.extent", 61)
    assert (low - 1e-3 <= expected[1]).all() and (expected[1] <= high + 1e-3).all()
    assert high[1] < expected[1, :, 1].max() + 5
    stage.SetEditTarget(stage.GetSessionLayer())
    assert UsdSkel.BakeSkinning(UsdSkel.Root(heroes_of(stage)[0]))
    assert value(stage, "/Crowd/Heroes/agent_7000/Body.points", 61) == pytest.approx(expected[1], abs=1e-3)


def bound_shader(prim, name):
    material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()
    return UsdShade.Shader(material.GetPrim().GetChild(name))


def test_an_agent_wears_the_same_colours_as_a_hero_and_in_the_crowd(tmp_path):
    trace = trace_of(tmp_path / "t.h5", [journey()] * 2)
    export(trace, tmp_path / "crowd.usd", frames=(1, 1))
    export(trace, tmp_path / "hero.usd", frames=(1, 1), hero_ids=[7001])
    crowd, hero = open_stage(tmp_path / "crowd.usd"), open_stage(tmp_path / "hero.usd")
    body = heroes_of(hero)[0].GetChild("Body")
    zoned = [subset for subset in body.GetChildren() if subset.GetName() in ZONES]
    assert len(zoned) >= 5
    for subset in zoned:
        primvar = "primvars:" + bound_shader(subset, "Colour").GetInput("varname").Get()
        assert (value(crowd, f"/Crowd/Agents.{primvar}")[1] == body.GetAttribute(primvar).Get()[0]).all()


def test_an_artists_meshes_uvs_normals_textures_and_names_survive(tmp_path):
    figure = mannequin().character
    body = figure.meshes[0]
    # Two of it must be few enough for the far crowd to leave them whole.
    body = reduced(body, 1400)
    body = replace(
        body, face_material=0 * body.face_material, uvs=body.vertices[:, 1:], normals=rest_normals(body)
    )
    hat = replace(
        body, vertices=body.vertices * 1.1, face_material=body.face_material + 1, uvs=None, normals=None
    )
    materials = (Material("peau d'âne", texture=Texture(b"pixels", ".png")), Material("set_floor", (1, 0, 0)))
    skeleton = replace(
        figure.skeleton, names=tuple(f"rig:{joint} é" for joint in range(len(figure.skeleton.names)))
    )
    walk = replace(mannequin().clips[2], name='="marche" rapide')
    actor = Actor(replace(figure, skeleton=skeleton, meshes=(body, hat), materials=materials), (walk,))
    with open_shot(trace_of(tmp_path / "t.h5", [journey(1.3)] * 2), heroes=1, frames=(1, 3)) as shot:
        usd.write(played_by(shot, actor), tmp_path / "my shot.usda")

    stage = open_stage(tmp_path / "my shot.usda")
    assert problems(stage) == []
    assert list(stage.GetAttributeAtPath("/Crowd/Cues.crowdforge:clips").Get()) == [walk.name]
    assert len(foot_joints(skeleton_query(heroes_of(stage)[0]))) == 4
    pose = stage.GetPrimAtPath("/Crowd/Agents/Poses").GetChildren()[0]
    for mesh in (pose, heroes_of(stage)[0].GetChild("Body")):
        uvs = np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").Get())
        assert uvs[: len(body.uvs)] == pytest.approx(body.uvs, abs=1e-6)
        skin, felt = mesh.GetChildren()
        assert (
            Path(bound_shader(skin, "Texture").GetInput("file").Get().resolvedPath).read_bytes() == b"pixels"
        )
        assert bound_shader(felt, "Surface").GetInput("diffuseColor").Get() == (1, 0, 0)
        points, normals = (np.array(mesh.GetAttribute(name).Get()) for name in ("points", "normals"))
        smooth = rest_normals(replace(actor.character.merged(), vertices=points, normals=None))
        assert np.median(np.vecdot(normals, smooth)) > 0.999
    assert posed_meshes(stage, 1).shape == (1, 2 * len(body.vertices), 3)
