"""Taking a character apart, and putting an outfit's parts together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdforge.characters.character import Character, SkinnedMesh
from crowdforge.characters.material import Material
from crowdforge.characters.skeleton import Skeleton


def part_of(character: Character, mesh: SkinnedMesh) -> Character:
    """With just the materials that the mesh uses."""
    used, face_material = np.unique(mesh.face_material, return_inverse=True)
    materials = tuple(character.materials[number] for number in used)
    return replace(character, meshes=(replace(mesh, face_material=face_material),), materials=materials)


def assembled(parts: Sequence[Character]) -> Character:
    if len(parts) == 1:
        return parts[0]
    materials: dict[Material, int] = {}
    meshes = []
    for part in parts:
        numbers = np.array([materials.setdefault(material, len(materials)) for material in part.materials])
        meshes += [replace(mesh, face_material=numbers[mesh.face_material]) for mesh in part.meshes]
    return replace(parts[0], skeleton=skeleton_of(parts), meshes=tuple(meshes), materials=tuple(materials))


def skeleton_of(parts: Sequence[Character]) -> Skeleton:
    """A part may add a joint to the end of its wearer's."""
    return max((part.skeleton for part in parts), key=lambda skeleton: len(skeleton.names))
