"""What agents see of each other, and the one loop that pools it for every part.

Agents publish themselves into slots, and `grid.near` gives the runs of slots that lie near one.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.grid import near
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import least, most, take_lane, to_local
from crowdforge.engine.parts import Neighbour, Part
from crowdforge.engine.plugins import seen_by
from crowdforge.engine.proxies import assign, span_of
from crowdforge.engine.tables import HUGE
from crowdforge.staging.movers import SAME_FLOOR_M

# Neighbours that are listed at a time. A power of two.
LISTED = 64


@ti.func
def publish_motion(tables: Tables, me: Agent, first: int, lane: int) -> None:
    """Into the slot `first + lane`."""
    position, velocity = me.position + me.tuck, me.velocity
    tables.seen_x[first, lane] = position.x
    tables.seen_y[first, lane] = position.y
    tables.seen_vx[first, lane] = velocity.x
    tables.seen_vy[first, lane] = velocity.y


@ti.func
def ends_of(runs: Static, run: int) -> Any:
    """Not `runs[run, 0]`: on Vulkan, only one of a kernel's loops can index a local array by a variable."""
    first, end = 0, 0
    for k in ti.static(range(runs.n)):
        first, end = ti.select(run == k, runs[k, 0], first), ti.select(run == k, runs[k, 1], end)
    return first, end


@ti.func
def is_neighbour(tables: Tables, me: Agent, first: int, lane: int, end: int) -> bool:
    """Whether the slot `first + lane` is in its run, and holds someone else on the agent's floor."""
    level = ti.abs(tables.seen_z[first, lane] - me.elevation) < SAME_FLOOR_M
    return (lane < end - first) & (lane != me.slot - first) & level


@ti.func
def _published(tables: Tables, slot: int) -> Any:
    position, velocity = (
        vec2(tables.seen_x[slot], tables.seen_y[slot]),
        vec2(tables.seen_vx[slot], tables.seen_vy[slot]),
    )
    return position, velocity, tables.seen_z[slot], tables.seen_radius[slot], tables.seen_side[slot]


@ti.func
def _neighbour(me: Agent, position: vec2, motion: vec2, radius: float, side: float) -> Neighbour:
    facing = me.facing
    offset, velocity = to_local(facing, position - me.position), to_local(facing, motion)
    distance = ti.sqrt(offset.norm_sqr() + 1e-12)
    return Neighbour(
        offset=offset,
        bearing=offset * (1 / distance),
        velocity=velocity,
        approach=velocity - to_local(facing, me.velocity),
        distance=distance,
        gap=distance - me.radius - radius,
        foe=ti.select(side != me.side, 1.0, 0.0),
    )


