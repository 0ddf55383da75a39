"""Take several training runs a generation on, with their candidates in one launch.

Worlds do not meet and each has its own seed, so a run gets the very costs that it would get alone.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.casts import Cast, pack_casts
from crowdforge.engine.run import SMALL_WORLD, Worlds
from crowdforge.planners.tally import Tally
from crowdforge.training.crowd_environments import CrowdEnvironment
from crowdforge.training.rollouts import Episode, Rollout, played, start_practice, start_task
from crowdforge.training.trainer import Proposal, Trainer

# Runs stop joining a launch at this many agents: about 1 GB.
LAUNCH_AGENTS = 1_000_000


class _Entry(NamedTuple):
    """A run's episodes on one set."""

    casts: Sequence[Cast]
    episodes: list[Episode]
    seconds: float
    scores: NDArray  # the run's casts × episodes × terms, to be filled
    columns: list[int]  # these episodes' places there

    @property
    def agents(self) -> int:
        return len(self.casts) * sum(len(each.agents) for each in self.episodes)

    @property
    def likeness(self) -> Hashable:
        model, sizes = self.episodes[0].model, tuple(len(each.agents) for each in self.episodes)
        # Large worlds are sorted into a grid, whose shape depends on their sizes.
        grid = sizes if max(sizes) > SMALL_WORLD else None
        return model.stage.scene.source.path, model.likeness, self.episodes[0].start, self.seconds, grid


def breed_together(runs: Sequence[tuple[Trainer, Sequence[str]]]) -> list[int]:
    """`Trainer.breed`, for each trainer and its team."""
    proposed = [(trainer, trainer.propose(team)) for trainer, team in runs]
    entered = [_entries(*each) if len(runs) > 1 else [] for each in proposed]
    for launch in _launches([entry for entries in entered for entry in entries]):
        _play(launch)
    return [
        trainer.select(proposal, _values(trainer, proposal, entries))
        for (trainer, proposal), entries in zip(proposed, entered, strict=True)
    ]


def _entries(trainer: Trainer, proposal: Proposal) -> list[_Entry]:
    """Empty for a run that has to be measured alone."""
    learner, episodes = trainer.learners[proposal.trial.brain], trainer.episodes_of(proposal)
    environment = learner.environment
    if not (isinstance(environment, CrowdEnvironment) and environment.only_scores):
        return []
    if not all(map(_can_share, episodes)):
        return []
    casts, seconds = (
        trainer.casts(proposal.team, proposal.candidates),
        environment.seconds(learner.training.practice),
    )
    scores, entries = np.zeros((len(casts), len(episodes), len(environment.terms))), []
    for model in dict.fromkeys(episode.model for episode in episodes):
        columns = [number for number, episode in enumerate(episodes) if episode.model is model]
        entries.append(_Entry(casts, [episodes[number] for number in columns], seconds, scores, columns))
    return entries if all(entry.agents <= LAUNCH_AGENTS for entry in entries) else []


def _can_share(episode: Episode) -> bool:
    """Rerouting, chases and locked takes are planned on the host, for one seed."""
    chases = any(group.plan for group in episode.model.stage.scene.spec.groups.values())
    return episode.start in (start_practice, start_task) and not chases


def _launches(entries: Sequence[_Entry]) -> list[list[_Entry]]:
    alike: dict[Hashable, list[list[_Entry]]] = {}
    for entry in entries:
        launches = alike.setdefault(entry.likeness, [[]])
        if sum(each.agents for each in launches[-1]) + entry.agents > LAUNCH_AGENTS:
            launches.append([])
        launches[-1].append(entry)
    return [launch for launches in alike.values() for launch in launches]


def _play(entries: Sequence[_Entry]) -> None:
    casts: list[Cast] = []
    layouts: list[NDArray] = []
    worlds = []
    for entry in entries:
        own = Worlds.every_pair(
            len(entry.casts), len(entry.episodes), entry.episodes[0].model.stage.scene.seed
        )
        worlds.append(own._replace(cast=own.cast + len(casts), layout=own.layout + len(layouts)))
        casts += entry.casts
        layouts += [episode.agents for episode in entry.episodes]
    first = entries[0].episodes[0]
    start = start_task if first.start is start_task else start_practice
    run = start(first.model, layouts, pack_casts(first.model, casts), None, Worlds(*np.hstack(worlds)))
    run.direct([tally := Tally(run)])
    values = played(Rollout(slice(len(casts)), list(range(len(layouts))), run, tally), entries[0].seconds)
    ends = np.cumsum([len(each.cast) for each in worlds])
    for entry, scores in zip(entries, np.split(values, ends[:-1]), strict=True):
        entry.scores[:, entry.columns] = scores.reshape(len(entry.casts), len(entry.columns), -1)


def _values(trainer: Trainer, proposal: Proposal, entries: Sequence[_Entry]) -> NDArray:
    learner = trainer.learners[proposal.trial.brain]
    if not (entries and isinstance(learner.environment, CrowdEnvironment)):
        return trainer.values(proposal.team, proposal.candidates, proposal.trial)
    return learner.environment.mean_of(
        entries[0].scores, trainer.episodes_of(proposal), learner.training.practice
    )
