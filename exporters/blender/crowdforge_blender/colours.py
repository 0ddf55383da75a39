"""Agents' own colours, from USD's primvars to Blender's attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def colour_primvars(prim: Any) -> dict[str, Any]:
    return {
        primvar.GetBaseName(): primvar
        for primvar in prim.GetAuthoredAttributes()
        if primvar.GetName().startswith("primvars:colour_")
    }


def colours_of(prim: Any) -> dict[str, NDArray]:
    """n × RGBA for each of a prim's `colour_ZONE` primvars."""
    colours = {zone: np.reshape(primvar.Get(), (-1, 3)) for zone, primvar in colour_primvars(prim).items()}
    return {zone: np.column_stack([rgb, np.ones(len(rgb))]) for zone, rgb in colours.items()}


def store(points: Any, name: str, values: NDArray) -> None:
    """Whole numbers, real numbers or colours, as an attribute of a mesh or a point cloud."""
    whole = values.dtype.kind in "iu"
    kind, field = ("FLOAT_COLOR", "color") if values.ndim > 1 else ("INT" if whole else "FLOAT", "value")
    data = points.attributes.new(name, kind, "POINT").data
    data.foreach_set(field, values.astype("i4" if whole else "f4").ravel())
