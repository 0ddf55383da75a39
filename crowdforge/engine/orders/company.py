"""Companions keep beside each other."""

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import clamp
from crowdforge.engine.tables import NONE, TRAVELLING

# Companions farther apart than this have lost each other.
LOST_M = 8.0


@ti.func
def keep_company(tables: Tables, me: Agent) -> None:
    """Lean toward the place beside a companion, and hurry or hang back, but always go on along the route."""
    if (me.in_step != 0) & (me.mate != NONE) & (me.activity == TRAVELLING):
        mate, way = tables.agents[tables.row_of[me.mate]], me.way
        apart, left = mate.last_position - me.position, vec2(-way.y, way.x)
        # A companion may be leaving in this very stage, on another thread; that counts from the next step.
        if (mate.exited == NONE or mate.exited == me.tick) and mate.entered != NONE:
            if apart.norm_sqr() < LOST_M**2:
                across = apart.dot(left)
                # A pair is content either way round.
                wanted = ti.select(across * me.beside < 0 and ti.abs(across) > 0.3, -me.beside, me.beside)
                me.pace *= 1 + clamp(0.35 * apart.dot(way), -0.45, 0.3)
                me.way = (way + left * clamp(0.6 * (across - wanted), -0.45, 0.45)).normalized()
