"""The ways in which a crowd's brains train on their objectives and outcomes."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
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
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import check_outcomes
from crowdforge.recording.shot import shot_records, shot_starts, start_shots
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice
from crowdforge.staging.stage import Stage, build_stage
from crowdforge.staging.starts import Starts, place_agents
from crowdforge.training.controls import judged_brains
from crowdforge.training.environment import FINAL, FRESH, SELECTION, Environment, Trial
from crowdforge.training.experiments import Comparison
from crowdforge.training.fresh_starts import FreshStarts, crowded_stage
from crowdforge.training.judging import judge
from crowdforge.training.practice import PracticeGround
from crowdforge.training.rollouts import Episode, check_size, score, start_practice, start_task

# Of a generated set, each stream has up to this many draws of its own.
VARIANTS = {SELECTION: 16, FINAL: 8, FRESH: 1000}
# Episodes find cars and other repeating movers up to this far along.
HEAD_START_S = 120.0
# By default a crowded episode has at most this many times the agents of the others.
CROWD_TIMES = 4
# Of a generated set, crowded episodes use only this many of a stream's draws, each being staged again.
CROWDED_VARIANTS = 4


class CrowdEnvironment(Environment):
    # Whether `measure` needs nothing of an episode but its scores, so that runs can share a launch.
    only_scores = True

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> None:
        super().__init__(scene, wirings)
        self.device = device
        self._stages: dict[tuple[int, int | None], Stage] = {}

    @property
    def sets(self) -> list[str]:
        return [stage.set.sha256 for stage in self._stages.values()]

    @abstractmethod
    def seconds(self, practice: Practice) -> float:
        """The length of an episode."""

    def length(self, episode: Episode, practice: Practice) -> float:
        """Of one episode, for an environment that has longer ones too."""
        return self.seconds(practice)

    def comparisons(self, brain: str | None, cast: Cast, practice: Practice) -> list[Comparison]:
        """With measured crowds, for an environment that has any."""
        return []

    @abstractmethod
    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> list[Episode]: ...

    @cached_property
    def shot(self) -> Episode:
        stage = self._stage(0)
        with open_locked(stage) as locked:
            model = Model(stage, self.wirings, self.device, take_rows=locked.rows if locked else 0)
            starts = shot_starts(stage, locked)
            start = start_shots if _has_planners(self.scene) else start_task
            return Episode(model, starts, shot_records(stage, starts, locked), start)

    def measure(self, episodes: Sequence[Episode], casts: Sequence[Cast], practice: Practice) -> NDArray:
        return self.mean_of(score(episodes, casts, self.seconds(practice)), episodes, practice)

    def mean_of(self, scores: NDArray, episodes: Sequence[Episode], practice: Practice) -> NDArray:
        """From casts × episodes × terms to casts × terms."""
        return scores.mean(axis=1)

    def _stage(self, variant: int, crowd: int | None = None) -> Stage:
        if (key := (variant, crowd)) not in self._stages:
            scene = replace(self.scene, variant=variant)
            self._stages[key] = crowded_stage(scene, crowd) if crowd else build_stage(scene)
            check_outcomes(self._stages[key], self.wirings)
        return self._stages[key]


class PracticeEnvironment(CrowdEnvironment):
    """Small groups, cut from the crowd where a brain is in charge. Costs are for each agent and second."""

    _emits = False

    def seconds(self, practice: Practice) -> float:
        return practice.seconds

    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> list[Episode]:
        check_size(self.scene, count * practice.agents)
        model, ground = self._ground
        layouts = ground.layouts(count, brain, practice, (self.scene.seed, stream, key))
        return [
            Episode(model, each.starts, agent_records(model.stage, *each), start_practice) for each in layouts
        ]

    def mean_of(self, scores: NDArray, episodes: Sequence[Episode], practice: Practice) -> NDArray:
        agent_seconds = practice.seconds * np.array([[len(each.agents)] for each in episodes])
        return (scores / agent_seconds).mean(axis=1)

    @cached_property
    def _ground(self) -> tuple[Model, PracticeGround]:
        stage = self._stage(0)
        return Model(stage, self.wirings, self.device, emits=self._emits), PracticeGround(
            stage, place_agents(stage)
        )


class TaskEnvironment(CrowdEnvironment):
    """The whole scene, from fresh starts, with everyone there from the first. Costs are totals.

    Where episodes have fewer agents than the shot, one in each generation is crowded: it has more of them, as
    close together as in the shot. Its cost is scaled to the others' count.
    """

    scores_frozen = False

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> None:
        assert scene.spec.task
        super().__init__(replace(scene, agents=scene.agents or scene.spec.task.agents), wirings, device)
        self._task = scene.spec.task
        self._sets: dict[tuple[int, int | None], tuple[Model, FreshStarts]] = {}

    def seconds(self, practice: Practice) -> float:
        return self.scene.spec.preroll + self.scene.duration

    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> list[Episode]:
        crowd, cycle = None if stream == FRESH else self._crowd, _cycle(practice.layouts)
        usual = _count(self._stage(self._variant(stream, 0)))
        check_size(self.scene, count * usual + count // cycle * (crowd or 0))
        random = np.random.default_rng((self.scene.seed, stream, key))
        sets = (
            self._set(self._variant(stream, number // cycle % CROWDED_VARIANTS), crowd)
            if crowd and number % cycle == cycle - 1
            else self._set(self._variant(stream, number))
            for number in range(count)
        )
        return [self._episode(model, starts.draw(random)) for model, starts in sets]

    def mean_of(self, scores: NDArray, episodes: Sequence[Episode], practice: Practice) -> NDArray:
        scales = [[min(1, (self.scene.agents or np.inf) / len(each.starts.id))] for each in episodes]
        return (scores * scales).mean(axis=1)

    def warm_up(self, brain: str, layouts: int, random: Generator) -> Trial:
        """With no crowded episode."""
        if not self._crowd:
            return self.selection(brain, layouts, random)
        stock = np.arange(self.stock * layouts)
        chosen = random.choice(stock[(stock + 1) % _cycle(layouts) > 0], layouts, replace=False)
        return Trial(brain, SELECTION, len(stock), tuple(chosen.tolist()))

    def is_crowded(self, episode: Episode) -> bool:
        return any(episode.model is model for (_, crowd), (model, _) in self._sets.items() if crowd)

    def can_stall(self, brain: str) -> bool:
        return brain in judged_brains(self.scene)

    def success_and_cost(
        self, episodes: Sequence[Episode], cast: Cast, practice: Practice
    ) -> tuple[float, float]:
        verdict = judge(episodes, cast, self.seconds(practice))
        return verdict.success, verdict.measures["cost"]

    @cached_property
    def _full_count(self) -> int:
        return _count(build_stage(replace(self.scene, agents=None)))

    @cached_property
    def _crowd(self) -> int | None:
        """The agents in a crowded episode, if there are any such."""
        if not self.scene.agents:
            return None
        crowd = self._task.crowd or min(self._full_count, CROWD_TIMES * self.scene.agents)
        return crowd if crowd > self.scene.agents else None

    def _episode(self, model: Model, starts: Starts) -> Episode:
        starts = starts._replace(enters=np.full(len(starts.id), -np.inf))
        return Episode(model, starts, agent_records(model.stage, starts), start_task)

    def _model(self, stage: Stage) -> Model:
        return Model(stage, self.wirings, self.device, round(HEAD_START_S / self.scene.spec.step))

    def _variant(self, stream: int, episode: int) -> int:
        if not self.scene.spec.is_generated:
            return 0
        return 1 + stream + len(VARIANTS) * (episode % min(VARIANTS[stream], self._task.sets))

    def _set(self, variant: int, crowd: int | None = None) -> tuple[Model, FreshStarts]:
        if (variant, crowd) not in self._sets:
            stage, share = self._stage(variant, crowd), min(1, crowd / self._full_count) if crowd else 1
            self._sets[variant, crowd] = self._model(stage), FreshStarts(stage, share)
        return self._sets[variant, crowd]


class DirectedEnvironment(TaskEnvironment):
    """A task that says how the shot must end. So episodes have its emitters, rerouting and locked take."""

    needs_team = True
    # An outcome counts agents, so it means something else in a crowd of another size.
    _crowd = None

    def can_stall(self, brain: str) -> bool:
        """An outcome is met or not, so a run that is close to it still has no success."""
        return False

    def finals(self, brain: str, layouts: int) -> list[tuple[Trial, float]]:
        """Of those that do about as well anywhere, one that also does well in this shot."""
        return [*super().finals(brain, layouts), (Trial(brain), 0.5)]

    def _episode(self, model: Model, starts: Starts) -> Episode:
        if not _has_planners(self.scene):
            return super()._episode(model, starts)
        with open_locked(model.stage) as locked:
            return Episode(model, starts, shot_records(model.stage, starts, locked), start_shots)

    def _model(self, stage: Stage) -> Model:
        if not _has_planners(self.scene):
            return super()._model(stage)
        with open_locked(stage) as locked:
            return Model(stage, self.wirings, self.device, take_rows=locked.rows if locked else 0)


class FixedEnvironment(DirectedEnvironment):
    """The very shot, again and again."""

    is_fixed = True

    def selection(self, brain: str, layouts: int, random: Generator) -> Trial:
        return Trial(brain)

    def finals(self, brain: str, layouts: int) -> list[tuple[Trial, float]]:
        return [(Trial(brain), 1.0)]


def _cycle(layouts: int) -> int:
    """The last of every so many episodes is crowded."""
    return max(layouts, 2)


def _count(stage: Stage) -> int:
    return sum(home.count for home in stage.homes.values())


def _has_planners(scene: Scene) -> bool:
    """Whether the shot has more to it than a task's episodes do."""
    spec = scene.spec
    chases = any(order.goal and order.goal.group for _, order in spec.orders())
    # Routes are led round parked movers, which matters only where training must replay the very shot.
    parks = spec.movers and spec.has_fixed_layout
    return bool(spec.reroute or parks or spec.locked or chases or any(g.emit for g in spec.groups.values()))
