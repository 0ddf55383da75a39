"""A thing that is carried has its own pose, and the arm goes to that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters import legs
from crowdforge.characters.holding import Carry, Grip
from crowdforge.characters.quaternions import X, Y, Z, about, inverse, length, multiply, rotate
from crowdforge.characters.skeleton import Pose, Skeleton


class _Hold(NamedTuple):
    wrist: tuple[float, float, float]  # from the shoulder, in arms: ahead, outward and up
    swing: float  # the share that it keeps of the free arm's
    seated: tuple[float, float, float]  # the wrist of one who sits


# A sitter has a case on its lap, and a trolley upright beside its knee.
HOLDS = {
    "hang": _Hold((0.0, 0.17, -0.96), 0.3, (0.55, -0.2, 0.03)),
    "roll": _Hold((-0.3, 0.2, -0.9), 0.06, (0.9, 0.32, 0.0)),
    "raise": _Hold((0.46, -0.14, -0.42), 0.04, (0.46, -0.14, -0.42)),
}
# A phone leans back toward the face by this much, from hanging.
RAISED_RAD = np.radians(-125)


def carried(
    skeleton: Skeleton,
    pose: Pose,
    hands: Sequence[tuple[Grip, Carry | None]],
    weights: NDArray,
    slope: ArrayLike,
    seated: NDArray,
) -> Pose:
    """`hands` are the left and the right, and `weights` (… × 2) how far each is free to carry.

    `seated` goes from 0 for one who stands to 1 for one who sits.
    """
    for side, (grip, carry) in enumerate(hands):
        if carry and weights[..., side].any():
            pose = pose.mix(_carrying(skeleton, pose, side, grip, carry, slope, seated), weights[..., side])
    return pose


def _carrying(
    skeleton: Skeleton, pose: Pose, side: int, grip: Grip, carry: Carry, slope: ArrayLike, seated: NDArray
) -> Pose:
    joints, hold = np.array([skeleton.arms[side]]), HOLDS[carry.manner]
    arm = length(np.diff(skeleton.located(skeleton.rest, joints[0]).translation, axis=0)).sum()
    shoulder, _, free = np.moveaxis(skeleton.located(pose, joints[0]).translation, -2, 0)
    place = hold.wrist + seated[..., None] * np.subtract(hold.seated, hold.wrist)
    wrist = shoulder + arm * place * (1, 1 - 2 * side, 1) + hold.swing * (free - shoulder) * X
    fist = rotate(
        inverse(grip.offset.rotation), grip.offset.translation
    )  # from the wrist, in the prop's axes
    pitch = np.full(wrist.shape[:-1], RAISED_RAD * (carry.manner == "raise"))
    if carry.manner == "roll":
        # Its foot is on the ground behind. If it is too short for that, it hangs.
        foot, incline = fist - carry.length * grip.scale * Z, np.arctan(slope)
        wrist[..., 2] += seated * (np.hypot(foot[0], foot[2]) - wrist[..., 2])
        above = (wrist[..., 2] - wrist[..., 0] * np.tan(incline)) * np.cos(incline)
        pitch = (
            np.arccos(np.clip(above / np.hypot(foot[0], foot[2]), -1, 1))
            - incline
            + np.arctan2(foot[0], -foot[2])
        )
    across = about(Z, seated * (carry.manner == "hang") * (side - 0.5) * np.pi)
    turn = multiply(across, multiply(about(Y, pitch), inverse(grip.offset.rotation)))
    return legs.reach_with(skeleton, pose, joints, wrist[..., None, :], turn[..., None, :], -X)
