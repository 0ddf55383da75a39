"""Training against measured crowds: a scene's experiments, and the recordings that its recipes replay."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.casts import Cast
from crowdforge.engine.device import Device
from crowdforge.engine.model import Model
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice
from crowdforge.staging.starts import Starts
from crowdforge.training.crowd_environments import HEAD_START_S, PracticeEnvironment
from crowdforge.training.environment import WARM_UP, Term, Trial
from crowdforge.training.experiments import Experiment, Takes, miss_of, play, stated_experiments
from crowdforge.training.restarts import Restarts
from crowdforge.training.rollouts import (
    Episode,
    Rollout,
    check_size,
    start_practice,
    start_rollouts,
    term_values,
)


class ExperimentEnvironment(PracticeEnvironment):
    """An episode is one experiment's groups, alone on the set. Objectives count for each agent and second."""

    final = 6

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> None:
        super().__init__(scene, wirings, device)
        self.experiments = list(stated_experiments(self._stage(0)))
        self.terms += [Term(each.name, each.brain, each.weight) for each in self.experiments]

    def seconds(self, practice: Practice) -> float:
        return self.scene.spec.preroll + self.scene.duration

    def selection(self, brain: str, layouts: int, random: Generator) -> Trial:
        return super().selection(brain, len(self._of(brain)), random)

    def warm_up(self, brain: str, layouts: int, random: Generator) -> Trial:
        return super().selection(brain, layouts, random)._replace(stream=WARM_UP)

    def finals(self, brain: str, layouts: int) -> list[tuple[Trial, float]]:
        return super().finals(brain, len(self._of(brain)))

    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> list[Episode]:
        """Each experiment in turn, and all as often."""
        if stream == WARM_UP:
            return super().episodes(count, brain, practice, stream, key)
        random, episodes = np.random.default_rng((self.scene.seed, stream, key)), []
        while len(episodes) < count:
            everyone = self._restarts.draw(random)
            for experiment in self._of(brain):
                groups = self.scene.spec.experiments[experiment.name].groups
                numbers = [list(self.scene.spec.groups).index(name) for name in groups]
                starts = everyone.take(np.isin(everyone.group, numbers))
                agents = agent_records(self._model.stage, starts)
                episodes.append(Episode(self._model, starts, agents, start_practice, experiment))
            check_size(self.scene, sum(len(each.agents) for each in episodes))
        return episodes

    def measure(self, episodes: Sequence[Episode], casts: Sequence[Cast], practice: Practice) -> NDArray:
        if not episodes[0].experiment:
            return np.pad(super().measure(episodes, casts, practice), [(0, 0), (0, len(self.experiments))])
        values = np.zeros((len(casts), len(episodes), len(self.terms)))
        first, rounds = len(self.terms) - len(self.experiments), len(episodes) / len(_experiments(episodes))
        for rollout, takes in self.played(episodes, casts, practice):
            agent_seconds = rollout.run.totals()[0][..., -1].sum(axis=2, keepdims=True)
            rates = term_values(rollout) / agent_seconds.clip(1.0) / len(episodes)
            values[rollout.casts, rollout.episodes, :first] = rates
            for number, own in zip(rollout.episodes, takes, strict=True):
                assert (experiment := episodes[number].experiment)
                term = first + self.experiments.index(experiment)
                values[rollout.casts, number, term] = miss_of(experiment, own) / rounds
        return values.sum(axis=1)

    def played(
        self, episodes: Sequence[Episode], casts: Sequence[Cast], practice: Practice
    ) -> Iterator[tuple[Rollout, list[Takes]]]:
        for rollout in start_rollouts(episodes, casts):
            own = (episodes[number] for number in rollout.episodes)
            layouts = [(each.experiment, each.starts) for each in own if each.experiment]
            yield rollout, play(rollout.run, layouts, self.seconds(practice))

    def _of(self, brain: str | None) -> list[Experiment]:
        return [each for each in self.experiments if not brain or each.brain in (brain, None)]

    @cached_property
    def _model(self) -> Model:
        return Model(self._stage(0), self.wirings, self.device, round(HEAD_START_S / self.scene.spec.step))

    @cached_property
    def _restarts(self) -> Restarts:
        return Restarts(self._stage(0))


def _experiments(episodes: Sequence[Episode]) -> set[Experiment | None]:
    return {each.experiment for each in episodes}
