"""Senses that pick things out: a cone of sight, hearing, and signs."""

import math
from typing import Annotated, Any, Literal

import taichi as ti
from pydantic import Field
from taichi.math import vec2, vec4

from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import to_local
from crowdforge.engine.parts import Sense
from crowdforge.engine.search import nearest_agent, nearest_item
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import NONE
from crowdforge.scene.values import AnyCase


class _Nearest(Sense):
    """The nearest of something: whether there is one, how near, and its direction. All are 0 for none."""

    inputs = ("found", "near", "ahead", "left")
    scale: float = Field(4.0, gt=0, le=1000)  # the distance that reads as half near, m

    @ti.func
    def told(self, me: Agent, found: int, way: vec2) -> Any:
        distance = way.norm() + 1e-6
        reading = vec4(1, self.scale / (self.scale + distance), to_local(me.facing, way) / distance)
        return reading * ti.select(found == NONE, 0.0, 1.0)


class Sight(_Nearest):
    """The nearest item or agent within a cone."""

    of: Annotated[Literal["items", "anyone", "friends", "foes"], AnyCase] = "anyone"
    reach: float = Field(10.0, gt=0, le=10_000)
    angle: float = Field(120, gt=0, le=360)  # degrees from edge to edge
    through_walls: bool = False

    @property
    def least_cosine(self) -> float:
        return math.cos(math.radians(self.angle / 2)) - 1e-4

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        foe = other.side != me.side
        return ti.select(foe, ti.static(self.of != "friends"), ti.static(self.of != "foes"))

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        seen = me.facing.dot(offset) >= self.least_cosine * offset.norm()
        if ti.static(not self.through_walls):
            if seen:
                seen = in_plain_view(tables, me, offset)
        return seen

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        found, way = NONE, vec2(0)
        if ti.static(self.of == "items"):
            found, way = nearest_item(tables, me, self, self.reach)
        else:
            found, way = nearest_agent(tables, me, self, self.reach)
        return self.told(me, found, way)


class Hearing(_Nearest):
    """The nearest agent who is calling, in any direction."""

    keeps = ("calling",)
    reach: float = Field(1000.0, gt=0, le=10_000)

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        return other.calling > 0

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        return True

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        found, way = nearest_agent(tables, me, self, self.reach)
        return self.told(me, found, way)


class Sign(Sense):
    """What a sign says while the agent is at it: 1 for left and −1 for right. Anywhere else it is 0."""

    inputs = ("left",)
    keeps = ("sign", "sign_tick")

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([ti.select(me.sign_tick == me.tick, me.sign, 0.0)])
