"""What a boat sees of the land."""

import math
from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec3

from crowdforge.engine.bodies.boat import wanted_facing
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import direction, fade, squash, to_world
from crowdforge.engine.parts import Sense
from crowdforge.engine.surface import cast_ray

# Rays on each bow. They lie closer together toward the middle, where a far shore must not slip between them.
RAYS, FIRST_RAD, WIDENING_RAD = 4, math.radians(10), math.radians(5)
# A lead of one side over the other by this share of a ray reads as half. Were it much more, a boat that
# makes for the middle of an island would be told of neither side until too late.
DECISIVE = 0.1


class Shore(Sense):
    """Land in the lane along the wanted heading: how near, and which bow has more. And land close by."""

    inputs = ("blocked", "left", "close", "close_left")
    handed = ("left", "close_left")
    keeps = ("helm",)
    reach: float = Field(150.0, gt=0, le=1000)  # m
    berth: float = Field(30.0, gt=0, le=1000)  # from the lane's middle to its edge, m

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        facing, blocked, total = wanted_facing(me), 0.0, vec3(0)
        for ray in range(-RAYS, RAYS + 1):
            way = direction(ray * (FIRST_RAD + WIDENING_RAD / 2 * (ti.abs(ray) - 1)))
            far = cast_ray(tables, me, to_world(facing, way), self.reach)
            near, close, side = fade(far, self.reach), fade(far, 2 * self.berth) ** 2, ti.math.sign(way.y)
            blocked = ti.max(blocked, near * fade((far * way.y) ** 2, self.berth**2))
            total += vec3(near * side * way.x, close, close * side)
        return ti.Vector([blocked, blocked * squash(total.x / DECISIVE), squash(total.y), squash(total.z)])
