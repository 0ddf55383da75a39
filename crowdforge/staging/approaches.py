"""The way to each row of spots.

A route over the whole ground for each would not fit in memory. So rows that are near each other share one to
their hub, and each has its own only in a window round that.
"""

from collections.abc import Iterator
from dataclasses import astuple
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.cache import Entry
from crowdforge.ground.deterrents import BERTH_M, solve_around
from crowdforge.ground.routes import Route, Seeds, distances_to, seeds_of, solve_shortest
from crowdforge.ground.surface import Ground
from crowdforge.staging.facilities import Facility, walkway
from crowdforge.staging.goals import Goal

# On foot from a hub: to the far end of any of its rows, and to the edge of its window.
HUB_M, WINDOW_M = 16.0, 21.0


class Hub(NamedTuple):
    goal: Goal
    window: NDArray  # vertices
    rows: NDArray
    distance: NDArray  # rows × the window's vertices
    way: NDArray  # likewise, × 2


def find_hubs(facility: Facility, like: Goal) -> Iterator[Hub]:
    """For those who go to the facility as a whole by `like`."""
    ground, spots = like.ground, facility.spots
    corners, waiting = ground.patches[spots.stand.patch], np.ones(spots.row[-1] + 1, bool)
    sums = np.column_stack([np.bincount(spots.row, axis) for axis in spots.stand.position.T])
    middles = sums / np.bincount(spots.row)[:, None]
    while waiting.any():
        # From the middle of those round the first, so that few hubs cover all.
        near = np.flatnonzero(
            waiting & (np.linalg.norm(middles - middles[waiting.argmax()], axis=1) < HUB_M * 0.7)
        )
        hub = near[np.linalg.norm(middles[near] - middles[near].mean(axis=0), axis=1).argmin()]
        goal = like.moved_to(walkway(spots, hub))
        on_foot = distances_to(ground, goal.seeds, tolerance=WINDOW_M)[0]
        farthest = np.zeros(len(waiting))
        np.maximum.at(farthest, spots.row, on_foot[corners].max(axis=1))
        rows = np.flatnonzero(waiting & (farthest <= max(HUB_M, farthest[hub])))
        waiting[rows] = False
        patches = ground.patches[on_foot[ground.patches].min(axis=1) < max(WINDOW_M, farthest[hub])]
        window, inner = np.unique(patches, return_inverse=True)
        within = Ground(ground.vertices[window], inner.reshape(-1, 3), ground.clearance)
        slowness = np.broadcast_to(like.slowness, len(ground.vertices))[window]
        solve = partial(_row_routes, facility, rows, within, slowness, like)
        deterred = [
            each.cost * each.area.grown(BERTH_M).contains(within.vertices) for each in like.deterrents
        ]
        entry = Entry(
            "rows",
            within.vertices,
            within.patches,
            slowness,
            spots.stand.position,
            spots.row,
            rows,
            *deterred,
        )
        yield Hub(goal, window, rows, *entry.arrays(solve))


def _row_routes(
    facility: Facility, rows: NDArray, within: Ground, slowness: NDArray, like: Goal
) -> list[NDArray]:
    """They are never solved again, so they go round every deterrent, whenever it is in force."""

    def solve(seeds: Seeds, cost: NDArray, _: NDArray) -> Route:
        return solve_shortest(within, seeds, cost * slowness)

    ends = (seeds_of(within, [walkway(facility.spots, row)]) for row in rows)
    routes = [
        astuple(solve_around(within, like.deterrents, seeds, partial(solve, seeds)))[:2] for seeds in ends
    ]
    return [np.array(column, "f4") for column in zip(*routes, strict=True)]
