"""Materials, and the part of the character's mesh that every pose and hero shares."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.characters.character import Character, SkinnedMesh
from crowdforge.characters.material import Material
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.textures import TexturePaths
from crowdforge.exporters.usd.layer import (
    Types,
    apply_schema,
    attribute,
    define,
    points,
    primvar,
    relate,
    triangles,
    unused_name,
)
from crowdforge.exporters.usd.shaders import write_material


class Looks:
    """/Crowd/Looks, where each material is written when it is first used."""

    def __init__(self, root: Sdf.PrimSpec, textures: TexturePaths) -> None:
        self._root, self._scope, self._textures = root, define(root, "Looks", "Scope"), textures
        self._written: dict[Material, Sdf.PrimSpec] = {}

    def material(self, look: Material) -> Sdf.PrimSpec:
        if look not in self._written:
            name = unused_name(self._scope, look.name)
            self._written[look] = write_material(self._scope, name, look, self._textures)
        return self._written[look]

    def figure(self, character: Character, mesh: SkinnedMesh) -> Sdf.PrimSpec:
        """A class with the faces, UVs and materials, which leaves only the points to its heirs."""
        figure = Sdf.PrimSpec(self._root, unused_name(self._root, "_Figure"), Sdf.SpecifierClass, "Mesh")
        self.dress(figure, character, mesh)
        return figure

    def dress(self, prim: Sdf.PrimSpec, character: Character, mesh: SkinnedMesh) -> None:
        # Without normals, only a subdivision surface is shaded smooth.
        triangles(prim, mesh.faces, subdivision="catmullClark" if mesh.normals is None else "none")
        if mesh.uvs is not None:
            primvar(prim, "st", Types.TexCoord2fArray, "vertex", mesh.uvs)
        names = identifiers(material.name for material in character.materials)
        used = np.unique(mesh.face_material)
        # In USD a whole mesh has two sides or one.
        if any(character.materials[index].double_sided for index in used):
            attribute(prim, "doubleSided", Types.Bool, True, uniform=True)
        if len(used) > 1:
            attribute(prim, "subsetFamily:materialBind:familyType", Types.Token, "partition", uniform=True)
        for index in used:
            part = prim
            if len(used) > 1:
                part = define(prim, names[index], "GeomSubset")
                attribute(part, "elementType", Types.Token, "face", uniform=True)
                attribute(part, "familyName", Types.Token, "materialBind", uniform=True)
                attribute(part, "indices", Types.IntArray, np.flatnonzero(mesh.face_material == index))
            bind(part, self.material(character.materials[index]))


def shape(prim: Sdf.PrimSpec, vertices: NDArray, normals: NDArray | None) -> None:
    points(prim, vertices)
    if normals is not None:
        attribute(prim, "normals", Types.Normal3fArray, normals)


def bind(prim: Sdf.PrimSpec, material: Sdf.PrimSpec) -> None:
    apply_schema(prim, "MaterialBindingAPI")
    relate(prim, "material:binding", material.path)


def colour_primvars(
    prim: Sdf.PrimSpec, colours: dict[str, NDArray], interpolation: str
) -> list[tuple[Sdf.AttributeSpec, NDArray]]:
    """Each with everyone's colours, for the caller to choose from."""
    named = {"displayColor": colours["top"]} | {f"colour_{zone}": colour for zone, colour in colours.items()}
    return [
        (primvar(prim, name, Types.Color3fArray, interpolation), colour) for name, colour in named.items()
    ]
