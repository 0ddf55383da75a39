"""The pose that a hero's skins were bound in. Maya's Go to Bind Pose, and its FBX export, read it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.quaternions import IDENTITY
from crowdforge.characters.skeleton import Skeleton
from crowdforge.exporters.maya.ascii import MayaFile, numbers


def write_bind_pose(
    file: MayaFile, agent: str, place: NDArray, skeleton: Skeleton, joints: list[str], orders: Sequence[int]
) -> str:
    """The agent stood at `place`, with its joints at rest. As in Maya, all that is above them belongs too."""
    above = file.lineage(agent)
    pose, first = file.node("dagPose", f"{agent}_bindPose"), len(above)
    for index, node in enumerate(above):
        world = np.eye(4)
        world[3, :3] = place * (node == agent)
        file.set(f"wm[{index}]", world, "matrix")
        _set_local(file, index, world[3, :3], IDENTITY, 0)
        file.set(f"g[{index}]", True)
    for joint, (name, order) in enumerate(zip(joints, orders, strict=True)):
        file.connect(f"{name}.bps", f"{pose}.wm[{first + joint}]")
        _set_local(
            file, first + joint, skeleton.rest.translation[joint], skeleton.rest.rotation[joint], order
        )
    parents = [*range(-1, first - 1), *(first + parent for parent in skeleton.parents)]
    for index, (node, parent) in enumerate(zip([*above, *joints], parents, strict=True)):
        file.connect(f"{node}.msg", f"{pose}.m[{index}]")
        file.connect(f"{pose}.m[{parent}]" if parent >= 0 else f"{pose}.w", f"{pose}.p[{index}]")
    file.set("bp", True)
    return pose


def _set_local(file: MayaFile, index: int, translation: NDArray, orient: ArrayLike, order: int) -> None:
    """Scale, rotation and its order, translation, shear and pivots, axis, orient, and the parent's scale."""
    ones, zeros = np.ones(3), np.zeros(3)
    values = np.hstack([ones, zeros, order, translation, *[zeros] * 5, IDENTITY, orient, ones])
    file.set_data(f"xm[{index}]", f'"xform" {numbers(values.round(9))} yes', "matrix")
