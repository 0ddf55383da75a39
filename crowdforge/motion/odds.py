"""A weighted draw for each agent."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform

Odds = Mapping[str, float]  # names, each with its weight


def weighted(seed: NDArray, purpose: str, odds: Mapping[str, float | NDArray], ids: NDArray) -> NDArray:
    """For each id, the place in `odds` of the name that it draws. A weight may be one for each id.

    Each name runs its own race, so adding one, or raising its weight, changes only those who then draw it.
    """
    speeds = [weight / -np.log(uniform(seed, f"{purpose} {name}", ids)) for name, weight in odds.items()]
    return np.argmax(speeds, axis=0)
