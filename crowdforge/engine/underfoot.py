"""The ground where an agent stands. Its record holds a copy of its patch, so most steps look nothing up."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.proxies import assign, field_of
from crowdforge.engine.surface import corner_weights
from crowdforge.engine.tables import NONE

WALLS, INCLINES = (tuple(f"{name}_{k}" for k in range(3)) for name in ("wall", "incline"))


@ti.func
def step_within_patch(me: Agent, seconds: float) -> bool:
    """Move, if the move ends on the patch that was copied. Gives whether it did."""
    position = me.position + me.velocity * seconds
    weights = corner_weights(me, position)
    within = (weights.x >= 0) & (weights.y >= 0) & (weights.z >= 0) & (me.copied_patch == me.patch)
    me.position = ti.select(within & (me.in_step != 0), position, me.position)
    return within


@ti.func
def is_copy_stale(me: Agent) -> bool:
    return (me.in_step != 0) & ((me.copied_patch != me.patch) | (me.copied_way != me.first_way))


@ti.func
def copy_patch(tables: Tables, me: Agent) -> None:
    patch = tables.patches[me.patch]
    me.copied_patch = me.patch
    me.copied_way = me.first_way
    for name in ti.static(("corner", "slope_1", "slope_2", "heights", "section")):
        assign(field_of(me, name), field_of(patch, name))
    corners = patch.vertices
    for k in ti.static(range(3)):
        vertex = tables.vertices[corners[k]]
        assign(field_of(me, WALLS[k]), vertex.wall)
        assign(field_of(me, INCLINES[k]), vertex.incline)
    if me.first_way != NONE:
        corners += me.first_way
        a, b, c = tables.ways[corners[0]], tables.ways[corners[1]], tables.ways[corners[2]]
        me.way_0, me.way_1, me.way_2 = a.way, b.way, c.way
        me.distances = ti.math.vec3(a.distance, b.distance, c.distance)


@ti.func
def feel_ground(me: Agent) -> None:
    """Blend what is given at the patch's corners."""
    weights, on_route = corner_weights(me, me.position), (me.in_step != 0) & (me.first_way != NONE)
    a, b, c = weights
    me.elevation = ti.select(me.in_step, weights.dot(me.heights), me.elevation)
    me.wall = a * me.wall_0 + b * me.wall_1 + c * me.wall_2
    me.incline = a * me.incline_0 + b * me.incline_1 + c * me.incline_2
    me.way = ti.select(on_route, a * me.way_0 + b * me.way_1 + c * me.way_2, me.way)
    me.to_target = weights.dot(me.distances)
