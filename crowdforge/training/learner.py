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
from crowdforge.training.optimisers import optimiser_for
from crowdforge.training.parents import Parent
from crowdforge.training.stalls import Progress

NETWORKS = TypeAdapter(list[Network])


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
    checks: list[Progress] = field(default_factory=list)  # of its leader, since it last started
    restarts: list[int] = field(default_factory=list)  # the generations that were done before each
    reserves: list[Network] = field(default_factory=list)  # the leaders of the runs that stalled

    @property
    def training(self) -> Training:
        return self.recipe.spec.training

    def ask(self) -> list[Network]:
        return [self.as_played(network) for network in self.optimiser.ask()]

    def as_played(self, network: Network) -> Network:
        return mirrored(network, *self.wiring.mirror) if self.training.symmetric else network

    @property
    def last_start(self) -> int:
        """The generations that were done when it last started from random networks."""
        return max(self.restarts, default=0)

    def warms_up(self, generation: int) -> bool:
        """After a restart it ends once the way is found, or it could take every generation left."""
        training = self.training
        found = any(check.success >= training.stall_below for check in self.checks)
        return generation < max(training.warm_up, 0 if found else self.last_start + training.warm_up // 2)

    def restart(self, seed: int) -> None:
        """Go on from new random networks. The leader so far can still win."""
        self.reserves.append(self.leaders[0])
        self.restarts.append(len(self.history))
        self.optimiser = optimiser_for(self.recipe, self.wiring, seed, self.parent, len(self.restarts))
        self.checks = []

    def state(self) -> dict[str, Any]:
        return {
            "optimiser": self.optimiser.state(),
            "history": self.history,
            "leaders": NETWORKS.dump_python(self.leaders, mode="json"),
            "checks": self.checks,
            "restarts": self.restarts,
            "reserves": NETWORKS.dump_python(self.reserves, mode="json"),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.optimiser.restore(state["optimiser"])
        self.history = [Generation(*row) for row in state["history"]]
        self.leaders = NETWORKS.validate_python(state["leaders"])
        self.checks = [Progress(*row) for row in state["checks"]]
        self.restarts = list(map(int, state["restarts"]))
        self.reserves = NETWORKS.validate_python(state["reserves"])
