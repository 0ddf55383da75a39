"""Rigid bodies with joints, by small steps of position-based dynamics. `tumbling` describes the arrays.

Falls are taken one at a time, on one thread. Each meets the recorded motion of those before it, and so
depends on no later one. Taichi reads the annotations, so this module cannot postpone them.
"""

from typing import Any

from crowdforge.engine import device  # first, as it keeps Taichi quiet and off the network

# isort: split
import taichi as ti

from crowdforge.motion.falls import LONGEST_TICKS, TICKS_PER_S

STEPS = 10  # in a tick
H = 1 / (TICKS_PER_S * STEPS)
GRAVITY, FRICTION = 9.81, 0.8
# What lies inside something comes out no faster than this, or it would be flung.
EMERGING_M_S = 0.7
# A ball rests on ground that is up to this far above its middle, as on the next step of a stair.
STEP_UP_M = 0.22
# The walkable floor ramps over stairs, so it counts only where no scenery lies this near under it.
RAMP_M = 0.3
# A joint that starts past its limit has this long to come back.
SLACKENING_S = 0.7
# A prop that stays in its hand turns the arm with this force, but is no crutch.
PROPPING_N = 25.0
# The whole body is pushed toward where the trace has it, by at most this, until it is so near.
STEERING_M_S2, NEAR_ENOUGH_M = 14.0, 0.2
# In this time after it should have landed, muscles let go, drag rises to this, and joints come to stick
# with their stiffness times this angle. Drag alone would leave limbs creeping.
STIFFENING_S, DRAG_PER_S, STICKING_RAD = 0.7, 4.0, 0.25
# A body sleeps once no ball has moved this far in each of so many ticks, or at the latest after this time.
STILL_M, STILL_TICKS, RESTLESS_S = 0.003, 3, 3.0
FAR = 1e6

# Along the second axes of `falls`, `links`, `now`, `joints` and `faces`.
ORIGIN, GOAL = range(2)
FIRST_ROW, ROWS, FIRST_FACE, FACES, FIRST_OTHER, OTHERS = range(6)
AT, TURN, VELOCITY, SPIN, MASS = range(5)
INNER, OUTER, RELAXED, MIDDLE, LIMIT, EXCESS = range(6)
NORMAL, LOW, HIGH = range(3, 6)
SCENERY, FLOOR, STEEP = range(3)  # a normal's fourth number
# What a ball may touch in a tick: two planes, and the two nearest balls of others, with their velocities.
GROUND, WALL, NEAREST, NEXT, NEAREST_GOES, NEXT_GOES, CENTRE = range(7)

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


