"""Who overrides whom. An agent's orders come to one activity and one target, here and nowhere else."""

import taichi as ti

from crowdforge.engine.fighting.pairing import joins_fight
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.locked import can_rejoin
from crowdforge.engine.orders.itinerary import clock, stop_here
from crowdforge.engine.orders.station import find_station
from crowdforge.engine.spots.approaching import choose_route
from crowdforge.engine.spots.visiting import visit
from crowdforge.engine.tables import (
    DELAY,
    FIGHTING,
    ITINERARY,
    KEEPING_STATION,
    MELEE,
    NONE,
    OUTSIDE,
    PLAN,
    REACH,
    REGIONAL,
    ROAMING,
    RUNNING,
    STANDING,
    STATION,
    TAKE,
    TRAVELLING,
)
from crowdforge.staging.stations import OWN_FORMATION


@ti.func
def take_orders(tables: Tables, me: Agent, step: float, kit: Static) -> None:
    """The first to have an order wins, as the manual lists them."""
    source, activity, target = ITINERARY, STANDING, NONE
    fights = False
    if ti.static(bool(kit.melee)):
        kit.melee.strike(tables, me)
        fights = joins_fight(tables, me)
    if me.ordered != NONE:
        source, activity = OUTSIDE, me.ordered
        me.mark = me.ordered_mark
    elif me.region_leg != NONE:
        source = REGIONAL
        if not me.region_leg_done:
            activity, target = TRAVELLING, me.region_leg
    elif fights:
        source, activity = MELEE, RUNNING
        if ti.static(bool(kit.melee)):
            activity = ti.select(me.foe == NONE, RUNNING, FIGHTING)
    else:
        rests = clock(tables, me) < me.rests_until
        leg, stationed, rejoins = ti.select(rests, NONE, me.leg), False, False
        if ti.static(kit.stations):
            stationed = find_station(tables, me, leg, step, kit)
        if ti.static(kit.redoes):
            rejoins = can_rejoin(tables, me)
        if rejoins:
            source, activity = TAKE, RUNNING
            target = ti.select(leg != NONE and tables.legs[ti.max(leg, 0)].kind == REACH, leg, NONE)
        elif stationed:
            # It can still arrive at its own goal, if the leader takes it there.
            source, activity, target = STATION, KEEPING_STATION, leg
        elif rests and me.legs_done == 0:
            source = DELAY
        elif me.planned != NONE:
            source, activity = PLAN, me.planned
            me.mark = me.planned_mark
        elif leg != NONE:
            activity, target = TRAVELLING, leg
        elif tables.groups[me.group].roams:
            activity = ROAMING
    if ti.static(kit.stations):
        # Broken ranks do not form again.
        if me.leader == OWN_FORMATION and (source == MELEE) | (source == REGIONAL):
            me.leader = NONE
    if ti.static(kit.spots):
        activity, target = visit(tables, me, source, activity, target, step)
    if (activity != me.activity) | (target != me.target) | (source != me.source):
        if activity == STANDING and me.activity != STANDING:
            stop_here(me)
            me.patience = 0.0
        if target != me.target:
            me.quarry = NONE
            me.first_way = NONE
            if target != NONE:
                me.first_way = tables.worlds[me.world].first_way + tables.legs[target].first_way
        me.source = source
        me.activity = activity
        me.target = target
    if ti.static(kit.spots):
        choose_route(tables, me)
