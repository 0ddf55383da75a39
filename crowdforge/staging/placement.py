"""Scatter agents over an area, without overlap, so that raising a count moves nobody.

One pattern of slots, which depends on the seed alone, tiles the whole set. It comes in rounds: the first
is airy, and each later one fills the gaps. Every slot belongs to one of the groups whose area covers it.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge import chance
from crowdforge.ground.areas import Area
from crowdforge.ground.cache import Entry
from crowdforge.ground.surface import Ground, Locations

# The least distance between slots in each round, and the tile's width, in units of the ground's clearance.
ROUND_SPACINGS = (5.4, 3.8, 2.9, 2.4, 2.06)
TILE_WIDTH = 100
SMALL_AREA_M2, FINE_M = 16.0, 0.05


class Slots(NamedTuple):
    locations: Locations
    key: NDArray  # N: the same number for a slot, whichever area it is found through
    round: NDArray  # N


@dataclass(frozen=True)
class Request:
    name: str
    count: int
    area: Area
    allowed: Callable[[Locations], NDArray]  # for example, those from which the goal can be reached
    # Picks from all the slots' positions, given in their usual order. By default the first are taken.
    pick: Callable[[NDArray], NDArray] | None = None


def find_slots(ground: Ground, area: Area, seed: int, rounds: range = range(len(ROUND_SPACINGS))) -> Slots:
    pattern, pattern_round = _pattern(seed)
    width = TILE_WIDTH * ground.clearance
    corners = ground.corners[ground.patches_in(area), :, :2] / width
    low, high = np.floor(corners.min(axis=1)), np.floor(corners.max(axis=1))
    span = int((high - low).max(initial=0)) + 1
    tiles = np.concatenate([np.minimum(low + step, high) for step in np.ndindex(span, span)]).astype(np.int64)
    # Two tile numbers in one, for a quick `unique`. Sets are at most a few thousand tiles wide.
    tile_key, first = np.unique((tiles + 2**13) @ [2**14, 1], return_index=True)
    number = np.flatnonzero(np.isin(pattern_round, rounds))
    plan = (tiles[first, None] * width + pattern[number] * ground.clearance).reshape(-1, 2)
    in_plan = np.flatnonzero(Area(area.outline).contains(np.pad(plan, [(0, 0), (0, 1)])))
    which, locations = ground.locate(plan[in_plan])
    level = np.arange(len(which)) - np.searchsorted(which, which)
    tile, slot = np.divmod(in_plan[which], len(number))
    key = (tile_key[tile] * len(pattern) + number[slot]) * 256 + level
    keep = area.contains(locations.position)
    return Slots(locations.take(keep), key[keep], pattern_round[number[slot]][keep])


def scatter(ground: Ground, requests: Sequence[Request], seed: int) -> list[Locations]:
    """Locations for each request, in the order of the agents' numbers; too few where the area is full."""
    shares, slots_in = _own_slots(ground, requests, seed), cache(lambda area: find_slots(ground, area, seed))
    taken = np.concatenate([np.zeros(0, np.int64), *(keys for _, keys in shares)])
    placed = []
    for request, (locations, keys) in zip(requests, shares, strict=True):
        if missing := request.count - len(keys):
            # Borrow what others left, starting with the slots that they would want last.
            slots = slots_in(request.area)
            free = np.flatnonzero(~np.isin(slots.key, taken))
            free = free[request.allowed(slots.locations.take(free))]
            free = free[_in_order(slots, seed, free)[::-1][:missing]]
            taken = np.concatenate([taken, slots.key[free]])
            locations = Locations.join([locations, slots.locations.take(free)])
        placed.append(locations)
    for number, request in enumerate(requests):
        if missing := request.count - len(placed[number].patch):
            others = np.concatenate([locations.position for locations in placed])
            placed[number] = Locations.join([placed[number], _squeeze_in(ground, request, missing, others)])
    return placed


