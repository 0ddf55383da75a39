"""Heroes: joints with baked keys under an agent's transform, and skinned meshes."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters.character import Character, rest_normals
from crowdforge.characters.skeleton import Skeleton
from crowdforge.exporters.maya.ascii import MayaFile
from crowdforge.exporters.maya.bind_pose import write_bind_pose
from crowdforge.exporters.maya.meshes import PLACES, set_sides, write_mesh
from crowdforge.exporters.maya.shaders import Shaders, shade
from crowdforge.exporters.shot import Hero, Shot

ROTATE_ORDERS = ("xyz", "yzx", "zxy", "xzy", "yxz", "zyx")  # as Maya numbers them; the first axis turns first
ANGLE_PLACES, WEIGHT_PLACES = 3, 6


class Submesh(NamedTuple):
    """The faces of one material. A mesh for each spares Maya's per-face shading nodes."""

    material: int
    double_sided: bool
    vertices: NDArray  # V × 3
    faces: NDArray  # T × 3
    corner_uvs: NDArray | None  # T × 3 × 2
    weights: NDArray  # V × J


class HeroWriter:
    def __init__(self, file: MayaFile, shot: Shot, root: str, shaders: Shaders) -> None:
        self._file, self._shot, self._shaders = file, shot, shaders
        self._submeshes = cache(lambda character: list(submeshes(character)))
        # Joints already carry a skin to its place. Binding at the set's offset keeps its points small.
        self._skins = file.node("transform", "Skins", root)
        file.set("it", False)
        file.set("t", shot.space.offset, "double3")
        self._bind = np.eye(4)
        self._bind[:3, 3] = shot.space.offset

    def write(self, hero: Hero, agent: str) -> None:
        character = self._shot.character_of(hero.agent)
        binds = self._bind @ character.skeleton.world(character.skeleton.rest).matrices()
        turns = [
            euler_angles(Rotation.from_quat(rest).inv() * Rotation.from_quat(hero.pose.rotation[:, index]))
            for index, rest in enumerate(character.skeleton.rest.rotation)
        ]
        joints = self._write_joints(hero, agent, character.skeleton, binds, turns)
        orders = [order for order, _ in turns]
        pose = write_bind_pose(self._file, agent, self._shot.space.offset, character.skeleton, joints, orders)
        skins = self._file.node("transform", f"{agent}_skins", self._skins)
        self._file.connect(f"{agent}.v", f"{skins}.v")
        for submesh in self._submeshes(character):
            material = character.materials[submesh.material]
            holder = self._file.node("transform", f"{agent}_{material.name}_skin", skins)
            shape = self._write_skin(submesh, holder, joints, binds, pose)
            shade(self._file, shape, self._shaders.of(material, hero.agent, agent))

    def _write_joints(
        self, hero: Hero, agent: str, skeleton: Skeleton, binds: NDArray, turns: list[tuple[int, NDArray]]
    ) -> list[str]:
        file = self._file
        joints: list[str] = []
        for index, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
            rest = Rotation.from_quat(skeleton.rest.rotation[index])
            order, angles = turns[index]
            translation = hero.pose.translation[:, index].round(PLACES)
            joints.append(file.node("joint", f"{agent}_{name}", joints[parent] if parent >= 0 else agent))
            file.add_weight_lock()
            file.set("t", translation[0], "double3")
            file.set("r", angles[0], "double3")
            file.set("ro", order)
            file.set("jo", _xyz(rest), "double3")
            file.set("bps", binds[index].T.round(9), "matrix")
            for channel, kind, values in (("t", "L", translation), ("r", "A", angles)):
                for axis in np.flatnonzero(np.ptp(values, axis=0)):
                    plug = f"{joints[-1]}.{channel}{'xyz'[axis]}"
                    file.animate(kind, plug, hero.numbers, values[:, axis], places=ANGLE_PLACES)
        return joints

    def _write_skin(self, submesh: Submesh, holder: str, joints: list[str], binds: NDArray, pose: str) -> str:
        file = self._file
        shape = file.node("mesh", f"{holder}Shape", holder)
        set_sides(file, submesh.double_sided)
        original = write_mesh(
            file,
            f"{shape}Orig",
            holder,
            submesh.vertices,
            submesh.faces,
            corner_uvs=submesh.corner_uvs,
            smooth=True,
        )
        file.set("io", True)
        cluster = file.node("skinCluster", f"{holder}Cluster")
        used = np.flatnonzero(submesh.weights.any(0))
        file.reserve("wl", len(submesh.weights))
        for vertex, weights in enumerate(submesh.weights[:, used]):
            for influence in np.flatnonzero(weights).tolist():
                file.set(f"wl[{vertex}].w[{influence}]", weights[influence])
        for influence, joint in enumerate(used):
            file.set(f"pm[{influence}]", np.linalg.inv(binds[joint]).T.round(12), "matrix")
            file.connect(f"{joints[joint]}.wm", f"{cluster}.ma[{influence}]")
            file.connect(f"{joints[joint]}.liw", f"{cluster}.lw[{influence}]")
        file.connect(f"{pose}.msg", f"{cluster}.bp")
        file.set("gm", self._bind.T, "matrix")
        file.connect(f"{original}.w", f"{cluster}.ip[0].ig")
        file.connect(f"{original}.o", f"{cluster}.orggeom[0]")
        file.connect(f"{cluster}.og[0]", f"{shape}.i")
        return shape


def submeshes(character: Character) -> Iterator[Submesh]:
    mesh = character.merged()
    weights = np.zeros((len(mesh.vertices), len(character.skeleton.names)))
    np.add.at(weights, (np.arange(len(weights))[:, None], mesh.joints), mesh.weights)
    weights = weights.round(WEIGHT_PLACES)
    # Maya's UVs belong to corners, so vertices that were split only for them can be one, and shade smoothly.
    likeness = np.hstack([mesh.vertices.round(PLACES), rest_normals(mesh).round(2), weights])
    _, firsts, welded = np.unique(likeness, axis=0, return_index=True, return_inverse=True)
    for material in np.unique(mesh.face_material):
        faces = mesh.faces[mesh.face_material == material]
        kept, corners = np.unique(firsts[welded.ravel()][faces.ravel()], return_inverse=True)
        uvs = None if mesh.uvs is None else mesh.uvs[faces]
        yield Submesh(
            int(material),
            character.materials[material].double_sided,
            mesh.vertices[kept],
            corners.reshape(-1, 3),
            uvs,
            weights[kept],
        )


def euler_angles(rotations: Rotation) -> tuple[int, NDArray]:
    """The rotate order that stays furthest from gimbal lock, and unwrapped x, y and z angles in degrees."""
    matrices = rotations.as_matrix()
    axes = [["xyz".index(axis) for axis in order] for order in ROTATE_ORDERS]
    # This entry is the sine of the middle angle.
    best = int(np.argmin([abs(matrices[:, last, first]).max() for first, _, last in axes]))
    angles = np.unwrap(rotations.as_euler(ROTATE_ORDERS[best]), axis=0)
    return best, np.degrees(angles[:, np.argsort(axes[best])]).round(ANGLE_PLACES)


def _xyz(rotation: Rotation) -> NDArray:
    """A joint orient. Rest poses often sit on its gimbal lock, which is harmless in a fixed rotation."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return rotation.as_euler("xyz", degrees=True).round(6)
