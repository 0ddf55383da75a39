"""Hold planted feet still on the ground, whatever the body above them does.

Each stance is corrected about its middle, where the clip is left as it is, and a foot in the air eases
from one correction to the next. The first axis counts F frames, and any that follow it count agents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from crowdforge.characters import legs
from crowdforge.characters.quaternions import Z, about, length, multiply
from crowdforge.characters.skeleton import Pose, Skeleton

# A foot that would be left further than this from where its clip has it is dragged along instead.
LEASH_LEG_LENGTHS = 0.35
LEASH_RADIANS = 0.9
# The hips sink for a leg that cannot reach, over about this long and by at most this much.
SINK_S = 0.2
SINK_LEG_LENGTHS = 0.3
# A knee snaps as it nears straight, so no leg is pulled past this share of its length, or past the clip's.
STRETCH = 0.985
# The least that a first step from standing takes, and how high it goes.
FIRST_STEP_S = 0.33
FIRST_STEP_LEG_LENGTHS = 0.04


class Feet(NamedTuple):
    """F × … × 2, in character space."""

    ankles: NDArray  # × 3
    turns: NDArray  # × 4
    down: NDArray
    stretch: NDArray  # the share of its length that each leg may span


class Stances(NamedTuple):
    """For each frame of a foot: the nearest frames, before and after, in which it is the other way."""

    before: NDArray  # −1 for none
    after: NDArray  # F for none

    @staticmethod
    def of(down: NDArray) -> "Stances":
        frames = _frames(down)
        changes = np.diff(down, axis=0, prepend=down[:1])
        before = np.maximum.accumulate(np.where(changes, frames, 0), axis=0) - 1
        later = np.where(np.roll(changes, -1, axis=0), frames + 1, len(down))
        return Stances(before, np.minimum.accumulate(later[::-1], axis=0)[::-1])

    @property
    def middle(self) -> NDArray:
        return (self.before + self.after) // 2


def lock_feet(
    skeleton: Skeleton, pose: Pose, planted: NDArray, position: NDArray, heading: NDArray, fps: float
) -> Pose:
    return stand_on(skeleton, pose, held_feet(skeleton, pose, planted, position, heading, fps), fps)


def held_feet(
    skeleton: Skeleton, pose: Pose, planted: NDArray, position: NDArray, heading: NDArray, fps: float
) -> Feet:
    """Held in plan. `planted` is F × … × 2, and `position` is the agent's, divided by its scale."""
    # A foot with no toes is its ankle again.
    most = max(len(leg.foot) for leg in skeleton.legs)
    at, turned = skeleton.located(
        pose, [[leg.hip, *leg.foot, *[leg.ankle] * most][: most + 1] for leg in skeleton.legs]
    )
    hips, ankles, leg_length = at[..., 0, :], at[..., 1, :], legs.mean_length(skeleton)
    down, lift = _first_steps(planted, fps)
    heading = np.broadcast_to(heading[..., None], down.shape)
    twist = _undo(heading[..., None], down, LEASH_RADIANS)[..., 0]

    joints = at[..., 1:, :] - ankles[..., None, :]
    places = _in_plan(position)[..., None, None] + np.exp(1j * heading)[..., None] * (
        _in_plan(ankles)[..., None] + np.exp(1j * twist)[..., None] * _in_plan(joints)
    )
    # The foot rolls over the joint that moves least. Its rise and fall in the clip is left alone.
    moves = np.diff(places, axis=0, prepend=places[:1])
    slip = np.take_along_axis(moves, abs(moves).argmin(axis=-1)[..., None], axis=-1)
    shift = _undo(np.cumsum(slip * down[..., None], axis=0), down, LEASH_LEG_LENGTHS * leg_length)[..., 0]
    shift *= np.exp(-1j * heading)
    return Feet(
        ankles + np.stack([shift.real, shift.imag, leg_length * lift], axis=-1),
        multiply(about(Z, twist), turned[..., 1, :]),
        down,
        np.maximum(length(hips - ankles) / legs.leg_lengths(skeleton), STRETCH),
    )


def stand_on(skeleton: Skeleton, pose: Pose, feet: Feet, fps: float) -> Pose:
    """The poses with their feet there."""
    room = legs.headroom(skeleton, pose, feet.ankles, stretch=feet.stretch)
    room, width = (
        np.clip(room, -SINK_LEG_LENGTHS * legs.mean_length(skeleton), 0),
        2 * round(SINK_S * fps / 2) + 1,
    )
    sink = uniform_filter1d(minimum_filter1d(room, width, axis=0), width, axis=0)
    return legs.reach(skeleton, legs.raised(skeleton, pose, sink), feet.ankles, feet.turns)


def bridged(values: NDArray, down: NDArray, *, eased: bool = False) -> NDArray:
    """F × … × D, with each swing filled by a cubic, which keeps the slope at its ends unless `eased`."""
    last, (before, after) = len(down) - 1, Stances.of(down)
    start, end = np.where(before < 0, after, before), np.where(after > last, before, after)
    known = (start >= 0) & (start <= last)
    start, end = (each.clip(0, last)[..., None] for each in (start, end))
    span = end - start
    share = np.clip((_frames(down)[..., None] - start) / np.maximum(span, 1), 0, 1)
    first, final = (np.take_along_axis(values, each, axis=0) for each in (start, end))
    filled = first + share**2 * (3 - 2 * share) * (final - first)
    if not eased:
        slopes = np.diff(values, axis=0) * (down[1:] & down[:-1])[..., None]
        slopes = np.pad(slopes, [(1, 1)] + [(0, 0)] * down.ndim)
        leaving, landing = (np.take_along_axis(slopes, each, axis=0) for each in (start, end + 1))
        filled = filled + span * share * (1 - share) * ((1 - share) * leaving - share * landing)
    return np.where(down[..., None], values, filled * known[..., None])


def _frames(like: NDArray) -> NDArray:
    return np.arange(len(like)).reshape(-1, *[1] * (like.ndim - 1))


def _in_plan(points: NDArray) -> NDArray:
    return points[..., 0] + 1j * points[..., 1]


def _first_steps(planted: NDArray, fps: float) -> tuple[NDArray, NDArray]:
    """An agent that sets off late in a swing would skate that foot, so it leaves earlier and is lifted."""
    (before, after), least, frames = Stances.of(planted), round(FIRST_STEP_S * fps), _frames(planted)

    def at(values: NDArray, rows: NDArray) -> NDArray:
        return np.take_along_axis(values, rows.clip(0, len(planted) - 1), axis=0)

    # For each frame: the stance that it is in or has last left, and the landing after that.
    leaves, landed = np.where(planted, after, before + 1), np.where(planted, before, at(before, before)) + 1
    lands = np.where(planted, at(after, after), after)
    hasty = (lands < len(planted)) & (lands - leaves < least) & (leaves - landed > 2 * least)
    early = hasty & (lands - frames <= least)
    return planted & ~early, early * FIRST_STEP_LEG_LENGTHS * np.sin(
        np.pi * (lands - frames) / (least + 1)
    ) ** 2


def _undo(drift: NDArray, down: NDArray, leash: float) -> NDArray:
    """F × … × 1: the offset that holds `drift`, through every stance, at its value in the middle."""
    held = np.take_along_axis(drift, Stances.of(down).middle[..., None], axis=0) - drift
    return bridged(held * leash / np.maximum(abs(held), leash), down)
