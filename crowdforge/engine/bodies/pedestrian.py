"""A person on foot."""

import taichi as ti
from pydantic import Field
from taichi.math import vec2, vec3

from crowdforge.engine.kinds import Agent, Static
from crowdforge.engine.maths import capped, clamp, direction, least, to_local, to_world, turn_by
from crowdforge.engine.parts import Body

# Of its fastest turn.
SHUFFLE_TURN = 0.6


class Pedestrian(Body):
    """Driven by a force and a torque against damping, as in Widmer's thesis.

    Each damping is given as its time constant, and each strength as the speed at which damping balances
    it. The force is in proportion to the agent's pace, so one brain suits slow and fast walkers.
    """

    outputs = ("push", "sidestep", "turn")
    handed = ("sidestep", "turn")

    lag: float = Field(0.5, gt=0, le=60)  # s, along the heading
    grip: float = Field(0.12, gt=0, le=60)  # s, across it: feet don't skid
    turn_lag: float = Field(0.2, gt=0, le=60)  # s
    forward: float = Field(1.05, gt=0, le=3)  # shares of the pace
    reverse: float = Field(0.3, ge=0, le=3)
    sidestep: float = Field(0.4, ge=0, le=3)  # m/s
    turn: float = Field(2.5, gt=0, le=30)  # rad/s

    @property
    def agility(self) -> float:
        return max(3.0, 1.25 * self.forward / self.lag)

    def top_speed(self, pace: float) -> float:
        return max(self.forward, self.reverse) * pace + self.sidestep

    @ti.func
    def drive(self, me: Agent, outputs: Static, step: float) -> None:
        # One who is nearly on its mark walks gently, but can still turn to it.
        push, sidestep, turn = clamp(outputs, -1.0, 1.0) * vec3(
            me.throttle, me.throttle, capped(4 * me.throttle)
        )
        # In a shuffle the brain steers along the step, and the body only keeps its front to `look`.
        shuffles, along = me.look.norm_sqr() > 0, me.facing + 0.0
        look = to_local(direction(me.heading), me.look)
        turn = ti.select(
            shuffles, SHUFFLE_TURN * ti.select(look.x > 0, look.y, ti.select(look.y < 0, -1.0, 1.0)), turn
        )
        spin = me.spin + (turn * self.turn - me.spin) * capped(step / (self.turn_lag + step / 2))
        turn_by(me, spin, step)
        me.facing = ti.select(shuffles, along, me.facing)
        velocity = to_local(me.facing, me.velocity)
        balance = vec2(
            push * me.pace * ti.select(push > 0, self.forward, self.reverse), sidestep * self.sidestep
        )
        velocity += (balance - velocity) * least(step / (vec2(self.lag, self.grip) + step / 2), 1.0)
        me.velocity = to_world(me.facing, velocity)
