"""Sitting down, sitting and rising. The feet stay where they stood, and the seat is behind them.

`keying` gives the angles' meaning; a bare number is a pitch.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.action import WAY_IN, WAY_OUT, Action, Playing
from crowdforge.characters.keying import Keys, keyed, turn
from crowdforge.characters.mannequin.bones import JOINT, SIDES, SKELETON
from crowdforge.characters.mannequin.gaits import STANCE
from crowdforge.characters.quaternions import Z, multiply, rotate
from crowdforge.characters.skeleton import Leg, Skeleton

SEAT_M = 0.45
# From the feet back to the seated hip joints, and from the seat's top up to them.
HIPS_BEHIND_M, HIPS_ABOVE_M = 0.38, 0.1
HIPS = SKELETON.rest.translation[JOINT["left_thigh"]] * [1, 0, 1]  # their middle, from the pelvis
# The hips' height: standing with the knees just unlocked, and seated.
UP, DOWN = 0.9288, SEAT_M + HIPS_ABOVE_M
SEATED = (-HIPS_BEHIND_M, 0, DOWN)
# Where the left wrist lies on its thigh, from the hip joint and in the thigh's axes.
LAP = np.array([0.126, 0.04, -0.19])
# The hand starts this much higher and slides down, or the elbow would lock as it reached for the lap.
SLIDE_M = 0.24

# The trunk leans so far that the weight stays over the feet until the seat takes it.
# fmt: off
DOWN_TIMES = (0, 0.35, 0.75, 1.1, 1.3, 1.8)
DOWN_HIPS = [(0, 0, UP), (-0.08, 0, 0.885), (-0.25, 0, 0.7), (-0.365, 0, DOWN + 0.012), SEATED, SEATED]
DOWN_TURNS: Keys = {
    "pelvis": [0, 12, 29, 22, 10, -7],
    "spine":  [0, 5, 11, 12, 11, 8],
    "chest":  [0, 3, 6, 7, 7, 5],
    "head":   [0, 0, -16, -20, -15, -4],
}
UP_TIMES = (0, 0.42, 0.62, 0.97, 1.35, 1.7)
UP_HIPS = [SEATED, SEATED, (-0.32, 0, DOWN + 0.035), (-0.15, 0, 0.76), (-0.025, 0, 0.905), (0, 0, UP)]
UP_TURNS: Keys = {
    "pelvis": [-7, 20, 31, 25, 7, 0],
    "spine":  [8, 13, 12, 9, 3, 0],
    "chest":  [5, 8, 6, 4, 1, 0],
    "head":   [-4, -17, -26, -20, -5, 0],
}
# Two breaths, a lean to each side and a glance.
SIT_TIMES = (0, 1.6, 4, 5.6, 8)
SIT_TURNS: Keys = {
    "pelvis": [-7, (0.6, -6, 0), (0.8, -7.5, 1), (-0.6, -5, 0), -7],
    "spine":  [8, (0.8, 6.5, 1), (1.2, 9, 2), (-1.2, 7.5, -1), 8],
    "chest":  [5, (0, 3, 1), (-1, 5.5, 2), (0.5, 3.5, -2), 5],
    "head":   [-4, (-1, -2, 3), (-1, -1, 9), (1, -4, -6), -4],
}
# fmt: on


def sitting(skeleton: Skeleton) -> tuple[Action, ...]:
    """For a skeleton that has the figure's joints and legs."""
    return (
        _seated(skeleton, "sit" + WAY_IN, DOWN_TIMES, DOWN_TURNS, DOWN_HIPS, "once"),
        _seated(skeleton, "sit", SIT_TIMES, SIT_TURNS, [SEATED] * len(SIT_TIMES), "loop"),
        _seated(skeleton, "sit" + WAY_OUT, UP_TIMES, UP_TURNS, UP_HIPS, "once"),
    )


def _seated(
    skeleton: Skeleton,
    name: str,
    times: Sequence[float],
    trunk: Keys,
    hips: Sequence[tuple[float, float, float]],
    plays: Playing,
) -> Action:
    """`hips` is the middle of the hip joints at each key."""
    turns, lows = dict(trunk), _lowered(np.array(hips)[:, 2])
    for side, sign in SIDES.items():
        # These only say which way the elbows and knees point.
        turns[f"{side}_upper_arm"] = [(sign * (12 * low - 2.5), 2, -sign * 25 * low) for low in lows]
        turns[f"{side}_forearm"] = [-13 - 45 * low for low in lows]
        turns[f"{side}_thigh"] = [(0, -80 * low, sign * 7 * low) for low in lows]
        turns[f"{side}_shin"] = [80 * low for low in lows]
    action = keyed(skeleton, name, times, turns, {"pelvis": hips}, plays=plays, whole=True)
    pose, root = action.poses, JOINT["pelvis"]
    # The pelvis rocks about the hip joints, which is what keeps them on the seat.
    pose.translation[:, root] -= skeleton.rest.translation[root] + rotate(pose.rotation[:, root], HIPS)
    pose = legs.reach(skeleton, pose, *STANCE)

    signs, thighs = np.array(list(SIDES.values())), [leg.hip for leg in skeleton.legs]
    at, turned = skeleton.located(pose, thighs)
    low = _lowered(at[..., 2].mean(axis=1))
    lap = LAP + np.outer(1 - low, SLIDE_M * Z)
    wrists = at + rotate(turned, np.stack([lap, lap * [1, -1, 1]], axis=1))
    palms_down = multiply(turn(roll=-10 * signs, pitch=6), turn(yaw=-75 * signs))
    # An arm bends to its target just as a leg does.
    arms = replace(skeleton, legs=tuple(Leg(*arm) for arm in skeleton.arms))
    resting = legs.reach(arms, pose, wrists, multiply(turned, palms_down))
    return replace(action, poses=pose.mix(resting, 1 - (1 - low) ** 2))


def _lowered(height: NDArray) -> NDArray:
    """From 0 for standing hips to 1 for seated ones."""
    return np.clip((UP - height) / (UP - DOWN), 0, 1)
