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
    Gauge,
    Nodes,
    batches,
    find,
    heights_of,
    make_keys,
    spread,
)

# Between points along a wall, in cells.
SPACING = 0.6
AROUND = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


def wall_distances(faces: Faces, nodes: Nodes) -> NDArray:
    """N, metres in plan. Exact up to a cell beyond the margin, and capped there."""
    gauge = nodes.gauge
    if not len(nodes.keys):
        return np.zeros(0)
    found = [_missing_neighbours(nodes), *_drops(faces, nodes), *_walls(faces, nodes)]
    points, near = (np.concatenate(column) for column in zip(*found, strict=True))
    del found
    reach = gauge.margin + gauge.cell
    nearby = np.zeros(len(nodes.keys) + 1, bool)  # the last stands for a missing link
    nearby[near] = True
    for _ in range(int(1.5 * reach / gauge.cell)):
        nearby[nodes.links[:, nearby[:-1]]] = True

    # Heights count just enough to put another storey's walls out of reach.
    squash = [1, 1, 0.55 * reach / gauge.storey]
    tree = KDTree(np.column_stack([points, heights_of(nodes.keys[near])]) * squash, balanced_tree=False)
    distance = np.full(len(nodes.keys), reach, np.float32)
    which = np.flatnonzero(nearby[:-1])
    for some in np.array_split(which, len(which) // BATCH + 1):
        distance[some] = np.minimum(
            tree.query(nodes.points(some) * squash, distance_upper_bound=reach, workers=-1)[0], reach
        )
    return distance


def _missing_neighbours(nodes: Nodes) -> tuple[NDArray, NDArray]:
    """Like the others, this gives points in plan, and for each a node on the level that it bounds."""
    way, node = np.nonzero(nodes.links < 0)
    return nodes.points(node)[:, :2] + DIRECTIONS[way] * nodes.gauge.cell, node


def _drops(faces: Faces, nodes: Nodes) -> Iterator[tuple[NDArray, NDArray]]:
    """Floors' edges: with nothing to step onto beyond them, or else too low to pass under."""
    gauge = nodes.gauge
    face, corner = np.nonzero(faces.rim)
    start, end, inner = (faces.corners[face, (corner + k) % 3] for k in range(3))
    along = end - start
    outward = unit(along[:, [1, 0]] * [1, -1]) * np.sign(cross(along, inner - start))[:, None]
    counts = _counts(along, gauge)
    for batch in batches(counts):
        edge, share = _shares(counts, batch)
        points = start[edge] + share[:, None] * along[edge]
        yield _blocking(nodes, points[:, :2], points[:, 2], points[:, 2], gauge.rise)
        around = _nodes_around(nodes, points[:, :2], points[:, 2], gauge.rise)
        own = around.max(axis=0)
        last = np.flatnonzero((own >= 0) & (around.min(axis=0) < 0))
        plan, own = points[last, :2], own[last]
        # Far enough out that all four nodes around it are past the edge.
        probe = plan + 1.42 * gauge.cell * outward[edge[last]]
        ends = _nodes_around(nodes, probe, heights_of(nodes.keys[own]), 2 * gauge.rise).max(axis=0) < 0
        yield plan[ends], own[ends]


def _walls(faces: Faces, nodes: Nodes) -> Iterator[tuple[NDArray, NDArray]]:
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
        yield _blocking(nodes, middle[:, :2], middle[:, 2] - half, middle[:, 2] + half, step)


def _counts(along: NDArray, gauge: Gauge) -> NDArray:
    """How many points to put along each line, both ends included."""
    return (np.linalg.norm(along[:, :2], axis=1) / (SPACING * gauge.cell)).astype(int) + 2


def _shares(counts: NDArray, batch: slice) -> tuple[NDArray, NDArray]:
    line, number = spread(counts[batch])
    return line + batch.start, number / (counts[batch] - 1)[line]


def _blocking(
    nodes: Nodes, plan: NDArray, foot: NDArray, top: NDArray, step: NDArray | float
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

    # On a steep flight, a riser is too high for the nodes below it but not for those above.
    height = heights_of(nodes.keys[node])
    low_posts = np.flatnonzero((high[point] - height < 2 * gauge.rise) & (high < top)[point])
    around = _nodes_around(nodes, plan[point[low_posts]], height[low_posts], 2 * gauge.rise)
    unbroken = (around >= 0).all(axis=0) & (nodes.links[:, around] >= 0).all(axis=(0, 1))
    risers = low_posts[unbroken & (heights_of(nodes.keys[around]).max(axis=0) > high[point[low_posts]])]
    return plan[np.delete(point, risers)], np.delete(node, risers)


def _nodes_around(nodes: Nodes, plan: NDArray, height: NDArray, within: float) -> NDArray:
    """4 × N: the nodes at the corners of each point's square, near its height, or -1."""
    cells = np.floor(nodes.gauge.cells(plan)).astype(np.int64)
    return np.array([find(nodes.keys, make_keys(cells + offset, height), within) for offset in AROUND])
