"""A USD set by reference, with overrides for whatever the scene leaves out of it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf, Usd, UsdGeom

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.set_looks import SetLooks, axes_of
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.space import FAR_M
from crowdforge.exporters.usd.layer import Types, asset_path, attribute, relate
from crowdforge.sets.readers.contents import SetObject
from crowdforge.sets.readers.usd import open_stage

PLACING = "xformOp:transform:crowd"


def write_reference(group: Sdf.PrimSpec, shot: Shot, looks: SetLooks, folder: Path) -> None:
    """`folder` is the layer's. Raises, and leaves `group` half written, if overrides cannot show the set."""
    stage, header = open_stage(looks.file), shot.header
    # The set's frames are the trace's, whatever the export calls them.
    offset = Sdf.LayerOffset(shot.frames.start - shot.indices.start - header.start_frame)
    # A reference takes one prim, and a set may have several at its root.
    for root in stage.GetPseudoRoot().GetAllChildren():
        spec = Sdf.PrimSpec(group, root.GetName(), root.GetSpecifier())
        spec.referenceList.Prepend(Sdf.Reference(asset_path(looks.file, folder), root.GetPath(), offset))
    overrides = _Overrides(group, stage)
    _leave_out(overrides, looks)
    _join_roots(overrides)
    # The shot's camera stays the only one, so that the export can be given to --camera.
    for prim in stage.Traverse():
        if prim.IsA(UsdGeom.Camera) and not any(each.IsA(UsdGeom.Gprim) for each in Usd.PrimRange(prim)):
            overrides.of(prim.GetPath()).active = False

    matrix = np.eye(4)
    matrix[:3, :3] = shot.space.vectors(axes_of(header).to_world(np.eye(3)))
    matrix[3, :3] = shot.space.points(-np.array(header.origin))
    if np.abs(header.origin).max() <= FAR_M:
        _place(group, matrix, [])
    else:
        # Blender rounds each transform to single precision, so the two long ways must cancel within one.
        for prim in _first_placed(stage.GetPseudoRoot()):
            _place(overrides.of(prim.GetPath()), matrix, UsdGeom.Xformable(prim).GetXformOpOrderAttr().Get())


def rebase_references(path: Path, folder: Path) -> None:
    """Make a layer ready to be moved to `folder`."""
    layer = Sdf.Layer.FindOrOpen(str(path))
    if scenery := layer.GetPrimAtPath("/Crowd/Set/Scenery"):
        for old in {
            each.assetPath for root in scenery.nameChildren for each in root.referenceList.prependedItems
        }:
            file = Path(os.path.normpath(path.resolve().parent / old))
            layer.UpdateCompositionAssetDependency(old, asset_path(file, folder))
    layer.Save()


class _Overrides:
    def __init__(self, group: Sdf.PrimSpec, stage: Any) -> None:
        self.stage, self._group = stage, group

    def moved(self, path: Sdf.Path) -> Sdf.Path:
        return path.ReplacePrefix(Sdf.Path.absoluteRootPath, self._group.path)

    def of(self, path: Sdf.Path) -> Sdf.PrimSpec:
        """Nothing within an instance can be overridden, so any above this prim stop being instances."""
        for above in path.GetPrefixes()[:-1]:
            if self.stage.GetPrimAtPath(above).IsInstance():
                Sdf.CreatePrimInLayer(self._group.layer, self.moved(above)).instanceable = False
        return Sdf.CreatePrimInLayer(self._group.layer, self.moved(path))


def _leave_out(overrides: _Overrides, looks: SetLooks) -> None:
    parts = [part for part in looks.model.parts if len(part.faces)]
    masks = np.split(looks.shown, np.cumsum([len(part.faces) for part in parts])[:-1])
    gone = _hide_instances(overrides, parts, masks)
    wanted, unwanted = set(), set()
    for part, shown in zip(parts, masks, strict=True):
        path = Sdf.Path(part.prim)
        if part.instancer:
            copies = shown.reshape(len(part.instances), -1)
            shown = copies[~np.isin(part.instances, gone[part.instancer])]
        if shown.any():
            wanted.update(path.GetPrefixes())
        elif shown.size:
            unwanted.add(path)
        if shown.any() and not shown.all():
            if part.instancer:
                raise _too_fine(looks, path)
            _collapse(overrides.of(path), overrides.stage, part, shown)
    for path in sorted(wanted):
        # A proxy that stands in for nothing is part of the set, and renderers would skip it.
        if overrides.stage.GetPrimAtPath(path).GetAttribute("purpose").Get() == "proxy":
            attribute(overrides.of(path), "purpose", Types.Token, "default", uniform=True)
    for path in sorted(unwanted):
        if path in wanted:
            raise _too_fine(looks, path)
        if UsdGeom.Imageable(overrides.stage.GetPrimAtPath(path)).ComputePurpose() in ("default", "render"):
            # Blender imports what is invisible, but not what is inactive.
            free = (each for each in path.GetPrefixes() if each not in wanted)
            whole = next((each for each in free if overrides.stage.GetPrimAtPath(each).IsInstance()), path)
            overrides.of(whole).active = False


