"""Score, do what brains do besides moving, and apply the rules.

These come after the orders, so that what a part does to an agent's desired velocity lasts for the next step.
"""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.plugins import seen_by, write_back
from crowdforge.engine.proxies import assign, renamed, span_of
from crowdforge.engine.surface import touched_area
from crowdforge.engine.tables import ALIVE, MOVED, NONE


@ti.func
def score(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    moved = renamed(tables, MOVED)
    for k, objective in ti.static(enumerate(step.kit.objectives)):
        for lane in range(step.lanes):
            me = tables.agents[task, lane]
            cost = 0.0
            if me.in_step:
                seen = seen_by(objective, me, step.kit.kept)
                cost = objective.cost(moved, seen, step.judging.share(me, k), seconds)
                write_back(tables, me, objective, seen)
            _add_cost(me, k, cost * seconds)
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        _add_cost(me, step.kit.cost_columns - 1, me.in_step * seconds)


@ti.func
def _add_cost(me: Agent, column: Static, cost: float) -> None:
    assign(span_of(me, "costs", column, column + 1), span_of(me, "costs", column, column + 1) + cost)


@ti.func
def do_actions(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for a, action in ti.static(enumerate(step.kit.actions)):
        for lane in range(used):
            me = tables.agents[task, lane]
            if me.in_step:
                first, given = tables.acted[me.brain * ti.static(len(step.kit.actions)) + a], me.outputs
                outputs = ti.Vector.zero(float, ti.static(len(action.outputs)))
                for k, place in ti.static(ti.ndrange(outputs.n, step.kit.outputs)):
                    outputs[k] = ti.select((first != NONE) & (first + k == place), given[place], outputs[k])
                seen = seen_by(action, me, step.kit.kept)
                action.act(renamed(tables, MOVED), seen, outputs)
                write_back(tables, me, action, seen)


@ti.func
def obey_rules(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    for r, rule in ti.static(enumerate(step.kit.rules)):
        for lane in range(used):
            me = tables.agents[task, lane]
            if me.presence == ALIVE:
                applies = tables.ruled[me.group * ti.static(len(step.kit.rules)) + r] != 0
                if ti.static(bool(rule.area)):
                    if applies:
                        applies = touched_area(tables, tables.rule_areas[r], me, 0.0)
                if applies:
                    seen, sums = (
                        seen_by(rule, me, step.kit.kept),
                        step.judging.share(me, step.kit.cost_columns - 1 + r),
                    )
                    rule.apply(renamed(tables, MOVED), seen, sums, seconds)
                    write_back(tables, me, rule, seen)
