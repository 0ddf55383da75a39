"""The agents of a crowd's USD who are skinned over shared meshes. Matrices are USD's, for row vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .usd import Gf, Usd, UsdGeom, UsdSkel


class Figure:
    def __init__(self, prim: Any, cache: Any, frames: range) -> None:
        self.prim, self.agent = prim, int(prim.GetName().removeprefix("agent_"))
        self.scale = prim.GetAttribute("xformOp:scale").Get()[0]
        self.present = _presence(prim, frames)  # on each of `frames`
        seen = np.flatnonzero(self.present) + frames.start
        # Half a frame before it comes on, it is already blended with the frame before.
        self.frames = range(seen[0] - 1, seen[-1] + 2) if len(seen) else range(0)
        self._shared = UsdGeom.Xformable(prim.GetChild("Figure"))
        children = self._shared.GetPrim().GetFilteredChildren(Usd.TraverseInstanceProxies())
        self.parts = [
            each.GetAttribute("crowdforge:part").Get() for each in children if each.IsA(UsdGeom.Mesh)
        ]
        skeleton = next(filter(None, map(UsdSkel.Skeleton, children)))
        self.pivots = np.array(skeleton.GetBindTransformsAttr().Get())[:, 3, :3]  # J × 3
        self._query = cache.GetSkelQuery(skeleton)
        # Its scale is left out, as that is 0 while it is absent.
        self._move, self._turn, _ = UsdGeom.Xformable(prim).GetOrderedXformOps()

    def placement(self, frame: int) -> Gf.Matrix4d:
        return self._turn.GetOpTransform(frame) * self._move.GetOpTransform(frame)

    def skinning(self, frame: int) -> NDArray:
        """J × 4 × 4: what each joint does to the vertices, under `placement` and `scale`."""
        within = np.array(self._shared.GetLocalTransformation(frame))
        return np.array(self._query.ComputeSkinningTransforms(frame)) @ within


def frames_of(stage: Any) -> range:
    return range(round(stage.GetStartTimeCode()), round(stage.GetEndTimeCode()) + 1)


def sharing_heroes(stage: Any) -> list[Any]:
    """The other heroes have meshes of their own, and Blender's importer makes them armatures."""
    return [hero for hero in stage.GetPrimAtPath("/Crowd/Heroes").GetChildren() if hero.GetChild("Figure")]


def read_figures(stage: Any) -> list[Figure]:
    """Those who are ever present."""
    cache = UsdSkel.Cache()
    figures = (Figure(hero, cache, frames_of(stage)) for hero in sharing_heroes(stage))
    return [figure for figure in figures if figure.frames]


def _presence(prim: Any, frames: range) -> NDArray:
    visibility = prim.GetAttribute("visibility")
    times = visibility.GetTimeSamples() or [frames.start]
    shown = np.array([visibility.Get(time) != UsdGeom.Tokens.invisible for time in times])
    return shown[np.searchsorted(times[1:], frames, side="right")]
