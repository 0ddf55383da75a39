"""A trace's events by frame, and which of them are marked, for how long and in what colour."""

from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace.reader import Trace
from crowdforge.trace.records import CUE, CUE_END

MARK_S = 0.5
# Nearly everyone does these, and it shows without a mark. So does a cue.
COMMONPLACE = ("enter", "arrive")
# In sRGB. Previews and exports share them, so that a kind looks the same in all.
COLOURS = {
    "hit": "#e6001a",
    "caught": "#c800d9",
    "collect": "#12b300",
    "call": "#00b0d9",
    "shoot": "#f2a500",
    "die": "#1a1a1a",
}
SPARE_COLOURS = ("#ff5fa2", "#7a5cff", "#9aa800", "#00a88a", "#a65e2e", "#ff6a00")


class Timeline:
    """E events in order of time: those of `agents` (indices along N), by default everyone's."""

    def __init__(self, trace: Trace, agents: NDArray | None = None) -> None:
        header, events = trace.header, trace.events()
        self.kinds: tuple[str, ...] = tuple(sorted(set(events.kind)))
        number = {kind: index for index, kind in enumerate(self.kinds)}
        rows = np.flatnonzero(events.agent >= 0 if agents is None else np.isin(events.agent, agents))
        rows = rows[np.argsort(events.time[rows], kind="stable")]
        self.time, self.agent, self.target = events.time[rows], events.agent[rows], events.target[rows]
        self.kind = np.array([number[kind] for kind in events.kind[rows]], int)  # E, index into `kinds`
        # E, the index of the first frame that is not before the event
        self.frame = np.ceil(self.time * header.fps - 1e-6).astype(int) + header.handles
        self.life = max(1, round(MARK_S * header.fps))  # frames

        spare = cycle(SPARE_COLOURS)
        # Only for the marked kinds, by index into `kinds`.
        self.colours = {
            index: COLOURS.get(kind) or next(spare)
            for index, kind in enumerate(self.kinds)
            if kind not in COMMONPLACE and not kind.startswith((CUE, CUE_END))
        }
        self.marked = np.isin(self.kind, list(self.colours))  # E

    def during(self, indices: range, life: int) -> NDArray:
        """The events, as indices along E, that are less than `life` frames old in any of these frames."""
        return np.arange(*np.searchsorted(self.frame, [indices.start - life + 1, indices.stop]))

    def showing(self, index: int, life: int) -> NDArray:
        """The events that are marked in a frame, oldest first. A repeat replaces the one before it."""
        rows = self.during(range(index, index + 1), life)
        rows = rows[self.marked[rows]]
        return rows[latest(self.agent[rows], self.kind[rows], self.target[rows])]


def latest(*keys: NDArray) -> NDArray:
    """The place of the last row with each combination of these columns, rising."""
    order = np.lexsort(keys)
    is_last = np.ones(len(order), bool)
    is_last[:-1] = np.diff(np.stack(keys)[:, order]).any(axis=0)
    return np.sort(order[is_last])
