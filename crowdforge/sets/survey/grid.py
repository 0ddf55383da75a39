"""Nodes: places on a square grid in plan, at any number of heights.

A node is one integer, its key: row, column and height in millimetres. Sorted keys can be searched for a
range of heights in any column, and take no room where there is no floor.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

COLUMN, ROW = 1 << 25, 1 << 43
MIDDLE = 1 << 17
# Off the round numbers that models are built on, so that no node lies exactly on a face's edge.
PHASE = np.array([0.4783, 0.5179])
# East, north, west and south, as steps in plan and between keys.
DIRECTIONS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
KEY_STEPS = DIRECTIONS @ [COLUMN, ROW]
# Items handled at once, which bounds the memory for scratch arrays.
BATCH = 500_000


@dataclass(frozen=True)
class Gauge:
    """What a walker can manage, and how finely that is measured. Metres and degrees."""

    max_step: float
    max_slope: float
    headroom: float
    clearance: float
    cell: float

    @property
    def rise(self) -> float:
        """The most that neighbouring nodes may differ in height."""
        return max(self.max_step, self.cell * math.tan(math.radians(self.max_slope))) + 0.005

    @property
    def storey(self) -> float:
        """Places further apart in height than this are on different levels."""
        return max(self.headroom / 2, self.rise)

    @property
    def margin(self) -> float:
        """Kept from walls."""
        return max(self.clearance, self.grid_margin)

    @property
    def grid_margin(self) -> float:
        """Kept from walls by nodes. It leaves a cell's diagonal in the narrowest way that a body can take.

        Under one cell, a wall could slip between two nodes.
        """
        return max(self.clearance - 0.71 * self.cell, 1.01 * self.cell)

    def cells(self, plan: NDArray) -> NDArray:
        """Plan positions as column and row, which are whole numbers at nodes."""
        return plan / self.cell + (MIDDLE - PHASE)

    def plan(self, cells: NDArray) -> NDArray:
        return (cells - (MIDDLE - PHASE)) * self.cell


def millimetres(metres: NDArray | float) -> NDArray:
    return np.rint(np.multiply(metres, 1000.0)).astype(np.int64)


def make_keys(cells: NDArray, height: NDArray | float) -> NDArray:
    return cells[..., 0] * COLUMN + cells[..., 1] * ROW + (millimetres(height) + COLUMN // 2)


def cells_of(keys: NDArray) -> NDArray:
    return np.stack([(keys & (ROW - 1)) >> 25, keys >> 43], axis=-1)


def heights_of(keys: NDArray) -> NDArray:
    return ((keys & (COLUMN - 1)) - COLUMN // 2) / 1000


def find(keys: NDArray, wanted: NDArray, within: float) -> NDArray:
    """The index of the node within so many metres above or below each wanted key, or -1."""
    found = np.full(len(wanted), -1, np.int32)
    reach = millimetres(within)
    for start in range(0, len(wanted) if len(keys) else 0, BATCH):
        some = wanted[start : start + BATCH]
        index = np.minimum(np.searchsorted(keys, some - reach), len(keys) - 1)
        found[start : start + BATCH] = np.where(abs(keys[index] - some) <= reach, index, -1)
    return found


def spread(counts: NDArray) -> tuple[NDArray, NDArray]:
    """For items repeated `counts` times: the item of each copy, and its number among that item's copies."""
    item = np.repeat(np.arange(len(counts)), counts)
    return item, np.arange(len(item)) - (np.cumsum(counts) - counts)[item]


def batches(costs: NDArray) -> Iterator[slice]:
    """Runs of items that cost about one batch each."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // BATCH, prepend=-1, append=-1))
    return (slice(*pair) for pair in pairwise(cuts))


@dataclass(frozen=True, eq=False)
class Nodes:
    """The places where there is a floor to stand on, with headroom."""

    keys: NDArray  # N, sorted
    gauge: Gauge

    @cached_property
    def links(self) -> NDArray:
        """4 × N: the node that one can step to in each direction, or -1."""
        links = np.full((4, len(self.keys)), -1, np.int32)
        own = np.arange(len(self.keys), dtype=np.int32)
        for way in (0, 1):
            ahead = find(self.keys, self.keys + KEY_STEPS[way], self.gauge.rise)
            links[way + 2, ahead[ahead >= 0]] = own[ahead >= 0]
            links[way] = np.where(links[way + 2, ahead] == own, ahead, -1)
        return links

    def points(self, which: NDArray | slice) -> NDArray:
        keys = self.keys[which]
        return np.column_stack([self.gauge.plan(cells_of(keys)), heights_of(keys)])
