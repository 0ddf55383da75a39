"""Play experiments, and say how far each is from its measured crowd."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.tables import ALIVE
from crowdforge.scene.task import Bounds
from crowdforge.staging.itinerary import END
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts
from crowdforge.training.figures import SAMPLE_S, Tracks
from crowdforge.training.fitting import SCATTER

# A miss of more than the figure itself says little about which of two brains is nearer.
WORST_MISS = 1.0


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    brain: str | None  # None if several take part
    view: NDArray  # its low corner and its high one
    wanted: Mapping[str, Bounds]
    usual_map: NDArray | None
    weight: float = 1.0
    usual_order: NDArray | None = None  # by person; by default that of free walkers
    part: tuple[float, float] = (0.0, 1.0)  # as in `Tracks`

    @property
    def figures(self) -> list[str]:
        return [*self.wanted, *["where"] * (self.usual_map is not None)]

    def bounds(self, figure: str) -> Bounds:
        return self.wanted.get(figure) or Bounds(min=1, max=1)

    def aim(self, figure: str) -> tuple[float | None, float | None]:
        bounds, unbounded = self.bounds(figure), Bounds()
        return (
            bounds.min if bounds.min != unbounded.min else None,
            bounds.max if bounds.max != unbounded.max else None,
        )


@dataclass(frozen=True)
class Comparison:
    """One figure of one experiment."""

    experiment: str
    held_out: bool  # whether these are the people of a recording that training left out
    figure: str
    people: tuple[float | None, float | None]  # the least and the most that is wanted
    agents: float


class Takes(NamedTuple):
    """Every cast's take of one layout."""

    tracks: Tracks
    arrived: NDArray  # the share of those who have a goal
    free_times: NDArray  # by person: when it would arrive if nobody were in the way


def stated_experiments(stage: Stage) -> Iterator[Experiment]:
    spec, plan = stage.scene.spec, stage.ground.vertices[:, :2]
    for name, each in spec.experiments.items():
        brains = {brain for group in each.groups for brain in spec.groups[group].brain}
        brains |= {r.brain for r in spec.regions if r.brain and set(r.groups or each.groups) & {*each.groups}}
        view = stage.areas[each.view].outline.bounds if each.view else [plan.min(axis=0), plan.max(axis=0)]
        usual_map = np.array(each.where) if each.where else None
        brain = brains.pop() if len(brains) == 1 else None
        yield Experiment(name, brain, np.reshape(view, (2, 2)), each.wanted, usual_map, each.weight)


def play(run: Run, layouts: Sequence[tuple[Experiment, Starts]], seconds: float) -> list[Takes]:
    """Until the time is up or nobody is left."""
    stage, casts, samples, present = run.model.stage, run.shape[0], [], []
    last_due = max(starts.enters.max() for _, starts in layouts) + stage.scene.spec.preroll
    for sample in range(math.floor(seconds / SAMPLE_S) + 1):
        run.advance(round(sample * SAMPLE_S / stage.scene.spec.step) - run.steps_taken)
        present.append((run.read("presence") == ALIVE).reshape(casts, -1))
        samples.append(run.read("position").reshape(casts, -1, 2))
        if not present[-1].any() and sample * SAMPLE_S > last_due + SAMPLE_S:
            break
    arrived, takes, first = run.read("arrived").reshape(casts, -1) >= 0, [], 0
    for experiment, starts in layouts:
        own = slice(first, first := first + len(starts.id))
        # With one empty sample at the end, so that the last to leave are seen to have left.
        length = 2 + max((k for k, each in enumerate(present) if each[:, own].any()), default=0)
        position = np.stack([each[:, own] for each in samples[:length]], axis=2)
        position[~np.stack([each[:, own] for each in present[:length]], axis=2)] = np.nan
        due = (starts.enters + stage.scene.spec.preroll).clip(0)
        tracks = replace(Tracks.within(position, due, experiment.view), part=experiment.part)
        share = (arrived[:, own] | (starts.leg == END)).mean(axis=1)
        takes.append(Takes(tracks, share, due + _walking_times(stage, starts)))
    return takes


def _walking_times(stage: Stage, starts: Starts) -> NDArray:
    paces = np.array([group.speed.mean for group in stage.scene.spec.groups.values()])[starts.group]
    metres = np.zeros(len(paces))
    for leg in np.unique(starts.leg[starts.leg != END]):
        locations = starts.locations.take(starts.leg == leg)
        metres[starts.leg == leg] = stage.orders.goal_of(leg).route.left(stage.ground, locations)
    return metres / paces


def figures_of(experiment: Experiment, takes: Takes) -> dict[str, NDArray]:
    """Those that the experiment states, for each take."""
    tracks, usual = takes.tracks, experiment.usual_order
    measures = {
        "time": tracks.time,
        "flow": tracks.flow,
        "speed": tracks.speed,
        "density": tracks.density,
        "gap": tracks.gap,
        "order": lambda: tracks.order(takes.free_times if usual is None else usual),
        "arrived": lambda: takes.arrived,
        "where": lambda: tracks.where(np.asarray(experiment.usual_map)),
    }
    return {name: measures[name]() for name in experiment.figures}


def misses_of(experiment: Experiment, takes: Takes) -> NDArray:
    """Takes × figures: by what share each is over what is wanted."""
    misses = np.zeros((len(takes.arrived), len(experiment.figures)))
    for column, (name, values) in enumerate(figures_of(experiment, takes).items()):
        bounds = experiment.bounds(name)
        nearest = values.clip(bounds.min, bounds.max)
        miss = (values - nearest) / abs(nearest).clip(SCATTER)
        beyond = np.log(abs(miss).clip(WORST_MISS) / WORST_MISS)
        misses[:, column] = miss.clip(-WORST_MISS, WORST_MISS) * (1 + beyond)
    return misses
