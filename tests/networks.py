"""Evolved genomes, and networks run by the engine's own kernel."""

from functools import cache

import numpy as np

from crowdforge.brain.packing import TABLES, pack_networks
from crowdforge.engine import device, tables
from crowdforge.engine.memory import Memory
from crowdforge.engine.network import activate, ti
from crowdforge.engine.proxies import BLOCK, WORDS, opener
from crowdforge.evolve.neat_optimiser import Neat
from crowdforge.evolve.neat_settings import NeatSettings

LAYOUT = {name: tables.STATE[name] for name in (*TABLES, "values")}
open_tables = opener(LAYOUT)
# Lanes that the networks play; the others must stay as they are.
CHOSEN = [3, 15]


@ti.kernel
def _tick(words: WORDS, count: int, row_length: int, inputs: int, chosen: int):
    for i in range(count):
        activate(open_tables(words), i, i * row_length * BLOCK, inputs, chosen, BLOCK, BLOCK)


def run_in_kernel(networks, inputs):
    """Ticks × networks × outputs, for `inputs` that are ticks × inputs."""
    width = inputs.shape[1]
    packed = pack_networks([(networks, tuple(range(width)))], width)
    rows = np.zeros((len(networks), packed.row_length, BLOCK), "f4")
    memory = Memory(LAYOUT, device.start("cpu"), values=rows.size, **packed.tables)
    places = packed.tables["topologies"]["outputs"][packed.tables["networks"]["topology"]]
    outputs = []
    for readings in inputs:
        rows[:, :width] = readings[:, None]
        memory.write("values", rows)
        _tick(memory.argument, len(networks), packed.row_length, width, sum(1 << lane for lane in CHOSEN))
        rows = memory.read("values").reshape(rows.shape)
        assert not np.delete(rows[:, width:], CHOSEN, axis=2).any()
        outputs.append(np.take_along_axis(rows[..., CHOSEN[0]], places[:, : len(networks[0].outputs)], 1))
    return np.array(outputs)


@cache
def grown(recurrent, activation="tanh"):
    """A population bred to have many nodes, so that its genomes are tangled."""
    rates = {"add_node": 0.5, "add_connection": 0.8, "delete_connection": 0.3, "power": 0.4}
    neat = Neat(4, 2, 30, NeatSettings(recurrent=recurrent, activation=activation, **rates), seed=3)
    for _ in range(25):
        neat.tell([-len(network.nodes) for network in neat.ask()])
    return neat
