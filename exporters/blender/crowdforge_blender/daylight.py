"""A sun, a sky, ground out to the horizon, and paving that gives the eye a scale."""

import math
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .camera import CHEST, RAYS, Sightlines, bearing_of, thinned
from .crowd import Crowd

SUN_STRENGTH = 5.5
SUN_COLOUR = (1.0, 0.89, 0.73)
SUN_ELEVATION = math.radians(38)
SUN_FROM_CAMERA = math.radians(-65)  # light from the side shapes the figures and shows their shadows
HORIZON, ZENITH = (1.0, 1.2, 1.45, 1), (0.3, 0.5, 0.95, 1)
SURROUND = (0.17, 0.165, 0.15, 1)
SURROUND_DROP_M = 0.02
SURROUND_SIDE_M = (10_000, 100_000)
SLAB_M = 1.2
RIPPLE_M = 2.5
STONE_TINT = (1.08, 0.98, 0.84)
WALL, WALL_TOP = (0.58, 0.46, 0.31, 1), (0.27, 0.205, 0.125, 1)
SAMPLES = 16
SHUTTER = 0.5  # of a frame, as on film


def add_daylight(crowd: Crowd, camera: Any, places: NDArray, bearing: float | None = None) -> None:
    """`places` (M × 3) are where the agents go. `bearing` stands in for a moving camera's."""
    _add_sun(crowd, (bearing_of(camera) if bearing is None else bearing) + SUN_FROM_CAMERA)
    _add_sky()
    surround = _add_surround(crowd, places, np.clip(camera.data.clip_end, *SURROUND_SIDE_M))
    if floor := crowd.part("Set", "Floor"):
        if floor.active_material.name.startswith("set_water"):
            _ripple(floor.active_material)
            surround.active_material, floor.hide_render = floor.active_material, True  # its edge would show
        else:
            _pave(floor.active_material)
    plain = (crowd.part("Set", name) for name in ("Scenery", "Obstacles"))
    # A set with materials of its own is a group, and is left as it is.
    for material in {thing.active_material for thing in plain if thing} - {None}:
        _plaster(material)
    _let_light_through_roofs(crowd, places)


def set_rendering(shutter: float = SHUTTER) -> None:
    """Cycles, because it alone needs no graphics card."""
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples = scene.cycles.preview_samples = SAMPLES
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = shutter > 0, shutter
    scene.cycles.max_bounces = 3
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False
    scene.cycles.use_light_tree = False  # there is one light
    scene.cycles.denoising_prefilter = "FAST"
    scene.cycles.filter_width = 1.2  # pixels; distant people are only a few wide
    scene.view_settings.look = "AgX - Medium High Contrast"


def _add_sun(crowd: Crowd, bearing: float) -> None:
    light = bpy.data.lights.new("Crowd sun", "SUN")
    light.energy, light.color, light.angle = SUN_STRENGTH, SUN_COLOUR, math.radians(2)
    sun = bpy.data.objects.new(light.name, light)
    sun.rotation_euler = (math.pi / 2 - SUN_ELEVATION, 0, bearing)
    crowd.collection.objects.link(sun)


def _nodes_of(owner: Any) -> Any:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def _node_of_type(tree: Any, kind: str) -> Any:
    """Nodes' names are in the user's language."""
    return next(node for node in tree.nodes if node.type == kind)


def _chain(tree: Any, end: Any, *kinds: str) -> list[Any]:
    """New nodes, laid out in a row that leads up to `end`."""
    nodes = [tree.nodes.new(f"ShaderNode{kind}") for kind in kinds]
    for column, node in enumerate(reversed(nodes), 1):
        node.location = (end.location.x - 300 * column, end.location.y)
    return nodes


