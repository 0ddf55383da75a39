"""The genetic search for a path of two navigation points, for many agents at once.

After Eaton, McMillan and Tuohy's Pursuit-Evasion using Evolutionary Algorithms in an Immersive
Three-Dimensional Environment. Each agent has a population and a random stream of its own, so its path does
not depend on who else is searching.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.scene.plans import MAX_POINTS, Plan
from crowdforge.staging.navigation import CUT_OFF_M

# A child lies 1/1 to 1/10 of the way from one parent to the other.
DIVISORS = 10
# A chromosome is one whole number: its cost in centimetres, then its two points. Sorting ranks it.
POINT_BITS = MAX_POINTS.bit_length()
POINT_MASK = 2**POINT_BITS - 1
SHIFTS = np.reshape([POINT_BITS, 0], (2, 1, 1))
UNFIT_CM = int(100 * CUT_OFF_M)
# On the roulette wheel the best has this many slots, and one that costs this much more has half as many.
SLOTS, HALVING_CM = 10_000, 100
# Searches run in batches of about this many children, which keeps their random numbers to 16 MB.
BATCH_CHILDREN = 500_000


class PathSearch:
    def __init__(self, points: NDArray, distances: NDArray, plan: Plan) -> None:
        """`points` is P × 3, and `distances` is P × P in metres."""
        self._points, self._tree, self._plan = points, KDTree(points), plan
        self._strides = _centimetres(distances)
        np.fill_diagonal(self._strides, UNFIT_CM)
        # By both parents' points and the divisor: one more than the child's point, or 0 until it is needed.
        self._children = np.zeros(len(points) ** 2 * DIVISORS, "i2")

    def best_paths(self, first_costs: NDArray, proven: NDArray, seeds: Sequence[Sequence[int]]) -> NDArray:
        """N × 2 points; negative for an agent who found no path.

        `first_costs` is N × P: all of a path's cost that depends on its first point alone, in metres.
        `proven` is N × 2: a path to start each population with, or negative.
        """
        size = max(1, BATCH_CHILDREN // (self._plan.population * (self._plan.generations + 1) // 2))
        batches = (slice(first, first + size) for first in range(0, len(seeds), size))
        return np.vstack([self._evolve(first_costs[each], proven[each], seeds[each]) for each in batches])

    def cross(self, one: NDArray, other: NDArray, divisor: NDArray) -> NDArray:
        """The points nearest to one + (other − one) / divisor."""
        key = (one * len(self._points) + other) * DIVISORS + (divisor - 1)
        if len(new := key[self._children.take(key) == 0]):
            pair, divided = np.divmod(new, DIVISORS)
            start, end = self._points.take(np.divmod(pair, len(self._points)), axis=0)
            self._children[new] = 1 + self._tree.query(start + (end - start) / (divided[:, None] + 1))[1]
        return self._children.take(key) - 1

    def _evolve(self, first_costs: NDArray, proven: NDArray, seeds: Sequence[Sequence[int]]) -> NDArray:
        plan, count = self._plan, len(self._points)
        born = plan.population // 4 * 2  # half of the population, in whole pairs
        streams = [np.random.default_rng(seed) for seed in seeds]
        paths = np.stack([each.integers(count, size=(2, plan.population)) for each in streams], axis=1)
        good = proven[:, 0] >= 0
        paths[:, good, : plan.copies] = proven[good].T[..., None]

        # All that chance decides, by generation, agent and child.
        spins, divisors, mutations, anywhere = np.stack(
            [each.random((4, plan.generations, born)) for each in streams], axis=2
        )
        divisors, anywhere = (1 + divisors * DIVISORS).astype("i1"), (anywhere * count).astype("i2")
        # Half of all mutations move the first point to any other, and half the second.
        mutated = np.stack([mutations < plan.mutation / 2, mutations > 1 - plan.mutation / 2], axis=1)
        ahead, row_starts = _centimetres(first_costs), count * np.arange(len(seeds))[:, None]
        mates = np.arange(born) ^ 1

        def chromosomes(first: NDArray, second: NDArray) -> NDArray:
            cost = ahead.take(row_starts + first) + self._strides.take(first * count + second)
            return (cost.astype(int) << POINT_BITS | first) << POINT_BITS | second

        population = np.sort(chromosomes(*paths), axis=1)
        for generation in range(plan.generations):
            parents = _points_of(population.take(roulette(population >> 2 * POINT_BITS, spins[generation])))
            children = self.cross(parents, parents.take(mates, axis=2), divisors[generation])
            children = np.where(mutated[generation], anywhere[generation], children).astype(int)
            population[:, -born:] = chromosomes(children[0], children[1])
            population.sort(axis=1)
        best = population[:, :1]
        return np.where(best >> 2 * POINT_BITS < UNFIT_CM // 2, _points_of(best), -1)[..., 0].T


def roulette(costs: NDArray, spins: NDArray) -> NDArray:
    """For each spin from 0 to 1, a flat index into its row of `costs`, which are centimetres in rising order.

    Slots are whole numbers, so all rows can share one wheel with no rounding between them.
    """
    ends = (SLOTS * HALVING_CM / (costs - (costs[:, :1] - HALVING_CM))).astype(int).cumsum()
    rows = ends.reshape(costs.shape)
    first = rows[:, :1] - SLOTS
    return ends.searchsorted(first + (spins * (rows[:, -1:] - first)).astype(int), side="right")


def _points_of(chromosomes: NDArray) -> NDArray:
    """2 × N × M."""
    return chromosomes >> SHIFTS & POINT_MASK


def _centimetres(metres: NDArray) -> NDArray:
    return np.minimum(np.rint(metres * 100), UNFIT_CM).astype("i4")
