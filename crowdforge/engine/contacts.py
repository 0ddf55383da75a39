"""Bodies that overlap are pushed apart. It is the only thing besides a brain that moves an agent."""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import positive, to_world
from crowdforge.engine.movers import on_my_floor, outside, pose_row, velocity_at
from crowdforge.engine.parts import Neighbour, Part
from crowdforge.engine.surface import step_to

# Each of two bodies gives way by this share of their overlap in a step.
GIVE = 0.5
# Clothes and arms are this deep. Beyond it bodies are firmer, and give way by this share more.
SOFT_M, DEEP_GIVE = 0.03, 0.35
# A shove never makes anyone faster than this, or than they already were.
SHOVED_M_S = 1.5
# As long as the longest step.
FORESIGHT_S = 0.2


class Wariness(Part):
    """Whether anyone could be touched within `FORESIGHT_S`. If not, the search for contacts is skipped."""

    pooled = 1
    reach: float = 1e6
    agility: float  # of the nimblest body, m/s²

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        closing = positive(-other.bearing.dot(other.approach))
        return ti.Vector(
            [ti.select(other.gap < FORESIGHT_S * (closing + FORESIGHT_S * self.agility), 1.0, 0.0)]
        )


class Overlap(Part):
    """The summed depth of contacts, and the push out of them."""

    pooled = 3
    reach: float

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        depth = positive(-other.gap)
        return vec3(depth, -other.bearing * (GIVE * depth + DEEP_GIVE * positive(depth - SOFT_M)))


@ti.func
def separate(tables: Tables, me: Agent, overlap: Static, step: float) -> None:
    """`overlap` starts with the sums of `Overlap`."""
    push = vec2(0)
    me.squeeze = overlap[0]
    if overlap[0] > 0:
        walked = me.position - me.last_position
        move = walked + to_world(me.facing, vec2(overlap[1], overlap[2]))
        longest = ti.max(walked.norm(), SHOVED_M_S * step)
        push = move * ti.min(longest / (move.norm() + 1e-9), 1) - walked
    # Movers never give way.
    struck = 0.0
    for number in range(tables.shot[0].movers):
        mover, pose = tables.movers[number], tables.poses[pose_row(tables, me, number)]
        offset = me.position + push - pose.position
        if offset.norm_sqr() < (mover.extent + me.radius) ** 2 and on_my_floor(me, pose):
            distance, way_out = outside(mover, pose.facing, offset)
            depth, speed = positive(me.radius - distance), velocity_at(mover, pose, me.position).norm()
            struck += depth
            push += way_out * ti.min(depth, (SHOVED_M_S + speed) * step)
    me.struck = struck
    if overlap[0] + struck > 0:
        step_to(tables, me, push)
