"""Motion matching: where a move fits an agent's path better than its gaits do, it plays the move.

The whole path is known, so the cheapest sequence is found by dynamic programming, in steps of a fifth of a
second. A state is a moment of a move, or the gait with one of a few offsets to its phase. It costs how far
its travel is from the agent's, and a change of clip costs more the further apart the two have their feet.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from crowdforge.characters import legs
from crowdforge.characters.move import MOVE_FPS, Move
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.blend_space import BlendSpace
from crowdforge.motion.travel import STEPPING_M_S, Travel, travel_of

GAIT = -1
STEP_S = 0.2
# A move has a state for every so many poses. In a step it goes on by one of these many states, at that cost.
POSES_A_STATE, ADVANCES = 2, {3: 0, 2: 35, 4: 35}
# The moments at which travel is compared, and what a turn of 1 rad/s counts for beside a share of the speed.
MOMENTS_S, TURN_WEIGHT = (-0.3, 0.0, 0.3, 0.6), 0.3
# Speeds are compared as shares of their mean plus this, and that itself by its logarithm, with this weight.
SLOW_M_S, SPEED_WEIGHT = 0.5, 0.9
# Features are whole numbers of these parts. Sums are then exact, so no agent's choice depends on its batch.
PARTS = 32
# In parts squared. A gait costs this share of how far travel is from steady, less the slack.
GAIT_SHARE, GAIT_SLACK = 0.7, 45
SWITCH, OUT_OF_STEP, FROM_STANDING, DRIFT, OFFSET, NEVER = 130, 70, 110, 120, 8, 2**20
# The feet are in one of these parts of a cycle, or else standing.
PHASES = 8
STANDING = PHASES
# Feet that are within this many legs of each other, and of being still for a second, are standing.
TOGETHER = 0.12
# A change of the gait's offset is spread over this long.
DRIFT_S = 1.0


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
        self._contacts, firsts = (
            np.concatenate([move.contacts for move in moves]),
            np.cumsum(lengths) - lengths,
        )
        own = [np.arange(0, count - 1, POSES_A_STATE) for count in lengths]
        self._place = np.concatenate([first + each for first, each in zip(firsts, own, strict=True)])
        self._last = np.repeat(firsts + lengths - 1, list(map(len, own)))
        # By advance: whether a state can be reached from within its move.
        self._follows = {step: np.concatenate(own) >= step * POSES_A_STATE for step in ADVANCES}
        self._features = np.concatenate(list(map(_move_features, moves)))[self._place]
        phases = np.concatenate([_phases(skeleton, move.poses, MOVE_FPS) for move in moves])[self._place]
        # Phase is measured alike in the gait, where its 0 is a heel strike.
        walk = blend_space.gaits[len(blend_space.gaits) // 3]
        cycle = np.arange(-MOVE_FPS, 2 * MOVE_FPS) / MOVE_FPS
        lag = np.nanmean(np.exp(2j * np.pi * (_phases(skeleton, walk.sample(cycle), MOVE_FPS) - cycle)))
        self._feet = _part_of_cycle(phases - np.angle(lag) / (2 * np.pi))
        self._with_feet = [np.flatnonzero(self._feet == each) for each in range(PHASES + 1)]
        apart = abs(
            (np.arange(PHASES + 1)[:, None] - np.arange(PHASES + 1) + PHASES // 2) % PHASES - PHASES // 2
        )
        self._switch = (SWITCH + OUT_OF_STEP * apart**2).astype("f4")
        self._switch[STANDING, :STANDING] = self._switch[:STANDING, STANDING] = SWITCH + FROM_STANDING

    def sample(self, place: NDArray) -> tuple[Pose, NDArray]:
        """The poses, and whether each foot is planted."""
        before = np.minimum(place.astype(int), len(self._contacts) - 2)
        pose = self._poses.take(before).mix(self._poses.take(before + 1), place - before)
        return pose, self._contacts[np.rint(place).astype(int)]

    def choose(self, travel: Travel, phase: NDArray, playable: NDArray, clock: NDArray, fps: float) -> Choice:
        """`playable` is where an agent may play a move. `clock` is a frame at which a step of each begins."""
        frames, count = phase.shape
        choice = Choice(np.full(phase.shape, float(GAIT)), np.zeros(phase.shape), np.zeros(phase.shape, bool))
        if abs((stride := round(STEP_S * fps)) - STEP_S * fps) > 0.25 * stride:
            return choice
        rows = np.arange(-1, frames // stride + 1)[:, None] * stride + clock % stride
        inside, columns = (rows >= 0) & (rows < frames), np.arange(count)
        steps = rows.clip(0, frames - 1), columns
        features, unsteady = _features(travel, steps, fps)
        gait = np.rint(GAIT_SHARE * unsteady - GAIT_SLACK).clip(0) * (present := inside & playable[steps])
        if not len(busy := np.flatnonzero(gait.sum(axis=0) > SWITCH)):
            return choice
        feet = np.where(travel.effort[steps] < STEPPING_M_S[0], STANDING, _part_of_cycle(phase[steps]))
        level = present & (travel.stairs[steps] < 0.5)
        states, switched = self._search(*(each[:, busy] for each in (features, gait, feet, present, level)))
        for whole, part in zip(
            choice, self._by_frame(states, switched, rows[0, busy], stride, frames, fps), strict=True
        ):
            whole[:, busy] = part
        return choice

    def _search(
        self, features: NDArray, gait: NDArray, feet: NDArray, present: NDArray, level: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Steps × n: each one's state, and whether it was switched to. The gait's come after the moves'."""
        (steps, count), moments, offsets = gait.shape, len(self._place), np.arange(PHASES)
        columns, squares = np.arange(count), (self._features**2).sum(axis=1)[:, None]
        moves = np.full((moments, count), NEVER, "f4")
        gaits = np.tile(OFFSET * (offsets > 0).astype("f4")[:, None], count)
        came = np.empty((steps, moments + PHASES, count), "i2")
        kept = np.empty((steps, moments + PHASES, count), bool)
        for step in range(steps):
            own = np.where(feet[step] == STANDING, STANDING, (feet[step] + offsets[:, None]) % PHASES)
            on, came[step] = self._go_on(moves, gaits, feet[step] == STANDING)
            # The cheapest switch to each place of the feet. One who enters can begin anywhere.
            best = np.array([_cheapest(on, states) for states in self._with_feet])
            for offset, where in enumerate(own):
                better = on[moments + offset] < best[where, 0, columns]
                best[where[better], :, columns[better]] = np.column_stack(
                    [on[moments + offset, better], np.full(better.sum(), moments + offset)]
                )
            seen = present[step] & present[max(step - 1, 0)] & (step > 0)
            via = best[:, 0, None] + self._switch[..., None] * np.where(seen, 1, 2**-4)
            source = came[step][
                np.take_along_axis(best[:, 1], via.argmin(axis=0), axis=0).astype(int), columns
            ]
            entry = via.min(axis=0)
            entries, sources = (
                np.concatenate([each[self._feet], each[own, columns]]) for each in (entry, source)
            )
            kept[step] = on <= entries
            np.copyto(came[step], sources, where=~kept[step])
            cost = np.minimum(on, entries, dtype="f4")
            apart = squares - 2 * self._features @ features[step].T + (features[step] ** 2).sum(axis=1)
            cost[:moments] += np.where(level[step], apart, NEVER)
            cost[moments:] += gait[step]
            moves, gaits = np.split(np.minimum(cost - cost.min(axis=0), NEVER), [moments])
        states, switched = np.empty((steps, count), int), np.empty((steps, count), bool)
        state = np.concatenate([moves, gaits]).argmin(axis=0)
        for step in reversed(range(steps)):
            states[step], switched[step] = state, ~kept[step, state, columns]
            state = came[step, state, columns]
        return states, switched

    def _go_on(self, moves: NDArray, gaits: NDArray, standing: NDArray) -> tuple[NDArray, NDArray]:
        """Each state's cost without a switch, and the state that it comes from."""
        moments, count = moves.shape
        cost = np.full((moments + PHASES, count), NEVER, "f4")
        back = np.zeros((moments + PHASES, count), "i2")
        for advance, price in ADVANCES.items():
            offered = (
                moves[:-advance] + np.where(self._follows[advance], price, NEVER).astype("f4")[advance:, None]
            )
            np.copyto(back[advance:moments], advance, where=offered < cost[advance:moments])
            np.minimum(cost[advance:moments], offered, out=cost[advance:moments])
        # A gait can drift out of its own phase, and one who stands can set off in any.
        offsets = np.arange(PHASES)
        drift = DRIFT * abs((offsets[:, None] - offsets + PHASES // 2) % PHASES - PHASES // 2) ** 2
        via = gaits[:, None] + np.where(standing, np.minimum(drift, OFFSET)[..., None], drift[..., None])
        cost[moments:], back[moments:] = via.min(axis=0), offsets[:, None] - via.argmin(axis=0)
        return cost, np.arange(len(cost), dtype="i2")[:, None] - back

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


def _cheapest(cost: NDArray, states: NDArray) -> NDArray:
    """2 × n: the least cost among some states, and which has it."""
    if not len(states):
        return np.full((2, cost.shape[1]), NEVER, "f4") * [[2], [0]]
    own = cost[states]
    return np.array([own.min(axis=0), states[own.argmin(axis=0)]])


def _features(travel: Travel, where: tuple[NDArray, NDArray], fps: float) -> tuple[NDArray, NDArray]:
    """At those frames of those agents: the features, and how far they are from a steady gait's."""
    rows = (where[0][..., None] + np.rint(np.multiply(MOMENTS_S, fps)).astype(int)).clip(
        0, len(travel.step) - 1
    )
    forward, aside, turning = (
        each[rows, where[1][:, None]] for each in (travel.forward, travel.aside, travel.turning)
    )
    unit = SLOW_M_S + np.hypot(forward, aside).mean(axis=-1, keepdims=True)
    parts = [forward / unit, aside / unit, TURN_WEIGHT * turning]
    unsteady = (parts[0] - parts[0].clip(0).mean(axis=-1, keepdims=True)) ** 2 + parts[1] ** 2 + parts[2] ** 2
    features = np.concatenate([*parts, SPEED_WEIGHT * np.log(unit)], axis=-1)
    return np.rint(PARTS * features.clip(-4, 4)).astype("f4"), PARTS**2 * unsteady.sum(axis=-1)


def _move_features(move: Move) -> NDArray:
    count = len(move.path)
    position = (move.path * [1, 1, 0])[:, None]
    travel = travel_of(position, move.path[:, 2:], np.ones((count, 1), bool), np.ones(1), MOVE_FPS)
    return _features(travel, (np.arange(count)[:, None], np.zeros(1, int)), MOVE_FPS)[0][:, 0]


def _phases(skeleton: Skeleton, poses: Pose, fps: float) -> NDArray:
    """In cycles, from how far the left foot is ahead and how fast that changes; NaN while standing."""
    ankles = legs.ankle_poses(skeleton, poses).translation / legs.mean_length(skeleton)
    lead = ankles[:, 0, 0] - ankles[:, 1, 0]
    gaining = np.gradient(lead) * fps / (2 * np.pi)
    return np.where(np.hypot(lead, gaining) < TOGETHER, np.nan, np.arctan2(-gaining, lead) / (2 * np.pi))


def _part_of_cycle(phase: NDArray) -> NDArray:
    return np.where(np.isnan(phase), STANDING, np.rint(np.nan_to_num(phase) * PHASES) % PHASES).astype(int)
