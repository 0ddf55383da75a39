"""Agents of a locked take follow its frames. Others see and touch them, and cannot move them.

One who is redone follows them too, until it is released. Afterwards it finds its way back to them if it can.
"""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp, direction, least
from crowdforge.engine.orders.itinerary import check_arrival, clock, finish_visit
from crowdforge.engine.orders.regions import obey_regions
from crowdforge.engine.spots.visiting import sit_from_the_start
from crowdforge.engine.surface import in_plain_view, slide
from crowdforge.engine.tables import (
    ABSENT,
    ALIVE,
    DEAD,
    FREE,
    IN_USE,
    ITINERARY,
    LOCKED,
    NONE,
    REACH,
    STANDING,
    TAKE,
    VISIT,
)

# One who is redone makes for its old self from within the first, and is locked again within the second.
CATCHING_M, CAUGHT_M = 6.0, 0.25
# It wants to close the gap in this long, but gains at most this fast, and has to end up facing within 45°.
CLOSING_S, HURRY_M_S, FACING = 1.5, 0.35, 0.7

Taken: Any = ti.types.struct(
    there=int, position=vec2, elevation=float, velocity=vec2, heading=float, doing=int, seat=int
)


@ti.func
def _taken(tables: Tables, me: Agent) -> Taken:
    """At its tick. Before the take begins, it stands in its first pose."""
    replay = tables.replay[0]
    index = replay.at_start + me.tick * replay.frames_a_step
    frame = clamp(int(index) - replay.first_frame, 0, replay.frames - 1)
    before = tables.take[frame * replay.agents + me.column]
    after = tables.take[ti.min(frame + 1, replay.frames - 1) * replay.agents + me.column]
    share = clamp(index - (frame + replay.first_frame), 0.0, 1.0)
    return Taken(
        there=before.active | after.active,
        position=ti.math.mix(before.position, after.position, share),
        elevation=ti.math.mix(before.elevation, after.elevation, share),
        velocity=ti.math.mix(before.velocity, after.velocity, share) * ti.select(index >= 0, 1.0, 0.0),
        heading=ti.math.mix(before.heading, after.heading, share),
        doing=ti.max(before.doing, after.doing),
        seat=ti.max(before.seat, after.seat),
    )


@ti.func
def follow_take(tables: Tables, me: Agent) -> None:
    """Go to where it will be after the coming step."""
    me.tick += 1
    taken = _taken(tables, me)
    me.presence = ti.select(taken.there, LOCKED, ABSENT)
    me.position, me.elevation, me.velocity = taken.position, taken.elevation, taken.velocity
    me.replays = True


@ti.func
def release(tables: Tables, me: Agent, kit: Static) -> None:
    """Of one who is to be redone. While it replays, its orders keep up with what it does."""
    taken = _taken(tables, me)
    _keep_up(tables, me, taken, kit)
    if me.replays and me.tick >= me.released and taken.there:
        me.patch, me.footing = slide(tables, me.patch, me.footing, taken.position - me.footing)
        # A line, a seat or a ring is left only for a region's goal.
        sent = me.region_leg != NONE and me.region_leg != me.old_region_leg and taken.doing != DEAD
        seated = sent and taken.seat != NONE
        on_foot = (me.footing - taken.position).norm() < CAUGHT_M and (sent or taken.doing == FREE)
        if me.tick < me.rejoins and (seated or on_foot):
            me.replays, me.presence, me.in_step, me.exited = False, ALIVE, True, NONE
            me.position, me.last_position, me.mark = me.footing, me.footing, me.footing
            me.heading += _turn_to(me, taken.heading)
            me.facing, me.spin, me.activity, me.target = direction(me.heading), 0.0, STANDING, NONE
            me.first_way, me.patience = NONE, 0.0
            if ti.static(kit.spots):
                if seated:
                    me.spot = taken.seat
                    sit_from_the_start(tables, me)
    elif me.replays:
        # A region that was in force already has had its say in the take.
        me.old_region_leg = ti.select(me.tick < me.released - 1, me.region_leg, me.old_region_leg)
        me.exited = ti.select(me.tick > me.released, me.tick, NONE)


@ti.func
def _keep_up(tables: Tables, me: Agent, taken: Taken, kit: Static) -> None:
    if me.replays and taken.there:
        obey_regions(tables, me)
    if (me.replays or me.source == TAKE) and taken.there and me.leg != NONE:
        leg = tables.legs[me.leg]
        if leg.kind == VISIT:
            if taken.doing == IN_USE + tables.facilities[leg.facility].kind and me.old_doing != taken.doing:
                finish_visit(tables, me)
        elif (
            me.replays
            and leg.kind == REACH
            and (leg.then != NONE or leg.stays)
            and clock(tables, me) >= me.rests_until
        ):
            me.source, me.target = ITINERARY, me.leg
            check_arrival(tables, me, kit)
    me.old_doing = taken.doing


@ti.func
def _turn_to(me: Agent, heading: float) -> float:
    return (heading - me.heading + ti.math.pi) % (2 * ti.math.pi) - ti.math.pi


@ti.func
def _is_due_back(tables: Tables, me: Agent, taken: Taken) -> bool:
    return me.tick >= me.rejoins or taken.doing != FREE


@ti.func
def can_rejoin(tables: Tables, me: Agent) -> bool:
    """Once its time is up; or on the way to a spot, since the take has settled who gets which."""
    can = False
    if me.column != NONE and me.spot == NONE:
        taken, visits = _taken(tables, me), False
        if me.leg != NONE:
            visits = tables.legs[me.leg].kind == VISIT and me.tick < me.last_visit
        offset = taken.position - me.position
        if (
            taken.there
            and taken.doing != DEAD
            and offset.norm() < CATCHING_M
            and (visits or _is_due_back(tables, me, taken))
        ):
            can = in_plain_view(tables, me, offset * (1 - least(2 * CAUGHT_M / (offset.norm() + 1e-6), 1.0)))
    return can


@ti.func
def make_for_take(tables: Tables, me: Agent) -> None:
    taken = _taken(tables, me)
    wanted = taken.velocity + (taken.position - me.position) / CLOSING_S
    me.way, me.turn_room, me.throttle = wanted, NONE, clamp(4 * wanted.norm(), 0.0, 1.0)
    me.pace = clamp(wanted.norm(), 0.4, ti.max(me.pace, taken.velocity.norm()) + HURRY_M_S)


@ti.func
def rejoin(tables: Tables, me: Agent) -> None:
    """What is left of the gap is closed as the frames are written."""
    taken = _taken(tables, me)
    gap, turn = (taken.position - me.position).norm(), ti.cos(_turn_to(me, taken.heading))
    still = taken.velocity.norm() < 0.1 and gap < 2 * CAUGHT_M
    if _is_due_back(tables, me, taken) and (still or (gap < CAUGHT_M and turn > FACING)):
        me.footing, me.source, me.claim, me.waits = me.position, ITINERARY, NONE, NONE
        me.replays = True
