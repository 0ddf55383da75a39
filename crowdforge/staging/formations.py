"""Places in rows, staggered rows, a wedge or rings, in the order in which they are filled."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.ground.areas import Area
from crowdforge.ground.walls import left_of
from crowdforge.scene.direction import Formation


def formation_points(formation: Formation, area: Area, heading: float, seed: int) -> NDArray:
    """Plan positions that cover the area: from its front edge back, or for rings from its middle out."""
    middle, axes, corners = _frame(area, heading)
    local = _rings(formation, corners) if formation.shape == "rings" else _ranks(formation, corners)
    shake = chance.uniform(seed, "formation", np.arange(len(local))[:, None], [0, 1]) * 2 - 1
    return middle + (local + shake * formation.jitter) @ axes


def formation_offsets(formation: Formation, count: int) -> NDArray:
    """That many places, as ahead and left of the middle of the front rank, or of the rings' centre."""
    side, depth = formation.spacing
    if formation.shape == "rings":
        radius = depth * (math.sqrt(count * side / depth) + 1)
        return _rings(formation, np.array([[radius, 0]]))[:count]
    square = math.ceil(math.sqrt(count * depth / side))
    usual = math.ceil(math.sqrt(2 * count)) if formation.shape == "wedge" else square
    columns = min(formation.columns or usual, count)
    ranks = 2 * count / columns + columns + 1
    corners = np.array([[depth / 2, 0], [-depth * ranks, 0]])
    return _ranks(formation.model_copy(update={"columns": columns}), corners)[:count]


def columns_that_fit(formation: Formation, area: Area, heading: float) -> int:
    return math.ceil(np.ptp(_frame(area, heading)[2][:, 1]) / formation.spacing[0])


def _frame(area: Area, heading: float) -> tuple[NDArray, NDArray, NDArray]:
    """The area's middle, the directions ahead and left, and its corners along those."""
    middle = shapely.get_coordinates(area.outline.centroid)[0]
    ahead = np.array([math.cos(heading), math.sin(heading)])
    axes = np.array([ahead, left_of(ahead)])
    return middle, axes, (shapely.get_coordinates(area.outline) - middle) @ axes.T


def _ranks(formation: Formation, corners: NDArray) -> NDArray:
    side, depth = formation.spacing
    (back, right), (front, left) = corners.min(axis=0), corners.max(axis=0)
    widest = formation.columns or max(1, math.floor((left - right) / side))
    ranks = []
    for rank in range(max(1, math.floor((front - back) / depth))):
        files = min(rank + 1, widest) if formation.shape == "wedge" else widest
        if formation.shape == "staggered" and rank % 2 and files > 1:
            files -= 1
        across = (np.arange(min(files, 100_000)) - (files - 1) / 2) * side
        across = across[np.argsort(abs(across), kind="stable")]  # a short last rank stays centred
        ranks.append(
            np.column_stack([np.full(len(across), front - (rank + 0.5) * depth), across + (left + right) / 2])
        )
    return np.concatenate(ranks)


def _rings(formation: Formation, corners: NDArray) -> NDArray:
    side, depth = formation.spacing
    rings = []
    for ring in range(1, math.ceil(np.linalg.norm(corners, axis=1).max() / depth) + 1):
        angles = np.linspace(
            0, 2 * np.pi, max(1, math.floor(2 * np.pi * ring * depth / side)), endpoint=False
        )
        rings.append(ring * depth * np.column_stack([np.cos(angles), np.sin(angles)]))
    return np.concatenate(rings)
