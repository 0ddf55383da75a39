"""What Blender's importer leaves undone in a USD set: materials on simple shapes, and hard edges."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import bpy

from .usd import UsdShade

SCENERY = "/Crowd/Set/Scenery/"
HARD_EDGE = math.radians(30)
SOCKETS = {"diffuseColor": "Base Color", "roughness": "Roughness", "metallic": "Metallic", "opacity": "Alpha"}


@contextmanager
def finishing_the_set() -> Iterator[None]:
    """Around an import. Only a hook is told which prim each mesh was made from."""
    found: dict[Any, tuple[str, tuple] | None] = {}

    class Hook(bpy.types.USDHook):
        bl_idname, bl_label = "crowdforge_set", "crowdforge set"

        @staticmethod
        def on_import(context: Any) -> bool:
            for path, blocks in context.get_prim_map().items():
                prim = context.get_stage().GetPrimAtPath(path)
                if prim and (str(path).startswith(SCENERY) or prim.IsInPrototype()):
                    meshes = (getattr(block, "data", block) for block in blocks)
                    found.update({mesh: _look(prim) for mesh in meshes if isinstance(mesh, bpy.types.Mesh)})
            return True

    bpy.utils.register_class(Hook)
    try:
        yield
    finally:
        bpy.utils.unregister_class(Hook)
    material = cache(_material)
    for mesh, look in found.items():
        # Without its subdivision, a mesh that has no normals would be shaded like a pillow.
        if not mesh.has_custom_normals:
            mesh.set_sharp_from_angle(angle=HARD_EDGE)
        if not any(mesh.materials) and (look or "displayColor" in mesh.attributes):
            mesh.materials.clear()
            mesh.materials.append(material(*look or ("set_display_colour", None)))


def _look(prim: Any) -> tuple[str, tuple] | None:
    """The name and plain values of a prim's material. A simple shape has no UVs for its textures."""
    bound = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
    if not bound or not (surface := bound.ComputeSurfaceSource()[0]):
        return None
    values = []
    for plug in surface.GetInputs():
        feeds = plug.GetValueProducingAttributes()
        if plug.GetBaseName() in SOCKETS and feeds and (value := feeds[0].Get()) is not None:
            values.append((SOCKETS[plug.GetBaseName()], value if isinstance(value, float) else (*value, 1)))
    return bound.GetPrim().GetName(), tuple(values)


def _material(name: str, values: tuple | None) -> Any:
    """With no values, it shows the mesh's display colours."""
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    surface = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    for socket, value in values or ():
        surface.inputs[socket].default_value = value
    if values is None:
        colours = tree.nodes.new("ShaderNodeAttribute")
        colours.attribute_name, colours.location = (
            "displayColor",
            (surface.location.x - 250, surface.location.y),
        )
        tree.links.new(colours.outputs["Color"], surface.inputs["Base Color"])
    return material
