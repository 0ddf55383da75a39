"""Bodies are solid. Contacts are the only thing besides a brain that moves an agent.

Arms and clothes give: an overlap there is pushed apart, softly. The core within does not. Two agents draw
the same line between their cores, from where each stood and where each is stepping, and neither crosses it.
Standing still crosses no line, so this holds in one pass, at any speed and in any crush.
"""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec4

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp, least, positive
from crowdforge.engine.neighbours import ends_of, is_neighbour
from crowdforge.engine.parts import Neighbour, Part
from crowdforge.engine.surface import slide

# Each of two bodies gives way by this share of their overlap in a step.
GIVE = 0.5
# Clothes are this deep. Beyond it bodies are firmer, and give way by this share more.
SOFT_M, DEEP_GIVE = 0.03, 0.35
# Shares of the radius. Bodies slide round each other's cores, and stop dead before they pass the limit.
# The room between lets a body that is wedged among several come free.
CORE, LIMIT = 0.83, 0.78
# Solid discs would arch across a door for good. So one who is wedged, and is behind nobody, turns its
# shoulders: between these two times it comes to spare this share of its radius.
WEDGED_S, SIDEWAYS_S, SPARED = 0.3, 1.5, 0.6
# It is wedged while it tries for at least this speed, and makes less than this share of it.
TRYING_M_S, WEDGED = 0.08, 0.4
# A shove never makes anyone faster than this, or than they already were.
SHOVED_M_S = 1.5
# As long as the longest step.
FORESIGHT_S = 0.2
# With more lines than this within a step, an agent goes no farther than the nearest of the rest.
MAX_LINES = 16
# Times that a move is fitted to the lines in turn, before each of this many tries along the walls.
SWEEPS, TRIES = 3, 3


class Wariness(Part):
    """Whether anyone could be touched within `FORESIGHT_S`. If not, the search for contacts is skipped."""

    pooled = 1
    reach: float = 1e6
    agility: float  # of the nimblest body, m/s²

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        # Each one's own approach, since one who is moving away may be stopped dead.
        mine = positive(other.bearing.dot(other.velocity - other.approach))
        closing = mine + positive(-other.bearing.dot(other.velocity))
        near = other.gap < FORESIGHT_S * (closing + FORESIGHT_S * self.agility)
        return ti.Vector([ti.select(near, 1.0, 0.0)])


@ti.func
def _motion(tables: Tables, me: Agent, first: int, lane: int) -> Any:
    """From the agent to a neighbour as the step began, that neighbour's move, and their summed radii."""
    stood = vec2(tables.seen_x[first, lane], tables.seen_y[first, lane])
    move = vec2(tables.moved_x[first, lane], tables.moved_y[first, lane]) - stood
    radius = tables.seen_radius[first, lane]
    # Others still leave one who is sideways its whole radius, or they would only close up on it.
    turned = clamp((me.wedged - WEDGED_S) / (SIDEWAYS_S - WEDGED_S), 0.0, 1.0)
    return stood - me.last_position, move, me.radius + radius - turned * SPARED * least(me.radius, radius)


@ti.func
def may_touch(tables: Tables, me: Agent, runs: Static, lanes: Static) -> bool:
    """A quick test, which errs toward yes: whether the move ends in an overlap, or crosses a line."""
    found, walked = 0, me.position - me.last_position
    for run in range(runs.n):
        first, end = ends_of(runs, run)
        while first < end:
            for lane in range(lanes):
                apart, theirs, both = _motion(tables, me, first, lane)
                closing = positive(walked.dot(apart)) + positive(-theirs.dot(apart))
                overlaps = (apart + theirs - walked).norm_sqr() < both**2
                crosses = 2 * closing > apart.norm_sqr() - (CORE * both) ** 2
                found |= ti.select(is_neighbour(tables, me, first, lane, end) & (overlaps | crosses), 1, 0)
            first += lanes
    return found != 0


