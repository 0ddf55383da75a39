"""Claim spots, and use them."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.spots import approaching, seats
from crowdforge.engine.spots.choosing import choose
from crowdforge.engine.spots.circles import notice_circle, walk_round
from crowdforge.engine.spots.claims import withdraw_bid
from crowdforge.engine.spots.queueing import count_as_coming, move_up, note_line_behind
from crowdforge.engine.spots.tables import GOING, IDLE, SEEKING, WAITING
from crowdforge.engine.spots.visiting import end_visit
from crowdforge.engine.stages import for_each
from crowdforge.engine.tables import ALIVE, NONE, TRAVELLING

# People bid this often, and choose at every third time. All do so at once, or the newest could win.
BIDDING_S, CHOOSING = 0.2, 3


@ti.func
def bid(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """Before anyone moves."""
    for_each(_bid, step, tables, task, used, seconds)


@ti.func
def _bid(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    tick, period = tables.worlds[me.world].tick, ti.max(2, int(BIDDING_S / seconds + 0.5))
    bidding = tick % period == 0
    if not bidding:
        withdraw_bid(tables, me)
    if me.presence == ALIVE:
        if me.anchored:
            if me.restless or me.pressed_s > 0:
                me.hemmed_in = seats.is_hemmed_in(tables, me, step.gridded)
        else:
            if me.visit == SEEKING or me.visit == WAITING:
                if ti.select(me.bound_for == NONE, tick % (CHOOSING * period) == 0, bidding):
                    choose(tables, me)
            elif me.visit == GOING:
                if tables.spots[me.spot].line != NONE:
                    move_up(tables, me, seconds, bidding)
                else:
                    note_line_behind(tables, me)
            if me.activity == TRAVELLING and (tick + me.id % 16) % period == 0:
                me.edging = seats.way_to_edge(tables, me)
                notice_circle(tables, me)
                if me.visit == GOING and me.held > 1 and tables.tight_rows[me.patch] != NONE:
                    me.opposed = seats.is_opposed(tables, me, step.gridded)


@ti.func
def approach(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_approach, step, tables, task, used, seconds)


@ti.func
def _approach(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    if me.presence == ALIVE:
        if me.anchored:
            seats.hold_still(tables, me)
        else:
            approaching.approach(tables, me)
    elif me.visit != IDLE and not me.anchored:
        end_visit(tables, me)
    count_as_coming(tables, me)


@ti.func
def step_up(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_step_up, step, tables, task, used, seconds)


@ti.func
def _step_up(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    if me.presence == ALIVE and not me.anchored:
        approaching.step_up(tables, me)


@ti.func
def go_round(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_go_round, step, tables, task, used, seconds)


@ti.func
def _go_round(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    if me.circle.z > 0 and me.in_step and me.activity == TRAVELLING and me.look.norm_sqr() == 0:
        walk_round(me)
