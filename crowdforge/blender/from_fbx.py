"""Inside Blender: save an FBX file's meshes, skeleton and takes as glTF."""

from collections.abc import Iterator

import bpy


class Refusal(Exception):
    """Its message is shown to the user."""


def main(fbx: str, glb: str) -> Iterator[list[str]]:
    """Yield the names of the takes."""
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
    bpy.ops.export_scene.gltf(filepath=glb, export_format="GLB", export_all_influences=True)
    yield [action.name for action in bpy.data.actions]
