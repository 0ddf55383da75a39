"""A trace with room for the copies that edits make of its agents. Here they are absent throughout."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace.presence import Presence
from crowdforge.trace.reader import Trace
from crowdforge.trace.records import Agents, Events, Frames, PropFrames


class CopiedTrace(Trace):
    def __init__(self, trace: Trace, originals: Mapping[int, int]) -> None:
        """`originals` has each copy's id, and its original's index along N. The copies come last along N."""
        header, self._count = trace.header, len(trace.header.agents.id)
        self.path, self._trace = trace.path, trace
        self._source = np.append(np.arange(self._count), list(originals.values()))
        agents = Agents(*(part[self._source] for part in header.agents))
        agents.id[self._count :] = agents.party[self._count :] = list(originals)
        # Trimmed frames are kept for the last agents, and those now end with the copies.
        trimmed = header.trimmed._replace(
            agents=header.trimmed.agents and header.trimmed.agents + len(originals)
        )
        self.header = replace(header, agents=agents, trimmed=trimmed, copies=len(originals))

    @cached_property
    def presence(self) -> Presence:
        return Presence(*(np.pad(part, (0, self.header.copies)) for part in self._trace.presence))

    def frames(self, start: int = 0, stop: int | None = None, agents: NDArray | None = None) -> Frames:
        if agents is None:
            return self._widened(self._trace.frames(start, stop), self._source)
        frames = self._trace.frames(start, stop, self._source[agents])
        frames.active[:, agents >= self._count] = False
        return frames

    def trimmed_frames(self, start: int, stop: int) -> Frames:
        columns = np.pad(np.arange(self._trace.header.trimmed.agents), (0, self.header.copies))
        return self._widened(self._trace.trimmed_frames(start, stop), columns)

    def positions(self, index: int) -> NDArray:
        return self._trace.positions(index)[self._source]

    def prop_frames(self, start: int = 0, stop: int | None = None) -> PropFrames:
        return self._trace.prop_frames(start, stop)

    def events(self) -> Events:
        return self._trace.events()

    def _widened(self, frames: Frames, columns: NDArray) -> Frames:
        frames = Frames(*(part.take(columns, axis=1) for part in frames))
        frames.active[:, -self.header.copies :] = False
        return frames
