"""Progress on standard error, and the wording of results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import click

INTERRUPTED = 130  # the exit status after Ctrl-C


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yield the `progress(done, total)` callback that the library's long jobs take."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown_frames(frames: Sequence[int]) -> str:
    return f"frame {frames[0]}" if len(frames) == 1 else f"{len(frames):,} frames, {frames[0]}-{frames[-1]}"


def exit_interrupted(message: str = "Stopped early. Add --resume to go on.") -> NoReturn:
    click.echo(message, err=True)
    raise SystemExit(INTERRUPTED)


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column is set to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *cells in rows:
        click.echo(
            title.ljust(first) + "".join(c.rjust(width + 3) for c, width in zip(cells, widths, strict=True))
        )
