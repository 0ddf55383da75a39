"""What a fighter knows of its foe, and of the fallen."""

from typing import Any

import taichi as ti
from taichi.math import vec2, vec4

from crowdforge.engine.fighting.tables import FOE, UNDERFOOT
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import squash, to_local
from crowdforge.engine.parts import Sense


class Opponent(Sense):
    """Whether it has one in a melee, how far beyond reach that is, and the way that it wants to circle."""

    inputs = ("engaged", "gap", "closing", "left")
    keeps = FOE

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return vec4(me.has_foe, squash(2 * me.foe_gap), squash(me.foe_closing), me.circling)


class Fallen(Sense):
    """The way off the bodies that it stands on."""

    inputs = ("ahead", "left")
    keeps = UNDERFOOT

    @ti.func
    def read(self, tables: Tables, me: Agent, sums: Static) -> Any:
        return to_local(me.facing, vec2(me.off_body_x, me.off_body_y))
