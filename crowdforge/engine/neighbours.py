"""What agents see of each other, and the one loop that pools it for every part.

Agents publish themselves into slots. A driver says which runs of slots lie near an agent.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import to_local
from crowdforge.engine.parts import Neighbour, Part
from crowdforge.engine.tables import HUGE, LOCKED, WALKING
from crowdforge.staging.movers import SAME_FLOOR_M

# Neighbours are taken in blocks of this many. LLVM vectorises no shorter fixed loop, and takes an open-ended
# one 32 at a time or else one by one, which is five times slower.
LANES = 16


@ti.func
def publish(tables: Tables, me: Agent, slot: int) -> None:
    tables.seen_x[slot] = me.position.x
    tables.seen_y[slot] = me.position.y
    tables.seen_z[slot] = ti.select(is_there(me), me.elevation, HUGE)
    tables.seen_vx[slot] = me.velocity.x
    tables.seen_vy[slot] = me.velocity.y
    tables.seen_radius[slot] = me.radius
    tables.seen_side[slot] = me.side


@ti.func
def is_there(me: Agent) -> bool:
    return (me.presence == WALKING) | (me.presence == LOCKED)


@ti.func
def _neighbour(tables: Tables, me: Agent, slot: int, j: int) -> Neighbour:
    apart = vec2(tables.seen_x[j], tables.seen_y[j]) - me.position
    apart.x += ti.select(j < slot, -1e-5, 1e-5)  # parts two agents who stand on one point
    offset = to_local(me.facing, apart)
    velocity = to_local(me.facing, vec2(tables.seen_vx[j], tables.seen_vy[j]))
    distance = ti.sqrt(apart.norm_sqr() + 1e-12)
    return Neighbour(
        offset=offset,
        bearing=offset * (1 / distance),
        velocity=velocity,
        approach=velocity - to_local(me.facing, me.velocity),
        distance=distance,
        gap=distance - me.radius - tables.seen_radius[j],
        foe=ti.select(tables.seen_side[j] != me.side, 1.0, 0.0),
    )


class Pool:
    """Sums the `pool` of several parts over an agent's neighbours, into one vector."""

    _data_oriented = True

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = tuple(parts)
        self.starts = list(accumulate((part.pooled for part in parts), initial=0))
        self.width = self.starts[-1]
        self.pooling = [(p, part) for p, part in enumerate(parts) if part.pooled]

    @ti.func
    def gather(self, tables: Tables, me: Agent, slot: int, runs: Static) -> Any:
        # LLVM vectorises the greatest of whole numbers, but not of floats.
        sums, greatest = ti.Vector.zero(float, self.width), ti.Vector.zero(int, self.width)
        for run in range(runs.n):
            # Not `runs[run, 0]`: Taichi's Vulkan back end fails on that in a kernel with two such loops.
            first, end = 0, 0
            for k in ti.static(range(runs.n)):
                first, end = ti.select(run == k, runs[k, 0], first), ti.select(run == k, runs[k, 1], end)
            for block in range((end - first + LANES - 1) // LANES):
                for lane in range(LANES):
                    j = first + block * LANES + lane
                    other = _neighbour(tables, me, slot, j)
                    there = (j < end) & (j != slot) & (ti.abs(tables.seen_z[j] - me.elevation) < SAME_FLOOR_M)
                    for p, part in ti.static(self.pooling):
                        counts = there & (other.distance < part.reach)
                        terms = part.pool(me, other)
                        for k, at in ti.static(enumerate(range(self.starts[p], self.starts[p + 1]))):
                            if ti.static(part.keeps_greatest):
                                greatest[at] = ti.max(greatest[at], ti.select(counts, terms[k], 0))
                            else:
                                sums[at] += ti.select(counts, 1.0, 0.0) * terms[k]
        return sums + greatest

    @ti.func
    def share(self, sums: Static, p: Static) -> Any:
        """The sums of part number `p`; a lone zero for a part that pools nothing."""
        if ti.static(self.parts[p].pooled):
            return ti.Vector([sums[self.starts[p] + k] for k in ti.static(range(self.parts[p].pooled))])
        else:
            return ti.Vector([0.0])
