"""Bodies that go where they point and never backward, after Wang, Gain and Nitschke."""

import taichi as ti
from pydantic import Field

from crowdforge.engine.kinds import Agent, Static
from crowdforge.engine.maths import positive, turn_by
from crowdforge.engine.parts import Body


class Driven(Body):
    """Driven by an acceleration and a torque. Its top speed is the agent's pace.

    Only the velocity along the heading carries over, so a wall or a bump scrubs off speed.
    """

    outputs = ("push", "turn")
    handed = ("turn",)

    acceleration: float = Field(10.0, gt=0, le=200)  # m/s²
    braking: float = Field(20.0, gt=0, le=200)
    grip: float = Field(25.0, gt=0, le=200)  # the most acceleration sideways
    turn: float = Field(3.0, gt=0, le=30)  # rad/s
    turn_lag: float = Field(0.1, gt=0, le=60)  # s
    turning_radius: float = Field(0.0, ge=0, le=1000)  # the tightest, m; 0 turns on the spot

    @property
    def agility(self) -> float:
        return max(self.acceleration, self.braking, self.grip)

    @ti.func
    def drive(self, me: Agent, outputs: Static, step: float) -> None:
        push, turn = ti.math.clamp(outputs, -1, 1)
        before = me.facing.dot(me.velocity)
        speed = before + push * ti.select(push > 0, self.acceleration, self.braking) * step
        speed = positive(ti.min(speed, ti.max(me.pace * me.throttle, before - self.braking * step)))
        sharpest = ti.min(self.turn * ti.min(4 * me.throttle, 1), self.grip / (speed + 1e-3))
        if ti.static(self.turning_radius > 0):
            sharpest = ti.min(sharpest, speed / self.turning_radius)
        turn_by(
            me, me.spin + (turn * sharpest - me.spin) * ti.min(step / (self.turn_lag + step / 2), 1), step
        )
        me.velocity = me.facing * speed


class Vehicle(Driven):
    """A racing car, which turns only as it rolls."""

    turning_radius: float = Field(4.0, ge=0, le=1000)


class Mouse(Driven):
    """Darts, stops dead and turns on the spot."""

    acceleration: float = Field(20.0, gt=0, le=200)
    braking: float = Field(40.0, gt=0, le=200)
    grip: float = Field(40.0, gt=0, le=200)
    turn: float = Field(4.0, gt=0, le=30)


class Robot(Driven):
    """A war robot on tracks."""

    acceleration: float = Field(6.0, gt=0, le=200)
    braking: float = Field(12.0, gt=0, le=200)
    grip: float = Field(12.0, gt=0, le=200)
    turn: float = Field(2.0, gt=0, le=30)
