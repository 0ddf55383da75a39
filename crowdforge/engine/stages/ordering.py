"""Take orders, and work out the desired velocity. With no seconds to advance, these are the first orders."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.locked import follow_take, make_for_take, rejoin, release
from crowdforge.engine.maths import take_lane
from crowdforge.engine.orders import desired_velocity
from crowdforge.engine.orders.closures import heed_closures
from crowdforge.engine.orders.company import keep_company
from crowdforge.engine.orders.itinerary import check_arrival
from crowdforge.engine.orders.precedence import take_orders
from crowdforge.engine.orders.regions import obey_regions
from crowdforge.engine.orders.variation import vary
from crowdforge.engine.proxies import BLOCK
from crowdforge.engine.stages.deciding import values_of
from crowdforge.engine.tables import ALIVE, NONE, TAKE
from crowdforge.engine.underfoot import copy_patch, feel_ground, is_copy_stale


@ti.func
def arrive(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(used):
        me = tables.agents[task, lane]
        if ti.static(step.kit.redoes):
            if me.group != NONE and me.column != NONE:
                release(tables, me, step.kit)
        if me.in_step:
            check_arrival(tables, me, step.kit)


@ti.func
def choose_activity(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(used):
        me = tables.agents[task, lane]
        if me.in_step:
            obey_regions(tables, me)
            take_orders(tables, me, seconds, step.kit)


@ti.func
def read_ground(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    stale = 0
    for lane in range(step.lanes):
        stale |= ti.select(is_copy_stale(tables.agents[task, lane]), 1 << lane, 0)
    while stale != 0:
        copy_patch(tables, tables.agents[task, take_lane(stale)])
    for lane in range(step.lanes):
        feel_ground(tables.agents[task, lane])


@ti.func
def find_way(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(used):
        me = tables.agents[task, lane]
        if me.in_step:
            desired_velocity.find_way(tables, me, seconds, step.kit)
            if ti.static(step.kit.redoes):
                if me.source == TAKE:
                    make_for_take(tables, me)


@ti.func
def find_desired_velocity(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(step.lanes):
        desired_velocity.ease_for_turn(tables.agents[task, lane])
    for lane in range(step.lanes):
        vary(tables, tables.agents[task, lane])
    if ti.static(step.kit.companions):
        for lane in range(used):
            keep_company(tables, tables.agents[task, lane], seconds)
    for lane in range(step.lanes):
        desired_velocity.ease_for_slope(tables.agents[task, lane])


@ti.func
def stop_short(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(used):
        if tables.agents[task, lane].in_step:
            heed_closures(tables, tables.agents[task, lane])


@ti.func
def hand_over(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """To the next brain, or to the locked take's next pose."""
    for lane in range(used):
        me = tables.agents[task, lane]
        if (me.next_brain != me.brain) & (me.in_step != 0):
            _swap_brain(tables, me, values_of(step, tables, task) + lane, step.kit)
            if seconds == 0:
                me.velocity *= me.pace * me.throttle
        if ti.static(step.kit.locked):
            if ti.static(step.kit.redoes):
                if me.presence == ALIVE and me.source == TAKE and not me.replays:
                    rejoin(tables, me)
            if me.replays and (seconds > 0 or me.group != NONE):
                follow_take(tables, me)


@ti.func
def _swap_brain(tables: Tables, me: Agent, row: int, kit: Static) -> None:
    """Speed and heading carry over. Memory does not, and the costs so far go to the brain that ran."""
    if ti.static(kit.objectives):
        if me.brain != NONE:
            first, costs = (me.number * tables.shot[0].brains + me.brain) * kit.cost_columns, me.costs
            for k in ti.static(range(kit.cost_columns)):
                tables.costs[first + k] += costs[k]
            me.costs = costs * 0
    role = tables.roles[tables.worlds[me.world].cast + me.next_brain]
    me.brain = me.next_brain
    me.network = role.first_network + ti.min(int(me.deal * role.networks), role.networks - 1)
    me.period = tables.brains[me.brain].period
    me.thought = 0
    for k in range(tables.run[0].row_length):
        tables.values[row + k * BLOCK] = 0.0
