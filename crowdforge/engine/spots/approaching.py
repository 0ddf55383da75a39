"""The way to a spot: by its hub, by its row, straight, and at last in a shuffle. Brains do the walking."""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.maths import clamp, direction, least
from crowdforge.engine.orders.making_way import shuffle
from crowdforge.engine.spots.claims import carried_by, facility_of
from crowdforge.engine.spots.tables import GOING, SEEKING, USING
from crowdforge.engine.surface import corner_weights, in_plain_view
from crowdforge.engine.tables import HUGE, NONE, TRAVELLING
from crowdforge.staging.facilities import AUDIENCE, RINGS
from crowdforge.staging.movers import SAME_FLOOR_M

# One who has yet to come into its row's window has at least this far to go.
BEYOND_WINDOW_M = 8.0
# One is on a row within this of one of its spots, and then makes for the spot this many farther along.
ON_ROW_M, LEAD = 0.7, 2
# A shuffle begins within the first of a place, and gives way to walking beyond the second.
CLOSE_M = (0.6, 1.2)
# One who has been moved off its place by the first steps back to within the second.
OFF_M, ON_M = 0.25, 0.1
# The pace on the way to a spot is at most this, and this more for each metre left. Moving up is at the third.
ARRIVING_M_S, ARRIVING_A_METRE, MOVING_UP_M_S = 0.45, 0.5, 0.8
# Those who edge along a row lean this much away from the sitters' knees.
LEAN = 0.15


@ti.func
def _sought(me: Agent) -> int:
    held = me.visit == GOING or (me.visit == USING and not me.anchored)
    return ti.select(held, me.spot, ti.select(me.visit == SEEKING, me.tail, NONE))


@ti.func
def choose_route(tables: Tables, me: Agent) -> None:
    """After its orders: its spot's hub is where its route leads."""
    number = _sought(me)
    me.window = NONE
    if number != NONE and me.target != NONE:
        first = tables.legs[me.target].first_approach + 0
        if first != NONE:
            approach = tables.approaches[
                first + tables.spots[number].row - facility_of(tables, number).first_row
            ]
            me.first_way = tables.worlds[me.world].first_way + approach.first_way
            me.window, me.row_way = approach.window, approach.row_way


@ti.func
def approach(tables: Tables, me: Agent) -> None:
    """After the route has given the way."""
    number = _sought(me)
    if number != NONE:
        spot, facility = tables.spots[number], facility_of(tables, number)
        place = spot.stand + carried_by(tables, me, facility) + ti.select(number == me.spot, me.offset, 0.0)
        offset, seen = place - me.position, facility.kind == AUDIENCE
        distance = offset.norm()
        if not seen and distance < spot.sight and ti.abs(spot.elevation - me.elevation) < SAME_FLOOR_M:
            seen = me.close or distance < OFF_M
            if not seen:
                seen = in_plain_view(
                    tables, me, offset - ti.select(facility.kind == RINGS, 0.0, place - spot.stand)
                )
        if me.window != NONE:
            _follow_row(tables, me, spot, seen)
        if seen:
            me.way, me.to_target, me.turn_room, me.throttle = offset, distance, distance, 1.0
        me.pace = least(
            me.pace, ARRIVING_M_S + ARRIVING_A_METRE * me.to_target + ti.select(number == me.spot, 0, 1)
        )
        if number == me.spot:
            me.mark = place
            moving_up = me.unserved and me.velocity.norm() < MOVING_UP_M_S
            me.close = seen and distance < ti.select(me.close or moving_up, CLOSE_M[1], CLOSE_M[0])


@ti.func
def _follow_row(tables: Tables, me: Agent, spot: Record, seen: int) -> None:
    patch = tables.patches[me.patch]
    corners, weights, way, distance = patch.vertices, corner_weights(patch, me.position), vec2(0), vec3(HUGE)
    for k in ti.static(range(3)):
        place = tables.windows[me.window + corners[k]] + 0
        if place != NONE:
            way += weights[k] * tables.row_ways[me.row_way + place].way
            distance[k] = tables.row_ways[me.row_way + place].distance
    if distance.max() > HUGE / 2:
        me.window = NONE
        me.to_target += BEYOND_WINDOW_M
    elif not seen:
        me.way, me.to_target, me.turn_room = way, weights.dot(distance), HUGE
        if me.to_target < 4 * ON_ROW_M:
            row, nearest, away = tables.spot_rows[spot.row], NONE, ON_ROW_M
            for number in range(row.first, row.end):
                other = tables.spots[number]
                apart = vec3(other.stand - me.position, 2 * (other.elevation - me.elevation)).norm()
                nearest, away = ti.select(apart < away, number, nearest), least(apart, away)
            if nearest != NONE:
                me.way = tables.spots[nearest + clamp(spot.index - nearest, -LEAD, LEAD)].stand - me.position
        me.to_target = ti.max(me.to_target, (spot.stand - me.position).norm())


@ti.func
def step_up(tables: Tables, me: Agent) -> None:
    """After it has taken its turn and made way, unless it is doing either."""
    if me.aside_s == 0:
        if me.close and _sought(me) != NONE:
            offset, look = me.mark - me.position, _way_to_face(tables, me)
            distance = offset.norm() + 1e-6
            # Short by as much as it will coast.
            short = distance - 0.3 * me.velocity.dot(offset) / distance
            arriving = me.visit == GOING and tables.spots[me.spot].line == NONE
            me.stepping = short > ti.select(me.stepping or arriving, ON_M, OFF_M)
            shuffle(
                me, offset * (ti.select(me.stepping, clamp(2.5 * distance, 0.4, 1.0), 0.0) / distance), look
            )
            me.pace *= ti.select(look.dot(offset) > 0.7 * distance, MOVING_UP_M_S / 0.55, 1.0)
        elif (
            me.activity == TRAVELLING
            and me.edging.norm_sqr() > 0
            and me.look.norm_sqr() == 0
            and me.throttle > 0
        ):
            shuffle(me, me.way.normalized(1e-6) + ti.select(me.held > 0, 0.0, LEAN) * me.edging, me.edging)


@ti.func
def _way_to_face(tables: Tables, me: Agent) -> Any:
    spot, facility = tables.spots[me.spot], facility_of(tables, me.spot)
    look = spot.facing + 0.0
    if facility.kind == AUDIENCE:
        look = (facility.centre.xy + carried_by(tables, me, facility) - me.position).normalized(1e-6)
    elif facility.kind == RINGS:
        look = ti.select(me.offset.norm_sqr() > 0, -me.offset.normalized(1e-9), direction(me.heading))
    return look
