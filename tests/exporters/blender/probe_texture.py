"""Inside Blender: render an export's texture from 0 to 2 in u and v, a pixel for each of its four texels."""

import bpy
import numpy as np
from crowdforge_blender.crowd import import_crowd


def main(path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    import_crowd(path)
    material, scene = bpy.data.materials["cloth"], bpy.context.scene
    nodes = {node.type: node for node in material.node_tree.nodes}
    nodes["TEX_IMAGE"].interpolation = "Closest"
    material.node_tree.links.new(nodes["TEX_IMAGE"].outputs[0], nodes["OUTPUT_MATERIAL"].inputs[0])
    for thing in list(bpy.data.objects):
        bpy.data.objects.remove(thing)
    bpy.ops.mesh.primitive_plane_add(size=2)
    plane = bpy.context.object.data
    plane.materials.append(material)
    plane.uv_layers[0].name = "st"
    for corner in plane.uv_layers[0].data:
        corner.uv *= 2
    bpy.ops.object.camera_add(location=(0, 0, 1))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.cycles.filter_width, scene.render.filepath = 0.01, f"{path}.png"
    bpy.ops.render.render(write_still=True)
    green = np.reshape(bpy.data.images.load(f"{path}.png").pixels, (4, 4, 4))[..., 1]
    yield (green > 0.4).tolist(), material.use_backface_culling
