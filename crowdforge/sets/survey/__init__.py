"""Find where people can walk on a mesh.

Floors are sampled on a fine grid, at every level, and kept where they are clear of walls. What is left is
cut into sheets that can each be drawn in plan. Those are triangulated as flat sets are, and sewn together.
"""

import math
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.meshing import Terrain, triangulate
from crowdforge.ground.surface import Ground, components, cross
from crowdforge.sets.blocks import only_faces
from crowdforge.sets.survey.faces import Faces
from crowdforge.sets.survey.floors import find_floors
from crowdforge.sets.survey.grid import Gauge, Nodes
from crowdforge.sets.survey.outlines import Outline, outline_sheets
from crowdforge.sets.survey.relief import Relief, eased_heights
from crowdforge.sets.survey.sheets import LEAST_ISLAND_M2, cut_into_sheets
from crowdforge.sets.survey.walls import Walls

# Fine enough to find a walkway of 0.43 m at any angle: a cell to each wall, and a diagonal between.
CELL_M = 0.125
# About 1.5 GB. A set with more floor than this is sampled more coarsely.
MAX_NODES = 16_000_000
# Roofs, undersides and cliffs take time though they carry no node: this many cost as much as one.
HITS_A_NODE = 6


def window_around(bounds: NDArray, border: float = 1.0) -> NDArray:
    """The low and high corners in plan of a box, with a border."""
    return bounds[:, :2] + np.array([[-border], [border]])


def fit_cell(faces: Faces, gauge: Gauge, window: NDArray) -> Gauge:
    """Widen the gauge's cell, if the set has too much floor for it."""
    a, b, c = faces.corners[..., :2].clip(*window).swapaxes(0, 1)
    covered = abs(cross(b - a, c - a)).sum() / 2
    if covered / gauge.cell**2 < MAX_NODES:
        return gauge
    rough = replace(gauge, cell=math.sqrt(covered / 500_000), max_slope=0)
    area = max(len(find_floors(faces, rough, window).keys) * rough.cell**2, covered / HITS_A_NODE)
    if (cell := round(math.sqrt(area / MAX_NODES), 3)) <= gauge.cell:
        return gauge
    coarse = replace(gauge, cell=cell)
    # On so coarse a grid, a slope could otherwise be mistaken for the storey above.
    return replace(coarse, headroom=max(gauge.headroom, 2 * coarse.rise))


def make_ground(faces: Faces, nodes: Nodes) -> Ground:
    gauge, walls = nodes.gauge, Walls(faces, nodes)
    clear = walls.distances() > gauge.grid_margin
    vertices, patches = [np.zeros((0, 3))], [np.zeros((0, 3), int)]
    if clear.any():
        sheet, heights = cut_into_sheets(nodes, clear), eased_heights(nodes)
        for number, outline in outline_sheets(nodes, sheet, walls).items():
            relief = Relief(nodes, heights, np.flatnonzero(sheet == number))
            points, own = _triangulated(outline, relief, gauge)
            patches.append(own + sum(map(len, vertices)))
            vertices.append(np.column_stack([points, relief.at(points)]))
    ground = Ground(*_sewn(np.concatenate(vertices), np.concatenate(patches), gauge), gauge.clearance)
    roomy = np.bincount(ground.islands, ground.patch_areas)[ground.islands] >= LEAST_ISLAND_M2
    return Ground(*only_faces((ground.vertices, ground.patches), roomy), gauge.clearance)


def _triangulated(outline: Outline, relief: Relief, gauge: Gauge) -> tuple[NDArray, NDArray]:
    """A coarse grid gets patches to match, by meshing a smaller copy. Powers of two scale exactly."""
    grain = 2 ** max(math.floor(math.log2(gauge.cell / CELL_M)), 0)
    detail, spacing = relief.detail()
    terrain = Terrain(
        outline.seams / grain, detail / grain, spacing / grain, lambda e: relief.bends(e * grain)
    )
    points, patches = triangulate(shapely.transform(outline.plan, lambda plan: plan / grain), terrain)
    return points * grain, patches


def _sewn(vertices: NDArray, patches: NDArray, gauge: Gauge) -> tuple[NDArray, NDArray]:
    """Join patches along the edges that they share. Those that touch only at a point get a vertex each."""
    _, place = np.unique(vertices[:, 0] + 1j * vertices[:, 1], return_inverse=True)
    corner = np.arange(patches.size)
    following = np.roll(corner.reshape(-1, 3), -1, axis=1).ravel()
    start, end = place[patches.ravel()], place[patches.ravel()[following]]
    height = vertices[patches.ravel(), 2]
    middle = (height + height[following]) / 2
    edge = np.minimum(start, end) * len(vertices) + np.maximum(start, end)
    order = np.lexsort((middle, edge))
    a, b = order[:-1], order[1:]
    twins = (start[a] == end[b]) & (end[a] == start[b]) & (middle[b] - middle[a] < gauge.storey)
    a, b = a[twins], b[twins]
    vertex = components(len(corner), np.concatenate([a, following[a]]), np.concatenate([following[b], b]))
    first = np.unique(vertex, return_index=True)[1]
    sewn = vertices[patches.ravel()[first]]
    sewn[:, 2] = np.bincount(vertex, height) / np.bincount(vertex)
    return sewn, vertex.reshape(-1, 3).astype(int)
