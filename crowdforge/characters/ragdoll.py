"""Any two-legged character as a few rigid parts, with the limits of their joints and the balls that collide.

A part's axes are the character's when it stands with its limbs hanging, so one table of limits serves every
skeleton. Its `turns` are … × P × 4: the pelvis's own, and then each part's relative to its parent.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.character import Actor
from crowdforge.characters.keying import turn
from crowdforge.characters.quaternions import IDENTITY, Y, Z, between, inverse, length, mix, multiply, rotate
from crowdforge.characters.skeleton import Pose

# The first `BODIES` parts are simulated. Hands and feet only follow.
PELVIS, CHEST, HEAD = range(3)
UPPER_ARMS, FOREARMS, THIGHS, SHINS, HANDS, FEET = ([first, first + 1] for first in range(3, 15, 2))
BODIES = HANDS[0]
PARENTS = np.array([0, PELVIS, CHEST, CHEST, CHEST, *UPPER_ARMS, PELVIS, PELVIS, *THIGHS, *FOREARMS, *SHINS])
TRUNK_BALLS = 6  # they come first: left and right, from the hips up


def by_body(chest: tuple, head: tuple, *limbs: tuple, mirror: object = 1) -> NDArray:
    """A row for each body, from those of the chest, the head and the left limbs. The pelvis has zeros."""
    pairs = (row for limb in limbs for row in (limb, np.multiply(limb, np.asarray(mirror))))
    return np.array([np.zeros(len(chest)), chest, head, *pairs], float)


def angled(degrees: NDArray) -> NDArray:
    return turn(roll=degrees[..., 0], pitch=degrees[..., 1], yaw=degrees[..., 2])


# Roll, pitch and yaw: the middle of each joint's range, and how far it turns each way from that.
MIDDLES = angled(
    by_body((0, 12, 0), (0, 5, 0), (45, -35, 0), (0, -70, 0), (15, -42, 0), (0, 68, 0), mirror=(-1, 1, -1))
)
RANGES = np.radians(by_body((28, 38, 35), (35, 45, 65), (70, 85, 75), (12, 70, 20), (35, 65, 35), (5, 68, 8)))


def beyond_limits(turns: NDArray) -> NDArray:
    """… × the bodies after the pelvis: how far each joint is past its limit, in radians."""
    away = multiply(inverse(MIDDLES), turns[..., :BODIES, :])[..., 1:, :3]
    return (2 * np.arcsin(abs(away).clip(max=1)) - RANGES[1:]).max(axis=-1).clip(0)


class Balls(NamedTuple):
    body: NDArray  # S
    centre: NDArray  # S × 3, at rest in character space
    radius: NDArray  # S; 0 for one of a limb that the character lacks


class Ragdoll:
    def __init__(self, actor: Actor) -> None:
        self.skeleton = skeleton = actor.character.skeleton
        self._rest, self._height = skeleton.world(skeleton.rest), actor.character.height
        self._lineage = lineage = np.eye(len(skeleton.names), dtype=bool)
        for joint, parent in enumerate(skeleton.parents):
            lineage[joint] |= lineage[parent] & (parent >= 0)
        arms = np.array(skeleton.arms or [(-1, -1, -1)] * 2).T
        legs = np.array([leg[:3] for leg in skeleton.legs]).T
        chest, head = (skeleton.neck[0], skeleton.neck[-1]) if skeleton.neck else (-1, -1)
        if skeleton.arms and chest < 0:
            chest = _last(lineage[arms[0]].all(axis=0))
        hips = _last(lineage[[*legs[0], *[chest] * (chest >= 0)]].all(axis=0))
        chest, head = chest if chest > hips else -1, head if head > max(chest, hips) else -1
        # Each part's joint, or -1 if the skeleton lacks it.
        self._joints = np.array(
            [
                hips if hips >= 0 else legs[0, 0],
                chest,
                head,
                *arms[:2].flat,
                *legs[:2].flat,
                *arms[2],
                *legs[2],
            ]
        )
        self._above = lineage[hips] & (np.arange(len(lineage)) != hips) & (hips >= 0)
        self._follow_parts()
        self._find_axes()
        self.balls = self._fit_balls(actor)
        # Fingers stay as they are in the actor's own clips.
        self._fingers = lineage[:, arms[2]].any(axis=1) & (arms[2, 0] >= 0)
        self._fingers[arms[2]] = False
        self._curled = actor.clips[0].poses.rotation[0, self._fingers]

    def read(self, pose: Pose) -> tuple[NDArray, NDArray]:
        """The middle of the hip joints, and the turns, in character space."""
        at, turned = self.skeleton.located(pose, self._joints.clip(0))
        world = multiply(multiply(turned, inverse(self._rest.rotation[self._joints])), self._axes)
        for part in np.flatnonzero(self._joints < 0):
            world[..., part, :] = world[..., PARENTS[part], :]
        return at[..., THIGHS, :].mean(axis=-2), relative(world)

    def pose(self, hips: NDArray, turns: NDArray, under: Pose | None = None) -> Pose:
        """The joints above the hips are as in the poses `under`, with which it can then be mixed."""
        skeleton, rest, shape = self.skeleton, self._rest, (*hips.shape[:-1], len(self._part))
        moved = multiply(absolute(turns), inverse(self._axes))
        own = moved[..., self._part, :]
        for joint in np.flatnonzero(self._share < 1):
            before = moved[..., PARENTS[self._part[joint]], :]
            own[..., joint, :] = mix(before, own[..., joint, :], self._share[joint])
        world, parents = multiply(own, rest.rotation), np.array(skeleton.parents)
        rotation = multiply(inverse(world[..., parents, :]), world)
        translation = np.array(np.broadcast_to(skeleton.rest.translation, (*shape, 3)))
        rotation[..., self._fingers, :] = self._curled
        base = under or skeleton.rest
        translation[..., self._above, :], rotation[..., self._above, :] = base.take(
            np.s_[..., self._above, :]
        )
        for joint in np.flatnonzero(~self._above & (self._above[parents] | (parents < 0))):
            at, turned = (
                Pose(0 * Z, IDENTITY) if parents[joint] < 0 else skeleton.located(base, parents[joint])
            )
            place = hips + rotate(moved[..., PELVIS, :], rest.translation[joint] - self.pivots[PELVIS])
            translation[..., joint, :] = rotate(inverse(turned), place - at)
            rotation[..., joint, :] = multiply(inverse(turned), world[..., joint, :])
        return Pose(translation, rotation)

    def bodies(self, hips: NDArray, turns: NDArray) -> Pose:
        """… × BODIES: each one's middle, and how it is turned."""
        world = absolute(turns)[..., :BODIES, :]
        inner, outer = (
            rotate(world[..., each, :], self.local(each, self.pivots[:BODIES]))
            for each in (PARENTS[:BODIES], np.arange(BODIES))
        )
        middles = inner - outer
        middles[..., PELVIS, :] = hips - outer[..., PELVIS, :]
        for body in range(1, BODIES):
            middles[..., body, :] += middles[..., PARENTS[body], :]
        return Pose(middles, world)

    def ball_centres(self, hips: NDArray, turns: NDArray) -> NDArray:
        at, turned = self.bodies(hips, turns).take(np.s_[..., self.balls.body, :])
        return at + rotate(turned, self.local(self.balls.body, self.balls.centre))

    def local(self, body: NDArray, points: NDArray) -> NDArray:
        """Points of the rest pose, from the middles of these bodies and in their axes."""
        return rotate(inverse(self._axes[body]), points - self._middles[body])

    def _follow_parts(self) -> None:
        """Each joint turns with one part. Those of the back and the neck share out their part's bend."""
        lineage, joints, at = self._lineage, self._joints, self._rest.translation
        self._part, self._share = np.zeros(len(lineage), int), np.ones(len(lineage))
        self.pivots = at[joints]  # P × 3
        self.pivots[PELVIS] = self.pivots[THIGHS].mean(axis=0)
        for part in range(1, len(joints)):
            if joints[part] < 0:
                self.pivots[part] = self.pivots[PARENTS[part]] + 0.15 * self._height * Z * (
                    1 if part <= HEAD else -1
                )
                continue
            self._part[lineage[:, joints[part]]] = part
            if part <= HEAD:
                chain = np.flatnonzero(
                    lineage[joints[part]] & ~lineage[joints[:part][joints[:part] >= 0]].any(axis=0)
                )
                self._part[chain], self._share[chain] = part, np.arange(1, len(chain) + 1) / len(chain)
                self.pivots[part] = at[chain].mean(axis=0)

    def _find_axes(self) -> None:
        pivots, self._axes = self.pivots, np.tile(IDENTITY, (len(PARENTS), 1))
        self._middles = pivots.copy()
        for upper, lower, end in ((UPPER_ARMS, FOREARMS, HANDS), (THIGHS, SHINS, FEET)):
            first, second = pivots[lower] - pivots[upper], pivots[end] - pivots[lower]
            self._axes[upper] = between(-Z, first)
            self._axes[lower] = self._axes[end] = multiply(between(first, second), self._axes[upper])
            self._middles[upper], self._middles[lower] = pivots[upper] + first / 2, pivots[lower] + second / 2
        self._middles[PELVIS] += (pivots[CHEST] - pivots[PELVIS]) / 4
        self._middles[CHEST] = (pivots[CHEST] + pivots[HEAD]) / 2
        self._middles[HEAD, 2] = (pivots[HEAD, 2] + self._height) / 2

    def _fit_balls(self, actor: Actor) -> Balls:
        """To the skin, but within bounds, since a cloak or a skirt is no flesh."""
        mesh, pivots, height = actor.character.merged(), self.pivots, self._height
        part = self._part[np.take_along_axis(mesh.joints, mesh.weights.argmax(axis=1)[:, None], 1)[:, 0]]
        found = []

        def spread(skin: NDArray, otherwise: NDArray) -> tuple[NDArray, NDArray]:
            low, high = np.percentile(skin if len(skin) else [otherwise], [4, 96], axis=0)
            return (low + high) / 2, (high - low) / 2

        trunk = mesh.vertices[part <= CHEST]
        for body, share in ((PELVIS, 0.04), (CHEST, 0.4), (CHEST, 0.72)):
            level = pivots[PELVIS] + share * (pivots[HEAD] - pivots[PELVIS])
            middle, half = spread(trunk[abs(trunk[:, 2] - level[2]) < 0.06 * height], level)
            deep, wide = np.clip(half[:2], 0.05 * height, (0.11 * height, 0.15 * height))
            aside = max(wide - deep, 0.03 * height) * Y
            found += [(body, (middle[0], *level[1:]) + sign * aside, deep) for sign in (1, -1)]
        middle, half = spread(mesh.vertices[part == HEAD], self._middles[HEAD])
        found.append((HEAD, middle, np.clip(half.mean(), 0.05 * height, 0.25 * height)))

        def girth(body: int, end: int) -> float:
            bone, skin = pivots[end] - pivots[body], mesh.vertices[part == body] - pivots[body]
            away = np.median(length(np.cross(skin, bone))) / length(bone) if len(skin) else 0
            return float(np.clip(away, 0.02 * height, 0.05 * height) * (self._joints[body] >= 0))

        for upper, lower, hand in zip(UPPER_ARMS, FOREARMS, HANDS, strict=True):
            arm, fist = girth(upper, lower), pivots[hand] + 0.3 * (pivots[hand] - pivots[lower])
            found += [
                (upper, pivots[upper], arm),
                (upper, pivots[lower], 0.9 * arm),
                (lower, fist, 0.9 * arm),
            ]
        for upper, lower, foot, leg in zip(THIGHS, SHINS, FEET, self.skeleton.legs, strict=True):
            thigh, shin = girth(upper, lower), girth(lower, foot)
            ahead = max(0.08 * height, *(self._rest.translation[leg.foot, 0] - pivots[foot, 0]))
            heel, toe = (pivots[foot] * (1, 1, 0) + (x, 0, z) for x, z in ((0, shin), (ahead, 0.02 * height)))
            found += [(upper, self._middles[upper], thigh), (upper, pivots[lower], (thigh + shin) / 2)]
            found += [(lower, self._middles[lower], shin), (lower, heel, shin), (lower, toe, 0.02 * height)]
        return Balls(*map(np.array, zip(*found, strict=True)))


ragdoll_of = lru_cache(maxsize=64)(Ragdoll)


def relative(world: NDArray) -> NDArray:
    """Turns, from the first so many parts' own."""
    turns = multiply(inverse(world[..., PARENTS[: world.shape[-2]], :]), world)
    turns[..., PELVIS, :] = world[..., PELVIS, :]
    return turns


def absolute(turns: NDArray) -> NDArray:
    world = np.array(turns, float, order="F")
    for part in range(1, world.shape[-2]):
        world[..., part, :] = multiply(world[..., PARENTS[part], :], world[..., part, :])
    return world


def _last(mask: ArrayLike) -> int:
    return int(np.flatnonzero(mask).max(initial=-1))
