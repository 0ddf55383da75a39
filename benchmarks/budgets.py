"""Time and peak memory of whole commands."""

import os
import sys
from functools import partial
from pathlib import Path
from statistics import median

from counterflow import write_counterflow
from measuring import run_command
from timing import in_turn


def show(title: str, arguments: list[str], repeats: int = 1) -> None:
    seconds, peak = map(median, zip(*(run_command(arguments) for _ in range(repeats)), strict=True))
    print(f"| {title} | {seconds:.{2 if seconds < 1 else 1}f} s | {peak / 1e6:,.0f} MB |", flush=True)


def empty_caches(folder: Path) -> None:
    """As on a new machine."""
    os.environ.update(
        TI_OFFLINE_CACHE_FILE_PATH=str(folder / "kernels"), CROWDFORGE_CACHE=str(folder / "cache")
    )


def commands(folder: Path, threads: int, repeats: int) -> None:
    """The long ones run once."""
    simulate = ["simulate", "-o", str(folder / "trace.h5"), "--threads", str(threads)]
    plaza = [*simulate, "plaza", "--agents", "5000", "--duration"]
    print("\n| Command | Time | Peak memory |\n| --- | --- | --- |")
    show("`--help`", ["--help"], repeats)
    empty_caches(folder / "for-demo")
    show("`demo`, from nothing", ["demo", "-o", str(folder), "--threads", str(threads)])
    empty_caches(folder / "for-simulate")
    show("`simulate --agents 5000`, 20 s, first run", [*plaza, "20"])
    show("The same, second run", [*plaza, "20"], repeats)
    show("The same, 200 s", [*plaza, "200"])
    show("A million agents, 10 s", [*simulate, str(write_counterflow(folder, 1_000_000, seconds=10))])


def second_runs(folder: Path, threads: int, repeats: int, earlier: str) -> None:
    """`earlier` is a Python that has another release installed."""
    simulate = ["simulate", "plaza", "--agents", "5000", "--duration", "20", "--threads", str(threads)]

    def seconds(python: str) -> float:
        return run_command([*simulate, "-o", str(folder / "trace.h5")], python)[0]

    empty_caches(folder)
    runs = [partial(seconds, python) for python in (sys.executable, earlier)]
    in_turn(1, *runs)
    ours, theirs = in_turn(2 * repeats + 1, *runs)
    print(
        f"\nA second `simulate --agents 5000`: {ours:.2f} s against {theirs:.2f} s, or {ours / theirs:.2f}."
    )
