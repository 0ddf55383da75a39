"""Inside Blender: open scenes, or import with the add-on, and report every skinned agent's vertices."""

from collections import defaultdict
from pathlib import Path

import bpy
import crowdforge_blender
import numpy as np


def main(files, times):
    crowdforge_blender.register()
    for path in files:
        if path.endswith(".blend"):
            bpy.ops.wm.open_mainfile(filepath=path)
        else:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.import_scene.crowdforge(filepath=path)
        yield {
            "armatures": [thing.name for thing in bpy.data.objects if thing.type == "ARMATURE"],
            "streams": sorted({Path(cache.filepath).name for cache in bpy.data.cache_files}),
            "joints": len(bpy.data.objects["Joints"].data.points),
            "times": [moment(time) for time in times],
        }


def moment(time):
    bpy.context.scene.frame_set(int(time), subframe=time % 1)
    graph, parts = bpy.context.evaluated_depsgraph_get(), defaultdict(list)
    geometry = bpy.data.objects["Skinned"].evaluated_get(graph).evaluated_geometry()
    values = (cloud := geometry.instances_pointcloud()) and cloud.attributes
    index = 0  # instances come in the order of their points
    for each in graph.object_instances:
        if each.is_instance and each.parent.name == "Skinned":
            agent, row = (values[name].data[index].value for name in ("agent_id", "row"))
            skin = values["colour_skin"].data[index].color[:3]
            parts[agent].append((row, *surface(each.matrix_world, each.object.data), skin))
            index += 1
        elif each.object.name.endswith("_body") and each.matrix_world.determinant():
            body, skin = each.object, each.object["colour_skin"][:3]
            parts[int(body.name.split("_")[1])].append((0, *surface(body.matrix_world, body.data), skin))
    return {agent: joined(sorted(own, key=lambda part: part[0])) for agent, own in parts.items()}


def surface(matrix, mesh):
    """The vertices, and how far the normals that shade it agree with its faces."""
    matrix, vertices = np.array(matrix), np.empty((len(mesh.vertices), 3), "f4")
    mesh.vertices.foreach_get("co", vertices.ravel())
    shading, faces = np.empty((2, len(mesh.polygons), 3, 3), "f4")
    mesh.corner_normals.foreach_get("vector", shading.ravel())
    mesh.polygon_normals.foreach_get("vector", (faces := faces[:, 0].copy()).ravel())
    return vertices @ matrix[:3, :3].T + matrix[:3, 3], np.einsum("tci,ti->t", shading, faces) / 3


def joined(parts):
    _, vertices, agreement, skins = zip(*parts, strict=True)
    return {
        "vertices": np.vstack(vertices).round(6).tolist(),
        "normals": float(np.quantile(np.concatenate(agreement), 0.1)),
        "skins": skins,
    }
