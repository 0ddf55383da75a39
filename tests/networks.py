"""Evolved genomes, and networks run by the engine's own kernel."""

from functools import cache

import numpy as np

from crowdforge.brain.packing import TABLES, pack_networks
from crowdforge.engine import device, tables
from crowdforge.engine.memory import WORDS, Memory, opener
from crowdforge.engine.network import activate, ti
from crowdforge.evolve.neat_optimiser import Neat
from crowdforge.evolve.neat_settings import NeatSettings

LAYOUT = {name: tables.STATE[name] for name in (*TABLES, "values")}
open_tables = opener(LAYOUT)


@ti.kernel
def _tick(words: WORDS, count: int, row_length: int, inputs: int):
    for i in range(count):
        activate(open_tables(words), i, i * row_length, inputs)


def run_in_kernel(networks, inputs):
    """Ticks × networks × outputs, for `inputs` that are ticks × inputs."""
    width = inputs.shape[1]
    packed = pack_networks([(network, range(width)) for network in networks], width)
    memory = Memory(LAYOUT, device.start("cpu"), values=len(networks) * packed.row_length, **packed.tables)
    rows = memory["values"].reshape(len(networks), -1)
    outputs = []
    for readings in inputs:
        rows[:, :width] = readings
        _tick(memory.argument, len(networks), packed.row_length, width)
        outputs.append(
            np.take_along_axis(rows, memory["networks"]["outputs"][:, : len(networks[0].outputs)], 1)
        )
    return np.array(outputs)


@cache
def grown(recurrent, activation="tanh"):
    """A population bred to have many nodes, so that its genomes are tangled."""
    rates = {"add_node": 0.5, "add_connection": 0.8, "delete_connection": 0.3, "power": 0.4}
    neat = Neat(4, 2, 30, NeatSettings(recurrent=recurrent, activation=activation, **rates), seed=3)
    for _ in range(25):
        neat.tell([-len(network.nodes) for network in neat.ask()])
    return neat
