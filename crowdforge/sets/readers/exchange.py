"""glTF, STL and PLY, through trimesh."""

import json
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text
from crowdforge.sets.readers.contents import SetFile, SetObject, check_triangle_count, join

COMPRESSIONS = {"meshopt": "meshopt", "draco": "Draco"}


def read_gltf(path: Path) -> SetFile:
    try:
        document = _document(path)
        required = " ".join(document.get("extensionsRequired", []))
        used = " ".join(document.get("extensionsUsed", []))
        addresses = [buffer.get("uri", "data:") for buffer in document.get("buffers", [])]
        sources = [path.parent / unquote(uri) for uri in addresses if not uri.startswith("data:")]
    except (ValueError, TypeError, AttributeError, struct.error):
        raise CrowdforgeError(f"{path}: is not glTF, or is cut short. Export it again.") from None
    for word, name in COMPRESSIONS.items():
        if word in required:
            raise CrowdforgeError(
                f"{path}: its meshes are compressed with {name}, which cannot be read. "
                "Export it without compression."
            )
    if "gpu_instancing" in used:
        raise CrowdforgeError(f"{path}: has GPU instances, which cannot be read. Export it without them.")
    for source in sources:
        if not source.is_file():
            raise CrowdforgeError(f"{path}: its geometry is in {source}, which is missing. Copy it there.")
    return SetFile(_parts(path), "y", 1.0, sources=sources)


def read_triangles(path: Path) -> SetFile:
    """trimesh names a mesh after its file when it has no name of its own."""
    return SetFile([part._replace(path=part.path.removesuffix(path.name)) for part in _parts(path)], "z")


def _document(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".gltf":
        return json.loads(read_text(path))
    with path.open("rb") as file:
        (length,) = struct.unpack("<12xI4x", file.read(20))
        return json.loads(file.read(length))


def _parts(path: Path) -> list[SetObject]:
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        nodes = {node: scene.graph[node] for node in scene.graph.nodes if node != scene.graph.base_frame}
    except Exception as error:  # trimesh lets through whatever its parsers meet
        kind = path.suffix[1:].upper()
        raise CrowdforgeError(f"{path}: is not valid {kind}, or is cut short. Export it again.") from error

    parents, parts, count = scene.graph.transforms.parents, [], 0
    groups = set(parents.values())
    for node, (matrix, geometry) in nodes.items():
        mesh = scene.geometry.get(geometry)
        # trimesh gives each material of a mesh a node of its own, with a random name.
        names = [] if getattr(mesh, "metadata", {}).get("from_gltf_primitive") else [str(node)]
        above = node
        while (above := parents.get(above)) in nodes and len(names) <= len(nodes):
            names.append(str(above))
        name = "/".join(reversed(names))
        if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
            check_triangle_count(path, count := count + len(mesh.faces))
            vertices = np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3]
            parts.append(SetObject(name, vertices, np.asarray(mesh.faces)))
        elif mesh is None and node not in groups:
            parts.append(SetObject(name, matrix[None, :3, 3]))
    return _by_name(parts)


def _by_name(parts: list[SetObject]) -> list[SetObject]:
    """Put an object's materials back together, so that a solid is closed."""
    pieces = defaultdict(list)
    for part in parts:
        pieces[part.path].append((part.vertices, part.faces))
    return [SetObject(name, *join(meshes)) for name, meshes in pieces.items()]
