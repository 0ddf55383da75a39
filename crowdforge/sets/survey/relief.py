"""The heights of the ground: stairs eased into ramps, all else as it was modelled."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.sets.survey.grid import COLUMN, KEY_STEPS, Nodes, cells_of, find, heights_of, make_keys

# A lower step is left to the patches to smooth over, and a deeper tread is a floor of its own.
LEAST_RISER_M = 0.05
DEEPEST_TREAD_M = 0.65
EASING_PASSES = 16
# Patches follow a level floor this closely, and a slope by this much less for each unit of it.
TOLERANCE_M = 0.025
SLOPE_TOLERANCE_M = 0.08
# The spacings, in cells, at which vertices are added for that, and the most to add.
STRIDES = (8, 4, 2)
MOST_DETAIL = 150_000
# The nodes around a point, nearest first.
NEARBY = np.array(sorted(np.ndindex(5, 5), key=lambda cell: np.hypot(cell[0] - 2, cell[1] - 2))) - 2


def eased_heights(nodes: Nodes) -> NDArray:
    """N. A lone step, such as a kerb, stays sharp."""
    heights = heights_of(nodes.keys).astype(np.float32)
    on_stairs = np.zeros(len(heights), bool)
    for way in (0, 1):
        ahead, behind = nodes.links[way], nodes.links[way + 2]
        rise = np.where(ahead >= 0, heights[ahead] - heights, 0)
        node = np.flatnonzero(abs(rise) > LEAST_RISER_M)
        node = node[
            abs(rise[node]) - np.minimum(abs(rise[ahead[node]]), abs(rise[behind[node]])) > LEAST_RISER_M
        ]
        riser = np.zeros(len(heights), np.int8)
        riser[node] = np.sign(rise[node])
        # Walk on from each riser. It has a tread if the next riser comes soon and goes the same way.
        trail = node[:, None]
        for _ in range(int(DEEPEST_TREAD_M / nodes.gauge.cell)):
            trail = np.column_stack([trail, ahead[trail[:, -1]]])[ahead[trail[:, -1]] >= 0]
            on_stairs[trail[riser[trail[:, -1]] == riser[trail[:, 0]], 1:]] = True
            trail = trail[riser[trail[:, -1]] == 0]

    stairs = np.flatnonzero(on_stairs)
    around = nodes.links[:, stairs]
    around = np.where((around >= 0) & (np.roll(around, 2, axis=0) >= 0), around, stairs)
    true, most = heights[stairs], nodes.gauge.max_step / 2
    for _ in range(EASING_PASSES):
        heights[stairs] = ((heights[stairs] + heights[around].sum(axis=0)) / 5).clip(true - most, true + most)
    return heights


class Relief:
    """The heights of one sheet."""

    def __init__(self, nodes: Nodes, heights: NDArray, members: NDArray) -> None:
        self.nodes, self.heights, self.members = nodes, heights, members
        self.columns = nodes.keys[members] // COLUMN * COLUMN + COLUMN // 2

    def _node_at(self, columns: NDArray) -> NDArray:
        found = find(self.columns, columns, 0)
        return np.where(found >= 0, self.members[found], -1)

    def _nearest(self, plan: NDArray) -> NDArray:
        cells = np.rint(self.nodes.gauge.cells(plan)).astype(np.int64)
        node = np.full(len(plan), -1)
        for offset in NEARBY:
            if len(missing := np.flatnonzero(node < 0)):
                node[missing] = self._node_at(make_keys(cells[missing] + offset, 0.0))
        return node

    def _slopes(self, node: NDArray) -> NDArray:
        """N × 2: the gentler of the slopes on either side, so that a floor is level right up to a kerb."""
        rises = self.heights[self.nodes.links[:, node]] - self.heights[node]
        gentler = np.clip(rises[:2], np.minimum(-rises[2:], 0), np.maximum(-rises[2:], 0))
        return gentler.T / self.nodes.gauge.cell

    def _tolerance(self, node: NDArray) -> NDArray:
        return TOLERANCE_M + SLOPE_TOLERANCE_M * np.linalg.norm(self._slopes(node), axis=1)

    def at(self, plan: NDArray) -> NDArray:
        node = self._nearest(plan)
        offset = plan - self.nodes.points(node)[:, :2]
        return self.heights[node] + (self._slopes(node) * offset).sum(axis=1)

    def bends(self, edges: NDArray) -> NDArray:
        """Whether the floor departs from each edge, were that straight."""
        shares = np.linspace(0, 1, 7)[:, None]
        points = edges[:, 0] + shares[..., None] * (edges[:, 1] - edges[:, 0])
        heights = self.at(points.reshape(-1, 2)).reshape(len(shares), -1)
        error = abs(heights - heights[0] - shares * (heights[-1] - heights[0])).max(axis=0)
        strays = error > self._tolerance(self._nearest(edges.mean(axis=1)))
        return strays & (np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1) > 2 * self.nodes.gauge.cell)

    def detail(self) -> tuple[NDArray, NDArray]:
        """Plan positions whose height is not the mean of those around, and the spacing that shows it."""
        on_lattice = [(stride - 1) * KEY_STEPS[:2].sum() for stride in STRIDES]
        columns = self.columns[self.columns & on_lattice[-1] == 0]
        spacing = np.zeros(len(columns))
        node = self._node_at(columns)
        height, tolerance = self.heights[node], self._tolerance(node)
        east, north = KEY_STEPS[:2]
        for stride, mask in zip(STRIDES, on_lattice, strict=True):
            some = np.flatnonzero(columns & mask == 0)
            error = np.zeros(len(some))
            for step in stride * np.array([east, north, east + north, north - east]):
                a, b = find(columns, columns[some] + step, 0), find(columns, columns[some] - step, 0)
                error = np.maximum(
                    error, abs((height[a] + height[b]) / 2 - height[some]) * ((a >= 0) & (b >= 0))
                )
            excess = error / tolerance[some]
            worst = np.flatnonzero(excess > 1)
            worst = worst[np.argsort(-excess[worst], kind="stable")[: MOST_DETAIL // len(STRIDES)]]
            spacing[some[worst]] = stride * self.nodes.gauge.cell
        plan = self.nodes.gauge.plan(cells_of(columns[spacing > 0]))
        return plan, spacing[spacing > 0]
