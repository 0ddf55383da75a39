"""USD cameras as other programs write them, and where USD's own maths says that they see a point."""

import numpy as np
from pxr import Gf, Usd, UsdGeom


def to_stage(points, up, unit):
    points = np.asarray(points, float) / unit
    return points[..., [0, 2, 1]] * [1, 1, -1] if up == "y" else points


def write_crane(path, *, up="y", unit=0.01, rate=30, seconds=(0, 3), origin=(0, 0, 0), optics=1.0):
    """A rolled, zooming camera with its film off centre, on a scaled crane that moves and turns.

    It stays about 14 m south of (10, 5) from `origin`, and looks there.
    """
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageUpAxis(stage, up.upper())
    UsdGeom.SetStageMetersPerUnit(stage, unit)
    stage.SetTimeCodesPerSecond(rate)
    crane, camera = UsdGeom.Xform.Define(stage, "/rig"), UsdGeom.Camera.Define(stage, "/rig/main")
    place = crane.AddTranslateOp()
    turn = crane.AddRotateYOp() if up == "y" else crane.AddRotateZOp()
    crane.AddScaleOp().Set((2, 2, 2))
    camera.AddTranslateOp().Set(Gf.Vec3d(*to_stage([0, 0, 2], up, unit)))
    camera.AddRotateXOp().Set(-14 if up == "y" else 76)
    camera.AddRotateZOp().Set(6)
    for second, x, angle, lens in zip(seconds, (7, 14), (-12, 16), (24, 30), strict=True):
        place.Set(Gf.Vec3d(*to_stage(np.add(origin, [x, -9, 0]), up, unit)), second * rate)
        turn.Set(angle, second * rate)
        camera.GetFocalLengthAttr().Set(lens * optics, second * rate)
    camera.GetHorizontalApertureAttr().Set(32 * optics)
    camera.GetVerticalApertureAttr().Set(18 * optics)
    camera.GetHorizontalApertureOffsetAttr().Set(1.5 * optics)
    camera.GetVerticalApertureOffsetAttr().Set(-1 * optics)
    camera.GetClippingRangeAttr().Set((0.5 / unit, 900 / unit))
    stage.Save()
    return path


def seen_at(path, prim, time, world, size):
    """M × 2: the columns and rows of world points, with the top left pixel's middle at 0, 0."""
    stage = Usd.Stage.Open(str(path))
    frustum = UsdGeom.Camera(stage.GetPrimAtPath(prim)).GetCamera(time).frustum
    matrix = frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()
    points = to_stage(world, UsdGeom.GetStageUpAxis(stage).lower(), UsdGeom.GetStageMetersPerUnit(stage))
    x, y, _ = np.array([matrix.Transform(Gf.Vec3d(*point)) for point in points]).T
    return np.column_stack([1 + x, 1 - y]) / 2 * size - 0.5
