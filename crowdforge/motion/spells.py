"""A trace's states as spells: stretches of time in which an agent keeps one. Times are as for a `Call`."""

from collections.abc import Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.quaternions import length
from crowdforge.trace import Header, Trace
from crowdforge.trace.extended import ExtendedTrace

# Before or after any shot, in seconds.
LONG = 1e6
STILL_M_S = 0.08
# A state that is left for less than this does not interrupt its action.
LAPSE_S = 0.5


class Spells(NamedTuple):
    """By agent and then time. One begins at about -LONG if its agent comes on in it, and may end at LONG."""

    agent: NDArray  # index along the trace's N
    start: NDArray
    stop: NDArray
    state: NDArray  # index into `Header.states`
    still: NDArray  # whether the agent keeps its place

    def take(self, rows: NDArray) -> "Spells":
        return Spells(*(part[rows] for part in self))

    def of(self, header: Header, states: Collection[str], *, still: bool = False) -> "Spells":
        """Those in these states; with `still`, only while the agent is."""
        return self.take(np.isin(header.states, list(states))[self.state] & (self.still | (not still)))

    def merged(self, lapse: float = LAPSE_S) -> "Spells":
        """An agent's spells that are less than this apart become one, which has the first one's state."""
        afresh = np.ones(len(self.agent), bool)
        afresh[1:] = (np.diff(self.agent) != 0) | (self.start[1:] - self.stop[:-1] >= lapse)
        return self.take(afresh)._replace(stop=self.stop[np.roll(afresh, -1)])


def began(header: Header) -> NDArray:
    """N: the time at which each agent's own take began."""
    return (header.agents.first_frame - header.start_frame - header.handles) / header.fps


_known: WeakKeyDictionary[Trace, Spells] = WeakKeyDictionary()


def spells_of(trace: Trace) -> Spells:
    """Also in the frames that locked agents had before and after it."""
    if trace not in _known:
        _known[trace] = _read(ExtendedTrace(trace))
    return _known[trace]


def _read(trace: Trace) -> Spells:
    header, (first, stop) = trace.header, trace.presence
    # A code is twice the state, plus one for stillness; or -1 for one who is absent.
    last, found = np.full(len(first), -1, "i2"), [np.zeros((3, 0), int)]
    for index, agents, block in trace.present_blocks():
        own = 2 * block.state.astype("i2") + (length(block.velocity) <= STILL_M_S)
        codes = np.vstack([last[agents], np.where(block.active, own, -1)])
        rows, columns = np.nonzero(codes[1:] != codes[:-1])
        found.append(np.array([agents[columns], index + rows, codes[rows + 1, columns]]))
        last[agents] = codes[-1]
    changes = np.hstack(found)
    agent, row, code = changes[:, np.argsort(changes[0], kind="stable")]
    until = np.where(np.diff(agent, append=-1) == 0, np.roll(row, -1), stop[agent])
    start, end = ((each - header.handles) / header.fps for each in (row, until))
    # A loop that is already under way runs by the clock of the agent's own take.
    start = np.where(row == first[agent], began(header)[agent] - LONG, start)
    return Spells(agent, start, np.where(until == stop[agent], LONG, end), code // 2, code % 2 == 1).take(
        code >= 0
    )
