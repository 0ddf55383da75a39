"""A set's triangles, sorted into floors, walls and closed solids."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.surface import components, cross, face_normals
from crowdforge.sets.readers.contents import SetObject

WELD_M = 0.0001
# A shell whose only opening lies this close to its lowest point is a solid with no underside.
UNDERSIDE_M = 0.02
ROOM_SAMPLES = 25


@dataclass(frozen=True, eq=False)
class Faces:
    """Normals are not trusted: a face is floor from whichever side is up."""

    corners: NDArray  # T × 3 × 3
    part: NDArray  # T, index of the object
    floor: NDArray  # T: level enough to walk on
    barred: NDArray  # T: of an obstacle, which blocks however low it is
    rim: NDArray  # T × 3: whether a floor ends at the edge from each corner to the next
    solid: NDArray  # T: the number of its closed shell, or -1
    winding: NDArray  # T: 1 or -1 as it faces up or down; 0 where its shell's faces disagree
    underside: NDArray  # T: the height of its shell's lowest point

    def take(self, which: NDArray | slice) -> "Faces":
        return Faces(*(getattr(self, field.name)[which] for field in fields(self)))

    def within(self, low: NDArray, high: NDArray) -> "Faces":
        """Those that may reach into a box in plan."""
        plan = self.corners[..., :2]
        return self.take(((plan.max(axis=1) >= low) & (plan.min(axis=1) <= high)).all(axis=1))


def sort_faces(parts: Sequence[SetObject], barred: Sequence[bool], max_slope: float) -> Faces:
    points, triangles, part = _triangles(parts)
    corners = points[triangles]
    normals = face_normals(corners)
    is_barred = np.array(barred, bool)[part]
    level = abs(normals[:, 2]) > np.linalg.norm(normals, axis=1) * math.cos(math.radians(max_slope + 0.1))
    floor = level & ~is_barred

    start, end = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    _, edge = np.unique(np.minimum(start, end) * len(points) + np.maximum(start, end), return_inverse=True)
    face, forward = np.repeat(np.arange(len(triangles)), 3), np.where(start < end, 1, -1)
    # A floor goes on past an edge only if there is floor on both sides of it in plan.
    side = forward * np.sign(normals[face, 2]) * floor[face]
    crossed = (np.bincount(edge, side > 0) > 0) & (np.bincount(edge, side < 0) > 0)
    rim = (floor[face] & ~crossed[edge]).reshape(-1, 3)

    shell = components(len(triangles) + len(edge), face, len(triangles) + edge)[: len(triangles)]
    count = shell.max(initial=0) + 1
    bottom, top = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(bottom, shell, corners[..., 2].min(axis=1))
    np.maximum.at(top, shell, corners[..., 2].max(axis=1))
    raised = np.maximum(points[start, 2], points[end, 2]) > bottom[shell[face]] + UNDERSIDE_M
    is_open, disagrees = np.bincount(edge) % 2 == 1, np.bincount(edge, forward) != 0
    closed = np.bincount(shell[face], raised & is_open[edge], count) == 0
    closed &= top - bottom > UNDERSIDE_M
    mixed = np.bincount(shell[face], raised & disagrees[edge], count) > 0
    closed[_rooms(corners, normals, shell, closed & (np.bincount(shell, is_barred, count) == 0))] = False
    winding = np.where(mixed[shell], 0, np.sign(normals[:, 2])).astype(np.int8)
    return Faces(
        corners, part, floor, is_barred, rim, np.where(closed[shell], shell, -1), winding, bottom[shell]
    )


def welded(parts: Sequence[SetObject]) -> tuple[NDArray, NDArray]:
    """Each part's distinct points, and which of them each vertex is. Files repeat vertices for normals."""
    sizes = np.array([len(part.vertices) for part in parts])
    snapped = np.rint(np.concatenate([part.vertices for part in parts]) / WELD_M).astype(np.int64)
    labelled = np.column_stack([snapped, np.repeat(np.arange(len(parts)), sizes)])
    order = np.lexsort(labelled.T)
    is_new = np.diff(labelled[order], axis=0, prepend=labelled[order[:1]] - 1).any(axis=1)
    place = np.empty(len(order), np.int64)
    place[order] = np.cumsum(is_new) - 1
    return snapped[order[is_new]] * WELD_M, place


def _triangles(parts: Sequence[SetObject]) -> tuple[NDArray, NDArray, NDArray]:
    """Points, triangles and the part of each."""
    points, place = welded(parts)
    firsts = np.cumsum([0] + [len(part.vertices) for part in parts])
    triangles = place[np.concatenate([part.faces + firsts[number] for number, part in enumerate(parts)])]
    owner = np.repeat(np.arange(len(parts)), [len(part.faces) for part in parts])
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return points, triangles[whole], owner[whole]


def _rooms(corners: NDArray, normals: NDArray, shell: NDArray, closed: NDArray) -> list[int]:
    """Closed shells that are walked in: a sealed room or a sky dome, with most of the set inside it."""
    volumes = np.bincount(shell, (normals * corners[:, 0]).sum(axis=1), len(closed))
    spans = np.bincount(shell, abs(normals[:, 2]), len(closed))
    first_faces = np.unique(shell, return_index=True)[1]
    rooms: list[int] = []
    for number in np.argsort(-spans)[:4]:
        others = np.setdiff1d(np.arange(len(first_faces)), [*rooms, number])
        if not closed[number] or spans[number] < spans[others].max(initial=0) / 2:
            continue
        if not len(others):
            # With nothing else to go by, trust its normals.
            return [*rooms, number] if volumes[number] < 0 else rooms
        walls = corners[shell == number]
        probes = [corners[shell == other] for other in others[:: len(others) // ROOM_SAMPLES + 1]]
        enough = 0.25 if volumes[number] < 0 else 0.75
        if np.mean([_encloses(walls, _high_point(probe)) for probe in probes]) > enough:
            rooms.append(number)
    return rooms


def _high_point(corners: NDArray) -> NDArray:
    """Just over the top of a shell, so that what is half sunk in a solid is not within it."""
    middles = corners.mean(axis=1)
    return middles[middles[:, 2].argmax()] + [0.0013, 0.0007, 0.01]


def _encloses(shell: NDArray, point: NDArray) -> bool:
    offsets = shell - point
    weights = cross(np.roll(offsets, -1, axis=1), np.roll(offsets, -2, axis=1))
    over = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
    above = (abs(weights[over]) * offsets[over, :, 2]).sum(axis=1) > 0
    return bool(above.sum() % 2)
