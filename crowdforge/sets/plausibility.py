"""Signs that a mesh was read in the wrong units or on its side, and what to change."""

from typing import NamedTuple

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
# A set's ground lies in this share of its height, from the bottom, and covers this share of its footprint.
BASE, MOSTLY = 0.25, 0.6
# Footprints are judged on a grid of this many cells a side, with ten points a cell even for ten storeys.
CELLS = 24
SAMPLES = 100 * CELLS**2


class Doubt(NamedTuple):
    cause: str  # to give if the crowd cannot be put on the set
    notes: tuple[str, ...] = ()  # to give if it can


def check_plausible(scene: Scene, axes: Axes, corners: NDArray, cropped_size: NDArray) -> Doubt:
    """Refuse what looks wrong, unless the scene insists on it. Gives any doubt that remains."""
    spec = scene.spec.set
    units, (axis, sure) = "" if spec.crop else _units_doubt(corners, axes), _axis_doubt(corners, axes)
    if cropped_size.max() > MAX_WIDTH_M:
        message = units or f"is {dimensions(cropped_size)}."
        limit = f"The limit is {MAX_WIDTH_M:,} m; set.crop and set.ignore make a set smaller."
        raise scene.error(("set",), f"{message} {limit}")
    if units and not spec.units:
        unit = next((name for name in METRES if np.isclose(METRES[name], axes.metres_per_unit)), "m")
        raise scene.error(("set",), f"{units} If the size is right, add  units: {unit}.")
    if not axis or spec.up:
        return Doubt(units or (axis if sure else ""))
    axis = f"{axis} If it is upright, add  up: {axes.up}."
    if sure:
        raise scene.error(("set",), axis)
    return Doubt(units or axis, (f"The set {axis}",))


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


def _axis_doubt(corners: NDArray, axes: Axes) -> tuple[str, bool]:
    """Any sign that the set lies on its side, and whether it is a sure one."""
    size = np.ptp(corners.reshape(-1, 3), axis=0)
    normals = face_normals(corners)
    other = "z" if axes.up == "y" else "y"
    doubt = f"is {dimensions(size)} with {axes.up} up, so it seems to lie on its side. Try  up: {other}."
    # On its side, a low set is taller than it is deep, and most of it faces along the depth.
    across, along, upward = abs(normals).sum(axis=0)
    if size[2] > 2 * size[1] and along > 1.3 * max(upward, across):
        return doubt, True
    if not size.all():
        return "", False
    # One with tall buildings has its ground standing at one end, as a backdrop with little floor before it.
    scaled = (corners - corners.min(axis=(0, 1))) / size
    turned = scaled[..., [0, 2, 1]] * [1, 1, -1] + [0, 0, 1] if axes.up == "y" else scaled[..., [0, 2, 1]]
    floors, backs = _level_points(scaled, normals, 2), _level_points(turned, normals, 1)
    ground = _cover(backs, 0, BASE)
    if ground < MOSTLY or _cover(backs, 1 - BASE, 1) >= MOSTLY:
        return "", False
    # The area under the set, for each unit of the area behind it.
    depth = size[1] / size[2]
    if _cover(floors, 0, BASE / 2) * depth < 0.1 * ground and _cover(floors, 0, 1) < MOSTLY:
        return doubt, True
    return doubt if _cover(floors, 0, BASE) * depth < 0.6 * ground else "", False


def _level_points(scaled: NDArray, normals: NDArray, axis: int) -> NDArray:
    """Points strewn over the faces that are square to an axis. `scaled` has that axis last, from 0 to 1."""
    weights = abs(normals[:, axis]) * (abs(normals[:, axis]) > 0.7 * np.linalg.norm(normals, axis=1))
    if not weights.any():
        return np.zeros((0, 3))
    random = np.random.default_rng(0)
    faces = scaled[random.choice(len(scaled), SAMPLES, p=weights / weights.sum())]
    return np.einsum("nk,nkd->nd", random.dirichlet(np.ones(3), SAMPLES), faces)


def _cover(points: NDArray, low: float, high: float) -> float:
    """The share of a set's footprint that has level faces between two shares of its height."""
    x, y, _ = points[(points[:, 2] >= low - 1e-6) & (points[:, 2] <= high + 1e-6)].T
    return float((np.histogram2d(x, y, CELLS, [[0, 1], [0, 1]])[0] > 0).mean())


def dimensions(size: NDArray) -> str:
    x, y, z = (f"{length:,.0f}" if length >= 100 else f"{length:.3g}" for length in size)
    return f"{x} × {y} m and {z} m tall"
