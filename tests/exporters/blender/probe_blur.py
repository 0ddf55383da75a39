"""Inside Blender: render exports with the shutter open for a whole frame, and list who is instanced."""

import bpy
import numpy as np
from crowdforge_blender.camera import View, add_camera
from crowdforge_blender.crowd import import_crowd, set_timing
from crowdforge_blender.daylight import add_daylight, set_rendering


def main(files, frames):
    for path in files:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        scene, crowd = bpy.context.scene, import_crowd(path)
        set_timing(crowd)
        set_rendering()
        target = np.array([0.5, 5, 1])
        add_daylight(crowd, add_camera(crowd, View(np.array([13, 5, 4]), target)), target[None])
        scene.render.resolution_x, scene.render.resolution_y = 192, 64
        scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.9
        scene.cycles.samples, scene.cycles.use_denoising = 4, False
        for frame in frames:
            scene.frame_set(frame)
            scene.render.filepath = f"{path}.{frame}.png"
            bpy.ops.render.render(write_still=True)
            yield scene.render.filepath, [shown(crowd.part(name)) for name in ("Agents", "Held")]


def shown(thing):
    geometry = thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).evaluated_geometry()
    values = geometry.instances_pointcloud().attributes
    return sorted(
        [agent.value, *top.color]
        for agent, top in zip(values["agent_id"].data, values["colour_top"].data, strict=True)
    )
