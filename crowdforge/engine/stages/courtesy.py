"""Take turns, make way, and leave room for those who come later. It needs a brain that follows a route."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import direction
from crowdforge.engine.orders.company import look_for_stragglers
from crowdforge.engine.orders.itinerary import note_fullness
from crowdforge.engine.orders.making_way import ask_for_room, make_way, note_progress
from crowdforge.engine.orders.turns import take_turn
from crowdforge.engine.stages import for_each
from crowdforge.engine.tables import ALIVE


@ti.func
def _takes_part(me: Agent) -> bool:
    return (me.courteous != 0) & (me.routed != 0) & (me.presence == ALIVE) & (me.anchored == 0)


@ti.func
def ask(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """Before anyone moves, while everyone's orders can be read."""
    for_each(_ask, step, tables, task, used, seconds)


@ti.func
def _ask(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    if _takes_part(me):
        ask_for_room(tables, me, seconds, step.gridded)
        note_fullness(tables, me)
    if ti.static(step.kit.companions):
        if me.presence == ALIVE and me.party_size > 1:
            look_for_stragglers(tables, me, seconds, step.kit)


@ti.func
def feel_delay(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(step.lanes):
        note_progress(tables.agents[task, lane], seconds)


@ti.func
def give_way(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_give_way, step, tables, task, used, seconds)


@ti.func
def _give_way(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    look = me.look + 0.0
    if look.norm_sqr() > 0:
        me.look = vec2(0)
        me.facing = direction(me.heading)
    if _takes_part(me):
        take_turn(tables, me)
        if (me.asked != 0) | (me.aside_s > 0):
            make_way(me, look, seconds)
