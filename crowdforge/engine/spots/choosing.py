"""Which spot to bid for. One of a party chooses for all, once all are ready."""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.draws import SPOT_DRAW, STANCE_DRAW
from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.maths import capped, direction, positive, squash, uniform
from crowdforge.engine.proxies import while_compiling
from crowdforge.engine.spots.claims import bid_for, carried_by, claim_on, is_free, is_open
from crowdforge.engine.spots.tables import GOING, SEEKING, SETTLING, WAITING
from crowdforge.engine.tables import ALIVE, HUGE, NONE
from crowdforge.staging.facilities import AUDIENCE, COUNTERS, RINGS, SEATS
from crowdforge.staging.seating import NEXT_TO_M

# On foot from a facility, where people choose; and from the end of a line, where they join it.
CHOOSING_M, JOINING_M = 9.0, 3.5
# The chance of a seat or a ring's site falls with the square of its distance and this.
NEARBY_M = 8.0
# A seat beside a stranger's is the last choice but one. The last splits the party, and by more the farther.
BESIDE_STRANGER, SPLIT = 1.0, 6.0
# A line's end that is this much farther counts as one more person. One changes lines for this many fewer.
PERSON_M, CHANGING = 5.0, 1.5
# At each choice, this share of those who have a line think again. If all did, all would change at once.
RETHINKING = 0.08
# In an audience, a metre nearer the front is worth this many of walking.
FRONT_ROW = 7.0
# What a locked take will need within a visit and this long is not free.
WALKING_S = 20.0
# A ring's radius: this, and this for each who stands in it.
RING_M, RING_M_EACH = 0.2, 0.11


@while_compiling
def _mate(tables: Tables, me: Agent, rank: Any) -> Agent:
    return tables.agents[tables.row_of[me.number - me.rank + rank]]


@ti.func
def _seekers(tables: Tables, me: Agent) -> int:
    """A bit for each of its party, by rank, who seeks with it. None, unless it is the one to choose."""
    seekers, ready = 0, True
    for rank in range(me.party_size):
        mate = _mate(tables, me, rank)
        if mate.presence == ALIVE and mate.source == me.source:
            seeks = (mate.visit == SEEKING or mate.visit == WAITING) and mate.legs_done == me.legs_done
            seekers |= ti.select(seeks, 1 << rank, 0)
            has_spot = mate.legs_done == me.legs_done and (mate.visit == GOING) | (mate.visit == SETTLING)
            ready = ready and ti.select(seeks, rank >= me.rank, has_spot or mate.legs_done > me.legs_done)
    return ti.select(ready, seekers, 0)


@ti.func
def choose(tables: Tables, me: Agent) -> None:
    leg, seekers = tables.legs[me.leg], _seekers(tables, me)
    facility, size = tables.facilities[leg.facility], ti.math.popcnt(seekers)
    near, needed_s = me.visit == WAITING or me.to_target < CHOOSING_M, leg.wait[1] + WALKING_S
    if seekers != 0 and (near or facility.kind == COUNTERS):
        spot, tail = NONE, NONE
        if facility.kind == COUNTERS:
            tail, room = _shortest_line(tables, me, facility, size)
            near = me.visit == WAITING or _is_by(tables, me, tail)
            spot = ti.select(near and room, tail, NONE)
        elif facility.kind == AUDIENCE:
            spot = _best_view(tables, me, facility, -1)
        else:
            spot = _best_run(
                tables,
                me,
                facility,
                ti.select(facility.kind == SEATS, ti.min(size, facility.end - facility.first), 1),
                needed_s,
            )
        first, unserved, taken = spot, near and spot == NONE, 0
        for rank in range(me.party_size):
            mate = _mate(tables, me, rank)
            if seekers & (1 << rank):
                if taken > 0 and spot != NONE:
                    if facility.kind == AUDIENCE:
                        spot = _best_view(tables, me, facility, first)
                    elif facility.kind == SEATS:
                        spot = _next_free(tables, me, facility, spot, needed_s)
                    elif facility.kind == COUNTERS:
                        spot = ti.select(spot + 1 < tables.lines[tables.spots[spot].line].end, spot + 1, NONE)
                mate.tail, mate.unserved, taken = tail, unserved, taken + 1
                if spot != NONE:
                    bid_for(tables, me, mate, spot)
                    mate.offset = _own_place(tables, me, mate, facility.kind, seekers)


@ti.func
def _shortest_line(tables: Tables, me: Agent, facility: Record, size: int) -> Any:
    """The place at its end, and whether it has room for so many. A line that has none is the last choice."""
    best, tail, room, seed = HUGE, NONE, False, me.world_seed + me.tick
    rethinks = me.to_target > 2 * JOINING_M and uniform(seed, me.party, SPOT_DRAW) < RETHINKING
    for number in range(facility.first_line, facility.end_line):
        line = tables.lines[number]
        end = line.end + 0
        while end > line.first and is_free(tables, me, ti.max(end - 1, 0), 2 * WALKING_S):
            end -= 1
        # A party that is longer than the whole line fills it, and the rest follow.
        fits, spot = end + size <= line.end or end == line.first, tables.spots[ti.min(end, line.end - 1)]
        cost = end - line.first + claim_on(tables, me, line.first_counter).holders + ti.select(fits, 0.0, 1e3)
        cost += (spot.stand - me.position).norm() / PERSON_M
        cost += claim_on(tables, me, line.first).coming - size * ti.select(me.bound_for == line.first, 1, 0)
        cost += ti.select(is_open(tables, me, line.first_counter), 0.0, 2e3)
        cost += uniform(seed, me.party, SPOT_DRAW + line.first)
        cost -= ti.select(
            (me.tail >= line.first) & (me.tail < line.end), ti.select(rethinks, CHANGING, 500.0), 0.0
        )
        if cost < best and spot.island == me.island:
            best, tail, room = cost, spot.index, fits
    return tail, room


