"""STL and PLY, through trimesh."""

from pathlib import Path

import numpy as np
import trimesh

from crowdforge.errors import CrowdforgeError
from crowdforge.sets.readers.contents import SetFile, SetObject, check_triangle_count


def read_triangles(path: Path) -> SetFile:
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
    except Exception as error:  # trimesh lets through whatever its parsers meet
        kind = path.suffix[1:].upper()
        raise CrowdforgeError(f"{path}: is not valid {kind}, or is cut short. Export it again.") from error
    # trimesh names a mesh after its file when it has no name of its own.
    parts = [
        SetObject(name.removesuffix(path.name), np.asarray(mesh.vertices), np.asarray(mesh.faces))
        for name, mesh in scene.geometry.items()
        if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)
    ]
    check_triangle_count(path, sum(len(part.faces) for part in parts))
    return SetFile(parts, "z")
