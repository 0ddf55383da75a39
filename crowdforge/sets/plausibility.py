"""Signs that a mesh was read in the wrong units or on its side, and what to change."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.surface import face_normals
from crowdforge.scene.loading import Scene
from crowdforge.scene.values import METRES
from crowdforge.sets.loaded import MAX_WIDTH_M
from crowdforge.sets.readers.contents import Axes

# Sets for crowds are mostly about this wide.
USUAL_WIDTH_M = 60
SMALL_M = 2.5
# A set that is this tall, or this broad, is suspect if none of its edges is as short as a stair's.
TALL_M, BROAD_M2, SHORT_EDGE_M = 150, 500_000, 2.0


def check_plausible(scene: Scene, axes: Axes, corners: NDArray, cropped_size: NDArray) -> str:
    """Refuse what looks wrong, unless the scene insists on it. Gives any doubt that remains."""
    spec = scene.spec.set
    units, axis = "" if spec.crop else _units_doubt(corners, axes), _axis_doubt(corners, axes)
    if cropped_size.max() > MAX_WIDTH_M:
        message = units or f"is {dimensions(cropped_size)}."
        limit = f"The limit is {MAX_WIDTH_M:,} m; set.crop and set.ignore make a set smaller."
        raise scene.error(("set",), f"{message} {limit}")
    if units and not spec.units:
        unit = next((name for name in METRES if np.isclose(METRES[name], axes.metres_per_unit)), "m")
        raise scene.error(("set",), f"{units} If the size is right, add  units: {unit}.")
    if axis and not spec.up:
        raise scene.error(("set",), f"{axis} If it is upright, add  up: {axes.up}.")
    return units or axis


def _units_doubt(corners: NDArray, axes: Axes) -> str:
    """`corners` is T × 3 × 3, in world metres."""
    size = np.ptp(corners.reshape(-1, 3), axis=0)
    if SMALL_M <= size.max() <= MAX_WIDTH_M:
        edges = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=-1)
        broad = abs(face_normals(corners)[:, 2]).sum() / 2 > BROAD_M2
        if not (size[2] > TALL_M or broad) or np.percentile(edges, 5) < SHORT_EDGE_M:
            return ""
    return f"is {dimensions(size)}, which suggests the wrong units. {_better_units(size.max(), axes)}"


def _better_units(width: float, axes: Axes) -> str:
    widths = {name: width * METRES[name] / axes.metres_per_unit for name in ("m", "cm", "mm")}
    best = min(widths, key=lambda name: abs(np.log(max(widths[name], 1e-12) / USUAL_WIDTH_M)))
    if np.isclose(widths[best], width):
        return "Check  units  and  scale."
    return f"With  units: {best}  it would be {widths[best]:,.1f} m across."


def _axis_doubt(corners: NDArray, axes: Axes) -> str:
    """On its side, a set is taller than it is deep, and most of it faces along the depth."""
    size = np.ptp(corners.reshape(-1, 3), axis=0)
    across, along, upward = abs(face_normals(corners)).sum(axis=0)
    if size[2] > 2 * size[1] and along > 1.3 * max(upward, across):
        other = "z" if axes.up == "y" else "y"
        return f"is {dimensions(size)} with {axes.up} up, so it seems to lie on its side. Try  up: {other}."
    return ""


def dimensions(size: NDArray) -> str:
    x, y, z = (f"{length:,.0f}" if length >= 100 else f"{length:.3g}" for length in size)
    return f"{x} × {y} m and {z} m tall"
