"""The level surfaces of furniture, and the backs that stand beside them."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.surface import components, cross, face_normals, unit
from crowdforge.sets.furniture.fronts import hulls, loose_pieces

STEEPEST_TOP = math.radians(25)
# A narrower surface is a slat, an arm or the top of a back.
LEAST_DEPTH_M = 0.2
# Slats this near, across and in height, are one surface.
SLAT_GAP_M, SLAT_RISE_M = 0.07, 0.035
# A longer surface is cut into places.
CHAIR_M = 0.8
# Where to look for a back, above the seat. A table's edge would lie between the third and the fourth.
BACK_HEIGHTS_M = (0.08, 0.14, 0.2, 0.38, 0.45, 0.52)
SEATS_AT_ONCE = 500


class Tops(NamedTuple):
    outline: NDArray  # P polygons
    low: NDArray  # P
    high: NDArray  # P
    of_face: NDArray  # T, index along P, or -1


def find_tops(corners: NDArray, part: NDArray) -> Tops:
    """Undersides too, since normals are not trusted."""
    normals = face_normals(corners)
    level = np.flatnonzero(abs(normals[:, 2]) > np.linalg.norm(normals, axis=1) * math.cos(STEEPEST_TOP))
    of_face, corners = np.full(len(corners), -1), corners[level]
    piece = loose_pieces(corners, part[level])
    outline, (low, high) = _outlines(corners, piece), height_ranges(corners, piece)

    slats = np.flatnonzero(~_is_deep(outline))
    a, b = slats[shapely.STRtree(outline[slats]).query(outline[slats], "dwithin", SLAT_GAP_M)]
    alike = abs(high[a] - high[b]) < SLAT_RISE_M
    top = components(len(outline), a[alike], b[alike])
    merged = outline[np.unique(top, return_index=True)[1]]
    for number in np.flatnonzero(np.bincount(top) > 1):
        grown = shapely.buffer(outline[top == number], 0.51 * SLAT_GAP_M, join_style="mitre")
        merged[number] = shapely.union_all(grown).buffer(-0.51 * SLAT_GAP_M, join_style="mitre")
    deep = _is_deep(merged)
    of_face[level] = np.where(deep, np.cumsum(deep) - 1, -1)[top[piece]]
    low, high = height_ranges(corners, top[piece])
    return Tops(shapely.simplify(merged[deep], 0.005), low[deep], high[deep], of_face)


def _outlines(corners: NDArray, piece: NDArray) -> NDArray:
    if not len(corners):
        return np.zeros(0, object)
    outline = hulls(corners, piece)
    order = np.argsort(piece, kind="stable")
    own = np.split(order, np.cumsum(np.bincount(piece))[:-1])
    for number in np.flatnonzero(shapely.minimum_bounding_radius(outline) > CHAIR_M / 2):
        outline[number] = shapely.union_all(shapely.polygons(corners[own[number], :, :2]))
    return outline


def _is_deep(outlines: NDArray) -> NDArray:
    return ~shapely.is_empty(shapely.buffer(outlines, -LEAST_DEPTH_M / 2, quad_segs=1))


def height_ranges(corners: NDArray, piece: NDArray) -> tuple[NDArray, NDArray]:
    count = piece.max(initial=-1) + 1
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, piece, corners[..., 2].min(axis=1))
    np.maximum.at(high, piece, corners[..., 2].max(axis=1))
    return low, high


def away_from_backs(corners: NDArray, seats: NDArray, reach: NDArray) -> NDArray:
    """N × 2: the sum of the normals of what is upright within `reach` of each seat, turned toward the seat.

    Each counts by its length in metres at each of the heights. A chair's two arms cancel out.
    """
    normals = unit(face_normals(corners))
    upright = abs(normals[:, 2]) < 0.7
    corners, normals = corners[upright], unit(normals[upright, :2])
    low, high = corners.min(axis=1), corners.max(axis=1)
    index = shapely.STRtree(shapely.linestrings(np.stack([low, high], axis=1)[..., :2]))
    boxes = shapely.box(*(seats[:, :2].T - reach), *(seats[:, :2].T + reach))
    away = np.zeros((len(seats), 2))
    for first in range(0, len(seats), SEATS_AT_ONCE):
        near = index.query(boxes[first : first + SEATS_AT_ONCE]) + np.array([[first], [0]])
        for above in BACK_HEIGHTS_M:
            height = seats[near[0], 2] + above
            seat, face = near[:, (low[near[1], 2] <= height) & (high[near[1], 2] > height)]
            start = corners[face] - (seats[seat] + np.array([0, 0, above]))[:, None]
            end = np.roll(start, -1, axis=1)
            # Two edges of each face cross that height.
            crosses = (start[..., 2] > 0) != (end[..., 2] > 0)
            whole = crosses.any(axis=1)
            seat, normal, start, end = seat[whole], normals[face[whole]], start[crosses], end[crosses]
            cut = (start + (end - start) * (start[:, 2:] / (start - end)[:, 2:]))[:, :2].reshape(-1, 2, 2)
            gap = (cut[:, 0] * normal).sum(axis=1)
            half_chord = np.sqrt(np.maximum(reach[seat] ** 2 - gap**2, 0))[:, None]
            length = np.ptp(cross(normal[:, None], cut).clip(-half_chord, half_chord), axis=1)
            np.add.at(away, seat, -normal * (np.sign(gap) * length)[:, None])
    return away
