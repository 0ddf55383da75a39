"""Where brains train. Each way of training is a subclass, and the training loop knows none from another."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdforge.engine.casts import Cast
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice

# Separate random streams, so that winners are picked, and brains judged, on layouts that selection never saw.
SELECTION, FINAL, FRESH, WARM_UP = range(4)


class Trial(NamedTuple):
    """Names some episodes, in a way that any machine can make them from."""

    brain: str  # whose practice they are
    stream: int | None = None  # None for the shot itself
    size: int = 1  # of the stream
    chosen: tuple[int, ...] | None = None  # by default, all


class Term(NamedTuple):
    """One of the things that a cost adds up."""

    name: str
    brain: str | None  # whose objective it is; None for an outcome
    weight: float
    is_miss: bool = False  # of a measured figure, as a share of it: too much is above 0, and too little below


def terms_of(scene: Scene, wirings: Mapping[str, Wiring]) -> list[Term]:
    terms = []
    for brain, wiring in wirings.items():
        terms += [Term(name, brain, weight) for name, _, weight in wiring.objectives]
        terms += [Term(ending.use, brain, ending.weight) for ending in wiring.endings]
    return terms + [Term(name, None, outcome.weight) for name, outcome in scene.spec.outcomes.items()]


class Environment(ABC):
    """Its episodes mean nothing to anyone else."""

    # Each generation draws its episodes from a stock of this many times as many, and the winners are picked
    # on that many times as many.
    stock: ClassVar[int] = 32
    final: ClassVar[int] = 8
    # Whether every generation meets the very same episode, so that a cost is the last word on a candidate.
    is_fixed: ClassVar[bool] = False
    # Whether a result holds only for one combination of networks, one for each brain.
    needs_team: ClassVar[bool] = False
    # Whether a frozen brain shares the score. In a task it may be there to get in the way.
    scores_frozen: ClassVar[bool] = True

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring]) -> None:
        self.scene, self.wirings, self.terms = scene, dict(wirings), terms_of(scene, wirings)

    def selection(self, brain: str, layouts: int, random: Generator) -> Trial:
        """A generation's episodes: one from each place in the stock's cycle, so that it meets every kind."""
        chosen = layouts * random.integers(self.stock, size=layouts) + np.arange(layouts)
        return Trial(brain, SELECTION, self.stock * layouts, tuple(chosen.tolist()))

    def warm_up(self, brain: str, layouts: int, random: Generator) -> Trial:
        """An early generation's episodes, for an environment that has cheaper ones."""
        return self.selection(brain, layouts, random)

    def is_crowded(self, episode: Any) -> bool:
        """Whether it has more agents than usual, and so is left out of a warm-up."""
        return False

    def finals(self, brain: str, layouts: int) -> list[tuple[Trial, float]]:
        """What picks the winners, with weights. The first gives the cost that is reported."""
        return [(Trial(brain, FINAL, self.final * layouts), 1.0)]

    def can_stall(self, brain: str) -> bool:
        """Whether success tells a run of that brain that is stuck from one that is done."""
        return False

    def success_and_cost(
        self, episodes: Sequence[Any], cast: Cast, practice: Practice
    ) -> tuple[float, float]:
        """For an environment in which a run can stall."""
        raise NotImplementedError

    def length(self, episode: Any, practice: Practice) -> float:
        """In seconds, for an environment whose episodes a policy can play."""
        raise NotImplementedError

    @property
    def sets(self) -> list[str]:
        """The hashes of the sets that have been used."""
        return []

    @property
    @abstractmethod
    def shot(self) -> Any:
        """The episode that `simulate` runs."""

    @abstractmethod
    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> Sequence[Any]: ...

    @abstractmethod
    def measure(self, episodes: Sequence[Any], casts: Sequence[Cast], practice: Practice) -> NDArray:
        """Casts × terms, as means over the episodes."""
