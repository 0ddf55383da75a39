"""Ragdolls as they were recorded, tick by tick. K counts falls, and R their rows. Places are the trace's."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.quaternions import IDENTITY, Z, about, inverse, mix, multiply, rotate
from crowdforge.characters.ragdoll import PARENTS, PELVIS, Ragdoll
from crowdforge.characters.skeleton import Pose
from crowdforge.trace import Frames

TICKS_PER_S = 24
# A body that has come to rest can be woken by another for this long.
LONGEST_TICKS = 12 * TICKS_PER_S
# A hero's own pose gives way to its ragdoll in the first time, and comes back in the second.
TAKING_OVER_S, GIVING_BACK_S = 0.15, 0.3
# An entry in a table of poses that is this or more stands for a row.
FALLEN = 1 << 39


class Rows(NamedTuple):
    hips: NDArray  # … × 3
    turns: NDArray  # … × P × 4, as for a `Ragdoll`
    prop_at: NDArray  # … × 2 × 3: what it has dropped from each hand
    prop_turn: NDArray  # … × 2 × 4

    def take(self, index: NDArray | slice) -> "Rows":
        return Rows(*(part[index] for part in self))


class Runs(NamedTuple):
    """K runs of rows. Each is a tumble, or what follows one. An agent's never overlap."""

    agent: NDArray  # index along the trace's N
    start: NDArray  # seconds, as for a `Call`
    stop: NDArray
    origin: NDArray  # the time of its first row; it stays on its last
    first: NDArray
    length: NDArray
    fades: NDArray  # K × 2: whether the agent's own pose comes before it, and after it
    drops: NDArray  # whether its props leave its hands
    # After this time the body goes along with the trace, which has it here then.
    settled: NDArray
    anchor: NDArray  # K × 3

    def take(self, index: NDArray) -> "Runs":
        return Runs(*(part[index] for part in self))


class Down(NamedTuple):
    """Those among F × n who are ragdolls. M counts them."""

    where: tuple[NDArray, NDArray]  # M each: along F and n
    row: NDArray  # M, the nearest
    now: Rows  # M
    weight: NDArray  # M: its share in the blend with a hero's own pose
    drops: NDArray  # M


@dataclass(frozen=True, eq=False)
class Falls:
    runs: Runs
    rows: Rows  # R
    owner: NDArray  # R, index along the trace's N

    @classmethod
    def none(cls) -> "Falls":
        whole, times = np.zeros(0, int), np.zeros(0)
        flags = np.zeros((0, 2), bool), np.zeros(0, bool)
        runs = Runs(whole, times, times, times, whole, whole, *flags, times, np.zeros((0, 3)))
        shapes = (3,), (len(PARENTS), 4), (2, 3), (2, 4)
        return cls(runs, Rows(*(np.zeros((0, *shape), "f4") for shape in shapes)), whole)

    @cached_property
    def droppers(self) -> frozenset[int]:
        return frozenset(self.runs.agent[self.runs.drops].tolist())

    @cached_property
    def dropping_rows(self) -> NDArray:
        runs = self.runs.take(self.runs.drops)
        return np.arange(runs.length.sum()) + (runs.first - runs.length.cumsum() + runs.length).repeat(
            runs.length
        )

    @cached_property
    def is_rest(self) -> NDArray:
        """R: whether a body stays on this row for longer than a tick."""
        runs, found = self.runs, np.zeros(len(self.owner), bool)
        found[(runs.first + runs.length - 1)[runs.origin + runs.length / TICKS_PER_S < runs.stop]] = True
        return found

    def at(self, time: NDArray, agents: NDArray, position: NDArray) -> Down | None:
        """At F times, for n places along N, whom the trace has at these F × n positions."""
        runs = self.runs
        runs = runs.take(np.isin(runs.agent, agents) & (runs.start < time.max()) & (runs.stop >= time.min()))
        frame, number = np.nonzero((time[:, None] > runs.start) & (time[:, None] <= runs.stop))
        if not len(frame):
            return None
        order, time, run = np.argsort(agents), time[frame], runs.take(number)
        where = frame, order[np.searchsorted(agents, run.agent, sorter=order)]
        place = np.clip(np.round((time - run.origin) * TICKS_PER_S, 6), 0, run.length - 1)
        now = self.rows.take(run.first + place.astype(int))
        if (between := place % 1 > 0).any():
            after, share = (
                self.rows.take(run.first[between] + place[between].astype(int) + 1),
                place[between] % 1,
            )
            now.hips[between] += share[:, None] * (after.hips - now.hips[between])
            now.prop_at[between] += share[:, None, None] * (after.prop_at - now.prop_at[between])
            for own, later in ((now.turns, after.turns), (now.prop_turn, after.prop_turn)):
                own[between] = mix(own[between], later, share[:, None])
        now.hips[:] += (position[where] - run.anchor) * (time > run.settled)[:, None]
        shares = np.column_stack([(time - run.start) / TAKING_OVER_S, (run.stop - time) / GIVING_BACK_S])
        share = np.where(run.fades, shares, 1).min(axis=1).clip(max=1)
        return Down(where, run.first + np.rint(place).astype(int), now, share**2 * (3 - 2 * share), run.drops)

    def upright(self, ragdoll: Ragdoll, rows: NDArray) -> Pose:
        """With the pelvis as at rest, so that bodies can share poses however they lie. See `placed`."""
        turns = self.rows.turns[rows]
        turns[:, PELVIS] = IDENTITY
        return ragdoll.pose(np.broadcast_to(ragdoll.pivots[PELVIS], (len(rows), 3)), turns)


def placed(pivot: NDArray, now: Rows) -> Pose:
    """M × 3 and M × 4: where `upright` poses go. `pivot` is each one's hips at rest, at the agent's size."""
    return Pose(now.hips - rotate(now.turns[:, PELVIS], pivot), now.turns[:, PELVIS])


def overlaid(ragdoll: Ragdoll, pose: Pose, down: Down, frames: Frames, scale: NDArray) -> Pose:
    """F × n poses in character space, which are changed in place."""
    undo, under = inverse(about(Z, frames.heading[down.where])), pose.take(down.where)
    hips = rotate(undo, down.now.hips - frames.position[down.where]) / scale[down.where[1], None]
    turns = down.now.turns.copy()
    turns[:, PELVIS] = multiply(undo, turns[:, PELVIS])
    own, fading = ragdoll.pose(hips, turns, under), down.weight < 1
    own.translation[fading], own.rotation[fading] = under.take(fading).mix(
        own.take(fading), down.weight[fading]
    )
    pose.translation[down.where], pose.rotation[down.where] = own
    return pose
