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
from crowdforge.exporters.usd.instancer import Dressed, Instances
from crowdforge.exporters.usd.layer import Saver, Types, attribute, define, define_class, primvar, triangles
from crowdforge.exporters.usd.looks import Looks
from crowdforge.exporters.usd.slots import Slots

VARIANT_SET, FULL, MAYA = "display", "full", "maya"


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
        self.instances = Instances(self._motion, shot, slots, level)

    def write(self, looks: Looks, saver: Saver, earlier: Sdf.PrimSpec | None) -> None:
        level, occupants = self._level, self._slots.occupants
        figures = (level.figures[number] for number in np.setdiff1d(level.figure[occupants], [-1]))
        zones = {look.zone for figure in figures for part in figure.outfit for look in part.materials}
        for zone in sorted(zones, key=str):
            prim = define(self._group, zone or "other", "PointInstancer", like=self._motion)
            if zone:
                colours = primvar(prim, "displayColor", Types.Color3fArray, "vertex")
                self._slots.write(colours, self._shot.colours[zone][occupants])
            before = earlier.nameChildren.get(prim.name) if earlier else None
            self.instances.write_poses(prim, partial(self._piece, looks, zone), saver, before)
        self.instances.write_extent()

    def _piece(self, looks: Looks, zone: str | None, figure: Character) -> Dressed | None:
        """Maya makes its own normals. What is in no zone keeps its materials."""
        (mesh,) = figure.meshes
        chosen = np.array([look.zone == zone for look in figure.materials])[mesh.face_material]
        if not chosen.any():
            return None
        mesh = replace(with_faces(mesh, chosen), normals=None)
        faces = define_class(self._group, "_Faces", "Mesh")
        if zone:
            triangles(faces, mesh.faces, subdivision="catmullClark")
        else:
            looks.dress(faces, figure, mesh)
        return replace(figure, meshes=(mesh,)), faces
