"""Reading UsdSkel characters and animations."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Tf, Usd, UsdGeom, UsdShade, UsdSkel

from crowdforge.characters.character import SkinnedMesh
from crowdforge.characters.importing.source import (
    Rig,
    ShadedMesh,
    Source,
    Take,
    accumulate,
    at_rest,
    check_size,
    damage_reported,
    resized_like,
)
from crowdforge.characters.importing.usd_materials import FIRST, Materials
from crowdforge.errors import CrowdforgeError

log = logging.getLogger(__name__)


def read_usd(path: Path) -> Source:
    reported = partial(damage_reported, path, "USD", Tf.ErrorException)
    with reported():
        file = _File(path)
        takes = {}
        for prim in file.animations:
            name = str(prim.GetPath()) if prim.GetName() in takes else prim.GetName()
            takes[name] = reported()(partial(file.take, prim))
        metres = UsdGeom.GetStageMetersPerUnit(file.stage)
        return Source(path, file.rig, takes, reported()(file.parts), metres, reported()(file.left_out))


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stage = Usd.Stage.Open(str(path))
        self.cache, self.materials = UsdSkel.Cache(), Materials(path)
        self.prims = list(self.stage.Traverse(Usd.TraverseInstanceProxies()))
        skeletons = [prim for prim in self.prims if prim.IsA(UsdSkel.Skeleton)]
        animations = [prim for prim in self.prims if prim.IsA(UsdSkel.Animation)]
        if not skeletons and not animations:
            raise CrowdforgeError(f"{path}: has no Skeleton and no SkelAnimation. Export it with its rig.")
        # An animation that is kept in a file of its own spells out the hierarchy in its joint paths.
        self.skeleton = max(skeletons or animations, key=lambda prim: len(_joint_paths(prim)))
        self.paths = _joint_paths(self.skeleton)
        self.animations = [prim for prim in animations if set(_joint_paths(prim)) & set(self.paths)]
        topology = UsdSkel.Topology(self.paths)
        if not self.paths or not topology.Validate()[0]:
            raise ValueError("the skeleton has no joints, or lists a child before its parent")
        self.parents = np.array(topology.GetParentIndices())

        if skeletons:
            query = self.cache.GetSkelQuery(UsdSkel.Skeleton(self.skeleton))
            self.local = _matrices(query.ComputeJointLocalTransforms(FIRST, True))
            shown = self._placement(FIRST) @ accumulate(self.local, self.parents)
            binds = UsdSkel.Skeleton(self.skeleton).GetBindTransformsAttr().Get()
            self.bound = _matrices(binds) if binds else shown
        else:
            self.local = _matrices(self.cache.GetAnimQuery(self.skeleton).ComputeJointLocalTransforms(FIRST))
            shown = self.bound = accumulate(self.local, self.parents)
        names = tuple(path.rpartition("/")[2] for path in self.paths)
        self.rig = Rig(names, self.parents, resized_like(shown, self.bound))

    def take(self, prim: Any) -> Take:
        query = self.cache.GetAnimQuery(prim)
        keys = query.GetJointTransformTimeSamples() or [0.0]
        rate = self.stage.GetTimeCodesPerSecond()
        fps = float(np.clip(rate / np.median(np.diff(keys)), 24, 120)) if len(keys) > 1 else 24.0
        frames = (keys[-1] - keys[0]) / rate * fps
        check_size(str(self.path), frames, len(self.paths))
        codes = np.linspace(keys[0], keys[-1], round(frames) + 1)
        order = list(query.GetJointOrder())
        known = [index for index, path in enumerate(order) if path in self.paths]
        moves = [query.ComputeJointLocalTransforms(code) for code in codes]
        if not all(moves):
            raise ValueError(f"{prim.GetName()} lacks translations, rotations or scales")
        local = np.tile(self.local, (len(codes), 1, 1, 1))
        local[:, [self.paths.index(order[index]) for index in known]] = _matrices(moves)[:, known]
        placements = np.array([self._placement(code) for code in codes])
        return Take(placements[:, None] @ accumulate(local, self.parents), fps)

    def parts(self) -> list[ShadedMesh]:
        parts = [self._part(query) for query in self._skinned() if _is_shown(query.GetPrim())]
        if self.materials.not_kept:
            log.warning("%s: is used without its %s.", self.path, ", ".join(sorted(self.materials.not_kept)))
        return parts

    def left_out(self) -> dict[str, str]:
        """A hidden mesh or a proxy counts only when no other is there to be worn."""
        worn = [query.GetPrim() for query in self._skinned() if _is_shown(query.GetPrim())]
        return {
            prim.GetName(): "not skinned to the skeleton" if _is_shown(prim) else "hidden, empty or a proxy"
            for prim in self.prims
            if prim.IsA(UsdGeom.Mesh) and prim not in worn and (_is_shown(prim) or not worn)
        }

    def _skinned(self) -> list[Any]:
        root = UsdSkel.Root.Find(self.skeleton)
        if not root or not self.skeleton.IsA(UsdSkel.Skeleton):
            return []
        everything = Usd.TraverseInstanceProxies()
        self.cache.Populate(root, everything)
        binding = self.cache.ComputeSkelBinding(root, UsdSkel.Skeleton(self.skeleton), everything)
        return list(binding.GetSkinningTargets())

    def _placement(self, time: Any) -> NDArray:
        return _matrices(UsdGeom.XformCache(time).GetLocalToWorldTransform(self.skeleton))

    def _part(self, query: Any) -> ShadedMesh:
        prim = query.GetPrim()
        mesh = UsdGeom.Mesh(prim)
        points = np.array(mesh.GetPointsAttr().Get(FIRST), float)
        counts = np.array(mesh.GetFaceVertexCountsAttr().Get(FIRST))
        point_of = np.array(mesh.GetFaceVertexIndicesAttr().Get(FIRST))  # for each corner of a face
        face_of = np.repeat(np.arange(len(counts)), counts)

        def by_corner(values: Any, interpolation: str) -> NDArray:
            rows = {"constant": 0 * point_of, "uniform": face_of, "faceVarying": np.arange(len(point_of))}
            return np.array(values, float)[rows.get(interpolation, point_of)]

        primvars = UsdGeom.PrimvarsAPI(prim)
        uvs = normals = None
        if primvar := _uv_primvar(primvars):
            uvs = by_corner(primvar.ComputeFlattened(FIRST), primvar.GetInterpolation())
        if (primvar := primvars.GetPrimvar("normals")) and primvar.HasValue():
            normals = by_corner(primvar.ComputeFlattened(FIRST), primvar.GetInterpolation())
        elif stored := mesh.GetNormalsAttr().Get(FIRST):
            normals = by_corner(stored, mesh.GetNormalsInterpolation())

        # A point is split wherever its corners differ, as they do along a UV seam.
        table = np.column_stack([column for column in (point_of, uvs, normals) if column is not None])
        _, kept, vertex_of = np.unique(table, axis=0, return_index=True, return_inverse=True)
        first = (np.cumsum(counts) - counts)[face_of]
        third = np.flatnonzero(np.arange(len(point_of)) - first >= 2)
        faces = vertex_of.ravel()[np.column_stack([first[third], third - 1, third])]

        materials, material_of = [self.materials.bound_to(prim, mesh)], np.zeros(len(counts), int)
        for subset in UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets():
            material_of[np.array(subset.GetIndicesAttr().Get(FIRST), int)] = len(materials)
            materials.append(self.materials.bound_to(subset.GetPrim(), mesh))

        joints, weights = (
            np.array(column).reshape(len(points), -1)[point_of[kept]]
            for column in query.ComputeVaryingJointInfluences(len(points), FIRST)
        )
        members = np.array([self.paths.index(path) for path in query.GetJointOrder() or self.paths])
        skinned = SkinnedMesh(
            name=prim.GetName(),
            vertices=points[point_of[kept]],
            faces=faces[:, ::-1] if mesh.GetOrientationAttr().Get() == "leftHanded" else faces,
            joints=members[joints],
            weights=weights.astype(float),
            face_material=material_of[face_of[third]],
            uvs=None if uvs is None else uvs[kept],
            normals=None if normals is None else normals[kept],
        )
        moves = self.rig.rest @ np.linalg.inv(self.bound) @ _matrices(query.GetGeomBindTransform(FIRST))
        double_sided = bool(mesh.GetDoubleSidedAttr().Get())
        return ShadedMesh(
            at_rest(skinned, moves), tuple(replace(each, double_sided=double_sided) for each in materials)
        )


def _joint_paths(prim: Any) -> list[str]:
    return list(prim.GetAttribute("joints").Get() or ())


def _matrices(transforms: Any) -> NDArray:
    """USD's matrices act on row vectors."""
    return np.array(transforms, float).mT


def _is_shown(prim: Any) -> bool:
    mesh = UsdGeom.Mesh(prim)
    if not mesh or not mesh.GetFaceVertexCountsAttr().Get(FIRST):
        return False
    return mesh.ComputeVisibility(FIRST) != "invisible" and mesh.ComputePurpose() in ("default", "render")


def _uv_primvar(primvars: Any) -> Any:
    pairs = [p for p in primvars.GetPrimvarsWithValues() if p.GetTypeName() in ("texCoord2f[]", "float2[]")]
    return min(pairs, key=lambda primvar: primvar.GetPrimvarName() != "st", default=None)
