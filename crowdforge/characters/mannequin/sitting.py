"""Sitting down and rising, and all that is done in a seat. The feet stay put, and the seat is behind them.

`keying` gives the angles' meaning; a bare number is a pitch.
"""

from dataclasses import replace

import numpy as np

from crowdforge.characters.action import SEATED, WAY_IN, WAY_OUT
from crowdforge.characters.keying import Keys
from crowdforge.characters.mannequin import gestures
from crowdforge.characters.mannequin.gestures import READY, SLOWLY, mirrored
from crowdforge.characters.mannequin.scores import DOWN, UP, Foot, Hand, Score

# The middle of the hip joints.
STANDING, ON_SEAT = (0, 0, UP), (-0.38, 0, DOWN)
FEET = Foot(), Foot()
UPRIGHT = {"pelvis": -7, "spine": 8, "chest": 5, "head": -4}

# The trunk leans so far that the weight stays over the feet until the seat takes it.
# fmt: off
DOWN_TIMES = (0, 0.35, 0.75, 1.1, 1.3, 1.8)
DOWN_HIPS = [STANDING, (-0.08, 0, 0.885), (-0.25, 0, 0.7), (-0.365, 0, DOWN + 0.012), ON_SEAT, ON_SEAT]
DOWN_TURNS: Keys = {
    "pelvis": [0, 12, 29, 22, 10, -7],
    "spine":  [0, 5, 11, 12, 11, 8],
    "chest":  [0, 3, 6, 7, 7, 5],
    "head":   [0, 0, -16, -20, -15, -4],
}
UP_TIMES = (0, 0.37, 0.55, 0.86, 1.19, 1.5)
UP_HIPS = [ON_SEAT, ON_SEAT, (-0.32, 0, DOWN + 0.035), (-0.15, 0, 0.76), (-0.025, 0, 0.905), STANDING]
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
# A leap from the seat. Backward and a little slower, it is the way down again.
LEAP_TIMES, LEAP_HIPS = (0, 0.22, 0.48, 0.75), [ON_SEAT, (-0.35, 0, DOWN + 0.02), (-0.17, 0, 0.78)]
LEAP_TURNS: Keys = {"pelvis": [-7, 17, 17], "spine": [8, 10, 4], "chest": [5, 4, 0], "head": [-4, -18, -18]}
LEAPT, SINKING_S = (-0.05, 0, 0.92), 0.9

IN_LAP =   Hand((0.20, 0.06, -0.39), (-0.6, 0.7, -0.2), (0.7, -0.6, -0.3), (0.1, -0.4, 0.9))
ON_KNEES = Hand((0.23, 0.05, -0.31), (-0.7, 0.4, -0.6), (0.9, -0.4, -0.1), (0, 0, 1))
CROSSED = Foot((0.05, -0.25, 0.2), -22, (38, -15)), Foot((0, -0.075, 0), -3)
SLANTED = Foot((0, 0.03, 0), -9), Foot((0.02, -0.135, 0), -6, (0, -14))
APART = Foot((0.05, 0.04, 0), 15, (0, 6)), Foot((-0.02, 0.03, 0), 14, (0, 6))
CLOSE = Foot((-0.03, -0.04, 0), -1, (0, -6)), Foot((0.02, -0.04, 0), -1, (0, -6))
ASIDE = Foot((-0.15, 0.2, 0), 50, (0, 35)), Foot((-0.08, -0.33, 0), -58, (0, -55))
# fmt: on


def _seated(score: Score, feet: tuple[Foot, Foot] = FEET, **lean: tuple[float, float, float]) -> Score:
    """A gesture's seated form, with this lean of the trunk besides."""
    trunk = {
        joint: [
            np.add(key if np.ndim(key) else (0, key, 0), (0, pitch, 0)) + lean.get(joint, 0)
            for key in score.trunk.get(joint, [0])
        ]
        for joint, pitch in UPRIGHT.items()
    }
    return replace(score, name=score.name + SEATED, trunk=trunk, hips=[ON_SEAT], feet=feet)


