"""The default scene of a glTF file. trimesh drops its fans, and misreads sparse and quantised points."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from trimesh.util import unique_name

from crowdforge.characters.importing.gltf_materials import PLAIN, Materials
from crowdforge.characters.material import Material
from crowdforge.errors import CrowdforgeError
from crowdforge.gltf import Container
from crowdforge.sets.readers.contents import (
    SetFile,
    SetObject,
    Shading,
    Triangles,
    check_triangle_count,
    join,
)

# A set is of use without its looks, so it may require any extension whose name has one of these.
LOOKS = ("_materials_", "_texture_", "_lights_")


def read_gltf(path: Path) -> SetFile:
    with _damage_reported(path):
        file = Container(path, unused=LOOKS)
        objects, placed = _objects(file)
        primitives = (each for mesh in file.document.meshes for each in mesh.primitives)
        has_looks = any(
            each.material is not None or each.attributes.COLOR_0 is not None for each in primitives
        )
        shading = _damage_reported(path)(partial(_shading, file, placed))
        return SetFile(objects, "y", 1.0, sources=file.fetched, has_looks=has_looks, shading=shading)


@contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (OSError, AttributeError, LookupError, TypeError, ValueError, struct.error) as error:
        raise CrowdforgeError(f"{path}: is not glTF, or is cut short. Export it again.") from error


def _shading(file: Container, placed: list[tuple[int, NDArray]]) -> Shading:
    reader, numbers, not_kept = Materials(file, needs_colours=False), dict[Material, int](), set()
    material_of = cache(reader.material)

    def corners(primitive: Any, faces: NDArray) -> list[NDArray]:
        columns = {name: index for name, index in vars(primitive.attributes).items() if index is not None}
        look, blank = material_of(primitive.material), np.zeros((*faces.shape, 3), "f4")
        not_kept.update(reader.not_kept(primitive.material))
        uvs, colours = reader.uvs(primitive.material, columns), blank
        if "COLOR_0" in columns and look.texture:
            not_kept.add("vertex colours under textures")
        elif "COLOR_0" in columns:
            look = replace(
                look if primitive.material is not None else Material("painted"), vertex_colours=True
            )
            colours = file.array(columns["COLOR_0"])[faces, :3] * np.array(look.colour, "f4")
        return [
            np.full(len(faces), -1 if look is PLAIN else numbers.setdefault(look, len(numbers))),
            blank[..., :2] if uvs is None else uvs[faces].astype("f4"),
            file.array(columns["NORMAL"])[faces].astype("f4") if "NORMAL" in columns else blank,
            colours,
        ]

    @cache
    def pieces(mesh: int) -> list[list[NDArray]]:
        primitives = file.document.meshes[mesh].primitives
        return [corners(each, faces) for each in primitives if len(faces := file.faces(each))]

    tables = [
        (material, uvs, normals @ np.linalg.pinv(matrix[:3, :3]).astype("f4"), colours)
        for mesh, matrix in placed
        for material, uvs, normals, colours in pieces(mesh)
    ]
    material, uvs, normals, colours = map(np.concatenate, zip(*tables, strict=True))
    return Shading(list(numbers), material, uvs, normals, colours, not_kept)


def _objects(file: Container) -> tuple[list[SetObject], list[tuple[int, NDArray]]]:
    """And in the same order, each mesh that is placed, with its matrix."""

    @cache
    def triangles(mesh: int) -> Triangles:
        """All its materials together, so that a solid is closed."""
        pieces = (
            (each.attributes.POSITION, file.faces(each)) for each in file.document.meshes[mesh].primitives
        )
        return join((file.array(points).astype(float), faces) for points, faces in pieces if len(faces))

    nodes, names = file.document.nodes, _names(file.document.nodes)
    objects, placed, count, seen = [], [], 0, set()
    pending = [(root, names[root], np.eye(4)) for root in reversed(file.roots())]
    while pending:
        index, path, above = pending.pop()
        if index in seen:
            raise ValueError("a node has two parents")
        seen.add(index)
        node = nodes[index]
        file.refuse_instances(node)
        matrix = above @ _local(node)
        pending += [(child, f"{path}/{names[child]}", matrix) for child in reversed(node.children or ())]
        if node.mesh is not None:
            vertices, faces = triangles(node.mesh)
            check_triangle_count(file.path, count := count + len(faces))
            placed.append((node.mesh, matrix))
            objects += (
                [SetObject(path, vertices @ matrix[:3, :3].T + matrix[:3, 3], faces)] if len(faces) else []
            )
        elif not node.children:
            objects.append(SetObject(path, matrix[None, :3, 3]))
    return objects, placed


def _names(nodes: list[Any]) -> list[str]:
    """A second `bench` becomes `bench_1`."""
    names: dict[str, None] = {}
    counts: dict[str | None, int] = {}
    for index, node in enumerate(nodes):
        names[unique_name(node.name or str(index), names, counts)] = None
    return list(names)


def _local(node: Any) -> NDArray:
    if node.matrix:
        return np.array(node.matrix, float).reshape(4, 4).T
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(node.rotation or (0, 0, 0, 1)).as_matrix() * (node.scale or 1)
    matrix[:3, 3] = node.translation or 0
    return matrix
