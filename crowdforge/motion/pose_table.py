"""A fixed list of poses that stands in for every blend and phase, so that a crowd can share its meshes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import Action, perform
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.blend_space import STILL, BlendSpace
from crowdforge.motion.cues import Cues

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

    After the rows come the actions' poses, by action, moment, weight and the gait's pose.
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
        self._first_acting = int(sizes.sum())

        self._moments = np.array([max(1, round(a.duration * MOMENTS_PER_S[a.plays])) for a in actions], int)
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
        self.size = self._first_acting + int(np.prod(self._shape))

    def entries(self, cues: Cues) -> NDArray:
        """The nearest pose to each cue."""
        row = np.searchsorted((self._levels[1:] + self._levels[:-1]) / 2, cues.level)
        idling, phases = self._levels[row] < STILL, self._phases[row]
        column = np.rint(np.where(idling, cues.idle_phase, cues.phase) * phases).astype(int) % phases
        entries = self._firsts[row] + column + idling * cues.idle * phases
        if (acting := cues.action_weight > 0.5 / WEIGHTS).any():
            action, weight = cues.action[acting], np.rint(cues.action_weight[acting] * WEIGHTS).astype(int)
            hides_gait = self._whole[action] & (weight == WEIGHTS)
            rung = np.where(hides_gait, STILL, np.maximum(np.rint(cues.level[acting]), STILL)).astype(int)
            phase = np.rint(cues.phase[acting] * self._shape[-1]).astype(int) % self._shape[-1]
            moment = np.rint(cues.action_progress[acting] * self._moments[action]).astype(int)
            place = (action, moment, np.maximum(weight - 1, 0), rung, phase * (rung > STILL))
            entries[acting] = self._first_acting + np.ravel_multi_index(place, self._shape)
        return entries

    def poses(self, entries: NDArray) -> Pose:
        acting = entries >= self._first_acting
        plain = np.where(acting, 0, entries)
        row = np.searchsorted(self._firsts, plain, side="right") - 1
        idle, column = np.divmod(plain - self._firsts[row], self._phases[row])
        level, phase = self._levels[row], column / self._phases[row]
        action, progress, weight = np.full(len(entries), -1), np.zeros(len(entries)), np.zeros(len(entries))
        if acting.any():
            own, moment, step, rung, beat = np.unravel_index(
                entries[acting] - self._first_acting, self._shape
            )
            level[acting], phase[acting], action[acting] = rung, beat / self._shape[-1], own
            progress[acting], weight[acting] = moment / self._moments[own], (step + 1) / WEIGHTS
        gait = self._blend_space.pose(level, phase, idle, phase)
        return perform(self._blend_space.skeleton, self._actions, gait, action, progress, weight)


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
