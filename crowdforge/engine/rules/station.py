"""Keeping station: an agent's mark moves with its leader. Its brain is told where, and does the steering."""

import math
from typing import Any

import numpy as np
import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp, to_world
from crowdforge.engine.movers import pose_row
from crowdforge.engine.parts import Facts, Rule
from crowdforge.engine.rules.legs import clock, own_pace
from crowdforge.engine.rules.wishes import ease_for_turn, is_routed
from crowdforge.engine.surface import in_plain_view
from crowdforge.engine.tables import HUGE, NONE
from crowdforge.staging.starts import FASTEST
from crowdforge.staging.stations import FIRST_MOVER

# The leader's heading, smoothed, and the station's own velocity.
BEARINGS = ("course_x", "course_y", "station_vx", "station_vy")
# One who follows a route sense wants to close the gap to its station in this time.
CLOSING_S = 2.0
# It waits for a station that will come up from behind within this time, and does not turn back.
WAITING_S = 6.0
# One who passes its station at more than this, relative to it, has not taken it yet.
JOINED_M_S = 1.0
# Below the first speed it rests, and below the second it eases its urge and not its pace.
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


class KeepStation(Rule):
    """Moves each follower's mark, and judges how well it kept to it. A scene with stations has this rule."""

    wishes = True
    keeps = (
        *BEARINGS,
        *("follows", "steady", "off_station", "heading_error", "speed_error", "judged_for"),
        *("took_station", "bumping"),
    )
    events = ("bump",)

    lag: float = Field(1.0, ge=0.2, le=600)  # s by which the formation turns after its leader
    last: float = Field(60.0, gt=0, le=86_400)  # the seconds at the end of the shot that are judged
    follows_within: float = Field(30.0, gt=0, le=10_000)  # m
    steady_within: float = Field(15.0, gt=0, le=10_000)  # m
    heading_within: float = Field(5.0, gt=0, le=180)  # degrees, root mean square
    speed_within: float = Field(0.3, gt=0, le=50)  # m/s, likewise

    @ti.func
    def wish(self, tables: Tables, me: Agent, step: float) -> None:
        present, position, velocity, facing = _leader(tables, me, step)
        if present and me.detour == NONE:
            before = ti.select(course(me).norm_sqr() > 0, course(me), facing)
            ahead = ti.math.mix(before, facing, ti.min(step / self.lag, 1)).normalized(1e-9)
            arm = to_world(ahead, me.station)
            moving = velocity + vec2(-arm.y, arm.x) * ahead.cross(facing) / self.lag
            me.course_x, me.course_y, me.station_vx, me.station_vy = ahead.x, ahead.y, moving.x, moving.y
            me.mark = position + arm
            # One who has orders of its own follows those while a wall hides its station.
            in_view = True
            if me.walking != NONE:
                in_view = in_plain_view(tables, me, me.mark - me.position)
            if in_view:
                _make_for_station(tables, me)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if course(me).norm_sqr() > 0:
            moving = station_velocity(me)
            off = (me.mark + moving * step - me.position).norm()
            if (off < self.steady_within) & ((me.velocity - moving).norm() < JOINED_M_S):
                me.took_station = 1.0
            if (me.squeeze > 0) & (me.bumping == 0) & (me.took_station > 0):
                me.bump = me.bump + 1
            me.bumping = me.squeeze > 0
            if clock(tables, me) > tables.shot[0].duration - self.last:
                self._judge(me, off, moving, step)

    @ti.func
    def _judge(self, me: Agent, off: float, moving: vec2, step: float) -> None:
        askew = ti.acos(clamp(me.facing.dot(station_heading(me)), -1.0, 1.0)) * (180 / math.pi)
        me.judged_for = me.judged_for + step
        share = step / me.judged_for
        me.off_station = ti.max(me.off_station, off)
        me.heading_error = ti.sqrt(ti.math.mix(me.heading_error**2, askew**2, share))
        me.speed_error = ti.sqrt(
            ti.math.mix(me.speed_error**2, (me.velocity.norm() - moving.norm()) ** 2, share)
        )
        me.follows = me.off_station <= self.follows_within
        me.steady = (
            (me.off_station <= self.steady_within)
            & (me.heading_error <= self.heading_within)
            & (me.speed_error <= self.speed_within)
        )

    def measures(self, facts: Facts) -> dict[str, float]:
        judged = facts["judged_for"] > 0
        if not judged.any():
            return {}
        errors = ("off_station", "heading_error", "speed_error")
        shares = {name: facts[name][judged].mean() for name in ("follows", "steady")}
        return shares | {name: np.median(facts[name][judged]) for name in errors}


@ti.func
def _leader(tables: Tables, me: Agent, step: float) -> Any:
    """Whether it is in the shot, and its position, velocity and facing."""
    present, position, velocity, facing = False, vec2(0), vec2(0), vec2(0)
    if me.leader >= 0:
        leader = tables.agents[me.leader]
        # Another thread may or may not have counted its tick yet. That stops when it leaves or falls.
        present = (leader.entered != NONE) & (leader.tick >= me.tick - 1)
        position = leader.last_position + leader.last_velocity * step
        velocity, facing = leader.last_velocity, leader.facing
    elif me.leader <= FIRST_MOVER:
        pose = tables.poses[pose_row(tables, me, FIRST_MOVER - me.leader)]
        present, position, velocity, facing = True, pose.position, pose.velocity, pose.facing
    return present, position, velocity, facing


@ti.func
def _make_for_station(tables: Tables, me: Agent) -> None:
    off, moving = me.mark - me.position, station_velocity(me)
    me.to_go = off.norm()
    me.pace = own_pace(tables, me)
    me.urge = 1.0
    me.way = off.normalized(1e-9)
    if is_routed(tables, me):
        wanted = moving + off / CLOSING_S
        if (wanted.dot(moving) < 0) & (off.norm() < WAITING_S * moving.norm()):
            wanted = vec2(0)
        speed = wanted.norm()
        me.way = ti.select(speed > RESTING_M_S, wanted / (speed + 1e-9), me.facing)
        me.pace = clamp(speed, SLOWEST_M_S, FASTEST * me.pace)
        me.urge = clamp((speed - RESTING_M_S) / (SLOWEST_M_S - RESTING_M_S), 0.0, 1.0)
        ease_for_turn(me, HUGE)