@ti.func
def _is_by(tables: Tables, me: Agent, tail: int) -> bool:
    """Whether it has come up to the end of the line that it chose."""
    by = me.tail != NONE and tail != NONE
    if by:
        by = tables.spots[me.tail].line == tables.spots[tail].line and me.to_target < JOINING_M
    return by


@ti.func
def _next_free(tables: Tables, me: Agent, facility: Record, after: int, seconds: float) -> int:
    spot, found = after + 1, NONE
    while spot < facility.end and found == NONE:
        if is_free(tables, me, spot, seconds):
            found = ti.select(is_open(tables, me, spot), spot, NONE)
        spot += 1
    return found


@ti.func
def _best_run(tables: Tables, me: Agent, facility: Record, size: int, seconds: float) -> int:
    """The first of so many free spots in turn; or NONE."""
    best, chosen = HUGE, NONE
    first = _next_free(tables, me, facility, facility.first - 1, seconds)
    while first != NONE:
        away = (tables.spots[first].stand - me.position).norm() + NEARBY_M
        cost = squash(
            uniform(me.world_seed + me.legs_done, me.party, SPOT_DRAW + first) * (away / NEARBY_M) ** 2
        )
        spot, left = first, size
        while left > 0 and cost < best:
            left -= 1
            if facility.kind == SEATS:
                cost += BESIDE_STRANGER * _has_neighbour(tables, me, facility, spot)
            if left > 0:
                following = _next_free(tables, me, facility, spot, seconds)
                apart = (tables.spots[ti.max(following, 0)].focus - tables.spots[spot].focus).norm()
                cost += ti.select(
                    following == NONE, HUGE, SPLIT * capped(positive(apart - NEXT_TO_M) * 1e3) * (1 + apart)
                )
                spot = following
        if cost < best:
            best, chosen = cost, first
        first = _next_free(tables, me, facility, first, seconds)
    return chosen


@ti.func
def _has_neighbour(tables: Tables, me: Agent, facility: Record, spot: int) -> int:
    found = False
    for other in range(ti.max(spot - 3, facility.first), ti.min(spot + 4, facility.end)):
        beside = (tables.spots[other].focus - tables.spots[spot].focus).norm_sqr() < NEXT_TO_M**2
        found = found | (beside & (not is_free(tables, me, other, 0.0)))
    return ti.select(found, 1, 0)


@ti.func
def _best_view(tables: Tables, me: Agent, facility: Record, beside: int) -> int:
    """The free spot that is nearest the front and the agent; or nearest one that its party has bid for."""
    best, chosen, shift = HUGE, NONE, carried_by(tables, me, facility)
    for number in range(facility.first, facility.end):
        spot, own = tables.spots[number], False
        cost = (
            FRONT_ROW * (spot.stand - facility.centre.xy).norm() + (spot.stand + shift - me.position).norm()
        )
        if beside != NONE:
            cost = (spot.stand - tables.spots[beside].stand).norm()
            for rank in range(me.party_size):
                own = own or _mate(tables, me, rank).wanted == number
        if cost < best and not own:
            if is_free(tables, me, number, 0.0) and is_open(tables, me, number):
                best, chosen = cost, number
    return chosen


@ti.func
def _own_place(tables: Tables, me: Agent, mate: Agent, kind: int, seekers: int) -> vec2:
    """From the spot. Nobody stands just in line, and in a ring each keeps the side that it is on."""
    seed, offset, size = me.world_seed, vec2(0), ti.math.popcnt(seekers)
    uneven = vec2(uniform(seed, mate.id, STANCE_DRAW), uniform(seed, mate.id, STANCE_DRAW + 1)) - 0.5
    if kind == COUNTERS:
        offset = 0.16 * uneven
    elif kind == RINGS and size > 1:
        middle, before, least = vec2(0), 0, HUGE
        for rank in range(me.party_size):
            middle += _mate(tables, me, rank).position * (((seekers >> rank) & 1) / size)
        own = ti.atan2(mate.position.y - middle.y, mate.position.x - middle.x)
        for rank in range(me.party_size):
            if seekers & (1 << rank):
                arm = _mate(tables, me, rank).position - middle
                angle = ti.atan2(arm.y, arm.x)
                before += ti.select(
                    rank != mate.rank and (angle < own or (angle == own and rank < mate.rank)), 1, 0
                )
                least = ti.min(least, angle)
        offset = ring_radius(size) * direction(least + ti.math.pi * 2 * before / size) + 0.12 * uneven
    return offset


@ti.func
def ring_radius(people: int) -> float:
    return RING_M + RING_M_EACH * people
