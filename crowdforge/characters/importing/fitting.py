"""From a file's rig and meshes to a skeleton and character: upright, in metres and on the floor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters import quaternions
from crowdforge.characters.character import Character, Material
from crowdforge.characters.importing import anatomy
from crowdforge.characters.importing.source import Rig, ShadedMesh, Take
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError
from crowdforge.scene.values import METRES

UNITS = METRES | {"cmu": METRES["in"] / 0.45}
ADULT_LEG_M = 0.85  # hip to ankle
POSSIBLE_LEG_M = (0.1, 4.0)


@dataclass(frozen=True, eq=False)
class Fit:
    """A skeleton, and how it was taken from its file's rig."""

    skeleton: Skeleton
    joints: list[int]  # the rig's index for each of the skeleton's joints
    placing: NDArray  # 4 × 4, from the file's space to character space


def fit_skeleton(
    rig: Rig,
    parts: list[ShadedMesh],
    take: Take | None,
    *,
    units: float | None,
    declared: float | None,
    feet: Sequence[str] | None,
) -> Fit:
    """`units` is what the artist says a unit is, in metres, and `declared` what the file says."""
    joints = _body_joints(rig, parts)
    names = distinct([rig.names[joint] for joint in joints])
    parents = tuple(joints.index(up) if up in joints else -1 for up in rig.parents[joints])
    rest = rig.rest[joints]
    points = rest[None, :, :3, 3] if take is None else take.world[:, joints][..., :3, 3]
    legs = anatomy.find_legs(names, parents, points, feet)
    metres = _unit_length(anatomy.leg_length(rest[:, :3, 3], legs), units, declared)

    turn = anatomy.standing_turn(rest[:, :3, 3], legs)
    world = turned(rigid(rest), turn, metres)
    placing = np.eye(4)
    placing[:3, :3] = quaternions.matrix(turn) * metres
    placing[:3, 3] = -anatomy.hips(world.translation, legs)
    # The floor is under the soles: a cloak or a spear may reach lower.
    feet_joints = [joints[joint] for leg in legs for joint in leg.foot]
    soles = [
        mesh.vertices[(mesh.weights * np.isin(mesh.joints, feet_joints)).sum(1) > 0.3] for mesh, _ in parts
    ]
    if sum(map(len, soles)):
        placing[2, 3] = -(np.vstack(soles) @ placing[2, :3]).min()
    else:
        placing[2, 3] = -world.translation[legs[0].foot + legs[1].foot, 2].min()
    local = to_local(parents, Pose(world.translation + placing[:3, 3], world.rotation))
    return Fit(Skeleton(names, parents, local, legs), joints, placing)


def fit_character(fit: Fit, parts: list[ShadedMesh]) -> Character:
    linear = fit.placing[:3, :3]
    materials: dict[Material, int] = {}
    meshes = []
    for (mesh, own), name in zip(parts, distinct([part.mesh.name for part in parts]), strict=True):
        used, face_material = np.unique(mesh.face_material, return_inverse=True)
        numbers = np.array([materials.setdefault(own[index], len(materials)) for index in used])
        meshes.append(
            replace(
                mesh,
                name=name,
                vertices=mesh.vertices @ linear.T + fit.placing[:3, 3],
                normals=None if mesh.normals is None else quaternions.unit(mesh.normals @ linear.T),
                joints=np.searchsorted(fit.joints, mesh.joints) * (mesh.weights > 0),
                face_material=numbers[face_material],
            )
        )
    names = distinct([material.name for material in materials])
    named = tuple(replace(material, name=name) for material, name in zip(materials, names, strict=True))
    height = max(float(mesh.vertices[:, 2].max()) for mesh in meshes)
    return Character(fit.skeleton, tuple(meshes), named, height)


def to_local(parents: Sequence[int] | NDArray, world: Pose) -> Pose:
    """The inverse of `Skeleton.world`."""
    parents = np.asarray(parents)
    rooted = parents[:, None] < 0
    undo = np.where(rooted, quaternions.IDENTITY, quaternions.inverse(world.rotation[..., parents, :]))
    offset = world.translation - np.where(rooted, 0, world.translation[..., parents, :])
    return Pose(quaternions.rotate(undo, offset), quaternions.multiply(undo, world.rotation))


def _body_joints(rig: Rig, parts: list[ShadedMesh]) -> list[int]:
    """The rig without its IK controls, nor the placing nodes above its hips."""
    parents = list(rig.parents)
    weighted = {int(joint) for mesh, _ in parts for joint in np.unique(mesh.joints[mesh.weights > 0])}
    needed = {up for joint in weighted for up in anatomy.lineage(parents, joint)}
    joints: list[int] = []
    for joint, parent in enumerate(parents):
        attached = parent in joints or (parent < 0 and not needed)
        if joint in needed or (attached and not anatomy.is_control(rig.names[joint])):
            joints.append(joint)
    while len(joints) > 1 and joints[0] not in weighted and list(rig.parents[joints]).count(joints[0]) == 1:
        del joints[0]
    return joints or list(range(len(parents)))


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return tuple(taken)


def _unit_length(leg: float, units: float | None, declared: float | None) -> float:
    shortest, longest = POSSIBLE_LEG_M
    if leg < 1e-9:
        raise CrowdforgeError("its legs have no length in the rest pose. Export it again.")
    if units is None and declared is not None and shortest <= leg * declared <= longest:
        return declared
    name = min(UNITS, key=lambda name: abs(np.log(leg * UNITS[name] / ADULT_LEG_M)))
    likely = 0.7 < leg * UNITS[name] / ADULT_LEG_M < 1.3
    if units is None:
        return UNITS[name] if likely else ADULT_LEG_M / leg
    if not shortest <= leg * units <= longest:
        mend = f"Write `units: {name}`, or leave" if likely else "Leave"
        raise CrowdforgeError(
            f"the given `units` make its legs {leg * units:.3g} m long. {mend} the key out."
        )
    return units


def rigid(matrices: NDArray) -> Pose:
    """Positions and turns, without scale, shear or mirroring."""
    linear = matrices[..., :3, :3]
    size = np.linalg.det(linear)
    # A joint may be scaled to nothing to hide what it holds.
    left, _, right = np.linalg.svd(np.where(np.abs(size[..., None, None]) < 1e-30, np.eye(3), linear))
    turns = left @ right
    turns *= np.sign(np.linalg.det(turns))[..., None, None]
    rotation = Rotation.from_matrix(turns.reshape(-1, 3, 3)).as_quat()
    return Pose(matrices[..., :3, 3], rotation.reshape(*linear.shape[:-2], 4))


def turned(world: Pose, turn: NDArray, scale: float) -> Pose:
    return Pose(
        quaternions.rotate(turn, world.translation) * scale, quaternions.multiply(turn, world.rotation)
    )
