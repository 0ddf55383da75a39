"""Notice a run that has settled on a habit which does not do its task, such as never leaving the kerb."""

from collections.abc import Sequence
from typing import NamedTuple

# A failing run has stalled unless, from one check to the next, its success rises by this much,
SUCCESS_GAIN = 0.05
# or its cost falls by this share of all that it has fallen since the run began.
COST_GAIN = 0.1


class Standing(NamedTuple):
    """How a run's best network does on episodes that are the same at every check."""

    success: float
    cost: float


def has_stalled(checks: Sequence[Standing], found: float) -> bool:
    """The first check is of the first generation. The best so far counts, since a leader can be a fluke.

    A run whose success has reached `found` has found the way, and only needs polishing.
    """
    if len(checks) < 3:
        return False
    *earlier, latest = checks
    success, cost = max(each.success for each in earlier), min(each.cost for each in earlier)
    if max(success, latest.success) >= found or latest.success >= success + SUCCESS_GAIN:
        return False
    return cost - latest.cost <= COST_GAIN * max(checks[0].cost - latest.cost, 0)
