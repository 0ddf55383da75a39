"""Turn heads: ahead of a turn, and toward what each agent looks at. F counts frames and n agents."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.quaternions import X, Y, Z, about, inverse, length, multiply, rotate, unit
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.attention import Attention

# A head faces the way that its body will after this long, but at most this far round.
LEAD_S, MOST_LEAD_RAD = 0.3, np.radians(40)
# The chest takes this share of a turn of the head, and the joints of the neck the rest.
CHEST_SHARE = 0.25


def lead_of(heading: NDArray, fps: float) -> NDArray:
    """Radians to the left."""
    later = np.minimum(np.arange(len(heading)) + round(LEAD_S * fps), len(heading) - 1)
    return MOST_LEAD_RAD * np.tanh((heading[later] - heading) / MOST_LEAD_RAD)


def looking(skeleton: Skeleton, pose: Pose, lead: NDArray, attention: Attention, freedom: NDArray) -> Pose:
    """`freedom` is 0 where an action keeps the head as it is. The poses are changed in place."""
    if len(skeleton.neck) < 2:
        return pose
    rows = (freedom > 0) & ((attention.weight > 0) | (abs(lead) > 1e-3))
    chain, (yaw, pitch, weight) = list(skeleton.neck), (each[rows] for each in attention)
    turned = skeleton.located(pose.take(rows), chain).rotation
    rest = skeleton.located(skeleton.rest, chain[-1]).rotation
    x, y, z = rotate(turned[:, -1], rotate(inverse(rest), X)).T
    own_yaw, own_pitch = np.arctan2(y, x), np.arcsin(np.clip(z, -1, 1))
    yaw, pitch = yaw + (1 - weight) * (own_yaw + lead[rows]), pitch + (1 - weight) * own_pitch
    change = multiply(_facing(yaw, pitch), inverse(_facing(own_yaw, own_pitch)))
    angle = 2 * np.arctan2(length(change[:, :3]), change[:, 3]) * freedom[rows]
    shares = np.append(CHEST_SHARE, np.full(len(chain) - 1, (1 - CHEST_SHARE) / (len(chain) - 1)))
    # Parts of one turn share its axis, so each joint can take its part by itself.
    axes = rotate(inverse(turned), unit(change[:, None, :3]))
    own = (*(each[:, None] for each in np.nonzero(rows)), np.array(chain))
    pose.rotation[own] = multiply(pose.rotation[own], about(axes, angle[:, None] * shares))
    return pose


def _facing(yaw: NDArray, pitch: NDArray) -> NDArray:
    return multiply(about(Z, yaw), about(Y, -pitch))
