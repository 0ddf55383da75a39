"""A search for the networks that no others beat on every cost at once: pymoo's NSGA-II."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from crowdforge.brain.network import Network
from crowdforge.evolve.layers import Layers


class ParetoSearch:
    """A candidate is a network of each shape. Costs must not change between generations.

    pymoo can only save itself by pickle, so each generation starts it afresh from the survivors.
    """

    def __init__(self, shapes: Sequence[Layers], limit: float, axes: int, population: int, seed: int) -> None:
        self.shapes, self.size, self.seed, self.generation = shapes, population, seed, 0
        self._problem = Problem(n_var=sum(shape.size for shape in shapes), n_obj=axes, xl=-limit, xu=limit)
        self.weights, self.costs = np.zeros((0, self._problem.n_var)), np.zeros((0, axes))
        self._offspring = self._breed()

    def ask(self) -> list[tuple[Network, ...]]:
        return self.candidates(self._offspring)

    def tell(self, costs: NDArray) -> None:
        """Candidates × axes."""
        everyone = Population.new(
            X=np.vstack([self.weights, self._offspring]), F=np.vstack([self.costs, costs])
        )
        survivors = RankAndCrowding().do(
            self._problem, everyone, n_survive=self.size, random_state=self._random()
        )
        self.weights, self.costs = survivors.get("X", "F")
        self.generation += 1
        self._offspring = self._breed()

    def candidates(self, vectors: NDArray) -> list[tuple[Network, ...]]:
        """One for each row."""
        parts = np.hsplit(vectors, np.cumsum([shape.size for shape in self.shapes])[:-1])
        networks = (shape.networks(part) for shape, part in zip(self.shapes, parts, strict=True))
        return list(zip(*networks, strict=True))

    @property
    def front(self) -> NDArray:
        """The survivors that none beats, one for each set of costs."""
        best = NonDominatedSorting().do(self.costs, only_non_dominated_front=True)
        return best[np.unique(self.costs[best], axis=0, return_index=True)[1]]

    def choose(self, count: int) -> list[int]:
        """The front's best compromise, then those most unlike the ones chosen.

        They come from the more balanced half, since the ends of a front give up altogether on some cost.
        """
        front = self.front
        scaled = (self.costs[front] - self.costs[front].min(axis=0)) / (
            np.ptp(self.costs[front], axis=0) + 1e-12
        )
        balanced = np.argsort(np.linalg.norm(scaled, axis=1), kind="stable")[: max(count, len(front) // 2)]
        chosen = [balanced[0]]
        while len(chosen) < min(count, len(balanced)):
            apart = np.linalg.norm(scaled[balanced, None] - scaled[chosen], axis=2).min(axis=1)
            chosen.append(balanced[apart.argmax()])
        return front[chosen].tolist()

    def state(self) -> dict[str, Any]:
        return {"generation": self.generation, "weights": self.weights.tolist(), "costs": self.costs.tolist()}

    def restore(self, state: dict[str, Any]) -> None:
        self.generation = state["generation"]
        self.weights = np.reshape(state["weights"], (-1, self._problem.n_var))
        self.costs = np.reshape(state["costs"], (-1, self._problem.n_obj))
        self._offspring = self._breed()

    def _breed(self) -> NDArray:
        if not self.generation:
            return self._random().uniform(
                self._problem.xl, self._problem.xu, (self.size, self._problem.n_var)
            )
        algorithm = NSGA2(self.size, sampling=Population.new(X=self.weights, F=self.costs))
        algorithm.setup(self._problem, seed=int(self._random().integers(1, 2**31)))
        algorithm.tell(infills=algorithm.ask())
        return algorithm.ask().get("X")

    def _random(self) -> np.random.Generator:
        return np.random.default_rng((self.seed, self.generation))
