"""What every reader gives: named parts, in the file's own axes and units."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.characters.material import Material
from crowdforge.errors import CrowdforgeError
from crowdforge.scene.values import METRES

# Instances counted. Above this a set needs more memory than a workstation has.
MAX_TRIANGLES = 20_000_000
NO_FACES = np.zeros((0, 3), int)

Triangles = tuple[NDArray, NDArray]  # V × 3 vertices, T × 3 faces


class SetObject(NamedTuple):
    """One object. With no faces it is a locator: a single point."""

    path: str  # its groups' names and its own, joined by "/"
    vertices: NDArray  # V × 3
    faces: NDArray = NO_FACES  # T × 3
    hidden: bool = False
    # In USD: the prim that has its shape, and for copies of that, their PointInstancer and places in it.
    prim: str = ""
    instancer: str = ""
    instances: NDArray = np.zeros(0, int)


class Shading(NamedTuple):
    """Of all the parts' triangles, in order."""

    materials: list[Material]
    material: NDArray  # T, index into `materials`, or -1
    uvs: NDArray  # T × 3 × 2, with v upward
    normals: NDArray  # T × 3 × 3 in the file's axes; zeros where it gives none
    colours: NDArray  # T × 3 × 3 in linear RGB, for materials with `vertex_colours`
    not_kept: set[str]

    def take(self, triangles: NDArray) -> "Shading":
        material, uvs, normals, colours = (table[triangles] for table in self[1:5])
        return self._replace(material=material, uvs=uvs, normals=normals, colours=colours)


@dataclass(frozen=True)
class SetFile:
    parts: list[SetObject]
    up: str
    metres_per_unit: float | None = None  # None where the format does not say
    curves: list[tuple[str, NDArray]] = field(default_factory=list)  # path, K × 3
    sources: list[Path] = field(default_factory=list)  # the other files that it was read from
    has_looks: bool = False  # any materials or colours
    shading: Callable[[], Shading] | None = None  # read only for exports, and never for USD


class Axes(NamedTuple):
    """How a file's coordinates become the world's."""

    up: str
    metres_per_unit: float
    scale: float

    @staticmethod
    def of(model: SetFile, up: str | None, units: str | None, scale: float) -> "Axes":
        """What the scene says, else what the file says."""
        return Axes(up or model.up, METRES[units] if units else model.metres_per_unit or 1.0, scale)

    def to_world(self, points: NDArray) -> NDArray:
        upright = points[..., [0, 2, 1]] * [1, -1, 1] if self.up == "y" else points
        return upright * (self.metres_per_unit * self.scale)


def join(meshes: Iterable[Triangles]) -> Triangles:
    vertices, faces, count = [np.zeros((0, 3))], [np.zeros((0, 3), int)], 0
    for points, triangles in meshes:
        vertices.append(points)
        faces.append(triangles + count)
        count += len(points)
    return np.concatenate(vertices), np.concatenate(faces)


def matching(pattern: str, paths: Iterable[str]) -> list[int]:
    """Which of `paths` a name picks: its own object, or all in a group of that name. Wildcards allowed."""
    name = pattern.strip("/")
    wild = re.compile("|".join(translate(form.format(name)) for form in ("{}", "{}/*", "*/{}", "*/{}/*")))
    return [n for n, path in enumerate(paths) if f"/{name}/" in f"/{path}/" or wild.match(path)]


def names_in(paths: Iterable[str]) -> list[str]:
    """Every name of an object or a group, once, in the file's order."""
    return list(dict.fromkeys(name for path in paths for name in path.split("/") if name))


def check_triangle_count(path: Path, count: int) -> None:
    if count > MAX_TRIANGLES:
        raise CrowdforgeError(
            f"{path}: has more than {MAX_TRIANGLES:,} triangles, instances counted. Export a lighter proxy."
        )


def cut_polygons(vertices: NDArray, counts: NDArray, corners: NDArray) -> tuple[NDArray, NDArray]:
    """Triangles for polygons of `counts` corners each, and the polygon that each triangle is from."""
    first = np.cumsum(counts) - counts
    triangles, sources = [NO_FACES], [np.zeros(0, int)]
    for count in np.unique(counts[counts >= 3]):
        which = np.flatnonzero(counts == count)
        rings = corners[first[which, None] + np.arange(count)]
        fans = rings[:, [[0, k, k + 1] for k in range(1, count - 1)]]
        if count > 3:
            a, b, c = np.moveaxis(vertices[fans], 2, 0)
            normals = np.cross(b - a, c - a)
            normal = normals.sum(axis=1)
            # A fan folds over itself where the polygon is concave.
            folded = np.einsum("pkd,pd->pk", normals, normal).min(axis=1) < -1e-6 * (normal**2).sum(axis=1)
            for n in np.flatnonzero(folded):
                triangles.append(_cut_concave(vertices, rings[n], normal[n]))
                sources.append(np.full(len(triangles[-1]), which[n]))
            fans, which = fans[~folded], which[~folded]
        triangles.append(fans.reshape(-1, 3))
        sources.append(np.repeat(which, count - 2))
    return np.concatenate(triangles), np.concatenate(sources)


def _cut_concave(vertices: NDArray, ring: NDArray, normal: NDArray) -> NDArray:
    flat = np.delete(vertices[ring], abs(normal).argmax(), axis=1)
    polygon = shapely.make_valid(shapely.Polygon(flat), method="structure", keep_collapsed=False)
    cut = shapely.get_coordinates(shapely.constrained_delaunay_triangles(polygon)).reshape(-1, 4, 2)[:, :3]
    triangles = ring[abs(cut[:, :, None] - flat).sum(axis=-1).argmin(axis=-1)]
    a, b, c = vertices[triangles].swapaxes(0, 1)
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], triangles[:, ::-1], triangles)
