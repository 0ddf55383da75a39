"""Inside Blender: import with the add-on, and report the size and the middle of each mesh of the crowd."""

import bpy
import crowdforge_blender
import numpy as np


def main(files, frame):
    crowdforge_blender.register()
    for path in files:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.crowdforge(filepath=path)
        bpy.context.scene.frame_set(frame)
        graph, meshes = bpy.context.evaluated_depsgraph_get(), []
        for each in graph.object_instances:
            if each.object.type == "MESH" and (each.is_instance or each.object.name.endswith("_body")):
                matrix, vertices = (
                    np.array(each.matrix_world),
                    np.empty((len(each.object.data.vertices), 3), "f4"),
                )
                each.object.data.vertices.foreach_get("co", vertices.ravel())
                if len(vertices) and np.linalg.det(matrix):
                    meshes.append(
                        [len(vertices), *(matrix[:3, :3] @ vertices.mean(axis=0) + matrix[:3, 3]).tolist()]
                    )
        yield meshes
