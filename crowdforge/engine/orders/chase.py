"""Chasing one of another group. A planner picks the quarry, and keeps the route to its group up to date."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import clamp
from crowdforge.engine.tables import NO_QUARRY_LEFT, NONE

# A chase ends this near the quarry, between centres.
CAUGHT_M = 0.9
# Within this, a chaser heads straight for its quarry, since the route is always a moment out of date.
IN_SIGHT_M = 4.0


@ti.func
def has_caught(tables: Tables, me: Agent) -> bool:
    caught = False
    if me.quarry >= 0:
        apart = tables.agents[tables.row_of[me.quarry]].last_position - me.position
        caught = apart.norm() < CAUGHT_M and me.to_target < 4 * CAUGHT_M
    return caught


@ti.func
def close_in(tables: Tables, me: Agent) -> None:
    """After the route has given the way."""
    if me.quarry >= 0:
        straight = tables.agents[tables.row_of[me.quarry]].last_position - me.position
        me.turn_room = NONE
        if straight.norm() < IN_SIGHT_M and me.to_target < IN_SIGHT_M:
            me.way = straight
            me.throttle = clamp((straight.norm() - CAUGHT_M) * 2 + 0.3, 0.0, 1.0)
    elif me.quarry == NO_QUARRY_LEFT or me.to_target < CAUGHT_M:
        me.throttle = 0.0
