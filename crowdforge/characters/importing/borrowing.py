"""The built-in figure's walk and actions, for a character that came without them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from crowdforge.characters import legs, quaternions
from crowdforge.characters.action import IN_A_FIGHT, Action
from crowdforge.characters.character import Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing import stands
from crowdforge.characters.importing.looping import gripping
from crowdforge.characters.importing.retargeting import Retargeter
from crowdforge.characters.keying import POSES_PER_S, resting
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.mannequin.gaits import GAITS, gait_clip
from crowdforge.characters.skeleton import Pose, Skeleton

ARM_SWING_RADIANS = 0.3


def borrow_walk(skeleton: Skeleton, standing: Clip) -> Clip:
    """The built-in figure's footsteps, at this skeleton's size, under the stand's upper body."""
    walk = gait_clip("walk", GAITS["walk"])
    count = len(walk.contacts)
    size = legs.mean_length(skeleton) / legs.mean_length(SKELETON)
    poses = standing.poses.take(np.zeros(count, int))
    at, turned = skeleton.world(poses)

    left_ahead = np.cos(2 * np.pi * np.arange(count) / count)
    for sign, (shoulder, _, _) in zip((1, -1), skeleton.arms, strict=False):
        axis = quaternions.rotate(quaternions.inverse(turned[0, shoulder]), quaternions.Y)
        swing = quaternions.about(axis, sign * ARM_SWING_RADIANS * left_ahead)
        poses.rotation[:, shoulder] = quaternions.multiply(poses.rotation[:, shoulder], swing)

    steps, stood = legs.ankle_poses(SKELETON, walk.poses), legs.ankle_poses(skeleton, poses)
    ankles = size * (steps.translation - legs.ankle_poses(SKELETON, SKELETON.rest).translation)
    ankles[..., :2] += at[:, [leg.hip for leg in skeleton.legs], :2]
    ankles[..., 2] += stood.translation[..., 2]
    poses = legs.raised(skeleton, poses, min(0, legs.headroom(skeleton, poses, ankles, stretch=1.03).min()))
    poses = legs.reach(skeleton, poses, ankles, quaternions.multiply(steps.rotation, stood.rotation))
    # As with a pendulum, longer legs swing more slowly.
    walk = Clip(walk.name, poses, walk.cycle * size**0.5, walk.speed * size**0.5, walk.contacts)
    return gripping(skeleton, walk)


def borrow_actions(character: Character, own: Collection[str]) -> Iterator[Action]:
    """All but those that the character has its `own` of, with their ways and their seated forms."""
    skeleton = character.skeleton
    retarget = Retargeter(SKELETON, stands.from_rest(SKELETON), skeleton)
    kept = {*own, *(name for name, usual in IN_A_FIGHT.items() if usual in own), *["dead"] * ("fall" in own)}
    wanted = [each for each in mannequin().actions if not {each.name, each.stem} & kept]
    for action in (each for each in wanted if each.is_base):
        fps, lies = (len(action.poses.rotation) - 1) / action.duration, action.limp or action.name == "get_up"
        action = replace(action, poses=retarget(SKELETON.world(action.poses), fps, footed=not lies))
        yield resting(character, action, sink=0) if lies else action

    # No pose of the others depends on the one before, so they are done together, which is far quicker.
    others = [each for each in wanted if not each.is_base]
    counts = [len(each.poses.rotation) for each in others]
    world = SKELETON.world(Pose(*map(np.concatenate, zip(*(each.poses for each in others), strict=True))))
    poses = retarget(world, POSES_PER_S, footed=False)
    if (seated := np.repeat([each.is_seated_form for each in others], counts)).any():
        poses.translation[seated], poses.rotation[seated] = _on_its_feet(
            retarget, poses.take(seated), world.take(seated)
        )
    for action, stop, count in zip(others, np.cumsum(counts), counts, strict=True):
        joints = action.joints
        if joints is not None:
            taken = [joint for joint, (a, b, _) in retarget.leaders.items() if joints[a] or joints[b]]
            joints = np.isin(range(len(skeleton.names)), taken)
        yield replace(action, poses=poses.take(slice(stop - count, stop)), joints=joints)


def _on_its_feet(retarget: Retargeter, poses: Pose, theirs: Pose) -> Pose:
    """With the ankles where the figure has its own, but at their own height and breadth."""
    own, figure = ([leg.ankle for leg in each.legs] for each in (retarget.target, SKELETON))
    gap = (retarget.own.translation[own] - retarget.theirs.translation[figure]) * [0, 1, 1]
    poses = legs.raised(retarget.target, poses, gap[:, 2].mean())
    return legs.reach(retarget.target, poses, retarget.scale * theirs.translation[:, figure] + gap)
