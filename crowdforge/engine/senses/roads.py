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
# A walker comes to rest within the distance that it would cover in this time.
STOPPING_S = 0.4
# The risk is felt in full from this far short of a road. If it went on growing, people would balk too late.
DECIDING_M = 1.0
# A crowd only ever makes people late, so a second to spare behind a car is worth this many in front of one.
BEHIND_TIMES = 3.0
# Keeps rounding from finding a lane beyond itself.
SAME_LANE_M = 1e-3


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
            edge, width = _span(me, tables.lanes[number])
            if -width - CLEAR_M < edge < CLEAR_M:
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
    """How close a car would come if the agent walked on now, over all the lanes of the next road.

    The `risk` is 1 for a collision, and falls to 0 for a miss by `margin` seconds. It is felt more as the
    agent nears the road's `edge`, and not at all by one who is `in_road`, for whom it is too late to wait.
    """

    inputs = ("edge", "risk", "in_road")
    margin: float = Field(2.0, gt=0, le=60)  # s
    reach: float = Field(3.0, gt=DECIDING_M, le=100)

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        # One with a toe in a lane can still step back.
        toe, entered, in_lane = -me.radius, -HUGE, False
        for number in range(tables.shot[0].lanes):
            edge, width = _span(me, tables.lanes[number])
            if edge <= toe:
                entered, in_lane = ti.max(entered, edge), in_lane or edge + width + CLEAR_M > 0
        number, edge = _next_lane(tables, me, toe)
        in_road = in_lane or edge - entered < ADJOINING_M
        room = edge - me.velocity.dot(me.way) * STOPPING_S
        near = ti.select(in_road, 0.0, fade(positive(room - DECIDING_M), self.reach - DECIDING_M))
        miss, adjoins = HUGE, near > 0
        while adjoins:
            miss, last = ti.min(miss, _miss(tables, me, tables.lanes[number])), edge
            number, edge = _next_lane(tables, me, last)
            adjoins = edge - last < ADJOINING_M
        return ti.Vector([near, near * fade(positive(miss), self.margin), ti.select(in_road, 1.0, 0.0)])


@ti.func
def _span(me: Agent, lane: Record) -> vec2:
    """How far off the cars' path is, or HUGE if the agent is not beside it; and how wide that path is."""
    offset, half = to_local(lane.along, me.position - lane.start), lane.half_car.y + me.radius
    edge = ti.select(lane.along.cross(me.way) > 0, -offset.y, offset.y) - half
    return vec2(ti.select(0 <= offset.x <= lane.length and on_my_floor(me, lane), edge, HUGE), 2 * half)


@ti.func
def _next_lane(tables: Tables, me: Agent, beyond: float) -> Any:
    """The nearest lane whose edge is farther than that, and how far it is."""
    nearest, distance = NONE, HUGE
    for number in range(tables.shot[0].lanes):
        edge = _span(me, tables.lanes[number])[0]
        if beyond + SAME_LANE_M < edge < distance:
            nearest, distance = number, edge
    return nearest, distance


@ti.func
def _miss(tables: Tables, me: Agent, lane: Record) -> float:
    """The seconds by which the nearest car would miss one who walks on, negative for a collision."""
    edge, width = _span(me, lane)
    miss, pace = HUGE, ti.max(me.pace, 0.1)
    leaves = (edge + width) / pace + SETTING_OFF_S * (1 - capped(me.velocity.dot(me.way) / pace))
    for mover in range(lane.first_mover, lane.end_mover):
        comes, goes = _passing(tables, me, lane, mover)
        miss = ti.min(miss, ti.max(comes - leaves, (edge / pace - goes) * BEHIND_TIMES))
    return miss


@ti.func
def _passing(tables: Tables, me: Agent, lane: Record, mover: int) -> vec2:
    """The seconds until a car next comes abreast of the agent, and until it has gone by."""
    half = lane.half_car.x + me.radius + CLEAR_M
    behind = lane.along.dot(me.position - tables.poses[pose_row(tables, me, mover)].position)
    to_tail = (behind + half) % lane.length
    return vec2(to_tail - 2 * half, to_tail) / lane.speed
