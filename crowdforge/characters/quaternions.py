"""Unit quaternions as arrays whose last axis is x, y, z, w. All other axes broadcast."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
X, Y, Z = np.eye(3)


def about(axis: ArrayLike, angle: ArrayLike) -> NDArray:
    """A turn in radians about a unit axis. An unwrapped angle gives quaternions that never flip sign."""
    half = np.asarray(angle, float)[..., None] / 2
    vector = np.asarray(axis) * np.sin(half)
    return np.concatenate([vector, np.broadcast_to(np.cos(half), (*vector.shape[:-1], 1))], axis=-1)


def between(start: NDArray, end: NDArray) -> NDArray:
    """The shortest turn from one direction to another that is not its opposite."""
    start, end = unit(start), unit(end)
    return unit(_joined(*_cross(_parts(start), _parts(end)), 1 + dot(start, end)))


def multiply(second: NDArray, first: NDArray) -> NDArray:
    (ax, ay, az, aw), (bx, by, bz, bw) = _parts(second), _parts(first)
    return _joined(
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(rotation: NDArray) -> NDArray:
    return rotation * [-1, -1, -1, 1]


def rotate(rotation: NDArray, vector: ArrayLike) -> NDArray:
    (*axis, w), parts = _parts(rotation), _parts(np.asarray(vector))
    twice = [2 * each for each in _cross(axis, parts)]
    return _joined(*(a + w * b + c for a, b, c in zip(parts, twice, _cross(axis, twice), strict=True)))


def matrix(rotation: NDArray) -> NDArray:
    """The 3 × 3 matrices that turn column vectors."""
    return np.stack([rotate(rotation, axis) for axis in (X, Y, Z)], axis=-1)


def dot(one: NDArray, other: NDArray) -> NDArray:
    """Like `np.vecdot`, which is slow over so short an axis."""
    return reduce(np.add, map(np.multiply, _parts(one), _parts(other)))


def length(vector: NDArray) -> NDArray:
    return np.sqrt(dot(vector, vector))


def unit(vector: NDArray) -> NDArray:
    return vector / np.maximum(length(vector), 1e-12)[..., None]


def mix(start: NDArray, end: NDArray, share: ArrayLike) -> NDArray:
    """Part of the way from `start` to `end`, the short way round."""
    share = np.asarray(share)
    return unit(start * (1 - share)[..., None] + end * np.copysign(share, dot(start, end))[..., None])


def continuous(rotation: NDArray) -> NDArray:
    """The same rotations, signed so that neighbours along the first axis lie in one hemisphere."""
    flips = np.where(dot(rotation[1:], rotation[:-1]) < 0, -1.0, 1.0)
    return np.concatenate([rotation[:1], rotation[1:] * np.cumprod(flips, axis=0)[..., None]])


def stacked(parts: Sequence[NDArray], axis: int) -> NDArray:
    """In column order. Then each part of each joint is in one piece, and sums over poses are quicker."""
    return np.stack([part.T for part in parts], axis=-1 - axis).T if np.ndim(parts[0]) else np.array(parts)


def _parts(values: NDArray) -> list[NDArray]:
    return [values[..., k] for k in range(values.shape[-1])]


def _joined(*parts: NDArray) -> NDArray:
    return stacked(parts, -1)


def _cross(one: Sequence[NDArray], other: Sequence[NDArray]) -> list[NDArray]:
    (ax, ay, az), (bx, by, bz) = one, other
    return [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
