import numpy as np
import pytest
from rigs import SKELETON, Saved, joint_error, load, performed, write_bvh, write_gltf, write_usd
from scripted import SHARED, needs_shared
from studio_rigs import IK_FEET, RIGS, StudioRig

from crowdforge.characters import quaternions
from crowdforge.characters.clip_list import load_move
from crowdforge.characters.importing import looping
from crowdforge.characters.skeleton import Pose
from crowdforge.errors import CrowdforgeError

WALK = performed("walk", course=2.0)
AHEAD = performed("walk")
MOCAP = SHARED / "data" / "mocap"


def degrees(one, other):
    return np.degrees(2 * np.arccos(np.clip(np.abs(np.vecdot(one, other)), 0, 1)))


def skin_error(actor, rig, path):
    """The most degrees by which the flesh at any joint turns otherwise than if the rig were keyed itself."""
    skeleton = actor.character.skeleton
    move = load_move(skeleton, path)
    found, rest = (skeleton.world(pose).rotation for pose in (move.poses, skeleton.rest))
    wanted = quaternions.multiply(rig.world(AHEAD).rotation, quaternions.inverse(rig.bind().rotation))
    # A rig with no toes cannot show how they bend.
    toes = [toe for leg in skeleton.legs for toe in leg.toes]
    skinned = np.setdiff1d(actor.character.merged().joints[:, 0], toes)
    order = [rig.names.index(skeleton.names[joint]) for joint in skinned]
    return degrees(quaternions.multiply(found, quaternions.inverse(rest))[:, skinned], wanted[:, order]).max()


def directions(skeleton, poses):
    at = skeleton.world(poses).translation[:, [limb[:3] for limb in (*skeleton.legs, *skeleton.arms)]]
    return quaternions.unit(np.diff(at, axis=2))


@pytest.mark.parametrize(("character", "clip"), list(zip(RIGS, [*RIGS][1:] + [*RIGS][:1], strict=True)))
def test_any_rig_plays_the_walk_of_any_other(tmp_path, character, clip):
    figure = RIGS[character].write(tmp_path / "figure.glb", {})
    walk = RIGS[clip].write(tmp_path / "walk.glb", {"take": WALK})
    actor = load(tmp_path, {"walk": walk}, character=figure)
    skeleton, (gait,) = actor.character.skeleton, actor.clips
    assert skin_error(actor, RIGS[character], walk) < 10
    assert len(skeleton.arms) == 2 and skeleton.world(skeleton.rest).translation[skeleton.neck[-1], 2] > 1.4
    height = looping.clearance(skeleton, skeleton.world(gait.poses).translation)
    assert np.percentile(np.abs(height[gait.contacts]), 75) < 0.02


@pytest.mark.parametrize("name", ["rigify", "ik feet", "unreal"])
def test_a_rig_plays_its_own_walk_as_it_was_keyed(tmp_path, name):
    figure = RIGS[name].write(tmp_path / "figure.glb", {"walk": WALK})
    assert skin_error(load(tmp_path, {"walk": figure}), RIGS[name], figure) < 5


@pytest.mark.parametrize("character", ["mixamo", "unreal"])
@pytest.mark.parametrize("rest", ["first frame", "heap"])
def test_a_clip_whose_rest_pose_is_no_stand_still_plays(tmp_path, character, rest):
    class Unbound(StudioRig):
        def bind(self):
            pose = WALK.take(slice(1))
            if rest == "heap":
                turns = np.random.default_rng(0).normal(size=pose.rotation.shape)
                pose = Pose(pose.translation, quaternions.unit(turns))
            return self.world(pose).take(0)

    walk = Unbound(*RIGS["mixamo"]).write(tmp_path / "walk.glb", {"take": WALK}, skinned=False)
    actor = load(tmp_path, {"walk": walk}, character=RIGS[character].write(tmp_path / "figure.glb", {}))
    # On another rig, the hands' mean pose has to pass for their rest.
    assert skin_error(actor, RIGS[character], walk) < 15


def test_a_clip_with_no_skin_and_feet_that_are_ik_targets_walks_on_its_legs(tmp_path):
    walk = RIGS["ik feet"].write(tmp_path / "walk.glb", {"take": WALK}, skinned=False)
    skeleton = load(tmp_path, {"walk": walk}).character.skeleton
    assert [skeleton.names[joint] for joint in skeleton.legs[0][:3]] == ["UpperLeg.L", "LowerLeg.L", "Foot.L"]


