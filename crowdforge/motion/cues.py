"""What each agent plays at each frame."""

from typing import NamedTuple

from numpy.typing import NDArray


class Cues(NamedTuple):
    """F frames of n agents."""

    level: NDArray  # F × n, the place in the blend space of the agent's role
    phase: NDArray  # F × n, unwrapped cycles, shared by all gaits; it falls while the agent backs away
    idle: NDArray  # F × n, index into BlendSpace.idles
    idle_phase: NDArray  # F × n, unwrapped cycles of that clip, which runs by the clock
    weights: NDArray  # F × n × C, in the order of Cast.clip_names, summing to 1
    action: NDArray  # F × n, index into the actions of the agent's role, or -1
    action_progress: NDArray  # F × n, from 0 to 1 through it
    action_weight: NDArray  # F × n, from 0 to 1: its share in the blend with the gait

    def of(self, columns: NDArray | slice) -> "Cues":
        """Some of the agents."""
        return Cues(*(part[:, columns] for part in self))
