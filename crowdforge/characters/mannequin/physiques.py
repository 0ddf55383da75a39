"""How each kind of person, and each build, differs from the built-in figure.

All have its legs and pelvis, so its footsteps fit them. A child is therefore modelled taller than the figure,
with a long trunk and a large head, and an agent scales that down.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Character, SkinnedMesh, rest_normals
from crowdforge.characters.mannequin.bones import HEIGHT_M, JOINT, SKELETON
from crowdforge.characters.mannequin.lofting import MATERIALS, Piece, by_height, ramp
from crowdforge.characters.skeleton import Pose, Skeleton

PLACES = SKELETON.world(SKELETON.rest).translation
ARMS = [joint for arm in SKELETON.arms for joint in arm]
LEFT_ARM = PLACES[list(SKELETON.arms[0])][::-1]  # from the wrist up
INFLUENCES = 4
# The face's front, beyond which is only the nose.
FACE_M = 0.104

ByHeight = dict[float, float]


@dataclass(frozen=True)
class Flesh:
    """Factors on the figure's, by its heights."""

    width: ByHeight = field(default_factory=lambda: {0: 1})
    front: ByHeight = field(default_factory=lambda: {0: 1})
    back: ByHeight = field(default_factory=lambda: {0: 1})
    arms: float = 1.0
    bust: float = 0.0  # m

    def on_trunk(self, points: NDArray) -> NDArray:
        """The legs count as trunk. It moves all of space smoothly, so layers of cloth keep their order."""
        x, y, z = points.T
        bust = (
            self.bust * np.exp(-(((z - 1.295) / 0.078) ** 2)) * ramp(np.abs(y), 0.17, 0.07) * ramp(x, 0, 0.09)
        )
        # A leg thickens about its own bone.
        middle = PLACES[JOINT["left_thigh"], 1] * ramp(z, 0.95, 0.6) * np.tanh(y / 0.035)
        depth = np.where(x > 0, by_height(z, self.front), by_height(z, self.back))
        return np.column_stack([x * depth + bust, middle + (y - middle) * by_height(z, self.width), z])

    def on_arms(self, points: NDArray) -> NDArray:
        z, side = points[:, 2], np.sign(points[:, 1])
        x, y = (np.interp(z, LEFT_ARM[:, 2], LEFT_ARM[:, axis]) for axis in (0, 1))
        bone = np.column_stack([x, side * y, z])
        return bone + (points - bone) * by_height(z, {0.9: self.arms**0.5, 1.1: self.arms})[:, None]


# fmt: off
BUILDS = {
    "slim": Flesh(
        width={0.1: 1, 0.4: 0.93, 0.9: 0.94, 1.13: 0.91, 1.42: 0.97, 1.55: 0.95},
        front={0.1: 1, 0.4: 0.93, 1.1: 0.86, 1.42: 0.92, 1.55: 0.97},
        back={0.1: 1, 0.4: 0.93, 1.42: 0.93, 1.55: 1},
        arms=0.9,
    ),
    "average": Flesh(),
    "heavy": Flesh(
        width={0.1: 1, 0.4: 1.12, 0.9: 1.11, 1.1: 1.24, 1.3: 1.12, 1.44: 1.03, 1.55: 1.14},
        front={0.1: 1, 0.4: 1.1, 0.8: 1.2, 0.95: 1.45, 1.08: 1.68, 1.2: 1.52, 1.33: 1.22, 1.55: 1.18},
        back={0.1: 1, 0.4: 1.1, 0.9: 1.16, 1.13: 1.22, 1.42: 1.1, 1.6: 1.08},
        arms=1.16,
    ),
}
# fmt: on


