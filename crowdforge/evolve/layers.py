"""Networks of one fixed shape, for optimisers that search a vector of weights."""

from typing import Self

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from crowdforge.brain.network import Activation, Edge, Network, Node

# Those built into neat-python, which NEAT's networks must match. Weights within ±1 can saturate such a node.
SLOPES: dict[Activation, float] = {"tanh": 2.5, "sigmoid": 5.0, "linear": 1.0}


class LayerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    hidden: int = Field(6, ge=0, le=64)
    direct: bool = False  # link every input to every output as well
    recurrent: bool = False  # hidden nodes also read each other's values from the tick before
    activation: Activation = "tanh"  # of hidden nodes. Outputs are always tanh, since bodies take −1..1.

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if not self.hidden and not self.direct:
            raise ValueError("with no hidden nodes, no input reaches an output. Set direct: true.")
        if not self.hidden and self.recurrent:
            raise ValueError("a recurrent network remembers in its hidden nodes. Set hidden to 1 or more.")
        return self


class Layers:
    """The vector holds one neuron after another, the hidden ones first.

    A hidden neuron is its bias and its weights from the inputs, from the hidden nodes if recurrent, and to
    the outputs. It so carries its whole effect, whichever others it is put beside. An output neuron is its
    bias and its direct links.
    """

    def __init__(self, inputs: int, outputs: int, settings: LayerSettings) -> None:
        self._inputs, self._activation = inputs, settings.activation
        hidden = range(inputs, inputs + settings.hidden)
        self._outputs = tuple(range(hidden.stop, hidden.stop + outputs))
        read_by_hidden = range(hidden.stop if settings.recurrent else inputs)
        read_directly = range(inputs if settings.direct else 0)

        hidden_size, output_size = 1 + len(read_by_hidden) + outputs, 1 + len(read_directly)
        self.neuron_sizes = (hidden_size,) * len(hidden) + (output_size,) * outputs
        self.size = sum(self.neuron_sizes)

        # For each node: its bias's place in the vector, and each edge as (source, place, delayed).
        self._plan: list[tuple[int, list[tuple[int, int, bool]]]] = []
        hidden_starts = range(0, len(hidden) * hidden_size, hidden_size)
        for start in hidden_starts:
            edges = [(source, start + 1 + source, source in hidden) for source in read_by_hidden]
            self._plan.append((start, edges))
        for output, start in enumerate(range(hidden_starts.stop, self.size, output_size)):
            edges = [(source, start + 1 + source, False) for source in read_directly]
            for source, neuron in zip(hidden, hidden_starts, strict=True):
                edges.append((source, neuron + hidden_size - outputs + output, False))
            self._plan.append((start, edges))

    def network(self, weights: NDArray) -> Network:
        values, nodes = weights.tolist(), []
        for number, (bias, links) in enumerate(self._plan, self._inputs):
            activation: Activation = "tanh" if number in self._outputs else self._activation
            edges = tuple([Edge(source, values[place], delayed) for source, place, delayed in links])
            nodes.append(Node(activation, SLOPES[activation], values[bias], edges))
        return Network(self._inputs, tuple(nodes), self._outputs)
