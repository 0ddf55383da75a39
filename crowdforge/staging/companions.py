"""Parties of up to five within a group."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge import chance
from crowdforge.scene.direction import Companions

# Slots to look through for a free one beside a party's first member.
NEAREST = 24
# Height counts five times over in the search for the nearest slot, which keeps a party on one floor.
LEVEL_STRETCH = (1, 1, 5)


def party_ranks(companions: Companions | None, ids: NDArray, seed: int) -> NDArray:
    """Each agent's place in its party: 0 for the first or a lone walker, and up for the next ids."""
    ranks = np.zeros(len(ids), int)
    if companions:
        people = np.array([max(1 - sum(companions.shares), 0), *companions.shares])
        odds = np.cumsum(people / np.arange(1, len(people) + 1))
        sizes = np.searchsorted(odds / odds[-1], chance.uniform(seed, "party", ids)) + 1
        first = 0
        while first < len(ids):
            party = ranks[first : first + sizes[first]]
            party[:] = range(len(party))
            first += len(party)
    return ranks


def seat_together(positions: NDArray, ranks: NDArray) -> NDArray:
    """An index into `positions` for each agent: the first free one, or the nearest to its party's first."""
    tree, free = KDTree(positions * LEVEL_STRETCH), np.ones(len(positions), bool)
    seats: list[int] = []
    next_free = 0
    for rank in ranks[: len(positions)]:
        while not free[next_free]:
            next_free += 1
        near = tree.query(tree.data[seats[-rank]], range(1, min(NEAREST, tree.n) + 1))[1] if rank else []
        seats.append(next((int(slot) for slot in near if free[slot]), next_free))
        free[seats[-1]] = False
    return np.array(seats, int)