def _add_sky() -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("Crowd sky")
    world.cycles.sampling_method = "NONE"  # an even sky needs no map, which takes seconds to build
    tree = _nodes_of(world)
    background = _node_of_type(tree, "BACKGROUND")
    direction, split, ramp = _chain(tree, background, "TexCoord", "SeparateXYZ", "ValToRGB")
    low, high = ramp.color_ramp.elements
    low.color, high.color, high.position = HORIZON, ZENITH, 0.12
    tree.links.new(direction.outputs["Generated"], split.inputs[0])
    tree.links.new(split.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], background.inputs["Color"])


def _add_surround(crowd: Crowd, places: NDArray, reach: float) -> Any:
    lowest = np.concatenate([places, *(vertices for vertices, _ in crowd.set_meshes)])[:, 2].min()
    mesh = bpy.data.meshes.new("Crowd surround")
    square = [(x * reach / 2, y * reach / 2, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    mesh.from_pydata(square, [], [(0, 1, 2, 3)])
    material = bpy.data.materials.new("set_surround")
    surface = _node_of_type(_nodes_of(material), "BSDF_PRINCIPLED")
    surface.inputs["Base Color"].default_value = material.diffuse_color = SURROUND
    surface.inputs["Roughness"].default_value = 1
    mesh.materials.append(material)
    surround = bpy.data.objects.new(mesh.name, mesh)
    surround.location = (*places[:, :2].mean(axis=0), lowest - SURROUND_DROP_M)
    surround.hide_select = True
    crowd.collection.objects.link(surround)
    return surround


def _pave(material: Any) -> None:
    tree = material.node_tree
    surface = _node_of_type(tree, "BSDF_PRINCIPLED")
    colour = np.array(surface.inputs["Base Color"].default_value[:3])
    place, slabs = _chain(tree, surface, "NewGeometry", "TexBrick")
    for name, shade in (("Color1", 1.15), ("Color2", 0.85), ("Mortar", 0.5)):
        slabs.inputs[name].default_value = (*colour * STONE_TINT * shade, 1)
    for name, value in {
        "Scale": 1 / SLAB_M,
        "Brick Width": 1,
        "Row Height": 0.5,
        "Mortar Size": 0.006,
    }.items():
        slabs.inputs[name].default_value = value
    tree.links.new(place.outputs["Position"], slabs.inputs["Vector"])
    tree.links.new(slabs.outputs["Color"], surface.inputs["Base Color"])


def _ripple(material: Any) -> None:
    tree = material.node_tree
    surface = _node_of_type(tree, "BSDF_PRINCIPLED")
    place, noise, bump = _chain(tree, surface, "NewGeometry", "TexNoise", "Bump")
    noise.inputs["Scale"].default_value, noise.inputs["Detail"].default_value = 1 / RIPPLE_M, 3
    bump.inputs["Distance"].default_value = 0.2 * RIPPLE_M
    tree.links.new(place.outputs["Position"], noise.inputs["Vector"])
    tree.links.new(noise.outputs[0], bump.inputs["Height"])
    tree.links.new(bump.outputs["Normal"], surface.inputs["Normal"])


def _plaster(material: Any) -> None:
    """Tops are darker than walls, so that bare blocks keep their shape in full sun."""
    tree = material.node_tree
    surface = _node_of_type(tree, "BSDF_PRINCIPLED")
    place, split, ramp = _chain(tree, surface, "NewGeometry", "SeparateXYZ", "ValToRGB")
    wall, top = ramp.color_ramp.elements
    wall.color, top.color = WALL, WALL_TOP
    tree.links.new(place.outputs["Normal"], split.inputs[0])
    tree.links.new(split.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], surface.inputs["Base Color"])


def _let_light_through_roofs(crowd: Crowd, places: NDArray) -> None:
    """Where most of the crowd is indoors, the set casts no shadows, or the picture would be black."""
    chests = thinned(places, RAYS) + CHEST
    if Sightlines(crowd.set_meshes).clear(chests, chests + np.array([0, 0, 100])).mean() < 0.5:
        for thing in crowd.part("Set").children_recursive:
            thing.visible_shadow = thing.visible_diffuse = False
