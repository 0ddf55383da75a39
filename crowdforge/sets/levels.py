"""Tell a ground's storeys apart, and its floors from its roofs."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Ground

# An island counts in an area if it covers this share of what the largest one there covers.
SIZEABLE = 0.25
# Levels are cut this far below the floor that begins the next one.
GAP_M = 0.3
MOST_LEVELS = 9
MOST_SAMPLES = 20_000


def find_inhabited(ground: Ground, areas: Iterable[Area]) -> NDArray:
    """T: the islands that areas are meant for. Roofs and table tops are ground too, but seldom meant.

    An area with heights means all that it holds. One without means its lowest sizeable island, and any
    that lie no higher.
    """
    meant = [np.zeros(0, int)]
    heights = ground.vertices[:, 2]
    for area in areas:
        if len(patches := ground.patches_in(area)) and area.high == math.inf:
            islands, lows = ground.islands[patches], heights[ground.patches[patches]].min(axis=1)
            cover = np.bincount(islands, ground.patch_areas[patches])
            main = islands[np.where(cover[islands] >= SIZEABLE * cover.max(), lows, np.inf).argmin()]
            patches = patches[lows <= heights[ground.patches[patches[islands == main]]].max() + GAP_M]
        meant.append(ground.islands[patches])
    inhabited = np.isin(ground.islands, np.concatenate(meant))
    return inhabited if inhabited.any() else ~inhabited


def under_roofs(ground: Ground, inhabited: NDArray, area: Area) -> Area:
    """An area with no heights, ending above the inhabited floors if there is other ground over them."""
    patches = ground.patches_in(area)
    if inhabited[patches].all():
        return area
    return replace(area, high=float(ground.corners[patches[inhabited[patches]], :, 2].max()) + GAP_M)


def split_levels(ground: Ground, inhabited: NDArray) -> list[NDArray]:
    """The patches of each level, from the bottom up. A level ends where it would cover itself."""
    middles = ground.corners.mean(axis=1)
    sizes = np.bincount(ground.islands, ground.patch_areas)[ground.islands]
    major = inhabited | (sizes >= SIZEABLE * sizes.max())
    samples = np.union1d(
        np.arange(0, len(middles), len(middles) // MOST_SAMPLES + 1),
        np.unique(ground.islands, return_index=True)[1],
    )
    which, locations = ground.locate(middles[samples, :2])
    above, upper, lower = samples[which], middles[samples[which], 2], locations.position[:, 2]
    covering = major[locations.patch] & (upper - lower > 2 * GAP_M)
    cuts = [-math.inf]
    while len(covers := upper[covering & major[above] & (lower >= cuts[-1])]) and len(cuts) < MOST_LEVELS:
        cuts.append(covers.min() - GAP_M)
    level = np.searchsorted(cuts, middles[:, 2])
    # The top of a lamp, an arch or a ceiling is no level, and would hide one.
    level[~major & np.isin(ground.islands, ground.islands[above[covering]])] = -1
    return [np.flatnonzero(level == number) for number in np.unique(level[level >= 0])]
