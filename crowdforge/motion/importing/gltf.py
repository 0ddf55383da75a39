"""Reading skinned glTF: its joints, takes, meshes and materials."""

import struct
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pygltflib import Animation
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

from crowdforge.errors import CrowdforgeError
from crowdforge.motion import quaternions
from crowdforge.motion.character import Material, SkinnedMesh, Texture
from crowdforge.motion.importing.gltf_container import Container
from crowdforge.motion.importing.source import (
    Rig,
    ShadedMesh,
    Source,
    Take,
    accumulate,
    at_rest,
    check_size,
    compose,
    damage_reported,
    resized_like,
)

UNMOVED = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
TRIANGLES = 4


def read_gltf(path: Path) -> Source:
    reported = partial(damage_reported, path, "glTF", struct.error)
    with reported():
        file = _File(path)
        takes = {}
        for index, animation in enumerate(file.document.tables["animations"]):
            name = str(animation.get("name") or index)
            takes[f"{name}.{index}" if name in takes else name] = reported()(partial(file.take, animation))
        return Source(path, file.rig, takes, reported()(file.parts), metres=1.0)


def read_model(path: Path) -> list[ShadedMesh]:
    """Every mesh in the file, as it is shown."""
    with damage_reported(path, "glTF", struct.error):
        if parts := _Model(path).parts():
            return parts
    raise CrowdforgeError(f"{path}: has no mesh. Export it with one.")


