"""Joints and poses.

Character space is in metres: the figure stands on z = 0 over the origin and faces +X, with +Y to its left.
Joints are rigid, so a source file's scale is baked into translations and vertices. J counts joints.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters import quaternions

Joints = Mapping[str, tuple[str | None, tuple[float, float, float]]]  # name: parent, and place at rest


class Pose(NamedTuple):
    """One pose or many: any axes may come before J. Each joint is relative to its parent unless said."""

    translation: NDArray  # … × J × 3
    rotation: NDArray  # … × J × 4, as x, y, z, w

    def take(self, index: NDArray | slice | int | tuple) -> "Pose":
        """Some of many poses, picked along the first axes."""
        return Pose(self.translation[index], self.rotation[index])

    def mix(self, other: "Pose", share: ArrayLike) -> "Pose":
        """Part of the way to `other`, with one share for each pose."""
        share = np.asarray(share)[..., None]
        return Pose(
            self.translation + share[..., None] * (other.translation - self.translation),
            quaternions.mix(self.rotation, other.rotation, share),
        )

    def mean(self) -> "Pose":
        """Of poses that follow one another along the first axis."""
        rotation = quaternions.unit(quaternions.continuous(self.rotation).mean(axis=0))
        return Pose(self.translation.mean(axis=0), rotation)

    def matrices(self) -> NDArray:
        """… × J × 4 × 4, for column vectors. USD and Maya want the transpose."""
        matrices = np.zeros((*self.translation.shape[:-1], 4, 4))
        matrices[..., :3, :3] = quaternions.matrix(self.rotation)
        matrices[..., :3, 3] = self.translation
        matrices[..., 3, 3] = 1
        return matrices


class Leg(NamedTuple):
    """Joint indices. Each of hip, knee and ankle descends from the last, perhaps through twist joints."""

    hip: int
    knee: int
    ankle: int
    toes: tuple[int, ...] = ()  # joints below the ankle

    @property
    def foot(self) -> list[int]:
        return [self.ankle, *self.toes]


class Arm(NamedTuple):
    """Joint indices. Each descends from the last, perhaps through twist joints."""

    shoulder: int
    elbow: int
    wrist: int


@dataclass(frozen=True, eq=False)
class Skeleton:
    names: tuple[str, ...]  # J, distinct; any text
    parents: tuple[int, ...]  # J; a parent comes before its children, and a root has -1
    rest: Pose  # the pose that meshes are modelled in, which is the bind pose
    legs: tuple[Leg, ...]  # left and right; none for a model that does not walk
    arms: tuple[Arm, ...] = ()  # left and right, or none
    neck: tuple[int, ...] = ()  # from the chest, which the arms hang from, up to the head; or none

    @classmethod
    def of(cls, joints: Joints) -> "Skeleton":
        """With no legs, and every joint's axes along the character's. Places are in character space."""
        names = tuple(joints)
        parents = tuple(names.index(parent) if parent else -1 for parent, _ in joints.values())
        places = np.array([place for _, place in joints.values()], float)
        offsets = places - np.vstack([places, np.zeros(3)])[list(parents)]
        return cls(names, parents, Pose(offsets, np.tile(quaternions.IDENTITY, (len(names), 1))), ())

    @property
    def roots(self) -> NDArray:
        """J, true for a joint that has no parent."""
        return np.array(self.parents) < 0

    def world(self, pose: Pose) -> Pose:
        """The same poses with every joint relative to the character instead of its parent."""
        return self.located(pose, range(len(self.parents)))

    def located(self, pose: Pose, joints: ArrayLike) -> Pose:
        """Just these joints, in place of J and in any shape, relative to the character."""
        wanted, found = np.asarray(joints), dict[int, Pose]()
        lineage = set(wanted.ravel().tolist())
        for joint in reversed(range(len(self.parents))):
            if joint in lineage:
                lineage.add(self.parents[joint])
        for joint in sorted(lineage - {-1}):
            at, turned = (np.asarray(part[..., joint, :], float) for part in pose)
            if above := found.get(self.parents[joint]):
                at = above.translation + quaternions.rotate(above.rotation, at)
                turned = quaternions.multiply(above.rotation, turned)
            found[joint] = Pose(at, turned)
        parts = zip(*(found[joint] for joint in wanted.ravel("F").tolist()), strict=True)
        stacked = (quaternions.stacked(np.broadcast_arrays(*each), -2) for each in parts)
        return Pose(
            *(each.reshape(*each.shape[:-2], *wanted.shape, each.shape[-1], order="F") for each in stacked)
        )
