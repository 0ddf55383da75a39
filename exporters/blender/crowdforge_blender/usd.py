"""Blender's own USD library, which it keeps off Python's path until asked."""

import bpy

bpy.utils.expose_bundled_modules()

from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdShade, UsdSkel, Vt  # noqa: E402

__all__ = ["Gf", "Sdf", "Tf", "Usd", "UsdGeom", "UsdShade", "UsdSkel", "Vt"]
