"""Time jobs in this process."""

import time
from collections.abc import Callable
from statistics import median

# Runs a job once, and gives a figure for it.
Measure = Callable[[], float]


def timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def in_turn(repeats: int, *measures: Measure) -> list[float]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all."""
    runs = ([measure() for measure in measures] for _ in range(repeats))
    return [median(column) for column in zip(*runs, strict=True)]
