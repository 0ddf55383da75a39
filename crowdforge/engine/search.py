"""Find the nearest agent or item of some kind, at any range.

A seeker is a part with `wants(tables, me, other)`, which sees the other's record, and `admits(tables, me,
offset)`, which sees where it is. The second is asked only of one that is nearer than the best so far.
"""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.grid import SLICES
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.tables import NONE
from crowdforge.staging.movers import SAME_FLOOR_M

# Agents have moved at most this far since they were sorted into the grid.
DRIFT_M = 1.0


@ti.func
def nearest_agent(tables: Tables, me: Agent, seeker: Static, reach: float) -> Any:
    """Its row, or NONE, and the way to it. In a crowd, the search widens only until it finds someone."""
    run, world = tables.run[0], tables.worlds[me.world]
    found, way, best_sq = NONE, vec2(0), reach**2
    cell, span, done = me.cell + 0, 1, False
    while not done:
        rows = ti.select(run.cell > 0, ti.min(2 * span + 1, run.rows), 1)
        for k in range(rows):
            first, end = world.first_row + 0, world.first_row + world.agents
            if run.cell > 0:
                row = (me.world * run.rows + (cell // run.columns + k - span) % run.rows) * run.columns
                first = tables.cell_start[row + ti.max(cell % run.columns - span * SLICES, 0)]
                end = tables.cell_start[row + ti.min(cell % run.columns + span * SLICES + 1, run.columns)]
            for slot in range(first, end):
                offset = vec2(tables.seen_x[slot], tables.seen_y[slot]) - me.position
                if offset.norm_sqr() < best_sq and ti.abs(tables.seen_z[slot] - me.elevation) < SAME_FLOOR_M:
                    other = tables.agents[tables.sorted[slot]]
                    if other.index != me.index and seeker.wants(tables, me, other):
                        if seeker.admits(tables, me, offset):
                            found, way, best_sq = other.index, offset, offset.norm_sqr()
        covered = span * run.cell - DRIFT_M
        everywhere = rows == run.rows and span * SLICES >= run.columns
        done = run.cell == 0 or everywhere or covered**2 >= best_sq
        span *= 2
    return found, way


@ti.func
def nearest_item(tables: Tables, me: Agent, seeker: Static, reach: float) -> Any:
    """Its number, or NONE, and the way to it."""
    count = tables.shot[0].items
    found, way, best_sq = NONE, vec2(0), reach**2
    for number in range(count):
        item = tables.items[me.world * count + number]
        offset = item.position - me.position
        if offset.norm_sqr() < best_sq and ti.abs(item.elevation - me.elevation) < SAME_FLOOR_M:
            if seeker.admits(tables, me, offset):
                found, way, best_sq = number, offset, offset.norm_sqr()
    return found, way
