"""Where the viewer puts a copy."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.motion.seats import Seats, sitting
from crowdforge.trace import Trace

BESIDE_RADII = 4
# A copy is only moved, so its seat must face within this of its original's way, and be as high.
SAME_WAY_RAD, SAME_HEIGHT_M = 0.3, 0.05
# Seats are looked at in this many frames, since reading every one would hold up the viewer.
SAMPLES = 24


def copy_offsets(trace: Trace, agents: NDArray, index: int) -> NDArray:
    """n × 3, from each original. A sitter's copy takes a free seat, and others go to the first's left."""
    header, first = trace.header, agents[:1]
    now = trace.frames(index, index + 1)
    heading, distance = now.heading[0, first].sum(), BESIDE_RADII * header.agents.radius[first].sum()
    offsets = np.tile(distance * np.array([-np.sin(heading), np.cos(heading), 0], float), (len(agents), 1))
    if not sitting(header, now)[0, agents].any():
        return offsets
    seats = Seats(header)
    indices = [index, *np.linspace(0, header.frame_count - 1, SAMPLES).astype(int)]
    used = np.array([_seats_in_use(trace, seats, each) for each in indices])
    taken = np.zeros((len(used), len(seats.points) + 1), bool)  # the last column is for no seat
    np.put_along_axis(taken, used, True, axis=1)
    for row in np.flatnonzero(used[0, agents] >= 0):
        own = used[:, agents[row]]
        ways, while_there = seats.points - seats.points[own[0]], own == own[0]
        (free,) = np.nonzero(
            ~taken[while_there, :-1].any(axis=0)
            & (np.cos(seats.headings - seats.headings[own[0]]) > np.cos(SAME_WAY_RAD))
            & (abs(ways[:, 2]) < SAME_HEIGHT_M)
        )
        if len(free):
            seat = free[np.linalg.norm(ways[free], axis=1).argmin()]
            offsets[row], taken[while_there, seat] = ways[seat] * [1, 1, 0], True
    return offsets


def _seats_in_use(trace: Trace, seats: Seats, index: int) -> NDArray:
    """N: each one's seat, or -1."""
    now = trace.frames(index, index + 1)
    sits, used = sitting(trace.header, now), np.full(now.active.shape, -1)
    used[sits] = seats.listed(now.position[sits], now.heading[sits])
    return used[0]
