"""The far crowd's level of detail: cues, snapped to a fixed list, so that agents can share their meshes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import Action
from crowdforge.motion.blend_space import STILL, BlendSpace
from crowdforge.motion.cues import NO_ACTION, Acting, Cues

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
WEIGHTS = 5  # steps from the gait to the action


class PoseTable:
    """Rows of poses, each row one blend through a whole cycle. An entry is a pose's number in the table.

    After the rows come the actions' poses, by action, moment, weight and the gait's pose. Last
    are those of an upper-body action over a whole-body loop, by action, moment, weight and that loop.
    """

    def __init__(self, blend_space: BlendSpace, height: float, actions: Sequence[Action] = ()) -> None:
        self._blend_space, self._actions = blend_space, actions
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
        self.first_acting = int(sizes.sum())

        self._moments = np.array([max(1, round(a.duration * MOMENTS_PER_S[a.plays])) for a in actions], int)
        self._loops = np.array([action.plays == "loop" for action in actions] + [False])
        self._whole = np.array([action.joints is None for action in actions], bool)
        acting_phases = (
            ACTING_PHASES if blend_space.skeleton.legs else min(LEGLESS_ACTING_PHASES, self._phases[-1])
        )
        self._shape = (
            len(actions),
            self._moments.max(initial=0) + 1,
            WEIGHTS,
            blend_space.top + 1,
            acting_phases,
        )
        self._first_layered = self.first_acting + int(np.prod(self._shape))
        self._layered_shape = (*self._shape[:3], len(actions))
        self.size = self._first_layered + int(np.prod(self._layered_shape))

    def entries(self, cues: Cues) -> NDArray:
        """The nearest pose to each cue."""
        row = np.searchsorted((self._levels[1:] + self._levels[:-1]) / 2, cues.level)
        idling, phases = self._levels[row] < STILL, self._phases[row]
        column = np.rint(np.where(idling, cues.idle_phase, cues.phase) * phases).astype(int) % phases
        entries = self._firsts[row] + column + idling * cues.idle * phases
        if (rows := (acting := cues.acting).weight > 0.5 / WEIGHTS).any():
            action, moment, weight = self._snapped(acting, rows)
            hides_gait = self._whole[action] & (weight == WEIGHTS - 1)
            rung = np.where(hides_gait, STILL, np.maximum(np.rint(cues.level[rows]), STILL)).astype(int)
            phase = np.rint(cues.phase[rows] * self._shape[-1]).astype(int) % self._shape[-1]
            place = (action, moment, weight, rung, phase * (rung > STILL))
            entries[rows] = self.first_acting + np.ravel_multi_index(place, self._shape)
            rows &= (
                self._loops[cues.body_action] & (cues.body_weight == 1) & (cues.upper_weight > 0.5 / WEIGHTS)
            )
            layered = (*self._snapped(cues.upper, rows), cues.body_action[rows])
            entries[rows] = self._first_layered + np.ravel_multi_index(layered, self._layered_shape)
        return entries

    def cues(self, entries: NDArray) -> Cues:
        """What each entry stands for. There is no axis F, and no `weights`."""
        layered, acting = entries >= self._first_layered, entries >= self.first_acting
        plain, single = np.where(acting, 0, entries), acting & ~layered
        row = np.searchsorted(self._firsts, plain, side="right") - 1
        idle, column = np.divmod(plain - self._firsts[row], self._phases[row])
        level, phase = self._levels[row], column / self._phases[row]
        # By layer.
        action, (progress, weight) = np.full((2, len(entries)), NO_ACTION), np.zeros((2, 2, len(entries)))

        def play(rows: NDArray, own: NDArray, moment: NDArray, step: NDArray) -> None:
            at = (~self._whole[own]).astype(int), np.flatnonzero(rows)
            action[at], progress[at], weight[at] = own, moment / self._moments[own], (step + 1) / WEIGHTS

        if acting.any():
            *played, rung, beat = np.unravel_index(entries[single] - self.first_acting, self._shape)
            play(single, *played)
            level[single], phase[single] = rung, beat / self._shape[-1]
            *played, loop = np.unravel_index(entries[layered] - self._first_layered, self._layered_shape)
            play(layered, *played)
            play(layered, loop, 0 * loop, np.full(len(loop), WEIGHTS - 1))
        body, upper = zip(action, progress, weight, strict=True)
        return Cues(level, phase, idle, phase, np.zeros((len(entries), 0)), *body, *upper)

    def coarsened(self, entries: NDArray, gaits: float, actions: float) -> NDArray:
        """Each one's nearest, among about so many times fewer poses of gaits and of actions.

        Infinitely fewer is no action, or only the first standing pose.
        """
        layered, acting = entries >= self._first_layered, entries >= self.first_acting
        plain, single = ~acting | (actions == np.inf), acting & ~layered
        coarse = np.empty_like(entries)
        coarse[plain] = self._coarse_gaits(np.where(acting, 0, entries)[plain], gaits)
        if (~plain).any():
            *played, rung, beat = np.unravel_index(entries[single] - self.first_acting, self._shape)
            action, moment, weight = self._coarse_play(played, actions)
            hides_gait, beats = self._whole[action] & (weight == WEIGHTS - 1), self._shape[-1]
            beat = _among_fewer(beat, beats, actions**0.5) % beats
            place = (action, moment, weight, np.where(hides_gait, STILL, rung), beat * ~hides_gait)
            coarse[single] = self.first_acting + np.ravel_multi_index(place, self._shape)
            *played, loop = np.unravel_index(entries[layered] - self._first_layered, self._layered_shape)
            over = (*self._coarse_play(played, actions), loop)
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
        weight = WEIGHTS - _among_fewer(WEIGHTS - 1 - step, WEIGHTS - 1, times**0.3) - 1
        return action, _among_fewer(moment, self._moments[action], times**0.3), weight

    def _snapped(self, acting: Acting, rows: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The action, its moment and the step of its weight."""
        action, progress, weight = (part[rows] for part in acting)
        moment = np.rint(progress * self._moments[action]).astype(int)
        return action, moment, np.maximum(np.rint(weight * WEIGHTS).astype(int) - 1, 0)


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
