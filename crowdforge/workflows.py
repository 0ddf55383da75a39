"""The three ways to evolve brains, each with its plot, which `training` cannot draw."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from crowdforge.casting import brain_folder
from crowdforge.files import write_text
from crowdforge.recording import Progress
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.study import load_study
from crowdforge.training.checkpoint import Checkpoint
from crowdforge.training.comparison import Standing, compare
from crowdforge.training.course import Course
from crowdforge.training.study import plan_study, run_study
from crowdforge.training.train import Trained, Watcher, evolve_brains

if TYPE_CHECKING:
    from crowdforge.training.takes import Takes


@dataclass(frozen=True)
class Studied:
    scenes: dict[str, list[Standing]]  # the lowest mean cost first
    runs: int  # that have finished
    reused: int  # of those, from earlier
    wanted: int
    summary: Path
    plot: Path


def train(
    scene: str | Path,
    *,
    brains: str | Path | None = None,
    algorithm: str | None = None,
    generations: int | None = None,
    seed: int | None = None,
    layout: str | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    watch: Watcher | None = None,
) -> Trained:
    """Evolve every brain that a scene names, and write them and a fitness plot to the folder `brains`.

    Ctrl-C stops it after the current generation and writes the best so far; `resume` goes on from there.
    `watch(brain, done, wanted, generation)` is called after each generation.
    """
    from crowdforge.render.fitness import draw_fitness

    loaded = load_scene(scene, seed=seed, plugins=plugins)
    checkpoint = Checkpoint(brain_folder(loaded, brains) / f"{loaded.name}.checkpoint")
    course = Course.of(
        _seeded(loaded, checkpoint, resume and seed is None),
        brains=brains,
        changes={"generations": generations, "algorithm": algorithm},
        layout=layout,
        device=device,
        threads=threads,
    )
    trained = evolve_brains(course, checkpoint, resume, scheduler, watch)
    if trained.history:
        draw_fitness(trained.plot, trained.history, trained.fixed_layout)
    return trained


def pareto(
    scene: str | Path,
    *,
    takes: int = 4,
    brains: str | Path | None = None,
    generations: int | None = None,
    seed: int | None = None,
    layout: str | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> "Takes":
    """Evolve a few takes that trade a scene's outcomes and objectives differently, whatever their weights.

    Each take is a folder of brains, inside `brains`. Ctrl-C and `resume` work as in `train`.
    """
    from crowdforge.render.comparisons import draw_front
    from crowdforge.training.takes import search_takes

    loaded = load_scene(scene, seed=seed, plugins=plugins)
    checkpoint = Checkpoint(brain_folder(loaded, brains) / f"{loaded.name}-takes" / "search.checkpoint")
    course = Course.of(
        _seeded(loaded, checkpoint, resume and seed is None),
        brains=brains,
        changes={"generations": generations},
        layout=layout,
        device=device,
        threads=threads,
    )
    made = search_takes(course, takes, checkpoint, resume, scheduler, progress)
    draw_front(made.plot, made.front, [take.costs for take in made.takes])
    return made


def study(
    file: str | Path,
    output: str | Path | None = None,
    *,
    scheduler: str | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Studied:
    """Run a study, given as a file or a bundled study's name, into the folder `output`.

    Runs that are already there are not repeated. Ctrl-C stops it, and sums up those that have finished.
    """
    from crowdforge.render.comparisons import draw_study

    spec, source = load_study(file)
    folder = Path(output or f"{source.path.stem}-study")
    experiments = plan_study(spec, source, plugins, device, threads)
    # Before any work, to find out now if the folder cannot be written.
    write_text(folder / "study.json", spec.model_dump_json(indent=1))
    results, reused = run_study(experiments, folder, scheduler, progress)
    made = Studied(
        compare(results),
        len(results),
        reused,
        len(experiments),
        folder / "summary.json",
        folder / "study.png",
    )
    if results:
        scenes = asdict(made)["scenes"]
        write_text(
            made.summary, json.dumps({"runs": made.runs, "wanted": made.wanted, "scenes": scenes}, indent=1)
        )
        draw_study(made.plot, scenes)
    return made


def _seeded(scene: Scene, checkpoint: Checkpoint, as_before: bool) -> Scene:
    return replace(scene, seed=checkpoint.seed()) if as_before else scene