@ti.func
def _line(apart: vec2, mine: vec2, theirs: vec2, both: float) -> vec4:
    """The line's normal, how far the agent should go that way at most, and how far it may."""
    core, normal = CORE * both, apart.normalized()
    if positive(mine.dot(normal)) + positive(-theirs.dot(normal)) > apart.norm() - core:
        # Square to where they meet, or pass nearest. So two who would pass cleanly are not hindered.
        relative = mine - theirs
        speed_sq, closing = relative.norm_sqr() + 1e-12, apart.dot(relative)
        within = ti.sqrt(positive(closing**2 - speed_sq * (apart.norm_sqr() - core**2)))
        normal = (apart - relative * clamp((closing - within) / speed_sq, 0.0, 1.0)).normalized(1e-9)
    own, other, gap = positive(mine.dot(normal)), positive(-theirs.dot(normal)), apart.dot(normal) - core
    spare = gap - own - other
    room = ti.select(spare >= 0, own + spare / 2, positive(gap) * own / (own + other + 1e-9))
    give = clamp(gap + (CORE - LIMIT) * both, 0.0, (CORE - LIMIT) * both) / 2
    return vec4(normal, room - positive(-gap) / 2, room + give)


@ti.func
def separate(tables: Tables, me: Agent, runs: Static, step: float) -> None:
    start, walked = me.last_position, me.position - me.last_position
    longest = ti.max(walked.norm(), SHOVED_M_S * step)
    lines, count = ti.Vector.zero(float, 4 * MAX_LINES), 0
    move, squeeze, allowed = walked, 0.0, longest
    own_course, behind = me.velocity.normalized(1e-3), False
    for run in range(runs.n):
        slot, end = ends_of(runs, run)
        while slot < end:
            apart, theirs, both = _motion(tables, me, slot, 0)
            if apart.norm_sqr() < (both + 2 * longest + ti.abs(theirs).sum()) ** 2:
                if is_neighbour(tables, me, slot, 0, end):
                    apart.x += ti.select(slot < me.slot, -1e-5, 1e-5)  # parts two who stand on one point
                    line, after = _line(apart, walked, theirs, both), apart + theirs - walked
                    depth = positive(both - after.norm())
                    toward = ti.select(after.dot(line.xy) > 0, after.normalized(1e-9), line.xy)
                    move -= toward * (GIVE * depth + DEEP_GIVE * positive(depth - SOFT_M))
                    squeeze += ti.max(depth, walked.dot(line.xy) - line.z)
                    if apart.norm_sqr() < (me.radius + tables.seen_radius[slot]) ** 2:
                        course = vec2(tables.moved_vx[slot], tables.moved_vy[slot]).normalized(1e-3)
                        behind = behind or apart.dot(own_course + course) > 0
                    if line.z < longest and count < MAX_LINES:
                        for k in ti.static(range(4)):
                            lines[4 * count + k] = line[k]
                        count += 1
                    else:
                        allowed = ti.min(allowed, line.w)
            slot += 1
    me.squeeze = squeeze
    if squeeze > 0:
        _fit(tables, me, lines, count, start, move, allowed)
        tried, made = me.velocity.norm() * step, (me.position - start).dot(own_course)
        if not behind and tried > TRYING_M_S * step and made < WEDGED * tried:
            # Twice, since it also wears off in every step.
            me.wedged = least(me.wedged + 2 * step, SIDEWAYS_S + WEDGED_S)


@ti.func
def _fit(tables: Tables, me: Agent, lines: Static, count: int, start: vec2, wish: vec2, most: float) -> None:
    """Slide along the lines and the walls in turn, and at last shorten whatever still crosses a line."""
    move, share = wish, 1.0
    for attempt in range(TRIES + 1):
        move *= ti.min(most / (move.norm() + 1e-9), 1)
        if attempt < TRIES:
            for k in range(SWEEPS * count):
                at = 4 * (k % count)
                normal = vec2(lines[at], lines[at + 1])
                move -= normal * positive(move.dot(normal) - lines[at + 2])
        else:
            move *= share
        patch, point = slide(tables, me.last_patch, start, move)
        me.patch = patch
        me.position = point
        move, share = point - start, 1.0
        for k in range(count):
            approach = move.dot(vec2(lines[4 * k], lines[4 * k + 1]))
            if approach > lines[4 * k + 3]:
                share = ti.min(share, lines[4 * k + 3] / approach)
        if share == 1:
            break
