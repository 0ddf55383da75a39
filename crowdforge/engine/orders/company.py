"""Companions keep together: abreast where there is room, in a V where there is less, and at last in file."""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.draws import LAG_DRAW, SPACING_DRAW
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, fade, least, most, positive, to_local, uniform
from crowdforge.engine.orders.variation import drift
from crowdforge.engine.parts import Neighbour, Part
from crowdforge.engine.spots.tables import GOING, RISING, SETTLING
from crowdforge.engine.surface import cast_ray
from crowdforge.engine.tables import ALIVE, NONE, TRAVELLING

# Companions farther apart than this have lost each other.
LOST_M = 8.0
# Between centres: abreast, the least and the most that a party likes; and in file.
ABREAST_M, FILE_M = (0.4, 0.9), 0.8
# In a V the outer ones lead, by this share of their distance from the middle, and all close up by this share.
V_DEPTH, V_CLOSING = 0.7, 0.25
# Even in the open a row bends by this share of that, so that all can see each other.
LEAST_V = 0.25
# Each is up to this far ahead or behind, and changes that in about this long.
LAG_M, LAG_S = 0.4, 5.0
# A party is a V at this fold, and turns to file between the next two. It folds or opens in about this long.
V_FOLD, FILE_FOLD, FOLDING_S = 0.45, (0.55, 0.9), 1.0
# The fold is 1 among this many strangers to the square metre, who are counted within this reach.
FILE_M2, THRONG_M = 1.3, 2.5
# One stops for a companion who is the first of these behind, until it is within the second, or for this long.
STRAGGLING_M, CAUGHT_UP_M, PATIENCE_S = 6.0, 2.5, 45.0
# But not in a crowd of more than this many to the square metre.
NO_STOPPING_M2 = 1.5


class Throng(Part):
    """People to the square metre around an agent."""

    pooled = 1
    reach: float = THRONG_M

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        return ti.Vector([_share_of_throng(other.distance)])


@ti.func
def _share_of_throng(distance: float) -> float:
    return fade(distance, THRONG_M) * (3 / (ti.math.pi * THRONG_M**2))


@ti.func
def look_for_stragglers(tables: Tables, me: Agent, seconds: float, kit: Static) -> None:
    """Before anyone moves. A door, a line or a crush can part a party."""
    limit, awaits, at_spot = ti.select(me.awaits, CAUGHT_UP_M, STRAGGLING_M), False, False
    for number in range(me.number - me.rank, me.number - me.rank + me.party_size):
        mate = tables.agents[tables.row_of[number]]
        if mate.presence == ALIVE and mate.source == me.source and number != me.number:
            behind, apart = mate.legs_done < me.legs_done, (mate.position - me.position).norm()
            alike = mate.first_way == me.first_way and mate.legs_done == me.legs_done and mate.spot == NONE
            awaits = awaits or (
                mate.activity == TRAVELLING
                and ti.select(alike, mate.to_target - me.to_target, apart * behind) > limit
            )
            if ti.static(kit.spots):
                busy = mate.visit >= GOING and mate.visit <= RISING and (behind or mate.visit >= SETTLING)
                at_spot = at_spot or ti.select(
                    me.spot == NONE, busy and apart > CAUGHT_UP_M, busy and behind and me.visit >= SETTLING
                )
    me.awaited_s = ti.select(awaits, me.awaited_s + seconds, 0.0)
    may_stop = me.claim == NONE and me.spot == NONE and me.throng < NO_STOPPING_M2 and me.courteous != 0
    me.awaits = at_spot or (awaits and may_stop and me.awaited_s < PATIENCE_S)


@ti.func
def keep_company(tables: Tables, me: Agent, seconds: float) -> None:
    """Lean toward its place in the party, and hurry or hang back, but always go on along the route."""
    walks = (me.in_step != 0) & (me.party_size > 1) & (me.activity == TRAVELLING) & (me.look.norm_sqr() == 0)
    if walks & (me.awaits != 0) & (me.spot == NONE):
        me.throttle = 0.0
    elif walks & ((me.spot == NONE) | (me.to_target > LOST_M / 2)):
        way, total, count, places, strangers = me.way + 0.0, vec2(0), 1.0, vec2(0), me.throng + 0.0
        for number in range(me.number - me.rank, me.number - me.rank + me.party_size):
            mate = tables.agents[tables.row_of[number]]
            apart = to_local(way, mate.last_position - me.last_position)
            # One may be leaving in this very stage, on another thread; that counts from the next step.
            there = (mate.exited == NONE or mate.exited == me.tick) and mate.entered != NONE
            if there and number != me.number and apart.norm_sqr() < LOST_M**2:
                total, count = total + apart, count + 1
                # Each keeps the place that it has, so nobody crosses in front of another.
                places += ti.select(apart > 0, -0.5, 0.5)
                strangers -= _share_of_throng(apart.norm())
        if count > 1 and me.waits == NONE:
            liking = uniform(me.world_seed, me.party, SPACING_DRAW)
            spacing = ti.math.mix(ABREAST_M[0], ABREAST_M[1], liking)
            wanted = _fold_for(tables, me, spacing * (count - 1), strangers)
            me.fold += (wanted - me.fold) * capped(seconds / FOLDING_S)
            miss = total / count + _place(tables, me, places, count, spacing)
            me.pace *= 1 + clamp(0.7 * miss.x, -0.45, 0.3)
            me.way = (way + vec2(-way.y, way.x) * clamp(1.8 * miss.y, -0.5, 0.5)).normalized()


@ti.func
def _fold_for(tables: Tables, me: Agent, breadth: float, strangers: float) -> float:
    """0 with room to spare for a party of that breadth, and 1 with none."""
    left, ample = vec2(-me.way.y, me.way.x), breadth + 0.4
    free = cast_ray(tables, me, left, ample) + cast_ray(tables, me, -left, ample)
    if me.claim != NONE:
        free = least(free, tables.sections[me.section].width - 2 * me.radius)
    return capped(most(positive(ample - free) / (0.5 * breadth + 0.4), strangers / FILE_M2))


@ti.func
def _place(tables: Tables, me: Agent, places: vec2, count: float, spacing: float) -> vec2:
    """Ahead and left of the party's middle. `places` counts likewise, in people."""
    v, file = (
        capped(me.fold / V_FOLD),
        capped(positive(me.fold - FILE_FOLD[0]) / (FILE_FOLD[1] - FILE_FOLD[0])),
    )
    outwardness = ti.abs(places.y) - ti.floor(count**2 / 4) / count
    ahead = V_DEPTH * most(v, LEAST_V) * outwardness * spacing + LAG_M * me.variation * drift(
        tables, me, me.id, LAG_DRAW, LAG_S
    )
    abreast = vec2(ahead, places.y * spacing * (1 - V_CLOSING * v))
    return ti.math.mix(abreast, vec2(places.x * FILE_M, 0), file)
