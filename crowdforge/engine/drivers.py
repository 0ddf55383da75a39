"""The two orders in which steps are run. `stages` has a bit for each stage to run, so any can be fused."""

import taichi as ti

from crowdforge.engine import grid, items
from crowdforge.engine.kinds import Static
from crowdforge.engine.orders.turns import pass_turns
from crowdforge.engine.proxies import WORDS, run_stage
from crowdforge.engine.stages.publishing import count, place, publish
from crowdforge.engine.step import FIRST_ORDERS, INTEGRATE, OBSERVE

# Agents that a CPU thread takes at a time, and a graphics card's block size.
BATCH = 256


@ti.kernel
def episodes(step: Static, fixed: WORDS, state: WORDS, stages: int, worlds: int, steps: int):  # type: ignore[no-untyped-def]
    """Each small world runs all its steps on one thread, where everyone looks at everyone."""
    ti.loop_config(block_dim=1)
    for number in range(worlds):
        tables = step.tables(fixed, state)
        world = tables.worlds[number]
        first, end_row = world.first_row // step.lanes, world.first_row + world.agents
        end = (end_row + step.lanes - 1) // step.lanes
        for _ in range(steps):
            if stages & OBSERVE:
                for task in range(first, end):
                    run_stage(publish, step, tables, task, step.lanes, 0.0)
            for task in range(first, end):
                if step.is_needed(tables, task):
                    used = ti.min(step.lanes, end_row - task * step.lanes)
                    if ti.static(step.kit.courtesy):
                        if stages & INTEGRATE:
                            step.ask(tables, task, used)
                    step.advance(tables, task, used, stages)
            if stages & (INTEGRATE | FIRST_ORDERS):
                for task in range(first, end):
                    if step.is_needed(tables, task):
                        step.settle(tables, task, ti.min(step.lanes, end_row - task * step.lanes), stages)
                step.finish_world(tables, number, stages)
                if ti.static(step.kit.courtesy):
                    for narrow in range(tables.shot[0].narrows):
                        pass_turns(tables, number * tables.shot[0].narrows + narrow)
            if ti.static(step.kit.items):
                if stages & INTEGRATE:
                    for row in range(number * tables.shot[0].items, (number + 1) * tables.shot[0].items):
                        items.tend(tables, row)


@ti.kernel
def crowd(  # type: ignore[no-untyped-def]
    step: Static,
    fixed: WORDS,
    state: WORDS,
    stages: int,
    worlds: int,
    tasks: int,
    chunks: int,
    everyone: int,
    item_rows: int,
    narrows: int,
):
    """One step of all agents in parallel, of one world or many. `chunks` of cells are sorted first."""
    ti.loop_config(block_dim=BATCH // step.lanes)
    for task in range(ti.select(chunks, tasks, 0)):
        run_stage(count, step, step.tables(fixed, state), task, everyone, 0.0)
    ti.loop_config(block_dim=32)
    for chunk in range(chunks):
        grid.total_chunk(step.tables(fixed, state), chunk)
    for _ in range(1):
        grid.chain_chunks(step.tables(fixed, state), chunks)
    ti.loop_config(block_dim=32)
    for chunk in range(chunks):
        grid.start_cells(step.tables(fixed, state), chunk)
    ti.loop_config(block_dim=BATCH // step.lanes)
    for task in range(ti.select(chunks, tasks, 0)):
        run_stage(place, step, step.tables(fixed, state), task, step.lanes, 0.0)
    ti.loop_config(block_dim=BATCH // step.lanes)
    for task in range(ti.select(stages & (OBSERVE | FIRST_ORDERS), tasks, 0)):
        run_stage(publish, step, step.tables(fixed, state), task, step.lanes, 0.0)

    if ti.static(step.kit.courtesy):
        ti.loop_config(block_dim=BATCH // step.lanes)
        for task in range(ti.select(stages & INTEGRATE, tasks, 0)):
            step.ask(step.tables(fixed, state), task, step.lanes)
    ti.loop_config(block_dim=BATCH // step.lanes)
    for task in range(tasks):
        if step.is_needed(step.tables(fixed, state), task):
            step.advance(step.tables(fixed, state), task, step.lanes, stages)
    ti.loop_config(block_dim=BATCH // step.lanes)
    for task in range(ti.select(stages & (INTEGRATE | FIRST_ORDERS), tasks, 0)):
        if step.is_needed(step.tables(fixed, state), task):
            step.settle(step.tables(fixed, state), task, step.lanes, stages)
    ti.loop_config(block_dim=32 // step.lanes)
    for number in range(ti.select(stages & (INTEGRATE | FIRST_ORDERS), worlds, 0)):
        step.finish_world(step.tables(fixed, state), number, stages)
    if ti.static(step.kit.courtesy):
        ti.loop_config(block_dim=BATCH)
        for narrow in range(ti.select(stages & (INTEGRATE | FIRST_ORDERS), narrows, 0)):
            pass_turns(step.tables(fixed, state), narrow)
    if ti.static(step.kit.items):
        for row in range(ti.select(stages & INTEGRATE, item_rows, 0)):
            items.tend(step.tables(fixed, state), row)
