"""Inverse kinematics: bend the legs so that the feet stand where they are wanted."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.quaternions import X, between, inverse, multiply, rotate, unit
from crowdforge.characters.skeleton import Pose, Skeleton

# A straight leg has no bend to keep, so knees lean forward by this share of the leg's length.
KNEE_BIAS = 0.01


def reach(skeleton: Skeleton, pose: Pose, ankles: NDArray, feet: NDArray | None = None) -> Pose:
    """The poses with the ankles at `ankles` (… × 2 × 3), or as near as the legs get.

    `feet` (… × 2 × 4) turns the ankles, in character space. Without it they keep the way they point.
    """
    at, turned = skeleton.world(pose, only=[leg.ankle for leg in skeleton.legs])
    rotation = np.array(pose.rotation, float)
    for side, leg in enumerate(skeleton.legs):
        hip, knee, ankle = (at[..., joint, :] for joint in leg[:3])
        new_knee, new_ankle = _bend(hip, knee, ankle, ankles[..., side, :])
        thigh = between(knee - hip, new_knee - hip)
        shin = multiply(between(rotate(thigh, ankle - knee), new_ankle - new_knee), thigh)
        foot = turned[..., leg.ankle, :] if feet is None else feet[..., side, :]
        for joint, change in (
            (leg.hip, multiply(thigh, turned[..., leg.hip, :])),
            (leg.knee, multiply(multiply(inverse(thigh), shin), turned[..., leg.knee, :])),
            (leg.ankle, multiply(inverse(shin), foot)),
        ):
            local = multiply(inverse(turned[..., joint, :]), change)
            rotation[..., joint, :] = multiply(rotation[..., joint, :], local)
    return Pose(pose.translation, rotation)


def headroom(skeleton: Skeleton, pose: Pose, ankles: NDArray, *, stretch: float | NDArray) -> NDArray:
    """How far the body can rise until a leg spans `stretch` of its length; negative if it must sink."""
    hips = [leg.hip for leg in skeleton.legs]
    down = skeleton.world(pose, only=hips).translation[..., hips, :] - ankles
    spare = (stretch * leg_lengths(skeleton)) ** 2 - (down[..., :2] ** 2).sum(axis=-1)
    return (np.sqrt(np.maximum(spare, 0)) - down[..., 2]).min(axis=-1)


def raised(skeleton: Skeleton, pose: Pose, rise: ArrayLike) -> Pose:
    """The whole body higher by `rise` metres, one for each pose."""
    translation = np.array(pose.translation, float)
    translation[..., skeleton.roots, 2] += np.asarray(rise)[..., None]
    return Pose(translation, pose.rotation)


def ankle_poses(skeleton: Skeleton, pose: Pose) -> Pose:
    """… × 2, in character space."""
    ankles = [leg.ankle for leg in skeleton.legs]
    at, turned = skeleton.world(pose, only=ankles)
    return Pose(at[..., ankles, :], turned[..., ankles, :])


def leg_lengths(skeleton: Skeleton) -> NDArray:
    """2: from hip to ankle, with the knee straight."""
    joints = skeleton.world(skeleton.rest).translation[np.array([leg[:3] for leg in skeleton.legs])]
    return np.linalg.norm(np.diff(joints, axis=1), axis=-1).sum(axis=1)


def mean_length(skeleton: Skeleton) -> float:
    return float(leg_lengths(skeleton).mean())


def _bend(hip: NDArray, knee: NDArray, ankle: NDArray, target: NDArray) -> tuple[NDArray, NDArray]:
    """Where knee and ankle go, with the knee still pointing the way it did."""
    thigh, shin, wanted = (
        np.linalg.norm(span, axis=-1, keepdims=True) for span in (knee - hip, ankle - knee, target - hip)
    )
    length = np.clip(wanted, np.abs(thigh - shin) + 1e-6, thigh + shin)
    was, now = unit(ankle - hip), unit(target - hip)
    pointing = knee - hip + KNEE_BIAS * (thigh + shin) * X
    outward = rotate(between(was, now), unit(pointing - was * np.vecdot(pointing, was)[..., None]))
    along = (length**2 + thigh**2 - shin**2) / (2 * length)
    return hip + along * now + np.sqrt(np.maximum(thigh**2 - along**2, 0)) * outward, hip + length * now
