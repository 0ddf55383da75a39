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
from crowdforge.engine.spots.tables import RISING, USING
from crowdforge.engine.tables import NONE
from crowdforge.staging.facilities import SEATS
from crowdforge.staging.rows import SAME_STEP_M

GLIDE_M_S, TURN_RAD_S = 0.45, 1.8
# A sitter's body is this far behind its feet, and takes this long to get there or back.
TUCKED_M, RISING_S = 0.4, 1.5
# Nobody rises while another stands this near where it will be, or is moving within the second.
ROOM_M, PASSING_M, MOVING_M_S = 0.36, 1.1, 0.25
# People turn sideways within this of a sitter.
EDGING_M = 2.5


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
def hold_still(tables: Tables, me: Agent, seconds: float) -> None:
    """For the anchored, after the ground and the orders have had their say."""
    spot, tucked = tables.spots[me.spot], 0.0
    if facility_of(tables, me.spot).kind == SEATS:
        tucked = ti.select(me.visit == USING, capped(me.visit_s / RISING_S), 0.0)
        tucked += ti.select(me.visit == RISING, 1 - capped(me.visit_s / RISING_S), 0.0)
    me.tuck = spot.facing * (-TUCKED_M * tucked)
    me.elevation = spot.feet.z
    me.throttle = 0.0


@ti.func
def is_hemmed_in(tables: Tables, me: Agent, gridded: Static) -> bool:
    spot, found = tables.spots[me.spot], False
    runs = grid.near(tables, me.world, me.cell, gridded)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            offset = spot.stand - vec2(tables.seen_x[slot], tables.seen_y[slot])
            coming = (
                vec2(tables.seen_vx[slot], tables.seen_vy[slot]).dot(offset.normalized(1e-6)) > MOVING_M_S
            )
            near = offset.norm() < ti.select(
                coming and ti.abs(offset.dot(spot.facing)) < ROOM_M, PASSING_M, ROOM_M
            )
            near &= ti.abs(tables.seen_z[slot] - spot.elevation) < SAME_STEP_M
            found = found | (near & is_neighbour(tables, me, slot, 0, end))
            slot += 1
    if tables.tight_rows[spot.patch] != NONE:
        # It would meet whoever is on the way in, with no room to pass.
        for other in range(tables.spot_rows[spot.row].first, tables.spot_rows[spot.row].end):
            claim = claim_on(tables, me, other)
            found = found | (claim.holders > claim.users)
    return found


@ti.func
def way_to_edge(tables: Tables, me: Agent) -> vec2:
    """The way to face; or zero, with nobody's knees to pass."""
    row, facing, nearest = tables.tight_rows[me.patch] + 0, vec2(0), EDGING_M**2
    if row != NONE:
        for number in range(tables.spot_rows[row].first, tables.spot_rows[row].end):
            away = (tables.spots[number].stand - me.position).norm_sqr()
            if away < nearest and number != me.spot and claim_on(tables, me, number).users > 0:
                facing, nearest = tables.spots[number].facing, away
    return facing
