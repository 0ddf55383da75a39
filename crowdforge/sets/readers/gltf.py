"""The default scene of a glTF file. trimesh drops its fans, and misreads sparse and quantised points."""

import struct
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from trimesh.util import unique_name

from crowdforge.errors import CrowdforgeError
from crowdforge.gltf import Container
from crowdforge.sets.readers.contents import SetFile, SetObject, Triangles, check_triangle_count, join

# A set's looks are not read, so it may require any extension whose name has one of these.
LOOKS = ("_materials_", "_texture_", "_lights_")


def read_gltf(path: Path) -> SetFile:
    try:
        with warnings.catch_warnings(action="ignore"):
            file = Container(path, unused=LOOKS)
            return SetFile(_objects(file), "y", 1.0, sources=file.fetched)
    except (OSError, AttributeError, LookupError, TypeError, ValueError, struct.error) as error:
        raise CrowdforgeError(f"{path}: is not glTF, or is cut short. Export it again.") from error


def _objects(file: Container) -> list[SetObject]:
    @cache
    def triangles(mesh: int) -> Triangles:
        """All its materials together, so that a solid is closed."""
        pieces = (
            (each.attributes.POSITION, file.faces(each)) for each in file.document.meshes[mesh].primitives
        )
        return join((file.array(points).astype(float), faces) for points, faces in pieces if len(faces))

    nodes, names = file.document.nodes, _names(file.document.nodes)
    objects, count, seen = [], 0, set()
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
            objects += (
                [SetObject(path, vertices @ matrix[:3, :3].T + matrix[:3, 3], faces)] if len(faces) else []
            )
        elif not node.children:
            objects.append(SetObject(path, matrix[None, :3, 3]))
    return objects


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
