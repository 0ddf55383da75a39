"""A counting sort of agents into cells, whose result does not depend on the threads.

Each world has `rows` rows of cells. Rows wrap around, so the grid's size follows the number of agents and
not the set's; the far-off agents that then share a cell are out of reach, and count for nothing.
"""

import math
from typing import Any

import taichi as ti
from numpy.typing import NDArray
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.memory import increment
from crowdforge.engine.tables import ABSENT, NONE

WORLD_GAP = 32
CELLS_PER_AGENT = 8
# A cell is as tall as the longest reach, and this many times narrower, which trims each run of neighbours.
SLICES = 4


def grid_shape(extent: NDArray, cell: float, agents_per_world: float) -> tuple[int, int]:
    """Columns and rows. Empty columns at each end, and three rows at least, keep an agent's runs distinct."""
    columns, rows = math.floor(extent[0] * SLICES / cell) + 2 + 2 * SLICES, math.floor(extent[1] / cell) + 2
    return columns, max(3, min(rows, math.ceil(CELLS_PER_AGENT * agents_per_world / columns)))


@ti.func
def count(tables: Tables, me: Agent, cell_size: float) -> None:
    cell = NONE
    if me.presence != ABSENT:
        run = tables.run[0]
        at = ti.max(int((me.position - run.grid_low) * vec2(SLICES, 1) / cell_size), 0)
        cell = (me.world * run.rows + at.y % run.rows) * run.columns + ti.min(
            at.x + SLICES, run.columns - SLICES - 1
        )
        tables.arrival_order[me.index] = increment(tables.cell_count[cell])
    tables.cell_of[me.index] = cell


@ti.func
def total_row(tables: Tables, row: int) -> None:
    columns, total = tables.run[0].columns, 0
    for column in range(columns):
        total += tables.cell_count[row * columns + column]
    tables.row_start[row + 1] = total


@ti.func
def chain_rows(tables: Tables, rows: int) -> None:
    for row in range(rows):
        tables.row_start[row + 1] = tables.row_start[row + 1] + tables.row_start[row]
    tables.cell_start[rows * tables.run[0].columns] = tables.row_start[rows]


@ti.func
def start_cells(tables: Tables, row: int) -> None:
    columns, start = tables.run[0].columns, tables.row_start[row]
    for cell in range(row * columns, (row + 1) * columns):
        tables.cell_start[cell] = start
        start += tables.cell_count[cell]
        tables.cell_count[cell] = 0


@ti.func
def place(tables: Tables, agent: int) -> None:
    cell = tables.cell_of[agent]
    if cell != NONE:
        tables.unsorted[tables.cell_start[cell] + tables.arrival_order[agent]] = agent


@ti.func
def rank(tables: Tables, agent: int) -> int:
    """Give an agent its slot, which is by index within its cell."""
    cell = tables.cell_of[agent]
    first = tables.cell_start[cell]
    slot = first
    for other in range(first, tables.cell_start[cell + 1]):
        slot += ti.select(tables.unsorted[other] < agent, 1, 0)
    tables.sorted[slot] = agent
    tables.slot_of[agent] = slot
    return slot


@ti.func
def near(tables: Tables, me: Agent) -> Any:
    """The three runs of slots that hold everyone within reach of the agent."""
    run, cell = tables.run[0], tables.cell_of[me.index]
    size = run.rows * run.columns
    first = me.world * size
    runs = ti.Matrix.zero(int, 3, 2)
    for k in ti.static(range(3)):
        middle = cell + (k - 1) * run.columns
        middle += ti.select(middle < first, size, ti.select(middle >= first + size, -size, 0))
        runs[k, 0], runs[k, 1] = tables.cell_start[middle - SLICES], tables.cell_start[middle + SLICES + 1]
    return runs
