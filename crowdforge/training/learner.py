"""One brain in training."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from crowdforge.brain.mirror import mirrored
from crowdforge.brain.network import Network
from crowdforge.engine.casts import Cast
from crowdforge.engine.wiring import Wiring
from crowdforge.evolve import Optimiser
from crowdforge.scene.recipes import Recipe, Training
from crowdforge.training.environment import Environment
from crowdforge.training.parents import Parent


class Generation(NamedTuple):
    """Lower costs are better."""

    best: float
    median: float
    connections: int  # of the best


@dataclass
class Learner:
    recipe: Recipe
    optimiser: Optimiser
    wiring: Wiring
    environment: Environment
    frozen: Cast  # the brains in its environment that are not being trained
    parent: Parent | None = None
    history: list[Generation] = field(default_factory=list)
    leaders: list[Network] = field(default_factory=list)  # the last generation's best, in order
    recipe_sha256: str = ""  # of the recipe as it is written, without this run's changes

    @property
    def training(self) -> Training:
        return self.recipe.spec.training

    def ask(self) -> list[Network]:
        return [self.as_played(network) for network in self.optimiser.ask()]

    def as_played(self, network: Network) -> Network:
        return mirrored(network, *self.wiring.mirror) if self.training.symmetric else network

    def state(self) -> dict[str, Any]:
        leaders = TypeAdapter(list[Network]).dump_python(self.leaders, mode="json")
        return {"optimiser": self.optimiser.state(), "history": self.history, "leaders": leaders}

    def restore(self, state: dict[str, Any]) -> None:
        self.optimiser.restore(state["optimiser"])
        self.history = [Generation(*row) for row in state["history"]]
        self.leaders = TypeAdapter(list[Network]).validate_python(state["leaders"])
