"""What is known of each agent at any moment, such as an episode's end. Tasks and objectives name these."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.proxies import field_of
from crowdforge.engine.surface import in_area
from crowdforge.engine.tables import ALIVE, FALLEN, NONE

# The numbers that parts keep are facts too, and are numbered after these.
BASIC_FACTS = ("arrived", "at_goal", "alive", "time", "distance_left", "present")
ARRIVED, AT_GOAL, IS_ALIVE, TIME, DISTANCE_LEFT, PRESENT, FIRST_KEPT = range(len(BASIC_FACTS) + 1)


@ti.func
def fact(tables: Tables, me: Agent, number: int, kept: Static) -> float:
    """`kept` are the fields of the kept numbers."""
    value, world = 0.0, tables.worlds[me.world]
    if number == ARRIVED:
        value = ti.select(me.arrived != NONE, 1.0, 0.0)
    elif number == AT_GOAL:
        value = ti.select(_at_goal(tables, me), 1.0, 0.0)
    elif number == IS_ALIVE:
        value = ti.select(me.presence != FALLEN, 1.0, 0.0)
        if ti.static("getting_up" in kept and "down" in kept):
            value = ti.max(value, me.down, me.getting_up)
    elif number == TIME:
        ticks = ti.select(me.arrived == NONE, world.tick - world.first_tick, me.arrived - me.entered)
        value = ticks * tables.shot[0].step
    elif number == DISTANCE_LEFT:
        value = me.to_go
    elif number == PRESENT:
        value = ti.select(me.presence == ALIVE, 1.0, 0.0)
    for k, name in ti.static(enumerate(kept)):
        if number == FIRST_KEPT + k:
            value = field_of(me, name)
    return value


@ti.func
def _at_goal(tables: Tables, me: Agent) -> bool:
    """Whether it stands in its last goal, or left the shot there."""
    inside, last = me.exited != NONE, NONE
    if me.group != NONE:
        last = tables.groups[me.group].last_leg
    if last != NONE:
        for area in range(tables.legs[last].first_area, tables.legs[last].end_area):
            inside = inside or in_area(tables, area, me.position, me.elevation, 0.0)
    return inside
