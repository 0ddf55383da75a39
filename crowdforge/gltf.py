"""A glTF file's document, which pygltflib parses, and the arrays and bytes that it points to."""

import base64
import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from pygltflib import GLTF2, Accessor, Attributes, BufferView, Mesh, Node, Primitive

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text

COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}

WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MAX_ELEMENTS = 20_000_000
TRIANGLES, STRIP, FAN = 4, 5, 6  # a primitive's modes; the lower ones are points and lines
# A file may require these. Lights are no part of a character, and an unlit material keeps its colour.
EXTENSIONS = (
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_lights_punctual",
)
TABLES = ("accessors", "animations", "bufferViews", "materials", "samplers")


class _Document(GLTF2):
    """Leaves the long tables as JSON: decoding all of a game character's takes costs seconds."""

    @classmethod
    def from_json(cls, text: str, **options: Any) -> Any:
        tree = json.loads(text)
        tables = {name: tree.pop(name, []) for name in TABLES}
        nodes, meshes = tree.pop("nodes", []), tree.pop("meshes", [])
        document = GLTF2.from_json(json.dumps(tree), **options)
        document.tables = tables
        document.nodes = [_record(Node, node) for node in nodes]
        document.meshes = [
            _record(Mesh, mesh, primitives=list(map(_primitive, mesh["primitives"]))) for mesh in meshes
        ]
        return document


def _primitive(entry: dict) -> Any:
    return _record(Primitive, entry, attributes=Attributes(**entry["attributes"]))


def _record(kind: type, entry: dict, **inner: Any) -> Any:
    """Twenty times quicker than pygltflib's `from_dict`, which tells for a set of thousands of objects."""
    return kind(**{key.name: entry[key.name] for key in fields(kind) if key.name in entry} | inner)


class Container:
    def __init__(self, path: Path, unused: Sequence[str] = ()) -> None:
        """The file may also require extensions whose names hold one of the words in `unused`."""
        self.path = path
        self.fetched: list[Path] = []  # the files beside it that have been read
        self.buffers: dict[int, bytes] = {}
        if path.suffix.lower() == ".glb":
            self.document = _Document.load_binary(path)
        else:
            self.document = _Document.gltf_from_json(read_text(path))
        needed = [name for name in self.document.extensionsRequired if not any(w in name for w in unused)]
        if lacking := [name for name in needed if name not in EXTENSIONS]:
            if "compression" in lacking[0]:
                raise CrowdforgeError(f"{path}: is packed with {lacking[0]}. Export it without compression.")
            raise CrowdforgeError(
                f"{path}: requires {', '.join(lacking)}, which cannot be read. "
                "Export it as plain glTF, with PNG or JPEG images."
            )

    def roots(self) -> list[int]:
        """The top nodes of the default scene. A file with no scenes shows everything."""
        scenes, nodes = self.document.scenes, self.document.nodes
        if any(scene.nodes for scene in scenes):
            return scenes[self.document.scene or 0].nodes or []
        return sorted(set(range(len(nodes))) - {child for node in nodes for child in node.children or ()})

    def refuse_instances(self, node: Any) -> None:
        if "EXT_mesh_gpu_instancing" in (node.extensions or {}):
            raise CrowdforgeError(f"{self.path}: has GPU instances. Export it with real copies.")

    def faces(self, primitive: Any) -> NDArray:
        if primitive.mode not in (None, TRIANGLES, STRIP, FAN):
            return np.zeros((0, 3), int)
        if primitive.indices is None:
            corners = np.arange(len(self.array(primitive.attributes.POSITION)))
        else:
            corners = self.array(primitive.indices).astype(int).ravel()
        if primitive.mode not in (STRIP, FAN):
            return corners.reshape(-1, 3)
        n = np.arange(len(corners) - 2)
        # Every other triangle of a strip is turned over, and strips are joined by ones with no area.
        rows = (n, n + 1 + n % 2, n + 2 - n % 2) if primitive.mode == STRIP else (0 * n, n + 1, n + 2)
        faces = corners[np.column_stack(rows)]
        return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]

    def array(self, index: int) -> NDArray:
        entry = self.document.tables["accessors"][index]
        accessor = Accessor.from_dict(entry) if "sparse" in entry else _record(Accessor, entry)
        if accessor.bufferView is None and accessor.count > MAX_ELEMENTS:
            raise ValueError(f"accessor {index} has more than {MAX_ELEMENTS:,} elements")
        kind, width = accessor.componentType, WIDTHS[accessor.type]
        if accessor.bufferView is None:
            values = np.zeros((accessor.count, width), COMPONENTS[kind])
        else:
            values = self._table(accessor, kind, accessor.count, width)
        if sparse := accessor.sparse:
            rows = self._table(sparse.indices, sparse.indices.componentType, sparse.count, 1)[:, 0]
            values[rows] = self._table(sparse.values, kind, sparse.count, width)
        return np.maximum(values / np.iinfo(values.dtype).max, -1) if accessor.normalized else values

    def _table(self, owner: Any, kind: int, count: int, width: int) -> NDArray:
        size = np.dtype(COMPONENTS[kind]).itemsize
        stride = self.document.tables["bufferViews"][owner.bufferView].get("byteStride") or size * width
        data = self.view(owner.bufferView)
        return np.ndarray(
            (count, width), COMPONENTS[kind], data, owner.byteOffset or 0, (stride, size)
        ).copy()

    def view(self, index: int) -> memoryview:
        view = _record(BufferView, self.document.tables["bufferViews"][index])
        if view.buffer not in self.buffers:
            uri = self.document.buffers[view.buffer].uri
            self.buffers[view.buffer] = self.fetch(uri) if uri else self.document.binary_blob()
        data = memoryview(self.buffers[view.buffer])[view.byteOffset or 0 :][: view.byteLength]
        if len(data) < view.byteLength:
            raise ValueError("it is cut short")
        return data

    def fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        beside = self.path.parent / unquote(uri)
        if not beside.is_file():
            raise CrowdforgeError(f'{self.path}: needs the file "{unquote(uri)}". Put it beside this one.')
        self.fetched.append(beside)
        return beside.read_bytes()
