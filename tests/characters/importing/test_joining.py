import numpy as np
import pytest
from rigs import SKELETON, Saved, load, performed, write_bvh
from scripted import SHARED, needs_shared
from studio_rigs import RIGS

from crowdforge.characters import legs, quaternions
from crowdforge.characters.importing import anatomy
from crowdforge.characters.skeleton import Pose
from crowdforge.errors import CrowdforgeError


def sitting(depth, course=0.0, place=(0, 0, 0)):
    """The figure this far down onto a seat behind it, somewhere on the stage."""
    poses = Pose(*(np.repeat(part[None], len(depth), axis=0) for part in SKELETON.rest))
    ankles = legs.ankle_poses(SKELETON, poses)
    poses.translation[:, 0] += np.outer(depth, [-0.4, 0, -0.42]) - [0, 0, 0.005]
    poses = legs.reach(SKELETON, poses, *ankles)
    poses.translation[:, 0] += place
    return Saved(turn=quaternions.about(quaternions.Z, course)).pose(poses)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, down = tmp_path_factory.mktemp("sitting"), (1 - np.cos(np.linspace(0, np.pi, 40))) / 2
    write_bvh(folder / "walk.bvh", performed("walk"))
    write_bvh(folder / "down.bvh", sitting(down, 1.0, (3, 1, 0)))
    write_bvh(folder / "seated.bvh", sitting(np.ones(30), -2.0, (-1, 2, 0)))
    write_bvh(folder / "up.bvh", sitting(down[::-1], 2.5, (0, 5, 0)))
    RIGS["unreal"].write(folder / "unreal.glb", {})
    return folder


def ends(actor, name):
    """2 × J × 3: the joints as the action begins and as it ends."""
    action = next(action for action in actor.actions if action.name == name)
    return actor.character.skeleton.world(action.sample([0.0, 1.0])).translation


def assert_joined(actor, name, within):
    skeleton = actor.character.skeleton
    way_in, loop, way_out = (ends(actor, name + way) for way in ("_in", "", "_out"))
    body = [joint for leg in skeleton.legs for joint in leg[:3]]
    assert np.abs(way_in[1] - loop[0])[body].max() < within
    assert np.abs(loop[1] - way_out[0])[body].max() < within
    for standing in (way_in[0], way_out[1]):
        assert np.abs(anatomy.hips(standing, skeleton.legs)[:2]).max() < within
    assert anatomy.hips(loop[0], skeleton.legs)[0] < loop[0, skeleton.legs[0].ankle, 0] - 0.15


@pytest.mark.parametrize("keys", [{}, {"character": "unreal.glb"}])
def test_a_way_in_a_loop_and_a_way_out_join_wherever_they_were_captured(folder, keys):
    actions = {"perch": {"file": "seated.bvh", "in": "down.bvh", "out": "up.bvh"}}
    actor = load(folder, {"walk": "walk.bvh"}, actions=actions, **keys)
    assert_joined(actor, "perch", 0.02)
    found = {a.name: (a.plays, a.joints) for a in actor.actions if a.name.startswith("perch")}
    assert found == {"perch": ("loop", None), "perch_in": ("once", None), "perch_out": ("once", None)}


@pytest.mark.parametrize("rig", ["unreal", "ik feet"])
def test_a_studios_character_borrows_the_figures_sitting(folder, rig):
    actor = load(folder, {"walk": "walk.bvh"}, character=RIGS[rig].write(folder / "borrower.glb", {}))
    assert_joined(actor, "sit", 0.02)
    skeleton = actor.character.skeleton
    feet = legs.ankle_poses(skeleton, next(a for a in actor.actions if a.name == "sit_in").poses).translation
    assert np.ptp(feet, axis=0).max() < 0.03


def test_with_only_a_way_out_the_loop_is_where_that_starts(folder):
    actor = load(folder, {"walk": "walk.bvh"}, actions={"sit": {"file": "seated.bvh", "out": "up.bvh"}})
    assert np.abs(ends(actor, "sit")[1] - ends(actor, "sit_out")[0]).max() < 0.02
    assert "sit_in" not in {action.name for action in actor.actions}


def test_an_action_names_the_one_that_follows_it(folder):
    actor = load(folder, {"walk": "walk.bvh"}, actions={"bow": {"file": "down.bvh", "then": "Wave"}})
    assert [action.then for action in actor.actions if action.name == "bow"] == ["wave"]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (
            {"a": {"file": "up.bvh", "then": "wav"}},
            r'actions\.a\.then: no action named "wav". Did you mean "wave"',
        ),
        (
            {"a": {"file": "up.bvh", "then": "b"}, "b": {"file": "up.bvh", "then": "a"}},
            r"actions\.a\.then: a → b → a would never end",
        ),
        ({"a": {"file": "up.bvh", "in": "gone.bvh"}}, r"actions\.a\.in: .*gone\.bvh: there is no such file"),
        ({"a": {"file": "up.bvh", "out": {"plays": "loop"}}}, r"actions\.a\.out\.plays: unknown key"),
    ],
)
def test_a_mistake_in_how_actions_join_is_named(folder, actions, message):
    with pytest.raises(CrowdforgeError, match=message):
        load(folder, {"walk": "walk.bvh"}, actions=actions)


@needs_shared
def test_a_public_characters_own_sitting_joins(tmp_path):
    ways = {"in": {"animation": "Sitting_Enter"}, "out": {"animation": "Sitting_Exit"}}
    actor = load(
        tmp_path,
        {"walk": {"animation": "Walk_Loop"}},
        character=SHARED / "data/mocap/characters/AnimationLibrary_Godot_Standard.gltf",
        actions={"sit": {"animation": "Sitting_Idle_Loop", **ways}},
    )
    assert_joined(actor, "sit", 0.03)
