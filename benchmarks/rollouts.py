"""One generation of NEAT's networks, run by crowdforge's rollouts and by neat-python."""

import numpy as np
from measuring import timed

from crowdforge.casting import find_brains, recipe_wiring
from crowdforge.engine.device import start
from crowdforge.scene.loading import load_scene
from crowdforge.training.arena import SELECTION, Arena
from crowdforge.training.optimisers import optimiser_for
from crowdforge.training.rollouts import score, start_rollouts, terms_of

GENERATIONS, POPULATION = 20, 48
ACTIVATIONS = 1000


class Rollouts:
    """The walker's senses, objectives and practice, but unmirrored, so that both run the same networks."""

    def __init__(self) -> None:
        self.scene = scene = load_scene("drills")
        recipe = scene.recipe("walker").trained({"algorithm": "neat", "population": POPULATION})
        walker, runner = recipe_wiring(scene, recipe), find_brains(scene, None)["runner"]
        self.wirings, self.practice = (
            {"walker": walker, "runner": runner.wiring},
            recipe.spec.training.practice,
        )
        neat, episodes = optimiser_for(recipe, walker, seed=1), self._episodes(None)
        weights = [term.weight for term in terms_of(episodes[0].model)]
        for generation in range(GENERATIONS + 1):
            self.casts = [{"walker": [network], "runner": runner.brain.networks} for network in neat.ask()]
            if generation < GENERATIONS:
                neat.tell(score(episodes, self.casts, self.practice.seconds).mean(axis=1) @ weights)
        self.theirs = [neat.phenotype(genome) for genome in neat.population.values()]
        run = next(start_rollouts(episodes, self.casts)).run
        run.advance(round(self.practice.seconds / scene.spec.step))
        # The walker's alone, and only while an agent is present.
        self.evaluations = run.costs()[..., 0, -1].sum() / walker.period

    def _episodes(self, threads: int | None) -> list:
        arena = Arena(self.scene, self.wirings, start("cpu", threads))
        return arena.episodes(self.practice.layouts, "walker", self.practice, SELECTION, 0)

    def our_rate(self, threads: int) -> float:
        """With packing, sensing, physics and scoring."""
        episodes = self._episodes(threads)
        score(episodes, self.casts, self.scene.spec.step)
        return (
            5
            * self.evaluations
            / timed(lambda: [score(episodes, self.casts, self.practice.seconds) for _ in range(5)])
        )

    def neat_python_rate(self) -> float:
        inputs = (
            np.random.default_rng(0).uniform(-1, 1, (ACTIVATIONS, self.wirings["walker"].inputs)).tolist()
        )
        seconds = timed(lambda: [network.activate(row) for network in self.theirs for row in inputs])
        return len(self.theirs) * ACTIVATIONS / seconds