@dataclass(frozen=True, eq=False)
class Physique:
    flesh: Flesh = field(default_factory=Flesh)
    rise: ByHeight = field(default_factory=lambda: {0: 0})  # m, by the figure's heights; none at the hips
    stoop: ByHeight = field(default_factory=lambda: {0: 0})  # m forward, likewise
    wrists: float = 0.0  # m further out, to clear the hips
    head: float = 1.0  # its size
    jaw: float = 1.0  # its width, and the length of the nose
    brow: float = 0.0  # m by which the eyes are lower, under a larger forehead
    chin: float = 0.0  # m by which it is higher

    @cached_property
    def skeleton(self) -> Skeleton:
        places = self._places
        offsets = places - np.vstack([places, np.zeros(3)])[list(SKELETON.parents)]
        return replace(SKELETON, rest=Pose(offsets, SKELETON.rest.rotation))

    @cached_property
    def height(self) -> float:
        return round(float(self._on_head(np.array([[0, 0, HEIGHT_M]]))[0, 2]), 6)

    def fitted(self, name: str, piece: Piece, build: Flesh) -> Character:
        """A part for this body, from one that was made for the figure."""
        points, weights = piece.vertices, piece.weights
        arm, head = weights[:, ARMS].sum(axis=1, keepdims=True), weights[:, [JOINT["head"]]]
        vertices = head * self._on_head(points)
        if head.min() < 1:
            vertices += (1 - arm - head) * self._posed(self.flesh.on_trunk(build.on_trunk(points)))
        if arm.any():
            moves = weights[:, ARMS] @ (self._places - PLACES)[ARMS]
            vertices += arm * self.flesh.on_arms(build.on_arms(points)) + moves
        joints = np.argsort(-weights, axis=1)[:, : min((weights > 0).sum(axis=1).max(), INFLUENCES)]
        shares = np.take_along_axis(weights, joints, axis=1)
        joints = np.where(shares > 0, joints, joints[:, :1])
        used, material = np.unique(piece.material, return_inverse=True)
        mesh = SkinnedMesh(name, vertices, piece.faces, joints, shares / shares.sum(1)[:, None], material)
        materials = tuple(list(MATERIALS.values())[number] for number in used)
        return Character(self.skeleton, (replace(mesh, normals=rest_normals(mesh)),), materials, self.height)

    @cached_property
    def _places(self) -> NDArray:
        places = self._posed(PLACES)
        for (shoulder, elbow, wrist), side in zip(SKELETON.arms, (1, -1), strict=True):
            move = self._posed(self.flesh.on_trunk(PLACES[[shoulder]]))[0] - PLACES[shoulder]
            outward = [move[1], (move[1] + side * self.wrists) / 2, side * self.wrists]
            places[[shoulder, elbow, wrist]] = PLACES[[shoulder, elbow, wrist]] + [
                (move[0], y, move[2]) for y in outward
            ]
        return places

    def _posed(self, points: NDArray) -> NDArray:
        z = points[:, 2]
        return points + np.column_stack([by_height(z, self.stoop), 0 * z, by_height(z, self.rise)])

    def _on_head(self, points: NDArray) -> NDArray:
        x, y, z = points.T
        on_face = ramp(np.abs(y), 0.03, 0.02) * (z < 1.69)
        x = x - (1 - self.jaw) * 2.5 * np.maximum(x - FACE_M, 0) * on_face
        y = y * by_height(z, {1.5: 1, 1.57: self.jaw, 1.68: 1})
        z = z + by_height(z, {1.5: 0, 1.56: self.chin, 1.68: -self.brow, 1.79: 0})
        return self._places[JOINT["head"]] + self.head * (np.column_stack([x, y, z]) - PLACES[JOINT["head"]])


# fmt: off
_WOMAN = Flesh(
    width={0.05: 0.88, 0.4: 0.96, 0.7: 1.05, 0.94: 1.05, 1.13: 0.85, 1.3: 0.88, 1.55: 0.84},
    front={0.05: 0.92, 0.7: 1, 1.0: 0.94, 1.15: 0.86, 1.4: 0.86, 1.55: 0.9},
    back={0.05: 0.95, 0.7: 1, 0.92: 1.08, 1.13: 0.86, 1.4: 0.86, 1.55: 0.9},
    arms=0.84,
    bust=0.034,
)
_OLD_WOMAN = Flesh(
    width={0.05: 0.92, 0.4: 0.98, 0.92: 1.07, 1.13: 1.02, 1.3: 0.96, 1.46: 0.88, 1.55: 0.9},
    front={0.05: 0.92, 0.7: 1, 1.05: 1.1, 1.24: 1.14, 1.4: 0.86, 1.55: 0.9},
    back={0.05: 0.95, 0.92: 1.06, 1.13: 1, 1.4: 1.05, 1.55: 1},
    arms=0.9,
    bust=0.022,
)
_OLD_MAN = Flesh(
    width={0.1: 1, 0.6: 0.95, 1.1: 1.05, 1.44: 0.95},
    front={0.1: 1, 0.7: 0.96, 1.08: 1.16, 1.35: 0.94, 1.55: 1},
    back={0.1: 1, 0.9: 0.94, 1.4: 1.08, 1.55: 1},
    arms=0.94,
)
_CHILD = Flesh(
    width={0.05: 1, 0.3: 1.08, 0.5: 1.04, 0.92: 0.96, 1.13: 1.04, 1.3: 0.97, 1.46: 0.9, 1.55: 1.08},
    front={0.05: 1, 0.92: 1.04, 1.1: 1.16, 1.35: 0.96, 1.55: 1.1},
    back={0.05: 1, 0.92: 0.98, 1.4: 0.95, 1.55: 1.1},
    arms=0.98,
)
_STOOP = {1.0: 0, 1.2: 0.012, 1.35: 0.034, 1.47: 0.066, 1.61: 0.118}
_SHORTER_NECK, _LONGER_TRUNK = {1.45: 0.0, 1.61: -0.012}, {1.0: 0, 1.45: 0.05, 1.61: 0.035}
_SHRUNK = {1.0: 0, 1.45: -0.028, 1.61: -0.058}

FIGURE = Physique()
PHYSIQUES = {
    "woman": Physique(_WOMAN, _SHORTER_NECK, wrists=0.018, head=1.05, jaw=0.9, brow=0.004, chin=0.008),
    "man": Physique(wrists=0.016),
    "child": Physique(_CHILD, _LONGER_TRUNK, head=1.42, jaw=0.94, brow=0.01, chin=0.014),
    "old_woman": Physique(_OLD_WOMAN, _SHRUNK, _STOOP, wrists=0.036, head=1.05, jaw=0.96, chin=0.007),
    "old_man": Physique(_OLD_MAN, _SHRUNK, _STOOP, wrists=0.018, head=1.01),
}
# fmt: on
