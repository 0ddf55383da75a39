"""The built-in figure's skin, lofted through cross-sections. The left limbs are mirrored to make the right.

Each table row is a section. Its last column says which joints move it: one name, or two that share it.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import ZONES, Character, SkinnedMesh
from crowdforge.characters.mannequin.bones import HEIGHT_M, JOINT, SIDES, SKELETON, TRUNK
from crowdforge.characters.material import Material

MATERIALS = (
    Material("top", (0.06, 0.13, 0.3), roughness=0.9, zone="top"),
    Material("bottom", (0.05, 0.05, 0.06), roughness=0.9, zone="bottom"),
    Material("skin", (0.56, 0.3, 0.17), roughness=0.6, zone="skin"),
    Material("hair", (0.03, 0.017, 0.01), roughness=0.7, zone="hair"),
    Material("shoes", (0.02, 0.015, 0.012), roughness=0.5, zone="shoes"),
)

# fmt: off
TORSO = [
    # z     back    front  half width  zone below   joints
    (0.905, -0.126, 0.090, 0.176, "bottom", "pelvis"),
    (0.990, -0.118, 0.098, 0.163, "bottom", "pelvis"),
    (0.980, -0.128, 0.108, 0.173, "top", "pelvis"),
    (1.040, -0.112, 0.108, 0.160, "top", "pelvis pelvis spine"),
    (1.120, -0.096, 0.108, 0.146, "top", "spine"),
    (1.215, -0.108, 0.116, 0.153, "top", "spine chest"),
    (1.325, -0.126, 0.126, 0.164, "top", "chest"),
    (1.405, -0.126, 0.108, 0.170, "top", "chest"),
    (1.480, -0.100, 0.064, 0.160, "top", "chest"),
    (1.508, -0.088, 0.052, 0.100, "top", "chest"),
    (1.528, -0.076, 0.052, 0.064, "top", "chest neck"),
]
ARMHOLE_ROW = 7
NECK = [
    (1.500, -0.066, 0.040, 0.054, "skin", "chest"),
    (1.550, -0.060, 0.046, 0.051, "skin", "neck"),
    (1.620, -0.056, 0.058, 0.052, "skin", "head"),
]
HEAD = [
    (1.566,  0.030, 0.088, 0.026, "skin", "head"),
    (1.584, -0.020, 0.103, 0.052, "skin", "head"),
    (1.618, -0.060, 0.107, 0.067, "skin", "head"),
    (1.652, -0.080, 0.108, 0.074, "skin", "head"),
    (1.686, -0.088, 0.102, 0.077, "skin", "head"),
    (1.712, -0.090, 0.107, 0.077, "skin", "head"),
    (1.760, -0.070, 0.090, 0.062, "skin", "head"),
]
HAIR = [
    # z at the nape, ear and brow; back, front, half width
    ((1.620, 1.690, 1.745), -0.058, 0.092, 0.072),
    ((1.622, 1.690, 1.746), -0.078, 0.108, 0.082),
    ((1.685, 1.725, 1.764), -0.102, 0.108, 0.085),
    ((1.745, 1.762, 1.783), -0.097, 0.088, 0.074),
    ((1.783, 1.788, 1.795), -0.060, 0.052, 0.046),
]
NOSE = [(0.103, 0.0, 1.695), (0.098, 0.018, 1.643), (0.128, 0.0, 1.648), (0.098, -0.018, 1.643)]
LEG = [
    # z     back    front  y      half width
    (0.815, -0.102, 0.088, 0.094, 0.086, "bottom", "thigh thigh thigh pelvis"),
    (0.700, -0.082, 0.086, 0.094, 0.079, "bottom", "thigh"),
    (0.570, -0.060, 0.070, 0.091, 0.063, "bottom", "thigh"),
    (0.505, -0.056, 0.068, 0.090, 0.058, "bottom", "thigh shin"),
    (0.445, -0.064, 0.056, 0.090, 0.057, "bottom", "shin"),
    (0.350, -0.074, 0.050, 0.091, 0.058, "bottom", "shin"),
    (0.200, -0.054, 0.045, 0.090, 0.046, "bottom", "shin"),
    (0.090, -0.050, 0.050, 0.090, 0.044, "bottom", "shin shin foot"),
]
ARM = [
    # x      y      z      half depth, half width, tilt from hanging
    (-0.012, 0.186, 1.400, 0.066, 0.066, 74, "top", "upper_arm chest"),
    (-0.012, 0.202, 1.375, 0.061, 0.058, 50, "top", "upper_arm upper_arm upper_arm chest"),
    (-0.012, 0.210, 1.338, 0.057, 0.049, 26, "top", "upper_arm"),
    (-0.012, 0.218, 1.275, 0.052, 0.045, 10, "top", "upper_arm"),
    (-0.014, 0.229, 1.200, 0.045, 0.042, 8, "top", "upper_arm"),
    (-0.017, 0.235, 1.155, 0.045, 0.041, 7, "top", "upper_arm forearm"),
    (-0.012, 0.241, 1.100, 0.045, 0.042, 6, "top", "forearm"),
    (-0.007, 0.258, 0.940, 0.034, 0.031, 6, "top", "forearm"),
    (-0.007, 0.258, 0.938, 0.027, 0.021, 6, "top", "forearm"),
    (-0.005, 0.262, 0.900, 0.028, 0.019, 4, "skin", "forearm hand"),
    ( 0.002, 0.266, 0.855, 0.041, 0.019, 0, "skin", "hand"),
    ( 0.001, 0.264, 0.808, 0.039, 0.016, -10, "skin", "hand"),
    ( 0.003, 0.246, 0.764, 0.028, 0.011, -35, "skin", "hand"),
]
THUMB = [
    (0.022, 0.258, 0.880, 0.016, 0.014, 0, "skin", "hand"),
    (0.043, 0.247, 0.842, 0.013, 0.012, -10, "skin", "hand"),
    (0.047, 0.240, 0.810, 0.009, 0.009, -10, "skin", "hand"),
]
SHOE = [
    # x     sole   top    half width
    (-0.068, 0.008, 0.070, 0.022, "foot"),
    (-0.050, 0.000, 0.110, 0.038, "foot"),
    ( 0.025, 0.000, 0.115, 0.043, "foot"),
    ( 0.080, 0.000, 0.078, 0.048, "foot"),
    ( 0.135, 0.000, 0.054, 0.051, "foot toe"),
    ( 0.180, 0.002, 0.044, 0.042, "toe"),
    ( 0.206, 0.009, 0.032, 0.022, "toe"),
]
# fmt: on


class Loft:
    """Collects vertices and faces. Rings run anticlockwise seen from above, starting at the front."""

    def __init__(self) -> None:
        self.vertices: list[NDArray] = []
        self.weights: list[NDArray] = []
        self.faces: list[tuple[int, ...]] = []
        self.zones: list[int] = []
        self.side = "left"

    def ring(self, points: NDArray, joints: str) -> NDArray:
        """Add points, given as for the left side, and return their indices."""
        names = [name if name in TRUNK else f"{self.side}_{name}" for name in joints.split()]
        weights = np.bincount([JOINT[name] for name in names], minlength=len(JOINT)) / len(names)
        self.vertices.extend(points * [1, SIDES[self.side], 1])
        self.weights.extend([weights] * len(points))
        return np.arange(len(self.vertices) - len(points), len(self.vertices))

    def face(self, corners: tuple[int, ...], zone: str) -> None:
        corners = corners[:: SIDES[self.side]]
        for second in range(1, len(corners) - 1):
            self.faces.append((corners[0], corners[second], corners[second + 1]))
            self.zones.append(ZONES.index(zone))

    def band(self, lower: NDArray, upper: NDArray, zone: str, skip: tuple[int, ...] = ()) -> None:
        for here in range(len(lower)):
            if here not in skip:
                after = (here + 1) % len(lower)
                self.face((lower[here], lower[after], upper[after], upper[here]), zone)

    def cap(self, ring: NDArray, zone: str, bulge: tuple[float, float, float]) -> None:
        """Close a ring that runs anticlockwise seen from outside."""
        self.vertices.append(np.mean([self.vertices[index] for index in ring], axis=0) + bulge)
        self.weights.append(self.weights[ring[0]])
        for here, after in zip(ring, np.roll(ring, -1), strict=True):
            self.face((here, after, len(self.vertices) - 1), zone)

    def mesh(self) -> SkinnedMesh:
        # The vertex in the middle of each armhole belongs to no face.
        used, faces = np.unique(self.faces, return_inverse=True)
        weights = np.array(self.weights)[used]
        joints = np.argsort(-weights, axis=1, kind="stable")[:, : (weights > 0).sum(axis=1).max()]
        weights = np.take_along_axis(weights, joints, axis=1)
        return SkinnedMesh(
            "body", np.array(self.vertices)[used], faces, joints, weights, np.array(self.zones)
        )


def body() -> Character:
    loft = Loft()
    torso = _column(loft, TORSO, 16, squareness=2.5, armholes=True)
    loft.cap(torso[-1], "top", (0, 0, -0.01))
    _head(loft)
    crotch = loft.ring(np.array([[-0.01, 0.0, 0.845]]), "pelvis")
    for side, sign in SIDES.items():
        loft.side = side
        own = torso[:, (sign * np.arange(16)) % 16]
        _leg(loft, np.concatenate([own[0, :9], crotch]))
        _arm(loft, own[ARMHOLE_ROW - 1 : ARMHOLE_ROW + 2, 3:6])
        _shoe(loft)
    return Character(SKELETON, (loft.mesh(),), MATERIALS, HEIGHT_M)


def _oval(angles: NDArray, squareness: float = 2.0) -> tuple[NDArray, NDArray]:
    cos, sin = np.cos(angles), np.sin(angles)
    radius = (np.abs(cos) ** squareness + np.abs(sin) ** squareness) ** (-1 / squareness)
    return radius * cos, radius * sin


def _around(count: int) -> NDArray:
    return 2 * np.pi * np.arange(count) / count


def _section(
    oval: tuple[NDArray, NDArray],
    z: float | NDArray,
    back: float,
    front: float,
    half_width: float,
    y: float = 0,
) -> NDArray:
    x = (front + back) / 2 + (front - back) / 2 * oval[0]
    return np.column_stack(np.broadcast_arrays(x, y + half_width * oval[1], z))


def _column(
    loft: Loft, rows: list, count: int, *, squareness: float = 2.0, armholes: bool = False
) -> NDArray:
    oval = _oval(_around(count), squareness)
    rings = np.array([loft.ring(_section(oval, *row[:4]), row[-1]) for row in rows])
    for row in range(1, len(rows)):
        open_sides = armholes and row in (ARMHOLE_ROW, ARMHOLE_ROW + 1)
        loft.band(rings[row - 1], rings[row], rows[row][4], (3, 4, 11, 12) if open_sides else ())
    return rings


def _head(loft: Loft) -> None:
    _column(loft, NECK, 8)
    loft.cap(_column(loft, HEAD, 12, squareness=2.2)[0][::-1], "skin", (0, 0, -0.003))
    bridge, left, tip, right = loft.ring(np.array(NOSE), "head")
    for corners in ((bridge, tip, left), (bridge, right, tip), (tip, right, left)):
        loft.face(corners, "skin")
    oval = _oval(_around(12), 2.2)
    rings = [
        loft.ring(_section(oval, np.interp(oval[0], (-0.8, 0.2, 0.8), heights), *size), "head")
        for heights, *size in HAIR
    ]
    for lower, upper in pairwise(rings):
        loft.band(lower, upper, "hair")
    crown = np.mean([loft.vertices[index][2] for index in rings[-1]])
    loft.cap(rings[-1], "hair", (0, 0, HEIGHT_M - crown))


def _leg(loft: Loft, upper: NDArray) -> None:
    """`upper` is half of the torso's lowest ring, from the front round to the back, and then the crotch."""
    oval = _oval(_around(10) - 0.3 * np.pi)
    for z, back, front, y, half_width, zone, joints in LEG:
        lower = loft.ring(_section(oval, z, back, front, half_width, y), joints)
        loft.band(lower, upper, zone)
        upper = lower
    loft.cap(upper[::-1], "bottom", (0, 0, 0))


