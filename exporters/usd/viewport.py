"""The crowd in colour for Maya's viewport, as a variant.

maya-usd draws one value for each instance, `displayColor`, and only on a mesh that has no material. So the
figures are cut up by zone, and each zone has an instancer.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from pxr import Sdf

from crowdforge.characters.character import Character
from crowdforge.characters.reduction import with_faces
from crowdforge.exporters.detail import Level
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.instancer import Instances, Piece
from crowdforge.exporters.usd.layer import Types, attribute, define, define_class, primvar, triangles
from crowdforge.exporters.usd.looks import Looks
from crowdforge.exporters.usd.slots import Slots

VARIANT_SET, FULL, MAYA = "display", "full", "maya"
NO_ZONE = "other"


def in_variant(prim: Sdf.PrimSpec) -> Sdf.PrimSpec:
    """The opinions that the variant has on /Crowd or a prim under it."""
    return Sdf.CreatePrimInLayer(prim.layer, variant_path(prim.path))


def variant_path(path: Sdf.Path) -> Sdf.Path:
    root = path.GetPrefixes()[0]
    return root.AppendVariantSelection(VARIANT_SET, MAYA).AppendPath(path.MakeRelativePath(root))


def add_variants(root: Sdf.PrimSpec) -> None:
    for name in (FULL, MAYA):
        Sdf.CreateVariantInLayer(root.layer, root.path, VARIANT_SET, name)
    root.variantSelections[VARIANT_SET] = FULL


def for_renders(prim: Sdf.PrimSpec) -> None:
    """In the variant, the viewport leaves this prim out."""
    attribute(in_variant(prim), "purpose", Types.Token, "render", uniform=True)


class Viewport:
    def __init__(self, parent: Sdf.PrimSpec, shot: Shot, slots: Slots, level: Level) -> None:
        self._shot, self._slots, self._level = shot, slots, level
        self._group = define(in_variant(parent), "Viewport", "Xform")
        attribute(self._group, "purpose", Types.Token, "proxy", uniform=True)
        self._motion = define_class(self._group, "_Motion", "PointInstancer")
        self._faces = define_class(self._group, "_Faces", "Scope")
        self.instances = Instances(self._motion, shot, slots, level)

    def write(self, looks: Looks, earlier: Sdf.PrimSpec | None) -> None:
        """`earlier` is the root of an export whose poses it can use."""
        level, occupants, prims = self._level, self._slots.occupants, []
        figures = (level.figures[number] for number in np.setdiff1d(level.figure[occupants], [-1]))
        zones = {look.zone for figure in figures for part in figure.outfit for look in part.materials}
        for zone in sorted(zones, key=str):
            prims.append(define(self._group, zone or NO_ZONE, "PointInstancer", like=self._motion))
            if zone:
                colours = primvar(prims[-1], "displayColor", Types.Color3fArray, "vertex")
                self._slots.write(colours, self._shot.colours[zone][occupants])
        before = earlier and earlier.layer.GetPrimAtPath(variant_path(earlier.path.AppendChild("Viewport")))
        self.instances.write_poses(prims, partial(self._cut, looks), before, plain=True)

    def _cut(self, looks: Looks, figure: Character) -> dict[str, Piece]:
        """What is in no zone keeps its materials. Maya makes its own normals."""
        mesh, pieces = replace(figure.meshes[0], normals=None), {}
        zones = np.array([look.zone or NO_ZONE for look in figure.materials])[mesh.face_material]
        for zone in np.unique(zones).tolist():
            faces = define(self._faces, f"{zone}_{len(self._faces.nameChildren)}", "Mesh")
            if zone == NO_ZONE:
                looks.dress(faces, figure, with_faces(mesh, zones == zone))
            else:
                triangles(faces, with_faces(mesh, zones == zone).faces, subdivision="catmullClark")
            pieces[zone] = Piece(np.unique(mesh.faces[zones == zone]), faces)
        return pieces
