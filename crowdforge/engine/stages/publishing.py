"""Sort agents into the grid's cells, and publish them in slots for others to see."""

import taichi as ti

from crowdforge.engine.grid import cell_at
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.neighbours import publish_motion
from crowdforge.engine.proxies import BLOCK, increment
from crowdforge.engine.tables import ABSENT, ALIVE, HUGE, LOCKED, NONE

# Those in a ring take up this much more, so that the gaps between them are no way through.
ELBOW_ROOM_M = 0.12


@ti.func
def count(step: Static, tables: Tables, task: int, everyone: int, seconds: float) -> None:
    """With `everyone`, the absent go into spare cells after the grid. A slot is for now one in the cell."""
    for lane in range(step.lanes):
        me, cell = tables.agents[task, lane], NONE
        if me.presence != ABSENT:
            cell = cell_at(tables, me.world, me.position)
        elif everyone:
            cell = tables.run[0].first_spare_cell + me.index // BLOCK
        me.cell = cell
        if cell != NONE:
            me.slot = increment(tables.cell_count[cell])


@ti.func
def place(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(used):
        me = tables.agents[task, lane]
        if me.cell != NONE:
            tables.unsorted[tables.cell_start[me.cell] + me.slot] = me.number


@ti.func
def publish(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        if ti.static(not step.gridded):
            _publish(tables, me, task * step.lanes, lane)
        elif me.cell != NONE:
            _rank(tables, me)
            _publish(tables, me, me.slot, 0)


@ti.func
def _rank(tables: Tables, me: Agent) -> None:
    """Give an agent its slot, which is by number within its cell."""
    other, end = tables.cell_start[me.cell] + 0, tables.cell_start[me.cell + 1] + 0
    slot = other
    # The second test never fails. It keeps LLVM from vectorising a loop that is most often over one agent.
    while other < end and slot <= other:
        slot += ti.select(tables.unsorted[other] < me.number, 1, 0)
        other += 1
    tables.sorted[slot] = me.index
    me.slot = slot


@ti.func
def _publish(tables: Tables, me: Agent, first: int, lane: int) -> None:
    is_there = (me.presence == ALIVE) | (me.presence == LOCKED)
    tables.seen_z[first, lane] = ti.select(is_there, me.elevation, HUGE)
    tables.seen_radius[first, lane] = me.radius + ti.select(me.firm, ELBOW_ROOM_M, 0.0)
    tables.seen_side[first, lane] = me.side
    publish_motion(tables, me, first, lane)
