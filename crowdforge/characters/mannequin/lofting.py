"""Sheets of quads laid over smooth forms, from which the built-in people and their clothes are made.

Angles are in degrees, anticlockwise from the front as seen from above. R counts a sheet's rows, from the
bottom up, and C its columns, by rising angle.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.characters.material import Material
from crowdforge.characters.quaternions import unit

MATERIALS = {
    material.name: material
    for material in (
        Material("top", (0.06, 0.13, 0.3), roughness=0.9, zone="top"),
        Material("bottom", (0.05, 0.05, 0.06), roughness=0.9, zone="bottom"),
        Material("skin", (0.56, 0.3, 0.17), roughness=0.6, zone="skin"),
        Material("hair", (0.03, 0.017, 0.01), roughness=0.7, zone="hair"),
        Material("shoes", (0.02, 0.015, 0.012), roughness=0.5, zone="shoes"),
        Material("shirt", (0.6, 0.6, 0.6), roughness=0.9, zone="shirt"),
        Material("hat", (0.1, 0.1, 0.1), roughness=0.95, zone="hat"),
        Material("bag", (0.03, 0.03, 0.03), roughness=0.7, zone="bag"),
        Material("trim", (0.014, 0.012, 0.011), roughness=0.6),
        Material("white", (0.55, 0.53, 0.49), roughness=0.7),
        Material("steel", (0.42, 0.43, 0.45), roughness=0.4, metallic=0.6),
        Material("lips", (0.2, 0.07, 0.055), roughness=0.6),
    )
}
MATERIAL = {name: number for number, name in enumerate(MATERIALS)}
TWIN = [JOINT[n.replace("left", "right") if "left" in n else n.replace("right", "left")] for n in JOINT]
# A form's slope is taken over this far each way, which rounds the corners between its sections.
SLOPE_M = 0.008

# From … × 3 points and the heights of their sections, to each joint's share of them.
Binding = Callable[[NDArray, NDArray], dict[str, ArrayLike]]


class Piece(NamedTuple):
    vertices: NDArray  # V × 3
    weights: NDArray  # V × J
    faces: NDArray  # T × 3
    material: NDArray  # T, index into MATERIALS

    def paired(self) -> "Piece":
        """With its mirror image on the right."""
        other = Piece(self.vertices * [1, -1, 1], self.weights[:, TWIN], self.faces[:, ::-1], self.material)
        return joined(self, other)

    def welded(self) -> "Piece":
        """Shaded smooth across the places where its sheets meet, and without faces that have shrunk away."""
        key = np.rint(self.vertices * 1e4).astype(np.int64) @ [1 << 40, 1 << 20, 1]
        _, first, place = np.unique(key, return_index=True, return_inverse=True)
        faces = place[self.faces]
        kept = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        return Piece(self.vertices[first], self.weights[first], faces[kept], self.material[kept])


class Grid(NamedTuple):
    points: NDArray  # R × C × 3
    weights: NDArray  # R × C × J

    @classmethod
    def bound(cls, points: ArrayLike, binding: Binding, heights: NDArray | None = None) -> "Grid":
        points = np.asarray(points, float)
        weights = np.zeros((*points.shape[:-1], len(JOINT)))
        for joint, share in binding(points, points[..., 2] if heights is None else heights).items():
            weights[..., JOINT[joint]] = share
        return cls(points, weights)

    def cut(self, where: tuple[slice | list[int], ...] | slice | list[int]) -> "Grid":
        return Grid(self.points[where], self.weights[where])

    def under(self, *others: "Grid") -> "Grid":
        return Grid(*map(np.concatenate, zip(self, *others, strict=True)))

    def shrunk(self, row: int, lift: ArrayLike = 0.0) -> "Grid":
        """That row, drawn together to its middle."""
        points, weights = (part[[row]] for part in self)
        middles = (np.broadcast_to(part.mean(axis=1), part.shape) for part in (points + lift, weights))
        return Grid(*middles)

    def sheet(self, material: str | Sequence[str], *, closed: bool = False) -> Piece:
        """With one material, or one for each band between two rows. A closed one is a tube."""
        rows, columns = self.points.shape[:2]
        faces = _triangles(rows, columns, closed)
        bands = [MATERIAL[each] for each in ([material] if isinstance(material, str) else material)]
        flat = (part.reshape(rows * columns, -1) for part in self)
        vertices, weights = flat
        return Piece(vertices, weights, faces, np.repeat(bands, len(faces) // len(bands)))

    def tube(self, material: str | Sequence[str]) -> Piece:
        return self.sheet(material, closed=True)

    def solid(self, material: str) -> Piece:
        """A tube with both ends shut."""
        return self.shrunk(0).under(self, self.shrunk(-1)).tube(material).welded()


class Form:
    """A smooth limb or trunk, through sections from the bottom up.

    Each is: z, back, front, y, half width, squareness (2 is an ellipse), and how far its left side is raised.
    """

    def __init__(self, sections: Sequence[Sequence[float]], binding: Binding) -> None:
        self._columns, self.binding = np.array(sections, float).T, binding

    def grid(self, z: ArrayLike, angles: ArrayLike, ease: ArrayLike = 0.0) -> Grid:
        """`ease` is the distance out from it. A flat `z` or `ease` is by row, and `angles` by column."""
        z, ease = (np.reshape(each, (-1, 1)) if np.ndim(each) < 2 else each for each in (z, ease))
        heights, angles = np.broadcast_arrays(z, np.radians(angles))
        steps = np.array([[0, 0], [0, 0.1], [0, -0.1], [SLOPE_M, 0], [-SLOPE_M, 0]])[..., None, None]
        here, left, right, up, down = self._at(heights + steps[:, 0], angles + steps[:, 1])
        outward = unit(np.cross(left - right, up - down))
        return Grid.bound(here + np.asarray(ease)[..., None] * outward, self.binding, heights)

    def patch(self, z: ArrayLike, angles: ArrayLike, ease: ArrayLike, depth: float, material: str) -> Piece:
        """A sheet with a rim that turns `depth` inward, as a pocket or a strap has."""
        top, base = self.grid(z, angles, ease), self.grid(z, angles, np.subtract(ease, depth))
        rim = (np.stack([_outline(low), _outline(high)]) for low, high in zip(base, top, strict=True))
        return joined(top.sheet(material), Grid(*rim).tube(material))

    def _at(self, z: NDArray, angles: NDArray) -> NDArray:
        heights, *measures = self._columns
        back, front, y, half_width, squareness, tilt = (np.interp(z, heights, each) for each in measures)
        cos, sin = np.cos(angles), np.sin(angles)
        radius = (np.abs(cos) ** squareness + np.abs(sin) ** squareness) ** (-1 / squareness)
        x, across = (front + back + (front - back) * radius * cos) / 2, half_width * radius * sin
        tilt = np.radians(tilt)
        return np.stack([x, y + across * np.cos(tilt), z + across * np.sin(tilt)], axis=-1)


def joined(*pieces: Piece) -> Piece:
    firsts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    moved = (piece._replace(faces=piece.faces + first) for piece, first in zip(pieces, firsts, strict=False))
    return Piece(*map(np.concatenate, zip(*moved, strict=True)))


def around(count: int) -> NDArray:
    return 360 * np.arange(count) / count


def ramp(values: ArrayLike, start: float, end: float) -> NDArray:
    """Smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return share**2 * (3 - 2 * share)


