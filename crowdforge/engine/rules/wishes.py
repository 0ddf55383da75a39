"""What an agent wants: the way to go, and how fast. Its brain is told, and does the steering."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.rules.legs import CAUGHT_M, COAST_S, clock, stop_here
from crowdforge.engine.surface import blend, corner_weights
from crowdforge.engine.tables import CHASE, HUGE, NO_QUARRY_LEFT, NONE, NOT_SENT, ORDERED, PLANNED
from crowdforge.staging.starts import FASTEST, SLOWEST

# Within this of its mark an agent rests. It eases off from this many seconds before it could coast there.
AT_REST_M, EASING_S = 0.3, 0.8
# Nobody wants a pace at which getting back on the way within this time, or reaching the goal, takes a sharper
# turn than this. They would swing past doors and circle small goals.
LOOK_AHEAD_S, EASY_TURN_RAD_S, CREEP_M_S = 1.2, 0.75, 0.08
# The distance left for one who is cut off from its goal.
FAR_M = 10_000.0
# Within this, a chaser heads straight for its quarry, since the route is always a moment out of date.
IN_SIGHT_M = 4.0
# Companions farther apart than this have lost each other.
LOST_M = 8.0
# At a rise of 0.6, which is a stair, these halve the speed in plan going up, and take 40% off going down.
UPHILL, DOWNHILL = 1.6, 1.1


@ti.func
def find_way(tables: Tables, me: Agent, step: float) -> None:
    patch = tables.patches[me.patch]
    me.elevation = corner_weights(patch, me.position).dot(patch.heights)
    way = me.mark - me.position
    left = way.norm()
    if me.walking == NONE:
        if me.leg == NONE:
            me.to_go = 0.0
        if me.sent == PLANNED or me.sent == ORDERED:
            left = HUGE
            me.urge = 1.0
        elif tables.groups[me.group].roams and me.detour == NONE and me.sent == NOT_SENT:
            way, left = me.facing, HUGE
            me.urge = 1.0
        else:
            _keep_to_mark(me, step)
    else:
        leg = tables.legs[me.walking]
        first = tables.goals[leg.goal].first_way
        way, left = (
            blend(tables, me, tables.ways, first, "way"),
            blend(tables, me, tables.ways, first, "distance"),
        )
        me.to_go = ti.min(left + leg.onward, FAR_M)
        me.urge = ti.select(left < HUGE / 2 and me.quarry != NO_QUARRY_LEFT, 1.0, 0.0)
        if me.quarry >= 0:
            straight = tables.agents[me.quarry].last_position - me.position
            if straight.norm() < IN_SIGHT_M and left < IN_SIGHT_M:
                way = straight
                me.urge = ti.math.clamp((straight.norm() - CAUGHT_M) * 2 + 0.3, 0, 1)
        elif tables.goals[leg.goal].kind == CHASE and left < CAUGHT_M:
            me.urge = 0.0
        if leg.due < HUGE / 2:
            needed = me.to_go / ti.max(leg.due - clock(tables, me), 0.5)
            me.pace = ti.math.clamp(needed, SLOWEST * me.pace, FASTEST * me.pace)
    me.way = ti.select(way.norm_sqr() > 1e-12, way * ti.rsqrt(way.norm_sqr() + 1e-20), me.facing)
    if me.quarry < 0 and me.urge > 0 and (is_routed(tables, me) or me.walking == NONE):
        # Beside a goal, the route's own step to it is truer than its distance.
        ease_for_turn(me, ti.select(left < 2, ti.min(left, way.norm()), left))
    if me.mate != NONE and me.walking != NONE:
        _keep_company(me, tables.agents[me.mate])
    rise = blend(tables, me, tables.vertices, 0, "incline").dot(me.way)
    me.pace = me.pace / (1 + ti.max(UPHILL * rise, -DOWNHILL * rise))


@ti.func
def is_routed(tables: Tables, me: Agent) -> bool:
    return tables.roles[tables.worlds[me.world].cast + me.brain].routed != 0


@ti.func
def ease_for_turn(me: Agent, left: float) -> None:
    # The arc that leaves along the heading and ends that far along the way has a radius of far / (2 sin).
    far = ti.min(left, LOOK_AHEAD_S * me.pace)
    sine = ti.select(me.facing.dot(me.way) > 0, ti.abs(me.facing.cross(me.way)), 1.0)
    me.pace = ti.min(me.pace, CREEP_M_S + EASY_TURN_RAD_S * far / (2 * sine + 1e-3))


@ti.func
def _keep_to_mark(me: Agent, step: float) -> None:
    offset = me.mark - me.position
    short = offset.norm() - COAST_S * ti.max(me.velocity.dot(offset), 0) / (offset.norm() + 1e-6)
    me.urge = ti.math.clamp((short - AT_REST_M) / (EASING_S * me.pace), 0, 1)
    # Someone else may stand on the mark. Better to settle nearby than to circle them for ever.
    if me.patience > 0 and me.patience <= step:
        stop_here(me)
    me.patience = ti.select(me.patience <= 0 and me.urge > 0, 5.0, me.patience - step)


@ti.func
def _keep_company(me: Agent, mate: Agent) -> None:
    """Lean toward the place beside a companion, and hurry or hang back, but always go on along the route."""
    apart, left = mate.last_position - me.position, vec2(-me.way.y, me.way.x)
    # A companion may be leaving in this very stage, on another thread; that counts from the next step.
    if (mate.left == NONE or mate.left == me.tick) and mate.entered != NONE and apart.norm() < LOST_M:
        across = apart.dot(left)
        # A pair is content either way round.
        wanted = ti.select(across * me.beside < 0 and ti.abs(across) > 0.3, -me.beside, me.beside)
        me.pace = me.pace * (1 + ti.math.clamp(0.35 * apart.dot(me.way), -0.45, 0.3))
        me.way = (me.way + left * ti.math.clamp(0.6 * (across - wanted), -0.45, 0.45)).normalized()
