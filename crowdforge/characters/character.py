"""A skinned character, and an actor: a character with its clips. V counts vertices and T triangles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crowdforge.characters.action import Action
from crowdforge.characters.clip import Clip
from crowdforge.characters.material import Material, Texture
from crowdforge.characters.move import Move
from crowdforge.characters.quaternions import unit
from crowdforge.characters.skeleton import Pose, Skeleton

# The parts of a figure that take each agent's own colours.
ZONES = ("top", "bottom", "skin", "hair", "shoes", "shirt", "hat", "bag")
# In place of a palette: the agent's group picks one of TEAM_COLOURS, so that sides can be told apart.
TEAMS = "teams"
# The name of an empty slot or hand, and of no action.
NONE = "none"


@dataclass(frozen=True, eq=False)
class SkinnedMesh:
    name: str
    vertices: NDArray  # V × 3, in character space with the skeleton at rest
    faces: NDArray  # T × 3, anticlockwise seen from outside
    joints: NDArray  # V × I, the joints that move each vertex
    weights: NDArray  # V × I, each row summing to 1
    face_material: NDArray  # T, index into Character.materials
    uvs: NDArray | None = None  # V × 2, with v upward as in USD and Maya (glTF's is 1 − v)
    normals: NDArray | None = None  # V × 3; None shades the mesh smooth


@dataclass(frozen=True, eq=False)
class Character:
    skeleton: Skeleton
    meshes: tuple[SkinnedMesh, ...]
    materials: tuple[Material, ...]
    height: float  # metres from sole to crown when standing; an agent scales it to its own height
    radius: float | None = None  # in plan, for a model that must also fit within the agent's disc

    def merged(self) -> SkinnedMesh:
        """All the meshes as one."""
        meshes = self.meshes
        firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
        width = max(mesh.joints.shape[1] for mesh in meshes)

        def widened(table: NDArray) -> NDArray:
            return np.pad(table, [(0, 0), (0, width - table.shape[1])])

        uvs = [np.zeros((len(mesh.vertices), 2)) if mesh.uvs is None else mesh.uvs for mesh in meshes]
        return SkinnedMesh(
            name="body",
            vertices=np.concatenate([mesh.vertices for mesh in meshes]),
            faces=np.concatenate([mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]),
            joints=np.concatenate([widened(mesh.joints) for mesh in meshes]),
            weights=np.concatenate([widened(mesh.weights) for mesh in meshes]),
            face_material=np.concatenate([mesh.face_material for mesh in meshes]),
            uvs=np.concatenate(uvs) if any(mesh.uvs is not None for mesh in meshes) else None,
            normals=np.concatenate([rest_normals(mesh) for mesh in meshes])
            if any(mesh.normals is not None for mesh in meshes)
            else None,
        )

    def skin(self, mesh: SkinnedMesh, pose: Pose) -> NDArray:
        """… × V × 3: the mesh's vertices in these poses, by linear blend skinning."""
        return self._deform(mesh, np.pad(mesh.vertices, [(0, 0), (0, 1)], constant_values=1), pose)

    def skin_normals(self, mesh: SkinnedMesh, pose: Pose) -> NDArray:
        return unit(self._deform(mesh, np.pad(rest_normals(mesh), [(0, 0), (0, 1)]), pose))

    def _deform(self, mesh: SkinnedMesh, homogeneous: NDArray, pose: Pose) -> NDArray:
        skeleton = self.skeleton
        moves = skeleton.world(pose).matrices() @ np.linalg.inv(skeleton.world(skeleton.rest).matrices())
        # Skinning is linear in the joints' matrices, so all poses are one sparse product.
        shares = mesh.weights[..., None] * homogeneous[:, None]
        vertex, column = np.broadcast_arrays(
            np.arange(len(shares))[:, None, None], mesh.joints.astype(int)[..., None] * 4 + np.arange(4)
        )
        columns = 4 * len(skeleton.names)
        influence = csr_array((shares.ravel(), (vertex.ravel(), column.ravel())), (len(shares), columns))
        stacked = np.moveaxis(moves[..., :3, :], (-3, -1), (0, 1))  # J × 4 × … × 3
        moved = influence @ stacked.reshape(columns, -1)
        return np.moveaxis(moved.reshape(len(shares), *stacked.shape[2:]), 0, -2)


class Alternative(NamedTuple):
    """One way to fill a slot. A part is worn unless one of an agent's alternatives leaves it off."""

    weight: float = 1.0
    without: frozenset[str] = frozenset()  # parts
    textures: Mapping[str, Texture] = {}  # by material, in place of its base colour's
    factors: Mapping[tuple[str, str], float] = {}  # on the weights in later slots, by slot and alternative
    palettes: Mapping[str, str] = {}  # as an actor's


Slot = Mapping[str, Alternative]


@dataclass(frozen=True, eq=False)
class Wardrobe:
    """All that a character can wear. An outfit is the number of one alternative in each slot.

    A part is a character with only some of the meshes. All who wear it share the one object.
    """

    parts: Mapping[str, Callable[[], Character]]  # each is made when it is first worn
    slots: Mapping[str, Slot] = field(default_factory=dict)
    _made: dict[str, Character] = field(default_factory=dict, init=False)
    _retextured: dict[tuple[str, tuple[Material, ...]], Character] = field(default_factory=dict, init=False)

    @cached_property
    def alternatives(self) -> list[list[Alternative]]:
        return [list(slot.values()) for slot in self.slots.values()]

    @property
    def likeliest(self) -> list[int]:
        return [int(np.argmax([each.weight for each in slot])) for slot in self.alternatives]

    def worn(self, outfit: Sequence[int]) -> tuple[Character, ...]:
        chosen = [slot[number] for slot, number in zip(self.alternatives, outfit, strict=False)]
        off = frozenset[str]().union(*(each.without for each in chosen))
        textures = {name: texture for each in chosen for name, texture in each.textures.items()}
        return tuple(self._part(name, textures) for name in self.parts if name not in off)

    def _part(self, name: str, textures: Mapping[str, Texture]) -> Character:
        part = self._made.get(name) or self._made.setdefault(name, self.parts[name]())
        if not (textures and any(material.name in textures for material in part.materials)):
            return part
        materials = tuple(
            m.with_texture(textures[m.name]) if m.name in textures else m for m in part.materials
        )
        return self._retextured.setdefault((name, materials), replace(part, materials=materials))


@dataclass(frozen=True, eq=False)
class Actor:
    """What an export animates. At least one clip travels; a standing one is optional."""

    character: Character  # in a common outfit
    clips: tuple[Clip, ...]  # on the character's skeleton, in any order, with distinct names
    actions: tuple[Action, ...] = ()  # those that share a name are alternatives, of which an agent draws one
    palettes: Mapping[str, str] = field(default_factory=dict)  # by zone, in place of `palettes.PALETTES`
    moves: tuple[Move, ...] = ()  # played in place of the gaits, where one fits an agent's path better
    wardrobe: Wardrobe | None = None  # without one, everyone wears the whole character
    moves_of: "Actor | None" = None  # one with the same joints and legs, whose moves it plays


def rest_normals(mesh: SkinnedMesh) -> NDArray:
    """V × 3: the mesh's own normals, or else smooth ones."""
    if mesh.normals is not None:
        return mesh.normals
    a, b, c = mesh.vertices[mesh.faces.T]
    normals = np.zeros(mesh.vertices.shape)
    np.add.at(normals, mesh.faces, np.cross(b - a, c - a)[:, None])
    return unit(normals)
