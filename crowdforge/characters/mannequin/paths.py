"""The root's path through a generated move. Places and velocities on the floor are complex: x + iy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Steps are laid well before a move begins and after it ends, so that its ends are steady.
TIMES = np.arange(-3, 9, 1 / 120)


class Change(NamedTuple):
    start: float  # s
    lasts: float  # s
    by: complex  # m/s, forward and to the left; or for a turn, degrees to the left


@dataclass(frozen=True)
class Plan:
    velocity: complex  # m/s at the start, forward and to the left
    changes: tuple[Change, ...]  # of that velocity
    lands: float  # s, when the left foot lands; from standing, that is the first step
    turn: Change | None = None
    step_s: float = 0.55  # no step takes longer, however slow the travel


class RootPath:
    """It passes the origin at time 0, facing +X."""

    def __init__(self, plan: Plan) -> None:
        tick = TIMES[1] - TIMES[0]
        self._velocity = np.full(len(TIMES), plan.velocity, complex)
        for change in plan.changes:
            # Like an agent's exponential approach to a new speed, but with a soft start and a true end.
            share = _share(change)
            self._velocity += change.by * (1 - (1 - share) ** 4 * (1 + 4 * share))
        self._heading = np.zeros(len(TIMES))
        if plan.turn:
            share = _share(plan.turn)
            self._heading += np.radians(plan.turn.by.real) * share**2 * (3 - 2 * share)
        self._turning = np.gradient(self._heading, tick)
        self._acceleration = np.gradient(self._velocity, tick) + 1j * self._turning * self._velocity
        self._place = np.cumsum(self._velocity * np.exp(1j * self._heading)) * tick
        self._place -= self.place(0)

    def place(self, time: ArrayLike) -> NDArray:
        return _at(time, self._place)

    def heading(self, time: ArrayLike) -> NDArray:
        """Radians."""
        return _at(time, self._heading)

    def turning(self, time: ArrayLike) -> NDArray:
        """Radians a second."""
        return _at(time, self._turning)

    def velocity(self, time: ArrayLike) -> NDArray:
        """Forward and to the left."""
        return _at(time, self._velocity)

    def acceleration(self, time: ArrayLike) -> NDArray:
        """Forward and to the left, with the pull toward the middle of a curve."""
        return _at(time, self._acceleration)


def _share(change: Change) -> NDArray:
    return np.clip((TIMES - change.start) / change.lasts, 0, 1)


def _at(time: ArrayLike, values: NDArray) -> NDArray:
    return np.interp(np.asarray(time, float), TIMES, values)
