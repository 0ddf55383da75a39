"""Reading skinned glTF: its joints, takes, meshes and materials."""

import logging
import struct
from collections.abc import Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pygltflib import Animation
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

from crowdforge.characters import quaternions
from crowdforge.characters.character import SkinnedMesh
from crowdforge.characters.importing.gltf_materials import Materials
from crowdforge.characters.importing.source import (
    Rig,
    ShadedMesh,
    Source,
    Take,
    accumulate,
    at_rest,
    check_size,
    compose,
    damage_reported,
    described,
    note_left_out,
    resized_like,
)
from crowdforge.errors import CrowdforgeError
from crowdforge.gltf import Container

UNMOVED = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}

log = logging.getLogger(__name__)


def read_gltf(path: Path) -> Source:
    reported = partial(damage_reported, path, "glTF", struct.error)
    with reported():
        file = _File(path)
        takes = {}
        for index, animation in file.animations.items():
            name = str(animation.get("name") or index)
            takes[f"{name}.{index}" if name in takes else name] = reported()(partial(file.take, animation))
        return Source(path, file.rig, takes, reported()(file.parts), 1.0, reported()(file.left_out))


def read_model(path: Path) -> list[ShadedMesh]:
    """Every mesh in the file's default scene, as it is shown."""
    with damage_reported(path, "glTF", struct.error):
        file = _RigidFile(path)
        parts, left_out = file.parts(), file.left_out()
    if not parts:
        but = f" but {described(left_out)}" if left_out else ""
        raise CrowdforgeError(f"{path}: has no mesh{but}. Export it with one.")
    note_left_out(path, left_out)
    return parts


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
        self.materials = Materials(self)

    @cached_property
    def in_scene(self) -> NDArray:
        """For each node, whether the default scene has it."""
        inside = np.zeros(len(self.nodes), bool)
        inside[[self.place[node] for node in self.roots()]] = True
        for node, parent in enumerate(self.parents):
            inside[node] |= parent >= 0 and inside[parent]
        return inside

    @cached_property
    def skins(self) -> list[Any]:
        """Those of the default scene."""
        worn = {node.skin for node, inside in zip(self.nodes, self.in_scene, strict=True) if inside}
        return [
            skin
            for index, skin in enumerate(self.document.skins)
            if index in worn or any(self.in_scene[self.place[joint]] for joint in skin.joints)
        ]

    @cached_property
    def animations(self) -> dict[int, dict]:
        """By their indices in the file, without those that move only another scene."""
        ours = self.in_scene.copy()
        ours[[self.place[joint] for skin in self.skins for joint in skin.joints]] = True
        return {
            index: animation
            for index, animation in enumerate(self.document.tables["animations"])
            if not (moved := self._moved(animation)) or ours[moved].any()
        }

    @cached_property
    def joints(self) -> list[int]:
        """The skins' joints, or else the animated nodes, with all that lies above them."""
        skinned = {self.place[joint] for skin in self.skins for joint in skin.joints}
        moved = {
            node for each in self.animations.values() for node in self._moved(each) if self.in_scene[node]
        }
        if not (joints := skinned or moved):
            where = "" if self.in_scene.all() else " in its default scene"
            raise CrowdforgeError(
                f"{self.path}: has no skin and no animation{where}. Export it with its armature."
            )
        for node in reversed(range(len(self.nodes))):
            if node in joints and self.parents[node] >= 0:
                joints.add(int(self.parents[node]))
        return sorted(joints)

    @cached_property
    def rest(self) -> NDArray:
        """Every node's place in the bind pose, which need not be the pose that the file was saved in."""
        bound: dict[int, NDArray] = {}
        for skin in sorted(self.skins, key=lambda skin: -len(skin.joints))[:1]:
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
        parts, not_kept, material = [], set(), cache(self.materials.material)
        for place, primitive, why_not in self._primitives():
            if not why_not:
                self.refuse_instances(self.nodes[place])
                parts.append(ShadedMesh(self._mesh(place, primitive), (material(primitive.material),)))
                extras = {
                    "blend shapes": bool(primitive.targets),
                    "vertex colours": primitive.attributes.COLOR_0 is not None,
                }
                not_kept |= self.materials.not_kept(primitive.material) | set(filter(extras.get, extras))
        if not_kept:
            log.warning("%s: is used without its %s.", self.path, ", ".join(sorted(not_kept)))
        return parts

    def left_out(self) -> dict[str, str]:
        return {self._name(place): why_not for place, _, why_not in self._primitives() if why_not}

    def _primitives(self) -> Iterator[tuple[int, Any, str]]:
        """Each with its node, and why it is no part of the character, if it is not."""
        for place, node in enumerate(self.nodes):
            for primitive in () if node.mesh is None else self.document.meshes[node.mesh].primitives:
                if not self.in_scene[place]:
                    yield place, primitive, "not in the default scene"
                elif node.skin is None and not self._is_bone(self._holder(place)):
                    yield place, primitive, "neither skinned nor parented to a joint"
                else:
                    yield place, primitive, "" if len(self.faces(primitive)) else "points or lines"

    def _moved(self, animation: dict) -> list[int]:
        nodes = (channel["target"].get("node") for channel in animation["channels"])
        return [self.place[node] for node in nodes if node is not None]

    def _name(self, place: int) -> str:
        return str(self.nodes[place].name or self.document.meshes[self.nodes[place].mesh].name or "mesh")

    def _holder(self, place: int) -> int:
        """The nearest joint at or above a node, or -1."""
        while place >= 0 and place not in self.joints:
            place = self.parents[place]
        return place

    def _is_bone(self, node: int) -> bool:
        skins = self.skins
        return any(self.place[j] == node for skin in skins for j in skin.joints) if skins else node >= 0

    def _mesh(self, place: int, primitive: Any) -> SkinnedMesh:
        node = self.nodes[place]
        columns = {name: index for name, index in vars(primitive.attributes).items() if index is not None}
        vertices = self.array(columns["POSITION"]).astype(float)
        moves = np.tile(self.rest[place], (len(self.joints), 1, 1))
        if node.skin is None:
            joints = np.full((len(vertices), 1), self.joints.index(self._holder(place)))
            weights = np.ones(joints.shape)
        else:
            skin = self.document.skins[node.skin]
            members = np.array([self.joints.index(self.place[joint]) for joint in skin.joints])
            moves[members] = self.rig.rest[members] @ self._inverse_binds(skin)
            sets = range(sum(name.startswith("JOINTS_") for name in columns))
            joints = members[np.hstack([self.array(columns[f"JOINTS_{n}"]) for n in sets])]
            weights = np.hstack([self.array(columns[f"WEIGHTS_{n}"]) for n in sets]).astype(float)
        name, faces = self._name(place), self.faces(primitive)
        normals = self.array(columns["NORMAL"]).astype(float) if "NORMAL" in columns else None
        uvs = self.materials.uvs(primitive.material, columns)
        mesh = SkinnedMesh(name, vertices, faces, joints, weights, np.zeros(len(faces), int), uvs, normals)
        return at_rest(mesh, moves)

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


class _RigidFile(_File):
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
