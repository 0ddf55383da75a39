"""Inside Blender: render what reaches each input of the material `cloth`, and validate its shaders."""

import bpy
import numpy as np
from crowdforge_blender.crowd import import_crowd


def main(path):
    stage = import_crowd(path).stage
    from pxr import UsdValidation

    check = UsdValidation.ValidationRegistry().GetOrLoadValidatorByName(
        "usdShadeValidators:ShaderSdrCompliance"
    )
    seen = {"problems": [each.GetMessage() for prim in stage.Traverse() for each in check.Validate(prim)]}
    material, scene = bpy.data.materials["cloth"], bpy.context.scene
    nodes = {node.type: node for node in material.node_tree.nodes}
    bpy.ops.object.camera_add(location=(5, 0, 1.25), rotation=(np.pi / 2, 0, np.pi / 2))
    camera = scene.camera = bpy.context.object
    camera.data.type, camera.data.ortho_scale = "ORTHO", 6
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.cycles.filter_width, scene.render.image_settings.file_format = 0.01, "OPEN_EXR"

    def rendered(name, width):
        """At the middles of so many equal steps across the picture."""
        source = nodes["BSDF_PRINCIPLED"].inputs[name].links[0].from_socket
        material.node_tree.links.new(source, nodes["OUTPUT_MATERIAL"].inputs[0])
        scene.render.resolution_x, scene.render.resolution_y = 3 * width, 5
        scene.render.filepath = f"{path}.{name}.exr"
        bpy.ops.render.render(write_still=True)
        return np.reshape(bpy.data.images.load(scene.render.filepath).pixels, (5, -1, 4))[
            2, 1::3, :3
        ].tolist()

    seen["chests"] = rendered("Base Color", 3)
    bpy.ops.mesh.primitive_plane_add(size=6, location=(0, 0, 9))
    bpy.context.object.data.materials.append(material)
    bpy.context.object.data.uv_layers[0].name = "st"
    camera.location, camera.rotation_euler = (0, 0, 10), (0, 0, 0)
    yield seen | {name: rendered(name, 2) for name in ("Roughness", "Metallic", "Alpha", "Normal")}
