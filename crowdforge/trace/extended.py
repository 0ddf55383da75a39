"""A trace with the frames that its locked agents had before and after it. Their steps depend on those."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace.presence import Presence
from crowdforge.trace.reader import Trace
from crowdforge.trace.records import FRAME_LAYOUT, Events, Frames, PropFrames


class ExtendedTrace(Trace):
    """Times stay as they are. Indices grow by `Trimmed.before`, and others are absent in the added frames."""

    def __init__(self, trace: Trace) -> None:
        header, trimmed = trace.header, trace.header.trimmed
        self.path, self._trace = trace.path, trace
        self.header = replace(
            header,
            frame_count=trimmed.before + header.frame_count + trimmed.after,
            start_frame=header.start_frame - trimmed.before,
            handles=header.handles + trimmed.before,
        )

    @cached_property
    def presence(self) -> Presence:
        presence, trimmed = self._trace.presence, self._trace.header.trimmed
        presence = Presence(*(part + trimmed.before * (presence.stop > 0) for part in presence))
        if trimmed.agents:
            locked = np.arange(len(presence.first))[-trimmed.agents :]
            own = Presence.of((block.active for _, block in self.blocks(agents=locked)), len(locked))
            presence.first[locked], presence.stop[locked] = own
        return presence

    def frames(self, start: int = 0, stop: int | None = None, agents: NDArray | None = None) -> Frames:
        start, stop, _ = slice(start, stop).indices(self.header.frame_count)
        before, count = self._trace.header.trimmed.before, self._trace.header.frame_count
        runs = []
        if start < before:
            runs.append(self._added(start, min(stop, before), 0, agents))
        if start < before + count and stop > before:
            runs.append(self._trace.frames(max(start - before, 0), stop - before, agents))
        if stop > before + count:
            runs.append(self._added(max(start - count, before), stop - count, count - 1, agents))
        return runs[0] if len(runs) == 1 else Frames(*map(np.concatenate, zip(*runs, strict=True)))

    def prop_frames(self, start: int = 0, stop: int | None = None) -> PropFrames:
        """Props hold still in the added frames."""
        own = self._trace.header
        rows = (np.arange(self.header.frame_count)[start:stop] - own.trimmed.before).clip(
            0, own.frame_count - 1
        )
        return PropFrames(*(part[rows - rows[0]] for part in self._trace.prop_frames(rows[0], rows[-1] + 1)))

    def events(self) -> Events:
        return self._trace.events()

    def sampled(self, index: NDArray, agents: NDArray) -> Frames:
        """M × K: each of K agents, who may repeat, in its own M frames. Numbers are in double precision."""
        distinct, column = np.unique(agents, return_inverse=True)
        found = [
            np.zeros((*index.shape, *shape), float if kind == "f4" else kind)
            for shape, kind in FRAME_LAYOUT.values()
        ]
        for first, block in (
            self.blocks(int(index.min()), int(index.max()) + 1, distinct) if index.size else ()
        ):
            row, own = np.nonzero((index >= first) & (index < first + len(block.active)))
            for whole, part in zip(found, block, strict=True):
                whole[row, own] = part[index[row, own] - first, column[own]]
        return Frames(*found)

    def _added(self, start: int, stop: int, nearest: int, agents: NDArray | None) -> Frames:
        """Rows of the trimmed frames. All others stay as they are in the trace's `nearest` frame."""
        held, recorded = (trace.frames(nearest, nearest + 1) for trace in (self._trace, self._trace.unedited))
        frames = Frames(*(np.repeat(part, stop - start, axis=0) for part in held))
        frames.active[:] = False
        # The path of one whom an edit has moved no longer meets these frames.
        count = self._trace.header.trimmed.agents
        meets = np.isclose(held.position, recorded.position, rtol=0, atol=1e-4).all(axis=2)[0, -count:]
        for part, trimmed in zip(frames, self._trace.unedited.trimmed_frames(start, stop), strict=True):
            part[:, -count:][:, meets] = trimmed[:, meets]
        return frames if agents is None else Frames(*(part[:, agents] for part in frames))