@ti.kernel
def tumble(  # type: ignore[no-untyped-def]
    first: int,
    stop: int,
    free: int,
    falls: FourTable,
    links: WholeTable,
    starts: FourBlock,
    joints: FourBlock,
    balls: FourTable,
    owners: WholeTable,
    pairs: WholeTable,
    faces: FourTable,
    listed: Whole,
    rows: FourBlock,
    now: FourTable,
    touch: FourTable,
    flesh: int,
):
    """Record these falls in `rows`, from the row `free` on. The first `flesh` balls are not those of props."""
    row = free
    ti.loop_config(serialize=True)
    for fall in range(first, stop):
        origin, goal = falls[fall, ORIGIN], falls[fall, GOAL]
        for body, column in ti.ndrange(now.shape[0], MASS + 1):
            now[body, column] = starts[fall, body, column]
        links[fall, FIRST_ROW] = row
        still, stirred = 0, goal.z
        for tick in range(LONGEST_TICKS):
            time, moved = tick / TICKS_PER_S, 0.0
            for body, column in ti.ndrange(now.shape[0], 2):
                rows[row + tick, body, column] = now[body, column]
            for ball in range(balls.shape[1]):
                body = owners[fall, ball]
                centre = now[body, AT].xyz + _turned(now[body, TURN], balls[fall, ball].xyz)
                moved = ti.max(moved, (centre - touch[ball, CENTRE].xyz).norm())
                touch[ball, CENTRE] = Four(centre, balls[fall, ball].w)
            if still < STILL_TICKS:
                links[fall, ROWS] = tick + 1
            still = ti.select(tick > 0 and (moved < STILL_M or time > stirred + RESTLESS_S), still + 1, 0)
            is_disturbed, is_awaited = _meet(
                fall, time, falls, links, balls, owners, listed, rows, touch, flesh
            )
            if is_disturbed:
                still, stirred = 0, ti.max(stirred, time)
            if (still >= STILL_TICKS and not is_awaited) or origin.w + time > goal.w:
                break
            if still >= STILL_TICKS:
                continue
            for ball in range(balls.shape[1]):
                going = now[owners[fall, ball], VELOCITY].xyz / TICKS_PER_S
                _survey(
                    ball, going, origin.xyz, links[fall, FIRST_FACE], links[fall, FACES], faces, listed, touch
                )
            left = goal.xy - now[0, AT].xy
            left *= ti.max(1 - NEAR_ENOUGH_M / (left.norm() + 1e-6), 0)
            push = 7 * (left / ti.max(goal.z - time, 0.2) - now[0, VELOCITY].xy)
            push *= (
                ti.min(STEERING_M_S2 / (push.norm() + 1e-6), 1) * (time < goal.z + 0.4) * (left.norm() > 0)
            )
            # One that has sunk onto its knees is still falling.
            height = touch[0, GROUND].xyz.dot(now[0, AT].xyz) - touch[0, GROUND].w
            if height > 2.2 * touch[0, CENTRE].w and touch[0, NEAREST].w == 0 and time < RESTLESS_S:
                stirred = ti.max(stirred, time + 0.2)
            stiff = ti.min(ti.max((time - stirred) / STIFFENING_S, 0), 1)
            kept = 1 - H * (0.2 + DRAG_PER_S * stiff)
            for step in range(STEPS):
                for body in range(now.shape[0]):
                    _advance(now, body, push * (body < joints.shape[1]), kept)
                for body in range(1, joints.shape[1]):
                    _join(now, joints, fall, body, ti.max(1 - time / SLACKENING_S, 0), stiff)
                for pair in range(pairs.shape[0] * (step % 2)):
                    _part(now, balls, owners, fall, pairs[pair, 0], pairs[pair, 1])
                for ball in range(balls.shape[1]):
                    body = owners[fall, ball]
                    most = ti.select(ball >= flesh and body < joints.shape[1], PROPPING_N * H * H, FAR)
                    _collide(now, touch, body, ball, balls[fall, ball], step * H, most)
        row += links[fall, ROWS]


@ti.func
def _meet(
    fall: int,
    time: float,
    falls: Array,
    links: Array,
    balls: Array,
    owners: Array,
    listed: Array,
    rows: Array,
    touch: Array,
    flesh: int,
) -> Flags:
    """Find the nearest balls of earlier bodies. Say if one moves against this body, and if one yet may."""
    is_disturbed, is_awaited = 0, 0
    for ball, slot in ti.ndrange(touch.shape[0], (NEAREST, NEXT + 1)):
        touch[ball, slot], touch[ball, slot + 2] = Four(0), Four(0, 0, 0, 0.15)
    for place in range(links[fall, OTHERS]):
        other = listed[links[fall, FIRST_OTHER] + place]
        apart, last = falls[other, ORIGIN] - falls[fall, ORIGIN], links[other, ROWS] - 1
        tick = ti.min(int((time - apart.w) * TICKS_PER_S + 0.5), last)
        row, left = links[other, FIRST_ROW] + tick, falls[other, GOAL].w - falls[fall, ORIGIN].w - time
        is_near = (rows[row, 0, AT].xyz + apart.xyz - touch[0, CENTRE].xyz).norm() < 20 * touch[0, CENTRE].w
        is_awaited |= int(tick < last or (is_near and 0 < left < LONGEST_TICKS / TICKS_PER_S - time))
        for theirs in range(flesh * int(is_near and left > -1 / TICKS_PER_S)):
            body, shape = owners[other, theirs], balls[other, theirs]
            centre, going = Vec(0), Vec(0)
            for ahead in range(1 + int(tick < last)):
                at = (
                    apart.xyz
                    + rows[row + ahead, body, AT].xyz
                    + _turned(rows[row + ahead, body, TURN], shape.xyz)
                )
                centre, going = ti.select(ahead, centre, at), ti.select(ahead, at - centre, going)
            for ball in range(touch.shape[0] * int(shape.w > 0)):
                gap = (touch[ball, CENTRE].xyz - centre).norm() - shape.w - touch[ball, CENTRE].w
                is_disturbed |= int(gap < 0.02 and (going.norm() > 2 * STILL_M or left <= 0))
                if gap < touch[ball, NEXT_GOES].w and left > 0:
                    slot = NEXT
                    if gap < touch[ball, NEAREST_GOES].w:
                        slot = NEAREST
                        touch[ball, NEXT], touch[ball, NEXT_GOES] = (
                            touch[ball, NEAREST],
                            touch[ball, NEAREST_GOES],
                        )
                    touch[ball, slot], touch[ball, slot + 2] = (
                        Four(centre, shape.w),
                        Four(going * TICKS_PER_S, gap),
                    )
    return Flags(is_disturbed, is_awaited)


