"""When each agent is on stage, so that work on a stream can leave out those who are not."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Presence(NamedTuple):
    """Indices of frames. An agent may be absent for a while between the two."""

    first: NDArray  # N: the first in which it is visible
    stop: NDArray  # N: one past the last; both are 0 for one who is never seen

    @classmethod
    def of(cls, blocks: Iterable[NDArray], agents: int) -> "Presence":
        """From `Frames.active`, in runs that cover the trace."""
        first, stop = np.zeros((2, agents), int)
        done = 0
        for active in blocks:
            seen = np.flatnonzero(active.any(axis=0))
            fresh = seen[stop[seen] == 0]
            first[fresh] = done + active[:, fresh].argmax(axis=0)
            done += len(active)
            stop[seen] = done
            gone = seen[~active[-1, seen]]
            stop[gone] -= active[::-1, gone].argmax(axis=0)
        return cls(first, stop)

    def take(self, agents: NDArray) -> "Presence":
        return Presence(self.first[agents], self.stop[agents])

    def widened(self, frames: int) -> "Presence":
        """By this many frames at each end, which may pass the ends of the trace."""
        margin = frames * (self.stop > self.first)
        return Presence(self.first - margin, self.stop + margin)

    def during(self, indices: range) -> NDArray:
        """N: whether each is on stage in any of these frames."""
        return np.maximum(self.first, indices.start) < np.minimum(self.stop, indices.stop)

    def within(self, indices: range) -> "Presence":
        """Cut to these frames. One who is on stage in none of them gets the one that is nearest."""
        first = self.first.clip(indices.start, indices.stop - 1)
        return Presence(first, self.stop.clip(first + 1, indices.stop))


def is_stream(present: int, agents: int) -> bool:
    """Whether so few of the agents are on stage at once that room for them all would be mostly waste."""
    return 2 * present < agents
