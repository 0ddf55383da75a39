"""Random numbers that depend on their keys alone, so that adding an agent disturbs no other."""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray


def uniform(seed: ArrayLike, purpose: str, *keys: ArrayLike) -> NDArray[np.float64]:
    """One number in (0, 1) for each element of `seed` and the integer `keys`, broadcast together."""
    seeds = np.atleast_1d(seed).astype(np.uint64)
    state = _scramble(seeds << np.uint64(32) | np.uint64(zlib.crc32(purpose.encode())))
    for key in keys:
        state = _scramble(state ^ np.asarray(key).astype(np.uint64))
    return ((state >> np.uint64(12)) + 0.5) / 2.0**52


def _scramble(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A round of SplitMix64."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
