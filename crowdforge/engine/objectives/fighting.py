"""What makes a good soldier."""

import taichi as ti
from pydantic import Field

from crowdforge.engine.fighting.tables import FOE, UNDERFOOT
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, to_local
from crowdforge.engine.parts import Objective


class Sparring(Objective):
    """With a foe: being off a weapon's reach, turned from it, not circling, or pressing unevenly."""

    keeps = (*FOE, "press")
    circling: float = Field(0.5, ge=0, le=3)  # the fastest that it would like to, m/s
    worth: float = Field(2.0, ge=0, le=100)  # taken off the cost, or the cheapest fight would be none

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        sideways = to_local(me.way, me.velocity).y - self.circling * me.circling
        stance = 2 * capped(ti.abs(me.foe_gap)) + 4 * (1 - me.facing.dot(me.way)) + 3 * sideways**2
        return me.has_foe * (stance + 5 * me.press**2 - self.worth)


class Marching(Objective):
    """With no foe: the miss of its desired velocity, as a share of its pace, and being turned from it."""

    keeps = FOE

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        miss = (me.velocity / ti.max(me.pace, 0.8) - me.way * (me.throttle * capped(me.pace / 0.8))).norm()
        return (1 - me.has_foe) * (miss + me.throttle * (1 - me.facing.dot(me.way)))


class Trampling(Objective):
    """Up to 1 while it is on someone who has fallen."""

    keeps = UNDERFOOT

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return me.trampling
