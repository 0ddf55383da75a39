"""Inside Blender: import exports as a .blend and a render do, and report each agent's mesh and colour."""

from collections import defaultdict
from hashlib import sha256

import bpy
import numpy as np
from crowdforge_blender.crowd import import_crowd, set_timing


def main(files, frames):
    for path in files:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        set_timing(import_crowd(path))
        seen = defaultdict(list)
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            graph = bpy.context.evaluated_depsgraph_get()
            geometry = bpy.data.objects["Agents"].evaluated_get(graph).evaluated_geometry()
            values = geometry.instances_pointcloud().attributes
            points = zip(values["agent_id"].data, values["colour_top"].data, strict=True)
            for each in graph.object_instances:
                if each.is_instance and each.object.type == "MESH" and each.parent.name == "Agents":
                    agent, top = next(points)
                    seen[agent.value].append(figure(each.matrix_world, each.object, top.color))
            for thing in graph.objects:
                if thing.name.endswith("_body"):
                    seen[thing.name.split("_")[1]].append(
                        figure(thing.matrix_world, thing, thing["colour_top"])
                    )
        yield seen


def figure(matrix, body, colour):
    vertices = np.empty(3 * len(body.data.vertices), "f4")
    body.data.vertices.foreach_get("co", vertices)
    return np.array(matrix).tolist(), sha256(vertices).hexdigest(), list(colour)
