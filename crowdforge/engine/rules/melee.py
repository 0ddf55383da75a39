"""Trading blows, and being knocked down."""

from typing import ClassVar

import taichi as ti
from pydantic import Field
from taichi.math import vec2

from crowdforge.engine import grid
from crowdforge.engine.draws import BLOW_DRAW, CIRCLING_DRAW
from crowdforge.engine.fighting.pairing import numbered
from crowdforge.engine.fighting.tables import FOE, KNOCK, UNDERFOOT
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import clamp, positive, uniform
from crowdforge.engine.movers import on_my_floor, outside, pose_row, velocity_at
from crowdforge.engine.neighbours import ends_of, is_neighbour
from crowdforge.engine.orders.itinerary import clock
from crowdforge.engine.orders.variation import drift
from crowdforge.engine.parts import Rule
from crowdforge.engine.proxies import increment
from crowdforge.engine.rules.survival import fall
from crowdforge.engine.surface import cast_ray, in_plain_view
from crowdforge.engine.tables import ALIVE, NONE
from crowdforge.scene.direction import Wait
from crowdforge.staging.movers import SAME_FLOOR_M

# A blow lands up to this far beyond the reach, and within 35° of the heading. A block needs one within 100°.
LUNGE_M, AIMED, SEEN = 0.25, 0.82, -0.17
# After a blow, neither is struck for the first of these, and the defender does not strike for the second.
RECOVERY_S, REELING_S = 0.6, 0.8
# The chance of a block is this much better for each metre that the defender stands higher.
HIGH_GROUND = 0.3
# It shows as fighting within this of its foe, and changes the way that it circles in about this long.
FIGHTING_M, CIRCLING_S = 2.2, 2.5
# The more vigorous of two wants to be up to this much nearer, and the other farther, so it yields.
DRIVING_M = 0.15
# What a blow, and the least of a blast, give to one who falls.
PUSH_M_S = 1.5
# A blast reaches round whatever is this near it.
SHELTER_M = 1.5


class Melee(Rule):
    """Those of different sides pair off, and trade blows. A scene with this has `health` and `falls` too."""

    keeps = (*FOE, *KNOCK, "press")
    events = ("blow", "block")
    aimed: ClassVar = ("blow",)
    shows = ("fighting",)
    reach: float = Field(1.25, ge=0.6, le=2.5)  # between centres
    sight: float = Field(30.0, ge=3, le=1000)  # within which those who have met the foe look for more
    most: int = Field(3, ge=1, le=3)  # on one
    interval: float = Field(2.0, ge=1, le=600)  # from one's blow to its next, s
    blocked: float = Field(0.5, ge=0, le=1)  # the share of blows from the front
    damage: int = Field(35, ge=0, le=10_000)
    floors: float = Field(0.1, ge=0, le=1)  # the share of wounds that knock down

    @ti.func
    def wants(self, tables: Tables, me: Agent, other: Record) -> bool:
        return other.side != me.side and other.presence == ALIVE

    @ti.func
    def admits(self, tables: Tables, me: Agent, offset: vec2) -> bool:
        return in_plain_view(tables, me, offset)

    @ti.func
    def await_blow(self, tables: Tables, me: Agent, gridded: Static) -> None:
        """Before the move. The defender picks the attacker, so no two blows meet on it."""
        if me.recovery == 0 and tables.opponents[me.number].holders > 0:
            runs = grid.near(tables, me.world, me.cell, gridded)
            for run in range(runs.n):
                slot, end = ends_of(runs, run)
                while slot < end:
                    offset = me.position - vec2(tables.seen_x[slot], tables.seen_y[slot])
                    if offset.norm() < self.reach + LUNGE_M and is_neighbour(tables, me, slot, 0, end):
                        other = tables.agents[tables.sorted[slot]]
                        ready = other.presence == ALIVE and other.foe == me.number and other.wind_up == 0
                        # Sides take alternate steps, so that nobody strikes and is struck in one.
                        ready = ready and (other.side < me.side) == (me.tick % 2 == 0)
                        if ready and other.facing.dot(offset) > AIMED * offset.norm():
                            me.struck_by = other.number
                    slot += 1

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        me.recovery = positive(me.recovery - step)
        me.has_foe, me.foe_gap, me.foe_closing, me.circling, me.fighting = 0.0, 0.0, 0.0, 0.0, 0.0
        if me.struck_by != NONE:
            self._take_blow(tables, me, numbered(tables, me.struck_by))
        if me.foe != NONE:
            foe = numbered(tables, me.foe)
            offset = foe.last_position - me.position
            me.has_foe, me.foe_gap, me.fighting = 1.0, offset.norm() - self.reach, offset.norm() < FIGHTING_M
            me.foe_gap += DRIVING_M * clamp(me.vigour - foe.vigour, -1.0, 1.0)
            me.foe_closing = (me.velocity - foe.last_velocity).dot(offset.normalized(1e-6))
            me.circling = drift(tables, me, me.id, CIRCLING_DRAW, CIRCLING_S)
            me.wind_up = positive(me.wind_up - step * me.fighting * 2**me.press)
        else:
            me.wind_up = ti.max(me.wind_up, REELING_S * (0.5 + me.deal))

    @ti.func
    def strike(self, tables: Tables, me: Agent) -> None:
        """After the move, before it can lose its foe."""
        if me.foe != NONE:
            if numbered(tables, me.foe).struck_by == me.number:
                me.blow, me.aim, me.recovery = me.blow + 1, me.foe, RECOVERY_S
                me.wind_up = self.interval * (
                    0.6 + 0.8 * uniform(me.world_seed, me.id, BLOW_DRAW + 3 * me.tick)
                )

    @ti.func
    def _take_blow(self, tables: Tables, me: Agent, attacker: Record) -> None:
        seed, draw = me.world_seed, BLOW_DRAW + 3 * me.tick
        way = me.last_position - attacker.last_position
        higher, way = clamp(me.incline.dot(way), -0.5, 0.5), way.normalized(1e-6)
        me.recovery, me.wind_up = RECOVERY_S, ti.max(me.wind_up, REELING_S)
        guards = me.facing.dot(-way) > SEEN and self.blocked > 0
        if guards and uniform(seed, me.id, draw + 1) < self.blocked + HIGH_GROUND * higher:
            me.block = me.block + 1
        else:
            increment(me.harm, self.damage)
            me.harm_felt += self.damage
            me.knock_x, me.knock_y = way.x * PUSH_M_S, way.y * PUSH_M_S
            me.floored = uniform(seed, me.id, draw + 2) < self.floors


