"""A visit from phase to phase: seek, wait, go, settle, use, rise and leave."""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.draws import STANCE_DRAW
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import direction, uniform
from crowdforge.engine.orders.itinerary import finish_visit
from crowdforge.engine.proxies import increment
from crowdforge.engine.spots.claims import claim_on, facility_of, give_up, has_won, is_open, take
from crowdforge.engine.spots.seats import RISING_S, glide, press_back
from crowdforge.engine.spots.tables import GOING, IDLE, LEAVING, RISING, SEEKING, SETTLING, USING, WAITING
from crowdforge.engine.tables import ANCHORED, DELAY, ITINERARY, NONE, STANDING, STOPPING
from crowdforge.staging.facilities import AUDIENCE, COUNTERS, RINGS, SEATS

# One is at a spot within this of it, or within the second if held up; and facing within 35°.
THERE_M, HELD_THERE_M, FACING = 0.2, 0.4, 0.82
# A place in an audience or a ring that cannot be reached in this long is given up for where one stands.
TRYING_S = 4.0
# Those who find no spot wait between these distances from the nearest, once they have moved on this long.
WAITING_M, MOVING_ON_S = (2.0, 7.0), 2.5
# A seat is free once its sitter is this far off, or after this long.
CLEAR_M, CLEAR_S = 0.7, 3.0


@ti.func
def _enter(me: Agent, phase: int) -> None:
    me.visit = phase
    me.visit_s = 0.0


@ti.func
def sit_from_the_start(tables: Tables, me: Agent) -> None:
    take(tables, me, me.spot)
    increment(claim_on(tables, me, me.spot).users)
    me.position = tables.spots[me.spot].feet.xy
    me.anchored = True
    me.visit = USING
    me.visit_s = RISING_S


@ti.func
def visit(tables: Tables, me: Agent, source: int, activity: int, target: int, seconds: float) -> Any:
    """Takes what its orders come to, and gives its activity and target instead."""
    wants = source == ITINERARY and target != NONE
    if wants:
        wants = tables.legs[target].facility != NONE
    me.visit_s += seconds
    if me.pressed_s > 0 or me.opposed:
        press_back(me, seconds)
    elif me.visit >= SETTLING:
        _use(tables, me, activity == STANDING and (source == ITINERARY) | (source == DELAY), seconds)
    elif wants:
        _seek(tables, me)
    elif me.visit != IDLE:
        end_visit(tables, me)
    doing, leg = activity, target
    if me.anchored:
        doing, leg = ANCHORED, NONE
    elif me.visit == WAITING or (me.close and me.held < 1) or me.served_for:
        doing, leg = STANDING, NONE
    elif me.visit == USING:
        doing, leg = STOPPING, NONE
    me.served_for = False
    return doing, leg


@ti.func
def end_visit(tables: Tables, me: Agent) -> None:
    give_up(tables, me)
    me.tail = NONE
    me.firm = False
    me.anchored = False
    me.tuck = vec2(0)
    _enter(me, IDLE)


@ti.func
def _seek(tables: Tables, me: Agent) -> None:
    if me.visit == IDLE:
        me.unserved = False
        _enter(me, SEEKING)
    if me.served_for:
        end_visit(tables, me)
        finish_visit(tables, me)
        me.activity = STANDING
        me.mark = me.offset
        me.patience = TRYING_S
    elif has_won(tables, me):
        give_up(tables, me)
        take(tables, me, me.wanted)
        me.tail = NONE
        me.stepping = True
        me.free_s = 0.0
        if tables.spots[me.spot].line == NONE:
            me.offset *= ti.select(facility_of(tables, me.spot).kind == RINGS, 1.0, 0.0)
        me.unserved &= ti.select(facility_of(tables, me.spot).kind == COUNTERS, 1, 0)
        _enter(me, GOING)
    elif me.visit == SEEKING and me.unserved:
        own = ti.math.mix(WAITING_M[0], WAITING_M[1], uniform(me.world_seed, me.party, STANCE_DRAW - 1))
        if me.to_target < ti.select(me.visit_s > MOVING_ON_S, own, WAITING_M[0] / 2) or me.held > 1:
            me.visit = WAITING
    elif me.visit == GOING and tables.spots[ti.max(me.spot, 0)].line == NONE:
        if is_open(tables, me, me.spot):
            _arrive(tables, me)
        else:
            end_visit(tables, me)


@ti.func
def _arrive(tables: Tables, me: Agent) -> None:
    kind, spot = facility_of(tables, me.spot).kind, tables.spots[me.spot]
    off = (me.mark - me.position).norm()
    there = me.close and off < ti.select(me.held > 1, HELD_THERE_M, THERE_M)
    if (kind == SEATS) | (kind == COUNTERS):
        if there and direction(me.heading).dot(spot.facing) > FACING:
            me.anchored = True
            increment(claim_on(tables, me, me.spot).users)
            _enter(me, SETTLING)
    elif there or (me.close and kind == AUDIENCE) or (me.held > TRYING_S and off < TRYING_S):
        if me.held > TRYING_S:
            me.offset += me.position - me.mark
        increment(claim_on(tables, me, me.spot).users)
        me.firm = kind == RINGS
        _enter(me, USING)
        finish_visit(tables, me)


@ti.func
def _use(tables: Tables, me: Agent, rests: int, seconds: float) -> None:
    kind, spot = facility_of(tables, me.spot).kind, tables.spots[me.spot]
    if me.visit == SETTLING or (me.visit == USING and me.anchored):
        if glide(me, spot.feet, spot.facing, seconds) and me.visit == SETTLING:
            _enter(me, USING)
            finish_visit(tables, me)
            rests = True
    if me.visit == USING:
        # A party's time runs from when its last has come.
        me.rests_until += ti.select(me.awaits and kind != COUNTERS, seconds, 0.0)
        if not (rests or me.anchored):
            end_visit(tables, me)
        elif not rests and (kind == COUNTERS or (me.restless and not me.hemmed_in)):
            _enter(me, RISING)
        me.restless = me.visit == USING and not rests
    elif me.visit == RISING:
        if kind == COUNTERS or me.visit_s > RISING_S:
            if glide(me, vec3(spot.stand, 0), spot.facing, seconds):
                me.patch = spot.patch
                me.anchored = False
                me.close = False
                me.tuck = vec2(0)
                _enter(me, LEAVING)
    elif me.visit == LEAVING:
        if kind == COUNTERS or (me.position - spot.stand).norm() > CLEAR_M or me.visit_s > CLEAR_S:
            end_visit(tables, me)


@ti.func
def state_of_visit(tables: Tables, me: Agent, usual: int, kit: Static) -> int:
    """An index into the kit's states."""
    queueing, served, sitting, waiting_for_seat, talking, watching = ti.static(kit.visit_states)
    state, kind = usual, NONE
    if me.spot != NONE:
        kind = facility_of(tables, me.spot).kind
    elif me.visit == WAITING:
        kind = tables.facilities[tables.legs[me.leg].facility].kind
    if me.visit == USING and (me.anchored or me.close):
        state = ti.select(kind == SEATS, sitting, ti.select(kind == COUNTERS, served, watching))
        if kind == RINGS:
            state = ti.select(claim_on(tables, me, me.spot).users > 1, talking, usual)
    elif kind == COUNTERS and me.visit < USING and me.unserved:
        state = queueing
    elif kind == SEATS and me.visit == WAITING:
        state = waiting_for_seat
    return state
