"""Networks of one fixed shape, for optimisers that search a vector of weights."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from crowdforge.brain.network import Activation, Network, Neuron, Topology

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
        hidden = range(inputs, inputs + settings.hidden)
        read_by_hidden = range(hidden.stop if settings.recurrent else inputs)
        read_directly = range(inputs if settings.direct else 0)

        hidden_size, output_size = 1 + len(read_by_hidden) + outputs, 1 + len(read_directly)
        self.neuron_sizes = (hidden_size,) * len(hidden) + (output_size,) * outputs
        self.size = sum(self.neuron_sizes)

        neurons: list[Neuron] = []
        places: list[int] = []
        hidden_starts = range(0, len(hidden) * hidden_size, hidden_size)
        for start in hidden_starts:
            reads = tuple((source, source in hidden) for source in read_by_hidden)
            neurons.append(Neuron(settings.activation, SLOPES[settings.activation], reads))
            places += range(start, start + 1 + len(reads))
        for output, start in enumerate(range(hidden_starts.stop, self.size, output_size)):
            reads = tuple((source, False) for source in (*read_directly, *hidden))
            neurons.append(Neuron("tanh", SLOPES["tanh"], reads))
            places += range(start, start + output_size)
            places += (neuron + hidden_size - outputs + output for neuron in hidden_starts)
        self._topology = Topology(inputs, tuple(neurons), tuple(range(hidden.stop, hidden.stop + outputs)))
        self._places = np.array(places)  # of the topology's weights in the vector

    def networks(self, vectors: NDArray) -> list[Network]:
        """One for each row."""
        return self._topology.networks(vectors[:, self._places])
