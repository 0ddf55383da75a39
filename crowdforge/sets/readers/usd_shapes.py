"""Points for what USD describes by formula: cubes, cylinders and the like, and curves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray
from pxr import UsdGeom
from scipy.interpolate import BSpline

SAMPLES_A_SPAN = 8
# The weights of a cubic span's four points, as rows for t³, t², t and 1.
BASES = {
    "bezier": np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 3, 0, 0], [1, 0, 0, 0]]),
    "bspline": np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6,
    "catmullRom": np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2,
}
FROM_Z_TO = {"X": [2, 0, 1], "Y": [1, 2, 0], "Z": [0, 1, 2]}


def simple_shape(prim: Any, time: Any) -> tuple[NDArray, NDArray] | None:
    def value(name: str) -> Any:
        return prim.GetAttribute(name).Get(time)

    match prim.GetTypeName():
        case "Cube":
            mesh = trimesh.creation.box([value("size")] * 3)
            return mesh.vertices, mesh.faces
        case "Sphere":
            mesh = trimesh.creation.icosphere(2, value("radius"))
            return mesh.vertices, mesh.faces
        case "Plane":
            sides = [value("width"), value("length"), 0]
            corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
            if value("axis") != "Z":
                sides[:2] = sides[1::-1]
            return (corners * sides)[:, FROM_Z_TO[value("axis")]], np.array([[0, 1, 2], [0, 2, 3]])
        case "Cylinder":
            mesh = trimesh.creation.cylinder(value("radius"), value("height"))
        case "Cone":
            mesh = trimesh.creation.cone(value("radius"), value("height"))
        case "Capsule":
            mesh = trimesh.creation.capsule(value("height"), value("radius"), [8, 16])
        case _:
            return None
    return (mesh.vertices - mesh.bounds.mean(axis=0))[:, FROM_Z_TO[value("axis")]], mesh.faces


def curve_points(prim: Any, time: Any) -> Iterator[NDArray]:
    """Points along each of a prim's curves."""
    curves = UsdGeom.Curves(prim)
    points = np.array(curves.GetPointsAttr().Get(time) or [], float).reshape(-1, 3)
    counts = np.array(curves.GetCurveVertexCountsAttr().Get(time) or [], int)
    hulls = np.split(points, np.cumsum(counts))[:-1]
    if nurbs := UsdGeom.NurbsCurves(prim):
        orders = np.array(nurbs.GetOrderAttr().Get(time) or [], int)
        all_knots = np.split(np.array(nurbs.GetKnotsAttr().Get(time) or []), np.cumsum(counts + orders))
        all_weights = np.split(
            np.array(nurbs.GetPointWeightsAttr().Get(time) or np.ones(len(points))), np.cumsum(counts)
        )
        for hull, order, knots, weights in zip(hulls, orders, all_knots, all_weights, strict=False):
            along = np.linspace(knots[order - 1], knots[len(hull)], SAMPLES_A_SPAN * (len(hull) - 1) + 1)
            weighted = np.column_stack([hull * weights[:, None], weights])
            found = BSpline(knots, weighted, order - 1)(along)
            yield found[:, :3] / found[:, 3:]
    elif basis := UsdGeom.BasisCurves(prim):
        kind = "linear" if basis.GetTypeAttr().Get() == "linear" else basis.GetBasisAttr().Get()
        yield from (_basis_curve(hull, kind, basis.GetWrapAttr().Get()) for hull in hulls if len(hull) > 1)
    else:
        yield from hulls


def _basis_curve(hull: NDArray, basis: str, wrap: str) -> NDArray:
    smooth = basis in ("bspline", "catmullRom")
    if wrap == "periodic":
        hull = np.concatenate([hull, hull[: 3 if smooth else 1]])
    elif wrap == "pinned" and smooth:
        hull = np.concatenate([[2 * hull[0] - hull[1]], hull, [2 * hull[-1] - hull[-2]]])
    if basis not in BASES or len(hull) < 4:
        return hull
    spans = hull[np.arange(0, len(hull) - 3, 1 if smooth else 3)[:, None] + np.arange(4)]
    found = np.vander(np.linspace(0, 1, SAMPLES_A_SPAN + 1), 4) @ BASES[basis] @ spans
    return np.concatenate([found[0, :1], found[:, 1:].reshape(-1, 3)])
