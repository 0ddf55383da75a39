"""People are not clockwork: the way and the pace that they want drift a little. A party drifts as one."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.draws import PACE_DRAW, STRAY_DRAW
from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import capped, to_world, uniform
from crowdforge.engine.tables import NONE, TRAVELLING

# The most, and the seconds from one random value to the next. They give the paths and the changes of pace
# that have been measured in streets and squares; see docs/results/validation.md.
STRAY, STRAY_S = 0.38, 3.5  # the tangent of the angle off the route
PACE_SHARE, PACE_S = 0.17, 4.0
# Within this of a goal, people make straight for it.
STRAIGHT_M = 4.0


@ti.func
def drift(tables: Tables, me: Agent, key: int, first_draw: int, seconds: float) -> float:
    """From −1 to 1, and smooth in time."""
    shot = tables.shot[0]
    turn = me.tick * (shot.step / seconds) + uniform(me.world_seed, key, first_draw)
    share, draw = turn - ti.floor(turn), first_draw + 1 + int(turn)
    before, after = uniform(me.world_seed, key, draw), uniform(me.world_seed, key, draw + 1)
    return 2 * (before + (after - before) * share**2 * (3 - 2 * share)) - 1


@ti.func
def vary(tables: Tables, me: Agent) -> None:
    amount = ti.select(
        (me.in_step != 0) & (me.activity == TRAVELLING) & (me.waits == NONE), me.variation * me.throttle, 0.0
    )
    # Only those who have room stray: not beside a wall, nor slowed by a crowd.
    freedom = (1 - capped(me.wall.norm_sqr())) * capped(me.velocity.norm_sqr() / (me.pace**2 + 1e-6))
    room = freedom**2 * capped(me.to_target * (1 / STRAIGHT_M))
    stray = STRAY * amount * room * drift(tables, me, me.party, STRAY_DRAW, STRAY_S)
    me.way = to_world(me.way, vec2(1, stray) * ti.rsqrt(1 + stray**2))
    me.pace *= 1 + PACE_SHARE * amount * drift(tables, me, me.party, PACE_DRAW, PACE_S)
