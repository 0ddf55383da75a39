"""A scene as a source of episodes: small groups cut from its crowd, or, with a task, the whole of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.company import Cast
from crowdforge.engine.device import Device
from crowdforge.engine.enlisting import enlist
from crowdforge.engine.model import Model
from crowdforge.engine.wiring import Wiring
from crowdforge.planners.chosen import has_planners
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import check_outcomes
from crowdforge.recording.shot import shot_starts
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice
from crowdforge.staging.stage import Stage, build_stage
from crowdforge.staging.starts import place_agents
from crowdforge.training.practice import PracticeGround
from crowdforge.training.restarts import Restarts
from crowdforge.training.rollouts import Episode, check_size, score

# Separate random streams, so that winners are picked, and brains judged, on layouts that selection never saw.
SELECTION, FINAL, FRESH = range(3)
# Of a generated set, each stream has up to this many draws of its own.
VARIANTS = {SELECTION: 16, FINAL: 8, FRESH: 1000}
# Episodes find cars and other repeating movers up to this far along.
HEAD_START_S = 120.0


class Arena:
    stock, final = 32, 8

    def __init__(self, scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> None:
        spec = scene.spec
        self.scene = replace(scene, agents=scene.agents or spec.task.agents) if spec.task else scene
        self.wirings, self.device = dict(wirings), device
        self._directed = bool(spec.outcomes or spec.has_fixed_layout) and has_planners(scene)
        self._stages: dict[int, Stage] = {}
        self._sets: dict[int, tuple[Model, Restarts | PracticeGround]] = {}

    @property
    def sets(self) -> list[str]:
        """The hashes of the sets that have been used."""
        return [stage.set.sha256 for stage in self._stages.values()]

    def seconds(self, practice: Practice) -> float:
        """The length of an episode."""
        return self.scene.spec.preroll + self.scene.duration if self.scene.spec.task else practice.seconds

    @cached_property
    def shot(self) -> Episode:
        """The scene just as `simulate` runs it."""
        stage = self._stage(0)
        with open_locked(stage) as locked:
            starts = shot_starts(stage, locked)
        return Episode(Model(stage, self.wirings, self.device), starts, enlist(stage, starts), self._directed)

    def episodes(
        self, count: int, brain: str | None, practice: Practice, stream: int, key: int
    ) -> list[Episode]:
        """Cut ones lie where `brain`, or else any brain, is in charge."""
        seed, episodes = (self.scene.seed, stream, key), []
        homes = self._stage(self._variant(stream, 0)).homes.values()
        check_size(
            self.scene,
            count * (sum(home.count for home in homes) if self.scene.spec.task else practice.agents),
        )
        random = np.random.default_rng(seed)
        for number in range(count):
            model, source = self._set(self._variant(stream, number))
            if isinstance(source, PracticeGround):
                layouts = source.layouts(count, brain, practice, seed)
                return [Episode(model, layout.starts, enlist(model.stage, *layout)) for layout in layouts]
            starts = source.draw(random)
            if not self._directed:
                # With no emitters, everyone is there from the start.
                starts = starts._replace(enters=np.full(len(starts.id), -np.inf))
            episodes.append(Episode(model, starts, enlist(model.stage, starts), self._directed))
        return episodes

    def measure(self, episodes: Sequence[Episode], casts: Sequence[Cast], practice: Practice) -> NDArray:
        return score(episodes, casts, self.seconds(practice)).mean(axis=1)

    def rewired(self, episodes: list[Episode], wirings: Mapping[str, Wiring]) -> list[Episode]:
        """The same episodes, for brains with other parts."""
        models = {
            old: Model(old.stage, wirings, self.device, old.spare_ticks)
            for old in {e.model for e in episodes}
        }
        return [episode._replace(model=models[episode.model]) for episode in episodes]

    def _variant(self, stream: int, episode: int) -> int:
        if not ((task := self.scene.spec.task) and self.scene.spec.is_generated):
            return 0
        return 1 + stream + len(VARIANTS) * (episode % min(VARIANTS[stream], task.sets))

    def _stage(self, variant: int) -> Stage:
        if variant not in self._stages:
            self._stages[variant] = build_stage(replace(self.scene, variant=variant))
            check_outcomes(self._stages[variant], self.wirings)
        return self._stages[variant]

    def _set(self, variant: int) -> tuple[Model, Restarts | PracticeGround]:
        if variant not in self._sets:
            stage, spec = self._stage(variant), self.scene.spec
            spare = round(HEAD_START_S / spec.step) if spec.task and not self._directed else 0
            source = Restarts(stage) if spec.task else PracticeGround(stage, place_agents(stage))
            self._sets[variant] = Model(stage, self.wirings, self.device, spare), source
        return self._sets[variant]
