"""The standard stand: a skeleton posed as the built-in figure is at rest.

Two skeletons in this pose look alike, whatever their joints' axes. So a joint's turn away from it means the
same on both, which is what retargeting carries across. Poses here are in character space.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.importing import anatomy
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.quaternions import Y, Z, about, between, inverse, multiply, rotate, unit
from crowdforge.characters.skeleton import Leg, Pose, Skeleton

FIGURE = SKELETON.world(SKELETON.rest).translation
# A limb that is bent less than this does not show which way it hinges.
CLEAR_BEND = np.sin(np.radians(14))
# A rest pose is trusted over the motion's hinges, unless they are this far apart.
WRONG_HINGE = np.radians(60)
# In a modelled rest pose, the trunk leans less than this, and the two sides differ by under so many legs.
UPRIGHT, SYMMETRY = np.cos(np.radians(35)), 0.12
ERECT_HIPS = 0.8  # legs above the lower ankle
FLAT_SHARE = 0.12  # of a take's frames, in which a foot surely lies flat


@lru_cache(maxsize=16)
def from_rest(skeleton: Skeleton) -> Pose:
    rest = skeleton.world(skeleton.rest)
    return hinged(
        skeleton, _straightened(skeleton, rest), Pose(rest.translation[None], rest.rotation[None]), beyond=0
    )


def from_motion(skeleton: Skeleton, takes: Sequence[Pose]) -> Pose:
    """For a capture, whose own rest pose is often no pose at all. A walk evens out to a square stand."""
    frames = erect_frames(skeleton, takes)
    stand = skeleton.world(anatomy.to_local(skeleton.parents, frames).mean())
    if skeleton.arms:
        _swing(skeleton, stand, 0, between(_trunk(skeleton, stand.translation), Z))
    stand = hinged(skeleton, _straightened(skeleton, stand), frames, beyond=0)
    return flat_footed(skeleton, stand, takes)


def resting_in(skeleton: Skeleton, stand: Pose) -> Skeleton:
    return replace(skeleton, rest=anatomy.to_local(skeleton.parents, stand))


def is_modelled(skeleton: Skeleton) -> bool:
    """Whether its rest pose is a T, an A or the like, and not a heap of bones or a moment of a walk."""
    at = skeleton.world(skeleton.rest).translation
    at = (at - anatomy.hips(at, skeleton.legs)) / legs.mean_length(skeleton)
    left, right = (
        at[[*leg[:3], *(skeleton.arms[side] if skeleton.arms else ())]]
        for side, leg in enumerate(skeleton.legs)
    )
    if np.abs(left - right * [1, -1, 1]).max() > SYMMETRY or left[2, 2] > -ERECT_HIPS:
        return False
    if any(at[leg.foot[-1], 0] < at[leg.ankle, 0] - SYMMETRY for leg in skeleton.legs):
        return False
    return not skeleton.arms or bool(left[3, 1] > 0 and unit(_trunk(skeleton, at))[2] > UPRIGHT)


def erect_frames(skeleton: Skeleton, takes: Sequence[Pose]) -> Pose:
    """Some hundreds of the frames that are on their feet, each over the origin and facing +X."""
    at, turned = map(np.concatenate, zip(*(_erect(skeleton, take) for take in takes), strict=True))
    if not len(at):
        at, turned = takes[0].take(slice(1))
    at, turned = Pose(at, turned).take(slice(None, None, 1 + len(at) // 400))
    undo = about(Z, -anatomy.facing(at, skeleton.legs))[:, None]
    return Pose(rotate(undo, at - anatomy.hips(at, skeleton.legs)[:, None]), multiply(undo, turned))


def hinged(skeleton: Skeleton, stand: Pose, frames: Pose, *, beyond: float) -> Pose:
    """With limbs rolled so that knees bend back and elbows forward, where `frames` show them to be off."""
    stand = Pose(stand.translation.copy(), stand.rotation.copy())
    limbs = [(leg[:3], Y, leg.ankle) for leg in skeleton.legs] + [(a, -Y, a.elbow) for a in skeleton.arms]
    for (top, middle, end), wanted, unmoved in limbs:
        upper, lower = np.moveaxis(unit(np.diff(frames.translation[:, [top, middle, end]], axis=1)), 1, 0)
        # Each bone may be rolled its own way. The forearm is left, since it turns with the hand.
        for joint, child in [(top, middle), (middle, end)][: 1 + (unmoved == end)]:
            back = multiply(stand.rotation[joint], inverse(frames.rotation[:, joint]))
            hinge = rotate(back, np.cross(upper, lower)).mean(0)
            axis = unit(stand.translation[child] - stand.translation[joint])
            angle = np.arctan2(
                np.cross(hinge, wanted) @ axis, hinge @ wanted - (hinge @ axis) * (wanted @ axis)
            )
            if np.linalg.norm(hinge) > CLEAR_BEND and abs(angle) > beyond:
                _swing(skeleton, stand, joint, about(axis, angle), but=child)
    return stand


def flat_footed(skeleton: Skeleton, stand: Pose, takes: Sequence[Pose]) -> Pose:
    """With each foot as it lies on the floor in the takes: where its ankle is lowest and it turns least."""
    stand = Pose(stand.translation.copy(), stand.rotation.copy())
    erect = [frames for take in takes if len((frames := _erect(skeleton, take)).rotation)]
    for leg in skeleton.legs if erect else ():
        flat = []
        for at, turned in erect:
            spin = -np.abs(np.vecdot(turned[:, leg.ankle], np.roll(turned[:, leg.ankle], 2, axis=0)))
            ranks = sum(np.argsort(np.argsort(each)) for each in (spin, at[:, leg.ankle, 2]))
            flat.append(turned[np.argsort(ranks)[: 1 + int(FLAT_SHARE * len(at))]][:, leg.foot])
        ups = np.median(rotate(inverse(np.concatenate(flat)), Z), axis=0)
        for joint, up in zip(leg.foot, ups, strict=True):
            _swing(skeleton, stand, joint, between(rotate(stand.rotation[joint], up), Z))
        _point_ahead(skeleton, stand, leg)
    return stand


def ball(leg: Leg, at: NDArray) -> int | None:
    """The joint that the toes bend at, in a pose that faces +X."""
    least = 0.05 * np.linalg.norm(at[leg.hip] - at[leg.ankle])
    return next((toe for toe in leg.toes if at[toe, 0] - at[leg.ankle, 0] > least), None)


def _trunk(skeleton: Skeleton, at: NDArray) -> NDArray:
    return at[..., [arm.shoulder for arm in skeleton.arms], :].mean(-2) - anatomy.hips(at, skeleton.legs)


def _erect(skeleton: Skeleton, take: Pose) -> Pose:
    at = take.translation
    rise = anatomy.hips(at, skeleton.legs)[:, 2] - at[:, [leg.ankle for leg in skeleton.legs], 2].min(1)
    erect = rise > ERECT_HIPS * anatomy.leg_length(at, skeleton.legs)
    return take.take(erect & (unit(_trunk(skeleton, at))[:, 2] > UPRIGHT) if skeleton.arms else erect)


def _straightened(skeleton: Skeleton, pose: Pose) -> Pose:
    """Each limb swung the shortest way to hang as the figure's does. The feet stay level, and as high."""
    stand = Pose(pose.translation.copy(), pose.rotation.copy())
    at = stand.translation
    for limbs, models in ((skeleton.legs, SKELETON.legs), (skeleton.arms, SKELETON.arms)):
        for limb, model in zip(limbs, models, strict=False):
            joints = anatomy.three(limb)
            wanted = np.diff(FIGURE[list(model[:3])], axis=0)
            for joint, child, direction in zip(joints[:2], joints[1:], wanted, strict=True):
                _swing(skeleton, stand, joint, between(at[child] - at[joint], direction))
    ankles = [leg.ankle for leg in skeleton.legs]
    for leg in skeleton.legs:
        _swing(
            skeleton, stand, leg.ankle, multiply(pose.rotation[leg.ankle], inverse(stand.rotation[leg.ankle]))
        )
        _point_ahead(skeleton, stand, leg)
    at[:, 2] += (pose.translation - at)[ankles, 2].mean()
    return stand


def _point_ahead(skeleton: Skeleton, stand: Pose, leg: Leg) -> None:
    if (toe := ball(leg, stand.translation)) is not None:
        forward, aside, _ = stand.translation[toe] - stand.translation[leg.ankle]
        if forward > abs(aside):
            _swing(skeleton, stand, leg.ankle, about(Z, -np.arctan2(aside, forward)))


def _swing(skeleton: Skeleton, pose: Pose, joint: int, turn: NDArray, but: int | None = None) -> None:
    """Turn a joint and all below it, in place, except what hangs from `but`."""
    spared = [] if but is None else anatomy.below(skeleton.parents, but)
    family = [each for each in anatomy.below(skeleton.parents, joint) if each not in spared]
    at, turned = pose
    at[family] = at[joint] + rotate(turn, at[family] - at[joint])
    turned[family] = multiply(turn, turned[family])