def test_fingers_curl_on_a_rig_that_names_them_otherwise(tmp_path):
    skeleton = load(
        tmp_path, {"walk": RIGS["unreal"].write(tmp_path / "figure.glb", {"walk": WALK})}
    ).character.skeleton

    class Curled(StudioRig):
        def world(self, poses):
            at, turned = super().world(poses)
            knuckle, tip = (self.names.index(f"mixamorig:LeftHandIndex{n}") for n in (1, 2))
            if len(at) > 1:
                at[:, tip] = at[:, knuckle] + quaternions.rotate(turned[:, knuckle], [0, -0.03, 0])
            return Pose(at, turned)

    move = load_move(skeleton, Curled(*RIGS["mixamo"]).write(tmp_path / "fist.glb", {"take": WALK}))
    at = skeleton.world(move.poses).translation
    finger = at[:, skeleton.names.index("index_02_l")] - at[:, skeleton.names.index("index_01_l")]
    assert quaternions.unit(finger)[:, 1].max() < -0.9


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_bvh(folder / "a.bvh", WALK, Saved(unit=0.01)),
        lambda folder: write_gltf(folder / "a.glb", {"take": WALK}, Saved(unit=0.01), skinned=False),
        lambda folder: write_usd(
            folder / "a.usda", {"take": WALK}, Saved(turn=quaternions.IDENTITY), skinned=False
        ),
    ],
)
def test_a_character_plays_a_clip_from_a_file_with_other_axes_and_units(tmp_path, write):
    names = tuple(f"rig:{name}" for name in SKELETON.names)
    actor = load(
        tmp_path, {"walk": write(tmp_path)}, character=write_gltf(tmp_path / "figure.glb", {}, Saved(names))
    )
    assert joint_error(actor, actor.clips[0], "walk") < 0.03


@pytest.fixture
def puzzle(tmp_path):
    """Feet that hang from the root, in a rig whose names say nothing."""
    rig = StudioRig(IK_FEET, arms_out=0, nameless=True)
    named = dict(zip(rig.rows(), rig.names, strict=True))
    joints = {
        f"{side}_{part}": named[f"{name}.{side[0].upper()}"]
        for side in ("left", "right")
        for part, name in {"thigh": "UpperLeg", "shin": "LowerLeg", "foot": "Foot"}.items()
    }
    return rig, rig.write(tmp_path / "puzzle.glb", {"walk": WALK}), joints


def test_arms_are_never_taken_for_legs(tmp_path, puzzle):
    with pytest.raises(CrowdforgeError, match=r"clips\.walk: puzzle\.glb: .*`joints: \{left_thigh: NAME"):
        load(tmp_path, {"walk": puzzle[1]})


@pytest.mark.parametrize("where", ["list", "character", "clip"])
def test_the_joints_that_the_artist_names_settle_it(tmp_path, puzzle, where):
    rig, file, joints = puzzle
    mixamo = RIGS["mixamo"].write(tmp_path / "mixamo.glb", {"walk": WALK})
    if where == "clip":
        actor = load(tmp_path, {"walk": {"file": file, "joints": joints}}, character=mixamo)
        assert actor.clips[0].speed > 1
        return
    keys = {"character": file, "joints": joints}
    keys = keys if where == "list" else {"character": {"file": file, "joints": joints}}
    assert skin_error(load(tmp_path, {"walk": mixamo}, **keys), rig, mixamo) < 10


@pytest.mark.parametrize(
    ("joints", "message"),
    [
        ({"left_thig": "left_thigh"}, r'joints\.left_thig: .*Did you mean "left_thigh"'),
        ({"left_thigh": "left_tigh"}, r'joints\.left_thigh: no joint is named "left_tigh" in a\.bvh'),
        ({"left_thigh": "head", "head": "head"}, r'a\.bvh: "head" is named for two parts'),
        (
            {"left_thigh": "left_foot", "left_shin": "left_shin", "left_foot": "left_thigh"},
            r'a\.bvh: "left_foot", "left_shin", "left_thigh" do not follow one another',
        ),
        ({"pelvis": "head"}, r'a\.bvh: "head" is not at the hips'),
        ({"head": []}, r"joints\.head: is an empty list"),
        ({"chest": "left_shin"}, r'a\.bvh: "left_shin" is in a limb'),
    ],
)
def test_a_mistake_in_the_joints_is_named(tmp_path, joints, message):
    with pytest.raises(CrowdforgeError, match=message):
        load(tmp_path, {"walk": write_bvh(tmp_path / "a.bvh", WALK)}, joints=joints)


@needs_shared
@pytest.mark.parametrize(
    "character", ["AnimationLibrary_Godot_Standard.gltf", "CesiumMan.glb", "KayKit_Rogue.glb"]
)
@pytest.mark.parametrize("take", ["accad/Male1_B3_Walk.bvh", "cmu/16_15.bvh", "cmu_cgspeed/02_01.bvh"])
def test_public_characters_follow_public_captures_within_ten_degrees(tmp_path, character, take):
    performer = load(tmp_path, {"walk": MOCAP / take}).character.skeleton
    skeleton = load(
        tmp_path, {"walk": MOCAP / take}, character=MOCAP / "characters" / character
    ).character.skeleton
    move, wanted = (load_move(each, MOCAP / take) for each in (skeleton, performer))
    agreement = np.vecdot(directions(skeleton, move.poses), directions(performer, wanted.poses))
    assert agreement.min() > np.cos(np.radians(10))
    height = looping.clearance(skeleton, skeleton.world(move.poses).translation)[move.contacts]
    assert np.percentile(np.abs(height), 90) < 0.02
