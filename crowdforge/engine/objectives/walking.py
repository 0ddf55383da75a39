"""What makes a walk good: getting on, keeping clear, and moving calmly."""

from typing import Any

import taichi as ti
from pydantic import Field

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, fade, most, positive, squash, to_local
from crowdforge.engine.parts import Neighbour, Objective

# Walking at 1 m/s takes about this much more than standing, and it grows with the square of the speed.
WALKING_W_KG = 1.26
MUSCLE_EFFICIENCY = 0.25
# Below this speed the direction of travel means less and less, so a nudge from a neighbour costs little.
SHUFFLE_M_S = 0.2


class Pace(Objective):
    """The shortfall in speed along the route. Standing still costs 1."""

    share: float = Field(1.0, gt=0, le=3)  # of the agent's pace, for a temperament

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        shortfall = ti.abs(me.throttle - me.velocity.dot(me.way) / (me.pace * self.share))
        # The square makes one who is stuck dearer than several who are slowed.
        return (shortfall + shortfall**2) / 2


class Contact(Objective):
    """1 while touching anyone, and up to 3 when sunk deep."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return ti.select(me.squeeze > 0, 1 + 2 * squash(me.squeeze / me.radius * 2), 0.0)


class Collisions(Objective):
    """Counts an agent who touches another `rate` times a second, whatever the step."""

    rate: float = Field(30.0, gt=0, le=1000)

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return ti.select(me.squeeze > 0, self.rate, 0.0)


class Struck(Objective):
    """1 while touched by a mover."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return ti.select(me.struck > 0, 1.0, 0.0)


class Space(Objective):
    """Intrusion into personal space: 1 for each neighbour at a touch, 0 from `gap` on."""

    pooled = 1
    gap: float = Field(0.35, gt=0, le=500)  # between bodies, m

    @property
    def reach(self) -> float:
        return max(self.gap + 1.0, 2 * self.gap)

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        return ti.Vector([fade(positive(other.gap), self.gap) ** 2])

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return sums[0]


class TimeGap(Objective):
    """Speed, in m/s, beyond what leaves `seconds` to the person in front. It makes dense crowds slow."""

    pooled = 1
    reach: float = Field(2.5, ge=0.5, le=20)
    seconds: float = Field(1.0, gt=0, le=60)
    standing: float = Field(0.36, ge=0, le=10)  # between centres in a queue at rest, m
    width: float = Field(0.45, gt=0, le=10)  # from the lane's middle to its edge, m

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        allowed = positive(other.offset.x - self.standing) * (1 / self.seconds)
        in_lane = capped(positive(other.offset.x * 8)) * fade(other.offset.y**2, self.width**2)
        # Those who come the other way are to be passed, not followed.
        followed = fade(positive(-other.velocity.x), 0.5)
        return ti.Vector([in_lane * followed * positive(me.facing.dot(me.velocity) - allowed)])

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return sums[0]


class Smoothness(Objective):
    """Acceleration in m/s²: its square while gentle, and its size when harsh."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return ti.sqrt(1 + 2 * ((me.velocity - me.last_velocity) / step).norm_sqr()) - 1


class Effort(Objective):
    """The power of walking and of speeding up, in W/kg. Beside `pace`, it favours a slow and even walk."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        gained = (me.velocity.norm_sqr() - me.last_velocity.norm_sqr()) / 2
        return WALKING_W_KG * me.velocity.norm_sqr() + positive(gained) / (MUSCLE_EFFICIENCY * step)


class Turning(Objective):
    """The square of the rate of turn, in rad/s."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        return me.spin**2


class Sidestep(Objective):
    """The square of the speed sideways and backward, in m/s."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        velocity = to_local(me.facing, me.velocity)
        return velocity.y**2 + positive(-velocity.x) ** 2


class Facing(Objective):
    """Facing away from the direction of travel, at any speed: 1 for going sideways, and 2 for backward."""

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        speed = me.velocity.norm()
        return positive(speed - me.facing.dot(me.velocity)) / most(speed, SHUFFLE_M_S)
