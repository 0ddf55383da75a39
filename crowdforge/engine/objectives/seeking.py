"""Costs that lead a brain toward a task's goal long before it first succeeds."""

import math
from typing import Annotated, Any, Literal

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import direction, fade, positive
from crowdforge.engine.parts import Neighbour, Objective
from crowdforge.engine.search import nearest_agent
from crowdforge.engine.surface import cast_ray
from crowdforge.engine.tables import NONE
from crowdforge.scene.values import AnyCase

# Rays that look for the nearest wall. They overstate the distance to a straight one by 15% at most.
FEELERS = 6


class Remoteness(Objective):
    """The metres still to walk, as a share of `scale`."""

    scale: float = Field(30.0, gt=0, le=10_000)

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return me.to_go / self.scale


class Closeness(Objective):
    """Up to 1 for each friend or foe within reach. A negative weight draws a brain toward them."""

    pooled = 1
    to: Annotated[Literal["anyone", "friends", "foes"], AnyCase] = "anyone"
    reach: float = Field(4.0, ge=0.5, le=50)

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        counts = ti.select(other.foe > 0, ti.static(self.to != "friends"), ti.static(self.to != "foes"))
        return ti.Vector([counts * fade(other.distance, self.reach)])

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return sums[0]


class Scraping(Objective):
    """Up to 1 against a wall, and 0 from about 0.3 m off it, or from `gap` if one is given."""

    gap: float | None = Field(None, gt=0, le=1000)  # from the body, m

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        cost = positive(2 * me.wall.norm() - 1)
        if ti.static(self.gap):
            nearest = self.gap
            for ray in range(FEELERS):
                nearest = cast_ray(tables, me, direction(me.heading + ray * (math.tau / FEELERS)), nearest)
            cost = fade(nearest, self.gap) ** 2
        return cost


class Pursuit(Objective):
    """The shortfall in speed toward the nearest foe. Standing still costs 1, and with no foe in reach, 0."""

    reach: float = Field(1000.0, gt=0, le=10_000)

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        return other.side != me.side

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        return True

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        found, way = nearest_agent(tables, me, self, self.reach)
        return ti.select(found == NONE, 0.0, 1 - me.velocity.dot(way) / (me.pace * way.norm() + 1e-6))
