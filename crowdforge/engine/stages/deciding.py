"""Sense, and think."""

import taichi as ti

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.network import activate
from crowdforge.engine.plugins import seen_by, write_back
from crowdforge.engine.proxies import BLOCK
from crowdforge.engine.tables import ALIVE


@ti.func
def is_deciding(me: Agent) -> bool:
    return (me.presence == ALIVE) & (me.thought == 0) & (me.anchored == 0)


@ti.func
def deciding_lanes(step: Static, tables: Tables, task: int) -> int:
    """A bit for each."""
    lanes = 0
    for lane in range(step.lanes):
        lanes |= ti.select(is_deciding(tables.agents[task, lane]), 1 << lane, 0)
    return lanes


@ti.func
def values_of(step: Static, tables: Tables, task: int) -> int:
    """Where the first value of the task's first lane is."""
    row = task * step.lanes
    return (row & -BLOCK) * tables.run[0].row_length + (row & (BLOCK - 1))


@ti.func
def look_around(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    step.sensing.gather(tables, task, deciding_lanes(step, tables, task))
    for lane in range(step.lanes):
        me = tables.agents[task, lane]
        wary = step.sensing.share(me, ti.static(len(step.kit.senses)))[0] > 0
        me.wary = ti.select(is_deciding(me), ti.select(wary, 1, 0), me.wary)
        if ti.static(step.kit.companions):
            throng = step.sensing.share(me, ti.static(len(step.kit.senses) + 1))[0]
            me.throng = ti.select(is_deciding(me), throng, me.throng)


@ti.func
def read_senses(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    row = values_of(step, tables, task)
    for lane in range(used):
        me = tables.agents[task, lane]
        if is_deciding(me):
            for s in ti.static(range(len(step.kit.senses))):
                has_it = True
                if ti.static(not step.kit.shared_senses[s]):
                    has_it = tables.sensed[me.brain * ti.static(len(step.kit.senses)) + s] != 0
                if has_it:
                    _read_sense(step, tables, me, s, row + lane)


@ti.func
def _read_sense(step: Static, tables: Tables, me: Agent, s: Static, row: int) -> None:
    sense = step.kit.senses[s]
    first, end = ti.static(step.kit.first_inputs[s], step.kit.first_inputs[s + 1])
    seen = seen_by(sense, me, step.kit.kept)
    readings = sense.read(tables, seen, step.sensing.share(me, s))
    write_back(tables, me, sense, seen)
    ti.static_assert(readings.n == end - first, "a sense should give one number for each of its inputs")
    for k in ti.static(range(readings.n)):
        tables.values[row, (first + k) * BLOCK] = readings[k]


@ti.func
def think(step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """Each network runs once, for all the lanes that it plays."""
    waiting, row = deciding_lanes(step, tables, task), values_of(step, tables, task)
    while waiting != 0:
        network, chosen = 0, 0
        for lane in range(step.lanes):
            network = ti.max(network, ti.select(waiting & (1 << lane), tables.agents[task, lane].network, 0))
        for lane in range(step.lanes):
            chosen |= ti.select(tables.agents[task, lane].network == network, 1 << lane, 0)
        chosen &= waiting
        waiting &= ~chosen
        activate(tables, network, row, step.kit.first_inputs[-1], chosen, step.lanes, BLOCK)
        places = tables.topologies[tables.networks[network].topology].outputs * BLOCK + row
        for lane in range(step.lanes):
            me = tables.agents[task, lane]
            outputs = ti.Vector([tables.values[places[k], lane] for k in ti.static(range(step.kit.outputs))])
            me.outputs = ti.select(chosen & (1 << lane), outputs, me.outputs)
