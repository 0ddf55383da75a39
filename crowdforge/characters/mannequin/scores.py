"""Actions given by a few keys of the trunk, the hands and the legs, from which any physique's poses follow.

`keying` gives the angles' meaning. T counts poses. Each side is given as the left is: +Y is outward.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters import legs
from crowdforge.characters.action import Action, Playing
from crowdforge.characters.keying import POSES_PER_S, Keys, eased, posed, turn
from crowdforge.characters.mannequin.bones import JOINT, SIDES, SKELETON
from crowdforge.characters.mannequin.gaits import STANCE
from crowdforge.characters.quaternions import (
    X,
    Y,
    Z,
    continuous,
    dot,
    inverse,
    length,
    multiply,
    rotate,
    unit,
)
from crowdforge.characters.skeleton import Pose, Skeleton

Vector = tuple[float, float, float]

TRUNK = ("pelvis", "spine", "chest", "head")
SIGNS = np.array(list(SIDES.values()))
MIRRORS = np.array([[1, 1, 1], [1, -1, 1]])
POSES_PER_KEY = 8
HIPS = SKELETON.rest.translation[JOINT["left_thigh"]] * [1, 0, 1]  # their middle, from the pelvis
# The height of the hip joints: standing with the knees just unlocked, and on a seat of 0.45 m.
UP, DOWN = 0.9288, 0.55
# Where the left wrist lies on its thigh, from the hip joint and in the thigh's axes.
LAP = np.array([0.126, 0.04, -0.19])
# The hand starts this much higher and slides down, or the elbow would lock as it reached for the lap.
SLIDE_M = 0.24


class Hand(NamedTuple):
    """In the character's axes. All but the wrist are directions."""

    wrist: Vector  # from midway between the shoulders, m
    elbow: Vector
    fingers: Vector
    thumb: Vector

    def moved(self, ahead: float = 0, out: float = 0, up: float = 0) -> "Hand":
        x, y, z = self.wrist
        return self._replace(wrist=(x + ahead, y + out, z + up))


class Foot(NamedTuple):
    shift: Vector = (0, 0, 0)  # of the ankle, from where it stands, m
    knee: float = 7  # degrees outward, when seated
    toes: tuple[float, float] = (0, 0)  # degrees down, and outward


@dataclass(frozen=True, eq=False)
class Score:
    """Each list has a value for each time, or one for all. A hand of None is left to hang, or in the lap."""

    name: str
    times: Sequence[float]
    trunk: Keys
    left: Sequence[Hand | None] = (None,)
    right: Sequence[Hand | None] = (None,)
    plays: Playing = "loop"
    ease: float | None = None
    # For the upper body alone, the pelvis's shift. With `feet`, the middle of the hip joints.
    hips: Sequence[Vector] = field(default=((0, 0, 0),))
    feet: tuple[Foot, Foot] | None = None
    lead: float = 0.0

    @cached_property
    def curves(self) -> "Curves":
        count = len(self.times)
        trunk = [[key if np.ndim(key) else (0, key, 0) for key in self.trunk.get(j, [0])] for j in TRUNK]
        rows = [*trunk, self.hips]
        for hands in (self.left, self.right):
            given = [hand for hand in hands if hand] or [
                Hand((0.3, 0.2, 0), (0, 0, -1), (1, 0, 0), (0, 0, 1))
            ]
            # A key without the hand takes the nearest that has it.
            full = [hand or given[-(2 * key >= len(hands))] for key, hand in enumerate(hands)]
            rows += [*map(list, zip(*full, strict=True)), [(bool(hand), 0, 0) for hand in hands]]
        keys = np.array([np.broadcast_to(np.array(row, float), (count, 3)) for row in rows])
        # Legs that bear weight need more poses, or the feet would wander between them.
        moving = self.feet and self.plays == "once"
        spans = round(POSES_PER_S * self.times[-1]) if moving else POSES_PER_KEY * (count - 1)
        at = np.linspace(0, self.times[-1], spans + 1)
        values = eased(np.array(self.times, float), keys, at).swapaxes(0, 1)
        sides = values[:, len(TRUNK) + 1 :].reshape(len(at), 2, -1, 3)
        feet = [[*foot.shift, foot.knee, *foot.toes] for foot in self.feet or (Foot(), Foot())]
        return Curves(
            values[:, : len(TRUNK)],
            values[:, len(TRUNK)],
            sides[:, :, :-1] * MIRRORS[:, None],
            sides[:, :, -1, 0],
            np.broadcast_to(feet, (len(at), 2, 6)),
        )

    @property
    def joints(self) -> NDArray | None:
        """As for an action."""
        arms = [arm for arm, hands in zip(SKELETON.arms, (self.left, self.right), strict=True) if any(hands)]
        taken = [*(JOINT[name] for name in self.trunk), *(joint for arm in arms for joint in arm)]
        return None if self.feet else np.isin(range(len(JOINT)), taken)


class Curves(NamedTuple):
    trunk: NDArray  # T × TRUNK × 3
    hips: NDArray  # T × 3
    hands: NDArray  # T × 2 × Hand, each on its own side
    reaching: NDArray  # T × 2, how far each hand follows those
    feet: NDArray  # T × 2 × the numbers of a Foot


