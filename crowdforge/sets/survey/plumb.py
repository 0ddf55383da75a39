"""Find the faces over and under any point, where the grid is too coarse to tell."""

from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.surface import cross

POINTS_AT_ONCE = 20_000


class Plumb:
    """Drops vertical lines through triangles, T × 3 × 3."""

    def __init__(self, corners: NDArray) -> None:
        self._corners = corners

    @cached_property
    def _index(self) -> shapely.STRtree:
        plan = self._corners[..., :2]
        return shapely.STRtree(shapely.linestrings(np.stack([plan.min(axis=1), plan.max(axis=1)], axis=1)))

    def hits(self, plan: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """For each meeting of a line with a face: the point's index, the face's, and the height."""
        found = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
        for first in range(0, len(plan), POINTS_AT_ONCE):
            point, face = self._index.query(shapely.points(plan[first : first + POINTS_AT_ONCE]))
            offsets = self._corners[face, :, :2] - plan[first + point, None]
            weights = cross(np.roll(offsets, -1, axis=1), np.roll(offsets, -2, axis=1))
            total = weights.sum(axis=1)
            inside = (abs(total) > 1e-9) & (weights * np.sign(total)[:, None] >= -1e-12).all(axis=1)
            heights = (weights[inside] * self._corners[face[inside], :, 2]).sum(axis=1) / total[inside]
            found.append((first + point[inside], face[inside], heights))
        point, face, height = map(np.concatenate, zip(*found, strict=True))
        return point, face, height

    def highest(self, plan: NDArray, low: NDArray, high: NDArray) -> NDArray:
        """N: the height of the top face within each point's own range, or -inf."""
        point, _, height = self.hits(plan)
        within = (height >= low[point]) & (height <= high[point])
        top = np.full(len(plan), -np.inf)
        np.maximum.at(top, point[within], height[within])
        return top
