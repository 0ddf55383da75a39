"""Rigid bodies with joints, by small steps of position-based dynamics. `tumbling` describes the arrays.

Falls are taken one at a time, on one thread. Each meets the recorded motion of those before it, and so
depends on no later one. Taichi reads the annotations, so this module cannot postpone them.
"""

from crowdforge.motion.ragdolls.layout import (
    AT,
    CENTRE,
    CLEAR,
    EXCESS,
    FACES,
    FAR,
    FIRST_FACE,
    FIRST_ROW,
    GOAL,
    GROUND,
    INNER,
    LIMIT,
    MASS,
    MIDDLE,
    NEAREST,
    NEAREST_GOES,
    ORIGIN,
    OUTER,
    RELAXED,
    ROWS,
    SPIN,
    STEPS,
    TURN,
    VELOCITY,
    WALL,
    Array,
    Four,
    FourBlock,
    FourTable,
    H,
    Plan,
    Vec,
    Whole,
    WholeTable,
    shove,
    spun,
    times,
    turned,
)

# isort: split
import taichi as ti

from crowdforge.motion.ragdolls.contacts import collide, meet, part, survey
from crowdforge.motion.ragdolls.falls import LONGEST_TICKS, TICKS_PER_S

GRAVITY = 9.81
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
    """Record these falls in `rows`, from the row `free` on. Balls after `flesh` are props'."""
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
                centre = now[body, AT].xyz + turned(now[body, TURN], balls[fall, ball].xyz)
                moved = ti.max(moved, (centre - touch[ball, CENTRE].xyz).norm())
                touch[ball, CENTRE] = Four(centre, balls[fall, ball].w)
            if still < STILL_TICKS:
                links[fall, ROWS] = tick + 1
            still = ti.select(tick > 0 and (moved < STILL_M or time > stirred + RESTLESS_S), still + 1, 0)
            is_disturbed, is_awaited = meet(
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
                survey(
                    ball, going, origin.xyz, links[fall, FIRST_FACE], links[fall, FACES], faces, listed, touch
                )
                own, room = touch[ball, CENTRE], touch[ball, NEAREST_GOES].w
                for slot in range(WALL + 1):
                    room = ti.min(room, touch[ball, slot].xyz.dot(own.xyz) - touch[ball, slot].w - own.w)
                spin = now[owners[fall, ball], SPIN].norm() * balls[fall, ball].xyz.norm() / TICKS_PER_S
                speed = going.norm() + spin + touch[ball, NEAREST_GOES].xyz.norm() / TICKS_PER_S
                touch[ball, CLEAR] = Four(STEPS * room / (2 * speed + 0.04) - 1)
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
                    part(now, balls, owners, fall, pairs[pair, 0], pairs[pair, 1])
                for ball in range(balls.shape[1]):
                    if touch[ball, CENTRE].w == 0 or touch[ball, CLEAR].x > step:
                        continue
                    body = owners[fall, ball]
                    most = ti.select(ball >= flesh and body < joints.shape[1], PROPPING_N * H * H, FAR)
                    collide(now, touch, body, ball, balls[fall, ball], step * H, most)
        row += links[fall, ROWS]


@ti.func
def _advance(now: Array, body: int, push: Plan, kept: float) -> None:
    now[body, VELOCITY] = (now[body, VELOCITY] + Four(push, -GRAVITY, 0) * H) * kept
    now[body, SPIN] *= kept * (1 - H)
    now[body, AT] += now[body, VELOCITY] * H
    now[body, TURN] = spun(now[body, TURN], now[body, SPIN].xyz * H).normalized()


@ti.func
def _join(now: Array, joints: Array, fall: int, body: int, slack: float, stiff: float) -> None:
    """Turn two bodies by their muscles and back within the joint's limits, and then close the joint."""
    inner, outer = joints[fall, body, INNER], joints[fall, body, OUTER]
    parent, back = int(inner.w), Four(-1, -1, -1, 1)
    frame = times(now[parent, TURN], joints[fall, body, MIDDLE])
    bent = times(frame * back, now[body, TURN])
    bent *= ti.select(bent.w < 0, -1, 1)
    limit = joints[fall, body, LIMIT].xyz + slack * joints[fall, body, EXCESS].xyz
    over = ti.max(-limit, ti.min(limit, bent.xyz)) - bent.xyz
    mobility = now[parent, MASS].y + now[body, MASS].y
    pull = ti.min((1 - stiff) * outer.w * H * H * mobility, 0.2)
    # Square to the limit. Any other way back would drive the joint along it.
    undoing = (bent.w * over + bent.xyz.cross(over)) / (1.001 - bent.xyz.dot(over.normalized(1e-12)) ** 2)
    twist = turned(frame, 2 * (undoing + pull * times(joints[fall, body, RELAXED], bent * back).xyz))
    slip = (now[parent, SPIN] - now[body, SPIN]).xyz * H
    braking = joints[fall, body, EXCESS].w + stiff * STICKING_RAD * outer.w * H / (slip.norm() + 1e-9)
    twist += slip * ti.min(braking * H * mobility, 1)
    impulse, mine, theirs = Vec(0), Vec(0), Vec(0)
    twist /= mobility
    for closing in range(2):
        if closing:
            mine, theirs = turned(now[body, TURN], outer.xyz), turned(now[parent, TURN], inner.xyz)
            gap = (now[parent, AT] - now[body, AT]).xyz + theirs - mine
            way = gap.normalized(1e-9)
            give = now[body, MASS].x + now[body, MASS].y * mine.cross(way).norm_sqr()
            give += now[parent, MASS].x + now[parent, MASS].y * theirs.cross(way).norm_sqr()
            impulse, twist = gap / give, Vec(0)
        shove(now, body, impulse, twist + mine.cross(impulse))
        shove(now, parent, -impulse, -twist - theirs.cross(impulse))
