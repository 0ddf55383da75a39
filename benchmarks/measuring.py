"""Measure a process from outside."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def run_python(code: str, *arguments: str, python: str = sys.executable) -> tuple[float, int]:
    """Seconds, and the most bytes resident."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([python, "-P", "-c", code, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.wait():
        raise SystemExit("The measured process failed.")
    return time.perf_counter() - start, peak


def run_command(arguments: list[str], python: str = sys.executable) -> tuple[float, int]:
    return run_python("from crowdforge.commands import main; main()", *arguments, python=python)
