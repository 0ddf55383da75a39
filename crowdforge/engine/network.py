"""Run a packed network on one agent's row of values."""

import taichi as ti

from crowdforge.brain.network import ACTIVATIONS
from crowdforge.engine.kinds import Tables
from crowdforge.engine.maths import clamp, exp

LINEAR, TANH = ACTIVATIONS.index("linear"), ACTIVATIONS.index("tanh")


@ti.func
def activate(tables: Tables, number: int, row: int, first_node_value: int) -> None:
    network = tables.networks[number]
    now, size, first = row + first_node_value, network.nodes, network.first_node
    if network.recurrent:
        for k in range(size):
            tables.values[now + size + k] = tables.values[now + k]
    for k in range(size):
        node = tables.nodes[first + k]
        total = node.bias
        for e in range(node.first_edge, node.end_edge):
            edge = tables.edges[e]
            total += edge.weight * tables.values[row + edge.source]
        total = clamp(total * node.slope, -1e6, 1e6)
        if node.activation != LINEAR:
            # tanh(x) = 2 sigmoid(2x) − 1, and one exp is much cheaper than the library's tanh.
            stretch = ti.select(node.activation == TANH, 2.0, 1.0)
            total = stretch / (1 + exp(clamp(-stretch * total, -60.0, 60.0))) + 1 - stretch
        tables.values[now + k] = total
