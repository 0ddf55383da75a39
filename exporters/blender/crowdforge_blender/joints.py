"""Blender streams no skeleton that is instanced, but it streams points. So joints are written as points.

An agent has a run of points for as long as it is on stage. The first is the agent itself, in the crowd's
space, and the rest are its joints, in its own. A point's `turn` is about its `pivot`, where it is at rest.
"""

import heapq
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .figures import Figure
from .usd import Sdf, UsdGeom, Vt

PATH = "/Crowd/Joints"
NOBODY = -1
UNSAVED_POINTS = 2_000_000  # saving hands samples to the disk, and frees them


def deal_points(figures: list[Figure]) -> tuple[NDArray, NDArray]:
    """Each figure's first point, and every point's pivot.

    A newcomer takes over the points of one with the same skeleton who has left. Their count never changes,
    or USD would not blend between frames.
    """
    firsts, pivots, count = np.zeros(len(figures), int), [], 0
    free_from: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for index, figure in sorted(enumerate(figures), key=lambda each: each[1].frames.start):
        free = free_from[figure.pivots.tobytes()]
        if free and free[0][0] <= figure.frames.start:
            firsts[index] = heapq.heappop(free)[1]
        else:
            pivots += [np.zeros((1, 3)), figure.pivots]
            firsts[index], count = count, count + 1 + len(figure.pivots)
        heapq.heappush(free, (figure.frames.stop, firsts[index]))
    return firsts, np.vstack(pivots)


def write_joints(layer: Any, figures: list[Figure], frames: range) -> None:
    """The first point of a run holds the agent's id while it is present."""
    firsts, pivots = deal_points(figures)
    prim = Sdf.CreatePrimInLayer(layer, PATH)
    prim.specifier, prim.typeName = Sdf.SpecifierDef, "Points"

    def attribute(name: str, kind: Any) -> Any:
        spec = Sdf.AttributeSpec(prim, name, kind)
        spec.SetInfo("interpolation", UsdGeom.Tokens.vertex)
        return spec

    types = Sdf.ValueTypeNames
    attribute("widths", types.FloatArray).default = Vt.FloatArray(len(pivots))  # so that nothing renders
    attribute("primvars:pivot", types.Float3Array).default = Vt.Vec3fArray.FromNumpy(pivots.astype("f4"))
    points = Sdf.AttributeSpec(prim, "points", types.Point3fArray).path
    turns = attribute("primvars:turn", types.QuatfArray).path
    agents = attribute("primvars:agent", types.IntArray).path
    moves, present_before = np.tile(np.eye(4), (len(pivots), 1, 1)), np.zeros(0)
    for done, frame in enumerate(frames, 1):
        present = np.full(len(pivots), NOBODY, "i4")
        for figure, first in zip(figures, firsts, strict=True):
            if frame in figure.frames:
                moves[first] = figure.placement(frame)
                moves[first + 1 : first + 1 + len(figure.pivots)] = figure.skinning(frame)
                present[first] = figure.agent if figure.present[frame - frames.start] else NOBODY
        places = np.einsum("pi,pij->pj", pivots, moves[:, :3, :3]) + moves[:, 3, :3]
        layer.SetTimeSample(points, frame, Vt.Vec3fArray.FromNumpy(places.astype("f4")))
        layer.SetTimeSample(turns, frame, Vt.QuatfArray.FromNumpy(_quaternions(moves[:, :3, :3])))
        if not np.array_equal(present, present_before):
            # Between frames, so that nobody comes or goes while the shutter is open.
            layer.SetTimeSample(agents, frame - 0.5, Vt.IntArray.FromNumpy(present))
        present_before = present
        if done % -(-UNSAVED_POINTS // len(pivots)) == 0:
            layer.Save()
    layer.Save()


def _quaternions(turns: NDArray) -> NDArray:
    """n × 4 as x, y, z, w, from n × 3 × 3 for row vectors. Blender has no SciPy."""
    trace = np.einsum("nii->n", turns)
    # This is four times the quaternion's outer product with itself, whose longest row is the surest.
    outer = np.empty((len(turns), 4, 4))
    outer[:, :3, :3] = turns + turns.swapaxes(1, 2) + (1 - trace)[:, None, None] * np.eye(3)
    outer[:, 3, :3] = outer[:, :3, 3] = (turns - turns.swapaxes(1, 2))[:, [1, 2, 0], [2, 0, 1]]
    outer[:, 3, 3] = 1 + trace
    rows = outer[np.arange(len(outer)), np.einsum("nii->ni", outer).argmax(axis=1)]
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("f4")
