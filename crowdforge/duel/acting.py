"""A battle's turns as smooth motion and events. Fighters of one side whose turns adjoin act at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.duel.battles import Battle, Ring
from crowdforge.duel.board import FACINGS, SHOOT
from crowdforge.duel.tables import BUMPED, COLLIDED, HIT, MISSED
from crowdforge.engine.tables import NONE
from crowdforge.scene.duel import OPENING_S, TILE_M, Rules
from crowdforge.trace import Events

# Shares of a turn: a fighter has swung round by the first, and shoots or strikes something at the second.
SWUNG, STRIKES = 0.35, 0.6
# The share of a tile that one travels before bouncing back: off a wall at its edge, or off a robot.
LUNGES = {BUMPED: 0.3, COLLIDED: 0.6}
# A step's direction, in quarter turns clockwise, by action.
QUARTERS = (0, 2, 1, 3)


class Curve:
    """Keys, with an eased start and stop between each two."""

    def __init__(self, value: ArrayLike) -> None:
        self.times, self.values = [0.0], [np.array(value, float, ndmin=1)]

    def move(self, start: float, end: float, value: ArrayLike) -> None:
        self.times += [max(start, self.times[-1]), end]
        self.values += [self.values[-1], np.array(value, float, ndmin=1)]

    def at(self, times: NDArray) -> tuple[NDArray, NDArray]:
        """Its value and its rate of change, each T × the value's length."""
        keys, values = np.array([*self.times, math.inf]), np.array([*self.values, self.values[-1]])
        k = np.searchsorted(keys, times, "right") - 1
        span, change = (keys[k + 1] - keys[k])[:, None], values[k + 1] - values[k]
        share = (times - keys[k])[:, None] / span
        return values[k] + change * share**2 * (3 - 2 * share), change * 6 * share * (1 - share) / span


class Performance(NamedTuple):
    places: list[Curve]  # by fighter, in world metres
    headings: list[Curve]
    deaths: NDArray  # s, or infinity
    events: Events
    seconds: float  # when the last turn ends


def middle_of(rules: Rules, tiles: ArrayLike) -> NDArray:
    """In world metres, where the board's top is north."""
    return TILE_M * (np.multiply(tiles, (1, -1)) + np.array([0.5, rules.size - 0.5]))


def perform(ring: Ring, battle: Battle) -> Performance:
    rules, sides = ring.spec.duel, [fighter.side for fighter in ring.fighters]
    places = [Curve(middle_of(rules, start[:2])) for start in battle.starts]
    headings = [Curve(_angle(_toward(start[2]))) for start in battle.starts]
    deaths, events = np.full(len(sides), math.inf), []
    start, acting = OPENING_S - rules.turn, None
    for turn in battle.turns:
        me, other, result = int(turn["fighter"]), int(turn["other"]), int(turn["result"])
        if acting != (acting := (turn["round"], sides[me])):
            start += rules.turn
        swung, strikes, end = (start + share * rules.turn for share in (SWUNG, STRIKES, 1))
        here = middle_of(rules, (turn["x"], turn["y"]))

        # A gun reaches all of the view, but the model's points ahead.
        aim = places[other].values[-1] - here if result == HIT else _toward(turn["facing"])
        before = headings[me].values[-1]
        headings[me].move(start, swung, before + (_angle(aim) - before + math.pi) % math.tau - math.pi)
        if result in LUNGES:
            way = QUARTERS[turn["action"]] + turn["facing"] * (rules.turning == "apart")
            places[me].move(start, strikes, here + LUNGES[result] * TILE_M * _toward(way))
            places[me].move(strikes, end, here)
            events += [(strikes, who, "hit", NONE) for who in (me, other) if who != NONE]
        elif turn["action"] < SHOOT:
            places[me].move(start, end, here)
        if result in (HIT, MISSED):
            events.append((strikes, me, "shoot", other))
        if result == HIT:
            events.append((strikes, other, "wound", NONE))
        for who, health in ((me, turn["health"]), (other, turn["other_health"])):
            if who != NONE and health == 0:
                deaths[who] = end if result in LUNGES else strikes
                events.append((deaths[who], who, "die", NONE))

    rows = np.array(sorted(events, key=lambda event: event[0]), object).reshape(-1, 4)
    return Performance(places, headings, deaths, Events(*rows.T), start + rules.turn)


def _toward(facing: int) -> NDArray:
    return np.multiply(list(FACINGS.values())[facing % 4], (1, -1))


def _angle(direction: NDArray) -> float:
    return math.atan2(direction[1], direction[0])
