"""What a user's part sees of an agent, so that each of its writes either works or is refused."""

from collections.abc import Mapping
from typing import Any

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import direction, to_local
from crowdforge.engine.parts import Part
from crowdforge.engine.proxies import PluginAgent, while_compiling
from crowdforge.engine.surface import step_to

REFUSED = {"elevation": "me.elevation follows from the ground, and cannot be set. Set me.position."}


def is_plugin(part: Part) -> bool:
    return not type(part).__module__.startswith("crowdforge.")


@while_compiling
def seen_by(part: Part, me: Any, kept: Mapping[str, str]) -> Any:
    return PluginAgent(me, kept, REFUSED) if is_plugin(part) else me


@ti.func
def write_back(tables: Tables, me: Agent, part: Static, seen: Agent) -> None:
    """After a part has had `seen_by`'s agent. Walls stop a move, and the heading turns with the facing."""
    if ti.static(is_plugin(part)):
        if (seen.position != me.position).any():
            step_to(tables, me, seen.position - me.position)
            me.wary = True
        if (seen.velocity != me.velocity).any():
            me.velocity = seen.velocity
            me.wary = True
        if (seen.facing != me.facing).any():
            turned = to_local(me.facing, seen.facing)
            me.heading += ti.atan2(turned.y, turned.x)
            me.facing = direction(me.heading)
        me.way = seen.way
