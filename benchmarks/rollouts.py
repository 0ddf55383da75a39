"""One generation of NEAT's networks, run by crowdforge's rollouts and by neat-python."""

import numpy as np
from timing import timed

from crowdforge.casting import find_brains, recipe_wiring
from crowdforge.engine.device import start
from crowdforge.scene.loading import load_scene
from crowdforge.training.environment import SELECTION, terms_of
from crowdforge.training.environments import environment_of
from crowdforge.training.optimisers import optimiser_for
from crowdforge.training.rollouts import score, start_rollouts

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
        weights = [term.weight for term in terms_of(scene, self.wirings)]
        for generation in range(GENERATIONS + 1):
            self.casts = [{"walker": [network], "runner": runner.brain.networks} for network in neat.ask()]
            if generation < GENERATIONS:
                neat.tell(self._environment.measure(episodes, self.casts, self.practice) @ weights)
        self.theirs = [neat.phenotype(genome) for genome in neat.population.values()]
        run = next(start_rollouts(episodes, self.casts)).run
        run.advance(round(self.practice.seconds / scene.spec.step))
        # The walker's alone, and only while an agent is present.
        self.evaluations = run.totals()[0][..., 0, -1].sum() / walker.period

    def _episodes(self, threads: int | None) -> list:
        self._environment = environment_of(self.scene, self.wirings, start("cpu", threads))
        return self._environment.episodes(self.practice.layouts, "walker", self.practice, SELECTION, 0)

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
