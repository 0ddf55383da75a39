"""Run a packed network for several agents at once, or for one."""

import taichi as ti

from crowdforge.brain.packing import NO_SOURCE
from crowdforge.engine.kinds import Static, Tables
from crowdforge.engine.maths import clamp, exp
from crowdforge.engine.proxies import assign, vector_at


@ti.func
def activate(
    tables: Tables, number: int, row: int, first_node: int, chosen: int, lanes: Static, stride: Static
) -> None:
    """Lane l's value k is at `row + k × stride + l`. Only the lanes whose bits are in `chosen` change."""
    network = tables.networks[number]
    topology = tables.topologies[network.topology]
    weight, source, neurons = network.first_weight + 0, topology.first_source + 0, topology.neurons + 0
    nodes = row + first_node * stride
    for k in range(neurons * topology.recurrent):
        for lane in range(lanes):
            if (chosen >> lane) & 1:
                tables.values[nodes + (neurons + k) * stride, lane] = tables.values[nodes + k * stride, lane]
    for k in range(neurons):
        neuron = tables.neurons[topology.first_neuron + k]
        slope, stretch = neuron.slope, neuron.stretch
        total = ti.Vector.one(float, lanes) * tables.weights[weight]
        weight, source = weight + 1, source + 1
        # LLVM takes the lanes as one vector only if it cannot count the edges beforehand.
        while tables.sources[source] != NO_SOURCE:
            values = vector_at(tables.values, row + tables.sources[source] * stride, lanes)
            total += values * tables.weights[weight]
            weight, source = weight + 1, source + 1
        total = clamp(total * slope, -1e6, 1e6)
        if stretch != 0:
            total = stretch / (1 + exp(clamp(-stretch * total, -60.0, 60.0))) + 1 - stretch
        values = vector_at(tables.values, nodes + k * stride, lanes)
        bits = ti.Vector([1 << lane for lane in ti.static(range(lanes))])
        assign(
            vector_at(tables.values, nodes + k * stride, lanes),
            ti.select((bits & chosen) != 0, total, values),
        )
