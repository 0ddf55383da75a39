"""How a level gait is fitted to a slope or a flight of stairs. F counts frames and n agents."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.quaternions import Y, about, multiply, rotate
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.travel import Travel

# Feet land further up a slope by this many legs for each unit of its rise over run, and by at most this many.
# Otherwise the lower foot would be out of reach, and the hips would sink for it.
UPHILL_LEGS, MOST_UPHILL_LEGS = 0.85, 0.17
# Going down it is less, or both feet would at times be behind the body.
MOST_DESCENDING_LEGS = 0.09
# One who climbs leans over those feet, likewise.
LEAN_RAD, MOST_LEAN_RAD = 0.5, 0.2
# Between these speeds, steps come to be long enough to need either.
STRIDING_M_S = (0.15, 0.6)


def further_uphill(skeleton: Skeleton, travel: Travel) -> NDArray:
    """F × n: where a foot lands, from where it would on the level; complex, in the character's plan."""
    wanted = UPHILL_LEGS * _felt_slope(travel)
    most = np.where(travel.slope > 0, MOST_UPHILL_LEGS, MOST_DESCENDING_LEGS)
    return legs.mean_length(skeleton) * wanted / np.maximum(abs(wanted) / most, 1)


def leaned(skeleton: Skeleton, pose: Pose, travel: Travel) -> Pose:
    """The whole body, about its hips. The legs are left to be put right."""
    turn = about(Y, np.clip(LEAN_RAD * _felt_slope(travel).real, 0, MOST_LEAN_RAD))[..., None, :]
    hips = skeleton.located(pose, [leg.hip for leg in skeleton.legs]).translation.mean(axis=-2, keepdims=True)
    translation, rotation, roots = np.array(pose.translation), np.array(pose.rotation), skeleton.roots
    translation[..., roots, :] = hips + rotate(turn, translation[..., roots, :] - hips)
    rotation[..., roots, :] = multiply(turn, rotation[..., roots, :])
    return Pose(translation, rotation)


def _felt_slope(travel: Travel) -> NDArray:
    return travel.uphill * np.interp(np.hypot(travel.forward, travel.aside), STRIDING_M_S, (0, 1))
