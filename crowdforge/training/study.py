"""A study: the same scenes trained under several settings and seeds. Each finished run is a file."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from crowdforge.errors import CrowdforgeError
from crowdforge.evolve.crossover import CROSSOVERS, crossover_name
from crowdforge.files import check_output, read_text, write_text
from crowdforge.recording import Progress
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.source import Source
from crowdforge.scene.study import StudySpec
from crowdforge.training.checkpoint import fingerprint
from crowdforge.training.cluster import checked_trainer, connect
from crowdforge.training.plan import LearnersOf, TrainingPlan, setting_of


class Variant(NamedTuple):
    algorithm: str
    crossover: str | None = None
    probability: float | None = None

    @property
    def name(self) -> str:
        return " ".join(str(part) for part in self if part is not None)

    @property
    def changes(self) -> dict[str, Any]:
        esp = {"crossover": self.crossover, "crossover_rate": self.probability}
        return {"algorithm": self.algorithm, "esp": {key: v for key, v in esp.items() if v is not None}}


class Result(BaseModel, allow_inf_nan=False):
    scene: str
    variant: str
    seed: int
    cost: float  # as `train` reports it
    fresh_cost: float
    evaluations: int  # candidates tried
    curve: list[float]  # each generation's best


@dataclass(frozen=True)
class Experiment:
    """One run."""

    scene: str  # as the study names it
    variant: Variant
    plan: TrainingPlan
    episodes: int
    # The scene under its recipes' own settings, and its fingerprint.
    plain: tuple[TrainingPlan, str]
    parents: str  # a fingerprint of the networks that it refines

    def path(self, folder: Path) -> Path:
        """Its name holds all that the run depends on, so a changed study never reuses a stale result."""
        plan, depends = self.plan, [self.plain[1], self.parents, self.episodes, version("crowdforge")]
        key = fingerprint([*depends, plan.seed, plan.changes])[:10]
        name = f"{Path(self.scene).stem} {self.variant.name} seed{plan.seed} {key}.json"
        return folder / "runs" / name.replace(" ", "_")

    def run_on_worker(self) -> Result:
        checked_trainer(*self.plain)
        return self.run()

    def run(self) -> Result:
        trainer, evaluations = self.plan.trainer(), 0
        while team := trainer.next_team:
            evaluations += trainer.breed(team)
        team = min(trainer.teams, key=lambda team: trainer.learners[team[0]].training.rival)
        winners = trainer.winners(team)
        return Result(
            scene=self.scene,
            variant=self.variant.name,
            seed=self.plan.seed,
            cost=winners.cost,
            fresh_cost=trainer.fresh_cost(team, winners, self.episodes),
            evaluations=evaluations,
            curve=[generation.best for generation in trainer.learners[team[0]].history],
        )


def plan_study(
    spec: StudySpec,
    source: Source,
    learners_for: Callable[[Scene], LearnersOf],
    plugins: Sequence[str | Path],
    device: str,
    threads: int | None,
) -> list[Experiment]:
    """Seed by seed, so that a study that is cut short is still a fair one."""
    variants, experiments = _variants(spec, source), []
    for name in dict.fromkeys(spec.scenes):
        beside = source.path.parent / name
        try:
            scene = load_scene(beside if beside.exists() else name, plugins=plugins)
        except CrowdforgeError as error:
            raise source.error(("scenes", spec.scenes.index(name)), str(error)) from None
        options: dict[str, Any] = {
            "learners_of": learners_for(scene),
            "brains": None,
            "layout": spec.layout,
            "device": device,
            "threads": threads,
        }
        changes = {"generations": spec.generations, "population": spec.population}
        plain = TrainingPlan.of(scene, changes=changes, **options).portable()
        trainer = plain.trainer()
        setting = setting_of(trainer)
        parents = fingerprint(
            [repr(each.parent.network) for each in trainer.learners.values() if each.parent]
        )
        changes["generations"] = spec.generations or trainer.generations(list(trainer.learners))
        for variant, seed in product(variants, dict.fromkeys(spec.seeds)):
            plan = TrainingPlan.of(replace(scene, seed=seed), changes=changes | variant.changes, **options)
            experiments.append(
                Experiment(name, variant, plan.portable(), spec.episodes, (plain, setting), parents)
            )
    return sorted(experiments, key=lambda experiment: spec.seeds.index(experiment.plan.seed))


def run_study(
    experiments: Sequence[Experiment],
    folder: Path,
    scheduler: str | None,
    progress: Progress | None,
) -> tuple[list[Result], int]:
    """Gives the results in order, and how many were there already. After Ctrl-C, only the finished ones."""
    results = {each: result for each in experiments if (result := _stored(each.path(folder)))}
    reused, waiting = len(results), [each for each in experiments if each not in results]
    for each in waiting[:1]:
        check_output(each.path(folder))
    with suppress(KeyboardInterrupt):
        for experiment, result in _here(waiting) if scheduler is None else _on_cluster(waiting, scheduler):
            write_text(experiment.path(folder), result.model_dump_json())
            results[experiment] = result
            if progress:
                progress(len(results), len(experiments))
    return [results[each] for each in experiments if each in results], reused


def _here(experiments: Sequence[Experiment]) -> Iterator[tuple[Experiment, Result]]:
    return ((experiment, experiment.run()) for experiment in experiments)


def _on_cluster(experiments: Sequence[Experiment], scheduler: str) -> Iterator[tuple[Experiment, Result]]:
    with connect(scheduler) as client:
        from distributed import as_completed

        futures = {
            client.submit(each.run_on_worker, pure=False, priority=-k): each
            for k, each in enumerate(experiments)
        }
        for future in as_completed(futures, loop=client.loop):
            yield futures.pop(future), future.result()


def _stored(path: Path) -> Result | None:
    try:
        return Result.model_validate(json.loads(read_text(path))) if path.is_file() else None
    except ValueError:
        raise CrowdforgeError(
            f"{path}:1: this run's result is damaged. Delete it, to run it again."
        ) from None


def _variants(spec: StudySpec, source: Source) -> list[Variant]:
    crossovers: list[str | None] = []
    for number, name in enumerate(spec.crossovers):
        try:
            crossovers += list(CROSSOVERS) if name.lower() == "all" else [crossover_name(name)]
        except ValueError as error:
            raise source.error(("crossovers", number), str(error)) from None
    for key in ("crossovers", "probabilities"):
        if getattr(spec, key) and "esp" not in spec.algorithms:
            raise source.error((key,), "are settings of ESP. Add esp to the algorithms.")
    variants = []
    for algorithm in spec.algorithms:
        grid: Any = (
            product(crossovers or [None], spec.probabilities or [None]) if algorithm == "esp" else [()]
        )
        variants += [Variant(algorithm, *settings) for settings in grid]
    return list(dict.fromkeys(variants))
