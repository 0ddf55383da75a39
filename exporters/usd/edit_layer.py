"""Edits as a small layer over an earlier export. docs/reference/edits.md describes it.

An instancer's array holds everyone, so to change one agent in it is to write them all. The layer switches
the edited agents off there, and has instancers of its own for them.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.exporters.shot import Progress, Shot
from crowdforge.exporters.textures import TexturePaths, texture_paths, write_textures
from crowdforge.exporters.usd.crowd import write_crowd
from crowdforge.exporters.usd.events import write_events
from crowdforge.exporters.usd.heroes import write_heroes
from crowdforge.exporters.usd.layer import asset_path, define, sample, set_default
from crowdforge.exporters.usd.looks import Looks
from crowdforge.exporters.usd.record import noted_in
from crowdforge.exporters.usd.rigs import Rigs
from crowdforge.exporters.usd.viewport import variant_path
from crowdforge.files import Draft


def write_edits(
    layer: Sdf.Layer, shot: Shot, earlier: Sdf.Layer, textures: TexturePaths, progress: Progress
) -> None:
    """Those whom the earlier export's own edits changed are written again too, so that those are undone."""
    *noted, old_copies = noted_in(earlier)
    edited, posed_anew = map(np.union1d, noted, (shot.edited, shot.posed_anew))
    old_root, root = earlier.GetPrimAtPath("/Crowd"), Sdf.CreatePrimInLayer(layer, "/Crowd")
    group, heroes = define(root, "Edited", "Xform"), shot.heroes[np.isin(shot.heroes, posed_anew)]
    looks, total = Looks(group, textures), len(shot.frames) + len(heroes)
    if len(stale := np.union1d(shot.ids[edited], old_copies)):
        _switch_off(layer, old_root, stale)
        _disown(root, old_root, stale)
    if len(edited):
        write_crowd(
            group, looks, shot, edited, lambda done, _: progress(done, total), viewport=True, earlier=old_root
        )
    scope = Sdf.CreatePrimInLayer(layer, "/Crowd/Heroes")
    write_heroes(
        scope,
        Rigs(root, looks, shot.space, "edited"),
        replace(shot, heroes=heroes),
        lambda done, _: progress(len(shot.frames) + done, total),
    )
    replaced, timeline = list(scope.nameChildren), shot.unedited.timeline
    for name in (f"agent_{each}" for each in old_copies):
        if name in old_root.nameChildren["Heroes"].nameChildren and name not in scope.nameChildren:
            Sdf.PrimSpec(scope, name, Sdf.SpecifierOver).active = False
    involved = np.concatenate([timeline.agent, timeline.target, shot.timeline.agent])
    if len(old_copies) or np.isin(involved, shot.agents[edited]).any():
        write_events(root, looks, shot)
        replaced += filter(None, [root.nameChildren.get("Events")])
    for prim in replaced:
        _block_the_rest(prim, earlier.GetPrimAtPath(prim.path))


def shared_textures(shot: Shot, earlier: Path, output: Path, draft: Draft) -> TexturePaths:
    """The earlier export's images. Only those that it lacks are written."""
    found = {
        key: asset_path(earlier.parent / path, output.parent)
        for key, path in texture_paths(shot.unedited.materials, earlier).items()
        if (earlier.parent / path).is_file() and (earlier.parent / path).read_bytes() == key[0].data
    }
    lacking = [
        material
        for material in shot.cast.materials
        if any((each.image, each.srgb) not in found for each in material.maps.values())
    ]
    return write_textures(lacking, output, draft) | found


def _switch_off(layer: Sdf.Layer, old_root: Sdf.PrimSpec, ids: NDArray) -> None:
    earlier, root = old_root.layer, old_root.path
    off = {root.AppendChild("Agents"): ids, variant_path(root.AppendPath("Viewport/_Motion")): ids}
    for name in {"Held", "Worn", "Phones"} & set(old_root.nameChildren.keys()):
        own, holders = (_every_value(old_root.nameChildren[name], each) for each in ("ids", "primvars:agent"))
        off[root.AppendChild(name)] = np.unique(own[np.isin(holders, ids)])
    for path in sorted(off):
        if earlier.GetPrimAtPath(path):
            listed = Sdf.Int64ListOp.CreateExplicit(off[path].tolist())
            Sdf.CreatePrimInLayer(layer, path).SetInfo("inactiveIds", listed)


def _disown(root: Sdf.PrimSpec, old_root: Sdf.PrimSpec, ids: NDArray) -> None:
    """Points and curves cannot be switched off one by one. So the stale lose their ids and widths."""
    earlier = old_root.layer
    for name, attribute in (("Cues", "ids"), ("Cues", "primvars:agent"), ("Paths", "primvars:id")):
        old = old_root.nameChildren[name].attributes[attribute]
        prim = Sdf.CreatePrimInLayer(root.layer, old.path.GetPrimPath())
        new = Sdf.AttributeSpec(prim, attribute, old.typeName, old.variability)
        if times := earlier.ListTimeSamplesForPath(old.path):
            values = np.array([earlier.QueryTimeSample(old.path, time) for time in times])
            sample(new, times, np.where(np.isin(values, ids), -1, values))
        else:
            set_default(new, np.where(np.isin(old.default, ids), -1, old.default))
    paths = old_root.nameChildren["Paths"].attributes
    widths = Sdf.AttributeSpec(root.nameChildren["Paths"], "widths", paths["widths"].typeName)
    set_default(widths, paths["widths"].default[0] * ~np.isin(paths["primvars:id"].default, ids))
    widths.SetInfo("interpolation", "uniform")


def _every_value(prim: Sdf.PrimSpec, name: str) -> NDArray:
    """In a stream they change with time."""
    spec = prim.attributes[name]
    samples = [prim.layer.QueryTimeSample(spec.path, t) for t in prim.layer.ListTimeSamplesForPath(spec.path)]
    return np.concatenate(samples or [spec.default])


def _block_the_rest(new: Sdf.PrimSpec, old: Sdf.PrimSpec | None) -> None:
    """So that nothing of the old prim shows through."""
    if not old:
        return
    for name, stale in old.attributes.items():
        if name not in new.attributes:
            Sdf.AttributeSpec(new, name, stale.typeName, stale.variability).default = Sdf.ValueBlock()
    for name, child in old.nameChildren.items():
        if name in new.nameChildren:
            _block_the_rest(new.nameChildren[name], child)
        else:
            Sdf.PrimSpec(new, name, Sdf.SpecifierOver).active = False
