"""How one of ESP's sub-populations, an array of neurons × weights, makes the next."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdforge.evolve.crossover import CROSSOVERS
from crowdforge.evolve.esp_settings import EspSettings


def breed(ranked: NDArray, settings: EspSettings, random: Generator) -> NDArray:
    """The elite of `ranked`, which has its best first, and then children."""
    elite = min(round(settings.elitism * len(ranked)), len(ranked) - 1)
    crossover = CROSSOVERS[settings.crossover]
    ranks = select(len(ranked), settings.parents or crossover.parents, len(ranked) - elite, settings, random)
    crossed = crossover.cross(ranked[np.sort(ranks, axis=0) if crossover.better_first else ranks], random)
    children = np.where(random.random((len(crossed), 1)) < settings.crossover_rate, crossed, ranked[ranks[0]])
    return _within_range(np.vstack([ranked[:elite], mutate(children, settings, random)]), settings)


def select(size: int, parents: int, families: int, settings: EspSettings, random: Generator) -> NDArray:
    """Ranks, as parents × families. A family's parents all differ, or crossing them would be copying."""
    no_better = np.arange(size, 0, -1.0)
    if settings.selection == "rank":
        odds = no_better
    else:
        # Of all ways to draw the entrants, those in which this rank is the best.
        odds = no_better**settings.tournament - (no_better - 1) ** settings.tournament
    # A race of exponential clocks draws by the odds without putting back.
    return (random.exponential(size=(families, size)) / odds).argsort(axis=1)[:, :parents].T


def mutate(neurons: NDArray, settings: EspSettings, random: Generator) -> NDArray:
    if settings.mutation == "gaussian":
        moves = random.normal(0, settings.mutation_deviation, neurons.shape)
    else:
        moves = random.laplace(0, settings.mutation_deviation / np.sqrt(2), neurons.shape)
    return neurons + moves * (random.random(neurons.shape) < settings.mutation_rate)


def delta_code(best: NDArray, size: int, settings: EspSettings, random: Generator) -> NDArray:
    """The best neuron, and others that differ from it by Cauchy deltas: mostly small, a few large.

    Every operator commutes with a shift, so breeding these sums is the same as breeding the deltas.
    """
    deltas = settings.delta_scale * random.standard_cauchy((size - 1, len(best)))
    return _within_range(np.vstack([best, best + deltas]), settings)


def _within_range(neurons: NDArray, settings: EspSettings) -> NDArray:
    return neurons.clip(-settings.weight_range, settings.weight_range)
