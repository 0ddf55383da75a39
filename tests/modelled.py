"""Small sets, modelled in world metres, and saved as artists' tools save them."""

import numpy as np
import trimesh
from pxr import Usd, UsdGeom

from crowdforge.scene.loading import load_scene
from crowdforge.sets import load_set

CLEARANCE = 0.185
EVERYWHERE = "all: {box: [[-1e9, -1e9], [1e9, 1e9]], height: [-1e9, 1e9]}"


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


def quad(*corners):
    return trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]], process=False)


def plane(x0, y0, x1, y1, z=0.0):
    return quad((x0, y0, z), (x1, y0, z), (x1, y1, z), (x0, y1, z))


def joined(*meshes):
    return trimesh.util.concatenate(meshes)


def stairs(x, y0, y1, count, rise=0.17, tread=0.28):
    """A flight that climbs toward +x."""
    return joined(
        *(box((x + n * tread, y0, 0), (x + (n + 1) * tread, y1, (n + 1) * rise)) for n in range(count))
    )


def spiral(turns, inner=0.4, outer=2.2, steps_a_turn=16, rise=0.18):
    """Floating treads that wind up around the origin."""
    treads = []
    for n in range(int(turns * steps_a_turn)):
        a, b = 2 * np.pi * np.array([n, n + 1.05]) / steps_a_turn
        corners = [(inner, a), (outer, a), (outer, b), (inner, b)]
        treads.append(quad(*((r * np.cos(t), r * np.sin(t), (n + 1) * rise) for r, t in corners)))
    return joined(*treads)


def house():
    """A floor, a flight of stairs, a gallery at 3.06 m over the far end, and a pillar."""
    return {
        "floor": box((0, 0, -0.2), (14, 8, 0)),
        "stairs": stairs(3, 1, 3, 18),
        "gallery": box((3 + 18 * 0.28, 0, 2.86), (14, 8, 3.06)),
        "pillar": box((4, 5, 0), (5.5, 6.5, 3)),
    }


def turned(objects, angle, shift=(0, 0, 0)):
    matrix = trimesh.transformations.rotation_matrix(angle, (0, 0, 1))
    matrix[:3, 3] = shift
    return {name: mesh.copy().apply_transform(matrix) for name, mesh in objects.items()}


def save(path, objects, up=None, metres=1.0):
    """By default in the format's usual up axis."""
    up = up or ("y" if path.suffix in (".obj", ".glb", ".gltf") else "z")
    placed = {}
    for name, mesh in objects.items():
        points = mesh.vertices[:, [0, 2, 1]] * [1, 1, -1] if up == "y" else mesh.vertices
        placed[name] = trimesh.Trimesh(points / metres, mesh.faces, process=False)
    if not path.suffix.startswith(".usd"):
        trimesh.Scene(placed).export(path)
        return path
    stage = usd_stage(path, up, metres)
    for name, mesh in placed.items():
        usd_mesh(stage, f"/Set/{name}", mesh)
    stage.Save()
    return path


def usd_stage(path, up="z", metres=1.0):
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageUpAxis(stage, up.upper())
    UsdGeom.SetStageMetersPerUnit(stage, metres)
    return stage


def usd_mesh(stage, path, source):
    mesh = UsdGeom.Mesh.Define(stage, path)
    mesh.CreatePointsAttr(np.array(source.vertices, "f4"))
    mesh.CreateFaceVertexCountsAttr([3] * len(source.faces))
    mesh.CreateFaceVertexIndicesAttr(source.faces.ravel().tolist())
    return mesh


def scene_on(file, keys="", areas=EVERYWHERE, more="", group=None):
    """Write a scene beside a set file. Its one group starts in the first area."""
    path = file.with_suffix(".yaml")
    group = group or f"count: 1, spawn: {areas.partition(':')[0]}"
    lines = ["duration: 1", f"set: {{file: '{file.name}', {keys}}}", f"areas: {{{areas}}}"]
    path.write_text("\n".join([*lines, f"groups: {{people: {{{group}}}}}", more]), encoding="utf-8")
    return path


def set_from(file, *arguments, **options):
    return load_set(load_scene(scene_on(file, *arguments, **options)), CLEARANCE)


def spots_at(loaded, x, y):
    return loaded.ground.locate(np.array([[x, y]]) - loaded.typing.origin[:2])[1]


def heights_at(loaded, x, y):
    """Of every level of ground at a place in the world, to the centimetre."""
    return (spots_at(loaded, x, y).position[:, 2] + loaded.typing.origin[2]).round(2).tolist()


def can_walk(loaded, start, end):
    islands = []
    for x, y, z in (start, end):
        spots = spots_at(loaded, x, y)
        (patch,) = spots.patch[abs(spots.position[:, 2] + loaded.typing.origin[2] - z) < 0.3]
        islands.append(loaded.ground.islands[patch])
    return islands[0] == islands[1]


def smallest_angles(ground):
    """Of each patch, in degrees."""
    edges = np.roll(ground.corners, -1, axis=1)[..., :2] - ground.corners[..., :2]
    edges /= np.linalg.norm(edges, axis=-1, keepdims=True)
    return np.degrees(np.arccos(-(edges * np.roll(edges, 1, axis=1)).sum(axis=-1).min(axis=1)))