@ti.func
def _survey(
    ball: int, going: Vec, origin: Vec, first: int, count: int, faces: Array, listed: Array, touch: Array
) -> None:
    """The ground under a ball and the wall nearest to it, as planes. With no ground, the trace's height is."""
    centre = touch[ball, CENTRE].xyz + origin
    reach, best = touch[ball, CENTRE].w + going.norm() + 0.08, -FAR
    touch[ball, GROUND], touch[ball, WALL] = Four(0, 0, 1, 0), Four(0, 0, 1, -FAR)
    for place in range(first, first + count):
        face = listed[place]
        if ti.max(faces[face, LOW].xy - centre.xy, centre.xy - faces[face, HIGH].xy).max() > reach:
            continue
        normal, corner = faces[face, NORMAL], faces[face, 0].xyz
        above, is_steep = normal.xyz.dot(centre - corner), normal.w == STEEP
        # Straight down onto the ground, and square onto a wall.
        foot = centre - above * ti.select(is_steep, normal.xyz, Vec(0, 0, 1 / ti.max(normal.z, 0.1)))
        inside = 0.0
        for side in range(3):
            start = faces[face, side].xyz
            edge = faces[face, (side + 1) % 3].xyz - start
            inside = ti.min(inside, edge.cross(foot - start).dot(normal.xyz) / edge.norm())
        if inside > -0.005:
            plane = Four(normal.xyz, normal.xyz.dot(corner - origin))
            if not is_steep:
                if foot.z < centre.z + STEP_UP_M and foot.z - RAMP_M * normal.w > best:
                    touch[ball, GROUND], best = plane, foot.z - RAMP_M * normal.w
            elif ti.abs(above) < reach:
                was = touch[ball, WALL]
                if ti.abs(above) < was.xyz.dot(centre - origin) - was.w:
                    touch[ball, WALL] = plane * ti.select(above < 0, -1, 1)


@ti.func
def _advance(now: Array, body: int, push: Plan, kept: float) -> None:
    now[body, VELOCITY] = (now[body, VELOCITY] + Four(push, -GRAVITY, 0) * H) * kept
    now[body, SPIN] *= kept * (1 - H)
    now[body, AT] += now[body, VELOCITY] * H
    now[body, TURN] = _spun(now[body, TURN], now[body, SPIN].xyz * H).normalized()


@ti.func
def _join(now: Array, joints: Array, fall: int, body: int, slack: float, stiff: float) -> None:
    """Turn two bodies by their muscles and back within the joint's limits, and then close the joint."""
    inner, outer = joints[fall, body, INNER], joints[fall, body, OUTER]
    parent, back = int(inner.w), Four(-1, -1, -1, 1)
    frame = _times(now[parent, TURN], joints[fall, body, MIDDLE])
    bent = _times(frame * back, now[body, TURN])
    bent *= ti.select(bent.w < 0, -1, 1)
    limit = joints[fall, body, LIMIT].xyz + slack * joints[fall, body, EXCESS].xyz
    over = ti.max(-limit, ti.min(limit, bent.xyz)) - bent.xyz
    mobility = now[parent, MASS].y + now[body, MASS].y
    pull = ti.min((1 - stiff) * outer.w * H * H * mobility, 0.2)
    # Square to the limit. Any other way back would drive the joint along it.
    undoing = (bent.w * over + bent.xyz.cross(over)) / (1.001 - bent.xyz.dot(over.normalized(1e-12)) ** 2)
    twist = _turned(frame, 2 * (undoing + pull * _times(joints[fall, body, RELAXED], bent * back).xyz))
    slip = (now[parent, SPIN] - now[body, SPIN]).xyz * H
    braking = joints[fall, body, EXCESS].w + stiff * STICKING_RAD * outer.w * H / (slip.norm() + 1e-9)
    twist += slip * ti.min(braking * H * mobility, 1)
    impulse, mine, theirs = Vec(0), Vec(0), Vec(0)
    twist /= mobility
    for closing in range(2):
        if closing:
            mine, theirs = _turned(now[body, TURN], outer.xyz), _turned(now[parent, TURN], inner.xyz)
            gap = (now[parent, AT] - now[body, AT]).xyz + theirs - mine
            way = gap.normalized(1e-9)
            give = now[body, MASS].x + now[body, MASS].y * mine.cross(way).norm_sqr()
            give += now[parent, MASS].x + now[parent, MASS].y * theirs.cross(way).norm_sqr()
            impulse, twist = gap / give, Vec(0)
        _shove(now, body, impulse, twist + mine.cross(impulse))
        _shove(now, parent, -impulse, -twist - theirs.cross(impulse))


