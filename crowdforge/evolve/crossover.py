"""The ten operators of Wang, Gain and Nitschke's Comparing Crossover Operators in Neuro-Evolution.

Each takes parents × families × genes and gives families × genes: one child for each family. Where a
definition makes two children, the second is what the first would be with the parents swapped.
docs/results/papers.md says where these differ from the paper's print.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdforge.errors import suggest

BLX_ALPHA = 0.5
LAPLACE_SCALE = 0.15
SBX_INDEX = 1
# Deviations along the parents' axis, and across it.
UNDX_ALONG, UNDX_ACROSS = 0.5, 0.35
PCX_ALONG, PCX_ACROSS = 0.1, 0.1


def arithmetic(parents: NDArray, random: Generator) -> NDArray:
    one, others = parents[0], parents[1:]
    # The gaps between sorted draws make every mix of the parents as likely as any other.
    shares = np.diff(np.sort(random.random((len(others), len(one), 1)), axis=0), axis=0, prepend=0)
    return one + (shares * (others - one)).sum(axis=0)


def blx_alpha(parents: NDArray, random: Generator) -> NDArray:
    one, other = parents
    return one + random.uniform(-BLX_ALPHA, 1 + BLX_ALPHA, one.shape) * (other - one)


def heuristic(parents: NDArray, random: Generator) -> NDArray:
    better, worse = parents
    return better + random.random((len(better), 1)) * (better - worse)


def laplace(parents: NDArray, random: Generator) -> NDArray:
    one, other = parents
    return one + random.laplace(0, LAPLACE_SCALE, one.shape) * np.abs(one - other)


def uniform(parents: NDArray, random: Generator) -> NDArray:
    return np.where(random.random(parents.shape[1:]) < 0.5, parents[0], parents[1])


def one_point(parents: NDArray, random: Generator) -> NDArray:
    families, genes = parents.shape[1:]
    cut = random.integers(1, max(genes, 2), (families, 1))
    return np.where(np.arange(genes) < cut, parents[0], parents[1])


def two_point(parents: NDArray, random: Generator) -> NDArray:
    families, genes = parents.shape[1:]
    cuts = 1 + random.random((families, max(genes, 2))).argsort(axis=1)
    between = (np.arange(genes) < cuts[:, :1]) != (np.arange(genes) < cuts[:, 1:2])
    return np.where(between, parents[1], parents[0])


def sbx(parents: NDArray, random: Generator) -> NDArray:
    one, other = parents
    draw = random.random(one.shape)
    spread = np.where(draw <= 0.5, 2 * draw, 1 / (2 * (1 - draw))) ** (1 / (SBX_INDEX + 1))
    return (one + other) / 2 + spread * (one - other) / 2


def undx(parents: NDArray, random: Generator) -> NDArray:
    """Children have the mean and covariance of all the parents but the last, which sets the noise across."""
    main, last = parents[:-1], parents[-1]
    # Helmert's contrasts, scaled so that two parents give their difference.
    axes = [
        (main[:k].mean(axis=0) - main[k]) * np.sqrt(4 * k / (k + 1) / len(main)) for k in range(1, len(main))
    ]
    width = np.linalg.norm(_across(last - main[0], axes), axis=-1, keepdims=True)
    deviation = width * UNDX_ACROSS / np.sqrt(last.shape[1])
    return main.mean(axis=0) + _scatter(axes, UNDX_ALONG, deviation, random)


def pcx(parents: NDArray, random: Generator) -> NDArray:
    centre = parents.mean(axis=0)
    axis = parents[0] - centre
    width = np.linalg.norm(_across(parents[1:] - centre, [axis]), axis=-1, keepdims=True).mean(axis=0)
    return parents[0] + _scatter([axis], PCX_ALONG, width * PCX_ACROSS, random)


def _scatter(axes: Sequence[NDArray], along: float, across: NDArray, random: Generator) -> NDArray:
    """Normal noise. Its deviation is `along` times each axis, and `across` perpendicular to them."""
    lengthwise = (random.normal(0, along, (len(axes), len(across), 1)) * axes).sum(axis=0)
    return lengthwise + across * _across(random.standard_normal(lengthwise.shape), axes)


def _across(vectors: NDArray, axes: Sequence[NDArray]) -> NDArray:
    """The part of each vector that is perpendicular to its axes. Equal parents give a zero axis."""
    rest = list(axes)
    for whole in axes:
        axis = rest.pop(0)
        length = np.linalg.norm(axis, axis=-1, keepdims=True)
        # What rounding leaves of an axis that lies among the earlier ones has no direction.
        is_new = length > 1e-9 * np.linalg.norm(whole, axis=-1, keepdims=True)
        direction = axis / np.where(is_new, length, np.inf)
        vectors, *rest = (
            v - (v * direction).sum(axis=-1, keepdims=True) * direction for v in (vectors, *rest)
        )
    return vectors


class Crossover(NamedTuple):
    cross: Callable[[NDArray, Generator], NDArray]
    parents: int = 2  # the fewest that the operator can work with, as in the paper
    better_first: bool = False
    takes_more: bool = False

    def takes(self, parents: int) -> bool:
        return parents >= self.parents if self.takes_more else parents == self.parents


CROSSOVERS = {
    "arithmetic": Crossover(arithmetic, takes_more=True),
    "blx-alpha": Crossover(blx_alpha),
    "heuristic": Crossover(heuristic, better_first=True),
    "laplace": Crossover(laplace),
    "uniform": Crossover(uniform),
    "one-point": Crossover(one_point),
    "two-point": Crossover(two_point),
    "sbx": Crossover(sbx),
    "undx": Crossover(undx, parents=3, takes_more=True),
    "pcx": Crossover(pcx, parents=3, takes_more=True),
}
MANY_PARENTS = [name for name, each in CROSSOVERS.items() if each.takes_more]


def crossover_name(name: str) -> str:
    """The key in `CROSSOVERS`. A wrong name is a ValueError, so that a validator can say where it stands."""
    key = name.lower()
    if key not in CROSSOVERS:
        raise ValueError(f'no crossover named "{name}". {suggest(key, CROSSOVERS)}')
    return key
