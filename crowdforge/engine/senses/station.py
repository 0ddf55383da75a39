"""What a follower knows of its station."""

import math
from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.bodies.boat import wanted_facing
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp, squash, to_local, to_world
from crowdforge.engine.orders.station import BEARINGS, station_heading, station_velocity
from crowdforge.engine.parts import Sense

TRIANGLE = ((1.0, 0.0), (-0.5, math.sqrt(0.75)), (-0.5, -math.sqrt(0.75)))
# A rate of change reads as the change that this many seconds would bring.
FORESEEN_S = 4.0
# A difference in speed of this share of the agent's pace reads as a half.
SPEED_SCALE = 0.25


class Station(Sense):
    """Where the station is and how it moves, and how that has changed since the last decision.

    The changes let a boat, which answers its helm seconds late, begin a turn before it is out of place.
    """

    inputs = ("ahead", "left", "aim", "askew", "speed", "faster", "turning", "quickening")
    handed = ("left", "aim", "turning")
    keeps = (*BEARINGS, "helm", "seen_heading_x", "seen_heading_y", "seen_speed")
    scale: float = Field(100.0, gt=0, le=10_000)  # m from the station to the point to aim at

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        facing, off = wanted_facing(me), me.mark - me.position
        heading, speed = station_heading(me), station_velocity(me).norm()
        place = to_local(facing, off) * ti.rsqrt(off.norm_sqr() + self.scale**2)
        way = (off + heading * self.scale).normalized(1e-6)
        aim = to_local(facing, way)

        seen, unit = vec2(me.seen_heading_x, me.seen_heading_y), SPEED_SCALE * me.pace
        foresight = ti.select(seen.norm_sqr() > 0, FORESEEN_S / (me.period * tables.shot[0].step), 0.0)
        changes = squash(vec2(seen.cross(heading), (speed - me.seen_speed) / unit) * foresight)
        me.seen_heading_x, me.seen_heading_y, me.seen_speed = heading.x, heading.y, speed
        return ti.Vector(
            [
                place.x,
                place.y,
                clamp(ti.atan2(aim.y, aim.x), -1.0, 1.0),
                # By the true heading, since a boat at rest cannot turn until it is given some throttle.
                (1 - me.facing.dot(way)) / 2,
                2 * speed / me.pace - 1,
                squash((speed - me.velocity.norm()) / unit),
                changes.x,
                changes.y,
            ]
        )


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
