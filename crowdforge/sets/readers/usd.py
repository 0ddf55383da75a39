"""USD stages: their meshes, simple shapes, instances, curves and animated transforms."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Tf, Usd, UsdGeom, UsdUtils

from crowdforge.errors import CrowdforgeError
from crowdforge.sets.readers.contents import SetFile, SetObject, check_triangle_count, cut_polygons
from crowdforge.sets.readers.usd_shapes import curve_points, simple_shape


def open_stage(path: Path) -> Any:
    _quiet = UsdUtils.CoalescingDiagnosticDelegate()  # while it lives, USD prints no warnings
    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        raise CrowdforgeError(f"{path}: {_refusal(error)}") from None
    for problem in stage.GetCompositionErrors():
        if "Could not" in (reason := " ".join(str(problem).split())):
            raise CrowdforgeError(f"{path}: a file that it needs is missing. {reason}")
    return stage


def _refusal(error: Exception) -> str:
    reason = " ".join(error.args[0].commentary.split()).partition(" See the ")[0].rstrip(".")
    if "version" in reason.lower():
        return (
            f"is in an obsolete or unknown version of USD's binary format ({reason:.400}). "
            "Save it again from a current program, or as .usda."
        )
    return f"is not valid USD ({reason:.400}). Export it again."


def stage_axes(stage: Any) -> SetFile:
    """A model with nothing in it but the stage's up axis and unit."""
    return SetFile([], UsdGeom.GetStageUpAxis(stage).lower(), UsdGeom.GetStageMetersPerUnit(stage))


def all_prims(stage: Any) -> list[Any]:
    return list(stage.Traverse(Usd.TraverseInstanceProxies()))


def read_usd(path: Path) -> SetFile:
    stage = open_stage(path)
    model = stage_axes(stage)
    reader = _Reader(path, stage)
    try:
        model.parts.extend(reader.parts(stage.GetPseudoRoot()))
        for prim in all_prims(stage):
            if prim.IsA(UsdGeom.Curves):
                name, matrix = str(prim.GetPath())[1:], reader.matrix(prim)
                model.curves.extend((name, placed(line, matrix)) for line in curve_points(prim, reader.time))
    except (Tf.ErrorException, ValueError, IndexError) as error:
        raise CrowdforgeError(f"{path}: holds damaged geometry. Export it again.") from error
    # Layers within a .usdz have no file of their own.
    layers = {Path(layer.realPath) for layer in stage.GetUsedLayers() if layer != stage.GetRootLayer()}
    model.sources.extend(sorted(layer for layer in layers if layer.is_file()))
    return replace(
        model, has_looks=any(map(_has_look, stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimIsActive))))
    )


def _has_look(prim: Any) -> bool:
    colour = prim.GetAttribute("primvars:displayColor")
    return prim.GetTypeName() == "Material" or bool(colour and colour.HasAuthoredValue())


def placed(points: NDArray, matrix: NDArray) -> NDArray:
    """USD's matrices take points as rows. Given N matrices, this gives N copies."""
    return points @ matrix[..., :3, :3] + matrix[..., 3:, :3]


