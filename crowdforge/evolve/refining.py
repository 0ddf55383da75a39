"""CMA-ES on the weights of a network that is already trained, whatever its shape."""

from typing import Any

from numpy.typing import NDArray
from pydantic import TypeAdapter

from crowdforge.brain.network import Network
from crowdforge.evolve.cma_optimiser import Cma, CmaSettings

# Of the step that finds a network from nothing, which would undo one that works.
GENTLENESS = 0.25


class Nudges:
    """The vector is added to a network's weights."""

    def __init__(self, start: Network) -> None:
        self.start, self.size = start, len(start.weights)

    def networks(self, vectors: NDArray) -> list[Network]:
        return self.start.topology.networks(self.start.weights + vectors)


class Refining(Cma):
    def __init__(self, start: Network, population: int, settings: CmaSettings, seed: int) -> None:
        self._nudges = Nudges(start)
        gentle = settings.model_copy(update={"step": GENTLENESS * settings.step})
        self._search(self._nudges, population, gentle, seed)

    def state(self) -> dict[str, Any]:
        """With the network that it began from, whose file a stopped run may have replaced."""
        return super().state() | {"start": TypeAdapter(Network).dump_python(self._nudges.start, mode="json")}

    def restore(self, state: dict[str, Any]) -> None:
        self.shape = self._nudges = Nudges(TypeAdapter(Network).validate_python(state["start"]))
        super().restore(state)
