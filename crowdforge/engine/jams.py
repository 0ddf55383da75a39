"""A map of where people are held up, from which the host works out ways around."""

import taichi as ti

from crowdforge.engine import grid
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp
from crowdforge.engine.neighbours import ends_of
from crowdforge.engine.proxies import WORDS, increment
from crowdforge.engine.tables import ALIVE, NONE

# Jams are averaged over this long, so that routes don't flap.
MEMORY_S = 5.0
# One who makes less than this share of its pace is held up.
HELD_UP = 0.55
# Below this share it is stalled, and soon counts as one more person for each second, up to so many. So even
# two who block a narrow gap are sent another way.
STALLED, MOST_MORE = 0.1, 30.0
# With more than this many held up within this distance, it is only queueing. Counting it more would send
# whole queues from door to door.
BLOCKERS, BLOCKERS_M = 6, 2.0
# Threads add whole numbers, in any order: this many for each person, a third at each corner of its patch.
SHARES = 6


@ti.kernel
def map_jams(step: Static, fixed: WORDS, state: WORDS, rows: int, points: int, seconds: float):  # type: ignore[no-untyped-def]
    """`seconds` have passed since the last time. `points` is worlds × vertices."""
    ti.loop_config(block_dim=256)
    for row in range(rows):
        me = step.tables(fixed, state).agents[row]
        progress = me.velocity.dot(me.way) / (me.pace + 1e-6)
        held = (me.presence == ALIVE) & (me.target != NONE) & (progress < HELD_UP * me.throttle)
        stalled = ti.select(progress < STALLED, ti.max(me.stalled, 0) + seconds, 0.0)
        me.stalled = ti.select(held, stalled, NONE)
    ti.loop_config(block_dim=256)
    for row in range(rows):
        tables = step.tables(fixed, state)
        me = tables.agents[row]
        if me.stalled >= 0:
            third, corners = (
                int(_headcount(tables, me, step.gridded) * (SHARES / 3) + 0.5),
                tables.patches[me.patch].vertices,
            )
            for k in ti.static(range(3)):
                increment(tables.held_up[me.world * tables.shot[0].vertices + corners[k]], third)
            increment(tables.jammed[me.world], 3 * third)
    ti.loop_config(block_dim=1024)
    for point in range(points):
        tables = step.tables(fixed, state)
        tables.jams[point] += (tables.held_up[point] / SHARES - tables.jams[point]) * (seconds / MEMORY_S)
        tables.held_up[point] = 0


@ti.func
def _headcount(tables: Tables, me: Agent, gridded: Static) -> float:
    """How many people one who is held up counts as."""
    more = clamp(me.stalled - MEMORY_S, 0.0, MOST_MORE)
    if more > 0:
        around, runs = 0, grid.near(tables, me.world, grid.cell_at(tables, me.world, me.position), gridded)
        for run in range(runs.n):
            slot, end = ends_of(runs, run)
            while slot < end and around <= BLOCKERS:
                other = tables.agents[tables.sorted[slot]]
                apart = ti.math.vec3(other.position - me.position, other.elevation - me.elevation)
                around += ti.select((other.stalled >= 0) & (apart.norm_sqr() < BLOCKERS_M**2), 1, 0)
                slot += 1
        more = ti.select(around <= BLOCKERS, more, 0.0)
    return 1 + more
