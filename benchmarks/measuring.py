"""Time a job, or measure a process from outside."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil


def timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def run_python(code: str, *arguments: str) -> tuple[float, int]:
    """Seconds, and the most bytes resident."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.wait():
        raise SystemExit("The measured process failed.")
    return time.perf_counter() - start, peak


def run_command(arguments: list[str]) -> tuple[float, int]:
    return run_python("from crowdforge.commands import main; main()", *arguments)
