"""Getting into a seat or up to a counter, and out again; and passing those who sit.

From the last hand's breadth until it has risen, a body is anchored: the spot places it, not its brain.
"""

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine import grid
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, direction, to_local
from crowdforge.engine.neighbours import ends_of, is_neighbour
from crowdforge.engine.spots.claims import claim_on, facility_of
from crowdforge.engine.spots.tables import GOING, RISING, USING
from crowdforge.engine.surface import slide
from crowdforge.engine.tables import NONE
from crowdforge.staging.facilities import SEATS
from crowdforge.staging.rows import SAME_STEP_M

GLIDE_M_S, TURN_RAD_S = 0.45, 1.8
# Sitting down or rising takes this long. Others see a riser coming sooner.
RISING_S, UNTUCKING_S = 1.5, 0.4
# Of two who meet in a tight row, one presses back this far, for at least this long, and leans as far again.
PRESSED_M, PRESSED_S = 0.2, 2.0
# Nobody rises while another stands this near where it will be, or is moving within the second.
ROOM_M, PASSING_M, MOVING_M_S = 0.4, 1.1, 0.25
IN_LANE_M = 0.28
# People turn sideways within this of a sitter, and shuffle into a row from this far off.
EDGING_M, ENTERING_M = 2.5, 1.0


@ti.func
def glide(me: Agent, place: vec3, facing: vec2, seconds: float) -> bool:
    """Gives whether it is there."""
    way, turn = place.xy - me.position, to_local(direction(me.heading), facing)
    share, angle = capped(GLIDE_M_S * seconds / (way.norm() + 1e-9)), ti.atan2(turn.y, turn.x)
    me.position += way * share
    me.velocity = way * (share / (seconds + 1e-9))
    me.heading += clamp(angle, -TURN_RAD_S * seconds, TURN_RAD_S * seconds)
    me.facing = direction(me.heading)
    me.spin = 0.0
    return (way.norm() < 1e-3) & (ti.abs(angle) < 1e-3)


@ti.func
def hold_still(tables: Tables, me: Agent) -> None:
    """For the anchored, after the ground and the orders have had their say."""
    me.throttle = 0.0
    if me.pressed_s == 0:
        spot, tucked = tables.spots[me.spot], 0.0
        if facility_of(tables, me.spot).kind == SEATS:
            tucked = ti.select(me.visit == USING, capped(me.visit_s / RISING_S), 0.0)
            tucked += ti.select(me.visit == RISING, 1 - capped(me.visit_s / UNTUCKING_S), 0.0)
        me.tuck = spot.tuck * tucked
        me.elevation = spot.feet.z


@ti.func
def _is_taken(tables: Tables, me: Agent, place: vec2, facing: vec2, gridded: Static) -> bool:
    """Whether someone stands there, or is about to pass."""
    found, runs = False, grid.near(tables, me.world, me.cell, gridded)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            offset = place - vec2(tables.seen_x[slot], tables.seen_y[slot])
            coming = (
                vec2(tables.seen_vx[slot], tables.seen_vy[slot]).dot(offset.normalized(1e-6)) > MOVING_M_S
            )
            along = ti.abs(offset.dot(facing)) < IN_LANE_M
            near = offset.norm() < ti.select(along, ti.select(coming, PASSING_M, ROOM_M), IN_LANE_M)
            near &= ti.abs(tables.seen_z[slot] - me.elevation) < SAME_STEP_M
            found = found | (near & is_neighbour(tables, me, slot, 0, end))
            slot += 1
    return found


@ti.func
def is_hemmed_in(tables: Tables, me: Agent, gridded: Static) -> bool:
    """Of one who wants to rise, or has pressed back."""
    place, facing, found = me.lane + 0.0, me.edging + 0.0, False
    if me.pressed_s == 0:
        spot = tables.spots[me.spot]
        place, facing = spot.stand, spot.facing
        if tables.tight_rows[spot.patch] != NONE:
            # It would meet whoever is on the way in.
            for other in range(tables.spot_rows[spot.row].first, tables.spot_rows[spot.row].end):
                found = found | (claim_on(tables, me, other).holders > claim_on(tables, me, other).users)
    return found | _is_taken(tables, me, place, facing, gridded)


@ti.func
def is_opposed(tables: Tables, me: Agent, gridded: Static) -> bool:
    """Whether one who is held up on the way to a seat should be the one to let another by."""
    found, runs = False, grid.near(tables, me.world, me.cell, gridded)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            offset = vec2(tables.seen_x[slot], tables.seen_y[slot]) - me.position
            if (
                offset.norm() < PASSING_M
                and ti.abs(offset.dot(me.edging)) < IN_LANE_M
                and offset.dot(me.way) > 0
            ):
                other = tables.agents[tables.sorted[slot]]
                if (
                    is_neighbour(tables, me, slot, 0, end)
                    and not other.anchored
                    and other.way.dot(offset) < 0
                ):
                    found = found or other.visit != GOING or other.id < me.id
            slot += 1
    return found


@ti.func
def press_back(me: Agent, seconds: float) -> None:
    """Against the seats, until the other has gone by."""
    if me.pressed_s == 0:
        me.lane, me.anchored, me.opposed, me.hemmed_in = me.position, True, False, True
    me.pressed_s += seconds
    pressed = me.pressed_s < PRESSED_S or me.hemmed_in
    there = glide(me, vec3(me.lane - me.edging * ti.select(pressed, PRESSED_M, 0.0), 0), me.edging, seconds)
    me.tuck = me.position - me.lane
    if there and not pressed:
        me.anchored, me.pressed_s, me.held, me.tuck = False, 0.0, 0.0, vec2(0)


@ti.func
def way_to_edge(tables: Tables, me: Agent) -> vec2:
    """The way to face; or zero, with nobody's knees to pass and nobody in the way."""
    row, facing, nearest = tables.tight_rows[me.patch] + 0, vec2(0), EDGING_M**2
    if row == NONE and me.visit == GOING:
        # A brain that is free to turn shies at so small a gap.
        patch, _ = slide(tables, me.patch, me.position, me.way * ENTERING_M)
        row = tables.tight_rows[patch]
        facing = ti.select(row == NONE, 0.0, me.way)
    if row == NONE and me.edging.norm_sqr() > 0:
        # Nor does it walk on until it is clear of one.
        patch, _ = slide(tables, me.patch, me.position, me.way * -ENTERING_M / 2)
        facing = ti.select(tables.tight_rows[patch] == NONE, 0.0, me.way)
    if row != NONE:
        for number in range(tables.spot_rows[row].first, tables.spot_rows[row].end):
            away, blocked = (
                (tables.spots[number].stand - me.position).norm_sqr(),
                me.visit == GOING and me.held > 0,
            )
            if away < nearest and (blocked or (number != me.spot and claim_on(tables, me, number).users > 0)):
                facing, nearest = tables.spots[number].facing, away
    return facing
