"""The set and the moving props."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf

from crowdforge.characters.material import Material
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.props import prop_colours, prop_keys, prop_meshes
from crowdforge.exporters.set_looks import SetLooks, axes_of, note_plain
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import (
    Types,
    attribute,
    define,
    move,
    points,
    primvar,
    show,
    triangles,
    unused_name,
)
from crowdforge.exporters.usd.looks import Looks, bind
from crowdforge.exporters.usd.set_reference import write_reference
from crowdforge.sets.readers.contents import Shading
from crowdforge.trace import Mesh

FLOOR = Material("set_floor", (0.32, 0.31, 0.29), roughness=0.9)
WATER = Material("set_water", (0.012, 0.085, 0.16), roughness=0.25)
SCENERY = Material("set_scenery", (0.55, 0.52, 0.47), roughness=0.9)
PROP_COLOUR = (0.5, 0.09, 0.05)
PROP_ROUGHNESS, MARKING_ROUGHNESS = 0.4, 0.9


def write_set(root: Sdf.PrimSpec, looks: Looks, shot: Shot, folder: Path) -> None:
    """`folder` is the one that the layer is going to."""
    group = define(root, "Set", "Xform")
    geometry, floor = shot.header.set, WATER if shot.header.afloat else FLOOR
    plain = {"Floor": (geometry.floor, floor), "Scenery": (geometry.scenery, SCENERY)}
    if (own := shot.set_looks) and _write_own_looks(
        define(group, "Scenery", "Xform"), looks, shot, own, folder
    ):
        del plain["Scenery"]
        plain["Obstacles"] = (_part(geometry.scenery, slice(own.shown.sum(), None)), SCENERY)
    for name, (mesh, look) in plain.items():
        if len(mesh.faces):
            write_mesh(group, name, Mesh(shot.space.points(mesh.vertices), mesh.faces), look, looks)
    if "Scenery" not in plain and "Floor" in group.nameChildren and not shot.header.afloat:
        # It would show through glass, and poke out of curved tops.
        attribute(group.nameChildren["Floor"], "purpose", Types.Token, "guide", uniform=True)


def _write_own_looks(group: Sdf.PrimSpec, looks: Looks, shot: Shot, own: SetLooks, folder: Path) -> bool:
    """Where that cannot be done, `group` is taken away again."""
    if own.shading:
        for number in np.unique(own.shading.material):
            chosen = np.flatnonzero(own.shading.material == number)
            look = own.shading.materials[number] if number >= 0 else SCENERY
            mesh = _part(shot.header.set.scenery, chosen)
            _write_shaded(group, looks, shot, mesh, look, own.shading.take(chosen))
        return True
    try:
        write_reference(group, shot, own, folder)
    except CrowdforgeError as error:
        note_plain(str(error))
        del group.nameParent.nameChildren[group.name]
        return False
    return True


def _write_shaded(
    group: Sdf.PrimSpec, looks: Looks, shot: Shot, mesh: Mesh, look: Material, shading: Shading
) -> None:
    mesh = Mesh(shot.space.points(mesh.vertices), mesh.faces)
    flat = _face_normals(mesh)[:, None]
    normals = shot.space.directions(axes_of(shot.header).to_world(shading.normals))
    lengths = np.linalg.norm(normals, axis=-1, keepdims=True)
    normals = np.where(lengths > 0, normals / np.maximum(lengths, 1e-30), flat)
    # A mirrored object's corners run the wrong way round.
    order = np.where((normals * flat).sum(axis=(1, 2))[:, None] < 0, [2, 1, 0], [0, 1, 2])
    rows = np.arange(len(order))[:, None]
    corners = {"normals": normals[rows, order].reshape(-1, 3)}
    if look.maps:
        corners["st"] = shading.uvs[rows, order].reshape(-1, 2)
    if look.vertex_colours:
        corners["displayColor"] = shading.colours[rows, order].reshape(-1, 3)
    turned = Mesh(mesh.vertices, mesh.faces[rows, order])
    write_mesh(group, unused_name(group, look.name), turned, look, looks, corners)


def _part(mesh: Mesh, chosen: NDArray | slice) -> Mesh:
    used, faces = np.unique(mesh.faces[chosen], return_inverse=True)
    return Mesh(mesh.vertices[used], faces.reshape(-1, 3))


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


def write_mesh(
    parent: Sdf.PrimSpec,
    name: str,
    mesh: Mesh,
    look: Material,
    looks: Looks,
    corners: dict[str, NDArray] | None = None,
) -> None:
    """`corners` may have `normals`, `st` and `displayColor`, with a row for each corner of each face."""
    prim, corners = define(parent, name, "Mesh"), corners or {}
    triangles(prim, mesh.faces)
    points(prim, mesh.vertices)
    # With no normals Blender shades smoothly, which makes pillows of walls and steps.
    normals, each = (corners["normals"], "faceVarying") if corners else (_face_normals(mesh), "uniform")
    attribute(prim, "normals", Types.Normal3fArray, normals).SetInfo("interpolation", each)
    attribute(prim, "doubleSided", Types.Bool, True, uniform=True)
    if "st" in corners:
        primvar(prim, "st", Types.TexCoord2fArray, "faceVarying", corners["st"])
    if "displayColor" in corners:
        primvar(prim, "displayColor", Types.Color3fArray, "faceVarying", corners["displayColor"])
    else:
        primvar(prim, "displayColor", Types.Color3fArray, "constant", [Gf.Vec3f(*look.colour)])
    bind(prim, looks.material(look))


def _face_normals(mesh: Mesh) -> NDArray:
    a, b, c = mesh.vertices.astype(float)[mesh.faces.T]
    normals = np.cross(b - a, c - a)
    normals[~normals.any(axis=1)] = 1  # a face with no area is never seen, but its normal must be finite
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)
