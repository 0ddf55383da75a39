"""Pair off, square up and fall."""

import taichi as ti

from crowdforge.engine.fighting import fallen, pairing
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.stages import for_each
from crowdforge.engine.tables import ALIVE, MELEE, NONE

# People look about, and bid for foes, this often.
LOOKING_S = 0.3
# This much damage takes as much vigour as fighting its hardest gives.
WORN_OUT = 50


@ti.func
def look(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """Before anyone moves."""
    for_each(_look, step, tables, task, used, seconds)


@ti.func
def _look(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    looks = tables.worlds[me.world].tick % ti.max(2, int(LOOKING_S / seconds + 0.5)) == 0
    if me.presence == ALIVE and looks:
        fallen.feel_bodies(tables, me, step.gridded)
    if ti.static(bool(step.kit.melee)):
        me.stood, me.struck_by = me.presence == ALIVE, NONE
        me.vigour = me.press - me.harm / WORN_OUT
        if not looks:
            pairing.withdraw_challenge(tables, me)
        if me.presence == ALIVE:
            if tables.ruled[me.group * ti.static(len(step.kit.rules)) + step.kit.melee_number]:
                step.kit.melee.await_blow(tables, me, step.gridded)
                if looks:
                    pairing.look_for_foes(tables, me, step.kit.melee, step.gridded)


@ti.func
def square_up(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_square_up, step, tables, task, used, seconds)


@ti.func
def _square_up(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    if me.in_step and me.source == MELEE:
        pairing.face_foe(tables, me, step.kit.melee)
    elif me.foe != NONE or me.engaged:
        pairing.set_foe(tables, me, NONE)
        me.engaged = me.engaged and me.alarmed and me.in_step


@ti.func
def step_over(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_step_over, step, tables, task, used, seconds)


@ti.func
def _step_over(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    if me.in_step:
        fallen.mind_bodies(me)


@ti.func
def lie(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for_each(_lie, step, tables, task, used, seconds)


@ti.func
def _lie(step: Static, tables: Tables, me: Agent, seconds: float) -> None:
    fallen.lie(tables, me, step.kit.falls, seconds)
