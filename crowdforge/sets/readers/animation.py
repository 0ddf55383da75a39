"""The path of an animated USD prim."""

import math
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import UsdGeom

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.sets.readers.contents import Axes, matching, names_in
from crowdforge.sets.readers.usd import all_prims, open_stage, placed, stage_axes

MAX_FRAMES = 1_000_000


class Animation(NamedTuple):
    frames: NDArray  # K, the stage's time codes
    positions: NDArray  # K × 3 world metres: the middle of the underside of its bounding box
    headings: NDArray  # K, of its length: radians anticlockwise from +X, unwrapped
    size: NDArray  # length, width, height in metres; zeros where it has no geometry
    fps: float  # time codes a second


def read_animation(
    path: Path,
    prim: str | None = None,
    *,
    up: str | None = None,
    units: str | None = None,
    scale: float = 1.0,
) -> Animation:
    """A prim at each frame from its first key to its last. With no name, the one prim that is animated."""
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file.")
    stage = open_stage(path)
    axes = Axes.of(stage_axes(stage), up, units, scale)
    mover = _find(path, stage, prim)
    keys = _key_times(mover) or [stage.GetStartTimeCode()]
    if max(keys) - min(keys) > MAX_FRAMES:
        raise CrowdforgeError(f"{path}: the keys of {mover.GetPath()} span more than {MAX_FRAMES:,} frames.")
    frames = np.union1d(keys, np.arange(math.ceil(min(keys)), max(keys)))
    matrices = np.array([UsdGeom.Xformable(mover).ComputeLocalToWorldTransform(frame) for frame in frames])
    if not np.isfinite(matrices).all():
        raise CrowdforgeError(f"{path}: the transform of {mover.GetPath()} holds NaN or infinity.")

    bounds = UsdGeom.BBoxCache(frames[0], ["default", "render", "proxy"], False, True)
    box = bounds.ComputeUntransformedBound(mover).ComputeAlignedRange()
    limits = np.zeros((2, 3)) if box.IsEmpty() else np.array([box.GetMin(), box.GetMax()])
    corners = axes.to_world(placed(np.array(list(product(*limits.T))), matrices))
    positions = np.column_stack([corners[..., :2].mean(axis=1), corners[..., 2].min(axis=1)])

    ahead = _forward(axes.to_world(matrices[:, :3, :3]), positions)
    headings = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
    cos, sin = np.cos(headings[0]), np.sin(headings[0])
    size = np.ptp(corners[0] @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], axis=0)
    return Animation(frames, positions, headings, size, stage.GetTimeCodesPerSecond())


def _find(path: Path, stage: Any, name: str | None) -> Any:
    prims = [prim for prim in all_prims(stage) if prim.IsA(UsdGeom.Xformable)]
    paths = [str(prim.GetPath())[1:] for prim in prims]
    if name is None:
        found = [n for n, prim in enumerate(prims) if _key_times(prim)]
    elif not (found := matching(name, paths)):
        raise CrowdforgeError(f'{path}: has no prim named "{name}". {suggest(name, names_in(paths)[:200])}')
    all_found = {prims[n].GetPath() for n in found}
    tops = [n for n in found if prims[n].GetPath().GetParentPath() not in all_found]
    if not tops:
        raise CrowdforgeError(f"{path}: nothing in it is animated. Export it with its animation.")
    if len(tops) > 1:
        choices = ", ".join(f"/{paths[n]}" for n in tops[:8])
        raise CrowdforgeError(f"{path}: {len(tops)} prims could be meant. Name one, such as {choices}.")
    return prims[tops[0]]


def _key_times(prim: Any) -> list[float]:
    """The keys of a prim's own transform and of those above it."""
    times: list[float] = []
    while prim:
        for operation in moved.GetOrderedXformOps() if (moved := UsdGeom.Xformable(prim)) else ():
            times += operation.GetTimeSamples()
            if operation.GetAttr().HasSpline():
                times += operation.GetAttr().GetSpline().GetKnots().keys()
        prim = prim.GetParent()
    return times


def _forward(own_axes: NDArray, positions: NDArray) -> NDArray:
    """K × 3: whichever of its own level axes it travels along most, since tools disagree on "forward"."""
    own_axes = own_axes / np.maximum(np.linalg.norm(own_axes, axis=-1, keepdims=True), 1e-12)
    level = np.delete(own_axes, abs(own_axes[0, :, 2]).argmax(), axis=1)
    choices = np.concatenate([level, -level], axis=1)
    travel = np.einsum("kcd,kd->c", choices[:-1], np.diff(positions, axis=0))
    return choices[:, travel.round(6).argmax()]
