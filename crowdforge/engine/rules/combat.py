"""Shooting, and what it does to those who are hit."""

import math

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.draws import AIM_DRAW
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import positive, uniform
from crowdforge.engine.parts import Rule
from crowdforge.engine.proxies import increment
from crowdforge.engine.rules.survival import fall
from crowdforge.engine.search import nearest_agent
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import NONE


class Shooting(Rule):
    """At each of its decisions, an agent with a loaded gun fires at the nearest foe in front of it.

    The target feels it in the next step, so two who fire at once can kill each other.
    """

    keeps = ("reloading",)
    events = aimed = ("shoot",)
    reach: float = Field(10.0, gt=0, le=10_000)
    angle: float = Field(30.0, gt=0, le=360)  # degrees from edge to edge
    reload: float = Field(0.5, ge=0, le=86_400)  # s
    damage: int = Field(25, ge=0, le=10_000)
    accuracy: float = Field(1.0, ge=0, le=1)  # the share of shots that hit

    @property
    def least_cosine(self) -> float:
        return math.cos(math.radians(self.angle / 2)) - 1e-4

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        return other.side != me.side

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        clear = me.facing.dot(offset) >= self.least_cosine * offset.norm()
        if clear:
            clear = in_plain_view(tables, me, offset)
        return clear

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.reloading = positive(me.reloading - step)
        if me.reloading < step / 2 and me.thought == 0:
            foe, _ = nearest_agent(tables, me, self, self.reach)
            if foe != NONE:
                me.aim = tables.agents[foe].number
                me.shoot = me.shoot + 1
                me.reloading = self.reload
                if uniform(me.world_seed, me.id, AIM_DRAW + me.tick) < self.accuracy:
                    increment(tables.agents[foe].harm, self.damage)


class Health(Rule):
    """Damage takes health away, and with none left an agent falls. Without this rule it feels nothing."""

    keeps = ("damage", "health")
    events = ("wound", "die")
    shows = ("dead",)
    health: int = Field(100, ge=1, le=1_000_000)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if me.harm_felt > me.damage:
            me.damage = me.harm_felt
            me.wound = me.wound + 1
        me.health = positive(self.health - me.damage)
        if me.health == 0:
            me.die = 1.0
            fall(me)
