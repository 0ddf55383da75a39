"""Cut the ground into sheets that do not overlap themselves in plan."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.surface import components
from crowdforge.sets.survey.grid import COLUMN, Nodes, heights_of

# Nobody is put on an island smaller than this, such as a post or a stool.
LEAST_ISLAND_M2 = 0.2
NONE = -1


def linked_groups(nodes: Nodes, label: NDArray) -> NDArray:
    """N: a number shared by the nodes of one label that are linked, or -1 where the label is -1."""
    # Rows are joined into runs first, which leaves few links to search.
    order = np.argsort(label, kind="stable").astype(np.int32)
    order = order[np.count_nonzero(label < 0) :]
    begins = np.ones(len(order), bool)
    begins[1:] = (nodes.links[0, order[:-1]] != order[1:]) | (np.diff(label[order]) != 0)
    run = np.full(len(label), NONE, np.int32)
    run[order] = np.cumsum(begins, dtype=np.int32) - 1
    own, pairs = run[order], []
    for links in nodes.links[:2]:
        other = links[order]
        other = np.where((other >= 0) & (label[other] == label[order]), run[other], own)
        fresh = (other != own) & (begins | (other != np.roll(other, 1)))
        pairs.append([own[fresh], other[fresh]])
    return np.append(components(int(begins.sum()), *np.hstack(pairs)), np.int32(NONE))[run]


def cut_into_sheets(nodes: Nodes, clear: NDArray) -> NDArray:
    """N: each node's sheet, or -1 where it is not `clear` of walls."""
    gauge = nodes.gauge
    # Nothing overlaps within a band of heights that is thinner than the headroom.
    # The odd offset keeps level floors off the bands' borders.
    heights = heights_of(nodes.keys)
    band = ((heights - heights.min()) / (0.8 * gauge.headroom) + 0.257).astype(np.int32)
    del heights
    piece = linked_groups(nodes, np.where(clear, band, NONE))
    count = piece.max() + 1
    if not count:
        return piece
    _, node, other = borders(nodes, piece)
    is_seam = piece[other] >= 0
    joins, lengths = _unique_pairs(piece[node[is_seam]], piece[other[is_seam]], count)
    island = components(count, *joins.T)
    areas = np.bincount(island, np.bincount(piece[clear], minlength=count)) * gauge.cell**2

    clashes = defaultdict(set)
    for a, b in _clashes(nodes, piece, np.unique(node)).tolist():
        clashes[a].add(b)
        clashes[b].add(a)
    sheet = _gather(count, joins[np.argsort(-lengths, kind="stable")], clashes)
    sheet[areas[island] < LEAST_ISLAND_M2] = NONE
    return np.append(sheet, np.int32(NONE))[piece]


def borders(nodes: Nodes, label: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The links that lead out of a label: their direction, and the nodes at both ends."""
    leaving = [np.flatnonzero((label >= 0) & (label[links] != label)) for links in nodes.links]
    way, node = np.repeat(np.arange(4), [len(some) for some in leaving]), np.concatenate(leaving)
    return way, node, nodes.links[way, node]


def _unique_pairs(a: NDArray, b: NDArray, count: int) -> tuple[NDArray, NDArray]:
    codes, repeats = np.unique((a.astype(np.int64) * count + b)[a != b], return_counts=True)
    return np.column_stack(np.divmod(codes, count)), repeats


def _clashes(nodes: Nodes, piece: NDArray, border: NDArray) -> NDArray:
    """Pairs of pieces that lie over one another, or whose outlines might."""
    count = piece.max() + 1
    points = nodes.points(border)
    a, b = KDTree(points[:, :2]).query_pairs(2.9 * nodes.gauge.cell, output_type="ndarray").T
    apart = abs(points[a, 2] - points[b, 2]) > nodes.gauge.storey
    found = [_unique_pairs(piece[border[a[apart]]], piece[border[b[apart]]], count)[0]]
    columns, pieces = nodes.keys[piece >= 0] // COLUMN, piece[piece >= 0]
    lower, storeys = np.flatnonzero(columns[:-1] == columns[1:]), 1
    while len(lower):
        found.append(_unique_pairs(pieces[lower], pieces[lower + storeys], count)[0])
        storeys += 1
        lower = lower[lower + storeys < len(columns)]
        lower = lower[columns[lower] == columns[lower + storeys]]
    return np.concatenate(found)


def _gather(count: int, joins: NDArray, clashes: dict[int, set[int]]) -> NDArray:
    """Join pieces unless they clash, in the order given. Then put each group on the first sheet with room."""
    group = list(range(count))
    members = {piece: [piece] for piece in range(count)}
    for a, b in joins.tolist():
        small, large = sorted((group[a], group[b]), key=lambda number: len(members[number]))
        if small != large and all(
            group[rival] != large for piece in members[small] for rival in clashes[piece]
        ):
            for piece in members[small]:
                group[piece] = large
            members[large] += members.pop(small)
    sheet = np.full(count, NONE, np.int32)
    for pieces in members.values():
        taken = {sheet[rival] for piece in pieces for rival in clashes[piece]}
        sheet[pieces] = next(number for number in range(count) if number not in taken)
    return sheet
