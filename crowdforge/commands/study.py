"""crowdforge pareto and study"""

import sys
from pathlib import Path
from typing import Any

import click

import crowdforge
from crowdforge.commands.options import (
    PATH,
    brains_option,
    device_option,
    generations_option,
    layout_option,
    plugin_option,
    resume_option,
    scene_argument,
    scheduler_option,
    seed_option,
    threads_option,
)
from crowdforge.commands.progress import counted, exit_interrupted, progress_bar, show_table


@click.command("pareto")
@scene_argument
@click.option("--takes", type=int, metavar="N", default=4, show_default=True, help="The most takes to keep.")
@brains_option
@generations_option
@seed_option
@layout_option
@resume_option
@scheduler_option
@plugin_option
@device_option
@threads_option
def pareto_command(scene: str, **options: Any) -> None:
    """Evolve a few takes to choose from, with no weights to tune."""
    with progress_bar("Searching") as progress:
        made = crowdforge.pareto(scene, progress=progress, **options)
    rows = [[str(take.brains), *(f"{cost:.4g}" for cost in take.costs.values())] for take in made.takes]
    show_table([["--brains", *made.front[0]], *rows])
    click.echo(f"Lower is better; an outcome's figure is its miss. Plot: {made.plot}")
    if not made.finished:
        exit_interrupted()


@click.command("study")
@click.argument("file")
@click.option("-o", "--output", type=PATH, metavar="DIR", help="For the results.  [default: NAME-study]")
@click.option("--batch", type=int, metavar="N", help="Runs to train at once.  [default: one for each thread]")
@click.option("--minutes", type=float, metavar="M", help="Begin no run after this long. 0 only sums up.")
@scheduler_option
@plugin_option
@device_option
@threads_option
def study_command(file: str, output: Path | None, **options: Any) -> None:
    """Compare optimiser settings over seeds.

    FILE is a study file, or a bundled one: paper, crossovers, parents, mutation, selection, algorithms or
    full-grid.
    """
    with progress_bar("Training") as bar:

        def progress(done: int, wanted: int) -> None:
            bar(done, wanted)
            if not sys.stderr.isatty():
                click.echo(f"Run {done} of {wanted} has finished.", err=True)

        made = crowdforge.study(file, output, progress=progress, **options)
    for scene, standings in made.scenes.items():
        rows = [[scene, "runs", "cost", "sd", "p", "fresh", "sd", "p", "evaluations"]]
        for each in standings:
            figures = [n for f in (each.cost, each.fresh_cost) for n in (f.mean, f.deviation, f.p)]
            cells = ["-" if n is None else f"{n:.4g}" if n > 1 else f"{n:.3g}" for n in figures]
            rows.append([each.variant, str(len(each.cost.values)), *cells, f"{each.evaluations:,.0f}"])
        show_table(rows)
        click.echo()
    runs, left = f"{counted(made.runs, 'run')}, {made.reused} from before", made.wanted - made.runs
    click.echo(f"Wrote {made.summary} and {made.plot}: {runs}." if made.scenes else f"Kept {runs}.")
    compared = sum(len(each.cost.values) for standings in made.scenes.values() for each in standings)
    if compared < made.runs:
        spare = counted(made.runs - compared, "run")
        click.echo(f"Left out of the comparison until every variant has done the same seed: {spare}.")
    if left:
        message = f"Stopped with {counted(left, 'run')} to go. Run it again to go on."
        if made.interrupted:
            exit_interrupted(message)
        click.echo(message, err=True)
