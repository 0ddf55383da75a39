"""A boat and its helmsman, after Penrod, Louis, Carr and Bryant."""

import math
from typing import Annotated, Any, Literal

import taichi as ti
from pydantic import Field, model_validator
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static
from crowdforge.engine.maths import clamp, direction, to_local, to_world, turn_by
from crowdforge.engine.parts import Body
from crowdforge.scene.values import AnyCase

HULLS = {
    "launch": {},
    "trawler": {"lag": 18.0, "drift": 3.5, "turn_lag": 3.0, "turning_radius": 45.0},
}
# The helmsman gives full rudder for this error in radians, and full throttle for this share of the top speed.
FULL_RUDDER, FULL_THROTTLE = 0.35, 0.25
# Astern, an engine gives this share of its thrust.
ASTERN = 0.4
# The propeller's wash over the rudder, as a share of the top speed. It lets a slow boat turn.
WASH = 0.25


@ti.func
def wanted_facing(me: Agent) -> vec2:
    """The heading that the helmsman has been given. For other bodies it is the true one."""
    return direction(me.heading + me.helm)


class Boat(Body):
    """The brain gives the helmsman a heading and a speed, and he works the rudder and throttle.

    The top speed is the agent's pace, at which drag, which grows with the square of speed, meets full thrust.
    """

    outputs = ("steer", "speed")
    handed = ("steer",)
    keeps = ("helm", "rudder", "thrust")  # the wanted heading less the true one; −1 to 1; −ASTERN to 1

    hull: Annotated[Literal["launch", "trawler"], AnyCase] = "launch"  # gives the defaults
    lag: float = Field(7.0, ge=1, le=600)  # s to the top speed at full thrust, were there no drag
    drift: float = Field(1.5, gt=0, le=600)  # s, for sideways motion to die away
    turn_lag: float = Field(1.2, gt=0, le=600)  # s
    turning_radius: float = Field(20.0, ge=1, le=10_000)  # at full rudder, m
    controls_lag: float = Field(0.5, gt=0, le=60)  # s, of the rudder and the engine
    steer: float = Field(36.0, gt=0, le=180)  # degrees a second by which the wanted heading can change

    @model_validator(mode="before")
    @classmethod
    def _of_its_hull(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {**HULLS.get(str(value.get("hull")).lower(), {}), **value}

    @property
    def agility(self) -> float:
        return 8.0

    @ti.func
    def drive(self, me: Agent, outputs: Static, step: float) -> None:
        steer, speed = clamp(outputs, -1.0, 1.0)
        helm = clamp(me.helm + steer * self.steer * (math.pi / 180) * step, -math.pi / 2, math.pi / 2)
        wanted, share = (speed + 1) / 2 * me.throttle, me.facing.dot(me.velocity) / me.pace
        # He eases the rudder for the turn that the boat will still make.
        rudder = clamp((helm - me.spin * (self.turn_lag + self.controls_lag)) / FULL_RUDDER, -1.0, 1.0)
        thrust = clamp(wanted**2 + (wanted - share) / FULL_THROTTLE, -ASTERN, 1.0)
        me.rudder = _approach(me.rudder, rudder, self.controls_lag, step)
        me.thrust = _approach(me.thrust, thrust, self.controls_lag, step)

        flow = me.pace * (ti.abs(share) + WASH * ti.max(me.thrust, 0))
        turn_by(me, _approach(me.spin, me.rudder * flow / self.turning_radius, self.turn_lag, step), step)
        me.helm = helm - me.spin * step
        # The hull has turned and its momentum has not, so it drifts outward.
        ahead, aside = to_local(me.facing, me.velocity)
        ahead += (me.thrust - share * ti.abs(share)) * me.pace / self.lag * step
        me.velocity = to_world(me.facing, vec2(ahead, _approach(aside, 0.0, self.drift, step)))


@ti.func
def _approach(value: float, target: float, lag: float, step: float) -> float:
    return value + (target - value) * ti.min(step / (lag + step / 2), 1)
