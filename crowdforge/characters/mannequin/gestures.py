"""What people do with their hands and heads. Those that share a name are alternatives."""

from dataclasses import replace

import numpy as np

from crowdforge.characters.mannequin.scores import Hand, Score

# Seconds to settle into a posture.
SLOWLY = 0.9

# fmt: off
#                 wrist                 elbow              fingers             thumb
HIGH =    Hand((0.11, 0.23, 0.50),   (0.9, 0.2, -0.3),  (0.1, 0.1, 1),     (-0.5, -0.9, 0))
FIST =    Hand((0.17, 0.21, 0.33),   (0.9, 0.2, -0.5),  (0.1, 0, 1),       (-0.9, -0.4, 0))
READY =   Hand((0.25, 0.17, -0.05),  (0, 0.1, -1),      (0.6, -0.1, 0.8),  (-0.7, -0.4, 0.5))
PALMS =   Hand((0.29, 0.025, -0.15), (-0.2, 0.4, -1),   (0.8, 0, 0.6),     (-0.6, 0, 0.8))
ABOVE =   Hand((0.21, 0.025, 0.40),  (0.5, 0.7, -0.5),  (0.3, 0, 1),       (-1, 0, 0.3))
POINT =   Hand((0.45, 0.17, 0.03),   (0, 0.3, -1),      (1, 0.05, 0.15),   (-0.15, 0, 1))
READING = Hand((0.25, 0.08, -0.21),  (-0.6, 0.3, -0.7), (0.8, -0.3, 0.5),  (-0.55, 0, 0.83))
TYPING =  Hand((0.23, 0.10, -0.23),  (-0.6, 0.3, -0.7), (0.7, -0.6, 0.4),  (-0.5, -0.2, 0.8))
EAR =     Hand((0.09, 0.13, 0.11) ,  (0.8, 0.1, -0.6),  (-0.35, 0, 0.9),   (-0.3, -0.9, -0.1))
OVER =    Hand((0.20, -0.06, -0.19), (0.1, 0.5, -0.9),  (-0.35, -1, 0.1),  (0, 0, 1))
UNDER =   Hand((0.18, -0.05, -0.26), (0, 0.5, -0.9),    (-0.35, -1, 0.1),  (0, 0, 1))
CLASPED = Hand((0.19, 0.06, -0.44),  (-0.6, 0.8, 0),    (0.1, -0.6, -0.8), (0.2, -0.8, 0.6))
CHIN =    Hand((0.17, 0.03, 0.0),    (0.4, 0.2, -0.9),  (-0.25, -0.2, 1),  (-0.5, 0.8, 0))
OPEN =    Hand((0.26, 0.19, -0.26),  (-0.5, 0.2, -0.8), (1, 0.15, 0.15),   (0, 0.6, 0.8))
INWARD =  Hand((0.24, 0.11, -0.24),  (-0.5, 0.4, -0.8), (0.9, -0.4, 0.2),  (-0.1, 0, 1))
PRESS =   Hand((0.36, 0.13, -0.19),  (-0.3, 0.4, -0.9), (1, -0.1, 0.25),   (-0.1, -0.8, 0.6))
SWIPE =   Hand((0.27, 0.21, -0.36),  (-0.8, 0.3, -0.5), (1, 0, -0.1),      (0, -0.9, 0.4))
# fmt: on


def mirrored(score: Score) -> Score:
    trunk = {
        joint: [tuple(np.multiply(key, (-1, 1, -1))) if np.ndim(key) else key for key in keys]
        for joint, keys in score.trunk.items()
    }
    hips, feet = [(x, -y, z) for x, y, z in score.hips], score.feet and score.feet[::-1]
    return replace(score, trunk=trunk, left=score.right, right=score.left, hips=hips, feet=feet)


def _round(*keys: object) -> list:
    """The keys of a loop, which ends as it begins."""
    return [*keys, keys[0]]


def _clap(together: Hand, seconds: float, head: float) -> Score:
    hands = _round(together, together.moved(-0.01, 0.11, -0.01))
    return Score("clap", (0, 0.55 * seconds, seconds), {"head": [head]}, hands, hands)


def _point(hand: Hand, head: float) -> Score:
    trunk = {"chest": _round((0, 2, 9), (0, 3, 11)), "head": _round((0, head, -10), (0, head, -12))}
    return Score("point", (0, 0.6, 1.2), trunk, right=_round(hand, hand.moved(-0.04, 0, 0.03)), ease=0.5)


