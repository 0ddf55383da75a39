"""Triangles for shapes that were given in plan, and for drawing a ground."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.meshing import outline_edges
from crowdforge.ground.surface import Ground, cross, face_normals, unit
from crowdforge.sets.readers.contents import Triangles, join

# How tall a plan's holes, and obstacles with no height, are drawn.
WALL_HEIGHT_M = 2.5
# How far an underlay lies below a level floor, and how much further for each unit of slope.
UNDERLAY_M = 0.005
UNDERLAY_SLOPE_M = 0.25


def cap(plan: shapely.Geometry, height: float) -> Triangles:
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(plan)).reshape(-1, 4, 2)[:, :3]
    clockwise = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    points, faces = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
    return np.column_stack([points, np.full(len(points), height)]), faces.reshape(-1, 3)


def sides(plan: shapely.Geometry, low: float, high: float) -> Triangles:
    edges = outline_edges(plan)
    heights = np.tile([low, low, high, high], len(edges))
    vertices = np.column_stack([edges[:, [0, 1, 1, 0]].reshape(-1, 2), heights])
    return vertices, (4 * np.arange(len(edges))[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)


def prism(plan: shapely.Geometry, low: float, high: float) -> Triangles:
    """Open underneath."""
    return join([sides(plan, low, high), cap(plan, high)])


def only_faces(mesh: Triangles, which: NDArray) -> Triangles:
    vertices, faces = mesh[0], mesh[1][which]
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return vertices[used], (np.cumsum(used) - 1)[faces]


def spread_to_walls(ground: Ground) -> NDArray:
    """The ground's vertices, with those on its edge moved most of the way back to the walls."""
    start, end = ground.vertices[ground.walls, :2].swapaxes(0, 1)
    outward = np.zeros((len(ground.vertices), 2))
    np.add.at(outward, ground.walls, unit((end - start)[:, ::-1] * [1, -1])[:, None])
    # The sum of two walls' normals, divided by half its squared length, reaches their mitre.
    outward *= 0.8 * ground.clearance / np.maximum((outward**2).sum(axis=1, keepdims=True) / 2, 1)
    return ground.vertices + np.pad(outward, [(0, 0), (0, 1)])


def underlay(ground: Ground) -> Triangles:
    """The ground as a floor to draw in plan, sunk out of sight of those who look at the set itself."""
    normals = face_normals(ground.corners)
    slope = np.zeros(len(ground.vertices))
    np.maximum.at(slope, ground.patches, (np.hypot(*normals.T[:2]) / normals[:, 2]).clip(0, 1)[:, None])
    vertices = spread_to_walls(ground)
    vertices[:, 2] -= UNDERLAY_M + UNDERLAY_SLOPE_M * slope
    return vertices, ground.patches
