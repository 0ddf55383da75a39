"""The command that checks a graphics card, on Vulkan, for which a software driver will do."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CARD = Path(__file__).parents[1] / "benchmarks" / "card.py"


def test_it_checks_scenes_and_gives_both_figures():
    small = "--device vulkan --scenes duel --agents 600 --population 4"
    ran = subprocess.run([sys.executable, CARD, *small.split()], capture_output=True, text=True)
    if "no such device" in ran.stderr and not os.environ.get("CI"):
        pytest.skip("there is no Vulkan driver; Debian's is mesa-vulkan-drivers")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    duel, crowd, generation, verdict = ran.stdout.splitlines()[-4:]
    assert duel == "duel: ok"
    assert crowd.startswith("600 agents in counterflow: ")
    assert generation.startswith("A generation of 4 walkers: ")
    assert verdict.startswith("Every scene passed")
