"""Small functions that parts share."""

import math
from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Static
from crowdforge.engine.proxies import as_floats

# Taylor series, long enough for float32.
COSINE, SINE = (tuple((-1) ** k / math.factorial(2 * k + odd) for k in range(7)) for odd in (0, 1))
EXPONENTIAL = tuple(1 / math.factorial(k) for k in range(7))
LOG_2 = math.log(2)


@ti.func
def to_local(facing: vec2, vector: vec2) -> vec2:
    """A world vector as (ahead, left)."""
    return vec2(facing.dot(vector), facing.cross(vector))


@ti.func
def to_world(facing: vec2, local: vec2) -> vec2:
    return facing * local.x + vec2(-facing.y, facing.x) * local.y


@ti.func
def _series(x: Static, terms: Static) -> Any:
    total = x * 0
    for term in ti.static(terms[::-1]):
        total = total * x + term
    return total


@ti.func
def direction(angle: float) -> vec2:
    """Its cosine and sine. A call to the C library costs more in saved registers than these series do."""
    half = (angle - math.tau * ti.floor(angle * (1 / math.tau) + 0.5)) / 2
    square = half**2
    cosine, sine = _series(square, COSINE), half * _series(square, SINE)
    return vec2(cosine**2 - sine**2, 2 * sine * cosine)


@ti.func
def exp(values: Static) -> Any:
    """Of a vector, within ±80; likewise quicker than the library's."""
    whole = ti.floor(values * (1 / LOG_2) + 0.5)
    rest, bits = values - whole * LOG_2, (ti.cast(whole, ti.i32) + 127) << 23
    return _series(rest, EXPONENTIAL) * as_floats(bits)


@ti.func
def turn_by(me: Agent, spin: float, step: float) -> None:
    heading = me.heading + spin * step
    me.spin = spin
    me.heading = heading
    me.facing = direction(heading)


@ti.func
def squash(value: Static) -> Any:
    """Any number into (−1, 1), small ones nearly unchanged."""
    return value / (1 + ti.abs(value))


@ti.func
def positive(value: float) -> float:
    """max(value, 0) in one instruction; `ti.max` takes three, to treat NaN."""
    return ti.select(value > 0, value, 0.0)


@ti.func
def least(one: Static, other: Static) -> Any:
    return ti.select(one < other, one, other)


@ti.func
def most(one: Static, other: Static) -> Any:
    return ti.select(one > other, one, other)


@ti.func
def capped(value: float) -> float:
    return ti.select(value < 1, value, 1.0)


@ti.func
def clamp(value: Static, low: Static, high: Static) -> Any:
    return least(most(value, low), high)


@ti.func
def fade(value: float, limit: Static) -> float:
    """1 at 0, falling to 0 at `limit` and beyond."""
    return positive(1 - value * (1 / limit))


@ti.func
def take_lane(lanes: Static) -> int:
    """Clear the lowest of some lanes' bits, and give its number."""
    lowest = lanes & -lanes
    lanes ^= lowest
    return ti.math.popcnt(lowest - 1)


@ti.func
def _mix(bits: ti.u32) -> ti.u32:
    mixed = (bits ^ (bits >> 16)) * ti.u32(0x7FEB352D)
    mixed = (mixed ^ (mixed >> 15)) * ti.u32(0x846CA68B)
    return mixed ^ (mixed >> 16)


@ti.func
def uniform(seed: int, agent_id: int, draw: int) -> float:
    """A random number in [0, 1) that depends on these three alone, and so not on the threads."""
    bits = _mix(_mix(_mix(ti.u32(seed)) + ti.u32(agent_id)) + ti.u32(draw))
    return ti.cast(bits >> 8, ti.f32) / 2**24
