"""From a file's rig and meshes to a skeleton and character: upright, in metres and on the floor."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.character import Character
from crowdforge.characters.importing import anatomy, stands
from crowdforge.characters.importing.joint_names import distinct
from crowdforge.characters.importing.performers import Performer
from crowdforge.characters.importing.source import ShadedMesh
from crowdforge.characters.material import Material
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


def weighted_joints(parts: list[ShadedMesh]) -> set[int]:
    return {int(joint) for mesh, _ in parts for joint in np.unique(mesh.joints[mesh.weights > 0])}


def bare_skeleton(figure: Performer, metres: float) -> Skeleton:
    """At rest in the standard stand, since no mesh binds it to its file's rest pose."""
    at, turned = stands.from_motion(figure.skeleton, figure.motion)
    return stands.resting_in(figure.skeleton, Pose(at * metres, turned))


def fit_skeleton(figure: Performer, parts: list[ShadedMesh], metres: float) -> Fit:
    skeleton, joints = figure.skeleton, figure.body.joints
    at, turned = skeleton.world(skeleton.rest)
    placing = np.eye(4)
    placing[:3, :3] = metres * quaternions.matrix(
        anatomy.standing_turn(figure.rig.rest[joints, :3, 3], skeleton.legs)
    )
    placing[:3, 3] = -metres * anatomy.hips(at, skeleton.legs)
    # The floor is under the soles: a cloak or a spear may reach lower.
    feet_joints = [joints[joint] for leg in skeleton.legs for joint in leg.foot]
    soles = [
        mesh.vertices[(mesh.weights * np.isin(mesh.joints, feet_joints)).sum(1) > 0.3] for mesh, _ in parts
    ]
    if sum(map(len, soles)):
        placing[2, 3] = -(np.vstack(soles) @ placing[2, :3]).min()
    else:
        placing[2, 3] = -metres * at[skeleton.legs[0].foot + skeleton.legs[1].foot, 2].min()
    return Fit(stands.resting_in(skeleton, Pose(at * metres + placing[:3, 3], turned)), joints, placing)


def fit_character(fit: Fit, parts: list[ShadedMesh]) -> Character:
    linear = fit.placing[:3, :3]
    materials: dict[Material, int] = {}
    meshes = []
    places = np.zeros(max(fit.joints) + 1, int)
    places[fit.joints] = range(len(fit.joints))
    for (mesh, own), name in zip(parts, distinct([part.mesh.name for part in parts]), strict=True):
        used, face_material = np.unique(mesh.face_material, return_inverse=True)
        numbers = np.array([materials.setdefault(own[index], len(materials)) for index in used])
        meshes.append(
            replace(
                mesh,
                name=name,
                vertices=mesh.vertices @ linear.T + fit.placing[:3, 3],
                normals=None if mesh.normals is None else quaternions.unit(mesh.normals @ linear.T),
                joints=places[mesh.joints * (mesh.weights > 0)] * (mesh.weights > 0),
                face_material=numbers[face_material],
            )
        )
    names = distinct([material.name for material in materials])
    named = tuple(replace(material, name=name) for material, name in zip(materials, names, strict=True))
    height = max(float(mesh.vertices[:, 2].max()) for mesh in meshes)
    return Character(fit.skeleton, tuple(meshes), named, height)


def unit_length(figure: Performer, units: float | None, declared: float | None) -> float:
    """`units` is what the artist says a unit is, in metres, and `declared` what the file says."""
    leg = legs.mean_length(figure.skeleton)
    shortest, longest = POSSIBLE_LEG_M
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
