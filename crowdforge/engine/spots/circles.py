"""Rings and audiences are no way through. A route that leads across one is bent round it."""

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.maths import capped, positive, to_local, to_world
from crowdforge.engine.movers import pose_row_at
from crowdforge.engine.spots.choosing import ring_radius
from crowdforge.engine.surface import cast_ray
from crowdforge.engine.tables import NONE
from crowdforge.staging.facilities import AUDIENCE, RINGS
from crowdforge.staging.movers import SAME_FLOOR_M

# From the middles of those who stand to the middles of those who pass; and how far ahead people look.
BERTH_M, AHEAD_M = 0.65, 5.0
# One that it will only graze counts as this much farther.
GRAZED_M = 2.0
FROM_BEHIND = 0.5  # a cosine


@ti.func
def list_circles(tables: Tables, world: Record) -> None:
    """For one thread, between steps."""
    shot, count = tables.shot[0], 0
    for number in range(shot.facilities):
        facility, shift, radius = tables.facilities[number], vec3(0), 0.0
        if facility.mover != NONE:
            pose = tables.poses[pose_row_at(tables, world, world.tick, facility.mover)]
            shift = vec3(pose.position, pose.elevation)
        for place in range(facility.first, ti.select(facility.kind >= RINGS, facility.end, 0)):
            claim, spot = tables.claims[world.index * shot.spots + place], tables.spots[place]
            booked = claim.booked != 0 and claim.booked <= world.tick + 1
            if facility.kind == AUDIENCE and (claim.users > 0 or booked):
                radius = ti.max(radius, (spot.stand - facility.centre.xy).norm())
            elif (claim.users > 0 and claim.holders > 1) or booked:
                _add(tables, world, count, spot.feet, ring_radius(ti.select(booked, 4, claim.holders)))
                count += 1
        if radius > 0:
            _add(tables, world, count, facility.centre + shift, radius)
            count += 1
    world.circles = count


@ti.func
def _add(tables: Tables, world: Record, count: int, centre: vec3, radius: float) -> None:
    circle = tables.circles[world.index * tables.shot[0].circles + count]
    circle.centre, circle.elevation, circle.radius = centre.xy, centre.z, radius + BERTH_M


@ti.func
def notice_circle(tables: Tables, me: Agent) -> None:
    """The nearest that is in its way, and the side to pass it on: the shorter, unless a wall is there."""
    found, nearest = vec3(0), AHEAD_M
    for number in range(tables.worlds[me.world].circles):
        circle = tables.circles[me.world * tables.shot[0].circles + number]
        offset = to_local(me.way, circle.centre - me.position)
        ahead = (offset.x > -0.3) & (ti.abs(offset.y) < circle.radius + 0.4)
        away = (
            offset.norm()
            - circle.radius
            + ti.select(ti.abs(offset.y) > circle.radius - BERTH_M / 2, GRAZED_M, 0.0)
        )
        if ahead and away < nearest and ti.abs(circle.elevation - me.elevation) < SAME_FLOOR_M:
            found, nearest = vec3(circle.centre, circle.radius), away
    if found.z > 0 and (me.circle.z == 0 or (found.xy - me.circle.xy).norm() > 1):
        offset, hand = found.xy - me.position, ti.select(me.way.cross(found.xy - me.position) > 0, -1.0, 1.0)
        me.passing_hand = 0.0
        for _ in range(2):
            beside = offset + vec2(-offset.y, offset.x).normalized(1e-6) * (hand * (found.z - BERTH_M / 2))
            if me.passing_hand == 0:
                if cast_ray(tables, me, beside.normalized(1e-6), beside.norm()) > beside.norm() - 0.05:
                    me.passing_hand = hand
            hand = -hand
        # With a wall between, it is not in the way yet.
        found.z *= ti.abs(me.passing_hand)
    me.circle = found


@ti.func
def walk_round(me: Agent) -> None:
    offset, radius, hand = me.circle.xy - me.position, me.circle.z, me.passing_hand + 0.0
    distance, place = offset.norm() + 1e-6, me.mark - me.circle.xy
    way, joins = to_local(offset / distance, me.way), me.spot != NONE and place.norm() < radius
    if joins:
        hand = ti.select(offset.cross(place) > 0, 1.0, -1.0)
    sine = capped(radius / distance)
    # Within the berth it bears outward.
    tangent = vec2(ti.sqrt(1 - sine**2) - 2 * positive(radius - distance), hand * sine).normalized(1e-6)
    crosses = way.x > 0 and hand * tangent.cross(way) < 0 and me.to_target > distance - 0.8 * radius
    if joins:
        # It goes round until it can come up to its place from behind.
        crosses = me.way.dot(place) > -FROM_BEHIND * place.norm() and me.to_target > 0.7
    if crosses:
        me.way = to_world(offset / distance, tangent)
