"""The classes that heroes are made from: skeletons, and the meshes that they move."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf

from crowdforge.characters.character import Character, SkinnedMesh
from crowdforge.characters.outfits import assembled, skeleton_of
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.space import Space
from crowdforge.exporters.usd.layer import (
    Types,
    apply_schema,
    attribute,
    define,
    define_class,
    extent,
    primvar,
    refer,
    relate,
)
from crowdforge.exporters.usd.looks import Looks, shape

Outfit = tuple[Character, ...]


class Bones(NamedTuple):
    """A skeleton in the export's space, with the classes of its Skeleton and its SkelAnimations."""

    skeleton: Skeleton
    prim: Sdf.PrimSpec
    animation: Sdf.PrimSpec


class Rigs:
    """Each skeleton, part and outfit is written once, when it is first asked for."""

    def __init__(self, root: Sdf.PrimSpec, looks: Looks, space: Space, mark: str = "") -> None:
        """`mark` keeps the names apart from those in a weaker layer."""
        self._root, self._looks, self._space, self._mark = root, looks, space, mark
        self.bones, self.outfit, self.whole = cache(self._bones), cache(self._outfit), cache(self._whole)
        self._part, self._boxes, self._shelf = (
            cache(self._write_part),
            cache(self._part_boxes),
            cache(self._scope),
        )

    def boxes(self, outfit: Outfit) -> NDArray:
        """J × 2 × 3: the box round the vertices that each joint moves at rest, or NaN."""
        each = np.full((len(outfit), len(skeleton_of(outfit).names), 2, 3), np.nan)
        for row, part in zip(each, outfit, strict=True):
            row[: len(part.skeleton.names)] = self._boxes(part)
        return np.stack([np.fmin.reduce(each[:, :, 0]), np.fmax.reduce(each[:, :, 1])], axis=1)

    def _bones(self, source: Skeleton) -> Bones:
        skeleton, joints = self._space.skeleton(source), _joint_paths(source)
        prim = self._define("_Skeletons", "skeleton", "Skeleton")
        attribute(prim, "joints", Types.TokenArray, joints, uniform=True)
        for name, pose in (("rest", skeleton.rest), ("bind", skeleton.world(skeleton.rest))):
            attribute(
                prim, f"{name}Transforms", Types.Matrix4dArray, pose.matrices().swapaxes(1, 2), uniform=True
            )
        animation = self._define("_Skeletons", "animation", "SkelAnimation")
        attribute(animation, "joints", Types.TokenArray, joints, uniform=True)
        attribute(animation, "scales", Types.Half3Array, np.ones((len(joints), 3)))  # UsdSkel needs them
        return Bones(skeleton, prim, animation)

    def _outfit(self, parts: Outfit) -> Sdf.PrimSpec:
        """It only refers to its parts, so the file does not grow with their combinations."""
        prim = self._define("_Outfits", "outfit", "Xform")
        skeleton = define(prim, "Skeleton", "Skeleton")
        refer(skeleton, self.bones(skeleton_of(parts)).prim)
        names = identifiers(["Skeleton", *(part.meshes[0].name for part in parts)])[1:]
        for name, part in zip(names, parts, strict=True):
            mesh = define(prim, name, "Mesh")
            refer(mesh, self._part(part))
            relate(mesh, "skel:skeleton", skeleton.path)
        return prim

    def _whole(self, parts: Outfit) -> Sdf.PrimSpec:
        """A SkelRoot with one mesh, to be edited by hand. Instancing it would stop Blender's bones."""
        rig, bones = self._define("_Outfits", "hero", "SkelRoot"), self.bones(skeleton_of(parts))
        skeleton = define(rig, "Skeleton", "Skeleton")
        refer(skeleton, bones.prim)
        animation = define(skeleton, "Animation", "SkelAnimation")
        refer(animation, bones.animation)
        apply_schema(skeleton, "SkelBindingAPI")
        relate(skeleton, "skel:animationSource", animation.path)
        body = define(rig, "Body", "Mesh")
        self._skin(body, assembled(parts))
        relate(body, "skel:skeleton", skeleton.path)
        return rig

    def _write_part(self, part: Character) -> Sdf.PrimSpec:
        prim = self._define("_Parts", part.meshes[0].name, "Mesh")
        self._skin(prim, part)
        attribute(prim, "crowdforge:part", Types.String, prim.name, uniform=True)
        return prim

    def _skin(self, prim: Sdf.PrimSpec, character: Character) -> None:
        mesh = self._space.character(character).merged()
        self._looks.dress(prim, character, mesh)
        shape(prim, mesh.vertices, mesh.normals)
        apply_schema(prim, "SkelBindingAPI")
        attribute(prim, "primvars:skel:geomBindTransform", Types.Matrix4d, Gf.Matrix4d(1))
        for name, kind, table in (
            ("skel:jointIndices", Types.IntArray, mesh.joints),
            ("skel:jointWeights", Types.FloatArray, mesh.weights),
        ):
            primvar(prim, name, kind, "vertex", table.ravel()).SetInfo("elementSize", table.shape[1])

    def _part_boxes(self, part: Character) -> NDArray:
        mesh: SkinnedMesh = self._space.character(part).merged()
        boxes, weighted = np.full((len(part.skeleton.names), 2, 3), np.nan), mesh.weights > 0
        for joint in np.unique(mesh.joints[weighted]):
            boxes[joint] = extent(mesh.vertices[(weighted & (mesh.joints == joint)).any(axis=1)])
        return boxes

    def _define(self, shelf: str, name: str, kind: str) -> Sdf.PrimSpec:
        scope = self._shelf(shelf)
        return define(scope, f"{identifiers([name])[0]}_{self._mark}{len(scope.nameChildren)}", kind)

    def _scope(self, name: str) -> Sdf.PrimSpec:
        return define_class(self._root, name, "Scope")


def posed_extent(skeleton: Skeleton, boxes: NDArray, pose: Pose) -> NDArray:
    """2 × 3, round the mesh in all these F poses. Each vertex lies between its joints' boxes."""
    joints = np.flatnonzero(np.isfinite(boxes[:, 0, 0]))
    moves = skeleton.located(pose, joints).matrices() @ np.linalg.inv(
        skeleton.located(skeleton.rest, joints).matrices()
    )
    middle, half = boxes[joints].mean(axis=1)[..., None], np.ptp(boxes[joints], axis=1)[..., None] / 2
    turns = moves[..., :3, :3]
    middle, half = (turns @ middle)[..., 0] + moves[..., :3, 3], (np.abs(turns) @ half)[..., 0]
    return np.array([(middle - half).min(axis=(0, 1)), (middle + half).max(axis=(0, 1))])


def _joint_paths(skeleton: Skeleton) -> list[str]:
    """Scripts find the feet by name, so a foot joint that is called something else gains `_foot`."""
    feet = {joint for leg in skeleton.legs for joint in leg.foot}
    names = identifiers(
        f"{name}_foot" if joint in feet and not re.search("foot|ankle|toe", name.lower()) else name
        for joint, name in enumerate(skeleton.names)
    )
    paths: list[str] = []
    for name, parent in zip(names, skeleton.parents, strict=True):
        paths.append(f"{paths[parent]}/{name}" if parent >= 0 else name)
    return paths