@ti.func
def _part(now: Array, balls: Array, owners: Array, fall: int, ball: int, other: int) -> None:
    """Move a limb out of its own body."""
    body, theirs = owners[fall, ball], owners[fall, other]
    apart = (now[body, AT] - now[theirs, AT]).xyz + _turned(now[body, TURN], balls[fall, ball].xyz)
    apart -= _turned(now[theirs, TURN], balls[fall, other].xyz)
    depth = balls[fall, ball].w + balls[fall, other].w - apart.norm()
    if depth > 0:
        impulse = (
            Four(apart.normalized(1e-9), 0) * ti.min(depth, 0.002) / (now[body, MASS].x + now[theirs, MASS].x)
        )
        now[body, AT] += impulse * now[body, MASS].x
        now[theirs, AT] -= impulse * now[theirs, MASS].x
        now[body, VELOCITY] += impulse * (0.3 / H * now[body, MASS].x)
        now[theirs, VELOCITY] -= impulse * (0.3 / H * now[theirs, MASS].x)


@ti.func
def _collide(now: Array, touch: Array, body: int, ball: int, shape: Four, since: float, most: float) -> None:
    """With others first, so that the ground has the last word."""
    arm = _turned(now[body, TURN], shape.xyz)
    for count in range((NEXT + 1) * int(shape.w > 0)):
        slot = NEXT - count
        found, centre, theirs = touch[ball, slot], now[body, AT].xyz + arm, Vec(0)
        normal, depth = found.xyz, shape.w + found.w - found.xyz.dot(centre)
        if slot >= NEAREST:
            if found.w == 0:
                continue
            theirs = touch[ball, slot + 2].xyz
            normal = centre - found.xyz - theirs * since
            depth = shape.w + found.w - normal.norm()
            # An earlier body cannot give way, so what is caught under it goes round onto its top.
            if touch[ball, GROUND].xyz.dot(centre) - touch[ball, GROUND].w < 3 * shape.w:
                normal.z = ti.abs(normal.z) + 0.02
            normal = normal.normalized(1e-9)
        if depth > 0:
            moving = (now[body, VELOCITY].xyz + now[body, SPIN].xyz.cross(arm) - theirs) * H
            closing = moving.dot(normal)
            depth = ti.min(depth, ti.max(EMERGING_M_S * H - closing, 0))
            slide = moving - closing * normal
            change = depth * normal - slide * ti.min(FRICTION * depth / (slide.norm() + 1e-9), 1)
            give = now[body, MASS].x + now[body, MASS].y * arm.cross(change.normalized(1e-12)).norm_sqr()
            give = ti.max(give, change.norm() / most)
            _shove(now, body, change / give, arm.cross(change) / give)


@ti.func
def _shove(now: Array, body: int, impulse: Vec, torque: Vec) -> None:
    step, spin = Four(impulse * now[body, MASS].x, 0), torque * now[body, MASS].y
    now[body, AT] += step
    now[body, VELOCITY] += step / H
    now[body, TURN] = _spun(now[body, TURN], spin)
    now[body, SPIN] += Four(spin / H, 0)


@ti.func
def _turned(turn: Four, vector: Vec) -> Vec:
    axis = turn.xyz
    return vector + 2 * axis.cross(axis.cross(vector) + turn[3] * vector)


@ti.func
def _times(second: Four, first: Four) -> Four:
    a, b = second.xyz, first.xyz
    return Four(second[3] * b + first[3] * a + a.cross(b), second[3] * first[3] - a.dot(b))


@ti.func
def _spun(turn: Four, angle: Vec) -> Four:
    axis = turn.xyz
    return turn + 0.5 * Four(turn[3] * angle + angle.cross(axis), -angle.dot(axis))