def fine_locations(ground: Ground, area: Area) -> Locations:
    """All over a small area, from its middle out, since it may hold no slot. None in a large one."""
    plan = np.zeros((0, 2))
    if area.outline.envelope.area <= SMALL_AREA_M2:
        low, high = np.reshape(area.outline.bounds, (2, 2))
        reach = ((high - low) / 2 // FINE_M).astype(int)
        plan = (np.indices(2 * reach + 1).reshape(2, -1).T - reach) * FINE_M
        plan = (low + high) / 2 + plan[np.argsort(np.linalg.norm(plan, axis=1), kind="stable")]
    locations = ground.locate(plan)[1]
    return locations.take(area.contains(locations.position))


def _squeeze_in(ground: Ground, request: Request, count: int, others: NDArray) -> Locations:
    locations, spacing = fine_locations(ground, request.area), ROUND_SPACINGS[-1] * ground.clearance
    free = request.allowed(locations) & (KDTree(others).query(locations.position)[0] >= spacing)
    chosen: list[int] = []
    while len(chosen) < count and free.any():
        chosen.append(int(free.argmax()))
        free &= np.linalg.norm(locations.position - locations.position[chosen[-1]], axis=1) >= spacing
    return locations.take(np.array(chosen, int))


def _own_slots(ground: Ground, requests: Sequence[Request], seed: int) -> list[tuple[Locations, NDArray]]:
    """For each request, the locations and keys of the first slots that belong to it."""
    found: list[list[tuple[Locations, NDArray]]] = [[] for _ in requests]
    missing = {n: sys.maxsize if request.pick else request.count for n, request in enumerate(requests)}
    for number in range(len(ROUND_SPACINGS)):
        if not missing:
            break
        areas = dict.fromkeys(requests[n].area for n in missing)
        offered = {area: find_slots(ground, area, seed, range(number, number + 1)) for area in areas}
        keys, owners = _owners(list(offered.values()), requests, seed)
        owner_in = {area: owners[np.searchsorted(keys, slots.key)] for area, slots in offered.items()}
        for n in missing:
            slots = offered[requests[n].area]
            own = np.flatnonzero(owner_in[requests[n].area] == n)
            own = own[requests[n].allowed(slots.locations.take(own))]
            own = own[_in_order(slots, seed, own)[: missing[n]]]
            found[n].append((slots.locations.take(own), slots.key[own]))
            missing[n] -= len(own)
        missing = {n: count for n, count in missing.items() if count}
    shares = []
    for request, rounds in zip(requests, found, strict=True):
        locations, keys = (
            Locations.join([locations for locations, _ in rounds]),
            np.concatenate([keys for _, keys in rounds]),
        )
        picked = request.pick(locations.position) if request.pick and len(keys) else slice(None)
        shares.append((locations.take(picked), keys[picked]))
    return shares


def _owners(offered: list[Slots], requests: Sequence[Request], seed: int) -> tuple[NDArray, NDArray]:
    """The slots' keys, sorted, and the request that has the strongest claim to each."""
    keys, first = np.unique(np.concatenate([slots.key for slots in offered]), return_index=True)
    positions = np.concatenate([slots.locations.position for slots in offered])[first]
    eastward = np.argsort(positions[:, 0])
    east = positions[eastward, 0]

    @cache
    def held_by(area: Area) -> NDArray:
        left, _, right, _ = area.outline.bounds
        near = eastward[np.searchsorted(east, left) : np.searchsorted(east, right, "right")]
        return near[area.contains(positions[near])]

    owners, strongest = np.full(len(keys), -1), np.zeros(len(keys))
    for number, request in enumerate(requests):
        held = held_by(request.area)
        claim = chance.uniform(seed, f"claim {request.name}", keys[held])
        won = claim > strongest[held]
        owners[held[won]], strongest[held[won]] = number, claim[won]
    return keys, owners


def _in_order(slots: Slots, seed: int, among: NDArray) -> NDArray:
    return np.argsort(slots.round[among] + chance.uniform(seed, "slot order", slots.key[among]))


@lru_cache(maxsize=4)
def _pattern(seed: int) -> list[NDArray]:
    return Entry("patterns", str(seed)).arrays(lambda: _throw_darts(seed))


def _throw_darts(seed: int) -> tuple[NDArray, NDArray]:
    """Poisson-disc points on a tile that wraps around, and the round of each."""
    random = np.random.default_rng(seed)
    points, rounds = np.zeros((0, 2)), np.zeros(0, int)
    for number, spacing in enumerate(ROUND_SPACINGS):
        for _ in range(12 if spacing == ROUND_SPACINGS[-1] else 4):
            darts = random.uniform(
                0, TILE_WIDTH, (int(8 * (TILE_WIDTH / spacing) ** 2) if len(points) else 200, 2)
            )
            gaps = KDTree(points, boxsize=TILE_WIDTH).query(darts, distance_upper_bound=spacing)[0]
            darts = darts[gaps >= spacing]
            clashes = KDTree(darts, boxsize=TILE_WIDTH).query_pairs(spacing, output_type="ndarray")
            darts = np.delete(darts, clashes[:, 1], axis=0)
            points, rounds = np.concatenate([points, darts]), np.append(rounds, [number] * len(darts))
    return points, rounds.astype(int)
