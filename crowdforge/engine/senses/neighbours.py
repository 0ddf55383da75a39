"""What an agent feels of those around it. Each sense pools them into a few sums."""

import math
from typing import Annotated, Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, fade, positive, squash
from crowdforge.engine.parts import Neighbour, Sense

# Someone dead ahead is felt this far to the left. Else two who meet exactly head-on could never choose.
DEAD_AHEAD_M = 0.01

Reach = Annotated[float, Field(ge=0.5, le=1000)]


class Crowding(Sense):
    """How closely others press, and from where."""

    inputs = ("amount", "ahead", "left")
    pooled = 3
    reach: Reach = 1.3

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        weight = fade(other.distance, self.reach) ** 3
        return vec3(1, other.bearing) * weight

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return squash(sums * vec3(2, 4, 4))


class Headway(Sense):
    """Who stands in the lane ahead: how near, to which side, and how fast the gap closes."""

    inputs = ("blocked", "left", "closing")
    pooled = 3
    reach: Reach = 2.0
    width: float = Field(0.55, gt=0, le=1000)  # from the lane's middle to its edge, m

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        side = (other.offset.y + DEAD_AHEAD_M) * (1 / self.width)
        in_front = capped(positive(other.offset.x * 4))
        weight = in_front * fade(side * side, 1) * fade(other.distance, self.reach) ** 2
        return vec3(1, side, -other.approach.x) * weight

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return squash(sums * vec3(2, 4, 3))


class Leader(Sense):
    """How short the time gap is to the nearest in the lane ahead, and in the lanes that veer off it."""

    inputs = ("short", "left")
    pooled = 3
    reach: Reach = 2.0
    width: float = Field(0.45, gt=0, le=1000)  # from a lane's middle to its edge, m
    veer: float = Field(30.0, gt=0, le=90)  # degrees

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        cosine, sine = ti.static(math.cos(math.radians(self.veer)), math.sin(math.radians(self.veer)))
        x, y = other.offset.x, other.offset.y + DEAD_AHEAD_M
        along = vec3(x, cosine * x + sine * y, cosine * x - sine * y)
        across = vec3(y, cosine * y - sine * x, cosine * y + sine * x) * (1 / self.width)
        in_lane = clamp(1.5 * (1 - across**2), 0.0, 1.0) * clamp(along * 6, 0.0, 1.0)
        # The sum of high powers is nearly the greatest, and unlike that it vectorises.
        return (in_lane * fade(positive(other.gap), self.reach * 0.8)) ** 8

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        gaps = (1 - ti.sqrt(ti.sqrt(ti.sqrt(sums)))) * (self.reach * 0.8)
        short = clamp(1 - gaps / clamp(me.pace, 0.5, self.reach * 0.8), 0.0, 1.2)
        return vec2(short[0], short[1] - short[2])


class Threat(Sense):
    """Collisions that are coming if nobody changes course: how pressing, and on which side they will pass."""

    inputs = ("amount", "ahead", "left")
    pooled = 3
    reach: Reach = 3.0
    horizon: float = Field(2.5, gt=0, le=60)  # s
    berth: float = Field(0.75, gt=0, le=1000)  # a pass farther off than this, between centres, is no threat

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        closing = positive(-other.offset.dot(other.approach))
        time = closing / (other.approach.norm_sqr() + 0.05)
        miss = other.offset + other.approach * time + vec2(0, DEAD_AHEAD_M)
        weight = (
            capped(closing * 2)
            * fade(time, self.horizon)
            * fade(miss.norm_sqr(), self.berth**2) ** 2
            * capped(self.reach - other.distance)
        )
        return vec3(1, miss * ti.rsqrt(miss.norm_sqr() + 0.01)) * weight

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return squash(sums * 2)


class Oncoming(Sense):
    """People ahead who walk against the agent, and the side that they are on. It lets lanes form."""

    inputs = ("amount", "left")
    pooled = 2
    reach: Reach = 3.0

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        against = capped(positive(-other.velocity.x))
        weight = against * positive(other.bearing.x) * fade(other.distance, self.reach)
        return vec2(1, capped(positive(other.offset.y + 0.5)) * 2 - 1) * weight

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return squash(sums)


class Stream(Sense):
    """How far those around, going its way, keep or outdo the agent's pace. It lets the slow keep up."""

    inputs = ("quicker",)
    pooled = 2
    reach: Reach = 2.5

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        return vec2(1, other.velocity.x) * (
            fade(other.distance, self.reach) * capped(positive(3 * other.velocity.x))
        )

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        # A stream is several people, so one passer-by counts for little.
        return ti.Vector([squash(4 * positive(sums[1] / me.pace - 0.85 * sums[0]) / (sums[0] + 1))])


class Nearby(Sense):
    """How many others are within reach, and within a cone if one is given. `full` of them read as 1."""

    inputs = ("count",)
    pooled = 1
    reach: Reach = 3.0
    angle: float = Field(360, gt=0, le=360)  # degrees from edge to edge
    full: float = Field(5, gt=0, le=10_000)

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        return ti.Vector([ti.select(other.bearing.x >= ti.cos(self.angle * math.pi / 360) - 1e-4, 1.0, 0.0)])

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.min(sums / self.full, 2.0)
