"""Pack many networks into flat tables for the kernel. Those of one topology share all but their weights.

Each agent has one row of values: every sense in the scene, then its network's nodes, and last, if that is
recurrent, the nodes' values from the tick before.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.network import Network, Topology

MAX_OUTPUTS = 8
# Of a bias, and after a topology's last edge.
NO_SOURCE = -1
# tanh(x) = 2 sigmoid(2x) − 1, so both are stretch × sigmoid(stretch × x) + 1 − stretch.
STRETCH = {"linear": 0.0, "sigmoid": 1.0, "tanh": 2.0}

ROLE = np.dtype([("first_network", "i4"), ("networks", "i4")])
NETWORK = np.dtype([("topology", "i4"), ("first_weight", "i4")])
TOPOLOGY = np.dtype(
    [
        *((name, "i4") for name in ("first_neuron", "neurons", "first_source", "recurrent")),
        ("outputs", "i4", (MAX_OUTPUTS,)),  # their places in the row
    ]
)
NEURON = np.dtype([("slope", "f4"), ("stretch", "f4")])
TABLES = {
    "networks": NETWORK,
    "topologies": TOPOLOGY,
    "neurons": NEURON,
    "sources": np.dtype("i4"),  # by a topology's weight: the place in the row that it reads
    "weights": np.dtype("f4"),
}

# The networks that play a brain, and the place in the row of each of their inputs.
Role = tuple[Sequence[Network], tuple[int, ...]]


class PackedNetworks(NamedTuple):
    tables: dict[str, NDArray]
    roles: NDArray  # of ROLE, one for each that was given
    row_length: int


class _PackedTopology(NamedTuple):
    neurons: NDArray
    sources: NDArray
    recurrent: bool
    outputs: tuple[int, ...]


def pack_networks(roles: Sequence[Role], sense_count: int) -> PackedNetworks:
    """Roles that have the very same networks share their rows."""
    first: dict[tuple, int] = {}
    numbers: dict[tuple[Topology, tuple[int, ...]], int] = {}
    weights: list[NDArray] = []
    rows, topology_of = [], []
    for networks, places in roles:
        if (key := (places, *map(id, networks))) not in first:
            first[key] = len(weights)
            weights += [network.weights for network in networks]
            topology_of += [numbers.setdefault((each.topology, places), len(numbers)) for each in networks]
        rows.append((first[key], len(networks)))

    packed = [_pack(topology, places, sense_count) for topology, places in numbers]
    neurons, sources, recurrent, outputs = zip(*packed, strict=True)
    topologies = np.zeros(len(packed), TOPOLOGY)
    topologies["first_neuron"], topologies["neurons"] = _starts(neurons), list(map(len, neurons))
    topologies["first_source"], topologies["recurrent"] = _starts(sources), recurrent
    topologies["outputs"] = outputs
    heads = np.zeros(len(weights), NETWORK)
    heads["topology"], heads["first_weight"] = topology_of, _starts(weights)
    tables = {
        "networks": heads,
        "topologies": topologies,
        "neurons": np.frombuffer(b"".join(neurons), NEURON),
        "sources": np.concatenate(sources),
        "weights": np.concatenate(weights, dtype="f4"),
    }
    nodes = (topologies["neurons"] * (1 + topologies["recurrent"])).max()
    return PackedNetworks(tables, np.array(rows, ROLE), sense_count + int(nodes))


def _starts(parts: Sequence[NDArray]) -> NDArray:
    return np.cumsum([0, *map(len, parts[:-1])])


@lru_cache(maxsize=1024)
def _pack(topology: Topology, input_places: tuple[int, ...], sense_count: int) -> _PackedTopology:
    count = len(topology.neurons)
    places = (*input_places, *range(sense_count, sense_count + count))
    sources = []
    for neuron in topology.neurons:
        sources += [NO_SOURCE, *[places[source] + count * delayed for source, delayed in neuron.reads]]
    neurons = [(slope, STRETCH[activation]) for activation, slope, _ in topology.neurons]
    return _PackedTopology(
        np.array(neurons, NEURON),
        np.array([*sources, NO_SOURCE], "i4"),
        any(delayed for neuron in topology.neurons for _, delayed in neuron.reads),
        (*(places[output] for output in topology.outputs), *[0] * MAX_OUTPUTS)[:MAX_OUTPUTS],
    )
