"""Put feet on the set: planted ones on a floor, a slope or one step, and swinging ones over its edge.

Lengths are at the character's own size. F counts frames and n agents.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from crowdforge.characters import legs
from crowdforge.characters.footlock import Feet, Stances, bridged, held_feet, stand_on
from crowdforge.characters.quaternions import Z, about, inverse, length, multiply, rotate, unit
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.climbing import further_uphill, leaned
from crowdforge.motion.footholds import LEVEL_M, Path, Sole, footholds
from crowdforge.motion.role import Role
from crowdforge.motion.travel import Travel
from crowdforge.motion.treads import Treads

# A planted foot this near the floor is left as its clip has it.
NEAR_M = 0.004
RISER_M = 0.1  # a whole step is at least this high
# A swinging foot clears the ground by this much, and rises for it over about this long.
CLEARANCE_M, CLEARING_S = 0.02, 0.12
# For this share of its swing, at the lower end, a foot goes more up or down than along.
STEEP_SHARE = 0.75
# An ankle keeps to this share of its clips' fastest, since the toes go faster, or to this many times the
# body's speed. A swing is evened out by at most this share, or it would begin with a jerk.
ANKLE_SHARE, SWING_TO_TRAVEL, MOST_EVENNESS = 0.85, 2.0, 0.7
# The body follows its feet onto the steps over about this long, which is two paces.
CLIMB_S = 1.0
ABREAST = 0.16  # legs between the ankles, at least, as a sidestep closes up
MOST_BEND_RAD = np.radians(65)  # of the toes


def planted_on(
    treads: Treads,
    role: Role,
    pose: Pose,
    planted: NDArray,
    path: Path,
    travel: Travel,
    fps: float,
    sidling: NDArray,
) -> Pose:
    """`sidling` is where a gait steps to the side."""
    skeleton, sole = role.skeleton, role.sole
    feet = held_feet(skeleton, pose, planted, path.position / path.scale[:, None], path.heading, fps)
    if sidling.any():
        feet = _uncrossed(feet, path, sidling, ABREAST * legs.mean_length(skeleton))
    height = (path.position[..., 2] / path.scale)[..., None]
    middles = Stances.of(feet.down).middle
    if travel.slope.any():
        further = (further_uphill(skeleton, travel) * np.exp(1j * path.heading))[..., None]
        feet = _shifted(feet, path, np.take_along_axis(further, middles, axis=0))
        pose = leaned(skeleton, pose, travel)
    holds = footholds(
        treads, sole, feet, path, feet.down & (middles == np.arange(len(middles))[:, None, None])
    )
    shift, floor, pitch, uneven = (np.take_along_axis(each, middles, axis=0) for each in holds)
    shift = bridged(shift[..., None], feet.down, eased=True)[..., 0] * np.exp(-1j * path.heading)[..., None]
    rise = bridged((floor - height)[..., None], feet.down)[..., 0]
    # A join, or a capture's own noise, leaves a planted foot a little off its floor.
    lowest = np.minimum(
        *((feet.ankles + rotate(feet.turns, each))[..., 2] for each in (sole.heel, sole.ball))
    )
    settle = bridged((lowest.clip(-NEAR_M, NEAR_M) - lowest)[..., None], feet.down, eased=True)[..., 0]
    # And a short step would scuff it.
    least = -NEAR_M + (CLEARANCE_M + NEAR_M) * _aloft(feet.down, fps)
    settle = np.where(feet.down, settle, np.maximum(settle, least - lowest))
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
    fastest = max(role.blend_space.joint_speeds[leg.foot].max() for leg in skeleton.legs)
    feet = _paced(feet, path, fastest / fps)
    pose = stand_on(skeleton, legs.raised(skeleton, pose, lift), feet, fps)
    return _with_toes_bent(pose, sole, feet, rise, (uneven & ~feet.down) | (pitch != 0))


def _uncrossed(feet: Feet, path: Path, sidling: NDArray, least: float) -> Feet:
    """A foot lands further out, where the other was held in its way as the agent set off or stopped."""
    lacking = sidling * np.maximum(least - feet.ankles[..., 0, 1] + feet.ankles[..., 1, 1], 0)
    lands = np.diff(feet.down.astype(int), axis=0, prepend=1) > 0
    landed = np.maximum.accumulate(lands * np.arange(len(lands))[:, None, None], axis=0)
    outward = np.take_along_axis((lacking * np.exp(1j * path.heading))[..., None] * [1j, -1j], landed, axis=0)
    return _shifted(feet, path, outward)


def _shifted(feet: Feet, path: Path, stances: NDArray) -> Feet:
    """Each stance moved by a vector in the trace's plan, and each swing eased from one to the next."""
    shift = bridged(stances[..., None], feet.down, eased=True)[..., 0] * np.exp(-1j * path.heading)[..., None]
    return feet._replace(ankles=feet.ankles + np.stack([shift.real, shift.imag, 0 * shift.real], axis=-1))


