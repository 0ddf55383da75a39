"""The built-in figure's walk and actions, for a character that came without them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from crowdforge.characters import legs, quaternions
from crowdforge.characters.action import WAY_IN, WAY_OUT, Action
from crowdforge.characters.character import Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing import stands
from crowdforge.characters.importing.looping import gripping
from crowdforge.characters.importing.retargeting import Retargeter
from crowdforge.characters.keying import lying, resting
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.actions import SINK_M
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.mannequin.gaits import GAITS, gait_clip
from crowdforge.characters.skeleton import Skeleton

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
    """All but those that the character has its `own` of, and their ways in and out."""
    skeleton = character.skeleton
    retarget = Retargeter(SKELETON, stands.from_rest(SKELETON), skeleton)
    unwanted = {"dead", *(name + way for name in own for way in ("", WAY_IN, WAY_OUT))}
    for action in mannequin().actions:
        if action.name in unwanted:
            continue
        fps = (len(action.poses.rotation) - 1) / action.duration
        footed = action.joints is None and action.name != "fall"
        action = replace(action, poses=retarget(SKELETON.world(action.poses), fps, footed=footed))
        if action.joints is not None:
            taken = [joint for joint, (a, b, _) in retarget.leaders.items() if action.joints[[a, b]].any()]
            action = replace(action, joints=np.isin(range(len(skeleton.names)), taken))
        if action.name == "fall":
            action = resting(character, action, sink=retarget.scale * SINK_M)
        yield action
        if action.name == "fall" and "dead" not in own:
            yield lying(action)
