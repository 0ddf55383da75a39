"""Join one clip to the next by letting their difference die away, and so never through a third pose."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.skeleton import Pose

# A difference dies away about this fast, in radians and in metres a second, within these times.
TURNING_RAD_S, MOVING_M_S, DECAY_S = 2.5, 0.6, (0.3, 0.9)


def joined(
    pose: Pose, switches: NDArray, fps: float, under: Pose | None = None, sudden: NDArray | None = None
) -> Pose:
    """F × n poses, changed in place, with no jump at the frames that `switches` marks.

    If they are a layer over the poses `under`, whatever they have of those is left alone. A clip that is
    `sudden` there sets off at its own speed.
    """
    last = len(switches) - 1
    frame, agent = np.nonzero(switches[1:])
    # Where a frame is half as long as a join, guessing where the old clip was going would only overshoot.
    if not len(frame) or fps * DECAY_S[0] < 2:
        return pose
    frame += 1
    # The frames on either side, as far as they are of the same clip.
    earlier = np.where(switches[frame - 1, agent], frame - 1, np.maximum(frame - 2, 0))
    later = np.where(switches[np.minimum(frame + 1, last), agent], frame, np.minimum(frame + 1, last))
    around = np.array([earlier, frame - 1, frame, later]), agent
    values = pose.translation[around], quaternions.continuous(pose.rotation[around])
    sides = values[1][2]
    if under:
        beneath = under.rotation[around]
        beneath = beneath * np.copysign(1, quaternions.dot(beneath, values[1]))[..., None]
        values = values[0] - under.translation[around], values[1] - beneath
    # Where the old clip was going, less where the new one is; and likewise for how fast.
    gaps = [2 * old - older - new for older, old, new, _ in values]
    rates = [old - older - (newer - new) for older, old, new, newer in values]
    if sudden is not None:
        eases = ~sudden[frame, agent, None, None]
        rates = [rate * eases for rate in rates]
    far, turned = (quaternions.length(gap).max(axis=1) for gap in gaps)
    lengths = np.ceil(
        np.clip(np.maximum(far / MOVING_M_S, 2 * turned / TURNING_RAD_S), *DECAY_S) * fps
    ).astype(int)

    switch = np.repeat(np.arange(len(frame)), kept := np.minimum(lengths, last + 1 - frame))
    age = np.arange(len(switch)) - np.repeat(np.cumsum(kept) - kept, kept)
    share, rows = (age / lengths[switch])[:, None, None], (frame[switch] + age, agent[switch])
    # The difference in speed dies sooner, or a limb that was swinging would be flung far.
    carried = age[:, None, None] * (1 - np.minimum(age / (DECAY_S[0] * fps), 1))[:, None, None] ** 2
    shifts = [
        gap[switch] * (1 - share) ** 2 * (1 + 2 * share) + rate[switch] * carried
        for gap, rate in zip(gaps, rates, strict=True)
    ]
    # A quaternion's sign is arbitrary, so its shift takes the sign of the one that it is added to.
    signs = np.copysign(1, quaternions.dot(pose.rotation[rows], sides[switch]))
    np.add.at(pose.translation, rows, shifts[0])
    np.add.at(pose.rotation, rows, shifts[1] * signs[..., None])
    pose.rotation[rows] = quaternions.unit(pose.rotation[rows])
    return pose
