"""The crowd step against RVO2, and training rollouts against neat-python, side by side in one run.

    python benchmarks/speed.py [--agents 50000] [--threads N] [--repeats 3]

Needs the `benchmark` extra. Run it on an idle machine.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyrvo

from crowdforge.casting import find_brains, recipe_wiring
from crowdforge.engine.device import Device, start
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.ground.staging import build_stage
from crowdforge.scene.loading import load_scene
from crowdforge.simulation import start_shot
from crowdforge.training.arena import SELECTION, Arena
from crowdforge.training.optimisers import optimiser_for
from crowdforge.training.rollouts import score, start_rollouts, terms_of

STEP_S, SECONDS, DENSITY = 0.1, 20, 0.5
GENERATIONS = 20

COUNTERFLOW = """
duration: {seconds}
set: {{floor: {{box: [[-60, 0], [{far}, {side}]]}}}}
areas:
  field: {{box: [[0, 0], [{side}, {side}]]}}
  west: {{box: [[-60, 0], [-55, {side}]]}}
  east: {{box: [[{near}, 0], [{far}, {side}]]}}
groups:
  eastbound: {{count: {half}, spawn: field, goal: east, brain: walker}}
  westbound: {{count: {half}, spawn: field, goal: west, brain: walker}}
"""


def timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def rvo2_seconds(run: Run) -> float:
    """The time in `do_step` alone, for the same agents with the same wishes."""
    peer = pyrvo.RVOSimulator()
    peer.set_time_step(STEP_S)
    peer.set_agent_defaults(3.0, 10, 2.0, 2.0, 0.17, 2.0)
    for number, (position, way, pace, radius) in enumerate(
        zip(*(run.read(field).tolist() for field in ("position", "way", "pace", "radius")), strict=True)
    ):
        peer.add_agent(tuple(position))
        peer.set_agent_radius(number, radius)
        peer.set_agent_pref_velocity(number, (way[0] * pace, way[1] * pace))
    return sum(timed(peer.do_step) for _ in range(round(SECONDS / STEP_S)))


def crowd(folder: Path, agents: int, device: Device, repeats: int) -> None:
    side = round((agents / DENSITY) ** 0.5)
    text = COUNTERFLOW.format(seconds=SECONDS, side=side, near=side + 55, far=side + 60, half=agents // 2)
    (folder / "counterflow.yaml").write_text(text)
    began = time.perf_counter()
    scene = load_scene(folder / "counterflow.yaml")
    walker = find_brains(scene, None)["walker"]
    model, cast = (
        Model(build_stage(scene), {"walker": walker.wiring}, device),
        {"walker": walker.brain.networks},
    )
    staging = time.perf_counter() - began
    compiling = timed(lambda: start_shot(model, cast)[0].advance())

    ours, theirs = [], []
    for _ in range(repeats):
        run = start_shot(model, cast)[0]
        theirs.append(run.count * SECONDS / rvo2_seconds(run))
        ours.append(run.count * SECONDS / timed(lambda run=run: run.advance(round(SECONDS / STEP_S))))
    show(f"Counterflow, {agents:,} agents", "agent-seconds a second", "RVO2", ours, theirs)
    print(f"  Apart: set and routes {staging:.1f} s; placing and compiling {compiling:.1f} s")


def rollouts(device: Device, repeats: int) -> None:
    """The walker's own recipe and practice ground, but unmirrored, so that both run the same networks."""
    scene = load_scene("drills")
    recipe, runner = scene.recipe("walker"), find_brains(scene, None)["runner"]
    wiring, training = recipe_wiring(scene, recipe), recipe.spec.training
    arena, practice = Arena(scene, {"walker": wiring, "runner": runner.wiring}, device), training.practice
    episodes = arena.episodes(practice.layouts, "walker", practice, SELECTION, 0)
    neat = optimiser_for(recipe, wiring, seed=1)

    def casts() -> list[dict]:
        return [{"walker": [network], "runner": runner.brain.networks} for network in neat.ask()]

    compiling = timed(lambda: score(episodes, casts(), STEP_S))
    for _ in range(GENERATIONS):
        neat.tell(
            score(episodes, casts(), practice.seconds).mean(axis=1)
            @ [term.weight for term in terms_of(arena)]
        )
    evolved = casts()
    run = next(start_rollouts(episodes, evolved)).run
    run.advance(round(practice.seconds / STEP_S))
    evaluations = run.costs()[..., 0, -1].sum() / wiring.period  # the walker's alone, and only while present

    networks = [neat.phenotype(genome) for genome in neat.population.values()]
    inputs = np.random.default_rng(0).uniform(-1, 1, (1000, wiring.inputs)).tolist()
    ours, theirs = [], []
    for _ in range(repeats):
        seconds = timed(lambda: [network.activate(row) for network in networks for row in inputs])
        theirs.append(len(networks) * len(inputs) / seconds)
        ours.append(evaluations / timed(lambda: score(episodes, evolved, practice.seconds)))
    show("Training rollouts", "network evaluations a second", "neat-python's activate", ours, theirs)
    print(f"  Apart: compiling {compiling:.1f} s")


def show(title: str, unit: str, peer: str, ours: list[float], theirs: list[float]) -> None:
    mine, other = statistics.median(ours), statistics.median(theirs)
    print(f"{title}: {mine / other:.1f} times {peer} ({mine:,.0f} against {other:,.0f} {unit})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=50_000)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    device = start("cpu", arguments.threads)
    print(f"{device.threads} threads against the peers' one; medians of {arguments.repeats}")
    with TemporaryDirectory() as folder:
        crowd(Path(folder), arguments.agents, device, arguments.repeats)
    rollouts(device, arguments.repeats)


if __name__ == "__main__":
    main()
