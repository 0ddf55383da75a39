"""Let emitted agents in when they are due and their place is free. A blocked one waits, and is not lost."""

import taichi as ti

from crowdforge.engine import grid
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import capped, clamp, least, positive, to_local
from crowdforge.engine.movers import on_my_floor, outside, pose_row
from crowdforge.engine.neighbours import ends_of
from crowdforge.engine.proxies import while_compiling
from crowdforge.engine.tables import ABSENT, ALIVE, HUGE, NONE
from crowdforge.staging.movers import SAME_FLOOR_M

# Room needed around the place, in body widths, as people stand in a close stream.
ROOM = 1.1
# Nobody appears where another will be within this long, nor comes in too fast to keep that far behind one.
TIME_GAP_S = 0.4
# And this many times that room from a mover.
MOVER_ROOM = 1.5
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
        end, speed = first, HUGE
        while end < world.end_waiting:
            me = _waiting(tables, end)
            if me.party != _waiting(tables, first).party:
                break
            me.tick = world.tick
            if speed >= 0:
                speed = least(speed, _entry_speed(tables, me, head, first, gridded))
            end += 1
        for place in range(first, ti.select(speed >= 0, end, first)):
            me = _waiting(tables, place)
            me.presence = ALIVE
            me.entered = world.tick
            me.velocity *= capped(speed / (me.velocity.norm() + 1e-6))
        first = end
    # Close the queue up, toward its back.
    back = first
    for k in range(first - head):
        if _waiting(tables, first - 1 - k).entered == NONE:
            back -= 1
            tables.waiting[back] = tables.waiting[first - 1 - k]
    world.first_waiting = back


@ti.func
def _entry_speed(tables: Tables, me: Agent, head: int, first: int, gridded: Static) -> float:
    """The fastest at which it can come in; negative if its place is not free.

    Those in the queue from `head` up to `first` may have just come in, and are not in the grid yet.
    """
    speed, runs = HUGE, grid.near(tables, me.world, grid.cell_at(tables, me.world, me.position), gridded)
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while speed >= 0 and slot < end:
            speed = least(speed, _speed_beside(tables, me, tables.agents[tables.sorted[slot]]))
            slot += 1
    for place in range(head, ti.select(speed >= 0, first, head)):
        speed = least(speed, _speed_beside(tables, me, _waiting(tables, place)))
    for number in range(tables.shot[0].movers):
        pose = tables.poses[pose_row(tables, me, number)]
        distance, _ = outside(tables.movers[number], pose.facing, me.position - pose.position)
        if distance < MOVER_ROOM * tables.shot[0].entry_room and on_my_floor(me, pose):
            speed = -1.0
    return speed


@ti.func
def _speed_beside(tables: Tables, me: Agent, other: Agent) -> float:
    speed, room = HUGE, tables.shot[0].entry_room
    if (other.presence != ABSENT) & (ti.abs(other.elevation - me.elevation) < SAME_FLOOR_M):
        offset, velocity = (
            to_local(me.facing, other.position - me.position),
            to_local(me.facing, other.velocity),
        )
        soonest = clamp(-offset.dot(velocity) / (velocity.norm_sqr() + 1e-6), 0.0, TIME_GAP_S)
        if (offset + velocity * soonest).norm_sqr() < room**2:
            speed = -1.0
        elif offset.x > 0 and ti.abs(offset.y) < room:
            speed = positive(velocity.x + (offset.norm() - room) / TIME_GAP_S)
    return speed
