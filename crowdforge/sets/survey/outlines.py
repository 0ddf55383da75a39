"""Outline each sheet.

What a narrow walkway leaves for a body's middle can slip between two nodes. So the outline is first drawn
nearer to the walls, where it cannot, and then moved in by the rest of the margin.

Where two sheets meet there is a seam, which has the very same points in both outlines.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.meshing import outline_edges
from crowdforge.ground.surface import cross
from crowdforge.sets.survey.grid import DIRECTIONS, Nodes, cells_of, make_keys
from crowdforge.sets.survey.sheets import borders
from crowdforge.sets.survey.walls import Walls

# How far an outline may stray as it is straightened, in cells.
STRAIGHTEN = 0.06
# What is left of a seam's edge is joined to the next one if it is shorter than this, in cells.
STUB = 0.3


class Outline(NamedTuple):
    plan: shapely.Geometry
    seams: NDArray  # S × 2 × 2: those of its edges at which another sheet goes on


def outline_sheets(nodes: Nodes, sheet: NDArray, walls: Walls) -> dict[int, Outline]:
    gauge = nodes.gauge
    way, node, other = borders(nodes, sheet)
    own, beyond = sheet[node], sheet[other]
    edges = _cell_edges(nodes, way, node, beyond >= 0, walls)
    inset, tolerance = gauge.margin - gauge.grid_margin, STRAIGHTEN * gauge.cell

    outlines, verges = {}, {}
    for number in np.unique(own).tolist():
        chains = shapely.simplify(
            _chains(edges[(own == number) & (beyond < 0)]), tolerance, preserve_topology=False
        )
        seams = edges[(own == number) & (beyond >= 0), ::2]
        outlines[number] = Outline(_enclosed(chains, seams), seams)
        if len(seams):
            verges[number] = shapely.multilinestrings(chains).buffer(
                inset, 2, join_style="mitre", mitre_limit=2
            )

    for number, (plan, seams) in outlines.items():
        if not len(seams):
            plan = plan.buffer(-inset, join_style="mitre", mitre_limit=2)
            outlines[number] = Outline(plan.simplify(tolerance), seams)
            continue
        plan -= verges[number]
        across = beyond[(own == number) & (beyond >= 0)]
        # The walls of both sheets cut a seam, so that it ends at the same point in both.
        for neighbour in np.unique(across).tolist():
            near = shapely.multilinestrings(seams[across == neighbour]).buffer(1.5 * inset, 2)
            plan -= verges[neighbour] & near
        outlines[number] = _straightened(plan, seams, gauge.cell)
    return {number: outline for number, outline in outlines.items() if not outline.plan.is_empty}


def _cell_edges(nodes: Nodes, way: NDArray, node: NDArray, is_seam: NDArray, walls: Walls) -> NDArray:
    """E × 3 × 2: the ends and middles of cells' outer edges, moved to the grid's margin from walls."""
    gauge, points, outward = nodes.gauge, nodes.points(node), DIRECTIONS[way]
    plan, height, margin = points[:, :2], points[:, 2], gauge.grid_margin
    # Come back along the link, out of the circle around each wall's point in turn.
    out = np.full(len(node), 0.97 * gauge.cell)
    for _ in range(3):
        offset = walls.nearest(plan + out[:, None] * outward, height) - plan
        ahead = (offset * outward).sum(axis=1)
        half_chord = np.sqrt(np.maximum(margin**2 - (offset**2).sum(axis=1) + ahead**2, 0))
        out = np.where(abs(out - ahead) < half_chord, np.maximum(ahead - half_chord, 0.03 * gauge.cell), out)
    crossings = plan + np.where(is_seam, 0.5 * gauge.cell, out)[:, None] * outward

    along = DIRECTIONS[(way + 1) % 4]
    ends = cells_of(nodes.keys[node])[:, None] + (np.stack([outward - along, outward + along], 1) + 1) // 2
    corner = _same_corners(make_keys(ends, height[:, None]).ravel(), nodes)
    weight = np.repeat(np.where(is_seam, 1e-6, 1), 2)
    total = np.bincount(corner, weight)
    sums = [np.bincount(corner, weight * np.repeat(axis, 2)) for axis in (*crossings.T, height)]
    places, levels = np.column_stack(sums[:2]) / total[:, None], sums[2] / total

    # Between two crossings the outline would cut a wall's corner.
    some = np.flatnonzero(total.round() == 2)
    wall = walls.nearest(places[some], levels[some])
    gap = np.linalg.norm(places[some] - wall, axis=1, keepdims=True)
    cuts = (gap < 0.95 * margin)[:, 0]
    places[some[cuts]] = (wall + (places[some] - wall) * margin / np.maximum(gap, margin / 2))[cuts]
    return np.stack([places[corner[::2]], crossings, places[corner[1::2]]], axis=1)


def _same_corners(keys: NDArray, nodes: Nodes) -> NDArray:
    order = np.argsort(keys)
    corner = np.empty(len(keys), np.int64)
    corner[order] = np.cumsum(np.diff(keys[order], prepend=keys[order[:1]]) > 1000 * nodes.gauge.storey)
    return corner


def _chains(edges: NDArray) -> NDArray:
    return shapely.get_parts(shapely.line_merge(shapely.multilinestrings(edges), directed=True))


def _enclosed(chains: NDArray, seams: NDArray) -> shapely.Geometry:
    """What lies on the left of these lines. They may cross where a gap is all but shut."""
    lines = np.concatenate([chains, shapely.linestrings(seams)])
    faces = shapely.get_parts(shapely.polygonize([shapely.node(shapely.multilinestrings(lines))]))
    points, line = shapely.get_coordinates(lines, return_index=True)
    edges = np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]
    # The winding number of a point in each face, along a ray to the west.
    inside = shapely.get_coordinates(shapely.point_on_surface(faces))
    rays = np.stack([inside, inside - [np.ptp(points[:, 0]), 0]], axis=1)
    face, edge = shapely.STRtree(shapely.linestrings(edges)).query(shapely.linestrings(rays))
    start, end = (edges[edge] - inside[face, None]).swapaxes(0, 1)
    down = (start[:, 1] > 0).astype(int) - (end[:, 1] > 0)
    winding = np.bincount(face, down * (down * cross(start, end) > 0), len(faces))
    return shapely.disjoint_subset_union_all([shapely.Polygon(), *faces[winding > 0]])


def _straightened(plan: shapely.Geometry, whole_seams: NDArray, cell: float) -> Outline:
    """The outline of what is left of a sheet that had those seams."""
    # Each sheet works out where a seam is cut with its own rounding.
    edges = outline_edges(plan).round(7)
    index = shapely.STRtree(shapely.linestrings(whole_seams))
    is_seam = np.zeros(len(edges), bool)
    is_seam[index.query(shapely.points(edges.mean(axis=1)), "dwithin", 1e-6)[0]] = True
    is_seam &= np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1) > 1e-3  # or it may be a crumb of a wall
    cut_ends = edges[is_seam].reshape(-1, 2)
    cut_ends = cut_ends[KDTree(whole_seams.reshape(-1, 2)).query(cut_ends)[0] > 1e-6]
    gap, nearest = KDTree(cut_ends).query(edges)
    stubs = (gap < STUB * cell) & is_seam[:, None] & ~np.isin(edges @ [1, 1j], edges[~is_seam] @ [1, 1j])
    edges[stubs] = cut_ends[nearest[stubs]]
    whole = (edges[:, 0] != edges[:, 1]).any(axis=1)
    seams, chains = edges[is_seam & whole], _chains(edges[~is_seam & whole])
    lines = shapely.simplify(
        shapely.multilinestrings([*chains, *shapely.linestrings(seams)]), STRAIGHTEN * cell
    )
    return Outline(shapely.build_area(lines), seams)
