"""Regions change an agent's brain, pace and goal. Its speed and heading carry over; its memory does not."""

import taichi as ti

from crowdforge.engine.draws import BRAIN_DRAW, REACTION_DRAW
from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import uniform
from crowdforge.engine.rules.legs import clock, pace_within
from crowdforge.engine.surface import in_area
from crowdforge.engine.tables import AGENT, NONE

# Wider than one step at a sprint, so an agent on the border swaps brains once.
REGION_MARGIN_M = 0.5
MASK_WORDS = list(range(AGENT["regions"].shape[0]))


@ti.func
def draw_brain(tables: Tables, me: Agent) -> None:
    """Companions draw alike."""
    share, draw = tables.groups[me.group].first_share, uniform(tables.shot[0].seed, me.party, BRAIN_DRAW)
    while draw >= tables.shares[share].up_to:
        share += 1
    me.own_brain = tables.shares[share].brain


@ti.func
def obey_regions(tables: Tables, me: Agent) -> None:
    group, count, now = tables.groups[me.group], tables.shot[0].regions, clock(tables, me)
    brain, speed, leg = me.own_brain, group.speed, NONE
    held, holding = me.regions, me.regions * 0
    for number in range(count):
        region = tables.regions[number]
        bit = ti.select(ti.Vector(MASK_WORDS) == number >> 5, 1 << (number & 31), 0)
        was_in = (held & bit).any()
        holds = tables.subjects[me.group * count + number] and region.start <= now and now < region.end
        if holds and not was_in and region.ripple + region.reaction > 0:
            own = region.reaction * uniform(tables.shot[0].seed, me.party, REACTION_DRAW - number)
            holds = now >= region.start + region.ripple * (me.position - region.source).norm() + own
        if holds and region.area != NONE:
            holds = in_area(
                tables, region.area, me.position, me.elevation, ti.select(was_in, REGION_MARGIN_M, 0.0)
            )
        if holds or (was_in and region.latch):
            holding |= bit
            brain = ti.select(region.brain == NONE, brain, region.brain)
            speed = ti.select(region.speed[0] == 0, speed, region.speed)
            leg = ti.select(region.leg == NONE, leg, region.leg)
    me.regions = holding
    me.pace = pace_within(me, speed)
    if leg != me.detour:
        me.detour = leg
        me.quarry = NONE
    if brain != me.brain:
        _swap_brain(tables, me, brain)


@ti.func
def _swap_brain(tables: Tables, me: Agent, brain: int) -> None:
    role = tables.roles[tables.worlds[me.world].cast + brain]
    me.brain = brain
    me.network = role.first_network + ti.min(int(me.deal * role.networks), role.networks - 1)
    me.thought = 0
    length = tables.run[0].row_length
    for k in range(length):
        tables.values[me.index * length + k] = 0.0
