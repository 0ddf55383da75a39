"""An agent's own legs. Finishing one: going on to the next, waiting, staying or leaving."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.draws import CHANCE_DRAW
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, uniform
from crowdforge.engine.orders.chase import has_caught
from crowdforge.engine.proxies import increment
from crowdforge.engine.surface import cast_ray, in_area, slide
from crowdforge.engine.tables import ABSENT, CHASE, FLEE, HUGE, NONE, REACH, REGIONAL, STANDING
from crowdforge.ground.narrows import WIDEST_M
from crowdforge.staging.stations import OWN_FORMATION

# A flight ends this far short of safety.
SAFE_M = 0.3
# One who stops in an area tries this many places in it, within this range.
MARK_TRIES = 30
MARK_RANGE_M = 15.0
# One that is this near the depth that it wants will do. Companions stand this far apart.
NEAR_ENOUGH_M, ABREAST_M = 0.5, 0.7
# A crowd that stays aims at this share of the area, from its far end. Some stop short, behind others.
FILLED = 0.75
# Behind a door, shares of the area are counted in this many cells each way, and the whole as this deep.
CELLS, SHARE_M = 8, 6.0
# People come to rest a little short of their marks, which should still be inside.
MARK_INSET_M = 0.7
# One who stops pushing comes to rest this many seconds' travel farther on.
COAST_S = 0.5

# Each leg has its own random draws, numbered from these.
WAIT_DRAW, CHOICE_DRAW, MARK_DRAW = range(3)
DRAWS_A_LEG = 64


@ti.func
def clock(tables: Tables, me: Agent) -> float:
    return me.tick * tables.shot[0].step - tables.shot[0].preroll


@ti.func
def spare_time(tables: Tables, me: Agent) -> float:
    return tables.shot[0].duration - clock(tables, me) - me.to_go / me.own_pace


@ti.func
def stop_here(me: Agent) -> None:
    me.mark = me.position + me.velocity * COAST_S


@ti.func
def check_arrival(tables: Tables, me: Agent, kit: Static) -> None:
    if me.target != NONE:
        leg = tables.legs[me.target]
        reached, area = (leg.kind == FLEE) & (me.to_target < SAFE_M), NONE
        if leg.kind == REACH:
            number, place, height = leg.first_area + 0, me.position + 0.0, me.elevation + 0.0
            if ti.static(kit.stations):
                # A formation comes to a stop as one, but leaves the shot one by one.
                if me.leader == OWN_FORMATION and me.source != REGIONAL and (leg.then != NONE or leg.stays):
                    place, height = me.middle, tables.patches[me.middle_patch].heights.x
            while number < leg.end_area and not reached:
                if in_area(tables, number, place, height, 0.0):
                    reached, area = True, number
                number += 1
        if ti.static(kit.chases):
            if leg.kind == CHASE:
                reached = has_caught(tables, me)
        if reached:
            _finish_leg(tables, me, area)


@ti.func
def _draw(tables: Tables, me: Agent, number: int) -> float:
    return uniform(me.world_seed, me.party, me.legs_done * DRAWS_A_LEG + number)


@ti.func
def _finish_leg(tables: Tables, me: Agent, area: int) -> None:
    leg, wait = tables.legs[me.target], 0.0
    fills = (leg.stays != 0) & (me.fullness > 0) & (area != NONE)
    if leg.stays:
        increment(tables.stayed[me.world * tables.shot[0].goals + leg.goal])
    if leg.then == NONE:
        me.arrived = ti.select(me.arrived == NONE, me.tick, me.arrived)
        wait = ti.select(leg.stays, 2 * MARK_RANGE_M / me.pace, 0.0)
        if not leg.stays:
            me.presence = ABSENT
            me.exited = me.tick
    else:
        wait = ti.math.mix(leg.wait[0], leg.wait[1], _draw(tables, me, WAIT_DRAW))
        me.rests_until = clock(tables, me) + wait
    # One who stays with its quarry goes on following it.
    if leg.kind != CHASE:
        stop_here(me)
        me.activity = STANDING
        if wait > 0:
            _choose_mark(tables, me, area, ti.min(MARK_RANGE_M, wait * me.pace / 2), fills)
        if me.source == REGIONAL:
            me.region_leg_done = True
        elif leg.choices > 1:
            skip = 1 + int(_draw(tables, me, CHOICE_DRAW) * (leg.choices - 1))
            me.leg = leg.then + (me.leg - leg.then + skip) % leg.choices
        else:
            me.leg = leg.then
        me.legs_done = me.legs_done + 1
        if me.source != REGIONAL:
            take_chances(tables, me)


@ti.func
def finish_visit(tables: Tables, me: Agent) -> None:
    """As it begins to use a spot. After the last leg it does so for good."""
    leg = tables.legs[me.leg]
    me.rests_until = clock(tables, me) + ti.math.mix(leg.wait[0], leg.wait[1], _draw(tables, me, WAIT_DRAW))
    me.arrived = ti.select(leg.then == NONE and me.arrived == NONE, me.tick, me.arrived)
    me.leg = leg.then
    me.legs_done = me.legs_done + 1
    take_chances(tables, me)


@ti.func
def take_chances(tables: Tables, me: Agent) -> None:
    """Pass over the stops that its party does not make this time."""
    decided = me.leg == NONE
    while not decided:
        leg = tables.legs[me.leg]
        decided = uniform(me.world_seed + me.legs_done, me.party, CHANCE_DRAW + me.leg) < leg.chance
        me.leg = ti.select(decided, me.leg, leg.instead)


@ti.func
def note_fullness(tables: Tables, me: Agent) -> None:
    """While nobody can arrive. A party's all keep what they knew when its first did, and so choose alike."""
    if me.target != NONE:
        leg = tables.legs[me.target]
        if leg.stays and leg.kind == REACH:
            first = True
            for number in range(me.number - me.rank, me.number - me.rank + me.party_size):
                first = first and tables.agents[tables.row_of[number]].arrived == NONE
            if first:
                me.fullness = (tables.stayed[me.world * tables.shot[0].goals + leg.goal] + 0.5) / leg.stayers