class Pool:
    """Sums the `pool` of several parts over agents' neighbours, into the `sums` of their records."""

    _data_oriented = True

    def __init__(self, parts: Sequence[Part], kept: dict[str, str], lanes: int, gridded: bool) -> None:
        self.parts, self.kept, self.lanes, self.gridded = tuple(parts), kept, lanes, gridded
        self.starts = list(accumulate((part.pooled for part in parts), initial=0))
        self.width = self.starts[-1]
        self.pooling = [(p, part) for p, part in enumerate(parts) if part.pooled]
        self.greatest = [part.keeps_greatest for part in parts for _ in range(part.pooled)]

    @ti.func
    def gather(self, tables: Tables, task: int, chosen: int) -> None:
        """For at least those of a task's lanes whose bits are in `chosen`."""
        if ti.static(self.lanes == 1):
            self._gather_alone(tables, tables.agents[task])
        elif ti.static(self.gridded):
            waiting = chosen
            while waiting != 0:
                self._gather_nearby(tables, tables.agents[task, take_lane(waiting)])
        else:
            self._gather_world(tables, task)

    @ti.func
    def _gather_alone(self, tables: Tables, me: Agent) -> None:
        """For a thread that has one agent, and no lanes to fill."""
        sums, runs = ti.Vector.zero(float, self.width), near(tables, me.world, me.cell, self.gridded)
        for run in range(runs.n):
            slot, end = ends_of(runs, run)
            while slot < end:
                position, velocity, elevation, radius, side = _published(tables, slot)
                if (slot != me.slot) & (ti.abs(elevation - me.elevation) < SAME_FLOOR_M):
                    terms = self._terms(me, _neighbour(me, position, velocity, radius, side), True)
                    for k in ti.static(range(self.width)):
                        sums[k] = (
                            most(sums[k], terms[k]) if ti.static(self.greatest[k]) else sums[k] + terms[k]
                        )
                slot += 1
        assign(span_of(me, "sums", 0, self.width), sums)

    @ti.func
    def _gather_world(self, tables: Tables, task: int) -> None:
        """The lanes are the task's agents, who all look at one other at a time."""
        sums, world = (
            ti.Vector.zero(float, self.width * self.lanes),
            tables.worlds[tables.agents[task, 0].world],
        )
        slot, end = world.first_row + 0, world.first_row + world.agents
        while slot < end:
            position, velocity, elevation, radius, side = _published(tables, slot)
            if elevation < HUGE / 2:
                for lane in range(self.lanes):
                    me = tables.agents[task, lane]
                    there = (me.index != slot) & (ti.abs(elevation - me.elevation) < SAME_FLOOR_M)
                    terms = self._terms(me, _neighbour(me, position, velocity, radius, side), there)
                    for k in ti.static(range(self.width)):
                        at = k * self.lanes + lane
                        sums[at] = (
                            most(sums[at], terms[k]) if ti.static(self.greatest[k]) else sums[at] + terms[k]
                        )
            slot += 1
        for lane in range(self.lanes):
            own = ti.Vector([sums[k * self.lanes + lane] for k in ti.static(range(self.width))])
            assign(span_of(tables.agents[task, lane], "sums", 0, self.width), own)

    @ti.func
    def _gather_nearby(self, tables: Tables, me: Agent) -> None:
        """The lanes are the agent's neighbours. They are listed first, since half in the runs are too far."""
        # LLVM vectorises the greatest of whole numbers, but not of floats.
        sums, greatest = ti.Vector.zero(float, self.width), ti.Vector.zero(int, self.width)
        listed, runs, run = ti.Vector.zero(int, LISTED), near(tables, me.world, me.cell, True), 0
        here, reach_sq = me.position, tables.run[0].cell ** 2
        slot, end = ends_of(runs, 0)
        while run < runs.n:
            count = 0
            while run < runs.n and count < LISTED:
                stop = least(end, slot + LISTED - count)
                while slot < stop:
                    apart = vec2(tables.seen_x[slot], tables.seen_y[slot]) - here
                    listed[count] = slot
                    count += ti.select((apart.norm_sqr() < reach_sq) & (slot != me.slot), 1, 0)
                    slot += 1
                if slot == end:
                    run += 1
                    slot, end = ends_of(runs, run)
            first = 0
            while first < count:
                for lane in range(self.lanes):
                    position, velocity, elevation, radius, side = _published(
                        tables, listed[(first & (LISTED - 1)) + lane]
                    )
                    there = (lane < count - first) & (ti.abs(elevation - me.elevation) < SAME_FLOOR_M)
                    terms = self._terms(me, _neighbour(me, position, velocity, radius, side), there)
                    for k in ti.static(range(self.width)):
                        if ti.static(self.greatest[k]):
                            greatest[k] = ti.max(greatest[k], int(terms[k]))
                        else:
                            sums[k] += terms[k]
                first += self.lanes
        assign(span_of(me, "sums", 0, self.width), sums + greatest)

    @ti.func
    def _terms(self, me: Agent, other: Static, there: Static) -> Any:
        terms = ti.Vector.zero(float, self.width)
        for p, part in ti.static(self.pooling):
            counts = ti.select(there & (other.distance < part.reach), 1.0, 0.0)
            own = part.pool(seen_by(part, me, self.kept), other)
            for k, at in ti.static(enumerate(range(self.starts[p], self.starts[p + 1]))):
                terms[at] = counts * own[k]
        return terms

    @ti.func
    def share(self, me: Agent, p: Static) -> Any:
        """The sums of part number `p`; a lone zero for a part that pools nothing."""
        if ti.static(self.parts[p].pooled):
            return span_of(me, "sums", self.starts[p], self.starts[p + 1]) + 0.0
        else:
            return ti.Vector([0.0])
