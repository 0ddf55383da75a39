"""Training against measured crowds: a scene's experiments, and the recordings that its recipes replay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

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
from crowdforge.training.environment import FRESH, WARM_UP, Term, Trial
from crowdforge.training.experiments import (
    Comparison,
    Experiment,
    Takes,
    figures_of,
    misses_of,
    play,
    stated_experiments,
)
from crowdforge.training.fresh_starts import FreshStarts
from crowdforge.training.replays import replays_of
from crowdforge.training.rollouts import (
    Episode,
    Rollout,
    check_size,
    start_practice,
    start_rollouts,
    term_values,
)

# In a round of episodes, so many are small groups, if the scene has more to it than its experiments.
PRACTISED = 8
# A figure that is shown is the median of so many takes.
TAKES = 5


class ExperimentEnvironment(PracticeEnvironment):
    """An episode is one experiment's crowd, alone on the set. Objectives count for each agent and second."""

    final = 6
    only_scores = False

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> None:
        super().__init__(scene, wirings, device)
        self.replays = {each.fitted: each for each in replays_of(self._stage(0), wirings)}
        self._emits = bool(self.replays)
        self.experiments = [*stated_experiments(self._stage(0)), *self.replays]
        self._objectives, self._columns = len(self.terms), {}
        for each in self.experiments:
            self._columns[each] = slice(len(self.terms), len(self.terms) + len(each.figures))
            self.terms += [
                Term(f"{each.name} {name}", each.brain, each.weight, True) for name in each.figures
            ]
        tried = {group for each in scene.spec.experiments.values() for group in each.groups}
        self._practised = PRACTISED if scene.spec.groups.keys() - tried else 0

    def selection(self, brain: str, layouts: int, random: Generator) -> Trial:
        return super().selection(brain, len(self._of(brain)) + self._practised, random)

    def warm_up(self, brain: str, layouts: int, random: Generator) -> Trial:
        return super().selection(brain, layouts, random)._replace(stream=WARM_UP)

    def finals(self, brain: str, layouts: int) -> list[tuple[Trial, float]]:
        return super().finals(brain, len(self._of(brain)) + self._practised)

    def length(self, episode: Episode, practice: Practice) -> float:
        if replay := episode.experiment and self.replays.get(episode.experiment):
            return replay.seconds
        return self.scene.spec.preroll + self.scene.duration if episode.experiment else practice.seconds

    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> list[Episode]:
        """In whole rounds: each experiment once, and then any small groups."""
        if stream == WARM_UP or not (own := self._of(brain)):
            return super().episodes(count, brain, practice, stream, key)
        rounds, each = -(-count // (len(own) + self._practised)), self._practised
        practised = super().episodes(rounds * each, brain, practice, stream, key) if each else []
        random, episodes = np.random.default_rng((self.scene.seed, stream, key)), []
        for number in range(rounds):
            everyone = self._fresh_starts.draw(random) if self.scene.spec.experiments else None
            episodes += [self._episode(experiment, everyone, random) for experiment in own]
            episodes += practised[number * each : (number + 1) * each]
            check_size(self.scene, sum(len(episode.agents) for episode in episodes))
        return episodes

    def measure(self, episodes: Sequence[Episode], casts: Sequence[Cast], practice: Practice) -> NDArray:
        values, first = np.zeros((len(casts), len(self.terms))), self._objectives
        if practised := [each for each in episodes if not each.experiment]:
            values[:, :first] = super().measure(practised, casts, practice) * len(practised) / len(episodes)
        tried = [each for each in episodes if each.experiment]
        rounds = len(tried) / max(len({each.experiment for each in tried}), 1)
        for rollout, played in self._played(tried, casts, practice):
            agent_seconds = rollout.run.totals()[0][..., -1].sum(axis=2, keepdims=True).clip(1.0)
            values[rollout.casts, :first] += (term_values(rollout) / agent_seconds).sum(axis=1) / len(
                episodes
            )
            for experiment, takes in played:
                values[rollout.casts, self._columns[experiment]] += misses_of(experiment, takes) / rounds
        return values

    def comparisons(self, brain: str | None, cast: Cast, practice: Practice) -> list[Comparison]:
        """On takes that training never saw."""
        episodes = self.episodes(TAKES * (len(self._of(brain)) + self._practised), brain, practice, FRESH, 0)
        found: dict[tuple[Experiment, bool], list[dict[str, NDArray]]] = {}
        for _, played in self._played([each for each in episodes if each.experiment], [cast], practice):
            for experiment, takes in played:
                found.setdefault((experiment, False), []).append(figures_of(experiment, takes))
                if replay := self.replays.get(experiment):
                    rest = takes._replace(tracks=replace(takes.tracks, part=replay.held_out.part))
                    found.setdefault((replay.held_out, True), []).append(figures_of(replay.held_out, rest))
        return [
            Comparison(
                experiment.name,
                held_out,
                name,
                experiment.aim(name),
                float(np.median([each[name] for each in takes])),
            )
            for (experiment, held_out), takes in found.items()
            for name in takes[0]
        ]

    def _played(
        self, episodes: Sequence[Episode], casts: Sequence[Cast], practice: Practice
    ) -> Iterator[tuple[Rollout, list[tuple[Experiment, Takes]]]]:
        for seconds in dict.fromkeys(self.length(each, practice) for each in episodes):
            alike = [each for each in episodes if self.length(each, practice) == seconds]
            for rollout in start_rollouts(alike, casts):
                own = (alike[number] for number in rollout.episodes)
                layouts = [(each.experiment, each.starts) for each in own if each.experiment]
                takes = play(rollout.run, layouts, seconds)
                yield (
                    rollout,
                    [(experiment, each) for (experiment, _), each in zip(layouts, takes, strict=True)],
                )

    def _episode(self, experiment: Experiment, everyone: Starts | None, random: Generator) -> Episode:
        if replay := self.replays.get(experiment):
            starts = replay.draw(random)
        else:
            assert everyone
            groups = self.scene.spec.experiments[experiment.name].groups
            starts = everyone.take(
                np.isin(everyone.group, list(map(list(self.scene.spec.groups).index, groups)))
            )
        return Episode(
            self._model, starts, agent_records(self._model.stage, starts), start_practice, experiment
        )

    def _of(self, brain: str | None) -> list[Experiment]:
        return [each for each in self.experiments if not brain or each.brain in (brain, None)]

    @cached_property
    def _model(self) -> Model:
        spare_ticks = round(HEAD_START_S / self.scene.spec.step)
        return Model(self._stage(0), self.wirings, self.device, spare_ticks, emits=self._emits)

    @cached_property
    def _fresh_starts(self) -> FreshStarts:
        return FreshStarts(self._stage(0))
