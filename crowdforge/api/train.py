"""Evolve a scene's brains, plot their fitness, and show what they have learnt."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.casting import brain_folder, brain_names, is_file_name
from crowdforge.engine.device import start
from crowdforge.errors import CrowdforgeError
from crowdforge.files import check_output, drafting, tracking_inputs
from crowdforge.scene.loading import load_scene
from crowdforge.training.checkpoint import Checkpoint
from crowdforge.training.plan import TrainingPlan
from crowdforge.training.train import Trained, Watcher, episode_path, evolve_brains, plot_path


@tracking_inputs()
def train(
    scene: str | Path,
    *,
    brains: str | Path | None = None,
    algorithm: str | None = None,
    generations: int | None = None,
    seed: int | None = None,
    layout: str | None = None,
    resume: bool = False,
    full_count: bool = True,
    scheduler: str | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    watch: Watcher | None = None,
) -> Trained:
    """Evolve every brain that a scene names, and write them to the folder `brains`.

    Beside them go a fitness plot and a picture of each winner's episode. The result's `warnings` tell of a
    winner that mostly walks backwards, spins or stands still, and its `comparisons` give its figures beside
    those of any measured crowds. Its `full_count` is how they then did in the shot itself.
    Ctrl-C stops it after the current generation and writes the best so far; `resume` goes on from there.
    `watch(brain, done, wanted, generation)` is called after each generation.
    """
    from crowdforge.render.figures import side_plot
    from crowdforge.render.fitness import draw_fitness

    loaded = load_scene(scene, seed=seed, plugins=plugins)
    folder = brain_folder(loaded, brains)
    checkpoint = Checkpoint(folder / f"{loaded.name}.checkpoint")
    check_output(plot := side_plot(plot_path(checkpoint)), "--brains")
    genre, picture = genre_of(loaded), side_plot(episode_path(checkpoint))
    if genre.SHOW_WINNERS:
        check_output(picture, "--brains")
    for name in brain_names(loaded):
        if not is_file_name(name) and loaded.recipe(name):
            check_output(folder / f"{name}.json", "--brains")
    plan = TrainingPlan.of(
        replace(loaded, seed=checkpoint.seed()) if resume and seed is None else loaded,
        genre.learners_of,
        brains=brains,
        changes={"generations": generations, "algorithm": algorithm},
        layout=layout,
        device=device,
        threads=threads,
    )
    trained, winners = evolve_brains(plan, checkpoint, resume, scheduler, watch)
    if trained.history:
        with drafting() as draft:
            draw_fitness(draft(plot), trained.history, trained.restarts, trained.fixed_layout)
            if genre.SHOW_WINNERS:
                findings = genre.SHOW_WINNERS(winners, draft(picture))
                trained = replace(trained, episode=picture.path, **findings._asdict())
    if full_count and trained.finished and not trained.fixed_layout:
        # The shot has the scene's own seed, whichever one trained its brains.
        shot = load_scene(scene, plugins=plugins)
        try:
            trained = replace(trained, full_count=genre.try_full_count(shot, folder, start(device, threads)))
        except CrowdforgeError as error:
            trained = replace(
                trained, warnings=[*trained.warnings, f"the shot itself cannot be run. {error}"]
            )
    return trained
