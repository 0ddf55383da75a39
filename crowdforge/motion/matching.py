"""Motion matching: where a move fits an agent's path better than its gaits do, it plays the move.

The whole path is known, so the best sequence is searched for, in steps of a fifth of a second.
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, maximum_filter1d

from crowdforge.characters import legs
from crowdforge.characters.move import MOVE_FPS, Move, joint_speeds
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.blend_space import BlendSpace
from crowdforge.motion.search import PHASES, STANDING, SWITCH, Moments, Steps, cheapest
from crowdforge.motion.travel import STEPPING_M_S, Travel, travel_of

GAIT = -1
STEP_S = 0.2
POSES_A_STATE = 2
# The moments at which travel is compared; the last tells a start into a walk from one into a run.
# And what a turn of 1 rad/s counts for beside a share of the speed.
MOMENTS_S, TURN_WEIGHT = (-0.3, 0.0, 0.3, 0.6, 1.1), 0.3
# Speeds are compared as shares of their mean plus this, and that itself by its logarithm, with this weight.
SLOW_M_S, SPEED_WEIGHT = 0.5, 0.9
# Features are whole numbers of these parts.
PARTS = 32
# In parts squared. A gait costs this share of how far travel is from steady, less the slack.
GAIT_SHARE, GAIT_SLACK = 0.7, 45
# Feet that are within this many legs of each other, and of being still for a second, are standing.
TOGETHER = 0.12
# A change of the gait's offset is spread over this long.
DRIFT_S = 1.0
SIDLING_M = 0.6


class Choice(NamedTuple):
    """F × n."""

    place: NDArray  # in the library's poses, or GAIT
    offset: NDArray  # cycles to add to the gait's phase
    switches: NDArray  # whether this frame does not follow from the last


class MoveLibrary:
    """An actor's moves, end to end."""

    def __init__(self, blend_space: BlendSpace, moves: Sequence[Move]) -> None:
        skeleton, lengths = blend_space.skeleton, np.array([len(move.path) for move in moves])
        self._poses = Pose(*map(np.concatenate, zip(*(move.poses for move in moves), strict=True)))
        self._rest, self._longer = skeleton.rest.translation, np.zeros(1)
        self._contacts = np.concatenate([move.contacts for move in moves])
        self.sidles = any(map(_sidles, moves))
        firsts = np.cumsum(lengths) - lengths
        own = [np.arange(0, count - 1, POSES_A_STATE) for count in lengths]
        self._place = np.concatenate([first + each for first, each in zip(firsts, own, strict=True)])
        self._last = np.repeat(firsts + lengths - 1, list(map(len, own)))
        features = np.concatenate(list(map(_move_features, moves)))[self._place]
        phases = np.concatenate([_phases(skeleton, move.poses, MOVE_FPS) for move in moves])[self._place]
        # Phase is measured alike in the gait, where its 0 is a heel strike.
        walk = blend_space.gaits[len(blend_space.gaits) // 3]
        cycle = np.arange(-MOVE_FPS, 2 * MOVE_FPS) / MOVE_FPS
        lag = np.nanmean(np.exp(2j * np.pi * (_phases(skeleton, walk.sample(cycle), MOVE_FPS) - cycle)))
        feet = _part_of_cycle(phases - np.angle(lag) / (2 * np.pi))
        self._moments = Moments(
            features, feet, np.concatenate(own) // POSES_A_STATE, _headroom(blend_space, moves)[self._place]
        )

    def played_on(self, skeleton: Skeleton) -> "MoveLibrary":
        """For a skeleton with the same joints and legs. Nothing is worked out again."""
        library = copy(self)
        library._longer = skeleton.rest.translation - self._rest
        return library

    def sample(self, place: NDArray) -> tuple[Pose, NDArray]:
        """The poses, and whether each foot is planted."""
        before = np.minimum(place.astype(int), len(self._contacts) - 2)
        pose = self._poses.take(before).mix(self._poses.take(before + 1), place - before)
        pose.translation[:] += self._longer
        return pose, self._contacts[np.rint(place).astype(int)]

    def choose(
        self, travel: Travel, phase: NDArray, active: NDArray, free: NDArray, clock: NDArray, fps: float
    ) -> Choice:
        """`free` is where no action has the agent's legs. `clock` is a frame that begins a step of each."""
        frames, count = phase.shape
        choice = Choice(np.full(phase.shape, float(GAIT)), np.zeros(phase.shape), np.zeros(phase.shape, bool))
        if abs((stride := round(STEP_S * fps)) - STEP_S * fps) > 0.25 * stride:
            return choice
        rows = np.arange(-1, frames // stride + 1)[:, None] * stride + clock % stride
        inside, columns = (rows >= 0) & (rows < frames), np.arange(count)
        steps = rows.clip(0, frames - 1), columns
        features, unsteady = _features(travel, steps, active, fps)
        gait = np.rint(GAIT_SHARE * unsteady - GAIT_SLACK).clip(0) * (
            present := inside & (active & free)[steps]
        )
        if not len(busy := np.flatnonzero(gait.sum(axis=0) > SWITCH)):
            return choice
        feet = np.where(travel.effort[steps] < STEPPING_M_S[0], STANDING, _part_of_cycle(phase[steps]))
        level = present & (travel.stairs[steps] < 0.5)
        states, switched = cheapest(
            self._moments, Steps(*(each[:, busy] for each in (features, feet, gait, present, level)))
        )
        for whole, part in zip(
            choice, self._by_frame(states, switched, rows[0, busy], stride, frames, fps), strict=True
        ):
            whole[:, busy] = part
        return choice

    def _by_frame(
        self, states: NDArray, switched: NDArray, first: NDArray, stride: int, frames: int, fps: float
    ) -> Choice:
        step, late = np.divmod(np.arange(frames)[:, None] - first, stride)
        columns, moments = np.arange(states.shape[1]), len(self._place)
        # An agent's first and last frames lie between steps, so a move is carried on to them.
        now, following = states[step, columns], states[np.minimum(step + 1, len(states) - 1), columns]
        in_move, start = now < moments, self._place[np.minimum(now, moments - 1)]
        goes_on = in_move & ~switched[np.minimum(step + 1, len(states) - 1), columns] & (following != now)
        span = np.where(goes_on, self._place[np.minimum(following, moments - 1)] - start, STEP_S * MOVE_FPS)
        place = np.minimum(start + span * late / stride, self._last[np.minimum(now, moments - 1)])
        switches = switched[step, columns] & (late == 0)

        # Within each spell of the gait, the offset changes smoothly.
        turn = np.where(in_move, 0, np.exp(2j * np.pi * (now - moments) / PHASES))
        window = np.hanning(2 * round(DRIFT_S * fps / 2) + 3)
        offset = np.angle(convolve1d(turn, window, axis=0, mode="nearest") + 1e-3 * turn) / (2 * np.pi)
        return Choice(np.where(in_move, place, GAIT), offset, switches)


def _features(
    travel: Travel, where: tuple[NDArray, NDArray], active: NDArray, fps: float
) -> tuple[NDArray, NDArray]:
    """At those frames of those agents: the features, and how far they are from a steady gait's."""
    # One who goes off in mid-stride is not about to stop.
    first, last = active.argmax(axis=0), len(active) - 1 - active[::-1].argmax(axis=0)
    rows = where[0][..., None] + np.rint(np.multiply(MOMENTS_S, fps)).astype(int)
    rows = rows.clip(first[where[1], None], last[where[1], None])
    forward, aside, turning = (
        each[rows, where[1][:, None]] for each in (travel.forward, travel.aside, travel.turning)
    )
    unit = SLOW_M_S + np.hypot(forward, aside).mean(axis=-1, keepdims=True)
    parts = [forward / unit, aside / unit, TURN_WEIGHT * turning]
    unsteady = (parts[0] - parts[0].clip(0).mean(axis=-1, keepdims=True)) ** 2 + parts[1] ** 2 + parts[2] ** 2
    features = np.concatenate([*parts, SPEED_WEIGHT * np.log(unit)], axis=-1)
    return np.rint(PARTS * features.clip(-4, 4)).astype("f4"), PARTS**2 * unsteady.sum(axis=-1)


def _sidles(move: Move) -> bool:
    """Whether it goes further to the side than one step does."""
    steps = np.diff(move.path[:, 0] + 1j * move.path[:, 1]) * np.exp(-1j * move.path[1:, 2])
    return bool(abs(steps.imag[abs(steps.imag) > abs(steps.real)].sum()) > SIDLING_M)


def _move_features(move: Move) -> NDArray:
    count = len(move.path)
    position, active = (move.path * [1, 1, 0])[:, None], np.ones((count, 1), bool)
    travel = travel_of(position, move.path[:, 2:], active, np.ones(1), MOVE_FPS)
    return _features(travel, (np.arange(count)[:, None], np.zeros(1, int)), active, MOVE_FPS)[0][:, 0]


def _headroom(blend_space: BlendSpace, moves: Sequence[Move]) -> NDArray:
    """For each pose, over about a step."""
    own = np.concatenate([joint_speeds(blend_space.skeleton, move.poses) for move in moves])
    fastest = np.maximum(own.max(axis=0), blend_space.joint_speeds)
    used = maximum_filter1d((own / (fastest + 1e-9)).max(axis=1), round(3 * STEP_S * MOVE_FPS))
    return np.maximum(1 / (used + 1e-9), 1)


def _phases(skeleton: Skeleton, poses: Pose, fps: float) -> NDArray:
    """In cycles, from how far the left foot is ahead and how fast that changes; NaN while standing."""
    ankles = legs.ankle_poses(skeleton, poses).translation / legs.mean_length(skeleton)
    lead = ankles[:, 0, 0] - ankles[:, 1, 0]
    gaining = np.gradient(lead) * fps / (2 * np.pi)
    return np.where(np.hypot(lead, gaining) < TOGETHER, np.nan, np.arctan2(-gaining, lead) / (2 * np.pi))


def _part_of_cycle(phase: NDArray) -> NDArray:
    return np.where(np.isnan(phase), STANDING, np.rint(np.nan_to_num(phase) * PHASES) % PHASES).astype(int)
