"""What an agent knows of itself and of its orders."""

from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2, vec3

from crowdforge.engine.draws import NOISE_DRAW
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, fade, squash, to_local, uniform
from crowdforge.engine.orders.itinerary import clock, spare_time
from crowdforge.engine.parts import Sense
from crowdforge.engine.tables import HUGE, NONE, REACH


class Route(Sense):
    """Which way the goal lies, along the route."""

    inputs = ("ahead", "left")

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return _turn_to(me, me.way)


class Target(Sense):
    """Which way the goal lies as the crow flies, and how near it is. It knows nothing of what is between."""

    inputs = ("ahead", "left", "near")
    scale: float = Field(4.0, gt=0, le=1000)  # the distance that reads as half near, m

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        way = me.mark - me.position
        if me.target != NONE:
            goal, best = tables.legs[me.target], HUGE
            for number in range(goal.first_area, goal.end_area):
                area = tables.areas[number]
                inset = ti.max(ti.min((area.high.xy - area.low.xy) / 2, 0.5), area.radius)
                offset = ti.math.clamp(me.position, area.low.xy + inset, area.high.xy - inset) - me.position
                if offset.norm() < best:
                    way, best = offset, offset.norm()
            # Those who chase or flee have no place to aim for.
            way = ti.select(goal.kind == REACH, way, me.way * me.to_go)
        distance = way.norm() + 1e-6
        return vec3(_turn_to(me, way / distance), self.scale / (self.scale + distance))


class Gate(Sense):
    """The goal as a line to cross, along its longer side: the way to each end, and how near its middle is."""

    inputs = ("right_ahead", "right_left", "left_ahead", "left_left", "near")
    handed = ("right_left", "left_left")
    scale: float = Field(20.0, gt=0, le=1000)  # the distance that reads as half near, m

    def twins(self) -> list[int]:
        return [2, 3, 0, 1, 4]

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        middle, half = me.mark - me.position, vec2(0)
        if me.target != NONE:
            goal, best = tables.legs[me.target], HUGE
            for number in range(goal.first_area, goal.end_area):
                area = tables.areas[number]
                offset, size = (area.low + area.high).xy / 2 - me.position, (area.high - area.low).xy / 2
                if offset.norm() < best:
                    middle, best = offset, offset.norm()
                    half = ti.select(size.x > size.y, vec2(size.x, 0), vec2(0, size.y))
        half = ti.select(middle.cross(half) < 0, -half, half)
        right, left = (middle - half).normalized(1e-6), (middle + half).normalized(1e-6)
        ends = ti.math.vec4(_turn_to(me, right), _turn_to(me, left))
        return ti.Vector([ends.x, ends.y, ends.z, ends.w, self.scale / (self.scale + middle.norm())])


@ti.func
def _turn_to(me: Agent, direction: vec2) -> vec2:
    way = to_local(me.facing, direction)
    # Held at its full value for a goal that is behind, which would otherwise read as no turn.
    return vec2(way.x, ti.select(way.x >= 0, way.y, ti.select(way.y >= 0, 1.0, -1.0)))


class Distance(Sense):
    """How long the rest of the route would take at the agent's own pace. `scale` seconds read as 1."""

    inputs = ("seconds",)
    scale: float = Field(30.0, gt=0, le=86_400)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([ti.min(me.to_go / me.own_pace / self.scale, 4.0)])


class Clock(Sense):
    """The time left until the shot ends. `scale` seconds read as 1."""

    inputs = ("seconds",)
    scale: float = Field(30.0, gt=0, le=86_400)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([ti.min((tables.shot[0].duration - clock(tables, me)) / self.scale, 4.0)])


class Slack(Sense):
    """The time that would be left at the end, if the agent set off now. `scale` seconds read as 0.5."""

    inputs = ("seconds",)
    scale: float = Field(15.0, gt=0, le=86_400)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([squash(spare_time(tables, me) / self.scale)])


class Urgency(Sense):
    """How pressing it is to set off, and the route's direction as strongly as that.

    It is 0 with `scale` seconds or more to spare, and 1 with none.
    """

    inputs = ("amount", "ahead", "left")
    scale: float = Field(20.0, gt=0, le=86_400)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        way = _turn_to(me, me.way)
        return ti.Vector([1.0, way.x, way.y]) * capped(fade(spare_time(tables, me), self.scale))


class Noise(Sense):
    """A random number of the agent's own, from −1 to 1, which changes every `hold` seconds."""

    inputs = ("value",)
    handed = ("value",)
    hold: float = Field(1.0, gt=0, le=86_400)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        shot = tables.shot[0]
        # Each agent's number changes at its own moments.
        turn = int(me.tick * shot.step / self.hold + me.deal)
        return ti.Vector([2 * uniform(me.world_seed, me.id, NOISE_DRAW + turn) - 1])


class Energy(Sense):
    """The seconds of life that `hunger` has left the agent. `scale` of them read as 1."""

    inputs = ("seconds",)
    keeps = ("energy",)
    scale: float = Field(60.0, gt=0, le=86_400)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([ti.min(me.energy / self.scale, 2.0)])


class Speed(Sense):
    """Own speed along the heading, as a share of the wanted pace."""

    inputs = ("share",)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([me.facing.dot(me.velocity) / me.pace])


class Haste(Sense):
    """How much quicker than `usual` the agent wants to go. In a stream, the quick must hold back the most."""

    inputs = ("amount",)
    usual: float = Field(1.34, gt=0, le=100)  # m/s

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return ti.Vector([clamp(2 * (1 - self.usual / me.pace), -1.0, 0.7)])


class Motion(Sense):
    """Own speed as a share of the wanted pace, and the rate of turn."""

    inputs = ("slowness", "drift", "spin")
    handed = ("drift", "spin")

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        velocity = to_local(me.facing, me.velocity) / me.pace
        return vec3(1 - velocity.x, velocity.y, me.spin / 3)
