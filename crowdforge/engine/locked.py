"""Agents of a locked take follow its frames. Others see and touch them, and cannot move them."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Tables
from crowdforge.engine.maths import clamp
from crowdforge.engine.tables import ABSENT, LOCKED


@ti.func
def follow_take(tables: Tables, me: Agent) -> None:
    """Go to where it will be after the coming step. Before the take begins, it stands in its first pose."""
    replay = tables.replay[0]
    me.tick += 1
    index = replay.at_start + me.tick * replay.frames_a_step
    frame = clamp(int(index) - replay.first_frame, 0, replay.frames - 1)
    before = tables.take[frame * replay.agents + me.turn]
    after = tables.take[ti.min(frame + 1, replay.frames - 1) * replay.agents + me.turn]
    share = clamp(index - (frame + replay.first_frame), 0.0, 1.0)
    me.presence = ti.select(before.active | after.active, LOCKED, ABSENT)
    me.position = ti.math.mix(before.position, after.position, share)
    me.elevation = ti.math.mix(before.elevation, after.elevation, share)
    me.velocity = ti.math.mix(before.velocity, after.velocity, share) * ti.select(index >= 0, 1.0, 0.0)