def _cheering(cheer: Score) -> tuple[Score, ...]:
    name, hips = cheer.name + SEATED, [(LEAPT[0], 0, LEAPT[2] + z) for _, _, z in cheer.hips]
    rising = None, READY.moved(-0.04, 0, -0.2), READY.moved(0, 0.02, 0.2)
    leap = Score(
        name + WAY_IN,
        LEAP_TIMES,
        {joint: [*keys, cheer.trunk.get(joint, [0])[0]] for joint, keys in LEAP_TURNS.items()},
        [*rising, cheer.left[0]],
        [*rising, cheer.right[0]],
        plays="once",
        hips=[*LEAP_HIPS, hips[0]],
        feet=FEET,
    )
    sink = replace(
        leap,
        name=name + WAY_OUT,
        times=[SINKING_S * (1 - time / LEAP_TIMES[-1]) for time in LEAP_TIMES[::-1]],
        trunk={joint: keys[::-1] for joint, keys in leap.trunk.items()},
        left=leap.left[::-1],
        right=leap.right[::-1],
        hips=leap.hips[::-1],
    )
    return leap, replace(cheer, name=name, hips=hips, feet=FEET), sink


_BREATHES = Score("shift", (0, 2, 4), {"chest": [0, -1.5, 0], "head": [0, (0, 2, 4), 0]}, ease=1.2)
_HANDS_IN_LAP = replace(_BREATHES, left=[IN_LAP], right=[IN_LAP.moved(0, 0, -0.025)])
_CROSS_LEGGED = _seated(_BREATHES, CROSSED, pelvis=(3, 0, 0), spine=(-5, 0, 0), head=(3, 0, 0))
POSTURES = (
    _seated(
        replace(_BREATHES, left=[ON_KNEES], right=[ON_KNEES]),
        APART,
        pelvis=(0, 15, 0),
        spine=(0, 11, 0),
        chest=(0, 7, 0),
        head=(0, -26, 0),
    ),
    _seated(_HANDS_IN_LAP, SLANTED, spine=(2, -2, 4), head=(-5, 0, -4)),
    _CROSS_LEGGED,
    _seated(_BREATHES, APART, pelvis=(0, -3, 0), spine=(0, 7, -5), chest=(0, 3, 0), head=(0, -6, 5)),
    _seated(_HANDS_IN_LAP, CLOSE, pelvis=(0, 7, 0), spine=(0, -4, 0), chest=(0, -3, 0)),
    mirrored(_CROSS_LEGGED),
)
_KNEES_LEFT = _seated(
    Score("make_way", (0, 4), {}, [IN_LAP.moved(-0.05, 0.1)], [IN_LAP.moved(0, -0.1)], ease=SLOWLY),
    ASIDE,
    pelvis=(0, 4, 36),
    spine=(0, -3, -14),
    chest=(0, -3, -10),
    head=(0, -4, -10),
)

SITTING = (
    Score("sit" + WAY_IN, DOWN_TIMES, DOWN_TURNS, plays="once", hips=DOWN_HIPS, feet=FEET),
    Score("sit", SIT_TIMES, SIT_TURNS, hips=[ON_SEAT], feet=FEET),
    Score("sit" + WAY_OUT, UP_TIMES, UP_TURNS, plays="once", hips=UP_HIPS, feet=FEET),
    *(each for cheer in gestures.CHEERS for each in _cheering(cheer)),
    *map(_seated, (*gestures.CLAPS, *gestures.POINTS, *gestures.TALKS)),
    *map(_seated, gestures.PHONES, (APART, CLOSE, FEET)),
    *map(_seated, gestures.FOLDS, (APART, SLANTED)),
    *map(_seated, (gestures.LISTENS[0], replace(gestures.LISTENS[1], left=[IN_LAP], right=[IN_LAP]))),
    *POSTURES,
    _KNEES_LEFT,
    mirrored(_KNEES_LEFT),
)
