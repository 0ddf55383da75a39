"""Unit quaternions as arrays whose last axis is x, y, z, w. All other axes broadcast."""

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
    return unit(np.concatenate([np.cross(start, end), 1 + np.vecdot(start, end)[..., None]], axis=-1))


def multiply(second: NDArray, first: NDArray) -> NDArray:
    ax, ay, az, aw = (second[..., i] for i in range(4))
    bx, by, bz, bw = (first[..., i] for i in range(4))
    return np.stack(
        [
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
            aw * bw - ax * bx - ay * by - az * bz,
        ],
        axis=-1,
    )


def inverse(rotation: NDArray) -> NDArray:
    return rotation * [-1, -1, -1, 1]


def rotate(rotation: NDArray, vector: ArrayLike) -> NDArray:
    twice = 2 * np.cross(rotation[..., :3], np.asarray(vector))
    return vector + rotation[..., 3:] * twice + np.cross(rotation[..., :3], twice)


def matrix(rotation: NDArray) -> NDArray:
    """The 3 × 3 matrices that turn column vectors."""
    return np.stack([rotate(rotation, axis) for axis in (X, Y, Z)], axis=-1)


def unit(vector: NDArray) -> NDArray:
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), 1e-12)


def mix(start: NDArray, end: NDArray, share: ArrayLike) -> NDArray:
    """Part of the way from `start` to `end`, the short way round."""
    end = np.where(np.vecdot(start, end)[..., None] < 0, -end, end)
    return unit(start + np.asarray(share)[..., None] * (end - start))


def continuous(rotation: NDArray) -> NDArray:
    """The same rotations, signed so that neighbours along the first axis lie in one hemisphere."""
    flips = np.where(np.vecdot(rotation[1:], rotation[:-1]) < 0, -1.0, 1.0)
    return np.concatenate([rotation[:1], rotation[1:] * np.cumprod(flips, axis=0)[..., None]])
