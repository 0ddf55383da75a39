"""Read artists' files: meshes and curves here, and animated transforms in `animation`.

Each reader is imported when it is needed, since trimesh and USD are slow to load.
"""

from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.sets.readers.contents import Axes, SetFile, matching, names_in

READERS = {
    ".obj": ("obj", "read_obj"),
    **dict.fromkeys((".glb", ".gltf"), ("gltf", "read_gltf")),
    **dict.fromkeys((".stl", ".ply"), ("triangles", "read_triangles")),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), ("usd", "read_usd")),
}


def read_model(path: Path) -> SetFile:
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file.")
    if path.suffix.lower() not in READERS:
        raise CrowdforgeError(f'{path}: cannot read "{path.suffix}" files. Give one of {" ".join(READERS)}.')
    module, reader = READERS[path.suffix.lower()]
    model: SetFile = getattr(import_module(f"{__name__}.{module}"), reader)(path)
    for name, points in (*((part.path, part.vertices) for part in model.parts), *model.curves):
        if not np.isfinite(points).all():
            raise CrowdforgeError(f'{path}: "{name}" has a point at NaN or infinity. Mend or delete it.')
    for part in model.parts:
        if not 0 <= part.faces.min(initial=0) <= part.faces.max(initial=0) < len(part.vertices):
            raise CrowdforgeError(f'{path}: "{part.path}" uses vertices that it lacks. Export it again.')
    return model


def read_curve(
    path: Path,
    name: str | None = None,
    *,
    up: str | None = None,
    units: str | None = None,
    scale: float = 1.0,
) -> NDArray:
    """K × 3 world points along an OBJ line or a USD curve. A closed one ends where it began."""
    model = read_model(path)
    paths = [curve_path for curve_path, _ in model.curves]
    if not paths:
        raise CrowdforgeError(f"{path}: holds no curve. Export it as USD curves, or as OBJ lines.")
    found = list(range(len(paths))) if name is None else matching(name, paths)
    if not found:
        raise CrowdforgeError(f'{path}: has no curve named "{name}". {suggest(str(name), names_in(paths))}')
    if len(found) > 1:
        names = ", ".join(list(dict.fromkeys(paths[n] for n in found))[:8])
        raise CrowdforgeError(
            f"{path}: {len(found)} curves could be meant, in {names or 'no object'}. "
            "Name an object that is a single, unbroken curve."
        )
    points = Axes.of(model, up, units, scale).to_world(model.curves[found[0]][1])
    points = points[np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-6)[: len(points)]]
    if len(points) < 2:
        raise CrowdforgeError(f'{path}: the curve "{paths[found[0]]}" has no length.')
    return points
