"""Ground that people would rather not cross, or may not."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.areas import Area
from crowdforge.ground.routes import Route, Seeds
from crowdforge.ground.surface import Ground, components

# Routes keep this far from a deterrent if they can. Patches at its edge are smaller, so that none spans it.
BERTH_M, EDGE_PATCH_M = 0.4, 0.36
# A metre of closed ground counts as more than any way round.
CLOSED, BESIDE_CLOSED = 1e4, 5.0
# Within this of a deterrent a crowd keeps to the shortest way, since fanning out would take it across.
UPRIGHT_M = 4.0


class Deterrent(NamedTuple):
    region: int
    area: Area
    cost: float  # of a metre; or CLOSED


def solve_around(
    ground: Ground, deterrents: Sequence[Deterrent], seeds: Seeds, solve: Callable[[NDArray, NDArray], Route]
) -> Route:
    """`solve` takes each vertex's slowness, and how far a crowd may lean there, from 0 to 1.

    From where closed areas leave no way round, the route leads up to them as if they were open.
    """
    cost, closed = np.ones(len(ground.vertices)), np.zeros(len(ground.vertices), bool)
    for deterrent in deterrents:
        if deterrent.cost == CLOSED:
            closed |= deterrent.area.grown(BERTH_M / 2).contains(ground.vertices)
            cost[deterrent.area.grown(BERTH_M).contains(ground.vertices)] = BESIDE_CLOSED
        else:
            cost[deterrent.area.grown(BERTH_M).contains(ground.vertices)] = deterrent.cost
    if not (deterred := closed | (cost > 1)).any():
        return solve(cost, np.ones(len(cost)))
    leaning = np.minimum(KDTree(ground.vertices[deterred]).query(ground.vertices)[0] / UPRIGHT_M, 1)
    start, end = ground.patches.ravel(), np.roll(ground.patches, 1, axis=1).ravel()
    is_open = ~(closed[start] | closed[end])
    parts = components(len(cost), start[is_open], end[is_open])
    cut_off = ~np.isin(parts, parts[seeds.vertices[~closed[seeds.vertices]]])
    # Closed ground is one with what is cut off beside it, so that the way does not turn back at its edge.
    shut = closed[start] & closed[end] | (cut_off[start] & cut_off[end])
    parts = components(len(cost), start[shut], end[shut])
    cut_off = np.isin(parts, parts[cut_off & ~closed])
    around = solve(np.where(closed & ~cut_off, CLOSED, cost), leaning)
    if not cut_off.any():
        return around
    # That may lead from open ground through the barrier, where there is a way round.
    barred = solve(np.where(closed, CLOSED, cost), leaning)
    return Route(
        np.where(cut_off, around.distance, barred.distance),
        *(
            np.where(cut_off[:, None], *ways)
            for ways in ((around.way, barred.way), (around.shortest, barred.shortest))
        ),
    )
