"""What a follower knows of its station."""

import math
from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.bodies.boat import wanted_facing
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import to_local, to_world
from crowdforge.engine.orders.station import BEARINGS, station_heading, station_velocity
from crowdforge.engine.parts import Sense

TRIANGLE = ((1.0, 0.0), (-0.5, math.sqrt(0.75)), (-0.5, -math.sqrt(0.75)))


class ThreePoints(Sense):
    """The ways to three points round the station: one ahead of it, and one on each quarter.

    They are seen from the heading that the agent wants, as in Penrod, Louis, Carr and Bryant's sensor.
    """

    inputs = ("bow_ahead", "bow_left", "port_ahead", "port_left", "starboard_ahead", "starboard_left")
    handed = ("bow_left", "port_left", "starboard_left")
    keeps = (*BEARINGS, "helm")
    radius: float = Field(100.0, gt=0, le=10_000)  # m

    def twins(self) -> list[int]:
        return [0, 1, 4, 5, 2, 3]

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        readings, facing = ti.Vector.zero(float, 6), wanted_facing(me)
        for k, corner in ti.static(enumerate(TRIANGLE)):
            point = me.mark + to_world(station_heading(me), vec2(corner) * self.radius)
            readings[2 * k], readings[2 * k + 1] = to_local(facing, (point - me.position).normalized(1e-6))
        return readings


class RelativeSpeed(Sense):
    """The station's velocity less the agent's, as a share of its pace."""

    inputs = ("ahead", "left")
    keeps = BEARINGS

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return to_local(me.facing, station_velocity(me) - me.velocity) / me.pace


class Helm(Sense):
    """How far the wanted heading is to the left of the true one, in radians."""

    inputs = ("left",)
    keeps = ("helm",)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([me.helm])
