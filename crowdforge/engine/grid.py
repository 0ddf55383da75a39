"""A counting sort of agents into cells, whose result depends on neither the threads nor the agents' rows.

Each world has `rows` rows of cells. Rows wrap around, so the grid's size follows the number of agents and
not the set's; the far-off agents that then share a cell are out of reach, and count for nothing.
Small worlds have no grid: an agent's slot is its row, and everyone looks at everyone.
"""

import math
from typing import Any

import taichi as ti
from numpy.typing import NDArray
from taichi.math import vec2

from crowdforge.engine.kinds import Static, Tables

CELLS_PER_AGENT = 8
# A cell is as tall as the longest reach, and this many times narrower, which trims each run of neighbours.
SLICES = 4


def grid_shape(extent: NDArray, cell: float, agents_per_world: float) -> tuple[int, int]:
    """Columns and rows. Empty columns at each end, and three rows at least, keep an agent's runs distinct."""
    columns, rows = math.floor(extent[0] * SLICES / cell) + 2 + 2 * SLICES, math.floor(extent[1] / cell) + 2
    return columns, max(3, min(rows, math.ceil(CELLS_PER_AGENT * agents_per_world / columns)))


@ti.func
def cell_at(tables: Tables, world: int, position: vec2) -> int:
    run = tables.run[0]
    at = ti.max(int((position - run.grid_low) * run.cells_a_metre), 0)
    if at.y >= run.rows:
        at.y = at.y % run.rows
    return (world * run.rows + at.y) * run.columns + ti.min(at.x + SLICES, run.columns - SLICES - 1)


@ti.func
def total_chunk(tables: Tables, chunk: int) -> None:
    size, total = tables.run[0].chunk, 0
    for cell in range(chunk * size, (chunk + 1) * size):
        total += tables.cell_count[cell]
    tables.chunk_start[chunk] = total


@ti.func
def chain_chunks(tables: Tables, chunks: int) -> None:
    start = 0
    for chunk in range(chunks):
        total = tables.chunk_start[chunk]
        tables.chunk_start[chunk] = start
        start += total


@ti.func
def start_cells(tables: Tables, chunk: int) -> None:
    size, start = tables.run[0].chunk, tables.chunk_start[chunk]
    for cell in range(chunk * size, (chunk + 1) * size):
        tables.cell_start[cell] = start
        start += tables.cell_count[cell]
        tables.cell_count[cell] = 0


@ti.func
def near(tables: Tables, world: int, cell: int, gridded: Static) -> Any:
    """Runs of slots, as rows of first and end, that hold everyone within reach of a cell."""
    runs = ti.Matrix.zero(int, 3 if ti.static(gridded) else 1, 2)
    if ti.static(gridded):
        run = tables.run[0]
        size = run.rows * run.columns
        first = world * size
        for k in ti.static(range(3)):
            middle = cell + (k - 1) * run.columns
            middle += ti.select(middle < first, size, ti.select(middle >= first + size, -size, 0))
            runs[k, 0], runs[k, 1] = (
                tables.cell_start[middle - SLICES],
                tables.cell_start[middle + SLICES + 1],
            )
    else:
        runs[0, 0] = tables.worlds[world].first_row
        runs[0, 1] = runs[0, 0] + tables.worlds[world].agents
    return runs
