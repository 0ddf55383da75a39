"""Enforced Sub-Populations, after Wang, Gain and Nitschke's Comparing Crossover Operators in Neuro-Evolution.

Each neuron of the network has a sub-population of its own. A network is one member of each, drawn at random,
and a member is ranked by the mean cost of the networks that it was in.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.network import Network
from crowdforge.errors import CrowdforgeError
from crowdforge.evolve.esp_breeding import breed, delta_code
from crowdforge.evolve.esp_progress import RESCORED, Progress
from crowdforge.evolve.esp_settings import EspSettings
from crowdforge.evolve.layers import Layers

# UNDX and PCX need three different parents.
MIN_POPULATION = 3
# Stands in for a cost that is not finite. Sums of it do not overflow.
WORST_COST = 1e300

START, TEAMS, BREEDING = range(3)


class Esp:
    def __init__(self, inputs: int, outputs: int, population: int, settings: EspSettings, seed: int) -> None:
        if population < MIN_POPULATION:
            raise CrowdforgeError(f"ESP needs a population of {MIN_POPULATION} or more, not {population}.")
        self.settings, self.size, self.seed, self.generation = settings, population, seed, 0
        self.layers = Layers(inputs, outputs, settings)
        random, limit = self._random(START), settings.weight_range
        self.subpopulations = [
            random.uniform(-limit, limit, (population, genes)) for genes in self.layers.neuron_sizes
        ]
        rescored = random.uniform(-limit, limit, (len(RESCORED), self.layers.size))
        self.progress = Progress(rescored, settings.stagnation)

    def ask(self) -> list[Network]:
        """Population × trials networks. The first is the last generation's best."""
        return self.layers.networks(self._weights(self._teams()))

    def tell(self, costs: Sequence[float]) -> None:
        """Neurons are ranked by mean cost, so here the costs' values matter as well as their order."""
        finite = np.nan_to_num(np.array(costs, float), nan=WORST_COST, posinf=WORST_COST)
        teams, random = self._teams(), self._random(BREEDING)
        ranked = []
        for neurons, members in zip(self.subpopulations, teams, strict=True):
            means = np.bincount(members, finite[len(RESCORED) :]) / np.bincount(members)
            ranked.append(neurons[np.argsort(means, kind="stable")])
        consensus = np.hstack([neurons[: self.size // 2].mean(axis=0) for neurons in ranked])
        self.progress.record(self._weights(teams), finite, consensus)
        if self.progress.stagnant:
            best = np.split(self.progress.restart(), np.cumsum(self.layers.neuron_sizes)[:-1])
            self.subpopulations = [delta_code(neuron, self.size, self.settings, random) for neuron in best]
        else:
            self.subpopulations = [breed(neurons, self.settings, random) for neurons in ranked]
        self.generation += 1

    def state(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "generation": self.generation,
            "subpopulations": [neurons.tolist() for neurons in self.subpopulations],
            "progress": self.progress.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.seed, self.generation = state["seed"], state["generation"]
        self.subpopulations = [np.array(neurons) for neurons in state["subpopulations"]]
        self.progress.restore(state["progress"])

    def _teams(self) -> NDArray:
        """Sub-populations × networks: who is in each. A trial deals every member once."""
        shape = (len(self.subpopulations), self.settings.trials, self.size)
        dealt = self._random(TEAMS).random(shape).argsort(axis=-1).reshape(shape[0], -1)
        # The rescored networks take the first places, which costs those members one trial.
        return dealt[:, len(RESCORED) :]

    def _weights(self, teams: NDArray) -> NDArray:
        drawn = [neurons[members] for neurons, members in zip(self.subpopulations, teams, strict=True)]
        return np.vstack([self.progress.weights, np.hstack(drawn)])

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng((self.seed, stream, self.generation))
