"""Inside Blender: save a glTF character as the FBX that an artist would bring."""

import bpy


def main(glb, fbx):
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=glb, disable_bone_shape=True)
    bpy.ops.export_scene.fbx(
        filepath=fbx, path_mode="COPY", embed_textures=True, bake_anim_use_nla_strips=False
    )
    yield
