"""Hold planted feet still on the ground, whatever the body above them does.

Each stance is corrected about its middle, where the clip is left as it is, and a foot in the air eases
from one correction to the next. F counts frames.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from crowdforge.characters import legs
from crowdforge.characters.quaternions import Z, about, multiply, rotate
from crowdforge.characters.skeleton import Pose, Skeleton

# A foot that would be left further than this from where its clip has it is dragged along instead.
LEASH_LEG_LENGTHS = 0.35
LEASH_RADIANS = 0.8
# The hips sink for a leg that cannot reach, over about this long and by at most this much.
SINK_S = 0.2
SINK_LEG_LENGTHS = 0.2
# A knee snaps as it nears straight, so no leg is pulled past this share of its length, or past the clip's.
STRETCH = 0.985
# The least that a first step from standing takes, and how high it goes.
FIRST_STEP_S = 0.33
FIRST_STEP_LEG_LENGTHS = 0.04
# Where a sole is tried on the steps, from heel to tip: 0 is under the ankle and 1 under the toe joint.
SOLE = np.array([-0.4, 0.5, 1.4])
# The body follows its feet onto the steps over about this long, which is two paces.
CLIMB_S = 1.0


def lock_feet(
    skeleton: Skeleton,
    pose: Pose,
    planted: NDArray,
    position: NDArray,
    heading: NDArray,
    fps: float,
    rise: Callable[[NDArray], NDArray] | None = None,
) -> Pose:
    """`planted` is F × 2. `position` (F × 3) is the agent's, divided by its scale.

    `rise` tells, in the same units, how far the set's surface lies above points at the agent's height.
    """
    at, turned = skeleton.world(pose)
    leg_length = legs.mean_length(skeleton)
    ankles, feet = np.empty((len(heading), 2, 3)), np.empty((len(heading), 2, 4))
    treads = np.zeros((len(heading), 2))
    for side, leg in enumerate(skeleton.legs):
        down, lift = _first_steps(planted[:, side], fps)
        twist = _undo(np.diff(heading)[:, None], down, LEASH_RADIANS)[:, 0]
        ankle = at[:, [leg.ankle]]
        joints = ankle + rotate(about(Z, twist)[:, None], at[:, leg.foot] - ankle)
        joints = position[:, None] + rotate(about(Z, heading)[:, None], joints)
        moves = np.diff(joints, axis=0)

        # The foot rolls over the joint that moves least. Its rise and fall in the clip is left alone.
        pivot = np.linalg.norm(moves[..., :2], axis=-1).argmin(axis=1)
        slip = np.column_stack([moves[np.arange(len(moves)), pivot, :2], np.diff(position[:, 2])])
        shift = _undo(slip, down, LEASH_LEG_LENGTHS * leg_length)
        ankles[:, side] = ankle[:, 0] + rotate(about(Z, -heading), shift) + leg_length * lift[:, None] * Z
        feet[:, side] = multiply(about(Z, twist), turned[:, leg.ankle])
        if rise and down.any():
            treads[:, side] = _onto_treads(joints, position[:, 2], down, rise)

    spans = at[:, [leg.hip for leg in skeleton.legs]] - at[:, [leg.ankle for leg in skeleton.legs]]
    stretch = np.maximum(np.linalg.norm(spans, axis=-1) / legs.leg_lengths(skeleton), STRETCH)
    ankles[..., 2] += treads
    pose = legs.raised(
        skeleton, pose, uniform_filter1d(treads.mean(axis=1), 2 * round(CLIMB_S * fps / 2) + 1)
    )
    room = np.clip(legs.headroom(skeleton, pose, ankles, stretch=stretch), -SINK_LEG_LENGTHS * leg_length, 0)
    width = 2 * round(SINK_S * fps / 2) + 1
    sink = uniform_filter1d(minimum_filter1d(room, width), width)
    return legs.reach(skeleton, legs.raised(skeleton, pose, sink), ankles, feet)


def _stances(planted: NDArray) -> NDArray:
    """S × 2: the frame in which the foot lands, and the first in which it is off again."""
    return np.flatnonzero(np.diff(planted, prepend=False, append=False)).reshape(-1, 2)


def _middles(stances: NDArray) -> NDArray:
    return (stances.sum(axis=1) - 1) // 2


def _onto_treads(
    joints: NDArray, height: NDArray, planted: NDArray, rise: Callable[[NDArray], NDArray]
) -> NDArray:
    """F: the lift that rests a foot, of F × joints × 3, on the highest step under its sole in each stance."""
    stances = _stances(planted)
    middles = _middles(stances)
    ankle, toe = joints[middles, :1], joints[middles, -1:]
    sole = ankle + SOLE[:, None] * (toe - ankle)
    sole[..., 2] = height[middles, None]
    lift = np.zeros((len(planted), 1))
    lift[planted, 0] = np.repeat(rise(sole).max(axis=1), stances[:, 1] - stances[:, 0])
    return _bridge(lift, planted)[:, 0]


def _first_steps(planted: NDArray, fps: float) -> tuple[NDArray, NDArray]:
    """An agent that sets off late in a swing would skate that foot, so it leaves earlier and is lifted."""
    planted, lift = planted.copy(), np.zeros(len(planted))
    length = round(FIRST_STEP_S * fps)
    for (landed, leaves), (lands, _) in pairwise(_stances(planted)):
        if lands - leaves < length and leaves - landed > 2 * length:
            planted[lands - length : lands] = False
            lift[lands - length : lands] = FIRST_STEP_LEG_LENGTHS * np.hanning(length + 2)[1:-1]
    return planted, lift


def _undo(slip: NDArray, planted: NDArray, leash: float) -> NDArray:
    """F × D: the offset that cancels `slip`, the (F − 1) × D changes between frames, in every stance."""
    drift = np.concatenate([np.zeros((1, slip.shape[1])), np.cumsum(slip, axis=0)])
    stances = _stances(planted)
    if not len(stances):
        return np.zeros_like(drift)
    middles = np.repeat(_middles(stances), stances[:, 1] - stances[:, 0])
    held = np.zeros_like(drift)
    held[planted] = drift[middles] - drift[planted]
    held *= leash / np.maximum(np.linalg.norm(held, axis=1, keepdims=True), leash)
    return _bridge(held, planted)


def _bridge(values: NDArray, known: NDArray) -> NDArray:
    """Fill the gaps with cubics that keep the slope at each end, so that nothing jerks."""
    frames, anchors = np.arange(len(known)), np.flatnonzero(known)
    slopes = np.pad(np.diff(values, axis=0) * (known[1:] & known[:-1])[:, None], [(1, 1), (0, 0)])
    before = anchors[np.maximum(np.searchsorted(anchors, frames, side="right") - 1, 0)]
    after = anchors[np.minimum(np.searchsorted(anchors, frames), len(anchors) - 1)]
    span = (after - before)[:, None]
    share = np.clip((frames - before)[:, None] / np.maximum(span, 1), 0, 1)
    eased = values[before] + share**2 * (3 - 2 * share) * (values[after] - values[before])
    return eased + span * share * (1 - share) * ((1 - share) * slopes[before] - share * slopes[after + 1])
