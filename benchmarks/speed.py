"""Print the tables of docs/speed.md: crowdforge beside its peers and itself, and whole commands.

    python benchmarks/speed.py [--repeats 3] [--threads N] [peers] [training] [scaling] [commands]

Needs the `benchmark` extra and an idle machine. With no table named it prints all, in about 8 minutes.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from budgets import commands
from counterflow import floor_of, write_counterflow
from measuring import timed
from peers import Crowd, jupedsim_rate, largest_sound_step, rvo2_rate
from rollouts import Rollouts

from crowdforge.brain.file import load_brain, save_brain
from crowdforge.casting import find_brains
from crowdforge.engine.cores import usable_cores
from crowdforge.engine.device import start
from crowdforge.recording.shot import shot_model, start_shot
from crowdforge.scene.loading import load_scene
from crowdforge.scene.recipes import BUNDLED_BRAINS
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents

GENERAL_BRAINS = ["walker", "runner", "strolling", "commuting", "hurrying", "panicking"]

# Runs a job once, and gives its work in a second.
Rate = Callable[[], float]


def our_rate(path: Path, threads: int) -> Rate:
    """Agent-seconds. All of the shot's steps count, with their planners; placing and compiling do not."""
    scene = load_scene(path)
    found, stage = find_brains(scene, None), build_stage(scene)
    cast, starts = {name: each.brain.networks for name, each in found.items()}, place_agents(stage)

    def rate() -> float:
        run = start_shot(shot_model(stage, found, start("cpu", threads)), cast, starts=starts)[0]
        run.advance()
        steps = round(scene.duration / scene.spec.step)
        return run.count * scene.duration / timed(lambda: run.advance(steps))

    return rate


def in_turn(repeats: int, *rates: Rate) -> list[float]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all."""
    return [
        median(column) for column in zip(*([rate() for rate in rates] for _ in range(repeats)), strict=True)
    ]


def row(title: str, ours: float, theirs: float) -> None:
    print(f"| {title} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |", flush=True)


def peers(folder: Path, threads: int, repeats: int) -> None:
    step = largest_sound_step(Crowd(write_counterflow(folder, 1000), floor_of(1000)))
    for agents in (50_000, 5000):
        crowd = Crowd(scene := write_counterflow(folder, agents), floor_of(agents))
        rates = (our_rate(scene, threads), our_rate(scene, 1), rvo2_rate(crowd), jupedsim_rate(crowd, step))
        ours, alone, rvo2, jupedsim = in_turn(repeats, *rates)
        row(f"{agents:,} agents, against RVO2", ours, rvo2)
        row("The same, one thread each", alone, rvo2)
        row(f"The same, against JuPedSim at a step of {step} s", ours, jupedsim)
        row(f"The same, {threads} threads against one", ours, alone)


def training(folder: Path, threads: int, repeats: int) -> None:
    rollouts = Rollouts()
    rates = (lambda: rollouts.our_rate(threads), lambda: rollouts.our_rate(1), rollouts.neat_python_rate)
    ours, alone, theirs = in_turn(repeats, *rates)
    row("Rollouts, against neat-python's `activate`", ours, theirs)
    row(f"The same, {threads} threads against one", ours, alone)


def scaling(folder: Path, threads: int, repeats: int) -> None:
    sizes = (5000, 50_000, 500_000)
    rates = in_turn(
        repeats, *(our_rate(write_counterflow(folder, each, seconds=5), threads) for each in sizes)
    )
    for k in (1, 2):
        row(f"{sizes[k]:,} agents against {sizes[k - 1]:,}", rates[k], rates[k - 1])

    brains = list(GENERAL_BRAINS)
    bundled = {name: load_brain(BUNDLED_BRAINS / f"{name}.json") for name in GENERAL_BRAINS}
    for name, brain in [each for each in bundled.items() if len(each[1].networks) > 1][:2]:
        brains.append(f"other-{name}.json")
        save_brain(brain.model_copy(update={"networks": brain.networks[-1:]}), folder / brains[-1])
    rates = [our_rate(write_counterflow(folder, 50_000, each, 10), threads) for each in (brains, "walker")]
    row("Eight brains against one", *in_turn(repeats, *rates))


def main() -> None:
    tables = {table.__name__: table for table in (peers, training, scaling, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--threads", type=int, default=len(usable_cores()))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"Medians of {arguments.repeats}, on {arguments.threads} threads unless stated. Each peer has one.")
    print("Rates are agent-seconds a second; in training, network evaluations a second.")
    print("| Measure | crowdforge | Against | Ratio |\n| --- | --- | --- | --- |")
    for name in arguments.tables:
        with TemporaryDirectory() as folder:
            tables[name](Path(folder), arguments.threads, arguments.repeats)


if __name__ == "__main__":
    main()