def performed(skeleton: Skeleton, scores: Sequence[Score]) -> Iterator[Action]:
    """On a skeleton with the figure's joints and legs. All are solved at once, which is far quicker."""
    curves = Curves(*map(np.concatenate, zip(*(score.curves for score in scores), strict=True)))
    counts = [len(score.curves.hips) for score in scores]
    roll, pitch, yaw = curves.trunk.T
    turns = dict(zip(TRUNK, turn(roll=roll, pitch=pitch, yaw=yaw), strict=True))
    pose = posed(skeleton, sum(counts), turns, {"pelvis": curves.hips})
    for name, sign in SIDES.items():
        pose.rotation[:, JOINT[f"{name}_upper_arm"]] = turn(roll=-2.5 * sign, pitch=2)
        pose.rotation[:, JOINT[f"{name}_forearm"]] = turn(pitch=-13)
    if (whole := np.repeat([bool(score.feet) for score in scores], counts)).any():
        pose.translation[whole], pose.rotation[whole] = _lowered(
            skeleton, pose.take(whole), curves.feet[whole]
        )
    for side, arm in enumerate(skeleton.arms):
        reached = Pose(pose.translation[:, arm], _arm(skeleton, pose, side, curves.hands[:, side]))
        _, pose.rotation[:, arm] = pose.take(np.s_[:, arm]).mix(reached, curves.reaching[:, side])
    for score, stop, count in zip(scores, np.cumsum(counts), counts, strict=True):
        at, turned = pose.take(slice(stop - count, stop))
        yield Action(
            score.name,
            Pose(at, continuous(turned)),
            score.times[-1],
            score.plays,
            score.joints,
            score.lead,
            ease=score.ease,
        )


def _lowered(skeleton: Skeleton, pose: Pose, feet: NDArray) -> Pose:
    """With the feet in their places, and the hands going to the lap as the hips go down."""
    root, thighs, arms = JOINT["pelvis"], [leg.hip for leg in skeleton.legs], np.array(skeleton.arms)
    pose.translation[:, root] -= skeleton.rest.translation[root]
    low = np.clip((UP - pose.translation[:, root, 2:]) / (UP - DOWN), 0, 1)
    # The pelvis rocks about the hip joints, which is what keeps them on the seat.
    pose.translation[:, root] -= rotate(pose.rotation[:, root], HIPS)
    # These only say which way the elbows and knees point.
    pose.rotation[:, arms[:, 0]] = turn(roll=SIGNS * (12 * low - 2.5), pitch=2, yaw=-SIGNS * 25 * low)
    pose.rotation[:, arms[:, 1]] = turn(pitch=-13 - 45 * low)
    thigh = turn(pitch=-80 * low, yaw=SIGNS * feet[..., 3] * low)
    pose.rotation[:, thighs] = multiply(inverse(pose.rotation[:, [root]]), thigh)
    pose.rotation[:, [leg.knee for leg in skeleton.legs]] = turn(pitch=80 * low)
    toes = multiply(turn(pitch=feet[..., 4], yaw=SIGNS * feet[..., 5]), STANCE.rotation)
    pose = legs.reach(skeleton, pose, STANCE.translation + feet[..., :3] * MIRRORS, toes)

    at, turned = skeleton.located(pose, thighs)
    wrists = at + rotate(turned, (LAP + (1 - low[..., None]) * SLIDE_M * Z) * MIRRORS)
    palms_down = multiply(turned, multiply(turn(roll=-10 * SIGNS, pitch=6), turn(yaw=-75 * SIGNS)))
    return pose.mix(legs.reach_with(skeleton, pose, arms, wrists, palms_down, -X), 1 - (1 - low[:, 0]) ** 2)


def _arm(skeleton: Skeleton, pose: Pose, side: int, hands: NDArray) -> NDArray:
    """T × 3 × 4: the turns of its shoulder, elbow and wrist."""
    wrist, elbow, fingers, thumb = hands.swapaxes(0, 1)
    shoulders = skeleton.located(pose, [arm.shoulder for arm in skeleton.arms]).translation
    upper, fore = skeleton.rest.translation[list(skeleton.arms[side][1:])]
    way = shoulders.mean(axis=1) + wrist - shoulders[:, side]
    span, line = np.minimum(length(way), 0.99 * (length(upper) + length(fore)))[:, None], unit(way)
    hinge = unit(np.cross(line, elbow))
    along = (span**2 + dot(upper, upper) - dot(fore, fore)) / (2 * span)
    bend = along * line + np.sqrt(dot(upper, upper) - along**2) * np.cross(hinge, line)
    back = unit(np.cross(thumb, fingers))
    # The forearm takes some of the hand's twist, or the wrist would pinch.
    turns = [
        skeleton.located(pose, JOINT["chest"]).rotation,
        multiply(_aimed(bend, hinge), inverse(_aimed(upper, Y))),
        multiply(_aimed(span * line - bend, hinge + 0.7 * back), inverse(_aimed(fore, Y))),
        _aimed(fingers, back),
    ]
    return multiply(inverse(np.stack(turns[:-1], axis=1)), np.stack(turns[1:], axis=1))


def _aimed(down: NDArray, left: NDArray) -> NDArray:
    """The turn that takes −Z to `down`, and +Y as near to `left` as it can."""
    x = unit(np.cross(down, left))
    return Rotation.from_matrix(np.stack([x, np.cross(x, unit(down)), -unit(down)], axis=-1)).as_quat()
