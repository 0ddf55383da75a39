"""Straight lines over the ground."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.surface import Ground, Locations
from crowdforge.staging.movers import SAME_FLOOR_M

# Kernels round positions to float32, so a line starts this share of the way to the middle of its patch.
INSET = 0.02
# A line that ends this little past an edge has not crossed it.
ON_EDGE_M = 0.001
MAX_CROSSINGS = 400


def in_view(ground: Ground, starts: Locations, ends: NDArray) -> NDArray:
    """Whether a body can go straight from each start to its end (N × 3), and be on the end's floor."""
    # Plan positions are complex numbers, so that one product turns them into the line's own frame.
    vertices = np.ascontiguousarray(ground.vertices[:, :2]).view(complex)[:, 0]
    start = starts.position[:, 0] + 1j * starts.position[:, 1]
    start += INSET * (vertices[ground.patches[starts.patch]].mean(axis=1) - start)
    offset = ends[:, 0] + 1j * ends[:, 1] - start
    length, turn = abs(offset), np.exp(-1j * np.angle(offset))
    seen, line, patch = np.zeros(len(ends), bool), np.arange(len(ends)), starts.patch
    for _ in range(MAX_CROSSINGS):
        if not len(line):
            break
        corners = (vertices[ground.patches[patch]] - start[line, None]) * turn[line, None]
        # Corners run anticlockwise, so the line leaves between one on its right and the next on its left.
        on_left = corners.imag > 0
        exits, row = ~on_left & on_left[:, [1, 2, 0]], np.arange(len(line))
        corner = exits.argmax(axis=1)
        right, left = corners[row, corner], corners[row, (corner + 1) % 3]
        across = np.maximum(left.imag - right.imag, 1e-12)
        leaves_at = right.real - right.imag * (left.real - right.real) / across
        there = leaves_at > length[line] - ON_EDGE_M
        seen[line[there]] = abs(ground.corners[patch[there], 0, 2] - ends[line[there], 2]) < SAME_FLOOR_M
        beyond = ground.neighbours[patch, (corner + 2) % 3]
        going = ~there & (beyond >= 0) & exits[row, corner]
        line, patch = line[going], beyond[going]
    return seen