def _with_toes_bent(pose: Pose, sole: Sole, feet: Feet, floor: NDArray, exempt: NDArray) -> Pose:
    """As the heel rises. Many captures have stiff toes, or shorter ones. The poses are changed in place."""
    for side, toe in enumerate(sole.toes):
        ankle, foot, own = (
            feet.ankles[..., side, :],
            feet.turns[..., side, :],
            pose.rotation[..., toe.joint, :],
        )
        above = (ankle + rotate(foot, pose.translation[..., toe.joint, :]))[..., 2] - floor[..., side]
        tip = rotate(turned := multiply(foot, own), toe.tip)
        rows = (above + tip[..., 2] < -NEAR_M) & ~exempt[..., side]
        wanted, now = (
            np.arcsin((each[rows] / length(toe.tip)).clip(-1, 1)) for each in (-NEAR_M - above, tip[..., 2])
        )
        axis = rotate(inverse(turned[rows]), unit(np.cross(tip[rows], Z)))
        own[rows] = multiply(own[rows], about(axis, np.minimum(wanted - now, MOST_BEND_RAD)))
    return pose


def _aloft(down: NDArray, fps: float) -> NDArray:
    """From 0 while a foot is down, to 1 once it has had time to rise."""
    (before, after), frames = Stances.of(down), np.arange(len(down))[:, None, None]
    # A swing that the track's ends cut short goes on beyond them.
    since, until = (
        np.where(before < 0, np.inf, frames - before),
        np.where(after < len(down), after - frames, np.inf),
    )
    return np.minimum(np.minimum(since, until) / (CLEARING_S * fps + 1), 1) * ~down


def _paced(feet: Feet, path: Path, furthest: float) -> Feet:
    """With a swing that would go further than that in a frame spread more evenly along its own course."""
    travel = length(np.diff(path.position, axis=0)) / path.scale
    most = np.maximum(ANKLE_SHARE * furthest / np.maximum(path.scale, 1), SWING_TO_TRAVEL * travel)
    (before, after), last = Stances.of(feet.down), len(feet.down) - 1
    hasty = (length(np.diff(feet.ankles, axis=0)) > most[..., None]) & ~feet.down[1:]
    hasty &= (before[1:] >= 0) & (after[1:] <= last)
    swings = {(before[1:][each], after[1:][each], *each[1:]) for each in zip(*np.nonzero(hasty), strict=True)}
    for start, end, agent, side in swings:
        frames = np.arange(start, end + 1)
        own, where = (frames, agent, side), (frames, np.full(len(frames), agent))
        course = path.placed(where, feet.ankles[own][:, None])[:, 0] / path.scale[agent]
        steps = length(np.diff(course, axis=0))
        excess = (length(np.diff(feet.ankles[own], axis=0)) - most[start:end, agent]).max()
        evenness = min(excess / (steps.max() - steps.mean() + 1e-9), MOST_EVENNESS)
        gone = np.append(0, np.cumsum(steps))
        wanted = gone + evenness * (np.linspace(0, gone[-1], len(gone)) - gone)
        when = np.interp(wanted, gone, frames - start)
        lower = np.minimum(when.astype(int), len(steps) - 1)
        poses = Pose(course[:, None], feet.turns[own][:, None])
        at, turned = poses.take(lower).mix(poses.take(lower + 1), when - lower)
        feet.ankles[own] += rotate(about(Z, -path.heading[where]), at[:, 0] - course)
        feet.turns[own] = turned[:, 0]
    return feet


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
    where, width, aloft = np.nonzero(swings), max(1, round(CLEARING_S * fps)), _aloft(feet.down, fps)
    points = feet.ankles[where][:, None] + rotate(feet.turns[where][:, None], sole.rim[where[2]])
    needed = np.zeros(feet.down.shape)
    sunk = np.fmax.reduce(treads.gap(path.placed(where, points)), axis=1) / path.scale[where[1]]
    needed[where] = np.nan_to_num(sunk + CLEARANCE_M * aloft[where]).clip(0)
    lift = uniform_filter1d(maximum_filter1d(needed, 2 * width + 1, axis=0), 2 * width + 1, axis=0)
    return feet._replace(ankles=feet.ankles + np.maximum(lift * aloft, needed)[..., None] * Z)
