"""The shape of an unknown skeleton: its tree, its limbs, which way is up, and which way it faces."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters import quaternions
from crowdforge.characters.skeleton import Leg, Pose

Limb = tuple[int, int, int]

AXES = np.vstack([np.eye(3), -np.eye(3)])
# A run of twist joints counts as one bone while its path is at most this much longer than its chord.
STRAIGHT = 1.005
# Another joint that would do this nearly as well for a knee or an elbow leaves the limb in doubt.
RIVAL = 0.8
# In legs: an arm sets out this far aside and above the hips, and nothing lies this far under the ankles.
ASIDE, ABOVE, UNDERFOOT = 0.08, 0.25, 0.8


def lineage(parents: Sequence[int], joint: int) -> list[int]:
    """The joints from a root down to this one."""
    line = [joint]
    while parents[line[0]] >= 0:
        line.insert(0, int(parents[line[0]]))
    return line


def below(parents: Sequence[int], joint: int) -> list[int]:
    """A joint and all its descendants, parents first."""
    children: dict[int, list[int]] = {}
    for child, parent in enumerate(parents):
        children.setdefault(parent, []).append(child)
    family = [joint]
    for member in family:
        family += children.get(member, [])
    return family


def fork(parents: Sequence[int], one: int, other: int) -> int:
    """The lowest joint that both hang from, or -1."""
    shared = set(lineage(parents, other))
    return next((joint for joint in reversed(lineage(parents, one)) if joint in shared), -1)


def three(limb: Sequence[Any]) -> Limb:
    """The joints of a leg or an arm, without any toes."""
    return limb[0], limb[1], limb[2]


def find_arm(
    parents: Sequence[int], free: Sequence[int], points: NDArray, sign: int, known: Sequence[int | None]
) -> Limb | None:
    """The longest limb among the `free` joints on one side, in `centred` points that are in legs."""
    mean = points.mean(0)
    aside = (sign * mean[:, 1] > ASIDE) & (mean[:, 2] > ABOVE)
    uppers = [parents[joint] for joint in free]
    chains = set()
    for end in set(free) - set(uppers):
        if aside[line := lineage(parents, end)].any():
            line = line[int(np.argmax(aside[line])) :]
            # Fingers part at the hand.
            hands = [n for n, joint in enumerate(line) if n > 1 and uppers.count(joint) > 2]
            chains.add(tuple(line[: hands[0] + 1] if hands else line))
    found = [arm for chain in sorted(chains) if (arm := limb(list(chain), points, known))]
    return max(
        found, key=lambda arm: np.linalg.norm(np.diff(mean[list(arm)], axis=0), axis=1).sum(), default=None
    )


def may_have_arms(at: NDArray, legs: Sequence[Leg]) -> bool:
    """Whether an upright pose that faces +X has joints well out to both sides of its trunk."""
    _, left, up = (at - hips(at, legs)).T / leg_length(at, legs)
    return all(np.count_nonzero((sign * left > 2 * ASIDE) & (up > 0)) > 1 for sign in (1, -1))


def limb(chain: list[int], points: NDArray, known: Sequence[int | None]) -> Limb | None:
    """The ends of a chain's two long, straight and similar bones, with any of them that are `known`."""
    points = points[:, chain]
    path = np.cumsum(np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=-1), axis=1)

    @cache
    def bone(start: int, end: int) -> float:
        chord = np.linalg.norm(points[:, end] - points[:, start], axis=-1)
        straight = (path[:, end] - path[:, start] <= STRAIGHT * chord).all()
        return round(chord.mean() / path.max(), 4) if straight and chord.all() else 0.0

    def merit(top: int, middle: int, end: int) -> float:
        shorter, longer = sorted([bone(top, middle), bone(middle, end)])
        return shorter**3 * longer

    merits = {
        triple: merit(*triple)
        for triple in combinations(range(len(chain)), 3)
        if all(joint in (None, chain[place]) for joint, place in zip(known, triple, strict=True))
    }
    # Of joints that coincide, the later swings the limb: the earlier only carries an offset.
    best = max(merits, key=lambda triple: (merits[triple], triple[0]), default=None)
    if not best or not merits[best]:
        return None
    apart = np.abs(path[0] - path[0, best[1]]) > 0.1 * (path[0, best[2]] - path[0, best[0]])
    if any(apart[middle] and value > RIVAL * merits[best] for (_, middle, _), value in merits.items()):
        return None
    return chain[best[0]], chain[best[1]], chain[best[2]]


