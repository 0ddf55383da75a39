"""What the training loop needs of the place where brains practise: a crowd's arena, or a duel's."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from crowdforge.engine.company import Cast
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice


class Venue(Protocol):
    """Its episodes mean nothing to anyone else."""

    scene: Scene
    # Each generation draws its episodes from a stock of this many times as many.
    stock: int
    # The winners are picked on this many times as many.
    final: int

    @property
    def wirings(self) -> Mapping[str, Wiring]: ...

    @property
    def sets(self) -> list[str]:
        """The hashes of the sets that have been used."""

    @property
    def shot(self) -> Any:
        """The episode that `simulate` runs."""

    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> Sequence[Any]: ...

    def measure(self, episodes: Sequence[Any], casts: Sequence[Cast], practice: Practice) -> NDArray:
        """Casts × terms, as means over the episodes."""
