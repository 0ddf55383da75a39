"""The few poses that stand in for all of the instanced ragdolls'. An instance turns its own way."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq

from crowdforge.characters.quaternions import inverse, multiply
from crowdforge.characters.ragdoll import BODIES, MIDDLES, by_body
from crowdforge.motion.ragdolls.falls import Falls

# How far each joint swings what hangs from it, m.
LEVERS = by_body((0.7,), (0.2,), (0.5,), (0.3,), (0.8,), (0.45,))
# Bodies at rest are seen for longest, so they have up to this share of the room.
RESTING_SHARE = 0.6
ROWS_FOR_A_POSE, ROUNDS = 12, 3


def stand_in_rows(falls: Falls, rows: NDArray, figure: NDArray, room: int) -> NDArray:
    """For each of these rows, which have these figures, the one whose pose it shows. About `room` differ."""
    shown, rests = rows.copy(), falls.is_rest[rows]
    resting = min(rests.sum(), int(RESTING_SHARE * room))
    shares = resting / max(rests.sum(), 1), (room - resting) / max((~rests).sum(), 1)
    for number in np.unique(figure):
        own = np.flatnonzero(figure == number)
        bent = multiply(inverse(MIDDLES), falls.rows.turns[rows[own], :BODIES])
        shapes = (bent * np.copysign(LEVERS, bent[..., 3:])).reshape(len(own), -1).astype("f4")
        kinds = np.flatnonzero(rests[own]), np.flatnonzero(~rests[own])
        picked = np.concatenate(
            [
                kind[_medoids(shapes[kind], max(1, int(share * len(kind) + 1e-6)))]
                for kind, share in zip(kinds, shares, strict=True)
                if len(kind)
            ]
        )
        shown[own] = rows[own[picked[vq(shapes, shapes[picked])[0]]]]
        shown[own[picked]] = rows[own[picked]]
    return shown


def _medoids(points: NDArray, count: int) -> NDArray:
    """Indices of about so many that are like the rest, by k-means."""
    if count >= len(points):
        return np.arange(len(points))
    tried = np.unique(np.linspace(0, len(points) - 1, ROWS_FOR_A_POSE * count).astype(int))
    points = points[tried]
    means = points[np.linspace(0, len(points) - 1, count).astype(int)]
    for _ in range(ROUNDS):
        nearest, sums = vq(points, means)[0], np.zeros_like(means)
        np.add.at(sums, nearest, points)
        sizes = np.bincount(nearest, minlength=len(means))
        means = sums[sizes > 0] / sizes[sizes > 0, None].astype("f4")
    return tried[np.unique(vq(means, points)[0])]
