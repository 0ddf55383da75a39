"""Import a crowd's USD, and put back what Blender's importer drops: colours, ids and the frame rate."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .scene import Refusal, set_frames
from .slots import follow_cues
from .wrapping import wrap_each_axis

# Blender is single precision, whose steps pass 0.5 mm here.
FAR_M = 8192


@dataclass
class Crowd:
    stage: Any  # the USD
    collection: Any
    root: Any  # the object that all others are under
    origin: tuple[float, ...]  # what was taken off a set that lies far out, in metres; else zeros

    def part(self, *names: str) -> Any:
        """The object that was made from the prim at this path under /Crowd, or None."""
        found = self.root
        for name in names:
            found = found and next((child for child in found.children if _prim_name(child) == name), None)
        return found

    @property
    def set_meshes(self) -> list[Any]:
        return list(self.part("Set").children)

    def places(self) -> NDArray:
        """M × 3: where the agents are, in Blender's world, at a few times through the shot."""
        points = self.stage.GetAttributeAtPath("/Crowd/Cues.points")
        times = np.linspace(self.stage.GetStartTimeCode(), self.stage.GetEndTimeCode(), 5)
        return to_world(self.root, np.concatenate([points.Get(time) for time in times]))


def to_world(owner: Any, points: NDArray) -> NDArray:
    matrix = np.array(owner.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def import_crowd(path: str, *, paths: bool = False) -> Crowd:
    stage = _open_stage(path)
    older = set(bpy.data.objects)
    bpy.ops.wm.usd_import(
        filepath=path,
        relative_path=True,
        set_frame_range=False,
        create_collection=True,
        import_curves=paths,
        import_guide=paths,
        import_cameras=False,  # the shot's is keyed instead, so that it can be edited
        import_visible_only=False,
        merge_parent_xform=False,
        # Subdividing a thousand poses would take most of a frame's time.
        **{"import_subdivision" if bpy.app.version >= (5, 0) else "import_subdiv": False},
    )
    fresh = [thing for thing in bpy.data.objects if thing not in older]
    root = next(thing for thing in fresh if not thing.parent and _prim_name(thing) == "Crowd")
    crowd = Crowd(stage, root.users_collection[0], root, _bring_near(root, stage))
    crowd.collection.name = "Crowd"
    _dress_instances(crowd, "Agents", {"agent_id": "ids", "group": "primvars:group"})
    _dress_instances(crowd, "Held", {"agent_id": "primvars:agent"})
    _dress_heroes(crowd)
    _gather_events(crowd)
    for material in {slot.material for thing in fresh for slot in thing.material_slots} - {None}:
        _read_colours_from_agents(material)
        wrap_each_axis(stage, material)
    for thing in fresh:
        thing.empty_display_size = 0.0001  # hundreds of axes would hide the people
    for thing in bpy.context.selected_objects:
        thing.select_set(False)
    crowd.part("Cues").hide_render = crowd.part("Cues").hide_viewport = True
    if paths:
        crowd.part("Paths").hide_render = True
    bpy.context.view_layer.update()
    return crowd


def set_timing(crowd: Crowd) -> None:
    stage = crowd.stage
    set_frames(round(stage.GetStartTimeCode()), round(stage.GetEndTimeCode()), stage.GetTimeCodesPerSecond())


def _open_stage(path: str) -> Any:
    bpy.utils.expose_bundled_modules()
    from pxr import Tf, Usd

    if not Path(path).is_file():
        raise Refusal(f"{path}: no such file.")
    try:
        stage = Usd.Stage.Open(path)
    except Tf.ErrorException:
        raise Refusal(f"{path}: not a USD file, or a damaged one. Export it again.") from None
    if not all(stage.GetPrimAtPath(f"/Crowd/{name}") for name in ("Agents", "Cues", "Heroes", "Set")):
        raise Refusal(f"{path}: not a crowd. `crowdforge export TRACE -o shot.usd` writes one.")
    return stage


def _prim_name(thing: Any) -> str:
    """Blender adds .001 to a name that is taken."""
    return thing.name.partition(".")[0]


def _bring_near(root: Any, stage: Any) -> tuple[float, ...]:
    if max(map(abs, root.location)) < FAR_M:
        return (0.0, 0.0, 0.0)
    x, y, z = stage.GetAttributeAtPath("/Crowd.xformOp:translate").Get() * stage.GetMetadata("metersPerUnit")
    root.location = (0, 0, 0)
    root["origin"] = origin = (x, -z, y) if stage.GetMetadata("upAxis") == "Y" else (x, y, z)
    return origin


def _colour_primvars(prim: Any) -> dict[str, Any]:
    return {
        primvar.GetBaseName(): primvar
        for primvar in prim.GetAuthoredAttributes()
        if primvar.GetName().startswith("primvars:colour_")
    }


def _colours(prim: Any) -> dict[str, NDArray]:
    """n × RGBA for each of a prim's `colour_ZONE` primvars."""
    return {
        zone: np.pad(np.reshape(primvar.Get(), (-1, 3)), [(0, 0), (0, 1)], constant_values=1)
        for zone, primvar in _colour_primvars(prim).items()
    }


def _dress_instances(crowd: Crowd, name: str, numbers: dict[str, str]) -> None:
    """Values that are put on a point stay there as the frames go by, which is right while its agent does."""
    if not (prim := crowd.stage.GetPrimAtPath(f"/Crowd/{name}")):
        return
    attributes = crowd.part(name).data.attributes
    if prim.GetAttribute("ids").GetNumTimeSamples():
        slots = prim.GetAttribute("primvars:slot").Get() or range(len(crowd.part(name).data.points))
        wanted = {zone: (zone, "FLOAT_COLOR") for zone in _colour_primvars(prim)}
        wanted |= {"agent_id": ("agent", "INT"), "group": ("group", "INT")}
        return follow_cues(crowd.part(name), crowd.part("Cues"), np.array(slots, "i4"), wanted)
    for zone, colours in _colours(prim).items():
        attributes.new(zone, "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.astype("f4").ravel())
    for label, source in numbers.items():
        values = np.array(prim.GetAttribute(source).Get(), "i4")
        attributes.new(label, "INT", "POINT").data.foreach_set("value", values)


def _dress_heroes(crowd: Crowd) -> None:
    """A hero's colours become properties of its body, where an artist can change them."""
    for hero in crowd.part("Heroes").children:
        name = _prim_name(hero)
        # From Blender 5.2 the body is under its skeleton.
        parts = {_prim_name(child): child for child in hero.children_recursive}
        body, skeleton = parts["Body"], parts["Skeleton"]
        body.name, skeleton.name = f"{name}_body", f"{name}_skeleton"
        skeleton.data.display_type = "STICK"
        for zone, colours in _colours(crowd.stage.GetPrimAtPath(f"/Crowd/Heroes/{name}/Body")).items():
            body[zone] = colours[0].tolist()
            body.id_properties_ui(zone).update(subtype="COLOR", min=0, max=1)


def _gather_events(crowd: Crowd) -> None:
    """Markers are notes on the shot: they get a collection to switch off, and neither shade nor light it."""
    group = crowd.part("Events")
    if not group or not group.children:
        return
    collection = bpy.data.collections.new("Events")
    crowd.collection.children.link(collection)
    for thing in (group, *group.children):
        crowd.collection.objects.unlink(thing)
        collection.objects.link(thing)
        thing.visible_shadow = thing.visible_diffuse = thing.visible_glossy = False


def _read_colours_from_agents(material: Any) -> None:
    for node in material.node_tree.nodes:
        if node.type == "ATTRIBUTE" and node.attribute_name.startswith("colour_"):
            node.attribute_type = "INSTANCER"  # for a hero, that is its object
