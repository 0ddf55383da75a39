"""What the ragdoll kernel's parts share: its step, its arrays, and turns."""

from typing import Any

from crowdforge.engine import device  # first, as it keeps Taichi quiet and off the network

# isort: split
import taichi as ti

from crowdforge.motion.ragdolls.falls import TICKS_PER_S

STEPS = 8  # in a tick
H = 1 / (TICKS_PER_S * STEPS)
FAR = 1e6

# Along the second axes of `falls`, `links`, `now`, `joints` and `faces`.
ORIGIN, GOAL = range(2)
FIRST_ROW, ROWS, FIRST_FACE, FACES, FIRST_OTHER, OTHERS = range(6)
AT, TURN, VELOCITY, SPIN, MASS = range(5)
INNER, OUTER, RELAXED, MIDDLE, LIMIT, EXCESS = range(6)
NORMAL, LOW, HIGH = range(3, 6)
SCENERY, FLOOR, STEEP = range(3)  # a normal's fourth number
# What a ball may touch in a tick: two planes, and the two nearest balls of others, with their velocities.
GROUND, WALL, NEAREST, NEXT, NEAREST_GOES, NEXT_GOES, CLEAR, CENTRE = range(8)  # `CLEAR` steps touch nothing

Plan: Any = ti.types.vector(2, ti.f32)
Flags: Any = ti.types.vector(2, ti.i32)
Vec: Any = ti.types.vector(3, ti.f32)
Four: Any = ti.types.vector(4, ti.f32)
FourTable: Any = ti.types.ndarray(Four, 2)
FourBlock: Any = ti.types.ndarray(Four, 3)
Whole: Any = ti.types.ndarray(ti.i32, 1)
WholeTable: Any = ti.types.ndarray(ti.i32, 2)
Array: Any = ti.template()


def start() -> None:
    device.start("cpu")


@ti.func
def shove(now: Array, body: int, impulse: Vec, torque: Vec) -> None:
    step, spin = Four(impulse * now[body, MASS].x, 0), torque * now[body, MASS].y
    now[body, AT] += step
    now[body, VELOCITY] += step / H
    now[body, TURN] = spun(now[body, TURN], spin)
    now[body, SPIN] += Four(spin / H, 0)


@ti.func
def turned(turn: Four, vector: Vec) -> Vec:
    axis = turn.xyz
    return vector + 2 * axis.cross(axis.cross(vector) + turn[3] * vector)


@ti.func
def times(second: Four, first: Four) -> Four:
    a, b = second.xyz, first.xyz
    return Four(second[3] * b + first[3] * a + a.cross(b), second[3] * first[3] - a.dot(b))


@ti.func
def spun(turn: Four, angle: Vec) -> Four:
    axis = turn.xyz
    return turn + 0.5 * Four(turn[3] * angle + angle.cross(axis), -angle.dot(axis))
