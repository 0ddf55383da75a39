"""The shot camera."""

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf

from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import Types, attribute, define, sample


def write_camera(root: Sdf.PrimSpec, shot: Shot) -> None:
    camera, space = shot.camera, shot.space
    if camera is None:
        return
    prim = define(root, "Camera", "Camera")

    def animate(name: str, kind: Sdf.ValueTypeName, values: NDArray) -> None:
        typed = list(map(Gf.Vec3d, values.tolist())) if values.ndim > 1 else values.tolist()
        spec = attribute(prim, name, kind, typed[0])
        if (values != values[0]).any():
            sample(spec, shot.frames, typed)

    steps = ["xformOp:translate", "xformOp:rotateXYZ"]
    for name, values in zip(steps, camera.placed(space, shot.indices), strict=True):
        animate(name, Types.Double3, values)
    attribute(prim, "xformOpOrder", Types.TokenArray, steps, uniform=True)
    for name, millimetres in {
        "focalLength": camera.lens,
        "horizontalAperture": camera.film[:, 0],
        "verticalAperture": camera.film[:, 1],
        "horizontalApertureOffset": camera.offset[:, 0],
        "verticalApertureOffset": camera.offset[:, 1],
    }.items():
        # USD measures these in tenths of the layer's unit.
        animate(name, Types.Float, millimetres[shot.indices] / (100 * space.metres_per_unit))
    attribute(prim, "clippingRange", Types.Float2, Gf.Vec2f(*np.multiply(camera.clip, space.units_per_metre)))