class _File(Container):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # From here on nodes are counted in `order`, which has parents first.
        nodes = self.document.nodes
        parent_of = {child: index for index, node in enumerate(nodes) for child in node.children or ()}
        if not set(parent_of) <= set(range(len(nodes))):
            raise IndexError("a node's child is not in the file")
        order = [index for index in range(len(nodes)) if index not in parent_of]
        for index in order:
            order.extend(child for child in set(nodes[index].children or ()) if parent_of[child] == index)
        self.place = {index: place for place, index in enumerate(order)}
        self.nodes = [nodes[index] for index in order]
        self.parents = np.array([self.place.get(parent_of.get(index, -1), -1) for index in order])
        self.local = np.array([self._local(node, {}) for node in self.nodes])
        self.shown = accumulate(self.local, self.parents)

    @cached_property
    def joints(self) -> list[int]:
        """The skins' joints, or else the animated nodes, with all that lies above them."""
        skinned = [joint for skin in self.document.skins for joint in skin.joints]
        animations = self.document.tables["animations"]
        moved = [channel["target"].get("node") for each in animations for channel in each["channels"]]
        joints = {self.place[index] for index in skinned or moved if index is not None}
        if not joints:
            raise CrowdforgeError(f"{self.path}: has no skin and no animation. Export it with its armature.")
        for node in reversed(range(len(self.nodes))):
            if node in joints and self.parents[node] >= 0:
                joints.add(int(self.parents[node]))
        return sorted(joints)

    @cached_property
    def rest(self) -> NDArray:
        """Every node's place in the bind pose, which need not be the pose that the file was saved in."""
        bound: dict[int, NDArray] = {}
        for skin in sorted(self.document.skins, key=lambda skin: -len(skin.joints))[:1]:
            joints = [self.place[joint] for joint in skin.joints]
            binds = resized_like(self.shown[joints], np.linalg.inv(self._inverse_binds(skin)))
            bound = dict(zip(joints, binds, strict=True))
        rest = self.shown.copy()
        for node, parent in enumerate(self.parents):
            if node in bound or parent >= 0:
                rest[node] = bound[node] if node in bound else rest[parent] @ self.local[node]
        return rest

    @cached_property
    def rig(self) -> Rig:
        names = tuple(str(self.nodes[node].name or f"node{node}") for node in self.joints)
        parents = [self.joints.index(up) if up >= 0 else -1 for up in self.parents[self.joints]]
        return Rig(names, np.array(parents), self.rest[self.joints])

    def take(self, entry: dict) -> Take:
        animation = Animation.from_dict(entry)
        channels = [
            (channel.target, animation.samplers[channel.sampler])
            for channel in animation.channels
            if channel.target.path in UNMOVED and channel.target.node is not None
        ]
        keys = [self.array(sampler.input)[:, 0].astype(float) for _, sampler in channels] or [np.zeros(1)]
        start, end = min(times[0] for times in keys), max(times[-1] for times in keys)
        densest = max(keys, key=len)
        fps = float(np.clip(1 / np.median(np.diff(densest)), 24, 120)) if len(densest) > 1 else 30.0
        check_size(str(self.path), (end - start) * fps, len(self.nodes))
        times = np.linspace(start, end, round((end - start) * fps) + 1)
        curves: dict[int, dict[str, NDArray]] = {}
        for (target, sampler), key_times in zip(channels, keys, strict=False):
            values = self.array(sampler.output).astype(float)
            curves.setdefault(self.place[target.node], {})[target.path] = _evaluate(
                sampler.interpolation, key_times, values, times
            )
        local = np.tile(self.local, (len(times), 1, 1, 1))
        for node, moves in curves.items():
            local[:, node] = self._local(self.nodes[node], moves)
        return Take(accumulate(local, self.parents)[:, self.joints], fps)

    def parts(self) -> list[ShadedMesh]:
        materials = [self._material(index) for index in range(len(self.document.materials))]
        parts = []
        for place, node in enumerate(self.nodes):
            holder = place
            while holder >= 0 and holder not in self.joints:
                holder = self.parents[holder]
            # A mesh that neither a skin nor a joint carries is scenery.
            if node.mesh is None or (node.skin is None and not self._is_bone(holder)):
                continue
            for primitive in self.document.meshes[node.mesh].primitives:
                if primitive.mode in (None, TRIANGLES):
                    plain = primitive.material is None
                    material = Material("plain", (0.8, 0.8, 0.8)) if plain else materials[primitive.material]
                    parts.append(ShadedMesh(self._mesh(place, holder, primitive), (material,)))
        return parts

    def _is_bone(self, node: int) -> bool:
        skins = self.document.skins
        return any(self.place[j] == node for skin in skins for j in skin.joints) if skins else node >= 0

    def _mesh(self, place: int, holder: int, primitive: Any) -> SkinnedMesh:
        node = self.nodes[place]
        columns = {name: index for name, index in vars(primitive.attributes).items() if index is not None}
        vertices = self.array(columns["POSITION"]).astype(float)
        moves = np.tile(self.rest[place], (len(self.joints), 1, 1))
        if node.skin is None:
            joints = np.full((len(vertices), 1), self.joints.index(holder))
            weights = np.ones(joints.shape)
        else:
            skin = self.document.skins[node.skin]
            members = np.array([self.joints.index(self.place[joint]) for joint in skin.joints])
            moves[members] = self.rig.rest[members] @ self._inverse_binds(skin)
            sets = range(sum(name.startswith("JOINTS_") for name in columns))
            joints = members[np.hstack([self.array(columns[f"JOINTS_{n}"]) for n in sets])]
            weights = np.hstack([self.array(columns[f"WEIGHTS_{n}"]) for n in sets]).astype(float)
        corners = np.arange(len(vertices)) if primitive.indices is None else self.array(primitive.indices)
        faces = corners.astype(int).reshape(-1, 3)
        name = str(node.name or self.document.meshes[node.mesh].name or "mesh")
        normals = self.array(columns["NORMAL"]).astype(float) if "NORMAL" in columns else None
        uvs = self._uvs(columns, primitive.material)
        mesh = SkinnedMesh(name, vertices, faces, joints, weights, np.zeros(len(faces), int), uvs, normals)
        return at_rest(mesh, moves)

    def _uvs(self, columns: dict[str, int], material: int | None) -> NDArray | None:
        shading = None if material is None else self.document.materials[material].pbrMetallicRoughness
        texture = shading and shading.baseColorTexture
        column = columns.get(f"TEXCOORD_{(texture and texture.texCoord) or 0}")
        if column is None:
            return None
        placing = ((texture and texture.extensions) or {}).get("KHR_texture_transform", {})
        cos, sin = np.cos(placing.get("rotation", 0)), np.sin(placing.get("rotation", 0))
        uvs = (self.array(column) * placing.get("scale", 1)) @ np.array([[cos, -sin], [sin, cos]])
        return (uvs + placing.get("offset", 0)) * [1, -1] + [0, 1]

    def _material(self, index: int) -> Material:
        material = self.document.materials[index]
        name, shading = str(material.name or f"material{index}"), material.pbrMetallicRoughness
        if shading is None:
            return Material(name)
        red, green, blue = map(float, (shading.baseColorFactor or (1, 1, 1))[:3])
        roughness, metallic = (
            1.0 if factor is None else float(factor)
            for factor in (shading.roughnessFactor, shading.metallicFactor)
        )
        if shading.metallicRoughnessTexture:
            # The factors only scale that map. Without it they would turn cloth into chrome.
            roughness, metallic = Material.roughness, Material.metallic
        texture = self._texture(shading.baseColorTexture.index) if shading.baseColorTexture else None
        return Material(name, (red, green, blue), texture, roughness, metallic)

    def _texture(self, index: int) -> Texture:
        source = self.document.textures[index].source
        if source is None:
            raise CrowdforgeError(f"{self.path}: has a compressed texture. Export images as PNG or JPEG.")
        image = self.document.images[source]
        data = self.fetch(image.uri) if image.bufferView is None else bytes(self.view(image.bufferView))
        # Core glTF allows only these two kinds of image.
        return Texture(data, ".png" if data.startswith(b"\x89PNG") else ".jpg")

    def _local(self, node: Any, moves: dict[str, NDArray]) -> NDArray:
        if node.matrix and not moves:
            return np.array(node.matrix, float).reshape(4, 4).T
        frames = next(iter(moves.values())).shape[:-1] if moves else ()
        values = (moves.get(key, getattr(node, key) or still) for key, still in UNMOVED.items())
        return compose(*(np.asarray(value, float) * np.ones((*frames, 1)) for value in values))

    def _inverse_binds(self, skin: Any) -> NDArray:
        if skin.inverseBindMatrices is None:
            return np.tile(np.eye(4), (len(skin.joints), 1, 1))
        return self.array(skin.inverseBindMatrices)[: len(skin.joints)].reshape(-1, 4, 4).mT.astype(float)


class _Model(_File):
    """Any node may carry a mesh."""

    @cached_property
    def joints(self) -> list[int]:
        return list(range(len(self.nodes)))

    def _is_bone(self, node: int) -> bool:
        return True


def _evaluate(interpolation: str, keys: NDArray, values: NDArray, times: NDArray) -> NDArray:
    times = np.clip(times, keys[0], keys[-1])
    if interpolation == "CUBICSPLINE":
        arriving, values, leaving = np.moveaxis(values.reshape(len(keys), 3, -1), 1, 0)
    if interpolation == "STEP" or len(keys) == 1:
        return values[np.searchsorted(keys, times + 1e-6) - 1]
    if interpolation == "CUBICSPLINE":
        curve = CubicHermiteSpline(keys, values, leaving)
        # A key's two tangents may differ: add the arriving one's share of each span.
        span = np.clip(np.searchsorted(keys, times) - 1, 0, len(keys) - 2)
        length = np.diff(keys)[span, None]
        share = (times - keys[span])[:, None] / length
        return curve(times) + (share**3 - share**2) * length * (arriving - leaving)[span + 1]
    return make_interp_spline(keys, quaternions.continuous(values) if values.shape[1] == 4 else values, 1)(
        times
    )
