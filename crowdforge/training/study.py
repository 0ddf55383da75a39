"""A study: the same scenes trained under several settings and seeds. Each finished run is a file."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import islice, product
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crowdforge.engine.device import start
from crowdforge.errors import CrowdforgeError
from crowdforge.files import check_output, read_text, write_text
from crowdforge.recording import Progress
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.source import Source
from crowdforge.scene.study import StudySpec
from crowdforge.training.batching import breed_together
from crowdforge.training.checkpoint import fingerprint
from crowdforge.training.cluster import checked_trainer, connect
from crowdforge.training.plan import LearnersOf, TrainingPlan, setting_of
from crowdforge.training.trainer import Trainer
from crowdforge.training.variants import Variant, check_variant, variants_of

# Runs that share a launch on a graphics card, whose thousands of threads one small population leaves idle.
CARD_BATCH = 32
MAX_RUNS = 100_000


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
        name = f"{Path(self.scene).stem} {self.variant.name:.100} seed{plan.seed} {key}.json"
        return folder / "runs" / name.replace(" ", "_")

    def result(self, trainer: Trainer, evaluations: int) -> Result:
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
    variants, experiments = variants_of(spec, source), []
    if (runs := len(spec.scenes) * len(variants) * len(spec.seeds)) > MAX_RUNS:
        raise source.error(("seeds",), f"that makes {runs:,} runs, and the most is {MAX_RUNS:,}.")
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
        for variant in variants:
            check_variant(variant, trainer.learners.values(), source)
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
    batch: int | None,
    minutes: float | None,
    progress: Progress | None,
) -> tuple[list[Result], int, bool]:
    """Gives the finished results in order, how many were there already, and whether Ctrl-C was pressed."""
    deadline = time.monotonic() + 60 * minutes if minutes is not None else None
    results = {each: result for each in experiments if (result := _stored(each.path(folder)))}
    reused, waiting = len(results), [each for each in experiments if each not in results]
    for each in waiting[:1]:
        check_output(each.path(folder))
    if minutes == 0 or not waiting:
        finishing: Iterable[tuple[Experiment, Result]] = ()
    elif scheduler is None:
        finishing = _here(waiting, batch or _usual_batch(waiting[0].plan), deadline)
    else:
        finishing = _on_cluster(waiting, scheduler, batch or 1, deadline)
    interrupted = False
    try:
        for experiment, result in finishing:
            write_text(experiment.path(folder), result.model_dump_json())
            results[experiment] = result
            if progress:
                progress(len(results), len(experiments))
    except KeyboardInterrupt:
        interrupted = True
    return [results[each] for each in experiments if each in results], reused, interrupted


def _usual_batch(plan: TrainingPlan) -> int:
    """With a run for each thread, stopping loses no more time than one run takes on one core."""
    device = start(plan.device, plan.threads)
    return device.threads if device.is_cpu else CARD_BATCH


def _here(
    experiments: Sequence[Experiment], batch: int, deadline: float | None = None
) -> Iterator[tuple[Experiment, Result]]:
    """So many at a time. As one finishes the next takes its place, until the deadline."""
    waiting, evaluations = iter(experiments), dict.fromkeys(experiments, 0)
    running: dict[Experiment, Trainer] = {}
    while True:
        if deadline is None or time.monotonic() < deadline:
            running |= {each: each.plan.trainer() for each in islice(waiting, batch - len(running))}
        if not running:
            return
        sizes = breed_together([(trainer, trainer.next_team or ()) for trainer in running.values()])
        for each, size in zip(list(running), sizes, strict=True):
            evaluations[each] += size
            if not running[each].next_team:
                yield each, each.result(running.pop(each), evaluations[each])


def _on_cluster(
    experiments: Sequence[Experiment], scheduler: str, batch: int, deadline: float | None
) -> Iterator[tuple[Experiment, Result]]:
    with connect(scheduler) as client:
        from distributed import as_completed

        jobs = [_Job(experiments[first : first + batch]) for first in range(0, len(experiments), batch)]
        futures = {client.submit(job.run, pure=False, priority=-k): job for k, job in enumerate(jobs)}
        for future in as_completed(futures, loop=client.loop):
            yield from zip(futures.pop(future).experiments, future.result(), strict=True)
            if deadline is not None and time.monotonic() >= deadline:
                return


@dataclass
class _Job:
    """A worker's batch."""

    experiments: Sequence[Experiment]

    def run(self) -> list[Result]:
        for plain in dict.fromkeys(each.plain for each in self.experiments):
            checked_trainer(*plain)
        results = dict(_here(self.experiments, len(self.experiments)))
        return [results[each] for each in self.experiments]


def _stored(path: Path) -> Result | None:
    try:
        return Result.model_validate(json.loads(read_text(path))) if path.is_file() else None
    except ValueError:
        raise CrowdforgeError(
            f"{path}:1: this run's result is damaged. Delete it, to run it again."
        ) from None
