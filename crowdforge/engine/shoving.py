"""Movers never give way. Those whom one strikes are moved out of it, and shove others aside in turn.

A shove runs through a crowd within the step, so one thread follows it, after all agents have moved.
"""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine import grid
from crowdforge.engine.contacts import CORE, LIMIT
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import positive, to_local, to_world
from crowdforge.engine.movers import on_my_floor, outside, pose_row, pose_row_at
from crowdforge.engine.neighbours import ends_of
from crowdforge.engine.proxies import increment
from crowdforge.engine.surface import step_to
from crowdforge.engine.tables import ALIVE, NONE

# A shove is given up after this many moves, and this many more for each who was struck. Those who are then
# still in something's way have no room.
MOVES, MOVES_EACH = 1000, 100
# One who is still this share of its radius inside a mover is not clear of it.
CLEAR = 0.25


@ti.func
def _penetration(tables: Tables, me: Agent, number: int) -> Any:
    """How deep the agent is in a mover, and the quickest way out that does not lead through it."""
    row = pose_row(tables, me, number)
    mover, pose = tables.movers[number], tables.poses[row]
    offset, depth, way_out = me.position - pose.position, 0.0, vec2(0)
    if _is_near(me, pose.position, mover.extent):
        if on_my_floor(me, pose):
            distance, way_out = outside(mover, pose.facing, offset)
            depth = me.radius - distance
            before = tables.poses[row - pose.continues * tables.shot[0].movers]
            was, now = (
                to_local(before.facing, me.last_position - before.position),
                to_local(pose.facing, offset),
            )
            beyond = ti.abs(was) - mover.half_size
            # The side that it came from, and the way along that side.
            entry = ti.select(beyond.x > beyond.y, vec2(1, 0), vec2(0, 1)) * ti.select(was < 0, -1.0, 1.0)
            along = vec2(entry.y, entry.x)
            along *= ti.select(now.dot(along) < 0, -1.0, 1.0)
            if now.dot(entry) < 0 and beyond.max() > 0:
                half = mover.half_size + mover.rounding
                crossing = ti.math.mix(was, now, was.dot(entry) / (was - now).dot(entry))
                if ti.abs(crossing.dot(along)) < half.dot(ti.abs(along)):
                    back = half.dot(ti.abs(entry)) - now.dot(entry)
                    aside = half.dot(ti.abs(along)) - now.dot(along)
                    depth = ti.min(back, aside) + me.radius
                    way_out = to_world(pose.facing, ti.select(back < aside, entry, along))
    return positive(depth), way_out


@ti.func
def lanes_near_movers(step: Static, tables: Tables, task: int) -> int:
    """A bit for each of a task's agents whom a mover may have struck. The others were not."""
    near, world = 0, tables.worlds[tables.agents[task, 0].world]
    for lane in range(step.lanes):
        tables.agents[task, lane].struck = 0.0
    for number in range(tables.shot[0].movers):
        position = tables.poses[pose_row_at(tables, world, world.tick + 1, number)].position
        extent = tables.movers[number].extent + 0.0
        for lane in range(step.lanes):
            me = tables.agents[task, lane]
            near |= ti.select(_is_near(me, position, extent) & (me.in_step != 0), 1 << lane, 0)
    return near


@ti.func
def _is_near(me: Agent, mover: vec2, extent: float) -> bool:
    return (me.position - mover).norm_sqr() < (
        extent + me.radius + ti.abs(me.position - me.last_position).sum()
    ) ** 2


@ti.func
def note_strikes(tables: Tables, me: Agent) -> None:
    struck, by = 0.0, NONE
    for number in range(tables.shot[0].movers):
        depth, _ = _penetration(tables, me, number)
        struck, by = struck + depth, ti.select(depth > 0, number, by)
    me.struck = struck
    if by != NONE:
        world = tables.worlds[me.world]
        me.shoved_by = by
        tables.shoving[world.first_row + increment(world.shoved)] = me.index


@ti.func
def shove(tables: Tables, world: Record, gridded: Static) -> None:
    """`shoving` is a ring, in which each agent stands at most once."""
    first, size, head, tail = world.first_row, world.agents, 0, world.shoved + 0
    _sort_by_number(tables, first, tail)
    budget = MOVES + MOVES_EACH * tail
    while head < tail:
        me = tables.agents[tables.shoving[first + head % size]]
        by = me.shoved_by + 0
        me.shoved_by = NONE
        head += 1
        if me.presence == ALIVE and head <= budget:
            stuck = _leave_movers(tables, me)
            runs = grid.near(tables, me.world, me.cell, gridded)
            for run in range(runs.n):
                slot, end = ends_of(runs, run)
                while slot < end:
                    other = tables.agents[tables.sorted[slot]]
                    if _make_room(tables, me, other):
                        tail = _enqueue(tables, other, by, first + tail % size, tail)
                    slot += 1
            if stuck:
                tail = _enqueue(tables, me, by, first + tail % size, tail)
            me.velocity = (me.position - me.last_position) / tables.shot[0].step
            me.wary = True
        elif me.presence == ALIVE and me.trapped == NONE:
            me.trapped = me.tick
            me.trapped_by = by
    world.shoved = 0


@ti.func
def _sort_by_number(tables: Tables, first: int, count: int) -> None:
    """Threads listed them in whatever order they came."""
    for k in range(first + 1, first + count):
        row, place = tables.shoving[k] + 0, k
        while place > first:
            if tables.agents[tables.shoving[place - 1]].number < tables.agents[row].number:
                break
            tables.shoving[place] = tables.shoving[place - 1]
            place -= 1
        tables.shoving[place] = row


@ti.func
def _enqueue(tables: Tables, agent: Agent, by: int, place: int, tail: int) -> int:
    fresh = agent.shoved_by == NONE
    if fresh:
        agent.shoved_by = by
        tables.shoving[place] = agent.index
    return tail + ti.select(fresh, 1, 0)


@ti.func
def _leave_movers(tables: Tables, me: Agent) -> bool:
    """Gives whether a wall, or another mover, may have kept it in."""
    stuck, pushes = False, 0
    for number in range(tables.shot[0].movers):
        depth, way_out = _penetration(tables, me, number)
        if depth > 0:
            before = me.position
            step_to(tables, me, way_out * depth)
            pushes += ti.select(depth > CLEAR * me.radius, 1, 0)
            stuck = stuck or depth - (me.position - before).dot(way_out) > CLEAR * me.radius
    return stuck or pushes > 1


@ti.func
def _make_room(tables: Tables, me: Agent, other: Agent) -> bool:
    """Push another out of the agent's core, if it is in it."""
    apart, both = other.position - me.position, me.radius + other.radius
    pushed = apart.norm_sqr() < (LIMIT * both) ** 2
    if pushed:
        pushed = other.presence == ALIVE and other.index != me.index and on_my_floor(me, other)
    if pushed:
        # A little askew, so that a file that is pressed end on buckles.
        way = (apart + vec2(-apart.y, apart.x) * 0.05 + 1e-5).normalized()
        step_to(tables, other, way * (CORE * both - apart.norm()))
    return pushed
