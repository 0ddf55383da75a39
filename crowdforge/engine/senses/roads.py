"""What an agent sees of the lanes that it has to cross."""

from typing import Any

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import capped, fade, positive, to_local
from crowdforge.engine.movers import on_my_floor, pose_row
from crowdforge.engine.parts import Sense
from crowdforge.engine.tables import HUGE, NONE

# A lane or a car is behind one who is this far clear of it.
CLEAR_M = 0.15
# One who sets off from standing is this much later than one who is already walking.
SETTING_OFF_S = 0.5
# Lanes that are closer than this, from middle to middle, have no room for a crowd between them.
ADJOINING_M = 4.5


class Road(Sense):
    """Whether the agent is in the cars' path and how soon one comes; and the same of the next two lanes.

    Lanes ahead, and their cars, are felt more as the agent nears them.
    """

    inputs = ("in_lane", "car", "edge", "next_car", "second_car")
    horizon: float = Field(4.0, gt=0, le=60)  # s
    reach: float = Field(5.0, gt=0, le=100)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        here, ahead, edges = NONE, ti.Vector([NONE, NONE]), vec2(self.reach)
        for number in range(tables.shot[0].lanes):
            lane = tables.lanes[number]
            offset, half = to_local(lane.along, me.position - lane.start), lane.half_car.y + me.radius
            edge = ti.select(lane.along.cross(me.way) > 0, -offset.y, offset.y) - half
            if 0 <= offset.x <= lane.length and on_my_floor(me, lane):
                if ti.abs(offset.y) < half + CLEAR_M:
                    here = number
                elif 0 < edge < edges[0]:
                    ahead, edges = ti.Vector([number, ahead[0]]), vec2(edge, edges[0])
                elif 0 < edge < edges[1]:
                    ahead[1], edges[1] = number, edge
        near = 1 - edges / self.reach
        cars = [self.car(tables, me, here), self.car(tables, me, ahead[0]), self.car(tables, me, ahead[1])]
        return ti.Vector(
            [ti.select(here == NONE, 0.0, 1.0), cars[0], near[0], cars[1] * near[0], cars[2] * near[1]]
        )

    @ti.func
    def car(self, tables: Tables, me: Agent, number: int) -> float:
        """1 while a car is passing, falling to 0 for one that is `horizon` seconds off."""
        soonest = HUGE
        if number != NONE:
            lane = tables.lanes[number]
            for mover in range(lane.first_mover, lane.end_mover):
                soonest = ti.min(soonest, _passing(tables, me, lane, mover)[0])
        return fade(positive(soonest), self.horizon)


class Gap(Sense):
    """How close a car would come if the agent walked on now, over the next lane and any that adjoins it.

    It is 1 for a collision, and falls to 0 for a miss by `margin` seconds. It is `kerb` for one who has yet
    to step into the road and `middle` for one who is in it, and is felt more as the agent nears the lane.
    """

    inputs = ("edge", "kerb", "middle", "in_lane")
    margin: float = Field(2.0, gt=0, le=60)  # s
    reach: float = Field(3.0, gt=0, le=100)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        ahead, edges = ti.Vector([NONE, NONE]), vec2(self.reach + ADJOINING_M)
        in_road, in_lane = 0.0, 0.0
        for number in range(tables.shot[0].lanes):
            lane = tables.lanes[number]
            offset, half = to_local(lane.along, me.position - lane.start), lane.half_car.y + me.radius
            edge = ti.select(lane.along.cross(me.way) > 0, -offset.y, offset.y) - half
            if 0 <= offset.x <= lane.length and on_my_floor(me, lane):
                # One with a toe in a lane can still step back.
                if edge < -me.radius:
                    in_road = ti.max(in_road, ti.select(edge > -ADJOINING_M, 1.0, 0.0))
                    in_lane = ti.max(in_lane, ti.select(edge > -2 * half - CLEAR_M, 1.0, 0.0))
                elif edge < edges[0]:
                    ahead, edges = ti.Vector([number, ahead[0]]), vec2(edge, edges[0])
                elif edge < edges[1]:
                    ahead[1], edges[1] = number, edge
        near, risk = fade(positive(edges[0]), self.reach), 0.0
        if near > 0:
            risk = self.risk(tables, me, ahead[0], edges[0])
            if edges[1] - edges[0] < ADJOINING_M:
                risk = ti.max(risk, self.risk(tables, me, ahead[1], edges[1]))
        at_kerb, between = near * (1 - in_road), near * in_road * (1 - in_lane)
        return ti.Vector([at_kerb, risk * at_kerb, risk * between, in_lane])

    @ti.func
    def risk(self, tables: Tables, me: Agent, number: int, edge: float) -> float:
        miss = HUGE
        if number != NONE:
            lane, pace = tables.lanes[number], ti.max(me.pace, 0.1)
            enters = edge / pace
            leaves = enters + 2 * (lane.half_car.y + me.radius) / pace
            leaves += SETTING_OFF_S * (1 - capped(me.velocity.dot(me.way) / pace))
            for mover in range(lane.first_mover, lane.end_mover):
                comes, goes = _passing(tables, me, lane, mover)
                miss = ti.min(miss, ti.max(comes - leaves, enters - goes))
        return fade(positive(miss), self.margin)


@ti.func
def _passing(tables: Tables, me: Agent, lane: Record, mover: int) -> vec2:
    """The seconds until a car next comes abreast of the agent, and until it has gone by."""
    half = lane.half_car.x + me.radius + CLEAR_M
    behind = lane.along.dot(me.position - tables.poses[pose_row(tables, me, mover)].position)
    to_tail = (behind + half) % lane.length
    return vec2(to_tail - 2 * half, to_tail) / lane.speed
