"""Who faces whom. A fighter is a spot that up to three foes can claim; the rest wait behind."""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine import grid
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import clamp, least, positive, to_local
from crowdforge.engine.neighbours import ends_of, is_neighbour
from crowdforge.engine.orders.making_way import shuffle
from crowdforge.engine.proxies import increment, raise_to, while_compiling
from crowdforge.engine.search import nearest_agent
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import ALIVE, HUGE, NONE

# The ranks break this far from a foe. A claim is made within the second, and lasts to the third.
MEETING_M, CLAIM_M, PARTING_M = 5.0, 2.9, 3.6
# In metres of distance: each who is on a foe already, a foe who is on oneself, and the one that one has.
OUTNUMBERING_M, RETURNING_M, STAYING_M = 1.2, 1.5, 0.8
# Nobody gets at a foe past someone this near the line between. A friend within the second of the way ahead is
# followed at the third, and backed away from within the last.
BETWEEN_M, LANE_M, RANK_M, CROWDED_M = 0.4, 0.6, 1.0, 0.8
# The pace at a weapon's reach, and this more for each metre beyond.
FOOTWORK_M_S, CLOSING_A_METRE = 0.8, 0.6


@while_compiling
def numbered(tables: Tables, number: Any) -> Agent:
    return tables.agents[tables.row_of[number]]


@while_compiling
def _claim_on(tables: Tables, number: Any) -> Record:
    return tables.opponents[number]


@ti.func
def look_for_foes(tables: Tables, me: Agent, melee: Static, gridded: Static) -> None:
    """Before the move."""
    row, offset = nearest_agent(tables, me, melee, ti.select(me.engaged, melee.sight, MEETING_M))
    me.sighted, me.room, me.alarmed = NONE, HUGE, row != NONE
    if row != NONE:
        me.sighted = tables.agents[row].number
    way, best, chosen = offset.normalized(1e-6), HUGE, NONE
    runs = grid.near(tables, me.world, me.cell, gridded)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            apart = vec2(tables.seen_x[slot], tables.seen_y[slot]) - me.position
            if apart.norm() < CLAIM_M and is_neighbour(tables, me, slot, 0, end):
                other, ahead = tables.agents[tables.sorted[slot]], to_local(way, apart)
                if other.side != me.side and other.presence == ALIVE:
                    own = ti.select(other.number == me.foe, 1, 0)
                    others = _claim_on(tables, other.number).holders - own
                    cost = apart.norm() + OUTNUMBERING_M * others - STAYING_M * own
                    cost -= ti.select(other.foe == me.number, RETURNING_M, 0.0)
                    if others < melee.most and cost < best:
                        if own or _can_get_at(tables, me, apart, runs):
                            best, chosen = cost, other.number
                elif other.engaged:
                    me.alarmed = True
                    if (
                        ahead.x > 0
                        and ti.abs(ahead.y) < LANE_M
                        and (other.foe != NONE or other.front < me.front)
                    ):
                        me.room = least(me.room, apart.norm())
            slot += 1
    if chosen != NONE and chosen != me.foe:
        me.challenged = chosen
        raise_to(_claim_on(tables, chosen).bid, me.number + 1)


@ti.func
def _can_get_at(tables: Tables, me: Agent, offset: vec2, runs: Static) -> bool:
    clear, way = True, offset.normalized(1e-6)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            at = to_local(way, vec2(tables.seen_x[slot], tables.seen_y[slot]) - me.position)
            between = (at.x > 0.1) & (at.x < offset.norm() - 0.2) & (ti.abs(at.y) < BETWEEN_M)
            clear = clear & (not (between & is_neighbour(tables, me, slot, 0, end)))
            slot += 1
    if clear:
        clear = in_plain_view(tables, me, offset)
    return clear


@ti.func
def withdraw_challenge(tables: Tables, me: Agent) -> None:
    """In a step in which nobody bids."""
    if me.challenged != NONE:
        _claim_on(tables, me.challenged).bid = 0
        me.challenged = NONE


@ti.func
def set_foe(tables: Tables, me: Agent, foe: int) -> None:
    if me.foe != NONE:
        increment(_claim_on(tables, me.foe).holders, -1)
    if foe != NONE:
        increment(_claim_on(tables, foe).holders)
    me.foe = foe


@ti.func
def joins_fight(tables: Tables, me: Agent) -> bool:
    """After the move."""
    if me.challenged != NONE:
        if _claim_on(tables, me.challenged).bid == me.number + 1:
            set_foe(tables, me, me.challenged)
    if me.foe != NONE:
        foe = numbered(tables, me.foe)
        if not foe.stood or (foe.last_position - me.position).norm() > PARTING_M:
            set_foe(tables, me, NONE)
    me.engaged = me.alarmed
    return me.foe != NONE or (me.engaged and me.sighted != NONE)


@ti.func
def face_foe(tables: Tables, me: Agent, melee: Static) -> None:
    """The desired velocity: at its own foe, or else toward the nearest until it comes up behind a friend."""
    offset = numbered(tables, ti.select(me.foe == NONE, me.sighted, me.foe)).last_position - me.position
    me.front, me.way, me.turn_room, me.throttle = offset.norm(), offset, NONE, 1.0
    me.pace = least(me.pace, FOOTWORK_M_S + CLOSING_A_METRE * positive(me.front - melee.reach))
    if me.foe == NONE:
        room = least(me.room, me.front - melee.reach) - RANK_M - 0.5 * positive(me.velocity.dot(me.facing))
        me.throttle = clamp(2 * room, 0.0, 1.0)
        if me.throttle == 0:
            way = offset.normalized(1e-6)
            shuffle(me, ti.select(me.room < CROWDED_M, -way, 0.0), way)
