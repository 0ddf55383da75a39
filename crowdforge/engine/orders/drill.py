"""A formation that holds. Its middle follows the route, no faster round a bend than its flanks can march.

Each member works that out for itself, to the same result, so there is no leader to lose.
"""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import capped, clamp, direction, positive, to_local, to_world
from crowdforge.engine.surface import corner_weights, slide
from crowdforge.engine.tables import NONE

# In a wheel the flanks gain or lose up to this share of the pace, and the middle slows by up to this share.
WHEELING, SLOWING = 0.6, 0.5
# It wheels its hardest from this far off its route, and takes this long to come to a new pace.
OFF_ROUTE_RAD, GATHERING_S = 0.3, 1.0


@ti.func
def march(tables: Tables, me: Agent, leg: int, seconds: float) -> None:
    """With NONE for the leg, it halts."""
    pace, turn = 0.0, 0.0
    if leg != NONE:
        patch, first = (
            tables.patches[me.middle_patch],
            tables.worlds[me.world].first_way + tables.legs[leg].first_way,
        )
        weights, corners, way = corner_weights(patch, me.middle), patch.vertices, vec2(0)
        for k in ti.static(range(3)):
            way += weights[k] * tables.ways[first + corners[k]].way
        way = to_local(me.front_way, way.normalized(1e-6))
        turn = clamp(ti.atan2(way.y, way.x) / OFF_ROUTE_RAD, -1.0, 1.0)
        pace = me.pace * (1 - SLOWING * ti.abs(turn)) * positive(way.x) ** 2
    me.front_way = to_world(
        me.front_way, direction(turn * seconds * WHEELING * me.pace / me.span)
    ).normalized()
    me.marching += (pace - me.marching) * capped(seconds / GATHERING_S)
    me.middle_patch, me.middle = slide(
        tables, me.middle_patch, me.middle, me.front_way * (me.marching * seconds)
    )
