"""Being hit, being caught, eating and starving."""

from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.items import takes_part
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.parts import Neighbour, Rule
from crowdforge.engine.search import nearest_agent
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import FALLEN, NONE

# Touches by movers that come sooner than this after another are the same hit.
ONE_HIT_S = 1.0


class Hits(Rule):
    """Counts each time that a mover touches an agent."""

    keeps = ("reeling",)
    events = ("hit",)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if me.struck > 0 and me.reeling <= 0:
            me.hit = me.hit + 1
        me.reeling = ti.select(me.struck > 0, ONE_HIT_S, me.reeling - step)


class Catch(Rule):
    """An agent falls when a foe comes within `reach`, with no wall between."""

    pooled = 1
    events = ("caught",)
    shows = ("dead",)
    reach: float = Field(0.8, gt=0, le=20)  # between centres

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        return ti.Vector([other.foe])

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if sums[0] > 0:
            foe, _ = nearest_agent(tables, me, self, self.reach)
            if foe != NONE:
                me.caught = 1.0
                fall(me)

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        return other.side != me.side

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        return in_plain_view(tables, me, offset)


class Collect(Rule):
    """All who were at an item when it was collected have a part in it. A scene with items has this rule."""

    keeps = ("energy",)
    events = ("collect",)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        count = tables.shot[0].items
        for number in range(count):
            item, supply = tables.items[me.world * count + number], tables.supplies[number]
            if item.fresh and takes_part(me, me.last_position, supply, item.was):
                me.collect = me.collect + 1
                me.energy = me.energy + supply.energy


class Hunger(Rule):
    """Energy is the seconds that an agent has left to live."""

    keeps = ("energy",)
    events = ("die",)
    shows = ("dead",)
    energy: float = Field(60.0, gt=0, le=1e6)  # at the start

    def initial(self) -> dict[str, float]:
        return {"energy": self.energy}

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.energy = me.energy - step
        if me.energy <= 0:
            me.die = 1.0
            fall(me)


@ti.func
def fall(me: Agent) -> None:
    """For a rule that shows `dead`."""
    me.presence = FALLEN
    me.velocity = vec2(0)
    me.dead = 1.0
