"""Running aground."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.parts import Rule
from crowdforge.engine.surface import in_plain_view

# A bow this near the shore is on it.
TOUCH_M = 0.5


class Grounding(Rule):
    """Counts each time that a body meets the shore, or any other wall."""

    keeps = ("on_shore",)
    events = ("aground",)

    @ti.func
    def apply(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        # It looks a step ahead, since a quick boat can strike a point and slide clear within one.
        clear = in_plain_view(tables, me, me.velocity * step + me.facing * TOUCH_M)
        me.aground = me.aground + ti.select((clear == 0) & (me.on_shore == 0), 1, 0)
        me.on_shore = clear == 0
