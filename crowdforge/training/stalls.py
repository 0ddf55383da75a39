"""Notice a run that has settled on a habit which does not do its task, such as never leaving the kerb."""

from collections.abc import Sequence
from typing import NamedTuple

# A failing run has stalled unless, from one check to the next, its success rises by this much,
SUCCESS_GAIN = 0.05
# or a cost of its falls by this share of all that it has fallen since the run began.
COST_GAIN = 0.1


class Progress(NamedTuple):
    """How a run stands at a check."""

    success: float  # of its best network, on episodes that are the same at every check
    cost: float  # likewise
    practice_cost: float  # the mean of the best costs of its last few generations


def has_stalled(checks: Sequence[Progress], found: float) -> bool:
    """The first check is of the first generation. The best so far counts, since a leader can be a fluke.

    A run whose success has reached `found` has found the way, and only needs polishing.
    """
    if len(checks) < 3:
        return False
    *earlier, latest = checks
    success = max(each.success for each in earlier)
    if max(success, latest.success) >= found or latest.success >= success + SUCCESS_GAIN:
        return False
    # One network on a few episodes can do badly by luck, while the population goes on gaining.
    return not (_falls([each.cost for each in checks]) or _falls([each.practice_cost for each in checks]))


def _falls(costs: Sequence[float]) -> bool:
    return min(costs[:-1]) - costs[-1] > COST_GAIN * max(costs[0] - costs[-1], 0)
