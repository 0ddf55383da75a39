"""The stand-ins for agents who are not people."""

import h5py
import numpy as np
import pytest
from maya_reader import MayaScene
from pxr import UsdShade, UsdSkel
from scipy.spatial import KDTree
from scripted import scripted_trace
from stages import heroes_of, instance_matrices, instancer_of, moved, open_stage, problems, value

from crowdforge.characters.models import built_in
from crowdforge.characters.models.hand_props import TROLLEY_M, hand_prop
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters import export
from crowdforge.exporters.opening import open_shot

BODIES = ("vehicle", "mouse", "robot", "boat", "a plugin's")
RADIUS, HEIGHT = np.array([0.9, 0.3, 0.5, 6, 0.17]), np.array([1.1, 0.4, 1.2, 4, 1.7])
FRAMES, DEATH = 100, 4


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """One of each stands at the origin and dies. Five more drive east."""
    position = np.zeros((FRAMES, 10, 2))
    position[:, 5:, 0] = np.arange(FRAMES)[:, None] / 8
    return scripted_trace(
        tmp_path_factory.mktemp("models") / "t.h5",
        position,
        groups=tuple("abcde"),
        bodies=BODIES,
        group=np.arange(10) % 5,
        radius=np.tile(RADIUS, 2),
        height=np.tile(HEIGHT, 2),
        states=("moving", "dead"),
        state=(np.arange(FRAMES)[:, None] >= DEATH) & (np.arange(10) < 5),
    )


@pytest.fixture(scope="module")
def stage(trace):
    export(trace, trace.with_suffix(".usd"), ids=range(7000, 7005))
    return open_stage(trace.with_suffix(".usd"))


def body(stage, agent, frame):
    instancer = instancer_of(stage)
    shape = instancer.GetPrototypesRel().GetTargets()[instancer.GetProtoIndicesAttr().Get(frame)[agent]]
    return moved(value(stage, f"{shape}.points"), instance_matrices(stage, frame)[agent])


def test_each_body_gets_its_own_model_and_a_strange_one_is_a_person(stage):
    names = value(stage, "/Crowd/Cues.crowdforge:characters")[value(stage, "/Crowd/Cues.primvars:character")]
    assert names.tolist() == [*BODIES[:4], "pedestrian"]
    for agent, name in enumerate(BODIES[:4]):
        assert len(body(stage, agent, 1)) == len(built_in(name).character.merged().vertices)
    assert problems(stage) == []


@pytest.mark.parametrize("agent", range(4))
def test_a_model_is_as_large_as_its_disc_allows(stage, agent):
    points = body(stage, agent, 1)
    fill = np.linalg.norm(points[:, :2], axis=1).max() / RADIUS[agent], points[:, 2].max() / HEIGHT[agent]
    assert max(fill) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("agent", range(4))
def test_a_dead_model_keels_over_and_stays(stage, agent):
    upright, down, later = (body(stage, agent, frame) for frame in (1, FRAMES - 10, FRAMES))
    highest = upright[:, 2].argmax()
    assert down[highest, 2] < 0.5 * upright[highest, 2]
    assert (down == later).all()


def test_wheels_roll_without_slipping(trace):
    with open_shot(trace, ids=[7005], heroes=1) as shot:
        hero, scale = next(shot.baked_heroes()), shot.scale[0]
        skeleton = shot.characters[0].skeleton
    axle = skeleton.names.index("front")
    _, y, _, w = hero.pose.rotation[:, axle].T
    rolled = np.ptp(2 * np.unwrap(np.arctan2(y, w))) * skeleton.rest.translation[axle, 2] * scale
    assert rolled == pytest.approx(np.ptp(hero.position[:, 0]), rel=0.01)


def test_heroes_in_usd_and_maya_and_rigid_models_in_maya_agree_with_the_instances(trace, stage, tmp_path):
    options = {"ids": range(7000, 7004), "frames": (FRAMES, FRAMES)}
    export(trace, tmp_path / "heroes.usd", heroes=4, **options)
    heroes = open_stage(tmp_path / "heroes.usd")
    heroes.SetEditTarget(heroes.GetSessionLayer())
    export(trace, tmp_path / "t.ma", up="z", hero_ids=[7001, 7002], **options)
    scene = MayaScene((tmp_path / "t.ma").read_text(encoding="utf-8"))
    for agent, hero in enumerate(heroes_of(heroes)):
        wanted = body(stage, agent, FRAMES)
        UsdSkel.BakeSkinning(UsdSkel.Root(hero))
        scale = hero.GetAttribute("xformOp:scale").Get()[0]
        assert value(heroes, f"{hero.GetPath()}/Body.points", FRAMES) * scale == pytest.approx(
            wanted, abs=1e-3
        )
        shapes = [s for s in scene.of_kind("mesh") if f"agent_{7000 + agent}" in s.name and "i" in s.inputs]
        found = np.vstack([scene.world_points(s, FRAMES) for s in shapes if "foam" not in s.name]) / 100
        assert KDTree(wanted).query(found)[0].max() < 0.002


def test_the_sides_of_a_battle_differ_in_colour(tmp_path):
    sides = {"groups": ("a", "b"), "bodies": ("robot", "robot"), "group": [0, 0, 1, 1]}
    with open_shot(scripted_trace(tmp_path / "t.h5", np.zeros((1, 4, 2)), **sides)) as shot:
        assert shot.colours["top"].argmax(axis=1).tolist() == [2, 2, 0, 0]


@pytest.mark.parametrize(("other", "floor"), [("boat", "set_water"), ("pedestrian", "set_floor")])
def test_the_floor_is_water_where_all_are_boats(tmp_path, other, floor):
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((1, 1, 2)), groups=("a", "b"), bodies=("boat", other))
    export(trace, tmp_path / "t.usd")
    stage = open_stage(tmp_path / "t.usd")
    material, _ = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath("/Crowd/Set/Floor")).ComputeBoundMaterial()
    assert material.GetPrim().GetName() == floor


def test_a_trace_with_too_few_bodies_is_damaged(tmp_path):
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((1, 1, 2)), groups=("a", "b"))
    with h5py.File(trace, "r+") as file:
        del file["groups/body"]
        file["groups/body"] = ["boat"]
    with pytest.raises(CrowdforgeError, match="damaged: there are 1 bodies for 2 groups"):
        export(trace, tmp_path / "t.usd")


@pytest.mark.parametrize("hand", [0, 1])
def test_a_trolley_stands_on_wheels_straight_under_its_handle(hand):
    points = hand_prop("trolley", hand).merged().vertices
    lowest = points[points[:, 2] < 0.001 - TROLLEY_M]
    assert lowest.mean(axis=0) == pytest.approx([0, 0, -TROLLEY_M], abs=1e-4)
    assert np.ptp(lowest[:, 1]) > 0.3
    assert points[:, 0].min() < -0.2 and points[:, 0].max() < 0.04


def test_a_phone_points_to_the_fingertips_with_its_screen_forward():
    phone = hand_prop("phone", 1)
    mesh = phone.merged()
    screen = mesh.vertices[mesh.faces[[phone.materials[index].glows for index in mesh.face_material]]]
    assert screen[..., 0].max() == mesh.vertices[:, 0].max()
    assert np.ptp(mesh.vertices, axis=0).argsort().tolist() == [0, 1, 2]
    assert mesh.vertices[:, 2].mean() < 0
