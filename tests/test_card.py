"""The command that checks a graphics card. A crowd on Vulkan is slow to compile, and has its own test."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_it_checks_scenes_and_gives_both_figures():
    small = "--device cpu --scenes duel --agents 600 --population 4"
    ran = subprocess.run(
        [sys.executable, BENCHMARKS / "card.py", *small.split()], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    duel, crowd, generation, verdict = ran.stdout.splitlines()[-4:]
    assert duel == "duel: ok"
    assert crowd.startswith("600 agents in counterflow: ")
    assert generation.startswith("A generation of 4 walkers: ")
    assert verdict.startswith("Every scene passed")


def test_a_duel_on_vulkan_repeats_and_begins_as_on_the_cpu():
    script = "from card import fault_in; print(fault_in('duel', 'vulkan'))"
    ran = subprocess.run([sys.executable, "-c", script], cwd=BENCHMARKS, capture_output=True, text=True)
    if "no such device" in ran.stdout and not os.environ.get("CI"):
        pytest.skip("there is no Vulkan driver; Debian's is mesa-vulkan-drivers")
    assert ran.stdout.splitlines()[-1:] == ["None"], ran.stdout + ran.stderr
