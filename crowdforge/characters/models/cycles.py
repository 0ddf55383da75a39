"""Loops for a model that has no legs to plant."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import posed
from crowdforge.characters.skeleton import Skeleton

POSES = 48
WAVE = 2 * np.pi * np.arange(POSES) / POSES  # radians through a cycle
SPIN = np.degrees(WAVE)  # a wheel turns once in a cycle, so its stride is its circumference


def standing(
    skeleton: Skeleton, cycle: float, turns: Mapping[str, NDArray], moves: Mapping[str, ArrayLike]
) -> Clip:
    return Clip("idle", posed(skeleton, POSES, turns, moves), cycle, 0.0, np.ones((POSES, 2), bool))


def travelling(
    skeleton: Skeleton,
    name: str,
    speed: float,
    stride: float,
    turns: Mapping[str, NDArray],
    moves: Mapping[str, ArrayLike],
) -> Clip:
    return Clip(name, posed(skeleton, POSES, turns, moves), stride / speed, speed, np.ones((POSES, 2), bool))
