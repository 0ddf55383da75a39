"""Put feet on the set: planted ones on a floor, a slope or one step, and swinging ones over its edge.

Lengths are at the character's own size. F counts frames and n agents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from crowdforge.characters import legs
from crowdforge.characters.footlock import Feet, Stances, bridged, held_feet, stand_on
from crowdforge.characters.quaternions import X, Z, about, inverse, multiply, rotate, unit
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.treads import Treads

# A shoe's heel and tip, where 0 is under the ankle and 1 under the ball.
HEEL, TIP = -0.55, 1.7
USUAL_BALL = 0.16  # in legs, for a foot that has no toes
# A planted foot this near the floor is left as its clip has it.
NEAR_M = 0.004
# The set is felt this far apart along a foot, which may then move this many such spaces, to rest on one step.
SPACING_M, MOST_SPACES = 0.025, 7
LEVEL_M, RISER_M = 0.012, 0.1  # a difference under the first is no step, and one over the second a whole one
# A swinging foot clears a step by this much, and rises for it over about this long.
CLEARANCE_M, CLEARING_S = 0.02, 0.12
# For this share of its swing, at the lower end, a foot goes more up or down than along.
STEEP_SHARE = 0.75
# The body follows its feet onto the steps over about this long, which is two paces.
CLIMB_S = 1.0


class Path(NamedTuple):
    """F × n, in the trace's space."""

    position: NDArray  # × 3
    heading: NDArray
    slope: NDArray  # rise over run
    scale: NDArray  # n

    def placed(self, where: tuple[NDArray, ...], points: NDArray) -> NDArray:
        """M × K × 3 points of the character, at M frames and agents, in the trace's space."""
        turned = rotate(about(Z, self.heading[where[:2]])[:, None], points)
        return self.position[where[:2]][:, None] + turned * self.scale[where[1], None, None]


class Sole(NamedTuple):
    """2 × 3, from each ankle and in its joint's axes."""

    heel: NDArray
    ball: NDArray
    tip: NDArray
    length: float  # from under the ankle to the ball

    @staticmethod
    def of(skeleton: Skeleton) -> "Sole":
        at, turned = skeleton.world(skeleton.rest)
        ankles, ahead = [leg.ankle for leg in skeleton.legs], USUAL_BALL * legs.mean_length(skeleton) * X
        ball = np.array([at[leg.toes[0]] - at[leg.ankle] if leg.toes else ahead for leg in skeleton.legs]) * [
            1,
            1,
            0,
        ]
        ball = np.where(np.linalg.norm(ball, axis=1, keepdims=True) < ahead[0] / 3, ahead, ball)
        points = [share * ball - at[ankles] * Z for share in (HEEL, 1, TIP)]
        heel, middle, tip = (rotate(inverse(turned[ankles]), each) for each in points)
        return Sole(heel, middle, tip, float(np.linalg.norm(ball, axis=1).mean()))


def planted_on(
    treads: Treads, skeleton: Skeleton, pose: Pose, planted: NDArray, path: Path, fps: float
) -> Pose:
    feet = held_feet(skeleton, pose, planted, path.position / path.scale[:, None], path.heading, fps)
    sole, height = Sole.of(skeleton), (path.position[..., 2] / path.scale)[..., None]
    middles = Stances.of(feet.down).middle
    rests = _rests(treads, sole, feet, path, feet.down & (middles == np.arange(len(middles))[:, None, None]))
    shift, floor, pitch, uneven = (
        np.take_along_axis(each, middles, axis=0)
        for each in (rests.shift, rests.floor, rests.pitch, rests.uneven)
    )
    shift = bridged(shift[..., None], feet.down, eased=True)[..., 0] * np.exp(-1j * path.heading)[..., None]
    rise = bridged((floor - height)[..., None], feet.down)[..., 0]
    # A join, or a capture's own noise, leaves a planted foot a little off its floor.
    lowest = np.minimum(
        *((feet.ankles + rotate(feet.turns, each))[..., 2] for each in (sole.heel, sole.ball))
    )
    settle = bridged((lowest.clip(-NEAR_M, NEAR_M) - lowest)[..., None], feet.down, eased=True)[..., 0]
    settle = np.maximum(settle, np.minimum(-NEAR_M - lowest, NEAR_M - settle))
    ankles, turns = feet.ankles + np.stack([shift.real, shift.imag, rise + settle], axis=-1), feet.turns
    if pitch.any():
        tilt = (
            bridged(pitch[..., None], feet.down, eased=True)[..., 0] * np.exp(-1j * path.heading)[..., None]
        )
        axis = np.stack([tilt.imag, -tilt.real, 0 * tilt.real], axis=-1)
        tilted, raised = about(unit(axis), abs(tilt)), (ankles[..., 2] - rise)[..., None] * Z
        ankles, turns = ankles - raised + rotate(tilted, raised), multiply(tilted, turns)
    feet = feet._replace(ankles=ankles, turns=turns)
    if uneven.any():
        on_steps = (bridged(uneven[..., None] * 1.0, feet.down)[..., 0] > 0) & ~feet.down
        feet = _cleared(treads, sole, _steepened(feet, path, floor, on_steps), path, on_steps, fps)
    lift = uniform_filter1d(rise.mean(axis=-1), 2 * round(CLIMB_S * fps / 2) + 1, axis=0, mode="nearest")
    return stand_on(skeleton, legs.raised(skeleton, pose, lift), feet, fps)


