"""Whose turn it is at a door or in a passage, and where the others wait. The walking is still the brain's.

One who comes up to a narrow calls for it, and at its mouth claims it if it may. It holds the claim until it
is through. Threads only count calls and claims, so their order changes nothing. Between steps, `pass_turns`
reads the counts.
"""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.maths import capped, clamp, least, positive, to_local, to_world
from crowdforge.engine.orders.making_way import shuffle
from crowdforge.engine.proxies import increment
from crowdforge.engine.surface import cast_ray
from crowdforge.engine.tables import NONE, TRAVELLING
from crowdforge.ground.narrows import SINGLE_FILE_M

# From the mouth: where people call, claim, and at the nearest wait; and how far past it a claim is given up.
CALL_M, CLAIM_M, WAIT_M, CLEAR_M = 4.5, 1.7, 0.9, 0.5
# A side keeps its turn against the other for this long, and this much longer for each metre of the narrow.
BURST_S, BURST_S_A_METRE = 7.0, 2.0
# People are let out first: a turn of those who go in to stay runs out this many times as fast.
LETTING_OUT = 4.0
# A narrow that fits two lets both sides in at once, while it has room. Callers count too, up to so many: a
# crowd gets through a door quicker by turns, and along a passage in lanes.
MOST_CALLERS = 8
# Those who wait leave a lane that reaches this far from the axis, beyond half the narrow's width.
LANE_M = 0.3
# One who is held up for this long against the turn backs out; and one who waits stays where it is.
STANDOFF_S, SETTLED_S = 2.0, 0.5

# Where an agent is, beside the narrow that it is nearest.
Approach: Any = ti.types.struct(
    row=int,  # of `turns`, or NONE if it is not going through
    way=vec2,  # its route, at length one
    axis=vec2,  # along the narrow, the way that it goes through
    across=float,  # to the left of that
    outside=float,  # from the mouth that it goes in by
    inside=int,
    width=float,
)


@ti.func
def take_turn(tables: Tables, me: Agent) -> None:
    """After the way is found. It sets `claim` and `waits`, and changes the way of one who has to."""
    claim, call, waits, stays = NONE, NONE, NONE, False
    if me.section != NONE and me.activity == TRAVELLING:
        at = _approach(tables, me)
        if at.row != NONE:
            own, other = tables.turns[at.row], tables.turns[at.row ^ 1]
            fits_two, opposed = at.width >= SINGLE_FILE_M, other.claims + other.calls > 0
            may = (at.inside and me.waits == NONE) or (own.open and at.outside < CLAIM_M)
            loses = me.held > STANDOFF_S * ti.select(fits_two, 2, 1) and other.claims > 0 and not own.has_turn
            stays = me.fullness > 0 and me.to_target < at.outside + CALL_M
            loses = loses or (stays and opposed and not (own.open or at.inside) and at.outside > CLEAR_M)
            if (me.claim == at.row or may) and not loses:
                claim = at.row
            else:
                call = ti.select(at.outside < CALL_M, at.row, NONE)
                waits = ti.select(opposed and not own.shared, at.row, NONE)
            if waits != NONE:
                _wait(tables, me, at, own.open)
            elif opposed and fits_two and at.outside < CALL_M:
                _keep_right(me, at)
    me.claim = claim
    me.waits = waits
    if ti.max(claim, call) != NONE:
        turn = tables.turns[ti.max(claim, call)]
        increment(turn.claiming, ti.select(claim != NONE, 1, 0))
        increment(turn.calling, ti.select(call != NONE, 1, 0))
        increment(turn.staying, ti.select(stays, 1, 0))


@ti.func
def _approach(tables: Tables, me: Agent) -> Approach:
    section = tables.sections[me.section]
    narrow = tables.narrows[section.narrow]
    through, left = _route_at(tables, me, section.vertex)
    sense, way = through.dot(section.axis), me.way.normalized(1e-6)
    axis = ti.select(sense < 0, -section.axis, section.axis)
    place = to_local(axis, me.position - section.middle)
    along = place.x + ti.select(sense < 0, narrow.length - section.along, section.along)
    aside = positive(ti.abs(place.y) - section.width / 2)
    outside, inside = vec2(least(along, 0.0), aside).norm(), along > 0 and aside == 0
    row = 2 * (me.world * tables.shot[0].narrows + section.narrow) + ti.select(sense < 0, 1, 0)
    # The route through here goes on to the goal, but so may the routes through other doors.
    nearer = me.to_target > left + 0.6 * outside - 0.5 and way.dot(section.middle - me.position) > 0
    coming = ti.abs(sense) > 0.2 and (inside or nearer or (me.claim == row and outside < CLAIM_M))
    passed = along > narrow.length + ti.select(me.claim == row, CLEAR_M, 0.0)
    row = ti.select(coming and not passed, row, NONE)
    return Approach(
        row=row, way=way, axis=axis, across=place.y, outside=outside, inside=inside, width=section.width
    )


