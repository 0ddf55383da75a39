"""Cut a floor plan into patches: small at corners and doors, large in the open."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree

from crowdforge.ground.surface import Ground, cross, unit

CORNER_PATCH_M = 0.35
OPEN_PATCH_M = 2.0
# Metres of patch size gained for each metre from a corner.
GRADING = 0.4
# Open ground beyond this many patches gets larger ones.
OPEN_PATCH_BUDGET = 60_000
# A row of vertices this far inside the ground's edge lets routes keep off the walls.
VERGE_M = 0.3
# Edges are not split below this; what the patches then miss of the outline is far less than the clearance.
SHORTEST_EDGE_M = 0.04

Sizing = Callable[[NDArray], NDArray]


class Terrain(NamedTuple):
    """What a sheet of a mesh set asks of its patches, beyond its outline."""

    seams: NDArray  # S × 2 × 2: edges that another sheet shares, and that must stay whole
    detail: NDArray  # D × 2: where the heights need a vertex
    spacing: NDArray  # D: how far apart those are
    bends: Callable[[NDArray], NDArray]  # whether edges are too long to follow the heights


def flat_ground(floor: shapely.Geometry, clearance: float) -> Ground:
    """The ground of a floor at height zero."""
    plan = floor.buffer(-clearance, quad_segs=2).simplify(0.01)
    # Boats need no detail that is much smaller than they are.
    points, patches = triangulate(plan, budget=OPEN_PATCH_BUDGET / max(clearance, 1) ** 2)
    return Ground(np.pad(points, [(0, 0), (0, 1)]), patches, clearance)


def triangulate(
    plan: shapely.Geometry, terrain: Terrain | None = None, budget: float = OPEN_PATCH_BUDGET
) -> tuple[NDArray, NDArray]:
    """A Delaunay triangulation that follows the outline: V × 2 points and T × 3 anticlockwise patches."""
    if plan.is_empty:
        return np.zeros((0, 2)), np.zeros((0, 3), int)
    shapely.prepare(plan)
    largest = max(OPEN_PATCH_M, math.sqrt(plan.area / budget))
    size_at = _sizing(plan, largest)

    def too_long(edges: NDArray) -> NDArray:
        return _lengths(edges) > size_at(edges.mean(axis=1))

    inner = plan.buffer(-VERGE_M, quad_segs=2).simplify(0.03)
    verge = _split(outline_edges(inner), lambda edges: _lengths(edges) > 0.6 * size_at(edges.mean(axis=1)))
    walls = outline_edges(plan)
    if terrain is not None:
        # A strip's sides run opposite ways. One is split first, and the other to match.
        walls = _split(walls, lambda edges: too_long(edges) & ((edges[:, 1] - edges[:, 0]) @ [0.8, 0.6] > 0))
        walls = _paired(walls, terrain.seams)
    walls = _split(walls, too_long)
    if terrain is None:
        inside = np.concatenate([verge[:, 0], _open_points(inner, verge, size_at, largest)])
        walls = _split(walls, lambda edges: _crowded(edges, inside), again=True)
    else:
        verge = _split(verge, terrain.bends)
        inside = _with_detail(inner, verge[:, 0], _open_points(inner, verge, size_at, largest), terrain)
        walls = _split(walls, terrain.bends)
        seams = _middles(terrain.seams)
        walls = _split(
            walls, lambda edges: _crowded(edges, inside) & ~np.isin(_middles(edges), seams), again=True
        )

    # A frame around it all, since Qhull makes slivers of points in line on the hull.
    frame = shapely.get_coordinates(plan.envelope.buffer(4 * largest, join_style="mitre"))[:-1]
    points = np.concatenate([np.unique(walls[:, 0], axis=0), inside, frame])
    patches = Delaunay(points).simplices
    a, b, c = points[patches].swapaxes(0, 1)
    patches = patches[shapely.contains_xy(plan, *((a + b + c) / 3).T) & (cross(b - a, c - a) > 1e-7)]
    used, patches = np.unique(patches, return_inverse=True)
    return points[used], patches.reshape(-1, 3)


def outline_edges(plan: shapely.Geometry) -> NDArray:
    """E × 2 × 2: the edges of all rings, with the inside on the left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(plan)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]


def _sizing(plan: shapely.Geometry, largest: float) -> Sizing:
    """Patch size grows with the distance from the corners that routes bend around."""
    edges = outline_edges(plan)
    following = edges[KDTree(edges[:, 0]).query(edges[:, 1])[1]]
    turn = cross(unit(edges[:, 1] - edges[:, 0]), unit(following[:, 1] - following[:, 0]))
    corners = KDTree(edges[turn < -0.1, 1])
    return lambda points: np.minimum(CORNER_PATCH_M + GRADING * corners.query(points)[0], largest)


def _lengths(edges: NDArray) -> NDArray:
    return np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)


