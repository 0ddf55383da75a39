"""Find the floors that have no way in, such as those inside a house with no door."""

from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Ground
from crowdforge.sets.levels import SIZEABLE
from crowdforge.sets.readers.contents import Triangles

# The ground's edge follows a wall if it is within this of it, beyond the clearance.
BESIDE_M = 0.3
# A wall reaches above the knee, and starts below the head.
KNEE_M, HEAD_M = 0.35, 1.8
# Of an island's edge. The rest allows for corners, and for cracks too narrow to pass.
WALLED = 0.97
SAMPLES = 200


class Enclosures:
    def __init__(self, ground: Ground, scenery: Triangles) -> None:
        self._ground, self._scenery = ground, scenery
        self._depths: dict[int, int] = {}

    def shut_in(self, area: Area, patches: NDArray) -> NDArray:
        """The islands in an area that walls shut off from a sizeable floor that it also covers.

        So an area that covers only a sealed room, or a set that is one, keeps its floor.
        """
        ground = self._ground
        islands, which = np.unique(ground.islands[patches], return_inverse=True)
        if len(islands) < 2:
            return islands[:0]
        plans = shapely.polygons(ground.corners[patches, :, :2])
        cover, cut = ground.patch_areas[patches], ~shapely.covers(area.outline, plans)
        cover[cut] = shapely.area(shapely.intersection(plans[cut], area.outline))
        cover, low = np.bincount(which, cover), np.full(len(islands), np.inf)
        np.minimum.at(low, which, ground.corners[patches, :, 2].min(axis=1))
        shut = []
        for number, island in enumerate(islands):
            # A roof or a table top is in the open, but is not the outside of the floor under it.
            others = (cover >= SIZEABLE * cover[number]) & (low <= low[number] + KNEE_M) & (islands != island)
            ranked = islands[others][np.argsort(-cover[others])]
            if len(ranked) and self._depth(island) and any(self._is_outside(each, island) for each in ranked):
                shut.append(island)
        return np.array(shut, int)

    def _is_outside(self, island: int, other: int) -> bool:
        outer, inner = self._depth(island), self._depth(other)
        return outer < inner or (outer == inner and self._hull(island).contains_properly(self._hull(other)))

    def _depth(self, island: int) -> int:
        """0 if it ends somewhere at a drop or at the set's edge, 1 if walled all round, 2 if roofed too."""
        if island not in self._depths:
            self._depths[island] = 1 + self._is_roofed(island) if self._is_walled(island) else 0
        return self._depths[island]

    def _is_walled(self, island: int) -> bool:
        start, end = self._edges(island).swapaxes(0, 1)
        lengths = np.cumsum(np.linalg.norm(end - start, axis=1))
        points = ((start + end) / 2)[np.searchsorted(lengths, np.arange(SAMPLES) / SAMPLES * lengths[-1])]
        point, low, high = self._faces_near(points, self._ground.clearance + BESIDE_M)
        return len(np.unique(point[(high > KNEE_M) & (low < HEAD_M)])) >= WALLED * SAMPLES

    def _is_roofed(self, island: int) -> bool:
        ground = self._ground
        patches = np.flatnonzero(ground.islands == island)
        areas = np.cumsum(ground.patch_areas[patches])
        chosen = patches[np.searchsorted(areas, np.arange(SAMPLES) / SAMPLES * areas[-1])]
        point, _, high = self._faces_near(ground.corners[chosen].mean(axis=1), 0.01)
        return len(np.unique(point[high > HEAD_M])) > SAMPLES / 2

    def _faces_near(self, points: NDArray, reach: float) -> tuple[NDArray, NDArray, NDArray]:
        """For each face within `reach` of a point in plan: the point, and the face's heights above it."""
        point, face = self._faces.query(shapely.points(points[:, :2]), "dwithin", reach)
        vertices, faces = self._scenery
        heights = vertices[faces[face], 2] - points[point, 2:]
        return point, heights.min(axis=1), heights.max(axis=1)

    def _hull(self, island: int) -> shapely.Geometry:
        return shapely.linestrings(self._edges(island)[..., :2].reshape(-1, 2)).convex_hull

    def _edges(self, island: int) -> NDArray:
        """E × 2 × 3."""
        return self._ground.vertices[self._ground.walls[self._wall_islands == island]]

    @cached_property
    def _wall_islands(self) -> NDArray:
        return self._ground.islands[np.nonzero(self._ground.neighbours < 0)[0]]

    @cached_property
    def _faces(self) -> shapely.STRtree:
        vertices, faces = self._scenery
        return shapely.STRtree(shapely.polygons(vertices[faces, :2]))