@ti.func
def _route_at(tables: Tables, me: Agent, vertex: int) -> Any:
    """The way and the distance there. Near its spot, an agent follows its row's own route."""
    way, distance = (
        tables.ways[me.first_way + vertex].way + 0.0,
        tables.ways[me.first_way + vertex].distance + 0.0,
    )
    if me.window != NONE:
        place = tables.windows[me.window + vertex] + 0
        if place != NONE:
            way, distance = (
                tables.row_ways[me.row_way + place].way,
                tables.row_ways[me.row_way + place].distance,
            )
    return way, distance


@ti.func
def _keep_right(me: Agent, at: Approach) -> None:
    lean = clamp(1.5 * (-at.width / 4 - at.across), -0.5, 0.0)
    me.way = at.way + to_world(at.axis, vec2(0, lean))


@ti.func
def _wait(tables: Tables, me: Agent, at: Approach, moves_up: int) -> None:
    """Beside the lane that the others leave by, and short of the mouth. One who is inside backs out."""
    edge, hand = at.width / 2 + LANE_M, ti.select(at.across > 0, 1.0, -1.0)
    left, depth = vec2(-at.axis.y, at.axis.x), edge - ti.abs(at.across)
    ahead = clamp((at.outside - WAIT_M) / (CLAIM_M - WAIT_M), -0.6, 1.0)
    if me.held > SETTLED_S and not moves_up:
        ahead = least(ahead, 0.0)
    if depth > 0:
        hand, depth = _side_to_wait_on(tables, me, left, at.across, edge)
    wish = at.way + left * (hand * positive(-hand * at.way.dot(left)) * capped(positive(1 + depth / LANE_M)))
    wish = wish * ahead + left * (hand * 0.8 * capped(positive(depth) / LANE_M))
    if at.inside:
        me.way = -at.way
    elif ahead > 0.3:
        me.way = wish
        me.throttle *= capped(wish.norm())
    else:
        shuffle(me, wish, at.way)


@ti.func
def _side_to_wait_on(tables: Tables, me: Agent, left: vec2, across: float, edge: float) -> Any:
    """Its own if that has room; else the roomier, or the right. Gives 1 for left, and how far to go."""
    room = vec2(across + cast_ray(tables, me, left, 2 * edge), cast_ray(tables, me, -left, 2 * edge) - across)
    room = least(room - 0.05, edge)
    takes_left = room.x > room.y + 0.2 or (across > 0 and room.x == edge)
    return ti.select(takes_left, 1.0, -1.0), ti.select(takes_left, room.x - across, room.y + across)


@ti.func
def pass_turns(tables: Tables, number: int) -> None:
    """`number` counts the narrows of every world."""
    narrow = tables.narrows[number % tables.shot[0].narrows]
    one, other = tables.turns[2 * number], tables.turns[2 * number + 1]
    for side in ti.static((one, other)):
        side.claims = side.claiming
        side.calls = side.calling
        side.stays = side.staying
        side.claiming = 0
        side.staying = 0
        side.calling = 0
    if not other.has_turn:
        one.has_turn = True
    if one.has_turn:
        _tend(tables, narrow, one, other)
    else:
        _tend(tables, narrow, other, one)
    shared = one.claims + other.claims + ti.min(one.calls + other.calls, MOST_CALLERS) < narrow.room
    one.shared = shared
    other.shared = shared
    one.open = shared or (one.has_turn and other.claims == 0)
    other.open = shared or (other.has_turn and one.claims == 0)


@ti.func
def _tend(tables: Tables, narrow: Record, going: Record, waiting: Record) -> None:
    if waiting.calls > 0 and waiting.claims == 0:
        haste = ti.select(going.stays > 0 and waiting.stays == 0, LETTING_OUT, 1.0)
        going.lasted += tables.shot[0].step * haste
    idle = going.calls + going.claims == 0
    if waiting.calls + waiting.claims > 0 and (
        idle or going.lasted > BURST_S + BURST_S_A_METRE * narrow.length
    ):
        going.has_turn = False
        waiting.has_turn = True
        waiting.lasted = 0.0
