"""Who starts in which seat."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.staging.rows import Spots

# Seats whose sitters look at places this near each other are next to each other.
NEXT_TO_M = 0.9
# Beyond these shares of the seats, parties that left gaps, or any at all, would split those who come later.
CROWDED, PACKED = 0.5, 0.96


def deal_seats(spots: Spots, ranks: Sequence[NDArray], seed: int, taken: NDArray) -> list[NDArray]:
    """For groups with these ranks in their parties. Each party takes the first seats that suit it, in an
    order that depends on the seed alone, so raising a count moves nobody until the seats are crowded."""
    everyone = np.concatenate(ranks)
    firsts = np.flatnonzero((everyone == 0) | (np.arange(len(everyone)) == 0))
    sizes, share = np.diff(firsts, append=len(everyone)), (len(everyone) + len(taken)) / len(spots.row)
    crowded = share > CROWDED and sizes.max(initial=1) > 1
    house, seats = (
        _House(spots, seed, taken, leaves_gaps=not crowded, packs=crowded and share > PACKED),
        everyone * 0,
    )
    for party in np.argsort(-sizes, kind="stable") if crowded else range(len(sizes)):
        seats[firsts[party] : firsts[party] + sizes[party]] = house.seat(sizes[party])
    return np.split(seats, np.cumsum([len(each) for each in ranks])[:-1])


class _House:
    def __init__(self, spots: Spots, seed: int, taken: NDArray, leaves_gaps: bool, packs: bool) -> None:
        self._focus, self._leaves_gaps, self._packs = spots.focus, leaves_gaps, packs
        count = len(self._focus)
        # Whether each is next to the one before it, and a last that is not.
        self._joined = [False, *(np.linalg.norm(np.diff(self._focus, axis=0), axis=1) < NEXT_TO_M), False]
        self._order = np.argsort(chance.uniform(seed, "seat order", np.arange(count))).tolist()
        self._free = np.ones(count + 1, bool)
        self._free[taken] = False
        self._runs: dict[int, Iterator[int]] = {}

    def seat(self, size: int) -> NDArray:
        first = next(self._runs.setdefault(size, self._free_runs(size)), None)
        if first is None:
            free = np.flatnonzero(self._free[:-1])
            seats = free[np.argsort(np.linalg.norm(self._focus[free] - self._focus[free[0]], axis=1))[:size]]
        else:
            while self._packs and self._joined[first] and self._free[first - 1]:
                first -= 1
            seats = np.arange(first, first + size)
        self._free[seats] = False
        return seats

    def _free_runs(self, size: int) -> Iterator[int]:
        """The first seat of each, as it comes to be asked for."""
        free, joined = self._free, self._joined
        for apart in (True, False) if self._leaves_gaps else (False,):
            for first in self._order:
                end = first + size
                while end < len(free) and free[first:end].all() and all(joined[first + 1 : end]):
                    if apart and ((joined[first] and not free[first - 1]) or (joined[end] and not free[end])):
                        break
                    yield first
