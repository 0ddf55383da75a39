"""The walkable surface: triangular patches, linked edge to edge, on any number of levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdforge.ground.areas import Area


class Locations(NamedTuple):
    """Places on the ground. The patch tells levels apart."""

    position: NDArray  # N × 3
    patch: NDArray  # N

    def take(self, which: NDArray | slice) -> "Locations":
        return Locations(self.position[which], self.patch[which])

    @staticmethod
    def join(parts: "Sequence[Locations]") -> "Locations":
        return Locations(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Ground:
    """Where the middle of a body can be: the floor, less `clearance` along every wall.

    An agent stands on one patch and leaves it only across an edge that another patch shares. So no wall
    can be crossed, however thin, and two patches may lie over one another.
    """

    vertices: NDArray  # V × 3, metres from the set's origin
    patches: NDArray  # T × 3 vertex indices, anticlockwise from above
    clearance: float  # m

    @cached_property
    def corners(self) -> NDArray:
        """T × 3 × 3."""
        return self.vertices[self.patches]

    @cached_property
    def patch_areas(self) -> NDArray:
        a, b, c = self.corners.swapaxes(0, 1)
        return cross(b - a, c - a) / 2

    @cached_property
    def vertex_areas(self) -> NDArray:
        """V, m²: a third of each patch around it."""
        return np.bincount(self.patches.ravel(), np.repeat(self.patch_areas / 3, 3), len(self.vertices))

    @cached_property
    def neighbours(self) -> NDArray:
        """T × 3: the patch across the edge opposite each corner, or -1 at a wall."""
        start, end = (np.roll(self.patches, -k, axis=1).ravel().astype(np.int64) for k in (1, 2))
        edges, twins = start * len(self.vertices) + end, end * len(self.vertices) + start
        order = np.argsort(edges)
        found = order[np.minimum(np.searchsorted(edges, twins, sorter=order), len(order) - 1)]
        return np.where(edges[found] == twins, found // 3, -1).reshape(-1, 3)

    @cached_property
    def walls(self) -> NDArray:
        """W × 2 vertex indices, with the ground on the left."""
        patch, corner = np.nonzero(self.neighbours < 0)
        return np.column_stack([self.patches[patch, (corner + k) % 3] for k in (1, 2)])

    @cached_property
    def islands(self) -> NDArray:
        """T: a number that two patches share when one can walk from one to the other."""
        patch, corner = np.nonzero(self.neighbours >= 0)
        return components(len(self.patches), patch, self.neighbours[patch, corner])

    @cached_property
    def _index(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.polygons(self.corners[..., :2]))

    def patches_in(self, area: Area) -> NDArray:
        left, near, right, far = area.outline.bounds
        below, above = self.vertices < [left, near, area.low], self.vertices > [right, far, area.high]
        # A bit for each side of the area's box. A patch is clear of it if all its corners are past one side.
        a, b, c = np.packbits(np.hstack([below, above]), axis=1).ravel()[self.patches.T]
        found = np.flatnonzero(a & b & c == 0)
        plan = self.vertices[self.patches[found], :2]
        touches = shapely.intersects_xy(area.outline, plan[:, 0])
        touches[~touches] = shapely.intersects(area.outline, shapely.polygons(plan[~touches]))
        return found[touches]

    def locate(self, plan: NDArray) -> tuple[NDArray, Locations]:
        """Every location over or under each plan position, with the index of that position."""
        which, patch = self._index.query(shapely.points(plan))
        weights = self.weights(patch, plan[which])
        inside = weights.min(axis=1) >= -1e-9
        which, patch, weights = which[inside], patch[inside], weights[inside]
        height = (weights * self.corners[patch, :, 2]).sum(axis=1)
        # A position on an edge is in two patches of one level.
        order = np.lexsort((patch, height.round(2), which))
        repeat = (np.diff(which[order], prepend=-1) == 0) & (np.diff(height[order], prepend=0) < 0.02)
        order = order[~repeat]
        return which[order], Locations(np.column_stack([plan[which], height]), patch).take(order)

    def weights(self, patch: NDArray, plan: NDArray) -> NDArray:
        """N × 3 barycentric weights of each patch's corners."""
        offsets = self.corners[patch, :, :2] - plan[:, None, :2]
        return cross(np.roll(offsets, -1, 1), np.roll(offsets, -2, 1)) / (2 * self.patch_areas[patch, None])

    def sample(self, values: NDArray, locations: Locations) -> NDArray:
        """Interpolate values given at the vertices."""
        weights = self.weights(locations.patch, locations.position)
        return np.einsum("nk,nk...->n...", weights, values[self.patches[locations.patch]])


def components(count: int, start: NDArray, end: NDArray) -> NDArray:
    """A number for each of `count` items, shared by those that a chain of pairs joins."""
    pairs = coo_array((np.ones(len(start), bool), (start, end)), shape=(count, count))
    return connected_components(pairs, directed=False)[1]


def face_normals(corners: NDArray) -> NDArray:
    """T × 3 from T × 3 × 3. Each is as long as twice its triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def cross(a: NDArray, b: NDArray) -> NDArray:
    """The upward part of a × b."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def unit(vectors: NDArray) -> NDArray:
    """Vectors of length one; those of no length stay so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
