"""Triangle meshes and polylines."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.maya.ascii import MayaFile, numbers, spans

PLACES = 3  # of a centimetre


def write_mesh(
    file: MayaFile,
    name: str,
    parent: str,
    vertices: NDArray,
    faces: NDArray,
    *,
    corner_uvs: NDArray | None = None,
    smooth: bool = False,
) -> str:
    """A mesh shape. `corner_uvs` is T × 3 × 2."""
    # Maya cannot hold an edge from a vertex to itself.
    proper = (faces != np.roll(faces, 1, 1)).all(1)
    starts, ends = faces[proper].astype(np.int64), np.roll(faces[proper], -1, 1)
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    edges, sides = np.unique(keys.ravel(), return_inverse=True)
    # A face lists its edges, and edge e run backwards is -e - 1.
    rows = np.where(starts < ends, sides.reshape(-1, 3), -sides.reshape(-1, 3) - 1)
    form = "\n\t\tf 3 {} {} {}"

    shape = file.node("mesh", name, parent)
    if corner_uvs is not None:
        uvs, corners = np.unique(
            corner_uvs[proper].reshape(-1, 2).astype(float).round(6), axis=0, return_inverse=True
        )
        rows, form = np.hstack([rows, corners.reshape(-1, 3)]), form + " mu 0 3 {} {} {}"
        file.set("uvst[0].uvsn", "map1")
        file.set_array("uvst[0].uvsp", uvs, "float2")
        file.set("cuvs", "map1")
    file.set_array("vt", vertices.round(PLACES))
    file.set_array("ed", np.column_stack([*np.divmod(edges, len(vertices)), np.full(len(edges), smooth)]))
    file.reserve("fc", len(rows))
    for plug, span in spans("fc", len(rows)):
        file.set_data(plug, "".join(form.format(*row) for row in rows[span].tolist()), "polyFaces")
    return shape


def write_polyline(file: MayaFile, name: str, parent: str, points: NDArray) -> str:
    """A curve shape of degree 1 whose parameter is i at point i."""
    count = len(points)
    lines = [f"1 {count - 1} 0 no 3", f"{count} {numbers(np.arange(count))}", str(count), numbers(points)]
    shape = file.node("nurbsCurve", name, parent)
    file.set_data("cc", "\n\t\t".join(["", *lines]), "nurbsCurve")
    return shape


def set_sides(file: MayaFile, double_sided: bool) -> None:
    """Of the last mesh. One with a single side is left to Maya's default, which hides no face."""
    if double_sided:
        file.set("ds", True)
