"""Inside Blender: where the scene's camera sees points, for a .blend or a USD that the add-on imports."""

import bpy
import crowdforge_blender
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector


def main(files, frames, points):
    crowdforge_blender.register()
    for path in files:
        if path.endswith(".blend"):
            bpy.ops.wm.open_mainfile(filepath=path)
        else:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.import_scene.crowdforge(filepath=path)
        yield [pixels(frame, points) for frame in frames]


def pixels(frame, points):
    scene = bpy.context.scene
    scene.frame_set(frame)
    width, height = scene.render.resolution_x, scene.render.resolution_y
    seen = (world_to_camera_view(scene, scene.camera, Vector(point)) for point in points)
    return [(x * width - 0.5, (1 - y) * height - 0.5) for x, y, _ in seen]
