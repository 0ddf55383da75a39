"""Whose turn it is to speak in each party. That depends only on the party, its seed and the time."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.motion.spells import began
from crowdforge.trace import Header

# Turns begin this far apart, and each up to this share of that later. So they last from 2 to 7 s.
TURN_S, UNEVENNESS = 4.6, 0.55
# A seated party talks in this share of its runs of so many turns.
SEATED_SHARE, RUN_TURNS = 0.4, 4


class Conversations:
    """Agents are indices along the trace's N, and turns are numbered through the whole take."""

    def __init__(self, header: Header) -> None:
        self._traits, self._began = header.agents, began(header)
        keys = [header.agents.locked, header.agents.party]
        _, party, sizes = np.unique(keys, axis=1, return_inverse=True, return_counts=True)
        self._members = np.lexsort((header.agents.id, party := party.ravel()))
        self._first, self.size = (np.cumsum(sizes) - sizes)[party], sizes[party]

    def start(self, agents: NDArray, turn: NDArray) -> NDArray:
        late = self._draw(agents, "turns") + UNEVENNESS * self._draw(agents, "turn", turn)
        return self._began[agents] + TURN_S * (turn + late)

    def turn_at(self, agents: NDArray, time: NDArray | float) -> NDArray:
        turn = np.floor((time - self._began[agents]) / TURN_S - self._draw(agents, "turns")).astype(int)
        return turn - (time < self.start(agents, turn))

    def speaker(self, agents: NDArray, turn: NDArray) -> NDArray:
        return self._members[self._first[agents] + self._place(agents, turn)]

    def addressed(self, agents: NDArray, turn: NDArray) -> NDArray:
        """Whom the speaker looks at."""
        size = self.size[agents]
        further = 1 + (self._draw(agents, "addressed", turn) * (size - 1)).astype(int)
        return self._members[self._first[agents] + (self._place(agents, turn) + further) % size]

    def talks_seated(self, agents: NDArray, turn: NDArray) -> NDArray:
        run = (turn + (RUN_TURNS * self._draw(agents, "runs")).astype(int)) // RUN_TURNS
        return self._draw(agents, "run", run) < SEATED_SHARE

    def _place(self, agents: NDArray, turn: NDArray) -> NDArray:
        """The speaker's, in its party. Even turns are drawn, and the odd ones go to someone else."""
        size = self.size[agents]
        before, own, after = (
            (self._draw(agents, "speaker", turn + k) * size).astype(int) for k in (-1, 0, 1)
        )
        for _ in range(2):
            own = (own + ((turn % 2 == 1) & ((own == before) | (own == after)))) % size
        return np.where(size > 2, own, turn % size)

    def _draw(self, agents: NDArray, purpose: str, *keys: NDArray) -> NDArray:
        return uniform(self._traits.seed[agents], purpose, self._traits.party[agents], *keys)