def nearest_bone(at: NDArray, bones: Sequence[tuple[int, int]], point: NDArray) -> int:
    """The joint at the start of the bone that passes nearest. Among equals, the first that is listed."""
    start, end = at[np.array(bones).T]
    share = np.vecdot(point - start, end - start) / np.maximum(np.vecdot(end - start, end - start), 1e-12)
    gaps = np.linalg.norm(start + np.clip(share, 0, 1)[:, None] * (end - start) - point, axis=1)
    return bones[int(np.argmin(gaps.round(6)))][0]


def leg_length(points: NDArray, legs: Sequence[Leg]) -> float:
    bones = [points[..., a, :] - points[..., b, :] for leg in legs for a, b in pairwise(leg[:3])]
    return float(np.linalg.norm(bones, axis=-1).sum(0).mean() / 2)


def hips(points: NDArray, legs: Sequence[Leg]) -> NDArray:
    """The point midway between the hip joints."""
    return (points[..., legs[0].hip, :] + points[..., legs[1].hip, :]) / 2


def upright(points: NDArray, legs: Sequence[Leg]) -> NDArray:
    """The turn that brings the file's up axis, which is the one that the legs hang along, to +Z."""
    rise = hips(points, legs) - (points[..., legs[0].ankle, :] + points[..., legs[1].ankle, :]) / 2
    up = AXES[np.argmax(AXES @ rise.reshape(-1, 3).mean(0))]
    return quaternions.about(quaternions.X, np.pi) if up[2] < 0 else quaternions.between(up, quaternions.Z)


def facing(points: NDArray, legs: Sequence[Leg]) -> NDArray:
    """Radians anticlockwise from +X that the hips of an upright figure face."""
    left = points[..., legs[0].hip, :] - points[..., legs[1].hip, :]
    return np.arctan2(-left[..., 0], left[..., 1])


def standing_turn(points: NDArray, legs: Sequence[Leg]) -> NDArray:
    """The turn that stands one pose up and faces it along +X."""
    turn = upright(points, legs)
    angle = facing(quaternions.rotate(turn, points), legs)
    return quaternions.multiply(quaternions.about(quaternions.Z, -angle), turn)


def centred(points: NDArray, legs: Sequence[Leg]) -> NDArray:
    """F × J × 3, upright, with the hips at the origin and facing +X in every frame."""
    points = quaternions.rotate(upright(points, legs), points)
    undo = quaternions.about(quaternions.Z, -facing(points, legs))[:, None]
    return quaternions.rotate(undo, points - hips(points, legs)[:, None])


def lowest_limbs(parents: Sequence[int], points: NDArray) -> list[int]:
    """The two last joints that hang farthest, along any axis, from where their limbs part."""
    heights = points.mean(0) @ AXES.T
    lines = {end: lineage(parents, end) for end in range(len(parents)) if end not in parents}
    best, ends = 0.0, []
    for one, other in combinations(lines, 2):
        shared = len(set(lines[one]) & set(lines[other]))
        if shared and min(len(lines[one]), len(lines[other])) - shared >= 3:
            tops = [heights[lines[end][shared:]].max(0) - heights[end] for end in (one, other)]
            if (drop := np.minimum(*tops).max()) > best:
                best, ends = drop, [one, other]
    return ends


def bear_weight(points: NDArray, legs: Sequence[Leg]) -> bool:
    """Whether two limbs hang side by side with nothing far below them, as legs do and arms do not."""
    mean = centred(points, legs).mean(0) / leg_length(points, legs)
    ankles = mean[[leg.ankle for leg in legs], 2]
    return bool(ankles.max() < -0.5 and mean[:, 2].min() > ankles.min() - UNDERFOOT)


def leftness(points: NDArray, legs: Sequence[Leg]) -> int:
    """1 if the first leg is the left, -1 if it is the right, or 0. Knees and toes point forwards."""
    forward = centred(points, legs)[..., 0].mean(0) / leg_length(points, legs)
    ahead = sum(
        forward[leg.knee]
        - (forward[leg.hip] + forward[leg.ankle]) / 2
        + forward[leg.foot[-1]]
        - forward[leg.ankle]
        for leg in legs
    )
    return int(np.sign(ahead)) if abs(ahead) > 0.01 else 0


def to_local(parents: Sequence[int] | NDArray, world: Pose) -> Pose:
    """The inverse of `Skeleton.world`."""
    parents = np.asarray(parents)
    rooted = parents[:, None] < 0
    undo = np.where(rooted, quaternions.IDENTITY, quaternions.inverse(world.rotation[..., parents, :]))
    offset = world.translation - np.where(rooted, 0, world.translation[..., parents, :])
    return Pose(quaternions.rotate(undo, offset), quaternions.multiply(undo, world.rotation))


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


def turned(world: Pose, turn: NDArray) -> Pose:
    return Pose(quaternions.rotate(turn, world.translation), quaternions.multiply(turn, world.rotation))
