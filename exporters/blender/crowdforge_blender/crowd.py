"""Import a crowd's USD, and put back what Blender's importer drops: colours, ids and the frame rate."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .colours import colour_primvars, colours_of, store
from .figures import Figure, frames_of, read_figures
from .layers import importable, joints_beside, open_stage
from .materials import finish_material
from .scene import set_frames
from .scenery import finishing_the_set
from .skinning import add_skinned
from .slots import follow_cues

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

    @cached_property
    def set_meshes(self) -> list[tuple[NDArray, NDArray]]:
        """The vertices in Blender's world, and the triangles, of each mesh or instance in the set."""
        members, meshes = set(self.part("Set").children_recursive), []
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            if each.object.type == "MESH" and (each.parent or each.object).original in members:
                mesh = each.object.data
                vertices, faces = (
                    np.empty((len(mesh.vertices), 3), "f4"),
                    np.empty((len(mesh.loop_triangles), 3), "i4"),
                )
                mesh.vertices.foreach_get("co", vertices.ravel())
                mesh.loop_triangles.foreach_get("vertices", faces.ravel())
                meshes.append((to_world(each, vertices), faces))
        return meshes

    def places(self) -> NDArray:
        """M × 3: where the agents are, in Blender's world, at a few times through the shot."""
        points = self.stage.GetAttributeAtPath("/Crowd/Cues.points")
        times = np.linspace(self.stage.GetStartTimeCode(), self.stage.GetEndTimeCode(), 5)
        return to_world(self.root, np.concatenate([points.Get(time) for time in times]))


def to_world(owner: Any, points: NDArray) -> NDArray:
    matrix = np.array(owner.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def import_crowd(
    path: str, *, paths: bool = False, joints: Callable[[Any, list[Figure]], str] = joints_beside
) -> Crowd:
    """`joints` writes those of the skinned agents, and says to which file."""
    stage = open_stage(path)
    figures = read_figures(stage)
    parts = list(dict.fromkeys(part for figure in figures for part in figure.parts))
    joints_file = joints(stage, figures) if figures else None
    older, older_streams = set(bpy.data.objects), set(bpy.data.cache_files)
    with importable(stage, parts, joints_file) as layer, finishing_the_set():
        _import(layer, paths)
    fresh = [thing for thing in bpy.data.objects if thing not in older]
    root = next(thing for thing in fresh if not thing.parent and _prim_name(thing) == "Crowd")
    for stream in set(bpy.data.cache_files) - older_streams:
        _read_from(stream, path)
    crowd = Crowd(stage, root.users_collection[0], root, _bring_near(root, stage))
    crowd.collection.name = "Crowd"
    for under in ((), ("Edited",)):
        _dress_instances(crowd, under, "Agents", {"agent_id": "ids", "group": "primvars:group"})
        for name in ("Held", "Worn", "Phones"):
            _dress_instances(crowd, under, name, {"agent_id": "primvars:agent"})
        if cues := crowd.part(*under, "Cues"):
            cues.hide_render = cues.hide_viewport = True
        if curves := paths and crowd.part(*under, "Paths"):
            curves.hide_render = True
    _dress_heroes(crowd)
    _gather_events(crowd)
    for material in {slot.material for thing in fresh for slot in thing.material_slots} - {None}:
        finish_material(material)
        _read_colours_from_agents(material)
    for thing in fresh:
        thing.empty_display_size = 0.0001  # hundreds of axes would hide the people
    for thing in bpy.context.selected_objects:
        thing.select_set(False)
    if joints_file:
        _skin(crowd, figures, parts, joints_file)
    bpy.context.view_layer.update()
    return crowd


def _import(path: str, paths: bool) -> None:
    bpy.ops.wm.usd_import(
        filepath=path,
        set_frame_range=False,
        create_collection=True,
        import_curves=paths,
        import_guide=paths,
        import_cameras=False,  # the shot's is keyed instead, so that it can be edited
        import_lights=False,  # a set's are made for another renderer
        import_visible_only=False,
        merge_parent_xform=False,
        # Subdividing a thousand poses would take most of a frame's time.
        **{"import_subdivision" if bpy.app.version >= (5, 0) else "import_subdiv": False},
    )


def set_timing(crowd: Crowd) -> None:
    frames = frames_of(crowd.stage)
    set_frames(frames[0], frames[-1], crowd.stage.GetTimeCodesPerSecond())


def _read_from(stream: Any, path: str) -> None:
    stream.name, stream.filepath = bpy.path.basename(path), path
    if bpy.data.filepath:
        with suppress(ValueError):  # on another drive
            stream.filepath = bpy.path.relpath(path)


def _skin(crowd: Crowd, figures: list[Figure], parts: list[str], joints_file: str) -> None:
    joints, holder = crowd.part("Joints"), crowd.part("Parts")
    joints.hide_render = joints.hide_viewport = True
    for modifier in joints.modifiers:
        modifier.cache_file = modifier.cache_file.copy()
        _read_from(modifier.cache_file, joints_file)
    things = {_prim_name(thing): thing for thing in holder.children}
    shared = {
        name: (crowd.stage.GetPrimAtPath(f"/Crowd/_Parts/{name}"), things[f"part_{number}"])
        for number, name in enumerate(parts)
    }
    skinned = add_skinned(figures, shared, joints)
    skinned.parent = crowd.root
    crowd.collection.objects.link(skinned)
    bpy.data.objects.remove(holder)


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


def _dress_instances(crowd: Crowd, under: tuple[str, ...], name: str, numbers: dict[str, str]) -> None:
    """Values that are put on a point stay there as the frames go by, which is right while its agent does."""
    if not (thing := crowd.part(*under, name)):
        return
    prim = crowd.stage.GetPrimAtPath("/".join(("/Crowd", *under, name)))
    if prim.GetAttribute("ids").GetNumTimeSamples():
        slots = prim.GetAttribute("primvars:slot").Get() or range(len(thing.data.points))
        wanted = {zone: (zone, "FLOAT_COLOR") for zone in colour_primvars(prim)}
        wanted |= {"agent_id": ("agent", "INT"), "group": ("group", "INT")}
        return follow_cues(thing, crowd.part(*under, "Cues"), np.array(slots, "i4"), wanted)
    for zone, colours in colours_of(prim).items():
        store(thing.data, zone, colours)
    for label, source in numbers.items():
        store(thing.data, label, np.array(prim.GetAttribute(source).Get(), "i4"))


def _dress_heroes(crowd: Crowd) -> None:
    """A hero's colours become properties of its body, where an artist can change them."""
    for hero in crowd.part("Heroes").children:
        name = _prim_name(hero)
        # From Blender 5.2 the body is under its skeleton.
        parts = {_prim_name(child): child for child in hero.children_recursive}
        body, skeleton = parts["Body"], parts["Skeleton"]
        body.name, skeleton.name = f"{name}_body", f"{name}_skeleton"
        skeleton.data.display_type = "STICK"
        for zone, colours in colours_of(crowd.stage.GetPrimAtPath(f"/Crowd/Heroes/{name}/Body")).items():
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
