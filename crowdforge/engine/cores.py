"""Keep each of Taichi's threads on a core of its own.

Linux wakes a thread on the core of the one that woke it, and moves it only after some milliseconds. A
stage of a small crowd's step is over sooner, so all its threads would take turns on one core.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


@contextmanager
def spreading(threads: int) -> Iterator[None]:
    """Pins the threads that start inside, if there is one for every core: else runs would collide."""
    before = _thread_ids()
    yield
    if sys.platform == "linux" and threads == len(cores := usable_cores()):
        for thread, core in zip(sorted(_thread_ids() - before), cycle(cores)):
            with suppress(OSError):  # it has ended, or a sandbox forbids this
                os.sched_setaffinity(thread, {core})


def _thread_ids() -> set[int]:
    return {int(task.name) for task in Path("/proc/self/task").glob("*")}
