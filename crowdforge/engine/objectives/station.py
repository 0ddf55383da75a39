"""What makes good station-keeping."""

from typing import Literal

import taichi as ti
from pydantic import Field

from crowdforge.engine.bodies.boat import wanted_facing
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.orders.station import BEARINGS, station_heading
from crowdforge.engine.parts import Objective


class Maintain(Objective):
    """Minus one of Penrod, Louis, Carr and Bryant's three fitness functions."""

    keeps = (*BEARINGS, "helm")
    function: Literal[1, 2, 3] = 3
    ahead: float = Field(100.0, gt=0, le=10_000)  # from the station to the point to aim at, m
    near_enough: float = Field(1.0, gt=0, le=10_000)  # m; the paper's fitness has no limit on the station

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        facing, off = wanted_facing(me), me.mark - me.position
        aim = facing.dot((off + station_heading(me) * self.ahead).normalized(1e-6))
        fitness = 1 + aim
        if ti.static(self.function == 2):
            fitness = ti.abs(aim)
        elif ti.static(self.function == 3):
            fitness *= 1 + facing.dot(station_heading(me))
        return -fitness * ti.rsqrt(ti.max(off.norm(), self.near_enough))
