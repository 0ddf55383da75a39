"""Inside Blender: open scenes, or import with the installed add-on, and report what Blender then shows."""

import sys
from pathlib import Path

import bpy
import crowdforge_blender
import numpy as np


def main(scenes, addon, imports, refused, times):
    for path in scenes:
        bpy.ops.wm.open_mainfile(filepath=path)
        yield observe(times)

    bpy.ops.wm.read_factory_settings(use_empty=True)
    # From here on only the installed copy can be found.
    source = Path(crowdforge_blender.__file__).parents[1]
    sys.path[:] = [folder for folder in sys.path if Path(folder) != source]
    for name in [name for name in sys.modules if name.startswith("crowdforge_blender")]:
        del sys.modules[name]
    bpy.ops.preferences.addon_install(filepath=addon)
    for paths in imports:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.preferences.addon_enable(module="crowdforge_blender")
        for path in paths:
            bpy.ops.import_scene.crowdforge(filepath=path, paths="with paths" in path)
        yield observe(times)

    for path in refused:
        before = len(bpy.data.objects)
        try:
            bpy.ops.import_scene.crowdforge(filepath=path)
        except RuntimeError as error:
            yield {"error": str(error), "added": len(bpy.data.objects) - before}


def observe(times):
    scene = bpy.context.scene
    first = scene.frame_preview_start if scene.use_preview_range else scene.frame_start
    return {
        "fps": scene.render.fps / scene.render.fps_base,
        "range": [first, scene.frame_end],
        "camera": scene.camera and scene.camera.type,
        "lights": [light.type for light in bpy.data.lights],
        "streams": sorted({cache.filepath for cache in bpy.data.cache_files}),
        "images": [[*image.size] for image in bpy.data.images if image.source == "FILE"],
        "origin": list(bpy.data.objects["Crowd"].get("origin", (0, 0, 0))),
        "curves": [
            [len(thing.data.curves), thing.visible_get(), not thing.hide_render]
            for thing in bpy.data.objects
            if thing.type == "CURVES"
        ],
        "addon": sys.modules["crowdforge_blender"].__file__,
        "times": [moment(first + time) for time in times],
    }


def moment(time):
    bpy.context.scene.frame_set(int(time // 1), subframe=time % 1)
    graph = bpy.context.evaluated_depsgraph_get()
    seen = {"agents": {}, "count": 0, "marks": []}
    geometry = bpy.data.objects["Agents"].evaluated_get(graph).evaluated_geometry()
    values = (cloud := geometry.instances_pointcloud()) and cloud.attributes
    for instance in graph.object_instances:
        if instance.is_instance and instance.parent.original.users_collection[0].name == "Events":
            if instance.object.type == "MESH":
                seen["marks"].append(
                    figure(instance.matrix_world, instance.object, instance.object.color)["box"]
                )
        elif instance.is_instance and instance.object.type == "MESH":
            seen["count"] += 1
            if instance.parent.name == "Agents":
                index = len(seen["agents"])  # they come in the order of the points
                seen["agents"][values["agent_id"].data[index].value] = figure(
                    instance.matrix_world, instance.object, values["colour_top"].data[index].color
                )
    for thing in graph.objects:
        if "_body" in thing.name and thing.matrix_world.determinant() != 0:
            seen["count"] += 1
            seen["agents"][thing.name.split("_")[1]] = figure(thing.matrix_world, thing, thing["colour_top"])
        if thing.name == "car":
            seen["car"] = np.array(thing.matrix_world).tolist()
            normals = [corner.vector[:] for corner in thing.original.children[0].data.corner_normals]
            seen["car normals"] = np.unique(np.round(normals, 2) + 0, axis=0).tolist()
    return seen


def figure(matrix, body, colour):
    matrix = np.array(matrix)
    vertices = np.empty((len(body.data.vertices), 3), "f4")
    body.data.vertices.foreach_get("co", vertices.ravel())
    world = vertices @ matrix[:3, :3].T + matrix[:3, 3]
    return {
        "matrix": matrix.tolist(),
        "box": [world.min(0).tolist(), world.max(0).tolist()],
        "top": colour[:3],
    }
