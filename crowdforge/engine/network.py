"""Run a packed network on one agent's row of values."""

import taichi as ti

from crowdforge.engine.kinds import Tables
from crowdforge.engine.maths import clamp, exp


@ti.func
def activate(tables: Tables, number: int, row: int, first_node_value: int) -> None:
    """LLVM takes a bundle's lanes as one vector only if the links cannot be counted beforehand, and if the
    result is indexed by a variable."""
    network = tables.networks[number]
    before, remembered = row + first_node_value, network.remembered
    for k in range(remembered):
        tables.values[before + k] = tables.values[before + remembered + k]
    for b in range(network.first_bundle, network.end_bundle):
        bundle = tables.bundles[b]
        total, k, done = bundle.bias, bundle.first_link, 0
        while not done:
            link = tables.links[k]
            total += link.weights * tables.values[row + link.source]
            k, done = k + 1, link.is_last
        total, stretch = clamp(total * bundle.slope, -1e6, 1e6), bundle.stretch
        bent = stretch / (1 + exp(clamp(-stretch * total, -60.0, 60.0))) + 1 - stretch
        results = ti.select(stretch == 0, total, bent)
        for lane in range(bundle.nodes):
            tables.values[row + bundle.first_value + lane] = results[lane]
