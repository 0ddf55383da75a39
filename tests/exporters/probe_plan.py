"""Inside Blender: a scene's colours from above under an even light, over 12 × 8 m in pixels of 10 cm."""

import bpy
import numpy as np


def main(blend, corner):
    bpy.ops.wm.open_mainfile(filepath=blend)
    scene = bpy.context.scene
    bpy.data.objects["Crowd sun"].hide_render = True
    scene.world.node_tree.links.remove(scene.world.node_tree.nodes["Background"].inputs[0].links[0])
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    bpy.ops.object.camera_add(location=(corner[0] + 6, corner[1] + 4, 20))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 12
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 8, False, 0.01
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = 120, 80, f"{blend}.png"
    scene.view_settings.view_transform = "Standard"
    bpy.ops.render.render(write_still=True)
    yield np.reshape(bpy.data.images.load(f"{blend}.png").pixels, (80, 120, 4))[..., :3].tolist()
