"""Bags and scarves. They stand far enough out for a coat, and their rims reach in to a T-shirt."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from crowdforge.characters.mannequin.forms import TRUNK
from crowdforge.characters.mannequin.lofting import (
    Grid,
    Piece,
    around,
    by_angle,
    by_height,
    joined,
    lump,
    rigid,
)

CHEST = rigid("chest")


def _strap(z: ArrayLike, angles: ArrayLike, half: ArrayLike) -> Piece:
    """Up the trunk through these places, `half` degrees each way."""
    edges = np.column_stack([np.subtract(angles, half), np.add(angles, half)])
    return TRUNK.patch(
        z, edges, by_height(z, {1.19: 0.014, 1.24: 0.028, 1.39: 0.027, 1.49: 0.018}), 0.024, "bag"
    )


def backpack() -> Piece:
    z = [1.19, 1.22, 1.31, 1.39, 1.445, 1.478, 1.495]
    half = np.array([9, 7, 6, 7, 8, 10, 22])
    straps = joined(
        _strap(z, [98, 66, 43, 37, 39, 48, 72], half), _strap(z[3:], [150, 145, 134, 108], half[3:])
    )
    whole = joined(
        straps.paired(),
        lump((-0.185, 0, 1.245), (0.088, 0.142, 0.21), "bag", CHEST, 3.2, 12),
        lump((-0.268, 0, 1.17), (0.032, 0.105, 0.095), "bag", CHEST, 4),
    )
    return whole._replace(weights=Grid.bound(whole.vertices, CHEST).weights)


def shoulder_bag() -> Piece:
    """Slung from the left shoulder to behind the right hip, clear of the arm's swing."""
    z = [1.03, 1.13, 1.22, 1.31, 1.39, 1.445, 1.478, 1.495]
    half = [6, 5, 4.5, 4, 4, 4.5, 7, 22]
    return joined(
        _strap(z, [-100, -56, -26, -2, 19, 34, 48, 72], half),
        _strap(z, [215, 208, 194, 176, 158, 145, 132, 108], half),
        TRUNK.patch([0.87, 0.9, 1.0, 1.04], [200, 215, 230, 245], [0.06, 0.075, 0.075, 0.06], 0.06, "bag"),
    )


def scarf() -> Piece:
    angles = around(12)
    z = np.array([[1.5], [1.52], [1.555], [1.58], [1.578]]) - by_angle(angles, {0: 0.03, 120: 0})
    end = np.array([1.2, 1.27, 1.31, 1.39, 1.445, 1.49])
    half = by_height(end, {1.39: 10, 1.49: 18})
    return joined(
        TRUNK.grid(z, angles, [0.012, 0.034, 0.036, 0.022, 0]).tube("hat"),
        TRUNK.patch(end, np.linspace(8 - half, 8 + half, 3, axis=1), 0.036, 0.03, "hat"),
    )


BAGS: dict[str, Callable[[], Piece]] = {"backpack": backpack, "shoulder_bag": shoulder_bag}
SCARVES: dict[str, Callable[[], Piece]] = {"scarf": scarf}
