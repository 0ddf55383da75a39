"""The built-in figure's walk and actions, for a character that came without them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from crowdforge.characters import legs, quaternions
from crowdforge.characters.action import Action
from crowdforge.characters.character import Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing import anatomy
from crowdforge.characters.importing.clothing import likeness
from crowdforge.characters.importing.fitting import to_local
from crowdforge.characters.importing.looping import gripping
from crowdforge.characters.keying import lying, resting
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.actions import SINK_M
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
    arms = anatomy.find_arms(skeleton.parents, skeleton.legs, skeleton.world(standing.poses).translation)
    for sign, (shoulder, _, _) in zip((1, -1), arms, strict=False):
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


def borrow_actions(character: Character, clips: Sequence[Clip], but: Collection[str]) -> Iterator[Action]:
    """Each of the character's joints turns as its twin in the figure does. The rest follow their parents."""
    skeleton = character.skeleton
    stand, twins, size = likeness(skeleton, clips)
    roots = np.flatnonzero(skeleton.roots)
    leaders = dict.fromkeys(roots.tolist(), 0) | {joint: twin for twin, joint in sorted(twins.items())}
    followed = [
        next(leaders[up] for up in reversed(anatomy.lineage(skeleton.parents, joint)) if up in leaders)
        for joint in range(len(skeleton.names))
    ]
    offsets = to_local(skeleton.parents, stand).translation
    for action in mannequin().actions:
        if action.name in but or action.name == "dead":
            continue
        at, turned = SKELETON.world(action.poses)
        rotation = quaternions.multiply(turned[:, followed], stand.rotation)
        translation = np.tile(offsets, (len(at), 1, 1))
        poses = Pose(translation, to_local(skeleton.parents, Pose(translation, rotation)).rotation)
        wanted = size * anatomy.hips(at, SKELETON.legs)
        got = anatomy.hips(skeleton.world(poses).translation, skeleton.legs)
        poses.translation[:, roots] += (wanted - got)[:, None]
        if action.joints is not None:
            taken = [joint for joint, twin in leaders.items() if action.joints[twin]]
            yield replace(action, poses=poses, joints=np.isin(range(len(followed)), taken))
            continue
        fall = resting(character, replace(action, poses=poses), sink=size * SINK_M)
        yield fall
        if "dead" not in but:
            yield lying(fall)
