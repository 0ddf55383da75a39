"""What an agent feels of the set and of what moves through it."""

from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, fade, squash, to_local, to_world
from crowdforge.engine.movers import on_my_floor, outside, pose_row, velocity_at
from crowdforge.engine.parts import Sense
from crowdforge.engine.surface import cast_ray


class Walls(Sense):
    """Where a wall is, when one is within arm's length."""

    inputs = ("ahead", "left")

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return to_local(me.facing, me.wall)


class Clearance(Sense):
    """How near a wall is, on whichever side."""

    inputs = ("lack",)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([me.wall.norm()])


class Corridor(Sense):
    """How closely walls run along both sides. People keep longer gaps there than in a mere gateway."""

    inputs = ("narrow",)
    reach: float = Field(3.5, gt=0, le=100)  # from wall to wall along a diagonal, m

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        # The longer of the two diagonals through the agent. In a gateway, one of them leads into the open.
        way, longest, chord = to_world(me.facing, vec2(ti.sqrt(0.5))), 0.0, 0.0
        for ray in range(4):
            if longest < self.reach:
                chord = ti.select(ray & 1, chord, 0.0) + cast_ray(tables, me, way, self.reach)
                longest = ti.max(longest, chord)
                way = ti.select(ray & 1, vec2(-way.y, way.x), -way)
        return ti.Vector([fade(longest, self.reach)])


class Traffic(Sense):
    """How near the agent is to ground that a mover covers or soon will, and the way out of it."""

    inputs = ("amount", "ahead", "left")
    horizon: float = Field(3.5, gt=0, le=60)  # s
    berth: float = Field(1.6, gt=0, le=20)  # m

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        total = vec3(0)
        for number in range(tables.shot[0].movers):
            mover, pose = tables.movers[number], tables.poses[pose_row(tables, me, number)]
            offset, velocity = me.position - pose.position, pose.velocity
            passing = clamp(offset.dot(velocity) / (velocity.norm_sqr() + 0.05), 0.0, self.horizon)
            offset -= velocity * passing
            if (offset.norm_sqr() < (mover.extent + self.berth) ** 2) & on_my_floor(me, pose):
                distance, way_out = outside(mover, pose.facing, offset)
                weight = capped(fade(distance, self.berth)) * fade(passing, 2 * self.horizon)
                total += vec3(1, to_local(me.facing, way_out)) * weight
        return squash(total * 2)


class Mover(Sense):
    """The nearest point of the nearest mover: how near, its direction, and its velocity."""

    inputs = ("near", "ahead", "left", "going_ahead", "going_left", "closing")
    handed = ("left", "going_left")
    reach: float = Field(8.0, gt=0, le=1000)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        gap, toward, velocity = self.reach, vec2(0), vec2(0)
        for number in range(tables.shot[0].movers):
            mover, pose = tables.movers[number], tables.poses[pose_row(tables, me, number)]
            distance, way_out = outside(mover, pose.facing, me.position - pose.position)
            if distance < gap and on_my_floor(me, pose):
                gap, toward = distance, -way_out
                velocity = velocity_at(mover, pose, me.position + toward * distance)
        near, way, going = (
            fade(gap, self.reach),
            to_local(me.facing, toward),
            squash(to_local(me.facing, velocity)),
        )
        return ti.Vector([1.0, way.x, way.y, going.x, going.y, squash(-velocity.dot(toward))]) * near
