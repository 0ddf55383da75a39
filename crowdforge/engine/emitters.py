"""Let emitted agents in when they are due and their place is free. A blocked one waits, and is not lost."""

import taichi as ti
from taichi.math import vec3

from crowdforge.engine import grid
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.movers import on_my_floor, outside, pose_row
from crowdforge.engine.neighbours import ends_of
from crowdforge.engine.proxies import while_compiling
from crowdforge.engine.tables import ABSENT, ALIVE, NONE

# Room needed around the place, in body widths, so that nobody appears under another's nose.
ROOM = 1.7
# About this many of the overdue are tried in a step, the longest waiting first.
TRIED = 500


@while_compiling
def _waiting(tables: Tables, place: int) -> Agent:
    return tables.agents[tables.row_of[tables.waiting[place]]]


@ti.func
def admit(tables: Tables, world: Record, gridded: Static) -> None:
    """Companions come in together and may stand close. Of two parties that want a place, the first wins."""
    head, first = world.first_waiting + 0, world.first_waiting + 0
    while first < ti.min(world.end_waiting, head + TRIED):
        if _waiting(tables, first).due > world.tick:
            break
        end, free = first, True
        while end < world.end_waiting:
            me = _waiting(tables, end)
            if me.party != _waiting(tables, first).party:
                break
            me.tick = world.tick
            if free:
                free = _has_room(tables, me, head, first, gridded)
            end += 1
        for place in range(first, ti.select(free, end, first)):
            me = _waiting(tables, place)
            me.presence = ALIVE
            me.entered = world.tick
        first = end
    # Close the queue up, toward its back.
    back = first
    for k in range(first - head):
        if _waiting(tables, first - 1 - k).entered == NONE:
            back -= 1
            tables.waiting[back] = tables.waiting[first - 1 - k]
    world.first_waiting = back


@ti.func
def _has_room(tables: Tables, me: Agent, head: int, first: int, gridded: Static) -> bool:
    """Those in the queue from `head` up to `first` may have just come in, and are not in the grid yet."""
    free, runs = True, grid.near(tables, me.world, grid.cell_at(tables, me.world, me.position), gridded)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while free and slot < end:
            free = not _blocks(tables, me, tables.agents[tables.sorted[slot]])
            slot += 1
    for place in range(head, ti.select(free, first, head)):
        free = free and not _blocks(tables, me, _waiting(tables, place))
    for number in range(tables.shot[0].movers):
        pose = tables.poses[pose_row(tables, me, number)]
        distance, _ = outside(tables.movers[number], pose.facing, me.position - pose.position)
        free = free and not (distance < tables.shot[0].entry_room and on_my_floor(me, pose))
    return free


@ti.func
def _blocks(tables: Tables, me: Agent, other: Agent) -> bool:
    apart = vec3(other.position - me.position, other.elevation - me.elevation)
    return (other.presence != ABSENT) & (apart.norm_sqr() < tables.shot[0].entry_room ** 2)
