"""Sums over each world's agents, made on the device and in the order of their numbers."""

import taichi as ti

from crowdforge.engine.facts import fact
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.proxies import WORDS
from crowdforge.engine.surface import in_area
from crowdforge.engine.tables import NONE


@ti.func
def _first_total(tables: Tables, world: int, columns: Static) -> int:
    return world * (tables.shot[0].brains * columns + tables.shot[0].tallies)


@ti.kernel
def sum_costs(step: Static, fixed: WORDS, state: WORDS, worlds: int, brains: int):  # type: ignore[no-untyped-def]
    ti.loop_config(block_dim=32)
    for job in range(worlds * brains):
        tables = step.tables(fixed, state)
        columns = ti.static(step.kit.cost_columns)
        world, brain, total = (
            tables.worlds[job // brains],
            job % brains,
            ti.Vector.zero(float, step.kit.cost_columns),
        )
        for number in range(world.first_number, world.first_number + world.agents):
            me, earlier = tables.agents[tables.row_of[number]], (number * brains + brain) * columns
            total += ti.Vector([tables.costs[earlier + k] for k in ti.static(range(columns))])
            total += me.costs * ti.select(me.brain == brain, 1.0, 0.0)
        for k in ti.static(range(columns)):
            tables.totals[_first_total(tables, job // brains, columns) + brain * columns + k] = total[k]


@ti.kernel
def sum_tallies(step: Static, fixed: WORDS, state: WORDS, worlds: int, first: int, count: int):  # type: ignore[no-untyped-def]
    ti.loop_config(block_dim=32)
    for job in range(worlds * count):
        tables = step.tables(fixed, state)
        world, tally, total = tables.worlds[job // count], first + job % count, 0.0
        for number in range(world.first_number, world.first_number + world.agents):
            total += _contribution(tables, tables.agents[tables.row_of[number]], tally, step.kit)
        after_costs = tables.shot[0].brains * step.kit.cost_columns
        tables.totals[_first_total(tables, job // count, step.kit.cost_columns) + after_costs + tally] = total


@ti.func
def _contribution(tables: Tables, me: Agent, number: int, kit: Static) -> float:
    """Those who have left the shot count where they left it."""
    tally, value = tables.tallies[number], 0.0
    if me.group != NONE and (tally.brain == NONE or tally.brain == me.brain):
        if tables.tallied[number * tables.shot[0].groups + me.group]:
            value = ti.min(fact(tables, me, tally.fact, kit.kept_fields), tally.up_to)
            if tally.is_count:
                value = ti.select(value != 0 and me.entered != NONE, 1.0, 0.0)
            if tally.area != NONE and value != 0:
                value = ti.select(in_area(tables, tally.area, me.position, me.elevation, 0.0), value, 0.0)
    return value


@ti.kernel
def list_facts(step: Static, fixed: WORDS, state: WORDS, agents: int, number: int):  # type: ignore[no-untyped-def]
    ti.loop_config(block_dim=256)
    for k in range(agents):
        tables = step.tables(fixed, state)
        tables.facts[k] = fact(tables, tables.agents[tables.row_of[k]], number, step.kit.kept_fields)
