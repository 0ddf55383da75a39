"""What a brain can do besides moving, by the names that recipes use."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import clamp
from crowdforge.engine.parts import Action


class Call(Action):
    """Calls out while its output is above zero. Those with `hearing` are told of the nearest caller."""

    outputs = ("call",)
    events = ("call",)
    shows = ("calling",)

    @ti.func
    def act(self, tables: Tables, me: Agent, outputs: Static) -> None:
        calling = ti.select(outputs[0] > 0, 1.0, 0.0)
        me.call = me.call + ti.max(calling - me.calling, 0)
        me.calling = calling


class Press(Action):
    """How hard it fights in a melee: from half as many blows to twice as many."""

    outputs = ("press",)
    keeps = ("press",)

    @ti.func
    def act(self, tables: Tables, me: Agent, outputs: Static) -> None:
        me.press = clamp(outputs[0], -1.0, 1.0)


ACTIONS: dict[str, type[Action]] = {"call": Call, "press": Press}
