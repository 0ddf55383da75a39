"""Parties of up to five within a group."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge import chance
from crowdforge.scene import people
from crowdforge.scene.crowd import Group

# Slots to look through for a free one beside a party's first member.
NEAREST = 24
# Height counts five times over in the search for the nearest slot, which keeps a party on one floor.
LEVEL_STRETCH = (1, 1, 5)


def party_ranks(group: Group, ids: NDArray, seed: int) -> NDArray:
    """Each agent's place in its party: 0 for the first or a lone walker, and up for the next ids."""
    ranks = np.zeros(len(ids), int)
    if group.party:
        sizes = _role_counts(group, ids, seed).sum(axis=1)
    elif group.companions:
        shares = np.array([max(1 - sum(group.companions.shares), 0), *group.companions.shares])
        odds = np.cumsum(shares / np.arange(1, len(shares) + 1))
        sizes = np.searchsorted(odds / odds[-1], chance.uniform(seed, "party", ids)) + 1
    else:
        return ranks
    first = 0
    while first < len(ids):
        party = ranks[first : first + sizes[first]]
        party[:] = range(len(party))
        first += len(party)
    return ranks


def party_kinds(group: Group, ids: NDArray, ranks: NDArray, seed: int) -> NDArray:
    """Places in `people.KINDS`. Children come second, and so sit and queue between two adults."""
    assert group.party
    roles = np.array(list(group.party))
    counts = _role_counts(group, ids - ranks, seed)[:, np.argsort(roles == "child", kind="stable")]
    roles = roles[np.argsort(roles == "child", kind="stable")]
    children = counts[:, roles == "child"].sum(axis=1)
    adults = counts.sum(axis=1) - children
    place = np.where(
        (ranks == 0) | (adults == 0), ranks, np.where(ranks <= children, adults + ranks - 1, ranks - children)
    )
    role = roles[(counts.cumsum(axis=1) <= place[:, None]).sum(axis=1)]
    usual = {name: kind.share for name, kind in people.KINDS.items()}
    odds = (group.people or {}) | {"child": 0.0}
    kinds = people.by_odds(seed, ids, odds if any(odds.values()) else usual | odds)
    for number, name in enumerate(people.KINDS):
        kinds[role == name] = number
    return kinds


def _role_counts(group: Group, leaders: NDArray, seed: int) -> NDArray:
    """Parties × roles."""
    drawn = [
        least + chance.uniform(seed, f"role {name}", leaders) * (most - least + 1)
        for name, (least, most) in (group.party or {}).items()
    ]
    return np.column_stack(drawn).astype(int)


def place_together(positions: NDArray, ranks: NDArray) -> NDArray:
    """An index into `positions` for each agent: the first free one, or the nearest to its party's first."""
    tree, free = KDTree(positions * LEVEL_STRETCH), np.ones(len(positions), bool)
    slots: list[int] = []
    next_free = 0
    for rank in ranks[: len(positions)]:
        while not free[next_free]:
            next_free += 1
        near = tree.query(tree.data[slots[-rank]], range(1, min(NEAREST, tree.n) + 1))[1] if rank else []
        slots.append(next((int(slot) for slot in near if free[slot]), next_free))
        free[slots[-1]] = False
    return np.array(slots, int)
