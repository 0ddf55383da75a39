"""A neural network, whichever optimiser made it.

Values are numbered: the inputs first, then the nodes in order. Each tick, every node in turn takes
activation(slope × (bias + Σ weight × value)). A delayed edge reads a node's value from the tick before,
which is zero at first; any other reads an input or an earlier node.

A network is a topology and a vector of weights, so a population of one topology is a matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

Activation = Literal["linear", "tanh", "sigmoid"]


class Edge(NamedTuple):
    source: int
    weight: float
    delayed: bool = False


@dataclass(frozen=True)
class Node:
    activation: Activation
    slope: float
    bias: float
    edges: tuple[Edge, ...]


class Neuron(NamedTuple):
    """A node without its weights."""

    activation: Activation
    slope: float
    reads: tuple[tuple[int, bool], ...]  # each edge's source, and whether it is delayed


@dataclass(frozen=True)
class Topology:
    """Its networks' weights are each node's bias and then those of its edges."""

    inputs: int
    neurons: tuple[Neuron, ...]
    outputs: tuple[int, ...]  # the numbers of the values that drive the body

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Of numbers alone, whose hashes are the same on a cluster's workers.
        return hash((self.inputs, self.outputs, *(neuron.reads for neuron in self.neurons)))

    @cached_property
    def edges(self) -> int:
        return sum(len(neuron.reads) for neuron in self.neurons)

    def networks(self, weights: NDArray) -> "list[Network]":
        """One for each row of the matrix."""
        return [Network(self, row) for row in weights]


@dataclass(frozen=True)
class _Written:
    """A network as files hold it."""

    inputs: int
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    topology: Topology
    weights: NDArray

    @staticmethod
    def of(inputs: int, nodes: Sequence[Node], outputs: Sequence[int]) -> "Network":
        neurons, weights = [], []
        for node in nodes:
            reads = tuple([(edge.source, edge.delayed) for edge in node.edges])
            neurons.append(Neuron(node.activation, node.slope, reads))
            weights += [node.bias, *[edge.weight for edge in node.edges]]
        return Network(Topology(inputs, tuple(neurons), tuple(outputs)), np.array(weights, float))

    @property
    def inputs(self) -> int:
        return self.topology.inputs

    @property
    def outputs(self) -> tuple[int, ...]:
        return self.topology.outputs

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        weights = iter(self.weights.tolist())
        return tuple(
            Node(kind, slope, next(weights), tuple(Edge(at, next(weights), late) for at, late in reads))
            for kind, slope, reads in self.topology.neurons
        )

    def fault(self) -> str | None:
        """What makes this network impossible to run, if anything."""
        values = range(self.inputs, self.inputs + len(self.nodes))
        for number, node in zip(values, self.nodes, strict=True):
            for edge in node.edges:
                if edge.source not in (values if edge.delayed else range(number)):
                    return f"node {number} reads value {edge.source}, which does not exist at that point"
        if not all(output in values for output in self.outputs):
            return "an output is not one of the nodes"
        return None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Network)
            and self.topology == other.topology
            and np.array_equal(self.weights, other.weights)
        )

    def __hash__(self) -> int:
        return hash((self.topology, *self.weights[:4].tolist()))

    def __repr__(self) -> str:
        return f"Network(inputs={self.inputs}, nodes={self.nodes}, outputs={self.outputs})"

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        def read(value: Any, parse: Any) -> Network:
            return value if isinstance(value, Network) else Network.of(**vars(parse(value)))

        def write(network: Network) -> _Written:
            return _Written(network.inputs, network.nodes, network.outputs)

        written = handler.generate_schema(_Written)
        serialiser = core_schema.plain_serializer_function_ser_schema(write, return_schema=written)
        return core_schema.no_info_wrap_validator_function(read, written, serialization=serialiser)