class _Reader:
    def __init__(self, path: Path, stage: Any) -> None:
        self.path = path
        self.time = Usd.TimeCode(stage.GetStartTimeCode())
        self.transforms = UsdGeom.XformCache(self.time)
        self.triangles = 0

    def matrix(self, prim: Any) -> NDArray:
        return np.array(self.transforms.GetLocalToWorldTransform(prim))

    def parts(self, prim: Any, hidden: bool = False, prototype: bool = False) -> Iterator[SetObject]:
        name = str(prim.GetPath())[1:]
        if drawn := UsdGeom.Imageable(prim):
            hidden |= drawn.GetVisibilityAttr().Get(self.time) == "invisible"
            hidden |= drawn.GetPurposeAttr().Get() == "guide" or _stands_in(drawn)
        if prim.IsA(UsdGeom.PointInstancer):
            yield from self._instances(prim, hidden)
            return
        # Prototypes are often kept under an `over` or a class.
        wanted = Usd.PrimIsActive if prototype else Usd.PrimDefaultPredicate
        children = prim.GetFilteredChildren(Usd.TraverseInstanceProxies(wanted))
        if shape := self._mesh(prim) if prim.IsA(UsdGeom.Mesh) else simple_shape(prim, self.time):
            self._count(len(shape[1]))
            yield SetObject(name, placed(shape[0], self.matrix(prim)), shape[1], hidden, f"/{name}")
        elif prim.IsA(UsdGeom.Xform) and not children and not prototype:
            yield SetObject(name, self.matrix(prim)[3:, :3])
        for child in children:
            yield from self.parts(child, hidden, prototype)

    def _count(self, triangles: int) -> None:
        self.triangles += triangles
        check_triangle_count(self.path, self.triangles)

    def _mesh(self, prim: Any) -> tuple[NDArray, NDArray] | None:
        mesh = UsdGeom.Mesh(prim)
        attributes = mesh.GetPointsAttr(), mesh.GetFaceVertexCountsAttr(), mesh.GetFaceVertexIndicesAttr()
        points, counts, corners = (np.array(attribute.Get(self.time) or []) for attribute in attributes)
        if not len(points) or not len(counts):
            return None
        if not UsdGeom.Mesh.ValidateTopology(corners.tolist(), counts.tolist(), len(points))[0]:
            raise CrowdforgeError(f"{self.path}: the faces of {prim.GetPath()} are damaged. Export it again.")
        faces, polygon = cut_polygons(points.astype(float), counts, corners)
        faces = faces[~np.isin(polygon, mesh.GetHoleIndicesAttr().Get(self.time) or [])]
        return points, faces[:, ::-1] if mesh.GetOrientationAttr().Get() == "leftHanded" else faces

    def _instances(self, prim: Any, hidden: bool) -> Iterator[SetObject]:
        instancer = UsdGeom.PointInstancer(prim)
        kinds = np.array(instancer.GetProtoIndicesAttr().Get(self.time) or [], int)
        places = np.flatnonzero(instancer.ComputeMaskAtTime(self.time) or [True] * len(kinds))
        kinds = kinds[places]
        matrices = np.array(instancer.ComputeInstanceTransformsAtTime(self.time, self.time)).reshape(-1, 4, 4)
        for kind, target in enumerate(instancer.GetPrototypesRel().GetTargets()):
            prototype, own = prim.GetStage().GetPrimAtPath(target), matrices[kinds == kind]
            if not prototype or not len(own) or prim.GetPath().HasPrefix(target):
                continue
            # The instances' matrices include the prototype's own.
            own = np.linalg.inv(self.matrix(prototype)) @ own @ self.matrix(prim)
            for part in self.parts(prototype, hidden, prototype=True):
                self._count((len(own) - 1) * len(part.faces))
                faces = part.faces + len(part.vertices) * np.arange(len(own))[:, None, None]
                name = str(prim.GetPath())[1:] + f"/{part.path}".removeprefix(str(prim.GetPath()))
                yield part._replace(
                    path=name,
                    vertices=placed(part.vertices, own).reshape(-1, 3),
                    faces=faces.reshape(-1, 3),
                    instancer=str(prim.GetPath()),
                    instances=places[kinds == kind],
                )


def _stands_in(drawn: Any) -> bool:
    """Whether this is the light proxy of a sibling that is rendered."""
    if drawn.GetPurposeAttr().Get() != "proxy":
        return False
    siblings = drawn.GetPrim().GetParent().GetFilteredChildren(Usd.TraverseInstanceProxies())
    return any(
        sibling.GetAttribute("purpose").Get() == "render" for sibling in filter(UsdGeom.Imageable, siblings)
    )
