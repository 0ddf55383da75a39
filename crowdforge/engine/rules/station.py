"""How well followers keep station."""

import math

import numpy as np
import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp
from crowdforge.engine.orders.itinerary import clock
from crowdforge.engine.orders.station import BEARINGS, course, station_heading, station_velocity
from crowdforge.engine.parts import Facts, Rule
from crowdforge.staging.stations import NO_LEADER, OWN_FORMATION

# One who passes its station at more than this, relative to it, has not taken it yet.
JOINED_M_S = 1.0


class KeepStation(Rule):
    """Judges how well each follower kept to its mark. A scene with stations has this rule."""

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
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if course(me).norm_sqr() > 0 and me.leader != OWN_FORMATION and me.leader != NO_LEADER:
            moving = station_velocity(me)
            off = (me.mark - me.position).norm()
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
