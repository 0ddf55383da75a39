"""crowdforge train and evaluate"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import crowdforge
from crowdforge.commands.options import (
    PATH,
    brains_option,
    device_option,
    generations_option,
    json_option,
    layout_option,
    plugin_option,
    resume_option,
    scene_argument,
    scheduler_option,
    seed_option,
    threads_option,
)
from crowdforge.commands.progress import counted, exit_interrupted, progress_bar, show_table

# In a log, where there are no bars, a line is written this many generations apart.
LOG_EVERY = 10


@click.command("train")
@scene_argument
@brains_option
@click.option(
    "--algorithm",
    type=click.Choice(["neat", "esp", "cma", "ppo"], case_sensitive=False),
    help="In place of the recipes' own. ppo needs the extra rl.",
)
@generations_option
@seed_option
@layout_option
@resume_option
@click.option(
    "--full-count/--no-full-count", default=True, help="End by trying the winners on the shot itself."
)
@scheduler_option
@plugin_option
@device_option
@threads_option
def train_command(scene: str, **options: Any) -> None:
    """Evolve every brain that a scene names. Ctrl-C keeps the best so far."""
    with _training_bars() as watch:
        trained = crowdforge.train(scene, watch=watch, **options)
    where = "this shot" if trained.fixed_layout else "unseen layouts"
    for name, path in trained.brains.items():
        generations = counted(len(trained.history[name]), "generation")
        click.echo(f"Wrote {path}: cost {trained.costs[name]:.3f} on {where}, {generations}.")
        if stalls := trained.restarts[name]:
            click.echo(f"It stalled and started afresh after generation {', after '.join(map(str, stalls))}.")
    if trained.brains:
        click.echo(f"Fitness plot: {trained.plot}")
    if trained.episode:
        click.echo(f"What was learnt: {trained.episode}")
    _show_comparisons(trained.comparisons)
    if trained.full_count:
        _show_full_count(trained.full_count)
    for warning in trained.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if not trained.finished:
        exit_interrupted()


@click.command("evaluate")
@scene_argument
@brains_option
@click.option(
    "--episodes", type=int, metavar="N", default=50, show_default=True, help="Fresh layouts to run."
)
@seed_option
@click.option("--trace", type=PATH, help="Record the first episode to this .h5 file, or a duel's to a .txt.")
@json_option
@plugin_option
@device_option
@threads_option
def evaluate_command(scene: str, as_json: bool, **options: Any) -> None:
    """Score a scene's brains on layouts that they never trained on."""
    with progress_bar("Evaluating") as progress:
        result = crowdforge.evaluate(scene, progress=progress, **options)
    for note in result.notes:
        click.echo(f"Note: {note}", err=True)
    if as_json:
        click.echo(json.dumps(asdict(result), indent=2, default=Path.__str__))
        return
    for name, path in result.brains.items():
        click.echo(f"Brain {name}: {path}")
    click.echo(f"Means over {counted(result.episodes, 'episode')}:")
    columns: list[Any] = [result, *result.controls.values()]
    rows = [["", "trained", *result.controls], ["success", *(f"{each.success:.1%}" for each in columns)]]
    for name in result.measures:
        rows.append([name, *(f"{e.measures[name]:.4g}" if name in e.measures else "-" for e in columns)])
    show_table(rows)
    _show_comparisons(result.comparisons)


def _show_full_count(tried: Any) -> None:
    shares = ", ".join(f"{share:.1%} have {condition}" for condition, share in tried.conditions.items())
    how = f"succeed: {shares}" if len(tried.conditions) > 1 else "succeed"
    click.echo(
        f"In the shot itself, with {counted(tried.agents, 'agent')}, {tried.success:.1%} "
        f"{how if tried.conditions else 'have done as ordered by its end'}."
    )


def _show_comparisons(comparisons: Sequence[Any]) -> None:
    rows = [["crowd", "figure", "people", "agents"]]
    for each in comparisons:
        least, most = (None if bound is None else f"{bound:.3g}" for bound in each.people)
        span = least if least == most else f"{least} to {most}"
        people = f"at most {most}" if least is None else f"at least {least}" if most is None else span
        rows.append(
            [each.experiment + ", held out" * each.held_out, each.figure, str(people), f"{each.agents:.3g}"]
        )
    if comparisons:
        show_table(rows)


@contextmanager
def _training_bars() -> Iterator[Callable[..., None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    name, cost = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[cost]}"))
    columns = (name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), cost)
    with Progress(*columns, console=console, disable=not console.is_terminal) as bars:
        tasks = {}

        def watch(brain: str, done: int, wanted: int, generation: Any) -> None:
            cost = f"cost {generation.best:.3f}, median {generation.median:.3f}"
            if brain not in tasks:
                tasks[brain] = bars.add_task(brain, total=wanted, cost=cost)
            bars.update(tasks[brain], completed=done, cost=cost)
            if not console.is_terminal and (done % LOG_EVERY == 0 or done in (1, wanted)):
                click.echo(f"{brain}: generation {done} of {wanted}, {cost}", err=True)

        yield watch