def _arm(loft: Loft, armhole: NDArray) -> None:
    """`armhole` is 3 × 3 vertices of the torso's side: bottom to top, and front to back."""
    rim = armhole[[1, 2, 2, 2, 1, 0, 0, 0], [0, 0, 1, 2, 2, 2, 1, 0]]
    _limb(loft, ARM, rim)
    _limb(loft, THUMB[1:], loft.ring(_limb_section(THUMB[0], 5), "hand"))


def _limb(loft: Loft, rows: list, upper: NDArray) -> None:
    for row in rows:
        lower = loft.ring(_limb_section(row, len(upper)), row[-1])
        loft.band(lower, upper, row[-2])
        upper = lower
    loft.cap(upper[::-1], "skin", (0, 0, -0.006))


def _limb_section(row: tuple, count: int) -> NDArray:
    x, y, z, half_depth, half_width, tilt = row[:6]
    forward, outward = _oval(_around(count))
    across = half_width * np.array([0, np.cos(np.radians(tilt)), np.sin(np.radians(tilt))])
    return np.array([x, y, z]) + np.outer(forward, [half_depth, 0, 0]) + np.outer(outward, across)


def _shoe(loft: Loft) -> None:
    # A flat sole and a rounded top, anticlockwise seen from the toe.
    across = np.array([-0.9, 0.9, 1.0, 0.7, 0.0, -0.7, -1.0])
    up = np.array([0.0, 0.0, 0.3, 0.8, 1.0, 0.8, 0.3])
    rings = [
        loft.ring(
            np.column_stack([np.full(7, x), 0.09 + half_width * across, sole + (top - sole) * up]), joints
        )
        for x, sole, top, half_width, joints in SHOE
    ]
    for behind, ahead in pairwise(rings):
        loft.band(behind, ahead, "shoes")
    loft.cap(rings[0][::-1], "shoes", (-0.004, 0, 0))
    loft.cap(rings[-1], "shoes", (0.005, 0, 0))
