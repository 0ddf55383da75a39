"""Move as the outputs say, and then as contacts do."""

import taichi as ti

from crowdforge.engine import grid
from crowdforge.engine.contacts import FORESIGHT_S, may_touch, separate
from crowdforge.engine.kinds import Static, Tables
from crowdforge.engine.maths import positive, take_lane
from crowdforge.engine.neighbours import publish_motion
from crowdforge.engine.orders.closures import keep_out
from crowdforge.engine.plugins import seen_by, write_back
from crowdforge.engine.proxies import renamed, span_of
from crowdforge.engine.rules.wayfinding import convey
from crowdforge.engine.shoving import lanes_near_movers, note_strikes
from crowdforge.engine.surface import step_to
from crowdforge.engine.tables import ALIVE, MOVED, NONE
from crowdforge.engine.underfoot import step_within_patch


@ti.func
def drive(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        alive = me.presence == ALIVE
        thought = ti.select(me.thought == 0, me.period, me.thought) - 1
        me.in_step = alive
        me.tick += ti.select(alive, 1, 0)
        me.thought = ti.select(alive, thought, me.thought)
        me.wary |= ti.select((me.period - thought) * seconds > FORESIGHT_S + 1e-4, 1, 0)
        me.harm_felt = me.harm
        me.last_patch = me.patch
        me.last_position = me.position
        me.last_velocity = me.velocity
        me.velocity = ti.select(me.anchored, 0.0, me.velocity)
    for b, body in ti.static(enumerate(step.kit.bodies)):
        for lane in range(step.lanes):
            me = tables.agents[task, lane]
            own = 0
            for brain, each in ti.static(enumerate(step.kit.body_of_brain)):
                own = ti.select(me.brain == brain, each, own)
            drives = (me.in_step != 0) & (me.anchored == 0) & (own == b)
            if ti.static(step.kit.conveyors):
                if drives & (me.conveyed > 0):
                    convey(me, seconds)
                    drives = False
            if drives:
                seen = seen_by(body, me, step.kit.kept)
                body.drive(seen, span_of(me, "outputs", 0, ti.static(len(body.outputs))) + 0.0, seconds)
                write_back(tables, me, body, seen)


@ti.func
def cross_ground(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    moved, crossing = renamed(tables, MOVED), 0
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        within = step_within_patch(me, seconds)
        crossing |= ti.select(within | (me.in_step == 0) | (me.anchored != 0), 0, 1 << lane)
    while crossing != 0:
        me = tables.agents[task, take_lane(crossing)]
        step_to(tables, me, me.velocity * seconds)
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        if ti.static(not step.gridded):
            publish_motion(moved, me, task * step.lanes, lane)
        elif me.cell != NONE:
            publish_motion(moved, me, me.slot, 0)


@ti.func
def pool_for_judging(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """For objectives and rules, of where everyone has stepped to."""
    stepped = 0
    for lane in range(step.lanes):
        stepped |= ti.select(tables.agents[task, lane].in_step, 1 << lane, 0)
    if stepped != 0:
        step.judging.gather(renamed(tables, MOVED), task, stepped)


@ti.func
def touch(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    wary = 0
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        me.squeeze = ti.select(me.in_step, 0.0, me.squeeze)
        me.wedged = positive(me.wedged - seconds)
        wary |= ti.select((me.in_step != 0) & (me.wary != 0) & (me.anchored == 0), 1 << lane, 0)
    while wary != 0:
        me = tables.agents[task, take_lane(wary)]
        runs = grid.near(tables, me.world, me.cell, step.gridded)
        if may_touch(tables, me, runs, step.lanes):
            separate(tables, me, runs, seconds)
    if ti.static(step.kit.movers):
        near = lanes_near_movers(step, tables, task)
        while near != 0:
            note_strikes(tables, tables.agents[task, take_lane(near)])
    if ti.static(step.kit.deterrents):
        for lane in range(used):
            if tables.agents[task, lane].in_step:
                keep_out(tables, tables.agents[task, lane])
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        me.velocity = ti.select(me.in_step, (me.position - me.last_position) * (1 / seconds), me.velocity)
