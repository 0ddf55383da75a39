"""Finding the legs of an unknown skeleton, which way is up, and which way it faces."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.skeleton import Leg
from crowdforge.errors import CrowdforgeError, suggest

Limb = tuple[int, int, int]

AXES = np.vstack([np.eye(3), -np.eye(3)])
CONTROLS = {"ik", "control", "ctrl", "pole", "target", "mch"}
# A run of twist joints counts as one bone while its path is at most this much longer than its chord.
STRAIGHT = 1.005


def words(name: str) -> set[str]:
    """The words of "mixamorig:LeftToeBase" are left, toe and base."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.rpartition(":")[2])}


def is_control(name: str) -> bool:
    return bool(words(name) & CONTROLS)


def lineage(parents: Sequence[int], joint: int) -> list[int]:
    """The joints from a root down to this one."""
    line = [joint]
    while parents[line[0]] >= 0:
        line.insert(0, int(parents[line[0]]))
    return line


def below(parents: Sequence[int], joint: int) -> list[int]:
    """A joint and all its descendants."""
    family = [joint]
    for other in range(joint + 1, len(parents)):
        if parents[other] in family:
            family.append(other)
    return family


def fork(parents: Sequence[int], one: int, other: int) -> int:
    """The lowest joint that both hang from, or -1."""
    return max(set(lineage(parents, one)) & set(lineage(parents, other)), default=-1)


def find_legs(
    names: Sequence[str], parents: Sequence[int], points: NDArray, feet: Sequence[str] | None
) -> tuple[Leg, Leg]:
    """The left and right leg, from names where they tell and else from `points`, F × J × 3."""
    points = points[:: 1 + len(points) // 100]
    for name in feet or ():
        if name not in names:
            raise CrowdforgeError(f'has no joint named "{name}". {suggest(name, names)}')
    ankles = [names.index(name) for name in feet] if feet else _named_ankles(names, parents)
    ends = ankles or _lowest_limbs(parents, points)
    if not ends or (pelvis := fork(parents, *ends)) < 0:
        raise _legless()
    chains = [[joint for joint in lineage(parents, end) if joint > pelvis] for end in ends]
    limbs = [limb(chain, points, whole=bool(ankles)) for chain in chains]
    if not (limbs[0] and limbs[1]):
        raise _legless()
    one, other = (Leg(*joints, tuple(below(parents, joints[2])[1:])) for joints in (limbs[0], limbs[1]))
    return (one, other) if ankles or _is_left_first(points, (one, other)) else (other, one)


def find_arms(parents: Sequence[int], legs: Sequence[Leg], points: NDArray) -> list[Limb]:
    """The left and right shoulder, elbow and wrist of a figure in character space, or nothing."""
    mean = points.mean(0)
    _, left, up = (mean - hips(mean, legs)).T / leg_length(mean, legs)
    arms = []
    for sign in (1, -1):
        chains = [lineage(parents, end) for end in range(len(parents)) if end not in parents]
        # An arm sets out well above the hips and to one side, wherever its hand may be.
        aside = (sign * left > 0.08) & (up > 0.25)
        chains = [chain[int(np.argmax(aside[chain])) :] for chain in chains if aside[chain].any()]
        if found := [arm for chain in chains if (arm := limb(chain, points, whole=False))]:
            arms.append(
                max(found, key=lambda arm: np.linalg.norm(np.diff(mean[list(arm)], axis=0), axis=1).sum())
            )
    return arms if len(arms) == 2 and fork(parents, arms[0][0], arms[1][0]) >= 0 else []


def limb(chain: list[int], points: NDArray, *, whole: bool) -> Limb | None:
    """The ends of a chain's two long, straight and similar bones. With `whole`, the last ends the chain."""
    points = points[:, chain]
    path = np.cumsum(np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=-1), axis=1)

    @cache
    def bone(start: int, end: int) -> float:
        chord = np.linalg.norm(points[:, end] - points[:, start], axis=-1)
        straight = (path[:, end] - path[:, start] <= STRAIGHT * chord).all()
        return round(chord.mean() / path.max(), 4) if straight and chord.all() else 0.0

    def merit(top: int, middle: int, end: int) -> tuple[float, int]:
        shorter, longer = sorted([bone(top, middle), bone(middle, end)])
        # Of joints that coincide, the later swings the limb: the earlier only carries an offset.
        return shorter**3 * longer, top

    triples = [t for t in combinations(range(len(chain)), 3) if t[2] == len(chain) - 1 or not whole]
    best = max(triples, key=lambda triple: merit(*triple), default=None)
    return (chain[best[0]], chain[best[1]], chain[best[2]]) if best and merit(*best)[0] else None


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


def _legless() -> CrowdforgeError:
    return CrowdforgeError(
        "no pair of legs with a hip, knee and ankle was found in the skeleton. "
        "Name the ankle joints in the clip list, as `feet: [LEFT, RIGHT]`."
    )


def _named_ankles(names: Sequence[str], parents: Sequence[int]) -> list[int]:
    ankles = []
    for side in ("left", "right"):
        feet = [
            joint
            for joint, name in enumerate(names)
            if any(
                words(name) & {side + part, side[0] + part}
                or (part in words(name) and words(name) & {side, side[0]})
                for part in ("foot", "ankle")
            )
            and len(lineage(parents, joint)) > 3
        ]
        highest = [joint for joint in feet if not set(lineage(parents, joint)[:-1]) & set(feet)]
        if len(highest) != 1:
            return []
        ankles += highest
    return ankles


def _lowest_limbs(parents: Sequence[int], points: NDArray) -> list[int]:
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


def _is_left_first(points: NDArray, legs: Sequence[Leg]) -> bool:
    """Knees and toes point forwards."""
    points = quaternions.rotate(upright(points, legs), points)
    ahead = np.zeros((len(points), 3))
    for leg in legs:
        ahead += points[:, leg.knee] - (points[:, leg.hip] + points[:, leg.ankle]) / 2
        ahead += points[:, leg.foot[-1]] - points[:, leg.ankle]
    angle = facing(points, legs)
    return bool(np.sum(ahead[:, 0] * np.cos(angle) + ahead[:, 1] * np.sin(angle)) > 0)
