"""Train with NEAT, CMA-ES and PPO for equal processor time, and score the winners on fresh layouts.

    python benchmarks/algorithms.py [--seconds 25] [--seeds 3] [--tasks obstacles road-crossing walker]

Prints each algorithm's settings, every run, and the medians. It needs the extra rl, and uses one thread.
The clock runs only during generations: compiling, staging the sets and picking the winner are not counted.
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from crowdforge.casting import brain_names, cast_of, find_brains, recipe_wiring
from crowdforge.crowd.learners import learners_of
from crowdforge.engine.casts import Cast
from crowdforge.engine.device import Device, start
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.training.crowd_environments import CrowdEnvironment
from crowdforge.training.environment import FRESH
from crowdforge.training.environments import environment_of
from crowdforge.training.judging import judge
from crowdforge.training.optimisers import settings_of
from crowdforge.training.trainer import Trainer

EPISODES = 50
ALGORITHMS = ("neat", "cma", "ppo")


class Task(NamedTuple):
    scene: str
    brain: str  # any other there is the bundled one
    shown: tuple[str, ...]
    # Laid over the recipe's training, which is tuned for only one of them. PPO has its defaults.
    neat: dict[str, Any]
    cma: dict[str, Any]


TASKS = {
    "obstacles": Task(
        "obstacles",
        "avoider",
        ("success", "cost"),
        {"population": 48, "neat": {"hidden": 2, "power": 0.3, "final_power": 0.08}},
        {"population": 24, "cma": {"step": 0.15, "half_life": 50}},
    ),
    "road-crossing": Task(
        "road-crossing",
        "crosser",
        ("success", "cost", "arrived", "no_hit"),
        {"population": 48, "neat": {"power": 0.4, "final_power": 0.1}},
        {"population": 16, "cma": {"hidden": 0, "step": 0.5, "half_life": 45}},
    ),
    "walker": Task(
        "plaza",
        "walker",
        ("cost", "contact", "smoothness", "laboratory_miss"),
        {"population": 32, "neat": {"hidden": 2, "max_connections": 150}},
        {"population": 32, "cma": {"step": 0.12, "half_life": 50}},
    ),
}


class Contest:
    """One task, with the fresh episodes that score all its winners. `folder` should hold no brains."""

    def __init__(self, task: Task, device: Device, folder: Path) -> None:
        self._task, self._device, self._folder, scene = task, device, folder, load_scene(task.scene)
        self._recipe, found = scene.recipe(task.brain), find_brains(scene, folder)
        # A brain from an earlier recipe may have other senses than these episodes give.
        fits = found[task.brain].wiring.input_names == recipe_wiring(scene, self._recipe).input_names
        self.bundled = cast_of(found) if fits else {}
        self._practice, self._environment = self._recipe.spec.training.practice, self._environment_of(scene)
        self._fresh = self._environment.episodes(EPISODES, task.brain, self._practice, FRESH, 0)
        if "laboratory_miss" in task.shown:
            self._laboratory = self._environment_of(load_scene("laboratory"))
            self._experiments = self._laboratory.episodes(1, task.brain, self._practice, FRESH, 0)

    def warm_up(self, algorithm: str) -> dict[str, Any]:
        """Compiles what the algorithm uses, and gives its settings in full."""
        trainer = self._trainer(algorithm, 1)
        trainer.breed([self._task.brain])
        recipe = trainer.learners[self._task.brain].recipe
        shared = {"symmetric", "practice", "restarts", "warm_up"}
        if algorithm != "ppo":
            shared.add("population")
        own = settings_of(recipe)[algorithm].model_dump(mode="json")
        return recipe.spec.training.model_dump(mode="json", include=shared) | own

    def run(self, algorithm: str, seed: int, seconds: float) -> dict[str, float]:
        trainer, team, generations = self._trainer(algorithm, seed), [self._task.brain], 0
        began = time.process_time()
        while (spent := time.process_time() - began) < seconds:
            trainer.breed(team)
            generations += 1
        winners = trainer.winners(team).networks
        size = winners[self._task.brain][0].topology.edges
        return {"seconds": spent, "generations": generations, "connections": size, **self.score(winners)}

    def score(self, winners: Cast) -> dict[str, float]:
        verdict = judge(self._fresh, {**self.bundled, **winners}, self._environment.seconds(self._practice))
        figures = {"success": verdict.success, **verdict.measures}
        if "laboratory_miss" in self._task.shown:
            # The mean error in the figures of measured crowds, as a share of each.
            (values,) = self._laboratory.measure(self._experiments, [winners], self._practice)
            figures["laboratory_miss"] = abs(values[[term.is_miss for term in self._laboratory.terms]]).mean()
        return {name: figures[name] for name in self._task.shown}

    def _environment_of(self, scene: Scene) -> CrowdEnvironment:
        wirings = {name: recipe_wiring(scene, scene.recipe(name)) for name in brain_names(scene)}
        return environment_of(scene, wirings, self._device)

    def _trainer(self, algorithm: str, seed: int) -> Trainer:
        changes = {"algorithm": algorithm, **getattr(self._task, algorithm, {})}
        scene, recipes = (
            load_scene(self._task.scene, seed=seed),
            {self._task.brain: self._recipe.trained(changes)},
        )
        return Trainer(learners_of(scene, recipes, self._folder, self._device), seed)


def show(label: str, figures: dict[str, float]) -> None:
    print(f"  {label:<12}", *(f"{name} {value:<7.4g}" for name, value in figures.items()), flush=True)


def compare(contest: Contest, seeds: int, seconds: float) -> None:
    for algorithm in ALGORITHMS:
        print(f"  {algorithm}: {json.dumps(contest.warm_up(algorithm))}", flush=True)
    if contest.bundled:
        show("bundled", contest.score(contest.bundled))
    runs: dict[str, list[dict[str, float]]] = {algorithm: [] for algorithm in ALGORITHMS}
    # They take turns, so that a slow spell of the machine falls on all.
    for seed in range(1, seeds + 1):
        for algorithm, own in runs.items():
            own.append(contest.run(algorithm, seed, seconds))
            show(f"{algorithm} seed {seed}", own[-1])
    for algorithm, own in runs.items():
        show(f"{algorithm} median", {name: np.median([run[name] for run in own]) for name in own[0]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=25)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    options, device = parser.parse_args(), start("cpu", 1)
    with TemporaryDirectory() as folder:
        for name in options.tasks:
            print(name)
            compare(Contest(TASKS[name], device, Path(folder)), options.seeds, options.seconds)


if __name__ == "__main__":
    main()