def _middles(edges: NDArray) -> NDArray:
    """As complex numbers, which numpy can look up."""
    return edges.sum(axis=1) @ [0.5, 0.5j]


def _split(edges: NDArray, too_long: Callable[[NDArray], NDArray], again: bool = False) -> NDArray:
    """With `again`, edges that have passed are tried again after others are split."""
    passed = []
    while len(edges) and (chosen := too_long(edges) & (_lengths(edges) > SHORTEST_EDGE_M)).any():
        start, end = edges[chosen].swapaxes(0, 1)
        middle = (start + end) / 2
        passed.append(edges[~chosen])
        retried = [passed.pop()] if again else []
        edges = np.concatenate([*retried, np.stack([start, middle], 1), np.stack([middle, end], 1)])
    return np.concatenate([*passed, edges])


def _paired(edges: NDArray, seams: NDArray) -> NDArray:
    """Split the sides of thin strips across from each other's vertices. They then need no short edges."""
    long = np.flatnonzero((_lengths(edges) > VERGE_M) & ~np.isin(_middles(edges), _middles(seams)))
    index = shapely.STRtree(shapely.points(edges[:, 0]))
    edge, vertex = index.query(shapely.linestrings(edges[long]), "dwithin", VERGE_M)
    edge, ways = long[edge], unit(edges[:, 1] - edges[:, 0])
    offset = edges[vertex, 0] - edges[edge, 0]
    along, across = (offset * ways[edge]).sum(axis=1), cross(ways[edge], offset)
    faces = (across > SHORTEST_EDGE_M) & (np.minimum(along, _lengths(edges)[edge] - along) > across)
    edge = np.concatenate([np.arange(len(edges)), edge[faces]])
    along = np.concatenate([np.zeros(len(edges)), along[faces]])
    order = np.lexsort((along, edge))
    order = order[(along[order] == 0) | (np.diff(along[order], prepend=0) > SHORTEST_EDGE_M)]
    edge, along = edge[order], along[order]
    starts = edges[edge, 0] + along[:, None] * ways[edge]
    goes_on = np.roll(along, -1) > 0
    return np.stack([starts, np.where(goes_on[:, None], np.roll(starts, -1, axis=0), edges[edge, 1])], axis=1)


def _crowded(edges: NDArray, inside: NDArray) -> NDArray:
    """An edge is sure to be in the triangulation once its circle holds no other point."""
    nearest = KDTree(np.concatenate([edges[:, 0], inside])).query(edges.mean(axis=1))[0]
    return nearest < 0.4999 * _lengths(edges)


def _open_points(inner: shapely.Geometry, verge: NDArray, size_at: Sizing, largest: float) -> NDArray:
    """The middles of a quadtree's leaves. Cells off the ground are dropped early, to spare memory."""
    if inner.is_empty:
        return np.zeros((0, 2))
    shapely.prepare(inner)
    low, high = np.reshape(inner.bounds, (2, 2))
    size = largest * 2 ** math.ceil(math.log2(max((high - low).max() / largest, 1)))
    cells, leaves = low[None] + size / 2, []
    from_verge = KDTree(verge.reshape(-1, 2))
    while len(cells):
        gap = from_verge.query(cells)[0]
        within = shapely.contains_xy(inner, *cells.T)
        split = size > 1.01 * size_at(cells) if size <= largest else np.ones(len(cells), bool)
        split &= size > 1.5 * CORNER_PATCH_M
        leaves.append(cells[~split & within & (gap > 0.5 * size)])
        size /= 2
        quarters = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) * size / 2
        cells = (cells[split & (within | (gap < 2 * size + largest)), None] + quarters).reshape(-1, 2)
    points = np.concatenate(leaves)
    # Four points on one circle would leave the choice of diagonal to rounding.
    return points + np.random.default_rng(0).uniform(-0.02, 0.02, points.shape)


def _with_detail(inner: shapely.Geometry, verge: NDArray, open_points: NDArray, terrain: Terrain) -> NDArray:
    """The verge, the detail that has room beside it, and the open points that have room beside those."""
    # Where the ground is just wide enough for a verge, its two sides all but meet.
    verge = np.delete(
        verge, KDTree(verge).query_pairs(2 * SHORTEST_EDGE_M, output_type="ndarray")[:, 1], axis=0
    )
    detail, spacing = terrain.detail, terrain.spacing
    room = shapely.contains_xy(inner, *detail.T) & (KDTree(verge).query(detail)[0] > 0.4 * spacing)
    if not room.any():
        return np.concatenate([verge, open_points])
    detail, spacing = detail[room], spacing[room]
    detail = detail + np.random.default_rng(0).uniform(-0.005, 0.005, detail.shape)
    gap, nearest = KDTree(detail).query(open_points)
    return np.concatenate([verge, detail, open_points[gap > 0.75 * spacing[nearest]]])
