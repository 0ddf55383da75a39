"""The surfaces that are seen underfoot. A trace climbs stairs as a ramp, but a foot must rest on a step."""

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from crowdforge.trace import Mesh

# A surface further than this above or below the agent's own height is furniture, or another floor.
REACH_M = 0.3
STEEPEST = 1.0  # rise over run


class Treads:
    def __init__(self, scenery: Mesh) -> None:
        corners = scenery.vertices.astype(float)[scenery.faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        level = np.linalg.norm(normals[:, :2], axis=1) < STEEPEST * np.abs(normals[:, 2])
        self._corner = corners[level, 0]
        self._slope = -normals[level, :2] / normals[level, 2:]
        self._plan = shapely.STRtree(shapely.polygons(corners[level, :, :2]))

    def any(self) -> bool:
        return bool(len(self._corner))

    def gap(self, points: NDArray, reach: ArrayLike = REACH_M) -> NDArray:
        """From each of … × 3 points up to the highest surface within reach, in metres, or NaN."""
        listed = points.reshape(-1, 3)
        point, face = self._plan.query(shapely.points(listed[:, :2]), "intersects")
        offset = listed[point] - self._corner[face]
        rises = np.vecdot(self._slope[face], offset[:, :2]) - offset[:, 2]
        near = np.abs(rises) < np.broadcast_to(reach, points.shape[:-1]).ravel()[point]
        highest = np.full(len(listed), np.nan)
        np.fmax.at(highest, point[near], rises[near])
        return highest.reshape(points.shape[:-1])
