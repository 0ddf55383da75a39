"""Inside Blender: save a glTF character as the FBX that an artist would bring."""

import bpy
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper


def main(glb, fbx, opacity=None):
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=glb, disable_bone_shape=True)
    if opacity:
        surface = PrincipledBSDFWrapper(bpy.data.materials["cloth"], is_readonly=False)
        for socket, image in (("base_color", bpy.data.images[0]), ("alpha", bpy.data.images.load(opacity))):
            getattr(surface, f"{socket}_texture").image = image
    bpy.ops.export_scene.fbx(
        filepath=fbx, path_mode="COPY", embed_textures=True, bake_anim_use_nla_strips=False
    )
    yield
