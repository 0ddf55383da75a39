"""Closed areas. Routes lead round them where there is a way; where there is none, people wait at the edge."""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import clamp, direction, most, positive
from crowdforge.engine.orders.itinerary import COAST_S
from crowdforge.engine.orders.making_way import shuffle
from crowdforge.engine.orders.regions import is_in_force
from crowdforge.engine.surface import in_area, touched_area
from crowdforge.engine.tables import HUGE

# People stop this far short of the edge, and begin to slow this much farther off.
SHORT_M, SLOWING_M = 0.3, 0.6
# A way that leads in by less than this sine only grazes it.
GRAZING = 0.4
# And one that leads in within this of a corner goes round that.
CORNER_M = 1.0
NEAR_M = 3.0


@ti.func
def _is_barred(tables: Tables, me: Agent, number: int) -> bool:
    """Whether it is near a region that is closed to it, and was not inside as the step began."""
    region, barred = tables.regions[number], False
    if region.closed and is_in_force(tables, me, number):
        area, point = tables.areas[region.area], vec3(me.position, me.elevation)
        beyond = most(area.low - point, point - area.high)
        if most(beyond.x, beyond.y) < NEAR_M and beyond.z <= 0:
            barred = not in_area(tables, region.area, me.last_position, me.elevation, 0.0)
    return barred


@ti.func
def _toward(tables: Tables, me: Agent, number: int) -> Any:
    """The way to an area's edge from outside, and the distance."""
    area, way = tables.areas[number], vec2(HUGE, 0)
    for k in range(area.first_side, area.end_side):
        side = tables.sides[k]
        offset, along = side.start - me.position, side.end - side.start
        nearest = offset + along * clamp(-offset.dot(along) / (along.norm_sqr() + 1e-12), 0.0, 1.0)
        way = ti.select(nearest.norm_sqr() < way.norm_sqr(), nearest, way)
    return way.normalized(1e-9), way.norm() - area.radius


@ti.func
def keep_out(tables: Tables, me: Agent) -> None:
    """After the move: no crowd can press anyone in."""
    for number in range(tables.shot[0].regions):
        if _is_barred(tables, me, number):
            if touched_area(tables, tables.regions[number].area, me, 0.0):
                me.position, me.patch, me.velocity = me.last_position, me.last_patch, vec2(0)


@ti.func
def heed_closures(tables: Tables, me: Agent) -> None:
    """After the desired velocity is found."""
    me.barred = False
    for number in range(tables.shot[0].regions):
        if _is_barred(tables, me, number):
            inward, distance = _toward(tables, me, tables.regions[number].area)
            room = clamp(
                (distance - SHORT_M - COAST_S * positive(me.velocity.dot(inward))) / SLOWING_M, 0.0, 1.0
            )
            leads_in = positive(me.way.dot(inward))
            along = me.way - inward * leads_in
            beyond = me.position + inward * (distance + 0.02) + along.normalized(1e-6) * CORNER_M
            rounds = along.norm() > GRAZING and not in_area(
                tables, tables.regions[number].area, beyond, me.elevation, 0.0
            )
            if leads_in > 0 and distance < SHORT_M / 2 and me.throttle > 0:
                shuffle(me, -inward, direction(me.heading))
            elif leads_in > GRAZING and not rounds:
                me.throttle *= room
                me.barred = room < 0.1
            else:
                me.way = (me.way - inward * (leads_in * (1 - room))).normalized(1e-9)
