"""Score casts of networks on episodes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.company import Cast, Company
from crowdforge.engine.facts import fact
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run, quicker_driver
from crowdforge.planners.locked import open_locked
from crowdforge.planners.pursuit import pursuits_of
from crowdforge.planners.tally import Tally
from crowdforge.recording.shot import start_shot
from crowdforge.scene.crowd import MAX_AGENTS
from crowdforge.scene.loading import Scene
from crowdforge.staging.starts import Starts
from crowdforge.training.venue import Venue


class Episode(NamedTuple):
    model: Model
    starts: Starts
    agents: NDArray  # their records
    directed: bool = False  # whether it has the shot's planners, and so runs one cast at a time


class Term(NamedTuple):
    """One of the things that a cost adds up."""

    name: str
    brain: str | None  # whose objective it is; None for an outcome
    weight: float


class Rollout(NamedTuple):
    casts: slice
    episodes: list[int]
    run: Run
    tally: Tally


def check_size(scene: Scene, agents: int) -> None:
    """`agents` is the sum over all the episodes that are held at once."""
    if agents > MAX_AGENTS:
        raise scene.error(
            (),
            f"its episodes hold {agents:,} agents at once, more than the limit of {MAX_AGENTS:,}. "
            "Lower the number of episodes or layouts, their agents, or the population.",
        )


def start_rollouts(episodes: Sequence[Episode], casts: Sequence[Cast]) -> Iterator[Rollout]:
    """A run for each set, or else for each cast and episode. Finish with one before taking the next."""
    for where, numbers, run in (_one_by_one if episodes[0].directed else _all_at_once)(episodes, casts):
        if run.model.stage.scene.spec.task and not episodes[0].directed:
            run.direct(pursuits_of(run))
        run.direct([tally := Tally(run)])
        yield Rollout(where, numbers, run, tally)


def _all_at_once(
    episodes: Sequence[Episode], casts: Sequence[Cast]
) -> Iterator[tuple[slice, list[int], Run]]:
    company = Company(episodes[0].model, casts)
    for model in dict.fromkeys(episode.model for episode in episodes):
        numbers = [number for number, episode in enumerate(episodes) if episode.model is model]
        layouts = [episodes[number].agents for number in numbers]
        check_size(model.stage.scene, len(casts) * sum(map(len, layouts)))
        yield (
            slice(None),
            numbers,
            Run(model, layouts, company, quicker_driver(model, max(map(len, layouts)))),
        )


def _one_by_one(episodes: Sequence[Episode], casts: Sequence[Cast]) -> Iterator[tuple[slice, list[int], Run]]:
    for number, (model, starts, *_) in enumerate(episodes):
        with open_locked(model.stage) as locked:
            for k, cast in enumerate(casts):
                model.reset_routes()
                yield slice(k, k + 1), [number], start_shot(model, cast, locked, starts)[0]


def terms_of(source: Venue | Model) -> list[Term]:
    scene = source.stage.scene if isinstance(source, Model) else source.scene
    terms = []
    for brain, wiring in source.wirings.items():
        terms += [Term(name, brain, weight) for name, _, weight in wiring.objectives]
        terms += [Term(ending.use, brain, ending.weight) for ending in wiring.endings]
    return terms + [Term(name, None, outcome.weight) for name, outcome in scene.spec.outcomes.items()]


def term_values(rollout: Rollout) -> NDArray:
    """Casts × layouts × terms, summed over agents and time. An ending counts for an agent's last brain."""
    run, columns = rollout.run, []
    costs, objectives = run.costs(), run.model.kit.objectives
    for brain, wiring in enumerate(run.model.wirings.values()):
        columns += [costs[:, :, brain, objectives.index(part)] for _, part, _ in wiring.objectives]
        for ending in wiring.endings:
            values = np.minimum(fact(run, ending.use), ending.up_to) * (run.read("brain") == brain)
            columns.append(run.totals(values))
    return np.dstack([*columns, rollout.tally.misses])


def score(episodes: Sequence[Episode], casts: Sequence[Cast], seconds: float) -> NDArray:
    """Casts × episodes × terms. A task's values are totals; others are for each agent and second."""
    spec = episodes[0].model.stage.scene.spec
    values = np.zeros((len(casts), len(episodes), len(terms_of(episodes[0].model))))
    for rollout in start_rollouts(episodes, casts):
        rollout.run.advance(max(1, round(seconds / spec.step)))
        values[rollout.casts, rollout.episodes] = term_values(rollout)
    return values if spec.task else values / (seconds * np.array([[len(each.agents)] for each in episodes]))
