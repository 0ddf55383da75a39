"""Inside Blender: import FBX files, and report the skins, their colours and the camera."""

import bpy
import numpy as np


def main(files):
    for path, frames in files:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        # The older importer, import_scene.fbx, takes 23.976 frames a second for 24.
        bpy.ops.wm.fbx_import(filepath=path, anim_offset=0)
        scene = bpy.context.scene
        bodies = [thing for thing in scene.objects if thing.type == "MESH"]
        yield {
            "fps": scene.render.fps / scene.render.fps_base,
            "colours": {
                body.name: [look.diffuse_color[:3] for look in body.data.materials] for body in bodies
            },
            "frames": [moment(frame, bodies) for frame in frames],
        }


def moment(frame, bodies):
    bpy.context.scene.frame_set(frame)
    graph, seen = bpy.context.evaluated_depsgraph_get(), {}
    for body in (each.evaluated_get(graph) for each in bodies):
        matrix, vertices = np.array(body.matrix_world), np.empty((len(body.data.vertices), 3), "f4")
        body.data.vertices.foreach_get("co", vertices.ravel())
        seen[body.name] = (vertices @ matrix[:3, :3].T + matrix[:3, 3]).tolist()
    if camera := bpy.data.objects.get("shot_camera"):
        matrix = camera.matrix_world
        seen["camera"] = [*matrix.translation, *-matrix.to_3x3().normalized().col[2], camera.data.lens]
    return seen