class Falls(Rule):
    """Movers and blasts knock people down, and the fallen are in the way. Blasts and `melee` bring it."""

    keeps = (*KNOCK, *UNDERFOOT)
    events = ("thrown", "die")
    shows = ("down", "getting_up", "dead")
    floors: float = Field(2.5, gt=0, le=1000)  # a mover that strikes at this speed knocks down, m/s
    kills: float = Field(9.0, gt=0, le=1000)  # and at this, for good
    down: Wait = (2.0, 5.0)  # seconds on the ground

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        shot, now = tables.shot[0], clock(tables, me)
        for number in range(ti.select(me.struck > 0, shot.movers, 0)):
            mover, pose = tables.movers[number], tables.poses[pose_row(tables, me, number)]
            distance, away = outside(mover, pose.facing, me.position - pose.position)
            velocity = velocity_at(mover, pose, me.position)
            if distance < 2 * me.radius and on_my_floor(me, pose) and velocity.norm() >= self.floors:
                # It is thrown clear, to the side that it is on.
                across = vec2(-velocity.y, velocity.x) * ti.select(
                    velocity.cross(me.position - pose.position) > 0, 0.5, -0.5
                )
                if velocity.dot(away) > -0.1:
                    self._knock(me, 0.8 * velocity + across - me.last_velocity, velocity.norm() >= self.kills)
        for number in range(shot.regions):
            region, start = tables.regions[number], tables.spans[me.world * shot.regions + number].start
            if region.blast_radius > 0 and start < now - step / 2 and start >= now - 1.5 * step:
                offset = me.position - region.blast.xy
                distance, way = offset.norm(), (offset + 1e-3 * me.facing).normalized(1e-9)
                near = (
                    distance < region.blast_radius
                    and ti.abs(me.elevation - region.blast.z) < SAME_FLOOR_M + distance / 2
                )
                if near and tables.subjects[me.group * shot.regions + number].applies:
                    if me.anchored or cast_ray(tables, me, -way, distance) > distance - SHELTER_M:
                        me.thrown = me.thrown + 1
                        speed = ti.math.mix(region.blast_push, PUSH_M_S, distance / region.blast_radius)
                        self._knock(me, way * speed, distance < region.blast_kills)

    @ti.func
    def _knock(self, me: Agent, push: vec2, fatal: int) -> None:
        me.knock_x, me.knock_y, me.floored = push.x, push.y, 1.0
        if fatal:
            me.die = 1.0
            fall(me)
