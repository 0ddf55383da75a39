"""The far crowd's level of detail: cues, snapped to a fixed list, so that agents can share their meshes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import Action
from crowdforge.characters.quaternions import Z, continuous, length
from crowdforge.characters.skeleton import Skeleton
from crowdforge.motion.blend_space import ON_THE_SPOT, STILL, BlendSpace
from crowdforge.motion.cues import NO_ACTION, Acting, Cues
from crowdforge.motion.sidestepping import LONGEST_STRIDE

# Lengths are shares of the character's height. Every pose costs a host about a millisecond to load, so the
# table is fine in a walk, where the eye checks the planted foot, and coarser in a run.
JOINT_STEP = 0.045  # how far a joint may jump from one blend to the next: 8 cm for an adult
WALK_STRIDE_STEP = 0.06  # how much a stride may differ from the next blend's: 11 cm
WALK_PHASE_STEP = 0.005  # how far a planted foot moves from one phase to the next: 9 mm
WALK_PHASES = (40, 200)  # the fewest and the most in a cycle
RUN_PHASES = 96
IDLE_PHASES = 128
# A model without legs has no planted foot to check.
LEGLESS_PHASES, LEGLESS_IDLE_PHASES, LEGLESS_BLENDS = 24, 48, 6

# Every moment of an action meets every pose of the gait under it, so both are coarse: one gait with no
# blend, in this many phases for legs and without them.
ACTING_PHASES, LEGLESS_ACTING_PHASES = 24, 4
MOMENTS_PER_S = {"once": 24, "hold": 24, "loop": 12}
MOMENT_STEP = 0.006  # in a slow action, how far a joint moves from one moment to the next: 11 mm
WEIGHTS, SLOW_WEIGHTS = 5, 12  # steps from the gait to the action; the second where that takes over 0.5 s
# Sidesteps have these strides, in legs, and this many phases.
SIDES, SIDE_PHASES = LONGEST_STRIDE * np.array([-1, -0.5, 0.5, 1]), 64
# Sitters are posed for seats this far apart in height, and so many each way from their action's own. The
# instance is moved the rest of the way. Feet that hover show less than feet in the floor, hence the bias.
SEAT_STEP, SEAT_LEVELS, SEAT_BIAS = 0.05, 4, 0.15


class PoseTable:
    """Rows of poses, each row one blend through a whole cycle. An entry is a pose's number in the table.

    After the rows come sidesteps, and then the actions' poses, by action, moment, weight, seat and the gait's
    pose. Last are those of an action over a whole-body loop, which takes the gait's place. Few are ever used.
    """

    def __init__(self, blend_space: BlendSpace, height: float, actions: Sequence[Action] = ()) -> None:
        self._blend_space, self._seat_step = blend_space, SEAT_STEP * height
        steps = [
            np.linspace(rung, rung + 1, _blends(blend_space, rung, height), endpoint=False)
            for rung in range(blend_space.top)
        ]
        self._levels = np.concatenate([*steps, [blend_space.top]])
        self._phases = np.select(
            [self._levels < STILL, self._levels == STILL, self._levels > blend_space.fastest_walk],
            [IDLE_PHASES, 1, RUN_PHASES],
            np.clip(blend_space.stride(self._levels) / (WALK_PHASE_STEP * height), *WALK_PHASES).astype(int),
        )
        if not blend_space.skeleton.legs:
            most = np.where(self._levels < STILL, LEGLESS_IDLE_PHASES, LEGLESS_PHASES)
            self._phases = np.minimum(self._phases, np.minimum(most, len(blend_space.gaits[0].contacts)))
        # A row that idles holds a cycle of each standing clip.
        sizes = self._phases * np.where(self._levels < STILL, len(blend_space.idles), 1)
        self._firsts = np.cumsum(sizes) - sizes
        self._first_aside = int(sizes.sum())
        self.first_acting = self._first_aside + len(SIDES) * SIDE_PHASES

        self._moments, self._progress, self._pace = _moments(blend_space.skeleton, height, actions)
        self._weights = np.array([SLOW_WEIGHTS if action.fade > 0.5 else WEIGHTS for action in actions] + [1])
        self._loops = np.array([action.plays == "loop" for action in actions] + [False])
        self._base = np.array([action.is_base for action in actions], bool)
        self._whole = np.array([action.joints is None for action in actions], bool)
        acting_phases = (
            ACTING_PHASES if blend_space.skeleton.legs else min(LEGLESS_ACTING_PHASES, self._phases[-1])
        )
        played = len(actions), self._moments.max(initial=0) + 1, SLOW_WEIGHTS, 2 * SEAT_LEVELS + 1
        self._shape, self._layered_shape = (
            (*played, blend_space.top + 1, acting_phases),
            (*played, len(actions)),
        )
        self._first_layered = self.first_acting + int(np.prod(self._shape))

    def entries(self, cues: Cues) -> NDArray:
        """The nearest pose to each cue."""
        row = np.searchsorted((self._levels[1:] + self._levels[:-1]) / 2, cues.level)
        idling, phases = self._levels[row] < STILL, self._phases[row]
        column = np.rint(np.where(idling, cues.idle_phase, cues.phase) * phases).astype(int) % phases
        entries = self._firsts[row] + column + idling * cues.idle * phases
        if (rows := abs(cues.side) > SIDES[-2] / 2).any():
            beat = np.rint(cues.phase[rows] * SIDE_PHASES).astype(int) % SIDE_PHASES
            side = np.searchsorted((SIDES[1:] + SIDES[:-1]) / 2, cues.side[rows])
            entries[rows] = self._first_aside + side * SIDE_PHASES + beat
        if (rows := self._shows(acting := cues.acting)).any():
            action, moment, weight = self._snapped(acting, rows)
            hides_gait = self._whole[action] & (weight == self._weights[action] - 1)
            rung = np.where(hides_gait, STILL, np.maximum(np.rint(cues.level[rows]), STILL)).astype(int)
            phase = np.rint(cues.phase[rows] * self._shape[-1]).astype(int) % self._shape[-1]
            place = (action, moment, weight, self._seat_level(cues.seat[rows]), rung, phase * (rung > STILL))
            entries[rows] = self.first_acting + np.ravel_multi_index(place, self._shape)
            rows &= self._loops[cues.body_action] & (cues.body_weight == 1) & self._shows(cues.upper)
            layered = (
                *self._snapped(cues.upper, rows),
                self._seat_level(cues.seat[rows]),
                cues.body_action[rows],
            )
            entries[rows] = self._first_layered + np.ravel_multi_index(layered, self._layered_shape)
        return entries

    def seat_error(self, seat: NDArray) -> NDArray:
        """What is left of `Cues.seat`, after the nearest pose."""
        return seat - self._seat(self._seat_level(seat))

    def cues(self, entries: NDArray) -> Cues:
        """What each entry stands for. There is no axis F, and no `weights`."""
        layered, acting = entries >= self._first_layered, entries >= self.first_acting
        aside, single = (entries >= self._first_aside) & ~acting, acting & ~layered
        plain = np.where(acting | aside, 0, entries)
        row = np.searchsorted(self._firsts, plain, side="right") - 1
        idle, column = np.divmod(plain - self._firsts[row], self._phases[row])
        level, phase = self._levels[row], column / self._phases[row]
        side, seat = np.zeros(len(entries)), np.zeros((len(entries), 3))
        stride, beat = np.divmod(entries[aside] - self._first_aside, SIDE_PHASES)
        level[aside], phase[aside], side[aside] = ON_THE_SPOT, beat / SIDE_PHASES, SIDES[stride]
        # By layer.
        action, (progress, weight) = np.full((2, len(entries)), NO_ACTION), np.zeros((2, 2, len(entries)))

        def play(rows: NDArray, own: NDArray, moment: NDArray, step: NDArray, height: NDArray) -> None:
            at = (~self._base[own]).astype(int), np.flatnonzero(rows)
            action[at], weight[at], seat[rows] = own, (step + 1) / self._weights[own], self._seat(height)
            progress[at] = (
                np.interp(2 * own + moment / self._moments[own], self._pace, self._progress) - 2 * own
            )

        if acting.any():
            *played, rung, beat = np.unravel_index(entries[single] - self.first_acting, self._shape)
            play(single, *played)
            level[single], phase[single] = rung, beat / self._shape[-1]
            *played, loop = np.unravel_index(entries[layered] - self._first_layered, self._layered_shape)
            play(layered, *played)
            play(layered, loop, 0 * loop, self._weights[loop] - 1, played[-1])
        body, upper = zip(action, progress, weight, strict=True)
        return Cues(level, phase, idle, phase, np.zeros((len(entries), 0)), side, seat, *body, *upper)

    def coarsened(self, entries: NDArray, gaits: float, actions: float) -> NDArray:
        """Each one's nearest, among about so many times fewer poses of gaits and of actions.

        Infinitely fewer is no action, or only the first standing pose.
        """
        layered, acting = entries >= self._first_layered, entries >= self.first_acting
        plain, single = ~acting | (actions == np.inf), acting & ~layered
        aside, coarse = (entries >= self._first_aside) & ~acting, np.empty_like(entries)
        coarse[plain] = self._coarse_gaits(np.where(acting | aside, 0, entries)[plain], gaits)
        if gaits < np.inf:
            beat = (entries[aside] - self._first_aside) % SIDE_PHASES
            coarse[aside] = entries[aside] - beat + _among_fewer(beat, SIDE_PHASES, gaits**0.4) % SIDE_PHASES
        if (~plain).any():
            *played, seat, rung, beat = np.unravel_index(entries[single] - self.first_acting, self._shape)
            action, moment, weight = self._coarse_play(played, actions)
            hides_gait, beats = self._whole[action] & (weight == self._weights[action] - 1), self._shape[-1]
            beat = _among_fewer(beat, beats, actions**0.5) % beats
            place = (action, moment, weight, seat, np.where(hides_gait, STILL, rung), beat * ~hides_gait)
            coarse[single] = self.first_acting + np.ravel_multi_index(place, self._shape)
            *played, seat, loop = np.unravel_index(
                entries[layered] - self._first_layered, self._layered_shape
            )
            over = (*self._coarse_play(played, actions), seat, loop)
            coarse[layered] = self._first_layered + np.ravel_multi_index(over, self._layered_shape)
        return coarse

    def _coarse_gaits(self, entries: NDArray, times: float) -> NDArray:
        """Blends go faster than phases, which do more for the feet's grip. Every rung stays."""
        if times == np.inf:
            return 0 * entries
        row = np.searchsorted(self._firsts, entries, side="right") - 1
        idle, column = np.divmod(entries - self._firsts[row], self._phases[row])
        rung = self._levels[row].astype(int)
        rungs = np.searchsorted(self._levels, range(self._blend_space.top + 2))  # each one's row
        kept = rungs[rung] + _among_fewer(row - rungs[rung], np.diff(rungs)[rung], times**0.6)
        phases, idling = self._phases[kept], self._levels[kept] < STILL
        fewer = np.where(idling, times, times**0.4)
        column = _among_fewer(column / self._phases[row] * phases, phases, fewer)
        return self._firsts[kept] + column % phases + idling * idle * phases

    def _coarse_play(self, played: Sequence[NDArray], times: float) -> tuple[NDArray, NDArray, NDArray]:
        """The first and last moments stay, and so does the full weight."""
        action, moment, step = played
        full = self._weights[action] - 1
        weight = full - _among_fewer(full - step, full, times**0.3)
        return action, self._wrapped(action, _among_fewer(moment, self._moments[action], times**0.3)), weight

    def _shows(self, acting: Acting) -> NDArray:
        return acting.weight * self._weights[acting.action] > 0.5

    def _snapped(self, acting: Acting, rows: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The action, its moment and the step of its weight."""
        action, progress, weight = (part[rows] for part in acting)
        moment = np.rint(
            (np.interp(2 * action + progress, self._progress, self._pace) - 2 * action)
            * self._moments[action]
        )
        step = np.maximum(np.rint(weight * self._weights[action]).astype(int) - 1, 0)
        return action, self._wrapped(action, moment.astype(int)), step

    def _wrapped(self, action: NDArray, moment: NDArray) -> NDArray:
        """A loop's last moment is its first."""
        return moment * ~(self._loops[action] & (moment == self._moments[action]))

    def _seat_level(self, seat: NDArray) -> NDArray:
        return (
            np.rint(seat[..., 2] / self._seat_step - SEAT_BIAS).clip(-SEAT_LEVELS, SEAT_LEVELS).astype(int)
            + SEAT_LEVELS
        )

    def _seat(self, level: NDArray) -> NDArray:
        return np.multiply.outer((level - SEAT_LEVELS) * self._seat_step, Z)


def _moments(
    skeleton: Skeleton, height: float, actions: Sequence[Action]
) -> tuple[NDArray, NDArray, NDArray]:
    """How many each action has, which are fewer where it moves slowly.

    Then a curve from progress to the share of those moments. Each is added to twice the action's number.
    """
    counts, curve = [], [np.full((2, 1), -2.0)]
    for number, action in enumerate(actions):
        spans = len(action.poses.rotation) - 1
        rate = np.full(spans, action.duration * MOMENTS_PER_S[action.plays] / spans)
        if skeleton.legs and action.plays != "hold":
            at, turned = skeleton.world(action.poses)
            # A head or a hand can turn with no joint moving.
            moved = length(np.diff(at, axis=0)) + 0.1 * height * length(np.diff(continuous(turned), axis=0))
            rate = np.minimum(rate, moved.max(axis=1) / (MOMENT_STEP * height) + 1e-6)
        counts.append(max(1, round(rate.sum())))
        curve.append(
            2 * number + np.array([np.linspace(0, 1, spans + 1), np.append(0, rate.cumsum() / rate.sum())])
        )
    progress, share = np.hstack(curve)
    return np.array(counts, int), progress, share


def _among_fewer(step: NDArray, steps: NDArray | int, times: NDArray | float) -> NDArray:
    """The nearest of so many times fewer steps, which still run from 0 to `steps`."""
    fewer = np.maximum(np.rint(steps / times), 1)
    return np.rint(np.rint(step * fewer / steps) * steps / fewer).astype(int)


def _blends(blend_space: BlendSpace, rung: int, height: float) -> int:
    """How many rows it takes to get from this rung to the next."""
    phase = np.arange(32) / 32
    idle = np.arange(32) % len(blend_space.idles)
    lower, upper = (
        blend_space.skeleton.world(
            blend_space.pose(np.full(32, float(level)), phase, idle, phase)
        ).translation
        for level in (rung, rung + 1)
    )
    jump = np.linalg.norm(upper - lower, axis=-1).max()
    if not blend_space.skeleton.legs:
        return int(np.clip(round(jump / (JOINT_STEP * height)), 2, LEGLESS_BLENDS))
    growth = np.ptp(blend_space.stride(np.array([rung, rung + 1]))) if rung < blend_space.fastest_walk else 0
    return max(1, round(jump / (JOINT_STEP * height)), round(growth / (WALK_STRIDE_STEP * height)))