class _Rests(NamedTuple):
    """F × n × 2, set at the middle of each stance. A complex number is a vector in the trace's plan."""

    shift: NDArray
    floor: NDArray  # its height under the ankle
    pitch: NDArray  # radians, toward the way that it rises
    uneven: NDArray


def _rests(treads: Treads, sole: Sole, feet: Feet, path: Path, middles: NDArray) -> _Rests:
    height = np.broadcast_to((path.position[..., 2] / path.scale)[..., None], middles.shape)
    rests = _Rests(
        np.zeros(middles.shape, complex), height.copy(), np.zeros(middles.shape, complex), middles & False
    )
    if not treads.any():
        return rests
    where = np.nonzero(middles)
    along = unit(rotate(feet.turns[where], (sole.ball - sole.heel)[where[2]]) * [1, 1, 0])
    first, last = (round(share * sole.length / SPACING_M) for share in (HEEL, TIP))
    spaces = np.arange(first - MOST_SPACES, last + MOST_SPACES + 1)

    def felt(which: NDArray | slice, spaces: NDArray) -> NDArray:
        own = tuple(each[which] for each in where)
        points = feet.ankles[own][:, None] + along[which, None] * SPACING_M * spaces[:, None]
        points[..., 2] = points[..., 0] * path.slope[own[:2]][:, None]
        placed = path.placed(own, points)
        return (placed[..., 2] + treads.gap(placed)) / path.scale[own[1], None]

    # Most feet stand on a level floor, which three points show.
    coarse = felt(slice(None), spaces[[0, len(spaces) // 2, -1]])
    rests.floor[where] = np.where(np.isnan(coarse[:, 1]), height[where], coarse[:, 1])
    sloping = abs(path.slope[where[:2]]) > LEVEL_M / (SPACING_M * len(spaces))
    uneven = np.flatnonzero((np.fmax.reduce(coarse, 1) - np.fmin.reduce(coarse, 1) > LEVEL_M / 4) | sloping)
    heights, where = felt(uneven, spaces), tuple(each[uneven] for each in where)
    heights = np.where(
        np.isnan(heights), np.nan_to_num(np.fmin.reduce(heights, 1), nan=height[where])[:, None], heights
    )
    # On stairs most neighbours are level with each other, and on a slope none are.
    grade = np.median(np.diff(heights), axis=1) / SPACING_M
    soles = np.lib.stride_tricks.sliding_window_view(
        heights - grade[:, None] * SPACING_M * spaces, last - first + 1, axis=1
    )
    # Heel and toes may hang over an edge, but not ankle or ball; and nothing may be in the step above.
    top, moves = soles.max(axis=2), np.arange(-MOST_SPACES, MOST_SPACES + 1)
    hanging = top - soles[..., max(-first - 1, 0) : -first + round(sole.length / SPACING_M) + 2].min(axis=2)
    best = (abs(moves) + len(moves) * (hanging > LEVEL_M)).argmin(axis=1)
    way = (along[uneven] @ [1, 1j, 0]) * np.exp(1j * path.heading[where[:2]])
    rests.shift[where], rests.pitch[where] = way * SPACING_M * moves[best], way * np.arctan(grade)
    rests.floor[where] = top[np.arange(len(best)), best] + grade * SPACING_M * moves[best]
    rests.uneven[where] = np.ptp(heights, axis=1) > LEVEL_M
    return rests


def _steepened(feet: Feet, path: Path, floor: NDArray, swings: NDArray) -> Feet:
    """So that a foot has time to get round the edge of a step."""
    before, after = Stances.of(feet.down)
    frame, agent, side = where = np.nonzero(swings & (before >= 0) & (after < len(after)))
    before, after = before[where], after[where]
    climb = floor[after, agent, side] - floor[before, agent, side]
    lower = np.where(climb > 0, before, after), agent, side
    there, here = (path.placed(each, feet.ankles[each][:, None])[:, 0] for each in (lower, where))
    pull = (1 - abs(frame - lower[0]) / (STEEP_SHARE * (after - before))).clip(0) ** 1.5
    pull *= np.interp(abs(climb), (LEVEL_M, RISER_M), (0, 1)) / path.scale[agent]
    ankles = feet.ankles.copy()
    ankles[where] += rotate(about(Z, -path.heading[frame, agent]), (there - here) * [1, 1, 0]) * pull[:, None]
    return feet._replace(ankles=ankles)


def _cleared(treads: Treads, sole: Sole, feet: Feet, path: Path, swings: NDArray, fps: float) -> Feet:
    """With swinging feet lifted over whatever they would touch."""
    where, (before, after) = np.nonzero(swings), Stances.of(feet.down)
    points = feet.ankles[where][:, None] + rotate(
        feet.turns[where][:, None], np.stack(sole[:3], axis=1)[where[2]]
    )
    width, frames = max(1, round(CLEARING_S * fps)), np.arange(len(before))[:, None, None]
    aloft = np.minimum(np.minimum(frames - before, after - frames) / (width + 1), 1) * ~feet.down
    needed = np.zeros(feet.down.shape)
    sunk = np.fmax.reduce(treads.gap(path.placed(where, points)), axis=1) / path.scale[where[1]]
    needed[where] = np.nan_to_num(sunk + CLEARANCE_M * aloft[where]).clip(0)
    lift = uniform_filter1d(maximum_filter1d(needed, 2 * width + 1, axis=0), 2 * width + 1, axis=0)
    return feet._replace(ankles=feet.ankles + np.maximum(lift * aloft, needed)[..., None] * Z)
