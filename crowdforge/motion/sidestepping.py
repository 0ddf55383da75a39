"""Steps to the side, made from steps on the spot: one foot goes out, and the other closes up."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from crowdforge.characters import legs
from crowdforge.characters.quaternions import Y
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.blend_space import STEP_SWING
from crowdforge.motion.travel import Travel

LONGEST_STRIDE, QUICKEST_HZ = 0.52, 1.7  # the first in legs
# Steps come to be sidesteps between these speeds, in m/s: that to the side, less so many times that ahead.
SIDLING_M_S, AHEAD = (0.03, 0.13), 1.5
# Each foot keeps this share of a stride further out, so that they never cross.
SPREAD = 0.23
# Sidling is kept up if it lasts this long, at this stride. Its start and its stop take this long more, each.
KEPT_UP_S, KEPT_UP_STRIDE, EASING_S = 1.2, 0.15, 0.8


def sidling(skeleton: Skeleton, travel: Travel, cadence: NDArray) -> tuple[NDArray, NDArray]:
    """`Cues.side`, and the cadence that it needs, from that of an agent's shortest steps ahead."""
    if not skeleton.legs:
        return np.zeros(cadence.shape), cadence
    share = np.interp(abs(travel.aside) - AHEAD * abs(travel.forward), SIDLING_M_S, (0, 1))
    speed = share * travel.aside / legs.mean_length(skeleton)
    cadence = np.maximum(cadence, np.minimum(abs(speed) / LONGEST_STRIDE, QUICKEST_HZ))
    return (speed / cadence).clip(-LONGEST_STRIDE, LONGEST_STRIDE), cadence


def kept_up(side: NDArray, fps: float) -> NDArray:
    """F × n: where an agent edges along, and does not just take a step aside."""
    if not side.any():
        return side != 0
    steady = minimum_filter1d(abs(side) > KEPT_UP_STRIDE, 2 * round(KEPT_UP_S * fps / 2) + 1, axis=0)
    return maximum_filter1d(steady, 2 * round((KEPT_UP_S / 2 + EASING_S) * fps) + 1, axis=0)


def sidestepped(skeleton: Skeleton, pose: Pose, phase: NDArray, side: NDArray) -> Pose:
    """The poses of a gait, which are changed in place."""
    if not (rows := side != 0).any():
        return pose
    own, stride = pose.take(rows), side[rows, None] * legs.mean_length(skeleton)
    since = (phase[rows, None] + [0, 0.5]) % 1  # each foot landed
    swing = ((since - 1) / STEP_SWING + 1).clip(0)
    aside = stride * ((1 - STEP_SWING) / 2 - since + swing**2 * (3 - 2 * swing)) + SPREAD * abs(stride) * [
        1,
        -1,
    ]
    at, turned = legs.ankle_poses(skeleton, own)
    before, after = (
        np.minimum(legs.headroom(skeleton, own, each, stretch=0.998), 0)
        for each in (at, at + aside[..., None] * Y)
    )
    own = legs.raised(skeleton, own, np.minimum(after - before, 0))
    pose.translation[rows], pose.rotation[rows] = legs.reach(skeleton, own, at + aside[..., None] * Y, turned)
    return pose
