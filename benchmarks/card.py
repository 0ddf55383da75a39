"""Check and time a graphics card. It needs only crowdforge, and no network.

    python benchmarks/card.py [--device cuda] [--scenes plaza duel] [--agents 1000000] [--population 1024]

Each bundled scene runs twice on the card, and must give the same trace, which must begin as the CPU's does.
Then it times a crowd in counterflow, and a generation of walkers beside two CPU threads.
It exits with 1 if a scene fails. A figure short of its aim is only shown.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from counterflow import write_counterflow
from generations import Generations
from numpy.typing import NDArray
from stepping import stepping_rate
from timing import in_turn

import crowdforge
from crowdforge.engine.cores import usable_cores
from crowdforge.engine.device import start
from crowdforge.scene.loading import bundled_scenes, load_scene

# Compiling takes most of the time, and only one core. Each process holds some of the card's memory.
MOST_PROCESSES = 14
SCENE_S, COUNTERFLOW_S = 5, 20
# Crowds are chaotic, so devices agree only at first: in this many frames, half of the agents to within this.
EARLY_FRAMES, AGREEMENT_M = 10, 0.001
AGENT_STEPS_AIM, GENERATION_AIM = 100e6, 30


def played(scene: str, device: str) -> dict[str, NDArray]:
    """Its trace's frames and events."""
    with TemporaryDirectory() as folder:
        made = crowdforge.simulate(
            scene, Path(folder, "trace.h5"), duration=SCENE_S, device=device, threads=1
        )
        with h5py.File(made.trace) as trace:
            return {name: each[()] for group in ("frames", "events") for name, each in trace[group].items()}


def fault_in(scene: str, device: str) -> str | None:
    try:
        first, second, cpu = (played(scene, each) for each in (device, device, "cpu"))
    except (crowdforge.CrowdforgeError, RuntimeError) as error:
        return str(error)
    if unequal := [name for name in first if not np.array_equal(first[name], second[name])]:
        return f"two runs differ in {', '.join(unequal)}"
    apart = np.median(abs(first["position"][:EARLY_FRAMES] - cpu["position"][:EARLY_FRAMES]).max(axis=(0, 2)))
    return f"its first frames are {apart:.3g} m from the CPU's" if apart > AGREEMENT_M else None


def check(scenes: list[str], device: str) -> bool:
    processes = min(len(usable_cores()), MOST_PROCESSES, len(scenes))
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        faults = []
        for scene, fault in zip(scenes, pool.map(fault_in, scenes, [device] * len(scenes)), strict=True):
            print(f"{scene}: {fault or 'ok'}", flush=True)
            faults.append(fault)
    return not any(faults)


def time_crowd(device: str, agents: int) -> None:
    with TemporaryDirectory() as folder:
        scene = write_counterflow(Path(folder), agents, seconds=COUNTERFLOW_S)
        rate = stepping_rate(scene, device)() / load_scene(scene).spec.step
    print(
        f"{agents:,} agents in counterflow: {rate / 1e6:.3g} M agent-steps a second. "
        f"The aim for a million on an H100 is {AGENT_STEPS_AIM / 1e6:g} M.",
        flush=True,
    )


def time_generation(device: str, population: int) -> None:
    [card] = in_turn(3, Generations(device, None, population).seconds)
    cpu = Generations("cpu", 2, population).seconds()
    print(
        f"A generation of {population:,} walkers: {card:.3g} s, and {cpu:.3g} s on two CPU threads, "
        f"a ratio of {cpu / card:.3g}. The aim for 1,024 on an H100 is {GENERATION_AIM}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cuda", choices=["cuda", "vulkan", "metal", "cpu"])
    parser.add_argument(
        "--scenes", nargs="+", default=bundled_scenes(), choices=bundled_scenes(), metavar="NAME"
    )
    parser.add_argument("--agents", type=int, default=1_000_000)
    parser.add_argument("--population", type=int, default=1024)
    options, began = parser.parse_args(), time.perf_counter()
    try:
        start(options.device)
    except crowdforge.CrowdforgeError as error:
        raise SystemExit(str(error)) from None
    sound = check(options.scenes, options.device)
    time_crowd(options.device, options.agents)
    time_generation(options.device, options.population)
    verdict = "Every scene passed" if sound else "A scene FAILED"
    print(f"{verdict}, and all took {time.perf_counter() - began:.0f} s.")
    raise SystemExit(not sound)


if __name__ == "__main__":
    main()
