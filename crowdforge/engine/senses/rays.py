"""Rays, which tell how far the agent's body could go each way, and what would stop it."""

import math
from typing import Any, Self

import taichi as ti
from pydantic import Field, model_validator
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, positive, to_world
from crowdforge.engine.movers import on_my_floor, pose_row, ray_to_mover
from crowdforge.engine.parts import Neighbour, Sense
from crowdforge.engine.surface import cast_rays
from crowdforge.scene.source import Mistake

# An agent on a ray is pooled as twice its nearness in this many levels, plus one for a foe.
LEVELS = 2**16


class Rays(Sense):
    """For each ray, from right to left: 1 at a touch, falling to 0 at `reach`."""

    keeps_greatest = True
    count: int = Field(5, ge=1, le=32)
    angle: float = Field(120, gt=0, le=360)  # degrees from the first ray to the last
    reach: float = Field(5.0, gt=0, le=1000)
    movers: bool = False  # whether they stop a ray, as walls do
    agents: bool = False
    kinds: bool = False  # adds an input for each ray: 1 for a friend, −1 for a foe, else 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kinds and not self.agents:
            raise Mistake("tells friends from foes, so it needs  agents: true.", "kinds")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(
            f"{what}_{k + 1}" for what in ("ray", "kind")[: 1 + self.kinds] for k in range(self.count)
        )

    @property
    def pooled(self) -> int:  # type: ignore[override]
        return self.count * self.agents

    @property
    def directions(self) -> list[tuple[float, float]]:
        """As ahead and left. In a full circle, one points dead ahead, and the last dead astern or nearly."""
        spacing, middle = math.radians(self.angle / max(self.count - 1, 1)), (self.count - 1) / 2
        if spacing >= math.tau / self.count:
            spacing, middle = math.tau / self.count, (self.count - 1) // 2
        return [
            (math.cos((k - middle) * spacing), math.sin((k - middle) * spacing)) for k in range(self.count)
        ]

    def twins(self) -> list[int]:
        ways = self.directions
        twins = [min(range(self.count), key=lambda k: math.dist(ways[k], (x, -y))) for x, y in ways]
        return twins + [self.count + twin for twin in twins] * self.kinds

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        codes, both = ti.Vector.zero(int, self.count), other.distance - other.gap
        for k, way in ti.static(enumerate(self.directions)):
            along = other.offset.dot(vec2(way))
            inside = both**2 - other.offset.cross(vec2(way)) ** 2
            near = capped(1 - (along - ti.sqrt(positive(inside))) * (1 / self.reach))
            codes[k] = ti.select((along > 0) & (inside > 0), 2 * int(near * LEVELS) + int(other.foe), 0)
        return codes

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        ways = [to_world(me.facing, vec2(way)) for way in ti.static(self.directions)]
        xs, ys = ti.Vector([way.x for way in ti.static(ways)]), ti.Vector([way.y for way in ti.static(ways)])
        codes = ti.Vector.zero(int, self.count)
        if ti.static(self.agents):
            codes = ti.cast(sums, int)
        to_agent = self.reach * (1 - (codes >> 1) / LEVELS)
        far = cast_rays(tables, me, xs, ys, to_agent)
        for number in range(tables.shot[0].movers if self.movers else 0):
            mover, pose = tables.movers[number], tables.poses[pose_row(tables, me, number)]
            if on_my_floor(me, pose):
                offset = me.position - pose.position
                for k, way in ti.static(enumerate(ways)):
                    far[k] = ti.min(far[k], ray_to_mover(mover, pose.facing, offset, way, me.radius))
        kinds = ti.select((codes == 0) | (far < to_agent), 0.0, 1 - 2 * (codes & 1))
        readings = [1 - far / self.reach, kinds]
        return ti.Vector(
            [readings[k // self.count][k % self.count] for k in ti.static(range(len(self.inputs)))]
        )
