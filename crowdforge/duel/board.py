"""Directions, fields of view, and who starts where. Rows count downward, as in a replay."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.scene.duel import DuelSpec
from crowdforge.scene.identity import first_id

# Clockwise, each with its step in columns and rows.
FACINGS = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
# By the rule of turning, in the order of a network's outputs.
ACTIONS = {
    "with-steps": ("up", "down", "right", "left", "shoot"),
    "apart": ("forward", "back", "right", "left", "shoot", "turn right", "turn left"),
}
SHOOT, TURN_RIGHT, TURN_LEFT = 4, 5, 6
# Tiles as (ahead, to the right): ring by ring, each clockwise from the left. A small view is the first five.
VIEW = (
    *((0, -1), (1, -1), (1, 0), (1, 1), (0, 1)),
    *((0, -2), (1, -2), (2, -2), (2, -1), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2)),
)


class Fighter(NamedTuple):
    name: str
    id: int
    group: int
    side: int
    brain: str | None  # None for the script


def fighters_of(spec: DuelSpec) -> list[Fighter]:
    """In the order of their turns."""
    return [
        Fighter(
            name if squad.size == 1 else f"{name} {k + 1}",
            first_id(name) + k,
            group,
            spec.sides.index(spec.side_of(name)),
            squad.brain,
        )
        for group, (name, squad) in enumerate(spec.groups.items())
        for k in range(squad.size)
    ]


def starts_of(spec: DuelSpec, seed: int, battles: NDArray) -> NDArray:
    """Battles × fighters × (column, row, facing), from the seed and each battle's number alone."""
    inside = range(1, spec.duel.size - 1)
    taken = {tile for squad in spec.groups.values() for tile in squad.start}
    free = np.array([(x, y) for y in inside for x in inside if (x, y) not in taken], int).reshape(-1, 2)
    drawn = iter(np.argsort(chance.uniform(seed, "tile", battles[:, None], np.arange(len(free)))).T)
    places = [(squad, k) for squad in spec.groups.values() for k in range(squad.size)]
    starts = np.zeros((len(battles), len(places), 3), int)
    for number, (squad, k) in enumerate(places):
        starts[:, number, :2] = squad.start[k] if squad.start else free[next(drawn)]
        if squad.facing == "random":
            starts[:, number, 2] = len(FACINGS) * chance.uniform(seed, "facing", battles, number)
        else:
            starts[:, number, 2] = list(FACINGS).index(squad.facing)
    return starts