@ti.func
def _share_beyond(point: vec2, door: vec2, low: vec2, high: vec2) -> float:
    """Of a box, that is farther from a door. The far end of a tram is not opposite its door."""
    beyond = 0.0
    for cell in range(CELLS**2):
        middle = low + (high - low) * (vec2(cell // CELLS, cell % CELLS) + 0.5) / CELLS
        beyond += ti.select((middle - door).norm_sqr() > (point - door).norm_sqr(), 1 / CELLS**2, 0.0)
    return beyond


@ti.func
def _choose_mark(tables: Tables, me: Agent, area: int, within: float, fills: int) -> None:
    """A random place farther in, in plain view. If a crowd `fills` the area, the first go farthest."""
    low, high = me.position + me.way * 3 - 2, me.position + me.way * 3 + 2
    if area != NONE:
        low, high = tables.areas[area].low.xy, tables.areas[area].high.xy
        inset = ti.min((high - low) / 2, ti.select(fills, MARK_INSET_M / 2, MARK_INSET_M))
        low, high = ti.max(low + inset, me.position - within), ti.min(high - inset, me.position + within)
    inward = ((low + high) / 2 - me.position).normalized(1e-6) + 2 * me.way
    inward = inward.normalized(1e-6)
    # From the middle of the area, that way.
    wanted, best = ti.abs(inward).dot(high - low) * (0.5 - FILLED * capped(me.fullness)), HUGE
    # From a doorway, its own posts hide the room's ends.
    left = vec2(-inward.y, inward.x)
    past_door = (
        fills and cast_ray(tables, me, left, WIDEST_M) + cast_ray(tables, me, -left, WIDEST_M) < WIDEST_M
    )
    viewpoint, eye = slide(tables, me.patch, me.position, inward * ti.select(past_door, MARK_INSET_M, 0.0))
    for attempt in range(MARK_TRIES):
        draw = MARK_DRAW + 2 * attempt
        wish = low + (high - low) * vec2(_draw(tables, me, draw), _draw(tables, me, draw + 1))
        miss = ti.select(fills, ti.abs((wish - (low + high) / 2).dot(inward) - wanted), 0.0)
        if past_door:
            miss = (
                ti.abs(_share_beyond(wish, me.position, low, high) - FILLED * capped(me.fullness)) * SHARE_M
            )
        wish += vec2(me.way.y, -me.way.x) * (ABREAST_M * (me.rank - (me.party_size - 1) / 2))
        if miss < best and best > NEAR_ENOUGH_M:
            here, point, strides = viewpoint, eye, 1 + int((wish - eye).norm())
            for _ in range(strides):
                here, point = slide(tables, here, point, (wish - eye) / strides)
            inside = True
            if area != NONE:
                inside = in_area(tables, area, wish, me.elevation, 0.0)
            if inside and (point - wish).norm() < 0.01:
                me.mark, best = wish, miss
    me.patience = 3 + 2 * (me.mark - me.position).norm() / me.pace
