"""The set and the moving props."""

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf

from crowdforge.characters.material import Material
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.props import prop_colours, prop_keys, prop_meshes
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import Types, attribute, define, move, points, primvar, show, triangles
from crowdforge.exporters.usd.looks import Looks, bind
from crowdforge.trace import Mesh

FLOOR = Material("set_floor", (0.32, 0.31, 0.29), roughness=0.9)
WATER = Material("set_water", (0.012, 0.085, 0.16), roughness=0.25)
SCENERY = Material("set_scenery", (0.55, 0.52, 0.47), roughness=0.9)
PROP_COLOUR = (0.5, 0.09, 0.05)
PROP_ROUGHNESS, MARKING_ROUGHNESS = 0.4, 0.9


def write_set(root: Sdf.PrimSpec, looks: Looks, shot: Shot) -> None:
    group = define(root, "Set", "Xform")
    geometry, floor = shot.header.set, WATER if shot.header.afloat else FLOOR
    for name, mesh, look in (("Floor", geometry.floor, floor), ("Scenery", geometry.scenery, SCENERY)):
        if len(mesh.faces):
            placed = Mesh(shot.space.points(mesh.vertices), mesh.faces)
            write_mesh(group, name, placed, look, looks)


def write_props(root: Sdf.PrimSpec, looks: Looks, shot: Shot) -> None:
    group = define(root, "Props", "Xform")
    props = shot.header.props
    if not props.name:
        return
    meshes, colours, flat = prop_meshes(props), prop_colours(props, PROP_COLOUR), props.is_marking
    position, heading, active = shot.prop_frames()
    for index, name in enumerate(identifiers(props.name)):
        prim = define(group, name, "Xform")
        prim.SetInfo("displayName", props.name[index])
        times, rows = prop_keys(shot.frames, active[:, index])
        move(prim, times.tolist(), shot.space, shot.space.points(position[rows, index]), heading[rows, index])
        show(prim, shot.frames, active[:, index])
        look = Material(
            "set_prop", colours[index], roughness=MARKING_ROUGHNESS if flat[index] else PROP_ROUGHNESS
        )
        vertices, faces = meshes[index]
        write_mesh(prim, "Shape", Mesh(shot.space.vectors(vertices), faces), look, looks)


def write_mesh(parent: Sdf.PrimSpec, name: str, mesh: Mesh, look: Material, looks: Looks) -> None:
    prim = define(parent, name, "Mesh")
    triangles(prim, mesh.faces)
    points(prim, mesh.vertices)
    # With no normals Blender shades smoothly, which makes pillows of walls and steps.
    attribute(prim, "normals", Types.Normal3fArray, _face_normals(mesh)).SetInfo("interpolation", "uniform")
    attribute(prim, "doubleSided", Types.Bool, True, uniform=True)
    primvar(prim, "displayColor", Types.Color3fArray, "constant", [Gf.Vec3f(*look.colour)])
    bind(prim, looks.material(look))


def _face_normals(mesh: Mesh) -> NDArray:
    a, b, c = mesh.vertices.astype(float)[mesh.faces.T]
    normals = np.cross(b - a, c - a)
    normals[~normals.any(axis=1)] = 1  # a face with no area is never seen, but its normal must be finite
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)
