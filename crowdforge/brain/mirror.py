"""Make a network treat left and right alike.

Left to themselves, brains learn a side. It wins fitness, since everyone then passes the same way, but a
crowd drifts that way too, and hugs one wall.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.network import Edge, Network, Neuron, Topology


class _Mirror(NamedTuple):
    """Each new weight is a sum of terms, and each term a share of an old weight."""

    topology: Topology
    new: NDArray
    old: NDArray
    share: NDArray


def mirrored(
    network: Network, input_signs: Sequence[int], output_signs: Sequence[int], twins: Sequence[int] = ()
) -> Network:
    """A network whose outputs are mirrored when its inputs are. A sign is −1 for what a mirror negates.

    `twins` gives the input that takes each one's place in a mirror, as a left ray does a right one's.

    Each hidden node gets a twin that sees the mirror image. An output takes the mean of its own sum and the
    mirror image's, so its activation must be an odd function if its sign is −1.
    """
    mirror = _mirror(network.topology, tuple(input_signs), tuple(output_signs), tuple(twins))
    return Network(mirror.topology, np.bincount(mirror.new, mirror.share * network.weights[mirror.old]))


@lru_cache(maxsize=1024)
def _mirror(
    topology: Topology, input_signs: tuple[int, ...], output_signs: tuple[int, ...], twins: tuple[int, ...]
) -> _Mirror:
    sign_of_output = dict(zip(topology.outputs, output_signs, strict=True))
    # For each old value: its new number, and the number and sign of its mirror image.
    plain = list(range(topology.inputs))
    image = list(zip(twins or plain, input_signs, strict=True))
    values = topology.inputs
    for value in range(topology.inputs, topology.inputs + len(topology.neurons)):
        plain.append(values)
        image.append((values, sign_of_output[value]) if value in sign_of_output else (values + 1, 1))
        values += 1 if value in sign_of_output else 2

    neurons: list[Neuron] = []
    terms: list[tuple[int, int, float]] = []
    places = count()

    def blend(neuron: Neuron, bias: int, own: float, other: float) -> None:
        edges: dict[tuple[int, bool], dict[int, float]] = {}
        for old, (source, delayed) in enumerate(neuron.reads, bias + 1):
            twin, sign = image[source]
            for read, share in (((plain[source], delayed), own), ((twin, delayed), other * sign)):
                shares = edges.setdefault(read, {})
                shares[old] = shares.get(old, 0.0) + share
        edges = {read: shares for read, shares in edges.items() if any(shares.values())}
        for shares in ({bias: own + other}, *edges.values()):
            new = next(places)
            terms.extend((new, old, share) for old, share in shares.items())
        neurons.append(neuron._replace(reads=tuple(edges)))

    bias = 0
    for value, neuron in enumerate(topology.neurons, topology.inputs):
        sign = sign_of_output.get(value)
        for own, other in [(0.5, 0.5 * sign)] if sign else [(1.0, 0.0), (0.0, 1.0)]:
            blend(neuron, bias, own, other)
        bias += 1 + len(neuron.reads)
    outputs = tuple(plain[output] for output in topology.outputs)
    return _Mirror(
        Topology(topology.inputs, tuple(neurons), outputs), *map(np.array, zip(*terms, strict=True))
    )


def unmirrored(network: Network) -> Network:
    """Of a network that `mirrored` made, one from which it would make the same again."""
    values = range(network.inputs, network.inputs + len(network.nodes))
    hidden = [value for value in values if value not in network.outputs]
    twins = set(hidden[1::2])
    kept = [value for value in range(values.stop) if value not in twins]
    number = {old: new for new, old in enumerate(kept)}
    nodes = []
    for old in kept[network.inputs :]:
        node = network.nodes[old - network.inputs]
        # An output shared each such weight between a node and its twin.
        doubled = hidden if old in network.outputs else ()
        edges = tuple(
            Edge(number[source], weight * (2 if source in doubled else 1), delayed)
            for source, weight, delayed in node.edges
            if source not in twins
        )
        nodes.append(replace(node, edges=edges))
    return Network.of(network.inputs, nodes, [number[output] for output in network.outputs])
