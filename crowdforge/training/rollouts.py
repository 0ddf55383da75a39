"""Score casts of networks on episodes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.packing import PackedNetworks
from crowdforge.engine.casts import Cast, pack_casts
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run, Worlds, quicker_driver
from crowdforge.planners.conditions import Conditions
from crowdforge.planners.locked import LockedTake, open_locked
from crowdforge.planners.pursuit import pursuits_of
from crowdforge.planners.routing import needs_routing
from crowdforge.planners.tally import Tally
from crowdforge.recording.shot import start_shots
from crowdforge.scene.crowd import MAX_AGENTS
from crowdforge.scene.loading import Scene
from crowdforge.staging.starts import Starts
from crowdforge.training.environment import terms_of
from crowdforge.training.experiments import Experiment

# Worlds that have routes of their own run in batches of at most this many route vertices: about 1 GB.
BATCH_WAYS = 60_000_000

# Starts every cast on every layout.
Start = Callable[[Model, Sequence[NDArray], PackedNetworks, LockedTake | None], Run]


class Episode(NamedTuple):
    model: Model
    starts: Starts
    agents: NDArray  # their records
    start: Start
    experiment: Experiment | None = None


class Rollout(NamedTuple):
    casts: slice
    episodes: list[int]
    run: Run
    tally: Tally


def start_practice(
    model: Model, layouts: Sequence[NDArray], casts: PackedNetworks, _: object, chosen: Worlds | None = None
) -> Run:
    return Run(model, layouts, casts, quicker_driver(model, max(map(len, layouts))), chosen=chosen)


def start_task(
    model: Model, layouts: Sequence[NDArray], casts: PackedNetworks, _: object, chosen: Worlds | None = None
) -> Run:
    run = start_practice(model, layouts, casts, None, chosen)
    run.direct([Conditions(), *pursuits_of(run)])
    return run


def check_size(scene: Scene, agents: int) -> None:
    """`agents` is the sum over all the episodes that are held at once."""
    if agents > MAX_AGENTS:
        raise scene.error(
            (),
            f"its episodes hold {agents:,} agents at once, more than the limit of {MAX_AGENTS:,}. "
            "Lower the number of episodes or layouts, their agents, or the population.",
        )


def start_rollouts(episodes: Sequence[Episode], casts: Sequence[Cast]) -> Iterator[Rollout]:
    """As few runs as will hold them: one for each set, as a rule. Finish with one before taking the next."""
    packed, start, brains = (
        pack_casts(episodes[0].model, casts),
        episodes[0].start,
        len(episodes[0].model.wirings),
    )
    for model in dict.fromkeys(episode.model for episode in episodes):
        numbers = [number for number, episode in enumerate(episodes) if episode.model is model]
        with open_locked(model.stage if start is start_shots else None) as locked:
            for some_casts, some in _batches(model, start, len(casts), numbers, episodes):
                own = packed._replace(
                    roles=packed.roles[some_casts.start * brains : some_casts.stop * brains]
                )
                run = start(model, [episodes[number].agents for number in some], own, locked)
                run.direct([tally := Tally(run)])
                yield Rollout(some_casts, some, run, tally)


def _batches(
    model: Model, start: Start, casts: int, numbers: list[int], episodes: Sequence[Episode]
) -> Iterator[tuple[slice, list[int]]]:
    agents, worlds = sum(len(episodes[number].agents) for number in numbers), casts * len(numbers)
    if start is start_shots:
        ways = model.fixed.rows["usual_ways"] * needs_routing(model.stage)
        worlds = max(1, min(BATCH_WAYS // max(ways, 1), MAX_AGENTS * len(numbers) // agents // 4))
    else:
        check_size(model.stage.scene, casts * agents)
    step = max(1, worlds // len(numbers))
    for first in range(0, casts, step):
        for number in range(0, len(numbers), worlds):
            yield slice(first, min(first + step, casts)), numbers[number : number + worlds]


def term_values(rollout: Rollout) -> NDArray:
    """Casts × layouts × terms, summed over agents and time."""
    run, columns, ending = rollout.run, [], 0
    run.tally(0, sum(len(wiring.endings) for wiring in run.model.wirings.values()))
    costs, tallies = run.totals()
    for brain, wiring in enumerate(run.model.wirings.values()):
        own = [run.model.kit.objectives.index(part) for _, part, _ in wiring.objectives]
        columns += [costs[:, :, brain, own], tallies[..., ending : (ending := ending + len(wiring.endings))]]
    return np.dstack([*columns, rollout.tally.misses(rollout.tally.counts())])


def score(episodes: Sequence[Episode], casts: Sequence[Cast], seconds: float) -> NDArray:
    """Casts × episodes × terms."""
    model = episodes[0].model
    values = np.zeros((len(casts), len(episodes), len(terms_of(model.stage.scene, model.wirings))))
    for rollout in start_rollouts(episodes, casts):
        values[rollout.casts, rollout.episodes] = played(rollout, seconds)
    return values


def played(rollout: Rollout, seconds: float) -> NDArray:
    """Its `term_values` after that long."""
    rollout.run.advance(max(1, round(seconds / rollout.run.model.stage.scene.spec.step)))
    return term_values(rollout)
