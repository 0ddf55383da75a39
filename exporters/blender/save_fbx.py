"""Inside Blender: build skinned agents from arrays, in the export's own axes and units, and save an FBX."""

import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper
from crowdforge_blender.scene import key, set_frames
from mathutils import Matrix
from numpy.typing import NDArray

BONE_SHARE = 0.03  # of the figure's height; it only draws the bone


def main(
    fbx: str,
    agents: list[dict[str, Any]],
    camera: dict[str, Any] | None,
    frames: list[int],
    fps: float,
    up: str,
    metres_per_unit: float,
) -> Iterator[int]:
    """Yield how many agents are built."""
    scene, (first, last) = bpy.context.scene, frames
    scene.name = "Crowd"  # and so the take
    scene.unit_settings.scale_length = metres_per_unit
    set_frames(first, last, fps)
    materials: dict[str, Any] = {}
    for done, agent in enumerate(agents, 1):
        arrays = dict(np.load(agent["arrays"]))
        rig = _add_rig(f"agent_{agent['id']}", agent["joints"], agent["parents"], arrays)
        rig["agentId"] = agent["id"]
        _animate(rig, agent["parents"], arrays, first - 1)
        mesh = _add_skin(rig, arrays)
        for look in agent["materials"]:
            if (label := repr(look)) not in materials:
                materials[label] = _material(**look)
            mesh.materials.append(materials[label])
        yield done
    if camera:
        _add_camera(np.arange(first, last + 1), **camera)
    scene.frame_set(first - 1)  # skins are bound as they stand now
    bpy.ops.export_scene.fbx(
        filepath=fbx,
        # Declare the axes and the unit, and convert nothing.
        use_space_transform=False,
        axis_up=up.upper(),
        axis_forward="-Z" if up == "y" else "Y",
        apply_scale_options="FBX_SCALE_UNITS",
        use_mesh_modifiers=False,
        use_custom_props=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
    )


def _add(name: str, data: Any) -> Any:
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def _add_rig(name: str, joints: list[str], parents: list[int], arrays: dict[str, NDArray]) -> Any:
    rig = bpy.context.view_layer.objects.active = _add(name, bpy.data.armatures.new(name))
    length = BONE_SHARE * np.ptp(arrays["vertices"], axis=0).max()
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [rig.data.edit_bones.new(f"{name}_{joint}") for joint in joints]
    for bone, parent, rest in zip(bones, parents, arrays["rest"], strict=True):
        bone.tail = (0, length, 0)
        bone.matrix, bone.parent = Matrix(rest), bones[parent] if parent >= 0 else None
    # Blender cuts long names short, and lists bones in an order of its own.
    arrays["bones"] = np.array([bone.name for bone in bones])
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def _animate(rig: Any, parents: list[int], arrays: dict[str, NDArray], bind_frame: int) -> None:
    """On `bind_frame`, which is not exported, the agent is at rest at the origin."""
    frames = np.append(bind_frame, arrays["frames"])

    def keyed(path: str, at_rest: Any, values: Any) -> None:
        values = np.vstack([at_rest, values])
        # One who comes on late holds its first pose until then.
        if frames[1] > bind_frame + 1:
            return key(rig, path, np.insert(frames, 1, bind_frame + 1), np.insert(values, 1, values[1], 0))
        key(rig, path, frames, values)

    keyed("location", (0, 0, 0), arrays["position"])
    keyed("rotation_euler", (0, 0, 0), arrays["turn"])
    keyed("scale", (1, 1, 1), np.repeat(arrays["size"][:, None], 3, axis=1))
    # Blender rounds a bone's rest to a head, a tail and a roll, so the keys are from the rest that it kept.
    kept = np.array([rig.data.bones[name].matrix_local for name in arrays["bones"]])
    moves = arrays["posed"] @ np.linalg.inv(arrays["rest"])
    for joint, (name, parent) in enumerate(zip(arrays["bones"], parents, strict=True)):
        own = np.linalg.inv(moves[:, parent]) @ moves[:, joint] if parent >= 0 else moves[:, joint]
        basis, bone = np.linalg.inv(kept[joint]) @ own @ kept[joint], rig.pose.bones[name]
        keyed(bone.path_from_id("location"), (0, 0, 0), basis[:, :3, 3])
        turns = [Matrix(matrix).to_quaternion() for matrix in basis]
        keyed(bone.path_from_id("rotation_quaternion"), (1, 0, 0, 0), turns)


def _add_skin(rig: Any, arrays: dict[str, NDArray]) -> Any:
    """Each agent has a mesh of its own, since a shared one comes back from an FBX metres out."""
    mesh = bpy.data.meshes.new(f"{rig.name}_body")
    # A face that names a vertex twice crashes Blender.
    proper = (arrays["faces"] != np.roll(arrays["faces"], 1, axis=1)).all(axis=1)
    faces = arrays["faces"][proper]
    mesh.from_pydata(arrays["vertices"].tolist(), [], faces.tolist(), shade_flat=False)
    mesh.polygons.foreach_set("material_index", arrays["face_material"][proper].astype("i4"))
    mesh.normals_split_custom_set_from_vertices(arrays["normals"].tolist())
    if len(arrays["uvs"]):
        mesh.uv_layers.new(name="map1").uv.foreach_set("vector", arrays["uvs"][faces].astype("f4").ravel())
    body = _add(mesh.name, mesh)
    groups = [body.vertex_groups.new(name=name) for name in arrays["bones"]]
    for vertex, influence in np.argwhere(arrays["weights"] > 0).tolist():
        groups[arrays["joints"][vertex, influence]].add([vertex], arrays["weights"][vertex, influence], "ADD")
    modifier = body.modifiers.new("Skin", "ARMATURE")
    modifier.object, modifier.show_viewport = rig, False  # or baking would skin it on every frame
    return mesh


def _material(name: str, values: dict[str, Any], images: dict[str, str], clamped: bool) -> Any:
    material = bpy.data.materials.new(name)
    surface = PrincipledBSDFWrapper(material, is_readonly=False)
    for setting, value in values.items():
        setattr(surface, setting, value)
    for socket, path in images.items():
        texture = getattr(surface, f"{socket}_texture")
        texture.image = bpy.data.images.load(path, check_existing=True)
        texture.extension = "EXTEND" if clamped else "REPEAT"
    return material


def _add_camera(
    frames: NDArray, position: list, turn: list, lens: list, film: list, offset: list, clip: list
) -> None:
    camera = _add("shot_camera", bpy.data.cameras.new("shot_camera"))
    optics, render = camera.data, bpy.context.scene.render
    optics.sensor_fit, (optics.sensor_width, optics.sensor_height) = "HORIZONTAL", film
    optics.shift_x, optics.shift_y = np.divide(offset, film[0])
    optics.clip_start, optics.clip_end = clip
    render.resolution_y = math.ceil(render.resolution_x * film[1] / film[0] - 0.5)
    key(camera, "location", frames, position)
    key(camera, "rotation_euler", frames, turn)
    key(optics, "lens", frames, lens)
