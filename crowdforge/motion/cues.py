"""What each agent plays at each frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_ACTION = -1


class Acting(NamedTuple):
    """One layer of actions, for F frames of n agents."""

    action: NDArray  # index into the actions of the agent's role, or NO_ACTION
    progress: NDArray  # from 0 to 1 through it
    weight: NDArray  # from 0 to 1: its share in the blend with what lies under it


class Cues(NamedTuple):
    """F frames of n agents."""

    level: NDArray  # F × n, the place in the blend space of the agent's role
    phase: NDArray  # F × n, unwrapped cycles, shared by all gaits; it falls while the agent backs away
    idle: NDArray  # F × n, index into BlendSpace.idles
    idle_phase: NDArray  # F × n, unwrapped cycles of that clip, which runs by the clock
    weights: NDArray  # F × n × C, in the order of Cast.clip_names, summing to 1
    side: NDArray  # F × n, how far a cycle of sidesteps goes to the left, in legs
    seat: NDArray  # F × n × 3, from a sitter's hips in its action to those on its seat; character space
    # Two layers of `Acting`: actions that take the whole body, and those that play over that or the gait.
    body_action: NDArray
    body_progress: NDArray
    body_weight: NDArray
    upper_action: NDArray
    upper_progress: NDArray
    upper_weight: NDArray

    @property
    def body(self) -> Acting:
        return Acting(self.body_action, self.body_progress, self.body_weight)

    @property
    def upper(self) -> Acting:
        return Acting(self.upper_action, self.upper_progress, self.upper_weight)

    @property
    def acting(self) -> Acting:
        """The whole body's action if there is one, and else the other."""
        if not (whole := self.body_action != NO_ACTION).any():
            return self.upper
        return Acting(*(np.where(whole, *pair) for pair in zip(self.body, self.upper, strict=True)))

    def of(self, columns: NDArray | slice) -> "Cues":
        """Some of the agents."""
        return Cues(*(part[:, columns] for part in self))