def _hide_instances(
    overrides: _Overrides, parts: list[SetObject], masks: list[NDArray]
) -> dict[str, NDArray]:
    """Of each PointInstancer, those of which nothing is shown. Return their indices."""
    every, seen = defaultdict(list), defaultdict(list)
    for part, shown in zip(parts, masks, strict=True):
        if part.instancer:
            every[part.instancer].append(part.instances)
            seen[part.instancer].append(part.instances[shown.reshape(len(part.instances), -1).any(axis=1)])
    gone = {path: np.setdiff1d(np.concatenate(every[path]), np.concatenate(seen[path])) for path in every}
    time = overrides.stage.GetStartTimeCode()
    for path, indices in gone.items():
        if len(indices):
            instancer = UsdGeom.PointInstancer.Get(overrides.stage, path)
            ids = np.array(own)[indices] if (own := instancer.GetIdsAttr().Get(time)) else indices
            hidden = np.union1d(ids, np.array(instancer.GetInvisibleIdsAttr().Get(time), int))
            attribute(overrides.of(Sdf.Path(path)), "invisibleIds", Types.Int64Array, hidden)
    return gone


def _collapse(spec: Sdf.PrimSpec, stage: Any, part: SetObject, shown: NDArray) -> None:
    """Loose pieces shrink to a point, which leaves every primvar and subset of their mesh valid."""
    points = np.array(UsdGeom.Mesh.Get(stage, part.prim).GetPointsAttr().Get(stage.GetStartTimeCode()))
    points[part.faces[~shown]] = points[part.faces[shown][0, 0]]
    attribute(spec, "points", Types.Point3fArray, points)


def _too_fine(looks: SetLooks, path: Sdf.Path) -> CrowdforgeError:
    return CrowdforgeError(
        f"{looks.file}: the scene leaves out only a part of {path}, or of its copies, which a reference "
        "cannot do. Ignore whole prims or whole instances."
    )


def _join_roots(overrides: _Overrides) -> None:
    """USD drops a link from one referenced prim to another, such as a binding to a material in /Looks."""
    if len(overrides.stage.GetPseudoRoot().GetAllChildren()) < 2:
        return
    for prim in overrides.stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimIsActive)):
        root = prim.GetPath().GetPrefixes()[0]
        for link in prim.GetAuthoredProperties():
            is_relationship = isinstance(link, Usd.Relationship)
            targets = link.GetTargets() if is_relationship else link.GetConnections()
            if all(target.HasPrefix(root) for target in targets):
                continue
            spec, moved = overrides.of(prim.GetPath()), list(map(overrides.moved, targets))
            if is_relationship:
                relate(spec, link.GetName(), *moved)
            else:
                socket = spec.attributes.get(link.GetName()) or attribute(
                    spec, link.GetName(), link.GetTypeName()
                )
                socket.connectionPathList.explicitItems = moved


def _first_placed(prim: Any) -> Iterator[Any]:
    """The topmost prims that have a transform or a shape."""
    for child in prim.GetChildren():
        placed = UsdGeom.Xformable(child)
        moves = placed and placed.GetLocalTransformation(Usd.TimeCode.EarliestTime()) != Gf.Matrix4d(1)
        if moves or child.IsA(UsdGeom.Boundable) or (placed and child.IsInstance()):
            yield child
        else:
            yield from _first_placed(child)


def _place(spec: Sdf.PrimSpec, matrix: NDArray, steps: Any) -> None:
    if not np.allclose(matrix, np.eye(4), rtol=0, atol=1e-9):
        attribute(spec, PLACING, Types.Matrix4d, Gf.Matrix4d(matrix))
        attribute(spec, "xformOpOrder", Types.TokenArray, [PLACING, *(steps or ())], uniform=True)
