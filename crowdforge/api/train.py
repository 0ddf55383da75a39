"""Evolve a scene's brains, and plot their fitness."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from crowdforge.casting import brain_folder
from crowdforge.scene.loading import load_scene
from crowdforge.training.checkpoint import Checkpoint
from crowdforge.training.course import Course
from crowdforge.training.train import Trained, Watcher, evolve_brains

if TYPE_CHECKING:
    pass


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
        replace(loaded, seed=checkpoint.seed()) if resume and seed is None else loaded,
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
