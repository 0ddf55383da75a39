"""Kernels' view of the keyframed movers."""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.maths import to_local, to_world
from crowdforge.engine.tables import HUGE
from crowdforge.staging.movers import SAME_FLOOR_M


@ti.func
def pose_row(tables: Tables, me: Agent, mover: int) -> int:
    return pose_row_at(tables, tables.worlds[me.world], me.tick, mover)


@ti.func
def pose_row_at(tables: Tables, world: Record, tick: int, mover: int) -> int:
    shot = tables.shot[0]
    return (
        ti.min(tick + world.head_start * tables.movers[mover].repeats, shot.ticks - 1) * shot.movers + mover
    )


@ti.func
def velocity_at(mover: Record, pose: Record, point: vec2) -> vec2:
    arm = point - pose.position
    return pose.velocity + vec2(-arm.y, arm.x) * mover.spin


@ti.func
def on_my_floor(me: Agent, pose: Record) -> bool:
    return ti.abs(pose.elevation - me.elevation) < SAME_FLOOR_M


@ti.func
def outside(mover: Record, facing: vec2, offset: vec2) -> Any:
    """How far a point is outside a mover, negative within it, and the quickest way farther out."""
    local = to_local(facing, offset)
    beyond = ti.abs(local) - mover.half_size
    distance = beyond.max()
    normal = ti.select(beyond.x > beyond.y, vec2(1, 0), vec2(0, 1))
    if distance > 1e-6:
        distance = ti.max(beyond, 0).norm()
        normal = ti.max(beyond, 0) / distance
    return distance - mover.rounding, to_world(facing, ti.select(local < 0, -normal, normal))


@ti.func
def ray_to_mover(mover: Record, facing: vec2, offset: vec2, direction: vec2, radius: float) -> float:
    """How far a body at `offset` from a mover could go before it met the box around it; or HUGE."""
    start, way = to_local(facing, offset), to_local(facing, direction)
    half = mover.half_size + mover.rounding + radius
    per_metre = 1 / ti.select(ti.abs(way) < 1e-6, 1e-6, way)
    one, other = (half - start) * per_metre, (-half - start) * per_metre
    enters, leaves = ti.min(one, other).max(), ti.max(one, other).min()
    return ti.select(enters <= leaves and leaves > 0, ti.max(enters, 0), HUGE)
