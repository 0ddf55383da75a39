"""Keeping station: an agent's mark moves with its leader. Its brain is told where, and does the steering."""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp, to_world
from crowdforge.engine.movers import pose_row
from crowdforge.engine.orders.drill import march
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import HUGE, NONE
from crowdforge.staging.starts import FASTEST
from crowdforge.staging.stations import FIRST_MOVER, OWN_FORMATION

# The leader's heading, smoothed, and the station's own velocity.
BEARINGS = ("course_x", "course_y", "station_vx", "station_vy")
# One who follows a route sense wants to close the gap to its station in this time.
CLOSING_S = 2.0
# It waits for a station that will come up from behind within this time, and does not turn back.
WAITING_S = 6.0
# Below the first speed it rests, and below the second it eases its throttle and not its pace.
RESTING_M_S, SLOWEST_M_S = 0.15, 0.4


@ti.func
def course(me: Agent) -> vec2:
    return vec2(me.course_x, me.course_y)


@ti.func
def station_velocity(me: Agent) -> vec2:
    return vec2(me.station_vx, me.station_vy)


@ti.func
def station_heading(me: Agent) -> vec2:
    """The way that the station moves, which in a turn is not the formation's. At rest, the formation's."""
    return (station_velocity(me) + course(me) * RESTING_M_S).normalized(1e-9)


@ti.func
def find_station(tables: Tables, me: Agent, leg: int, step: float, kit: Static) -> bool:
    """Move the mark. One who has a leg of its own to walk follows that while a wall hides its station."""
    if me.leader == OWN_FORMATION:
        march(tables, me, leg, step)
    found, position, velocity, facing = _leader(tables, me, step)
    if found:
        before = ti.select(course(me).norm_sqr() > 0, course(me), facing)
        ahead = ti.math.mix(before, facing, ti.min(step / kit.station_lag, 1)).normalized(1e-9)
        arm = to_world(ahead, me.station)
        moving = velocity + vec2(-arm.y, arm.x) * ahead.cross(facing) / kit.station_lag
        me.course_x, me.course_y, me.station_vx, me.station_vy = ahead.x, ahead.y, moving.x, moving.y
        me.mark = position + arm
        if leg != NONE:
            found = in_plain_view(tables, me, me.mark - me.position)
    return found


@ti.func
def _leader(tables: Tables, me: Agent, step: float) -> Any:
    """Whether it is in the shot, and its position, velocity and facing."""
    present, position, velocity, facing = False, vec2(0), vec2(0), vec2(0)
    if me.leader >= 0:
        leader = tables.agents[tables.row_of[me.leader]]
        # Its clock stops when it leaves or falls.
        present = (leader.entered != NONE) & (leader.tick == me.tick)
        position = leader.last_position + leader.last_velocity * step
        velocity, facing = leader.last_velocity, leader.facing
    elif me.leader == OWN_FORMATION:
        present, position, velocity, facing = True, me.middle, me.front_way * me.marching, me.front_way
    elif me.leader <= FIRST_MOVER:
        pose = tables.poses[pose_row(tables, me, FIRST_MOVER - me.leader)]
        present, position, velocity, facing = True, pose.position, pose.velocity, pose.facing
    return present, position, velocity, facing


@ti.func
def make_for_station(me: Agent) -> None:
    off, moving = me.mark - me.position, station_velocity(me)
    me.to_go = off.norm()
    me.pace = me.own_pace
    me.throttle = 1.0
    me.way = off
    me.turn_room = NONE
    if me.routed:
        wanted = moving + off / CLOSING_S
        if (wanted.dot(moving) < 0) & (off.norm() < WAITING_S * moving.norm()):
            wanted = vec2(0)
        speed = wanted.norm()
        me.way = ti.select(speed > RESTING_M_S, wanted / (speed + 1e-9), me.facing)
        me.pace = clamp(speed, SLOWEST_M_S, FASTEST * me.pace)
        me.throttle = clamp((speed - RESTING_M_S) / (SLOWEST_M_S - RESTING_M_S), 0.0, 1.0)
        me.turn_room = HUGE
