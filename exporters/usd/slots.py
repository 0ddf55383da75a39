"""Who has each place in a prim's arrays. In a stream, a newcomer takes the slot of one who has left."""

import heapq

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.exporters.props import STEP_FRAMES
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import sample, set_default
from crowdforge.trace.presence import Presence, is_stream

# Slots change hands only between turns of this many frames, since each change writes every colour again.
TURN_FRAMES = 24


def deal_slots(presence: Presence, frame_count: int) -> NDArray:
    """Turns × slots: indices along `presence`. Unless they are a stream, each keeps a slot throughout.

    A slot is unseen for a frame before and a frame after it changes hands, so nobody blurs into another.
    """
    count, turns = len(presence.first), -(-frame_count // TURN_FRAMES)
    first, stop = presence.widened(1)
    seen = np.flatnonzero(stop > first)
    first, stop = np.maximum(first, 0) // TURN_FRAMES, -(-stop // TURN_FRAMES)
    at_once = np.cumsum(
        np.bincount(first[seen], minlength=turns + 2) - np.bincount(stop[seen], minlength=turns + 2)
    )
    if not len(seen) or not is_stream(at_once.max(), count):
        return np.broadcast_to(np.arange(count), (turns, count))
    arrivals = seen[np.argsort(first[seen], kind="stable")]
    founders, heirs = np.split(arrivals, [at_once.max()])
    entering = np.full((turns, len(founders)), -1)
    entering[0] = founders
    free_from = sorted(zip(stop[founders].tolist(), range(len(founders)), strict=True))
    for agent in heirs:
        slot = free_from[0][1]
        heapq.heapreplace(free_from, (stop[agent], slot))
        entering[first[agent], slot] = agent
    latest = np.maximum.accumulate((entering >= 0) * np.arange(turns)[:, None])
    return np.take_along_axis(entering, latest, axis=0)


class Slots:
    """The occupants, as indices along n, in each of T runs of the shot's frames."""

    def __init__(self, starts: NDArray, occupants: NDArray) -> None:
        changed = np.append(True, (occupants[1:] != occupants[:-1]).any(axis=1))
        self._starts = starts[changed]  # as numbered in the export
        self.occupants = occupants[changed]  # T × slots

    @classmethod
    def of(cls, shot: Shot, *lists: NDArray) -> "Slots":
        """Each list has slots of its own. They are dealt over the whole trace, so that all ranges agree."""
        turns = np.arange(shot.indices.start // TURN_FRAMES, shot.indices[-1] // TURN_FRAMES + 1)
        dealt = (each[deal_slots(shot.presence.take(each), shot.header.frame_count)[turns]] for each in lists)
        starts = np.maximum(turns * TURN_FRAMES - shot.indices.start, 0) + shot.frames.start
        return cls(starts, np.hstack(list(dealt)))

    def take(self, slots: NDArray) -> "Slots":
        return Slots(self._starts, self.occupants[:, slots])

    def runs(self, numbers: range) -> list[tuple[range, NDArray]]:
        """These frames, split wherever a slot changes hands, with the occupants of each part."""
        first, stop = np.searchsorted(self._starts, [numbers.start, numbers[-1]], side="right")
        edges = [numbers.start, *self._starts[first:stop].tolist(), numbers.stop]
        return list(zip(map(range, edges, edges[1:]), self.occupants[first - 1 : stop], strict=True))

    def during(self, numbers: range) -> NDArray:
        """All who have a slot in these frames, rising."""
        return np.unique([occupants for _, occupants in self.runs(numbers)])

    def write(self, spec: Sdf.AttributeSpec, values: NDArray) -> None:
        """`values` is T × slots × …. It changes half a frame early, as presence does."""
        if len(values) == 1:
            return set_default(spec, values[0])
        sample(spec, (self._starts - 0.5).tolist(), values)
        if values.dtype.kind == "f":
            # USD would blend these. A binary layer stores the two equal arrays once.
            sample(spec, (self._starts[1:] - 0.5 - STEP_FRAMES).tolist(), values[:-1])
