"""Regions change an agent's brain, pace and goal."""

import taichi as ti
from taichi.math import vec4

from crowdforge.engine.draws import REACTION_DRAW
from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.maths import clamp, to_local, uniform
from crowdforge.engine.orders.itinerary import clock
from crowdforge.engine.surface import touched_area
from crowdforge.engine.tables import AGENT, NONE

# Wider than one step at a sprint, so an agent on the border swaps brains once.
REGION_MARGIN_M = 0.5
MASK_WORDS = list(range(AGENT["regions"].shape[0]))


@ti.func
def pace_within(me: Agent, speed: vec4) -> float:
    return clamp(speed[0] + speed[1] * me.pace_score, speed[2], speed[3]) * me.pace_share


@ti.func
def is_in_force(tables: Tables, me: Agent, number: int) -> bool:
    """For the agent's group, and now."""
    count, now = tables.shot[0].regions, clock(tables, me)
    span = tables.spans[me.world * count + number]
    return (tables.subjects[me.group * count + number].applies != 0) & (span.start <= now) & (now < span.end)


@ti.func
def _rippled(me: Agent, region: Record) -> float:
    """The metres that a region's ripple runs to reach the agent."""
    metres = (me.position - region.source).norm()
    if region.circles:
        arm = region.source - region.around
        turned = to_local(arm, me.position - region.around)
        metres = arm.norm() * (ti.atan2(turned.y, turned.x) % (2 * ti.math.pi))
    return metres


@ti.func
def obey_regions(tables: Tables, me: Agent) -> None:
    count = tables.shot[0].regions
    me.pace = me.own_pace
    if count > 0:
        brain, leg, now = me.own_brain, NONE, clock(tables, me)
        held, holding = me.regions, ti.Vector.zero(int, ti.static(len(MASK_WORDS)))
        for number in range(count):
            region = tables.regions[number]
            bit = ti.select(ti.Vector(MASK_WORDS) == number >> 5, 1 << (number & 31), 0)
            was_in = (held & bit).any()
            holds = is_in_force(tables, me, number)
            if holds and not was_in and region.ripple + region.reaction > 0:
                own = region.reaction * uniform(me.world_seed, me.party, REACTION_DRAW - number)
                holds = (
                    now
                    >= tables.spans[me.world * count + number].start
                    + region.ripple * _rippled(me, region)
                    + own
                )
            if holds and region.area != NONE:
                margin = ti.select(was_in, REGION_MARGIN_M, 0.0)
                holds = touched_area(tables, region.area, me, margin)
            if holds or (was_in and region.latch):
                holding |= bit
                brain = ti.select(region.brain == NONE, brain, region.brain)
                own_leg = tables.subjects[me.group * count + number].leg
                leg = ti.select(own_leg == NONE, leg, own_leg)
                me.pace = ti.select(region.speed[0] == 0, me.pace, pace_within(me, region.speed))
        me.regions = holding
        if leg != me.region_leg:
            me.region_leg = leg
            me.region_leg_done = False
        if brain != me.next_brain:
            me.next_brain = brain
            me.routed = tables.brains[brain].routed
