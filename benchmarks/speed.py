"""Print the tables of docs/results/speed.md: crowdforge beside its peers and itself, and whole commands.

    python benchmarks/speed.py [--repeats 3] [--threads N] [--earlier PYTHON] [TABLE...]

The tables are `peers`, `training`, `scaling` and `commands`. All of them take about 10 minutes.
Needs the `benchmark` extra and an idle machine.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from budgets import commands, second_runs
from counterflow import floor_of, write_counterflow
from generations import Generations
from measuring import run_command
from peers import Crowd, jupedsim_rate, largest_sound_step, rvo2_rate
from rollouts import Rollouts
from stepping import stepping_rate
from timing import Measure, in_turn

from crowdforge.brain.file import load_brain, save_brain
from crowdforge.engine.cores import usable_cores
from crowdforge.scene.recipes import BUNDLED_BRAINS

GENERAL_BRAINS = ["walker", "runner", "strolling", "commuting", "hurrying", "panicking"]
# A short and a long whole `simulate`, whose difference is the length of the peers' shot.
SHORT_S, LONG_S = 1, 31


def whole_rate(scene: Path, agents: int, threads: int) -> Measure:
    """Agent-seconds a second in the command, with its planners, its recording and its writing."""
    simulate = ["simulate", str(scene), "-o", str(scene.with_suffix(".h5")), "--threads", str(threads)]

    def seconds(duration: int) -> float:
        return run_command([*simulate, "--duration", str(duration)])[0]

    seconds(LONG_S)  # fills the caches
    return lambda: agents * (LONG_S - SHORT_S) / (seconds(LONG_S) - seconds(SHORT_S))


def row(title: str, ours: float, theirs: float) -> None:
    print(f"| {title} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |", flush=True)


def peers(folder: Path, threads: int, repeats: int) -> None:
    step = largest_sound_step(Crowd(write_counterflow(folder, 1000), floor_of(1000)))
    for agents in (50_000, 5000):
        crowd = Crowd(scene := write_counterflow(folder, agents, seconds=LONG_S - SHORT_S), floor_of(agents))
        rates = (
            stepping_rate(scene, threads=threads),
            stepping_rate(scene, threads=1),
            rvo2_rate(crowd),
            jupedsim_rate(crowd, step),
        )
        # A small crowd's steps take less time than the command's start varies by.
        by_command = [whole_rate(scene, agents, threads)] if agents > 5000 else []
        ours, alone, rvo2, jupedsim, *whole = in_turn(repeats, *rates, *by_command)
        row(f"{agents:,} agents, against RVO2", ours, rvo2)
        for rate in whole:
            row("The same, by a long whole `simulate` less a short one", rate, rvo2)
        row("The same, one thread each", alone, rvo2)
        row(f"The same, against JuPedSim at a step of {step} s", ours, jupedsim)
        row(f"The same, {threads} threads against one", ours, alone)


def training(folder: Path, threads: int, repeats: int) -> None:
    rollouts = Rollouts()
    rates = (lambda: rollouts.our_rate(threads), lambda: rollouts.our_rate(1), rollouts.neat_python_rate)
    ours, alone, theirs = in_turn(repeats, *rates)
    row("Rollouts, against neat-python's `activate`", ours, theirs)
    row(f"The same, {threads} threads against one", ours, alone)
    [share] = in_turn(repeats, Generations("cpu", threads).host_share)
    print(f"| Host Python's share of a walker's generation | | | {share:.3f} |")


def scaling(folder: Path, threads: int, repeats: int) -> None:
    sizes = (5000, 50_000, 500_000)
    rates = in_turn(
        repeats,
        *(stepping_rate(write_counterflow(folder, each, seconds=5), threads=threads) for each in sizes),
    )
    for k in (1, 2):
        row(f"{sizes[k]:,} agents against {sizes[k - 1]:,}", rates[k], rates[k - 1])

    brains = list(GENERAL_BRAINS)
    bundled = {name: load_brain(BUNDLED_BRAINS / f"{name}.json") for name in GENERAL_BRAINS}
    for name, brain in [each for each in bundled.items() if len(each[1].networks) > 1][:2]:
        brains.append(f"other-{name}.json")
        save_brain(brain.model_copy(update={"networks": brain.networks[-1:]}), folder / brains[-1])
    rates = [
        stepping_rate(write_counterflow(folder, 50_000, each, 10), threads=threads)
        for each in (brains, "walker")
    ]
    row("Eight brains against one", *in_turn(repeats, *rates))


def main() -> None:
    tables = {table.__name__: table for table in (peers, training, scaling, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--threads", type=int, default=len(usable_cores()))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--earlier", metavar="PYTHON", help="one with an earlier release, to compare with")
    arguments = parser.parse_args()
    print(f"Medians of {arguments.repeats}, on {arguments.threads} threads unless stated. Each peer has one.")
    print("Rates are agent-seconds a second; in training, network evaluations a second.")
    print("| Measure | crowdforge | Against | Ratio |\n| --- | --- | --- | --- |")
    for name in arguments.tables:
        with TemporaryDirectory() as folder:
            tables[name](Path(folder), arguments.threads, arguments.repeats)
    if arguments.earlier:
        with TemporaryDirectory() as folder:
            second_runs(Path(folder), arguments.threads, arguments.repeats, arguments.earlier)


if __name__ == "__main__":
    main()
