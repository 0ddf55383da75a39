"""What people do when they meet: pass on one hand, or stop and talk. These rules only keep count."""

from typing import Any

import numpy as np
import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.orders.itinerary import clock, spare_time
from crowdforge.engine.parts import Facts, Neighbour, Rule
from crowdforge.engine.search import nearest_agent
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import NONE

# Someone is abreast within this, fore or aft, and oncoming from this speed.
ABREAST_M, ONCOMING_M_S = 0.5, 0.2


class Passing(Rule):
    """Notes on which hand oncoming people go by. `hand` is above 0 for one who mostly keeps right."""

    pooled = 1
    keeps = ("hand", "same_hand")
    reach: float = Field(3.0, gt=0, le=20)

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        passes = (ti.abs(other.offset.x) < ABREAST_M) & (other.velocity.x < -ONCOMING_M_S)
        return ti.Vector([ti.select(passes, ti.select(other.offset.y > 0, 1.0, -1.0), 0.0)])

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.hand = me.hand + sums[0]

    def conclude(self, facts: Facts) -> Facts:
        usual = 1 if np.sign(facts["hand"]).sum() >= 0 else -1
        return {"same_hand": facts["hand"] * usual >= 0}

    def measures(self, facts: Facts) -> dict[str, float]:
        met = facts["hand"] != 0
        return {"same_hand": facts["same_hand"][met].sum() / max(met.sum(), 1), "met": met.mean()}


class Socialise(Rule):
    """Two who are still on their way talk while they stand near each other, with no wall between.

    `socialised` is the share of its spare time that an agent has talked: of the time that would be left at
    the end of the shot, had it walked straight to its goal.
    """

    keeps = ("socialised", "spare", "left_at", "left_from")
    shows = ("talking",)
    reach: float = Field(2.0, gt=0, le=20)
    speed: float = Field(0.4, gt=0, le=50)  # the most that counts as standing, m/s

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        # The other may be arriving in this very stage, on another thread; that counts from the next step.
        on_its_way = other.arrived == NONE or other.arrived == me.tick
        return on_its_way and other.last_velocity.norm() < self.speed

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        return in_plain_view(tables, me, offset)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if me.spare == 0:
            me.spare = ti.max(spare_time(tables, me), 1)
        other = NONE
        if me.arrived == NONE and me.velocity.norm() < self.speed:
            other, _ = nearest_agent(tables, me, self, self.reach)
        me.talking = other != NONE
        if other != NONE:
            me.socialised = me.socialised + step / me.spare
            me.left_at = clock(tables, me)
            me.left_from = me.to_go

    def measures(self, facts: Facts) -> dict[str, float]:
        """How the end of an agent's last talk goes with the distance that it still had to walk."""
        measures = {"socialised": facts["socialised"].mean()}
        far, time = (facts[name][facts["socialised"] > 0.1] for name in ("left_from", "left_at"))
        if len(far) > 2 and far.std() > 0 and time.std() > 0:
            measures["leaving_correlation"] = np.corrcoef(far, time)[0, 1]
            measures["earlier_per_metre"] = -np.polyfit(far, time, 1)[0]
        return measures
