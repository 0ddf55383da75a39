"""A move to the left is also one to the right, so a set of captures goes twice as far."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.move import Move
from crowdforge.characters.quaternions import IDENTITY, continuous, inverse, length, multiply, rotate
from crowdforge.characters.skeleton import Pose, Skeleton

NO_TWIN = -1
# At rest, a joint is within this many legs of its twin's reflection.
SYMMETRY = 0.06
POINT, TURN = np.array([1, -1, 1]), np.array([-1, 1, -1, 1])


def mirrored(skeleton: Skeleton, moves: tuple[Move, ...]) -> tuple[Move, ...]:
    """None for a skeleton whose limbs are not modelled alike."""
    twins = _twins(skeleton)
    limbs = [list(limb[:3]) for pair in (skeleton.legs, skeleton.arms) for limb in pair]
    if any(list(twins[left]) != right for left, right in zip(limbs[::2], limbs[1::2], strict=True)):
        return ()
    return tuple(
        Move(
            move.name,
            _reflected(skeleton, move.poses, twins),
            move.path * [1, -1, -1],
            move.contacts[:, ::-1],
        )
        for move in moves
    )


def _twins(skeleton: Skeleton) -> NDArray:
    """J. A joint on the midline is its own."""
    at, parents = skeleton.world(skeleton.rest).translation, np.array(skeleton.parents)
    at = at - [0, at[[leg.hip for leg in skeleton.legs], 1].mean(), 0]
    # Two joints may lie at one place, as a twist joint and its limb do, so what hangs from each counts too.
    middles, counts = at.copy(), np.ones(len(at))
    for joint in reversed(np.flatnonzero(parents >= 0)):
        middles[parents[joint]] += middles[joint]
        counts[parents[joint]] += counts[joint]
    middles /= counts[:, None]
    twins = np.where(parents < 0, np.arange(len(at)), NO_TWIN)
    for joint in np.flatnonzero(parents >= 0):
        apart = length(at - at[joint] * POINT)
        near = (parents == twins[parents[joint]]) & (apart < SYMMETRY * legs.mean_length(skeleton))
        if twins[parents[joint]] != NO_TWIN and near.any():
            twins[joint] = np.where(near, apart + length(middles - middles[joint] * POINT), np.inf).argmin()
    return twins


def _reflected(skeleton: Skeleton, poses: Pose, twins: NDArray) -> Pose:
    """Each joint leaves its rest as its twin does, reflected. One with no twin does as before."""
    rest, parents = skeleton.rest, list(skeleton.parents)
    own = skeleton.world(rest).rotation
    above = np.vstack([own, IDENTITY])[parents]
    # In the character's axes, as they lie at rest.
    shift = rotate(above, poses.translation - rest.translation)[:, twins] * POINT
    turn = multiply(multiply(above, poses.rotation), inverse(own))[:, twins] * TURN
    paired = (twins != NO_TWIN)[:, None]
    return Pose(
        np.where(paired, rest.translation + rotate(inverse(above), shift), poses.translation),
        continuous(np.where(paired, multiply(inverse(above), multiply(turn, own)), poses.rotation)),
    )
