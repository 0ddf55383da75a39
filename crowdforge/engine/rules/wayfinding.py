"""Places that tell people the way, carry them along it, or are the wrong way."""

from typing import Annotated, Literal

import taichi as ti
from pydantic import Field

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, to_local, turn_by
from crowdforge.engine.parts import Rule
from crowdforge.scene.values import AnyCase, Name

# The time constant with which a conveyor brings someone to its speed and heading, as a pedestrian's `lag`.
CONVEYOR_LAG_S = 0.5


class Signpost(Rule):
    """Says left or right to those in its area. The sense `sign` reads it, and only while they are there."""

    keeps = ("sign", "sign_tick")
    area: Name
    says: Annotated[Literal["left", "right"], AnyCase]

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.sign = ti.select(ti.static(self.says == "left"), 1.0, -1.0)
        me.sign_tick = me.tick


class Conveyor(Rule):
    """Takes those in its area along their route at one speed. Their brains think on, but do not steer."""

    keeps = ("conveyed",)  # the speed for the next step, or 0
    area: Name
    speed: float = Field(1.1, gt=0, le=5)  # m/s

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.conveyed = self.speed


@ti.func
def convey(me: Agent, step: float) -> None:
    """In place of the body's drive."""
    share, way = capped(step / (CONVEYOR_LAG_S + step / 2)), to_local(me.facing, me.way)
    turn_by(me, ti.atan2(way.y, way.x) * me.throttle * share / step, step)
    me.velocity += (me.way * (me.conveyed * me.throttle) - me.velocity) * share
    me.conveyed = 0.0


class Trespass(Rule):
    """Notes who has ever set foot in its area."""

    events = ("trespass",)
    area: Name

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.trespass = 1.0
