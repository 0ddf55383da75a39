"""Moving up a line. Each waits a moment after the place ahead is free, so the move runs back as a ripple."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.draws import STANCE_DRAW
from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import to_world, uniform
from crowdforge.engine.proxies import increment
from crowdforge.engine.spots.choosing import WALKING_S
from crowdforge.engine.spots.claims import bid_for, claim_on, facility_of, is_free, is_open
from crowdforge.engine.spots.tables import USING
from crowdforge.engine.tables import ALIVE, HUGE, NONE
from crowdforge.staging.facilities import COUNTERS
from crowdforge.staging.queues import BRISK_S

REACTION_S = (0.3, 1.0)
# Within this of a line that they have chosen, people count toward its length.
COMING_M = 14.0
# One who is farther than this from its place walks up to that first; from the head, farther than the second.
CAUGHT_UP_M, AT_HEAD_M = 1.3, 3.0
# Companions of the one who is served stand beside it, and then behind: metres back, between ranks, and aside.
BESIDE_M = (0.3, 0.6, 0.55)


@ti.func
def move_up(tables: Tables, me: Agent, seconds: float, bidding: int) -> None:
    spot = tables.spots[me.spot]
    line, ahead, first = tables.lines[spot.line], NONE, _first_of_party(tables, me)
    accompanies = facility_of(tables, me.spot).serves_party != 0 and first != me.number
    if me.spot > line.first:
        ahead = ti.select(is_free(tables, me, me.spot - 1, 2 * WALKING_S), me.spot - 1, NONE)
    elif not accompanies:
        nearest = HUGE
        for counter in range(line.first_counter, line.end_counter):
            away = (tables.spots[counter].stand - me.position).norm()
            free = is_free(tables, me, counter, tables.legs[me.leg].wait[1] + WALKING_S / 4)
            if away < nearest and free and is_open(tables, me, counter):
                nearest, ahead = away, counter
    me.free_s = ti.select(ahead == NONE, 0.0, me.free_s + seconds)
    me.unserved |= ti.select(
        ahead == NONE
        or me.spot > line.first
        or not is_free(tables, me, ti.min(me.spot + 1, line.end - 1), 0.0),
        1,
        0,
    )
    reaction = ti.math.mix(
        REACTION_S[0], REACTION_S[1], uniform(me.world_seed, me.id, STANCE_DRAW + 2 + me.spot)
    )
    reaction *= ti.select(tables.legs[me.leg].wait[1] <= BRISK_S, 0.3, 1.0)
    caught_up = (spot.stand - me.position).norm() < ti.select(me.spot > line.first, CAUGHT_UP_M, AT_HEAD_M)
    if bidding and ahead != NONE and caught_up and (me.free_s > reaction or me.throttle > 0):
        bid_for(tables, me, me, ahead)
    served = tables.agents[tables.row_of[first]]
    if accompanies and served.visit == USING and served.legs_done > me.legs_done:
        counter, place = tables.spots[served.spot], me.number - first - 1
        beside = vec2(-BESIDE_M[0] - BESIDE_M[1] * (place // 2), BESIDE_M[2] * (1 - 2 * (place % 2)))
        me.served_for = True
        me.offset = counter.stand + to_world(counter.facing, beside)


@ti.func
def count_as_coming(tables: Tables, me: Agent) -> None:
    """Or all who come at once would make for the same short line."""
    head = NONE
    if me.tail != NONE and me.presence == ALIVE and (me.bound_for != NONE or me.to_target < COMING_M):
        head = tables.lines[tables.spots[me.tail].line].first
    if head != me.bound_for:
        if head != NONE:
            increment(claim_on(tables, me, head).coming)
        if me.bound_for != NONE:
            increment(claim_on(tables, me, me.bound_for).coming, -1)
        me.bound_for = head


@ti.func
def note_line_behind(tables: Tables, me: Agent) -> None:
    """One who walks straight up to a free counter has not queued, unless a line forms behind it."""
    facility = facility_of(tables, me.spot)
    if facility.kind == COUNTERS:
        line = tables.lines[ti.min(facility.first_line + me.spot - facility.first, facility.end_line - 1)]
        me.unserved |= ti.select(
            is_free(tables, me, line.first, 0.0)
            & is_free(tables, me, ti.min(line.first + 1, line.end - 1), 0.0),
            0,
            1,
        )


@ti.func
def _first_of_party(tables: Tables, me: Agent) -> int:
    """The number of the first who is still in this line, or at its counter."""
    first = me.number + 0
    for rank in range(me.rank):
        mate = tables.agents[tables.row_of[me.number - 1 - rank]]
        if mate.presence == ALIVE and mate.spot != NONE:
            if tables.spots[mate.spot].facility == tables.spots[me.spot].facility and mate.visit <= USING:
                first = mate.number
    return first
