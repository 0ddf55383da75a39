"""Evolve takes that trade a scene's aims differently, and plot their front."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.casting import brain_folder
from crowdforge.files import check_output, replacing, tracking_inputs
from crowdforge.recording import Progress
from crowdforge.scene.loading import load_scene
from crowdforge.training.checkpoint import Checkpoint
from crowdforge.training.plan import TrainingPlan
from crowdforge.training.takes import Takes


@tracking_inputs()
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
) -> Takes:
    """Evolve a few takes that trade a scene's outcomes and objectives differently, whatever their weights.

    Each take is a folder of brains, inside `brains`. Ctrl-C and `resume` work as in `train`.
    """
    from crowdforge.render.comparisons import draw_front
    from crowdforge.render.figures import side_plot
    from crowdforge.training.takes import PLOT_NAME, search_takes

    loaded = load_scene(scene, seed=seed, plugins=plugins)
    checkpoint = Checkpoint(brain_folder(loaded, brains) / f"{loaded.name}-takes" / "search.checkpoint")
    check_output(plot := side_plot(checkpoint.path.with_name(PLOT_NAME)), "--brains")
    plan = TrainingPlan.of(
        replace(loaded, seed=checkpoint.seed()) if resume and seed is None else loaded,
        genre_of(loaded).learners_of,
        brains=brains,
        changes={"generations": generations},
        layout=layout,
        device=device,
        threads=threads,
    )
    made = search_takes(plan, takes, checkpoint, resume, scheduler, progress)
    with replacing(plot) as scratch:
        draw_front(scratch, made.front, [take.costs for take in made.takes])
    return made
