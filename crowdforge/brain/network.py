"""A neural network, whichever optimiser made it.

Values are numbered: the inputs first, then the nodes in order. Each tick, every node in turn takes
activation(slope × (bias + Σ weight × value)). A delayed edge reads a node's value from the tick before,
which is zero at first; any other reads an input or an earlier node.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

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


@dataclass(frozen=True)
class Network:
    inputs: int
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]  # the numbers of the values that drive the body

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
