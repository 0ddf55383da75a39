"""From an agent's activity to the way to go, and how fast. Its brain is told, and does the steering."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp, least, most, positive
from crowdforge.engine.orders.chase import close_in
from crowdforge.engine.orders.itinerary import COAST_S, clock, stop_here
from crowdforge.engine.orders.station import make_for_station
from crowdforge.engine.tables import CHASE, HUGE, KEEPING_STATION, NONE, ROAMING, RUNNING, STANDING
from crowdforge.staging.starts import FASTEST, SLOWEST

# Within this of its mark an agent rests. It eases off from this many seconds before it could coast there.
AT_REST_M, EASING_S = 0.3, 0.8
# One who has been moved off its mark tries for this long to get back.
PATIENCE_S = 5.0
# Nobody wants a pace at which getting back on the way within this time, or reaching the goal, takes a sharper
# turn than this. They would swing past doors and circle small goals.
LOOK_AHEAD_S, EASY_TURN_RAD_S, CREEP_M_S = 1.2, 0.75, 0.08
# The distance left for one who is cut off from its goal.
FAR_M = 10_000.0
# At a rise of 0.6, which is a stair, these halve the speed in plan going up, and take 40% off going down.
UPHILL, DOWNHILL = 1.6, 1.1


@ti.func
def find_way(tables: Tables, me: Agent, step: float, kit: Static) -> None:
    """After `feel_ground`: set the throttle, and the way, which is of any length until `ease_for_turn`."""
    if me.target != NONE:
        _travel(tables, me, kit)
    else:
        _make_for_mark(me, step)
    if ti.static(kit.stations):
        if me.activity == KEEPING_STATION:
            make_for_station(me)


@ti.func
def _travel(tables: Tables, me: Agent, kit: Static) -> None:
    leg, distance = tables.legs[me.target], me.to_target
    me.to_go = least(distance + leg.onward, FAR_M)
    me.throttle = ti.select(distance < HUGE / 2, 1.0, 0.0)
    me.turn_room = ti.select(me.routed, distance, NONE)
    if distance < 2 and me.routed:
        # Beside a goal, the route's own step to it is truer than its distance.
        me.turn_room = least(distance, me.way.norm())
    if ti.static(kit.chases):
        if leg.kind == CHASE:
            close_in(tables, me)
    if leg.due < HUGE / 2:
        needed = me.to_go / most(leg.due - clock(tables, me), 0.5)
        me.pace = clamp(needed, SLOWEST * me.pace, FASTEST * me.pace)


@ti.func
def _make_for_mark(me: Agent, step: float) -> None:
    offset = me.mark - me.position
    me.way = ti.select(me.activity == ROAMING, me.facing, offset)
    me.throttle = 1.0
    me.turn_room = HUGE
    if me.leg == NONE:
        me.to_go = 0.0
    if me.activity != RUNNING and me.activity != ROAMING:
        distance = offset.norm()
        short = distance - COAST_S * positive(me.velocity.dot(offset)) / (distance + 1e-6)
        me.throttle = clamp((short - AT_REST_M) / (EASING_S * me.pace), 0.0, 1.0)
        me.turn_room = distance
    if me.activity == STANDING:
        # Someone else may stand on the mark. Better to settle nearby than to circle them for ever.
        if me.patience > 0 and me.patience <= step:
            stop_here(me)
        me.patience = ti.select(me.patience <= 0 and me.throttle > 0, PATIENCE_S, me.patience - step)


@ti.func
def ease_for_turn(me: Agent) -> None:
    facing, length_sq = me.facing, me.way.norm_sqr()
    way = ti.select(length_sq > 1e-12, me.way * ti.rsqrt(length_sq + 1e-20), facing)
    # The arc that leaves along the heading and ends that far along the way has a radius of far / (2 sin).
    far = least(me.turn_room, LOOK_AHEAD_S * me.pace)
    sine = ti.select(facing.dot(way) > 0, ti.abs(facing.cross(way)), 1.0)
    easy = least(me.pace, CREEP_M_S + EASY_TURN_RAD_S * far / (2 * sine + 1e-3))
    me.way = ti.select(me.in_step, way, me.way)
    me.pace = ti.select((me.in_step != 0) & (me.turn_room >= 0) & (me.throttle > 0), easy, me.pace)


@ti.func
def ease_for_slope(me: Agent) -> None:
    rise = me.incline.dot(me.way) * me.in_step
    me.pace /= 1 + most(UPHILL * rise, -DOWNHILL * rise)
