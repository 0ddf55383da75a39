"""How far each node is from a wall or a drop.

The distance is taken to points on the faces themselves, not to the grid, so a door keeps its true width
and a slanting wall stays straight.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.surface import cross, unit
from crowdforge.sets.survey.faces import Faces
from crowdforge.sets.survey.grid import (
    BATCH,
    DIRECTIONS,
    KEY_STEPS,
    Gauge,
    Nodes,
    batches,
    find,
    heights_of,
    make_keys,
    spread,
)
from crowdforge.sets.survey.plumb import Plumb

# Between points along a wall, in cells.
SPACING = 0.6
# How far beside an edge to look for a floor: right at it, and past a crack.
BESIDE_M = (0.01, 0.12)
# A face with a floor further over it than this is not walked on.
BURIED_M = 0.02
# From an edge to a square whose four nodes are all past it, in cells.
PAST = 1.42
AROUND = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


class Walls:
    """Points along every wall and drop, each on the level that it bounds."""

    def __init__(self, faces: Faces, nodes: Nodes) -> None:
        self._nodes, gauge = nodes, nodes.gauge
        found, floors = [_missing_neighbours(nodes)], Plumb(faces.corners[faces.floor])
        if len(nodes.keys):
            found += [*_drops(faces, nodes, floors), *_walls(faces, nodes, floors)]
        points, self._near = (np.concatenate(column) for column in zip(*found, strict=True))
        del found, floors
        self._reach = gauge.grid_margin + gauge.cell
        # Heights count just enough to put another storey's walls out of reach.
        self._squash = np.array([1, 1, 0.55 * self._reach / gauge.storey])
        points = np.column_stack([points, heights_of(nodes.keys[self._near])])
        self._tree = KDTree(points * self._squash, balanced_tree=False)

    def distances(self) -> NDArray:
        """For each node, metres in plan. Exact up to a little beyond the margin, and capped there."""
        nodes, reach = self._nodes, self._reach
        nearby = np.zeros(len(nodes.keys) + 1, bool)  # the last stands for a missing link
        is_outer = nodes.links.min(axis=0) < 0
        nearby[self._near] = True
        for _ in range(int(1.5 * reach / nodes.gauge.cell)):
            nearby[nodes.links[:, nearby[:-1]]] = True
        distance = np.full(len(nodes.keys), reach, np.float32)
        which = np.flatnonzero(nearby[:-1])
        for some in np.array_split(which, len(which) // BATCH + 1):
            found = self._tree.query(
                nodes.points(some) * self._squash, distance_upper_bound=reach, workers=-1
            )
            distance[some] = np.minimum(found[0], reach)
        distance[is_outer] = np.minimum(distance[is_outer], nodes.gauge.cell)
        return distance

    def nearest(self, plan: NDArray, height: NDArray) -> NDArray:
        """N × 2: the nearest point of a wall, for places that are near one."""
        found = self._tree.query(np.column_stack([plan, height]) * self._squash, workers=-1)[1]
        return self._tree.data[found, :2]


def _missing_neighbours(nodes: Nodes) -> tuple[NDArray, NDArray]:
    """Like the others, this gives points in plan, and for each a node on the level that it bounds."""
    way, node = np.nonzero(nodes.links < 0)
    # On a terrace, such a point would bite into the next row.
    alone = find(nodes.keys, nodes.keys[node] + KEY_STEPS[way], nodes.gauge.headroom) < 0
    way, node = way[alone], node[alone]
    return nodes.points(node)[:, :2] + DIRECTIONS[way] * nodes.gauge.cell, node


def _drops(faces: Faces, nodes: Nodes, floors: Plumb) -> Iterator[tuple[NDArray, NDArray]]:
    """Floors' edges: with nothing to step onto beyond them, or else too low to pass under."""
    gauge = nodes.gauge
    face, corner = np.nonzero(faces.rim)
    start, end, inner = (faces.corners[face, (corner + k) % 3] for k in range(3))
    along = end - start
    outward = unit(along[:, [1, 0]] * [1, -1]) * np.sign(cross(along, inner - start))[:, None]
    counts, is_outer = _counts(along, gauge), nodes.links.min(axis=0) < 0
    for batch in batches(counts):
        edge, share = _shares(counts, batch)
        points = start[edge] + share[:, None] * along[edge]
        plan, height, out = points[:, :2], points[:, 2], outward[edge]
        yield _blocking(nodes, floors, plan, out, height, height, gauge.rise)
        around = _nodes_around(nodes, plan, height, gauge.rise)
        own = around.max(axis=0)
        last = np.flatnonzero((own >= 0) & ((around < 0) | is_outer[around]).any(axis=0))
        plan, height, out, own = plan[last], height[last], out[last], own[last]
        past = plan + PAST * gauge.cell * out
        ends = _nodes_around(nodes, past, heights_of(nodes.keys[own]), 2 * gauge.rise).max(axis=0) < 0
        # A floor that is so near may be two steps of a flight away, or at the foot of a low drop.
        some = np.flatnonzero(~ends)
        inside = plan[some] - BESIDE_M[0] * out[some]
        top = np.maximum(floors.highest(inside, height[some], height[some] + gauge.rise), height[some])
        shown = top < height[some] + BURIED_M
        some, top = some[shown], top[shown]
        ends[some] = ~_floor_beside(floors, plan[some], out[some], top - gauge.rise, top + gauge.rise)
        yield plan[ends], own[ends]


