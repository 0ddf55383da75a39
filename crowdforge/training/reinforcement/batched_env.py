"""A scene's task in many worlds at once, as NumPy arrays."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.engine.casts import Cast
from crowdforge.engine.tables import NONE
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.training.reinforcement.play import Columns, Play, Step
from crowdforge.training.rollouts import Episode


class BatchedEnv:
    """Made by `crowdforge.batched_env`. Arrays are worlds × agents, and zero where a world has fewer.

    Each reset draws the worlds from `stock`, whose episodes last `seconds`.
    """

    def __init__(
        self,
        stock: Sequence[Episode],
        seconds: Sequence[float],
        played: Sequence[str],
        others: Cast,
        worlds: int,
    ) -> None:
        self._stock, self._seconds, self._others, model = stock, seconds, others, stock[0].model
        self._columns = Columns(model.wirings, played)
        self._random = np.random.default_rng(model.stage.scene.seed)
        self._play: Play | None = None
        self.name = model.stage.scene.name
        self.shape = worlds, max(len(episode.agents) for episode in stock)
        self.input_names, self.output_names = self._columns.input_names, self._columns.output_names
        self.brain_names, self.group_names = list(model.wirings), list(model.stage.scene.spec.groups)
        self.fact_names, self.played = list(model.facts), list(played)

    @property
    def finished(self) -> bool:
        """Whether every world's episode is over."""
        return self._playing.finished

    @property
    def group(self) -> NDArray:
        """Each agent's number in `group_names`, or −1. It can change at a reset."""
        return self._spread(self._playing.group, NONE)

    @property
    def played_groups(self) -> dict[str, int]:
        """Those that can have a brain that is played, with the most agents that each has in an episode."""
        spec, played = self._stock[0].model.stage.scene.spec, set(self.played)
        regions = [region for region in spec.regions if region.brain in played]
        return {
            name: max(int((episode.agents["group"] == number).sum()) for episode in self._stock)
            for number, (name, group) in enumerate(spec.groups.items())
            if played & set(group.brain) or any(name in (region.groups or [name]) for region in regions)
        }

    def reset(self, seed: int | None = None) -> Step:
        """Begin new episodes in all the worlds. The same seed and actions always give the same steps."""
        if seed is not None:
            if not isinstance(seed, Integral) or seed < 0:
                raise CrowdforgeError(f"seed should be a whole number, 0 or more, not {seed!r:.40}.")
            self._random = np.random.default_rng(seed)
        self.close()
        chosen = np.resize(self._random.permutation(len(self._stock)), self.shape[0]).tolist()
        episodes, seconds = [self._stock[k] for k in chosen], [self._seconds[k] for k in chosen]
        self._play = Play(episodes, seconds, self._columns, self._others)
        self._filled = np.arange(self.shape[1]) < np.bincount(self._play.episode)[:, None]
        return Step(*map(self._spread, self._play.last))

    def step(self, actions: ArrayLike) -> Step:
        """Takes worlds × agents × outputs, which are clipped to ±1. Only those of the deciding count."""
        play, wanted = self._playing, (*self.shape, len(self.output_names))
        if play.finished:
            raise CrowdforgeError("every episode is over. Call reset.")
        try:
            given = np.asarray(actions, float)
        except (TypeError, ValueError):
            raise CrowdforgeError(f"actions should be an array of numbers, of shape {wanted}.") from None
        if given.shape != wanted:
            raise CrowdforgeError(
                f"actions should be worlds × agents × outputs, {wanted}, not {given.shape}."
            )
        if np.isnan(given[self._filled][play.last.deciding]).any():
            raise CrowdforgeError("an action is NaN. Outputs should be numbers from −1 to 1.")
        return Step(*map(self._spread, play.step(given[self._filled].clip(-1, 1))))

    def fact(self, name: str) -> NDArray:
        """One of `fact_names`, such as arrived or distance_left, as it stands."""
        if name not in self.fact_names:
            raise CrowdforgeError(f'no rule here keeps "{name}". {suggest(str(name), self.fact_names)}')
        return self._spread(self._playing.fact(name))

    def close(self) -> None:
        if self._play:
            self._play.close()
        self._play = None

    @property
    def _playing(self) -> Play:
        if not self._play:
            raise CrowdforgeError("no episode has begun. Call reset.")
        return self._play

    def _spread(self, values: NDArray, empty: int = 0) -> NDArray:
        spread = np.full((*self.shape, *values.shape[1:]), empty, values.dtype)
        spread[self._filled] = values
        return spread
