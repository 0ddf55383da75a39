"""What the scripts that write the bundled sets share. They model in metres, with Z up."""

from pathlib import Path
from typing import cast

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from PIL import Image, ImageColor
from trimesh.transformations import rotation_matrix, translation_matrix
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

Shapes = dict[str, list[trimesh.Trimesh]]  # by colour


def box(low: ArrayLike, high: ArrayLike) -> trimesh.Trimesh:
    return trimesh.creation.box(bounds=np.array([low, high]))


def hull(points: ArrayLike) -> trimesh.Trimesh:
    return trimesh.convex.convex_hull(np.array(points))


def upright(radius: float, low: float, high: float, sections: int = 16) -> trimesh.Trimesh:
    return trimesh.creation.cylinder(radius, segment=[(0, 0, low), (0, 0, high)], sections=sections)


def tiles(low: tuple[float, float], high: tuple[float, float], rgb: tuple[int, int, int]) -> trimesh.Trimesh:
    """A floor of tiles, 0.75 m square."""
    y, x = np.mgrid[:256, :256]
    shade = np.random.default_rng(1).uniform(0.92, 1.03, (8, 8))[y // 32, x // 32]
    image = Image.fromarray((np.where(y % 32 * (x % 32), shade, 0.78)[..., None] * rgb).astype("u1"))
    corners = np.array([(*low, 0), (high[0], low[1], 0), (*high, 0), (low[0], high[1], 0)])
    look = PBRMaterial("tiles", baseColorTexture=image, metallicFactor=0, roughnessFactor=0.5)
    return trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=TextureVisuals(corners[:, :2] / 6, look))


class Model:
    """A glTF scene with a group for each name. A shape is stored once, however often it is placed."""

    def __init__(self) -> None:
        self._scene = trimesh.Scene()

    def place(self, group: str, shapes: Shapes, at: ArrayLike = (0, 0), degrees: float = 0) -> None:
        for colour, meshes in shapes.items():
            mesh = cast(trimesh.Trimesh, trimesh.util.concatenate(meshes))
            linear = (np.array(ImageColor.getrgb(colour)) / 255) ** 2.2
            look = PBRMaterial(
                colour[1:], baseColorFactor=[*linear, 1.0], metallicFactor=0, roughnessFactor=0.7
            )
            mesh.visual = TextureVisuals(material=look)
            self.add(group, mesh, at, degrees)

    def add(self, group: str, mesh: trimesh.Trimesh, at: ArrayLike = (0, 0), degrees: float = 0) -> None:
        graph, stored = self._scene.graph, self._scene.geometry
        if group not in graph.nodes:
            graph.update(group, matrix=rotation_matrix(-np.pi / 2, (1, 0, 0)).round())
        look = cast(TextureVisuals, mesh.visual).material.name
        same = (
            key
            for key, other in stored.items()
            if other.visual.material.name == look and np.array_equal(other.vertices, mesh.vertices)
        )
        stored.setdefault(key := next(same, f"shape_{len(stored)}"), mesh)
        where = translation_matrix(np.append(at, 0)[:3]) @ rotation_matrix(np.radians(degrees), (0, 0, 1))
        number = len(graph.transforms.children.get(group, ())) + 1
        graph.update(f"{group}_{number}", group, matrix=where.round(4), geometry=key)

    def save(self, path: Path) -> None:
        self._scene.export(path)
