"""Those who fall slide to rest, lie in the way, and may get up."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine import grid
from crowdforge.engine.draws import FALL_DRAW
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, fade, positive, uniform
from crowdforge.engine.neighbours import ends_of
from crowdforge.engine.orders.making_way import shuffle
from crowdforge.engine.surface import corner_weights, step_to
from crowdforge.engine.tables import ALIVE, FALLEN, FIGHTING, STANDING
from crowdforge.staging.movers import SAME_FLOOR_M

# A body goes on for this many seconds' travel, and is at rest below this speed.
SLIDE_S, AT_REST_M_S = 0.45, 0.05
GETTING_UP_S = 2.5
# A body lies this far each way from its hips, and is in the way within this of that line.
HALF_BODY_M, BERTH_M = 0.55, 0.65
# Those who walk bear away by up to this tangent, and slow by up to this share as they step over.
VEER, SLOWING = 1.2, 0.45


@ti.func
def lie(tables: Tables, me: Agent, falls: Static, seconds: float) -> None:
    """After the rules, for everyone."""
    knock = vec2(me.knock_x, me.knock_y)
    if me.in_step and (me.floored != 0 or (me.presence == FALLEN and knock.norm_sqr() > 0)):
        me.velocity = me.last_velocity + knock
        me.lies, me.anchored, me.tuck = me.velocity.normalized(1e-6), False, vec2(0)
        if me.presence == ALIVE:
            lying = uniform(me.world_seed, me.id, FALL_DRAW + me.tick)
            me.presence, me.down_s = (
                FALLEN,
                GETTING_UP_S + falls.down[0] + lying * (falls.down[1] - falls.down[0]),
            )
    elif me.presence == FALLEN and (me.down_s > 0 or me.velocity.norm_sqr() > 0):
        before = me.position + 0.0
        step_to(tables, me, me.velocity * seconds)
        patch = tables.patches[me.patch]
        me.elevation = corner_weights(patch, me.position).dot(patch.heights)
        me.velocity = (me.position - before) * (positive(1 - seconds / SLIDE_S) / seconds)
        me.velocity *= ti.select(me.velocity.norm() > AT_REST_M_S, 1.0, 0.0)
        if me.down_s > 0 and me.down_s <= seconds:
            me.presence, me.tick, me.mark = ALIVE, tables.worlds[me.world].tick + 1, me.position
        me.down_s = positive(me.down_s - seconds)
    me.knock_x, me.knock_y, me.floored = 0.0, 0.0, 0.0
    me.down = me.down_s > GETTING_UP_S
    me.getting_up = me.down_s > 0 and me.down == 0


@ti.func
def feel_bodies(tables: Tables, me: Agent, gridded: Static) -> None:
    """Before the move: how far it is on the fallen, from 0 to 1, and the way off them."""
    most, off, runs = 0.0, vec2(0), grid.near(tables, me.world, me.cell, gridded)
    # Those who walk look where they will be.
    place = me.position + 0.4 * me.velocity
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            offset = place - vec2(tables.seen_x[slot], tables.seen_y[slot])
            if offset.norm() < HALF_BODY_M + BERTH_M:
                other = tables.agents[tables.sorted[slot]]
                if other.presence == FALLEN and ti.abs(other.elevation - me.elevation) < SAME_FLOOR_M:
                    offset -= other.lies * clamp(offset.dot(other.lies), -HALF_BODY_M, HALF_BODY_M)
                    weight = capped(2 * fade(offset.norm(), BERTH_M))
                    most, off = ti.max(most, weight), off + offset.normalized(1e-3) * weight
            slot += 1
    off /= ti.max(off.norm(), 1.0)
    me.trampling, me.off_body_x, me.off_body_y = most, off.x, off.y


@ti.func
def mind_bodies(me: Agent) -> None:
    """Last of all that changes the desired velocity. One who fights leaves it to its brain."""
    off = vec2(me.off_body_x, me.off_body_y)
    if me.trampling > 0 and me.routed and not me.anchored and me.activity != FIGHTING:
        if me.throttle > 0.2 and me.look.norm_sqr() == 0:
            me.way = (me.way + vec2(-me.way.y, me.way.x) * (VEER * me.way.cross(off))).normalized(1e-6)
            me.pace *= 1 - SLOWING * me.trampling
        elif me.trampling > 0.4:
            shuffle(me, off, ti.select(me.look.norm_sqr() > 0, me.look, me.facing))
            me.mark = ti.select(me.activity == STANDING, me.position, me.mark)