CHEERS = (
    Score(
        "cheer",
        (0, 0.3, 0.6),
        {"spine": _round(-3, 0), "chest": _round(-5, -1), "head": _round(-12, -6)},
        _round(HIGH, FIST),
        _round(HIGH, FIST),
        hips=_round((0, 0, 0), (0, 0, -0.035)),
    ),
    Score(
        "cheer",
        (0, 0.5, 1),
        {"spine": _round((2, -2, 0), (-2, -2, 0)), "chest": [-4], "head": _round((-3, -10, 0), (3, -10, 0))},
        _round(HIGH.moved(out=-0.13), HIGH.moved(out=0.02)),
        _round(HIGH.moved(out=0.02), HIGH.moved(out=-0.13)),
    ),
    Score(
        "cheer",
        (0, 0.4, 0.8),
        {"chest": _round((3, -3, -4), (-3, -3, 4)), "head": [-8]},
        _round(HIGH, FIST.moved(up=0.05)),
        _round(FIST.moved(up=0.05), HIGH),
    ),
)
CLAPS = (_clap(PALMS, 0.36, 0), _clap(PALMS.moved(0.01, 0, 0.13), 0.42, -4), _clap(ABOVE, 0.5, -8))
POINTS = (_point(POINT, -4), mirrored(_point(POINT, -6)), _point(POINT.moved(-0.1, 0.03, -0.06), -2))

_READS = Score(
    "phone",
    (0, 2, 4),
    {"chest": _round(3, 4), "head": _round((0, 27, -4), (2, 29, -6))},
    right=_round(READING, READING.moved(up=-0.012)),
    ease=SLOWLY,
)
PHONES = (
    replace(_READS, left=_round(TYPING, TYPING.moved(0.01, -0.01, -0.012))),
    mirrored(_READS),
    Score("phone", (0, 2, 4), {"head": _round((4, 2, 0), (5, 7, 3))}, right=[EAR], ease=SLOWLY),
)

_TALK_TIMES = (0, 0.45, 0.9, 1.4, 1.9, 2.4, 3)
_TALKS = Score(
    "talk",
    _TALK_TIMES,
    {
        "chest": _round(0, (0, 3, 4), (0, 0, 2), (0, 2, -3), (0, -2, 0), 2),
        "head": _round(0, (0, 8, -5), (3, -3, -3), (0, 7, 5), (-4, -4, 2), 6),
    },
    right=_round(INWARD, OPEN.moved(up=0.06), INWARD.moved(up=-0.04), INWARD.moved(up=0.09), OPEN, OPEN),
)
TALKS = (
    _TALKS,
    replace(_TALKS, left=_round(INWARD, INWARD, INWARD.moved(up=-0.06), INWARD.moved(up=0.04), OPEN, INWARD)),
    mirrored(_TALKS),
)

_NODS = Score(
    "listen",
    (0, 1.1, 1.35, 1.6, 1.85, 2.15, 3.2),
    {"head": _round((3, 0, 0), (4, 0, 0), (4, 11, 0), (3, 1, 0), (3, 9, 0), (3, 0, 0))},
    ease=0.7,
)
LISTENS = (_NODS, replace(mirrored(_NODS), left=[CLASPED], right=[CLASPED.moved(-0.025)]))

_FOLDED = Score("fold", (0, 2, 4), {"chest": _round(-2, -1)}, [OVER], [UNDER], ease=SLOWLY)
FOLDS = (_FOLDED, replace(_FOLDED, left=[CHIN.moved(0.01, 0, -0.02)], trunk={"chest": _round(2, 3)}))


def _reach(hand: Hand, second: Hand) -> Score:
    trunk = {"chest": [0, (0, 4, 7), (0, 5, 8), (0, 4, 7), (0, 5, 8), 0], "head": [0, *[(0, 12, -6)] * 4, 0]}
    hands = [None, hand.moved(-0.04), hand, second.moved(-0.04), second, None]
    return Score("reach", (0, 0.6, 0.8, 1.1, 1.3, 2), trunk, right=hands, plays="once")


_GLANCE = Score(
    "glance",
    (0, 0.6, 2.2, 3),
    {"chest": [0, (0, 0, 9), (0, 0, 11), 0], "head": [0, (2, -2, 42), (2, 1, 46), 0]},
    plays="once",
)
# The weight goes onto one leg, whose hip rises.
_SHIFT = Score(
    "shift",
    (0, 1.3, 5.7, 7),
    {"pelvis": [0, *[(4.5, 0, -5)] * 2, 0], "spine": [0, *[(-6, 0, 3)] * 2, 0]},
    plays="once",
    hips=[(0, 0, 0), (0, 0.05, -0.006), (0, 0.055, -0.006), (0, 0, 0)],
)

STANDING = (
    *CHEERS,
    *CLAPS,
    *POINTS,
    *PHONES,
    *TALKS,
    *LISTENS,
    *FOLDS,
    replace(_FOLDED, left=[CLASPED], right=[CLASPED.moved(-0.025)]),
    _reach(PRESS, PRESS.moved(0, -0.06, -0.04)),
    _reach(SWIPE.moved(0.06, -0.06, 0.05), PRESS.moved(0, 0, 0.06)),
    Score("tap", (0, 0.35, 0.55, 0.9), {}, right=[None, SWIPE, SWIPE.moved(up=-0.02), None], plays="once"),
    *(each for score in (_GLANCE, _SHIFT) for each in (score, mirrored(score))),
)
