"""Someone who stands steps aside for someone who must pass, and steps back.

The one who passes asks, while nobody's orders change. The nearest asker wins, by an atomic maximum.
"""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine import grid
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, clamp, direction, positive, to_local, to_world
from crowdforge.engine.neighbours import ends_of, is_neighbour
from crowdforge.engine.proxies import raise_to
from crowdforge.engine.tables import ALIVE, NONE, STANDING, TRAVELLING

# Shares of the speed that it wants: below the first it asks for room, and below the second it is held.
SLOWED, HELD = 0.6, 0.2
# The room that it asks for: ahead, and to each side between centres.
AHEAD_M, BESIDE_M = 1.2, 0.5
ASK_EVERY_S = 0.25
# Of two who have held each other up head-on for this long, one gives way as if it stood.
STANDOFF_S = 3.0
# From the last time that it was asked, it steps, then stays, and then has this long to step back.
STEP_S, STAY_S, RETURN_S = 0.4, 1.2, 4.0
# A shuffle is a step or two in any direction, without turning to it.
SHUFFLE_M_S, SHUFFLE_M, BACK_M = 0.55, 1.5, 0.08
# One with no room to step aside passes the request on; only so many times, or a crowd would never settle.
RELAYS = 2
# A request is packed as its relays, how near the asker is, and the two parts of a direction, in a byte each.
BYTE = 255


@ti.func
def ask_for_room(tables: Tables, me: Agent, seconds: float, gridded: Static) -> None:
    passes_it_on = me.aside_s > STAY_S + RETURN_S and me.relays > 0 and me.held > 0
    moves_down = me.arrived != NONE and me.fullness > 0 and me.patience > RETURN_S
    if (
        passes_it_on or ((me.activity == TRAVELLING or moves_down) and me.aside_s == 0)
    ) and me.throttle > 0.2:
        due = (me.tick + me.id % 16) % int(ASK_EVERY_S / seconds + 1) == 0
        if due and (me.claim != NONE or me.velocity.dot(me.way) < SLOWED * me.pace * me.throttle):
            runs = grid.near(tables, me.world, me.cell, gridded)
            for run in range(runs.n):
                slot, end = ends_of(runs, run)
                while slot < end:
                    offset = to_local(me.way, vec2(tables.seen_x[slot], tables.seen_y[slot]) - me.position)
                    if (offset.x > 0.05) & (offset.x < AHEAD_M) & (ti.abs(offset.y) < BESIDE_M):
                        if is_neighbour(tables, me, slot, 0, end):
                            _ask(me, tables.agents[tables.sorted[slot]], offset)
                    slot += 1


@ti.func
def _ask(me: Agent, other: Agent, offset: vec2) -> None:
    shuffling = me.look.norm_sqr() > 0
    stands = other.activity == STANDING and (other.throttle < 0.5 or other.held > 0 or other.aside_s > 0)
    stands = stands or (other.activity == TRAVELLING and other.awaits != 0 and other.party != me.party)
    stands = stands and not (other.firm and me.held < STANDOFF_S and other.party != me.party)
    # Nobody is asked for a place in an area that is full.
    stands = stands and not (me.fullness > 1 and other.arrived != NONE)
    # Those who wait their turn keep their order, but make room for anyone else.
    waits = other.waits != NONE and (shuffling or other.waits != ti.max(me.waits, me.claim))
    opposed = me.held > STANDOFF_S and other.first_way != me.first_way and me.way.dot(other.way) < -0.3
    outranks = ti.select((me.claim == NONE) == (other.claim == NONE), me.id < other.id, me.claim != NONE)
    yields = opposed and outranks and not (me.waits != NONE or (me.claim != NONE and other.claim != NONE))
    if (
        other.presence == ALIVE
        and not other.anchored
        and (stands or waits or yields)
        and not (shuffling and offset.x > AHEAD_M / 2)
    ):
        away = to_world(me.way, vec2(0.3, ti.select(offset.y > 0, 1.0, -1.0)))
        # With a wall that way, it goes on ahead until there is room.
        away -= other.wall * positive(away.dot(other.wall))
        parts = ti.cast((away.normalized(1e-6) + 1) * (BYTE / 2), int)
        relays = ti.select(me.aside_s > 0, me.relays - 1, RELAYS)
        nearness = 1 + int(BYTE * (1 - offset.x / AHEAD_M))
        raise_to(other.asked, relays << 24 | nearness << 16 | parts.x << 8 | parts.y)


@ti.func
def note_progress(me: Agent, seconds: float) -> None:
    """Before this step's orders. One who waits, and has stopped, still counts as held."""
    held = me.velocity.dot(me.way) < HELD * me.pace * me.throttle
    stopped = (me.waits != NONE) & (me.look.norm_sqr() > 0)
    me.held = ti.select(
        held, me.held + seconds, ti.select(stopped, me.held, positive(capped(me.held) - 3 * seconds))
    )


@ti.func
def make_way(me: Agent, look: vec2, seconds: float) -> None:
    """`look` is the way that it has kept facing, or zero."""
    kept = ti.select(look.norm_sqr() > 0, look, direction(me.heading))
    if me.asked != 0:
        me.aside = vec2((me.asked >> 8) & BYTE, me.asked & BYTE) * (2 / BYTE) - 1
        me.aside_s = STEP_S + STAY_S + RETURN_S
        me.relays = me.asked >> 24
        me.asked = 0
    if me.aside_s > 0:
        me.aside_s = positive(me.aside_s - seconds)
        back = me.mark - me.position
        if me.aside_s > STAY_S + RETURN_S:
            shuffle(me, me.aside, kept)
        elif me.aside_s > RETURN_S and me.claim == NONE:
            shuffle(me, vec2(0), kept)
        elif me.activity == STANDING and back.norm() > BACK_M and back.norm() < SHUFFLE_M:
            shuffle(me, back * (clamp(2.5 * back.norm(), 0.4, 1.0) / back.norm()), kept)
        else:
            me.aside_s = 0.0
        if me.activity == STANDING:
            me.patience = ti.max(me.patience, RETURN_S)


@ti.func
def shuffle(me: Agent, wish: vec2, look: vec2) -> None:
    """Its brain steers as if it faced the way of the step, while its body goes on facing `look`."""
    me.look = look
    me.throttle = ti.select(wish.norm() > 0.15, 1.0, 0.0)
    me.pace = SHUFFLE_M_S * clamp(wish.norm(), 0.4, 1.0)
    me.way = ti.select(me.throttle > 0, wish.normalized(1e-6), look)
    me.facing = me.way