def _walls(faces: Faces, nodes: Nodes, floors: Plumb) -> Iterator[tuple[NDArray, NDArray]]:
    """Cut steep faces into upright posts, and keep those that a body standing beside them would touch."""
    gauge = nodes.gauge
    corners, barred = faces.corners[~faces.floor], faces.barred[~faces.floor]
    sides = np.linalg.norm((np.roll(corners, -1, axis=1) - corners)[..., :2], axis=-1)
    order = (sides.argmax(axis=1)[:, None] + np.arange(3)) % 3
    start, end, apex = np.take_along_axis(corners, order[..., None], axis=1).swapaxes(0, 1)
    base = end - start
    length = np.maximum(sides.max(axis=1), 1e-9)
    foot = (((apex - start) * base)[:, :2].sum(axis=1) / length**2).clip(1e-9, 1 - 1e-9)
    across = apex - start - foot[:, None] * base
    counts, rows = _counts(base, gauge), _counts(across / 2, gauge) - 1
    # The grid alone finds a mountainside, which would take millions of posts.
    counts[(rows > 8) & (counts * rows > BATCH)] = 0
    for batch in batches(counts * rows):
        face, share = _shares(counts, batch)
        # Each cut runs from the base to one of the other two edges. Those at the ends span an upright edge.
        share = share.clip(2e-9, 1 - 2e-9)
        reach = np.minimum(share / foot[face], (1 - share) / (1 - foot[face]))
        pieces = np.ceil(rows[face] * reach).astype(int)
        cut, number = spread(pieces)
        piece = (across[face] * (reach / pieces)[:, None])[cut]
        face = face[cut]
        middle = start[face] + share[cut, None] * base[face] + (number[:, None] + 0.5) * piece
        half = abs(piece[:, 2]) / 2
        step = np.where(barred[face], -0.003, gauge.rise)
        normal = base[face][:, [1, 0]] * [1, -1] / length[face, None]
        yield _blocking(nodes, floors, middle[:, :2], normal, middle[:, 2] - half, middle[:, 2] + half, step)


def _counts(along: NDArray, gauge: Gauge) -> NDArray:
    """How many points to put along each line, both ends included."""
    return (np.linalg.norm(along[:, :2], axis=1) / (SPACING * gauge.cell)).astype(int) + 2


def _shares(counts: NDArray, batch: slice) -> tuple[NDArray, NDArray]:
    line, number = spread(counts[batch])
    return line + batch.start, number / (counts[batch] - 1)[line]


def _blocking(
    nodes: Nodes,
    floors: Plumb,
    plan: NDArray,
    normal: NDArray,
    foot: NDArray,
    top: NDArray,
    step: NDArray | float,
) -> tuple[NDArray, NDArray]:
    """Each post, once for each level on which it is too low to pass under and too high to `step` onto."""
    gauge = nodes.gauge
    low, high = foot - gauge.headroom + 0.005, top - step
    cells = np.floor(gauge.cells(plan)).astype(np.int64)
    lowest, span = make_keys(cells, low), make_keys(cells, high) - make_keys(cells, low)
    first, count = np.zeros((2, len(plan)), np.int64)
    for offset in make_keys(AROUND, 0.0) - make_keys(AROUND[0], 0.0):
        begin = np.searchsorted(nodes.keys, lowest + offset)
        some = np.flatnonzero(nodes.keys[np.minimum(begin, len(nodes.keys) - 1)] <= lowest + offset + span)
        number = np.searchsorted(nodes.keys, (lowest + offset + span)[some], "right") - begin[some]
        more = some[number > count[some]]
        first[more], count[more] = begin[more], number[number > count[some]]
    point, level = spread(count)
    node = first[point] + level

    # A riser is too high for the nodes two steps down, or beside the flight, but it has a tread on each side.
    low, high = high[point], heights_of(nodes.keys[node]) + gauge.headroom - 0.005
    risers = np.flatnonzero(low < high)
    for side in (PAST, -PAST):
        past = plan[point[risers]] + side * gauge.cell * normal[point[risers]]
        risers = risers[_any_around(nodes, past, low[risers] - gauge.rise, high[risers] + gauge.rise)]
    for side in (1, -1):
        at = point[risers]
        risers = risers[_floor_beside(floors, plan[at], side * normal[at], low[risers], high[risers])]
    return plan[np.delete(point, risers)], np.delete(node, risers)


def _floor_beside(floors: Plumb, plan: NDArray, way: NDArray, low: NDArray, high: NDArray) -> NDArray:
    found = np.zeros(len(plan), bool)
    for distance in BESIDE_M:
        some = np.flatnonzero(~found)
        found[some] = floors.highest(plan[some] + distance * way[some], low[some], high[some]) > -np.inf
    return found


def _any_around(nodes: Nodes, plan: NDArray, low: NDArray, high: NDArray) -> NDArray:
    """Whether a corner of each point's square has a node between those heights."""
    cells = np.floor(nodes.gauge.cells(plan)).astype(np.int64) + AROUND[:, None]
    first, end = (np.searchsorted(nodes.keys, make_keys(cells, height)) for height in (low, high))
    return (end - first).max(axis=0) > 0


def _nodes_around(nodes: Nodes, plan: NDArray, height: NDArray, within: float) -> NDArray:
    """4 × N: the nodes at the corners of each point's square, near its height, or -1."""
    cells = np.floor(nodes.gauge.cells(plan)).astype(np.int64)
    return np.array([find(nodes.keys, make_keys(cells + offset, height), within) for offset in AROUND])
