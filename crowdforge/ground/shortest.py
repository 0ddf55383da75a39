"""Shortest paths over the ground at any angle: an eikonal solve on its patches."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from crowdforge.ground.surface import Ground, unit

# A metre along the ground's very edge counts as this many, which bends paths away from walls.
WALL_COST = 1.3
# Distances are refined until they change by less than this.
TOLERANCE_M = 0.01
# The depth of the band that is refined at once, in patches.
BAND = 10
# Ground that is slower than this gets deeper bands, or each of its vertices would be one.
BARRIER = 100.0


@lru_cache(maxsize=1)
def _wedges(ground: Ground) -> tuple[NDArray, ...]:
    """Kept, since rerouting solves on one ground again and again."""
    order = np.argsort(ground.patches.ravel(), kind="stable")
    tip, left, right = (np.roll(ground.patches, -k, axis=1).ravel()[order] for k in range(3))
    fan_sizes = np.bincount(tip, minlength=len(ground.vertices))
    to_left, to_right = (ground.vertices[end] - ground.vertices[tip] for end in (left, right))
    along = to_right - to_left
    length = np.linalg.norm(along, axis=1)
    foot = -(to_left * along).sum(axis=1) / length**2  # where the tip's perpendicular lands, 0 to 1
    drop = np.linalg.norm(to_left + foot[:, None] * along, axis=1)
    return tip, left, right, fan_sizes, np.cumsum(fan_sizes) - fan_sizes, to_left, along, length, foot, drop


def shortest_paths(
    ground: Ground, seeded: NDArray, slowness: NDArray | float = 1.0, tolerance: float = TOLERANCE_M
) -> tuple[NDArray, NDArray]:
    """Each vertex's distance and direction to the vertices at which `seeded` is a finite distance.

    A metre at a vertex counts as `slowness` metres.
    A wedge is a patch seen from one corner, its tip. The tip goes straight to the best point of the far edge.
    """
    count = len(ground.vertices)
    tip, left, right, fan_sizes, fan_starts, to_left, along, length, foot, drop = _wedges(ground)
    cost = np.ones(count)
    cost[ground.walls.ravel()] = WALL_COST
    cost *= slowness
    rate = (cost[tip] + np.minimum(cost[left], cost[right])) / 2

    # Paths along edges are a little too long, and a good start.
    seeds = np.flatnonzero(np.isfinite(seeded))
    edge = np.linalg.norm(to_left, axis=1) * np.maximum(cost[tip], cost[left])
    weights = np.concatenate([edge, seeded[seeds] + 1e-9])
    links = (np.concatenate([tip, np.full(len(seeds), count)]), np.concatenate([left, seeds]))
    rough = dijkstra(coo_array((weights, links), shape=(count + 1,) * 2), directed=False, indices=count)[:-1]
    reached = np.isfinite(rough)
    distance = np.where(reached, rough, 0)

    def offers(wedge: NDArray) -> tuple[NDArray, NDArray]:
        near, edge, cost, lands, height = (
            distance[left[wedge]],
            length[wedge],
            rate[wedge],
            foot[wedge],
            drop[wedge],
        )
        rise = distance[right[wedge]] - near
        slope = (rise / (edge * cost)).clip(-0.999999, 0.999999)
        share = (lands - slope * height / (edge * np.sqrt(1 - slope**2))).clip(0, 1)
        return near + share * rise + cost * np.sqrt(height**2 + ((share - lands) * edge) ** 2), share

    # Sweep outward a band at a time, so that each vertex is refined only after those that it leans on.
    pending = reached.copy()
    band = BAND * np.median(length)
    barrier = np.maximum(cost / BARRIER, 1)
    while len(waiting := np.flatnonzero(pending)):
        nearest = waiting[distance[waiting].argmin()]
        front = waiting[distance[waiting] < distance[nearest] + band * barrier[nearest] ** 2]
        pending[front] = False
        sizes = fan_sizes[front]
        firsts = np.cumsum(sizes) - sizes
        wedge = np.repeat(fan_starts[front] - firsts, sizes) + np.arange(sizes.sum())
        gain = distance[front] - np.minimum.reduceat(offers(wedge)[0], firsts)
        distance[front] -= np.maximum(gain, 0)
        wedge = wedge[np.repeat(gain > tolerance * barrier[front], sizes)]
        pending[left[wedge]] = pending[right[wedge]] = True

    offer, share = offers(np.arange(len(tip)))
    best = np.flatnonzero(offer == np.minimum.reduceat(offer, fan_starts)[tip])
    chosen = best[np.searchsorted(best, fan_starts)]
    direction = unit((to_left[chosen] + share[chosen, None] * along[chosen])[:, :2])
    return np.where(reached, distance, np.inf), direction * reached[:, None]
