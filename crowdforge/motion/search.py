"""The cheapest sequence of clips along a whole path, by dynamic programming.

A state is a moment of a move, or else the gait with one of a few offsets to its phase. It costs how far its
travel is from the agent's, and a switch of clips costs more the further apart the two have their feet.
Costs are small whole numbers, so sums are exact and no agent's choice depends on its batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The feet are in one of these parts of a cycle, or else standing.
PHASES = 8
STANDING = PHASES
# In a step, a move goes on by one of these many states, at that cost.
USUAL_ADVANCE = 3
ADVANCES = {USUAL_ADVANCE: 0, 2: 35, 4: 35}
SWITCH, OUT_OF_STEP, FROM_STANDING, DRIFT, OFFSET = 130, 70, 110, 120, 8
NEVER = 10_000  # three of these fit in 16 bits
# One who has just come on can begin anywhere, for this many times less than a switch.
ENTRANCE_DISCOUNT = 16

_OFFSETS = np.arange(PHASES)
_APART = ((_OFFSETS[:, None] - _OFFSETS + PHASES // 2) % PHASES - PHASES // 2) ** 2
_SWITCHES = SWITCH + np.pad(OUT_OF_STEP * _APART, (0, 1), constant_values=FROM_STANDING)
_SWITCHES[STANDING, STANDING] = SWITCH


class Moments(NamedTuple):
    """S states of moves, each move's in order."""

    features: NDArray  # S × D
    feet: NDArray
    age: NDArray  # how many states of its move come before it
    headroom: NDArray  # how many times faster it could play, and outrun no joint's fastest in any clip


class Steps(NamedTuple):
    """T × n, along the agents' paths."""

    features: NDArray  # × D
    feet: NDArray  # in the gait, with no offset
    gait: NDArray  # what it costs
    present: NDArray
    open: NDArray  # whether a move may play


def cheapest(moments: Moments, steps: Steps) -> tuple[NDArray, NDArray]:
    """T × n: each one's state, and whether it was switched to. The gait's states come after the moves'."""
    search = _Search(moments, steps)
    for step in range(len(steps.gait)):
        search.extend(step)
    states, switched = np.empty(steps.gait.shape, int), np.empty(steps.gait.shape, bool)
    state = search.cost[-1].argmin(axis=0)
    for step in reversed(range(len(states))):
        states[step] = state
        state, switched[step] = search.retraced(step, state)
    return states, switched


class _Search:
    def __init__(self, moments: Moments, steps: Steps) -> None:
        (length, count), size = steps.gait.shape, len(moments.feet)
        self._moments, self._steps, self._size, self._agents = moments, steps, size, np.arange(count)
        # Of the best way to each state: before each step, and in it without a switch.
        self.cost, self._unswitched = np.full((2, length + 1, size + PHASES, count), NEVER, "i2")
        self.cost[0, size:] = OFFSET * (_OFFSETS[:, None] > 0)
        self._entries = np.empty((length, PHASES + 1, count), "i2")  # by a switch, to each place of the feet
        reach = np.minimum(moments.age, USUAL_ADVANCE * moments.headroom)
        prices = np.array([np.where(reach >= by, cost, NEVER) for by, cost in ADVANCES.items()], "i2")
        self._prices = np.repeat(prices[..., None], count, axis=2)
        self._with_feet = [np.flatnonzero(moments.feet == each) for each in range(PHASES + 1)]
        # So that one product gives squared distances.
        self._features = np.column_stack([-2 * moments.features, (moments.features**2).sum(1), np.ones(size)])
        self._features = self._features.astype("f4")

    def extend(self, step: int) -> None:
        size, steps, agents = self._size, self._steps, self._agents
        before, on, cost = self.cost[step], self._unswitched[step], self.cost[step + 1]
        for by, price in zip(ADVANCES, self._prices, strict=True):
            np.minimum(on[by:size], before[: size - by] + price[by:], out=on[by:size])
        on[size:] = (before[size:, None] + self._drifts(step)).min(axis=0)

        best = np.array([on[states].min(axis=0, initial=2 * NEVER) for states in self._with_feet])
        np.minimum.at(best, (feet := self._gait_feet(step), agents), on[size:])
        entries, least = self._entries[step], best.min(axis=0)
        entries[:] = (best[:, None] + _SWITCHES[..., None] // self._discount(step)).min(axis=0)

        own = steps.features[step]
        constant = (own**2).sum(axis=1) - least + 2 * NEVER * ~steps.open[step]
        apart = self._features @ np.vstack([own.T, np.ones(len(own)), constant], dtype="f4")
        np.minimum(on[:size], entries.take(self._moments.feet, axis=0), out=cost[:size])
        cost[:size] += np.minimum(apart, NEVER, out=apart).astype("i2")
        gait = np.minimum(steps.gait[step], NEVER // 2)
        cost[size:] = np.minimum(on[size:], entries[feet, agents]) + gait - least

    def retraced(self, step: int, state: NDArray) -> tuple[NDArray, NDArray]:
        """Each one's state in the step before, and whether it switched."""
        size, agents, on, before = self._size, self._agents, self._unswitched[step], self.cost[step]
        gait_feet, of_gait = self._gait_feet(step), (state - size).clip(0)
        feet = np.where(
            state < size, self._moments.feet[state.clip(max=size - 1)], gait_feet[of_gait, agents]
        )
        switched, state = on[state, agents] > self._entries[step, feet, agents], state.copy()
        for agent in np.flatnonzero(switched):
            left = np.append(self._moments.feet, gait_feet[:, agent])
            state[agent] = (
                on[:, agent] + _SWITCHES[left, feet[agent]] // self._discount(step)[agent]
            ).argmin()
        moment, advances = state.clip(max=size - 1), np.array([*ADVANCES])
        offers = before[moment - advances[:, None], agents] + self._prices[:, moment, 0]
        drifts = before[size:] + self._drifts(step)[:, (state - size).clip(0), agents]
        return np.where(state < size, state - advances[offers.argmin(0)], size + drifts.argmin(0)), switched

    def _gait_feet(self, step: int) -> NDArray:
        """Offsets × n."""
        feet = self._steps.feet[step]
        return np.where(feet == STANDING, STANDING, (feet + _OFFSETS[:, None]) % PHASES)

    def _drifts(self, step: int) -> NDArray:
        """Offsets × offsets × n. A gait can drift out of its phase, and one who stands can set off in any."""
        drift = DRIFT * _APART[..., None]
        return np.where(self._steps.feet[step] == STANDING, np.minimum(drift, OFFSET), drift)

    def _discount(self, step: int) -> NDArray:
        present = self._steps.present
        return np.where(present[step] & present[step - 1] & (step > 0), 1, ENTRANCE_DISCOUNT)
