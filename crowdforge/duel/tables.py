"""The records that the duel's kernel works on. A job is one cast in one battle."""

import numpy as np

from crowdforge.brain import packing
from crowdforge.duel.board import VIEW

# What a tile in view reads as. A wreck is a wall.
BLANK, WALL, FOE, FRIEND = 0.0, 0.5, 1.0, -0.5
# Where each sense lies in a fighter's row of values. The network's nodes come last.
VIEW_AT, WALLS_AT, FOES_AT = (k * len(VIEW) for k in range(3))
HEALTH_AT, AMMUNITION_AT, COMPASS_AT, POSITION_AT, SENSE_COUNT = (3 * len(VIEW) + k for k in (0, 1, 2, 4, 6))
# The farthest that anyone sees, in tiles.
REACH = 2

# What came of a turn.
STEPPED, TURNED, BUMPED, COLLIDED, HIT, MISSED, IDLED = range(7)


def _whole(*names: str) -> np.dtype:
    return np.dtype([(name, "i4") for name in names])


FIGHTER = _whole("x", "y", "facing", "side", "health", "shots", "network", "hits", "misses", "bumps", "tiles")
# `other` is whom it hit or ran into, or NONE. The rest is how things stand afterwards.
TURN = _whole(
    "round", "fighter", "action", "result", "other", "x", "y", "facing", "health", "shots", "other_health"
)

LAYOUT = {
    "rules": _whole(
        *("size", "rounds", "view", "apart", "shots", "misses_spent", "health", "hit", "bump"),
        *("seed", "battles", "fighters", "row_length", "logged"),
    ),
    "view": _whole("ahead", "right"),
    "view_places": np.dtype("i4"),  # the other way round: by (ahead, right + REACH), a place in the view
    "battles": np.dtype("i4"),  # their numbers, which seed the script's moves
    "starts": _whole("x", "y", "facing", "side"),  # battles × fighters
    "roles": packing.ROLE,  # casts × fighters; with no networks, it is scripted
    **packing.TABLES,
    "fighters": FIGHTER,  # jobs × fighters
    "values": np.dtype("f4"),  # jobs × fighters × row_length
    "visited": np.dtype("i4"),  # jobs × fighters × rows of the board, with a bit for each column
    "endings": _whole("rounds", "turns", "winner"),  # jobs
    "turns": TURN,  # of a single job, if logged
}
