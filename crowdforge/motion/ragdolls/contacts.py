"""A ragdoll's balls against the set, earlier bodies and one another."""

from crowdforge.motion.ragdolls.layout import (
    AT,
    CENTRE,
    FAR,
    FIRST_OTHER,
    FIRST_ROW,
    GOAL,
    GROUND,
    HIGH,
    LOW,
    MASS,
    NEAREST,
    NEAREST_GOES,
    NEXT,
    NEXT_GOES,
    NORMAL,
    ORIGIN,
    OTHERS,
    ROWS,
    SPIN,
    STEEP,
    TURN,
    VELOCITY,
    WALL,
    Array,
    Flags,
    Four,
    H,
    Vec,
    shove,
    turned,
)

# isort: split
import taichi as ti

from crowdforge.motion.ragdolls.falls import LONGEST_TICKS, TICKS_PER_S

FRICTION = 0.8
# What lies inside something comes out no faster than this, or it would be flung.
EMERGING_M_S = 0.7
# A ball rests on ground that is up to this far above its middle, as on the next step of a stair.
STEP_UP_M = 0.22
# The walkable floor ramps over stairs, so it counts only where no scenery lies this near under it.
RAMP_M = 0.3
# Another's ball that is further than this cannot be reached within a tick.
CLOSE_M = 0.15
# Balls leave out a body's corners, so two bodies keep this much further apart.
CLOTHES_M = 0.015
# Slower than this in a tick, another's ball wakes nobody.
STIRRING_M = 0.006


@ti.func
def meet(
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
    low, high = Vec(FAR), Vec(-FAR)
    for ball in range(touch.shape[0]):
        own = touch[ball, CENTRE]
        low, high = ti.min(low, own.xyz - own.w), ti.max(high, own.xyz + own.w)
        for slot in range(NEAREST, NEXT + 1):
            touch[ball, slot], touch[ball, slot + 2] = Four(0), Four(0, 0, 0, CLOSE_M)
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
                    + turned(rows[row + ahead, body, TURN], shape.xyz)
                )
                centre, going = ti.select(ahead, centre, at), ti.select(ahead, at - centre, going)
            stirs = going.norm() > STIRRING_M or left <= 0
            is_close = ti.max(low - centre, centre - high).max() < shape.w + CLOSE_M
            for ball in range(touch.shape[0] * int(shape.w > 0 and is_close)):
                gap = (touch[ball, CENTRE].xyz - centre).norm() - shape.w - CLOTHES_M - touch[ball, CENTRE].w
                is_disturbed |= int(gap < 0.02 and stirs)
                if gap < touch[ball, NEXT_GOES].w and left > 0:
                    slot = NEXT
                    if gap < touch[ball, NEAREST_GOES].w:
                        slot = NEAREST
                        touch[ball, NEXT], touch[ball, NEXT_GOES] = (
                            touch[ball, NEAREST],
                            touch[ball, NEAREST_GOES],
                        )
                    touch[ball, slot], touch[ball, slot + 2] = (
                        Four(centre, shape.w + CLOTHES_M),
                        Four(going * TICKS_PER_S, gap),
                    )
    return Flags(is_disturbed, is_awaited)


@ti.func
def survey(
    ball: int, going: Vec, origin: Vec, first: int, count: int, faces: Array, listed: Array, touch: Array
) -> None:
    """The ground under a ball and the wall nearest to it, as planes. By default the ground is level."""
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
def part(now: Array, balls: Array, owners: Array, fall: int, ball: int, other: int) -> None:
    """Move a limb out of its own body."""
    body, theirs = owners[fall, ball], owners[fall, other]
    apart = (now[body, AT] - now[theirs, AT]).xyz + turned(now[body, TURN], balls[fall, ball].xyz)
    apart -= turned(now[theirs, TURN], balls[fall, other].xyz)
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
def collide(now: Array, touch: Array, body: int, ball: int, shape: Four, since: float, most: float) -> None:
    """With others first, so that the ground has the last word."""
    arm = turned(now[body, TURN], shape.xyz)
    slots = ti.select(touch[ball, NEAREST].w > 0, NEXT, int(touch[ball, WALL].w > -FAR)) + 1
    for count in range(slots):
        slot = slots - 1 - count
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
            shove(now, body, change / give, arm.cross(change) / give)
