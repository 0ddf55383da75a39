"""Lines along which people can sit on a set's objects, or stand before them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.surface import components

# Between the points of a line. Finer than an armrest.
STEP_M = 0.04


class Fronts(NamedTuple):
    """K points in R lines, each line's in order. A chair is a line of one point."""

    position: NDArray  # K × 3: on a seat's top, or before a counter at the height of its foot
    heading: NDArray  # K, the way that a user faces; radians
    line: NDArray  # K, index along R
    piece: NDArray  # R: shared by the sides of one seat or counter
    settled: NDArray  # R: whether its shape shows that this side is the front
    merit: NDArray  # R: how much else speaks for this side, where 1 is as much as open floor before it
    floor: NDArray  # R: the height of a user's feet

    def take(self, lines: NDArray) -> "Fronts":
        """`lines` is a mask."""
        kept = lines[self.line]
        renumbered = (np.cumsum(lines) - 1)[self.line[kept]]
        return Fronts(self.position[kept], self.heading[kept], renumbered, *(own[lines] for own in self[3:]))

    @property
    def middles(self) -> NDArray:
        """R: each line's middle point."""
        counts = np.bincount(self.line, minlength=len(self.piece))
        return np.cumsum(counts) - (counts + 1) // 2

    @staticmethod
    def join(parts: "Sequence[Fronts]") -> "Fronts":
        firsts = np.cumsum([0] + [len(part.piece) for part in parts])
        moved = [part._replace(line=part.line + first) for part, first in zip(parts, firsts, strict=False)]
        return Fronts(*map(np.concatenate, zip(NO_FRONTS, *moved, strict=True)))


NO_FRONTS = Fronts(np.zeros((0, 3)), *(np.zeros(0, kind) for kind in (float, int, int, bool, float, float)))


def loose_pieces(corners: NDArray, part: NDArray) -> NDArray:
    """T: a number that the triangles of one part share if they are joined."""
    labelled = np.column_stack([corners.reshape(-1, 3), np.repeat(part, 3)])
    order = np.lexsort(labelled.T)
    same = (np.diff(labelled[order], axis=0) == 0).all(axis=1)
    return components(len(corners), order[:-1][same] // 3, order[1:][same] // 3)


def hulls(corners: NDArray, piece: NDArray) -> NDArray:
    """Each piece's convex outline from above."""
    order = np.argsort(piece, kind="stable")
    paths = shapely.linestrings(corners[order, :, :2].reshape(-1, 2), indices=np.repeat(piece[order], 3))
    return shapely.convex_hull(paths)


def rectangles(outlines: NDArray) -> NDArray:
    """N × 4 × 2: the corners of the least rectangle around each, anticlockwise."""
    boxes = shapely.oriented_envelope(shapely.buffer(outlines, 1e-4, join_style="mitre", cap_style="square"))
    return shapely.get_coordinates(shapely.orient_polygons(boxes)).reshape(-1, 5, 2)[:, :4]


def ways_of(heading: NDArray) -> NDArray:
    return np.stack([np.cos(heading), np.sin(heading)], axis=-1)


def headings_of(ways: NDArray) -> NDArray:
    return np.arctan2(ways[..., 1], ways[..., 0])