def by_angle(angles: ArrayLike, values: Mapping[int, float]) -> NDArray:
    """Given from the front round to the back, and the same on both sides."""
    return np.interp(np.abs((np.asarray(angles) + 180) % 360 - 180), list(values), list(values.values()))


def by_height(z: ArrayLike, values: Mapping[float, float]) -> NDArray:
    return np.interp(np.asarray(z, float), list(values), list(values.values()))


def lump(
    middle: ArrayLike, half: ArrayLike, material: str, binding: Binding, squareness: float = 2, count: int = 8
) -> Piece:
    """An ellipsoid, or with more squareness a rounded box."""
    up, turn = np.linspace(-np.pi / 2, np.pi / 2, count // 2 + 2)[:, None], np.radians(around(count))
    ball = np.stack(np.broadcast_arrays(np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)), -1)
    ball /= np.linalg.norm(ball, squareness, axis=-1, keepdims=True)
    return Grid.bound(ball * half + middle, binding).tube(material).welded()


def rigid(joint: str) -> Binding:
    return lambda *_: {joint: 1.0}


def _outline(values: NDArray) -> NDArray:
    """The edge of R × C values, anticlockwise."""
    return np.concatenate([values[0, :-1], values[:-1, -1], values[-1, :0:-1], values[:0:-1, 0]])


@cache
def _triangles(rows: int, columns: int, closed: bool) -> NDArray:
    """The diagonals of one half mirror the other's, so that a figure is shaded alike on both sides."""
    here = np.arange(rows * columns).reshape(rows, columns)
    after, kept = np.roll(here, -1, axis=1), np.s_[:, : columns - (not closed)]
    quads = np.stack([here[:-1][kept], after[:-1][kept], after[1:][kept], here[1:][kept]], axis=-1)
    quads[:, quads.shape[1] // 2 :] = np.roll(quads[:, quads.shape[1] // 2 :], 1, axis=-1)
    return quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
