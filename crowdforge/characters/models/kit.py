"""Low-polygon models out of convex solids, each fixed to a joint. Shapes are clouds of points, V × 3."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.character import Character, SkinnedMesh
from crowdforge.characters.material import Material
from crowdforge.characters.skeleton import Joints, Skeleton

MIRROR = np.array([1, -1, 1])


def rig(joints: Joints) -> Skeleton:
    """A skeleton with no legs. Each joint named `left_…` gains a twin on the right."""
    both = {}
    for name, (parent, (x, y, z)) in joints.items():
        both[name] = (parent, (x, y, z))
        both.setdefault(_other(name), (parent and _other(parent), (x, -y, z)))
    return Skeleton.of(both)


class Kit:
    """Collects solids. Faces are shaded flat unless a solid is `smooth`."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self._materials: dict[Material, int] = {}
        self._corners: list[NDArray] = []  # each T × 3 × 7: place, normal and joint
        self._face_material: list[int] = []

    def add(
        self, points: ArrayLike, material: Material, joint: str | Sequence[str] = "", *, smooth: bool = False
    ) -> None:
        """The hull of the points, on the root, on a joint, or on one for each point."""
        from scipy.spatial import ConvexHull  # slow to import, and a crowd of people needs none

        cloud = np.asarray(points, float)
        named = [joint or self._skeleton.names[0]] * len(cloud) if isinstance(joint, str) else joint
        joints = np.array([self._skeleton.names.index(name) for name in named])
        hull = ConvexHull(cloud)
        faces, outward = hull.simplices, hull.equations[:, :3]
        a, b, c = cloud[faces.T]
        areas = np.vecdot(np.cross(b - a, c - a), outward)
        faces = np.where(areas[:, None] < 0, faces[:, ::-1], faces)
        normals = np.repeat(outward[:, None], 3, axis=1)
        if smooth:
            summed = np.zeros(cloud.shape)
            np.add.at(summed, faces, normals * np.abs(areas)[:, None, None])
            normals = quaternions.unit(summed)[faces]
        self._keep(np.dstack([cloud[faces], normals, joints[faces]]), material)

    def pair(self, points: ArrayLike, material: Material, joint: str = "", *, smooth: bool = False) -> None:
        """A solid on the left, and its mirror image."""
        self.add(points, material, joint, smooth=smooth)
        self.add(np.asarray(points) * MIRROR, material, _other(joint), smooth=smooth)

    def sheet(self, corners: Sequence[tuple[str, float, float, float]], material: Material) -> None:
        """A level fan of triangles on the left, and its mirror image.

        A corner is a joint and a place. They run anticlockwise seen from above, once the joints spread them.
        """
        fan = np.array([(0, index, index + 1) for index in range(1, len(corners) - 1)])
        for side, name in ((1, str), (-1, _other)):
            rows = [(x, side * y, z, 0, 0, 1, self._skeleton.names.index(name(j))) for j, x, y, z in corners]
            self._keep(np.array(rows)[fan[:, ::side]], material)

    def _keep(self, corners: NDArray, material: Material) -> None:
        self._corners.append(corners)
        self._face_material += [self._materials.setdefault(material, len(self._materials))] * len(corners)

    def character(self) -> Character:
        corners = np.concatenate(self._corners).reshape(-1, 7).round(4) + 0.0
        rows, faces = np.unique(corners, axis=0, return_inverse=True)
        mesh = SkinnedMesh(
            "body",
            rows[:, :3],
            faces.reshape(-1, 3),
            rows[:, 6:].astype(int),
            np.ones((len(rows), 1)),
            np.array(self._face_material),
            normals=quaternions.unit(rows[:, 3:6]),
        )
        radius = float(np.linalg.norm(rows[:, :2], axis=1).max())
        return Character(self._skeleton, (mesh,), tuple(self._materials), float(rows[:, 2].max()), radius)


def box(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> NDArray:
    return np.array(list(product(x, y, z)))


def loft(*sections: tuple[float, float, float, float], y: float = 0.0, bevel: float = 0.0) -> NDArray:
    """Through upright sections along X: x, half width, bottom and top. `bevel` cuts the upper edges."""
    points = []
    for x, half_width, bottom, top in sections:
        cut = bevel * min(half_width, top - bottom)
        outline = {(half_width, bottom), (half_width, top - cut), (half_width - cut, top)}
        points += [(x, y + side * out, z) for out, z in sorted(outline) for side in (1, -1)]
    return np.array(points)


def rod(start: ArrayLike, end: ArrayLike, radius: float, tip: float | None = None, sides: int = 6) -> NDArray:
    """A cylinder, or with `tip`, the radius at its end, a cone."""
    ends = np.array([start, end], float)
    along = quaternions.unit(ends[1] - ends[0])
    across = quaternions.unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    angles = 2 * np.pi * (np.arange(sides)[:, None] + 0.5) / sides
    ring = across * np.cos(angles) + np.cross(along, across) * np.sin(angles)
    return np.vstack([ends[0] + radius * ring, ends[1] + (radius if tip is None else tip) * ring])


def ball(centre: ArrayLike, radii: ArrayLike, sides: int = 8) -> NDArray:
    """An ellipsoid with its poles along X."""
    along, around = np.meshgrid(np.linspace(0, np.pi, sides // 2 + 2)[1:-1], np.arange(sides) / sides)
    angle, girth = 2 * np.pi * around.ravel(), np.sin(along.ravel())
    rings = np.column_stack([np.cos(along.ravel()), girth * np.cos(angle), girth * np.sin(angle)])
    return np.asarray(centre) + np.vstack([rings, [[1, 0, 0], [-1, 0, 0]]]) * np.asarray(radii)


def _other(joint: str) -> str:
    return joint.replace("left_", "right_")
