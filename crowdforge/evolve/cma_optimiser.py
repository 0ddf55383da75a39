"""CMA-ES on the weights of a fixed network, by the cma library."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from crowdforge.brain.network import Network
from crowdforge.errors import CrowdforgeError
from crowdforge.evolve.layers import Layers, LayerSettings

# The mean, and the three samples that cma needs.
MIN_POPULATION = 4
# A run lasts its generations whatever happens, so the widest deviation is held to these multiples of `step`.
STEP_RANGE = (1e-4, 1e2)
# Than cma's default. With n weights, the covariance then moves by a share of 1 / 2n between decompositions.
RARER_DECOMPOSING = 5


class CmaSettings(LayerSettings):
    hidden: int = Field(4, ge=0, le=64)
    direct: bool = True
    step: float = Field(0.15, gt=0, le=100)  # the first deviation of each weight, around zero
    # Under noisy costs the deviation never shrinks by itself. This holds it to `step`, halved that often.
    half_life: float | None = Field(None, ge=1)  # generations


class Shape(Protocol):
    """Makes a network of each row of a matrix."""

    size: int

    def networks(self, vectors: NDArray) -> list[Network]: ...


class Cma:
    """cma can only save itself by pickle, so the state is each generation's ranks, which are replayed."""

    def __init__(self, inputs: int, outputs: int, population: int, settings: CmaSettings, seed: int) -> None:
        self._search(Layers(inputs, outputs, settings), population, settings, seed)

    def _search(self, shape: Shape, population: int, settings: CmaSettings, seed: int) -> None:
        if population < MIN_POPULATION:
            raise CrowdforgeError(f"CMA-ES needs a population of {MIN_POPULATION} or more, not {population}.")
        self.shape, self.settings, self.size = shape, settings, population
        self._start(seed)

    def ask(self) -> list[Network]:
        """The distribution's mean, which averages out the luck of noisy costs, and then the samples."""
        return self.shape.networks(np.array([self._strategy.mean, *self._samples]))

    def tell(self, costs: Sequence[float]) -> None:
        self._advance(np.argsort(np.argsort(costs[1:], kind="stable")).tolist())

    def state(self) -> dict[str, Any]:
        return {"seed": self.seed, "ranks": list(self._ranks), "mean": self._strategy.mean.tolist()}

    def restore(self, state: dict[str, Any]) -> None:
        self._start(state["seed"])
        for ranks in state["ranks"]:
            self._advance(ranks)
        if not np.allclose(self._strategy.mean, state["mean"], rtol=1e-3, atol=0.1 * self.settings.step):
            raise CrowdforgeError(
                "the checkpoint's CMA-ES run comes out differently here. "
                "Resume it with the versions of cma and numpy that began it, or train afresh."
            )

    def _start(self, seed: int) -> None:
        # Slow to import, since it loads pyplot.
        import cma

        self.seed, self._random = seed, np.random.default_rng(seed)
        self._ranks: list[list[int]] = []
        options = {
            "popsize": self.size - 1,
            "randn": self._normal,
            "seed": np.nan,  # leaves numpy's global generator alone
            # From 300 weights up the default is a rule that draws from the global generator.
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "CMA_mirrors": 0,
            "conditioncov_alleviate": False,  # it would change coordinates, which STEP_RANGE cannot follow
            "verbose": -9,  # no output and no log files
        }
        self._strategy = cma.CMAEvolutionStrategy(np.zeros(self.shape.size), self.settings.step, options)
        self._strategy.sm.lazy_update_gap *= RARER_DECOMPOSING
        self._samples = self._strategy.ask()

    def _advance(self, ranks: list[int]) -> None:
        self._strategy.tell(self._samples, [float(rank) for rank in ranks])
        widest = self._strategy.stds.max() / self.settings.step
        least, most = STEP_RANGE
        if self.settings.half_life:
            most = max(0.5 ** (len(self._ranks) / self.settings.half_life), least)
        self._strategy.sigma *= np.clip(widest, least, most) / widest
        self._ranks.append(ranks)
        self._samples = self._strategy.ask()

    def _normal(self, count: int, size: int) -> NDArray:
        """Normal draws, turned into the covariance's eigenbasis so that cma turns them back.

        Rounding decides that basis wherever eigenvalues are equal. Unless it cancels like this, a replay on
        another machine or thread count draws wholly other samples than those that were ranked.
        """
        return self._random.standard_normal((count, size)) @ self._strategy.sm.B
