"""Inverse kinematics: bend the legs so that the feet stand where they are wanted, or an arm likewise."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.quaternions import X, between, dot, inverse, length, multiply, rotate, unit
from crowdforge.characters.skeleton import Pose, Skeleton

# A straight leg has no bend to keep, so knees lean forward by this share of the leg's length.
KNEE_BIAS = 0.01


def reach(skeleton: Skeleton, pose: Pose, ankles: NDArray, feet: NDArray | None = None) -> Pose:
    """The poses with the ankles at `ankles` (… × 2 × 3), or as near as the legs get.

    `feet` (… × 2 × 4) turns the ankles, in character space. Without it they keep the way they point.
    """
    limbs = np.array([leg[:3] for leg in skeleton.legs])
    return reach_with(skeleton, pose, limbs, ankles, feet, None)


def reach_with(
    skeleton: Skeleton, pose: Pose, limbs: NDArray, ends: NDArray, turns: NDArray | None, bend: NDArray | None
) -> Pose:
    """For L × 3 joints of limbs, and … × L places and turns of their ends.

    Straight ones go to `bend`. With none they are legs, whose knees never bend backward.
    """
    at, turned = skeleton.located(pose, limbs)
    hip, knee, ankle = (at[..., joint, :] for joint in range(3))
    lean = KNEE_BIAS * (length(knee - hip) + length(ankle - knee))[..., None] * (X if bend is None else bend)
    if bend is None:
        # A join can overshoot a straight leg, and bending it further that way would fold it backward.
        front, line = rotate(turned[..., 0, :], _thigh_fronts(skeleton)), unit(ankle - hip)
        apex = knee - hip - line * dot(knee - hip, line)[..., None]
        lean = lean - 2 * np.minimum(dot(apex, front), 0)[..., None] * front
    new_knee, new_ankle = _bend(hip, knee, ankle, ends, lean)
    thigh = between(knee - hip, new_knee - hip)
    shin = multiply(between(rotate(thigh, ankle - knee), new_ankle - new_knee), thigh)
    changes = (
        multiply(thigh, turned[..., 0, :]),
        multiply(multiply(inverse(thigh), shin), turned[..., 1, :]),
        multiply(inverse(shin), turned[..., 2, :] if turns is None else turns),
    )
    rotation = np.array(pose.rotation, float)
    for joint, (own, change) in enumerate(zip(limbs.T, changes, strict=True)):
        rotation[..., own, :] = multiply(
            rotation[..., own, :], multiply(inverse(turned[..., joint, :]), change)
        )
    return Pose(pose.translation, rotation)


def headroom(skeleton: Skeleton, pose: Pose, ankles: NDArray, *, stretch: float | NDArray) -> NDArray:
    """How far the body can rise until a leg spans `stretch` of its length; negative if it must sink."""
    hips = [leg.hip for leg in skeleton.legs]
    down = skeleton.located(pose, hips).translation - ankles
    spare = (stretch * leg_lengths(skeleton)) ** 2 - (down[..., :2] ** 2).sum(axis=-1)
    return (np.sqrt(np.maximum(spare, 0)) - down[..., 2]).min(axis=-1)


def raised(skeleton: Skeleton, pose: Pose, rise: ArrayLike) -> Pose:
    """The whole body higher by `rise` metres, one for each pose."""
    translation = np.array(pose.translation, float)
    translation[..., skeleton.roots, 2] += np.asarray(rise)[..., None]
    return Pose(translation, pose.rotation)


def ankle_poses(skeleton: Skeleton, pose: Pose) -> Pose:
    """… × 2, in character space."""
    return skeleton.located(pose, [leg.ankle for leg in skeleton.legs])


@lru_cache(maxsize=64)
def leg_lengths(skeleton: Skeleton) -> NDArray:
    """2: from hip to ankle, with the knee straight."""
    joints = skeleton.world(skeleton.rest).translation[np.array([leg[:3] for leg in skeleton.legs])]
    return np.linalg.norm(np.diff(joints, axis=1), axis=-1).sum(axis=1)


@lru_cache(maxsize=64)
def _thigh_fronts(skeleton: Skeleton) -> NDArray:
    """2 × 3, in each thigh's own axes."""
    return rotate(inverse(skeleton.world(skeleton.rest).rotation[[leg.hip for leg in skeleton.legs]]), X)


def mean_length(skeleton: Skeleton) -> float:
    return float(leg_lengths(skeleton).mean())


def _bend(
    hip: NDArray, knee: NDArray, ankle: NDArray, target: NDArray, lean: NDArray
) -> tuple[NDArray, NDArray]:
    """Where knee and ankle go, with the knee still pointing the way it did."""
    thigh, shin, wanted = (length(each)[..., None] for each in (knee - hip, ankle - knee, target - hip))
    span = np.clip(wanted, np.abs(thigh - shin) + 1e-6, thigh + shin)
    was, now = unit(ankle - hip), unit(target - hip)
    pointing = knee - hip + lean
    outward = rotate(between(was, now), unit(pointing - was * dot(pointing, was)[..., None]))
    along = (span**2 + thigh**2 - shin**2) / (2 * span)
    return hip + along * now + np.sqrt(np.maximum(thigh**2 - along**2, 0)) * outward, hip + span * now
