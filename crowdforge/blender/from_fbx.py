"""Inside Blender: save an FBX file's meshes, skeleton and takes as glTF."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper, ShaderImageTextureWrapper

DEPTHS_WITHOUT_ALPHA = (8, 24, 96)  # bits a pixel: grey, RGB and float RGB


class Refusal(Exception):
    """Its message is shown to the user."""


def main(fbx: str, glb: str) -> Iterator[list[str]]:
    """Yield the names of the takes."""
    # The importer would put a colour image's alpha in place of an opacity map that the file names.
    copy = ShaderImageTextureWrapper.copy_from
    ShaderImageTextureWrapper.copy_from = lambda own, other: own.image or copy(own, other)
    try:
        # An FBX's frame 0 is Blender's frame 1 by default, which would hold each take's first pose.
        bpy.ops.import_scene.fbx(filepath=fbx, anim_offset=0)
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[-1].removeprefix("Error: ")
        raise Refusal(
            f"{fbx}: Blender cannot read it ({reason}). Save it as a binary FBX 2013 or later."
        ) from None
    if not any(thing.type in ("MESH", "ARMATURE") for thing in bpy.data.objects):
        raise Refusal(f"{fbx}: has no mesh and no skeleton. Export it with one.")
    for material in bpy.data.materials:
        _read_opacity_from_grey(material)
    bpy.ops.export_scene.gltf(filepath=glb, export_format="GLB", export_all_influences=True)
    yield [action.name for action in bpy.data.actions]


def _read_opacity_from_grey(material: Any) -> None:
    """The importer links an opacity map's alpha, even where the image has none."""
    opacity = PrincipledBSDFWrapper(material).alpha_texture
    if opacity and opacity.image and opacity.image.depth in DEPTHS_WITHOUT_ALPHA:
        material.node_tree.links.new(opacity.node_image.outputs["Color"], opacity.socket_dst)
