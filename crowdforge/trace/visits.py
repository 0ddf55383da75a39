"""Who waited for which seats and counters, and who used them. Memory follows the visits, not the frames."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from crowdforge.trace.records import Frames, Header

# For each kind of spot, the state of waiting for one and that of using one.
STATES = {"seat": ("waiting_for_seat", "sitting"), "counter": ("queueing", "served")}
# From a seat's point to its sitter's feet: ahead, and down.
FEET_M = 0.34, 0.45
# Someone further than this from every spot, as after an edit, uses none.
AT_SPOT_M = 1.0
# People this near are next to each other in a queue.
IN_LINE_M = 1.5


class Spans(NamedTuple):
    """Unbroken runs of frames in one state, in order of agent and then of time."""

    agent: NDArray
    first: NDArray  # index of its first frame
    end: NDArray  # of the frame after its last
    state: NDArray
    place: NDArray  # × 3, in its last frame


class ListUse(NamedTuple):
    """The use of one list of spots."""

    users: NDArray  # U, the agent of each use
    seconds: NDArray  # U
    waits: NDArray  # seconds, before each use that began in the trace
    in_use: NDArray  # F, people
    waiting: NDArray  # F, people


class Visits:
    def __init__(self, header: Header) -> None:
        self._header = header
        watched = [state for kind in set(header.spots.kind) for state in STATES[kind]]
        self._is_watched = np.isin(header.states, watched)
        count = len(header.agents.id)
        self._state, self._place = np.full(count, -1, np.int16), np.zeros((count, 3), "f4")
        # Agents, frames, the states that begin there, and the places just before.
        self._changes: list[tuple[NDArray, ...]] = []

    def add(self, first: int, agents: NDArray, block: Frames) -> None:
        """`agents` must include all who were present in the frame before the block."""
        if not self._is_watched.any():
            return
        state = np.where(block.active & self._is_watched[block.state], block.state, np.int16(-1))
        row, column = np.nonzero(np.diff(state, axis=0, prepend=self._state[None, agents]))
        before = np.where(row[:, None] > 0, block.position[row - 1, column], self._place[agents[column]])
        self._changes.append((agents[column], first + row, state[row, column], before))
        self._state[agents], self._place[agents] = state[-1], block.position[-1]

    @cached_property
    def _spans(self) -> Spans:
        busy = np.flatnonzero(self._state >= 0)
        closing = (
            busy,
            np.full(len(busy), self._header.frame_count),
            np.full(len(busy), -1),
            self._place[busy],
        )
        agent, frame, state, before = map(np.concatenate, zip(*self._changes, closing, strict=True))
        order = np.lexsort((frame, agent))
        begins = np.flatnonzero(state[order] >= 0)
        own, following = order[begins], order[begins + 1]
        return Spans(agent[own], frame[own], frame[following], state[own], before[following])

    @cached_property
    def lists(self) -> list[ListUse]:
        """For each list in the header, once all frames are added."""
        spots = self._header.spots
        found = {number: use for kind in set(spots.kind) for number, use in self._lists_of(kind).items()}
        return [found[number] for number in range(len(spots.name))]

    def _lists_of(self, kind: str) -> dict[int, ListUse]:
        header, spots, spans = self._header, self._header.spots, self._spans
        numbers = np.flatnonzero(np.array(spots.kind) == kind)
        own = np.isin(spots.of, numbers)
        stands, heading = spots.position[own].astype(float), spots.heading[own]
        if kind == "seat":
            ahead, down = FEET_M
            stands += np.column_stack([ahead * np.cos(heading), ahead * np.sin(heading), 0 * heading - down])
        list_of = np.append(spots.of[own], -1)  # the last is for no spot at all
        waits, uses = (
            np.flatnonzero(np.array(header.states)[spans.state] == state) for state in STATES[kind]
        )
        used = list_of[KDTree(stands).query(spans.place[uses], distance_upper_bound=AT_SPOT_M)[1]]

        # A wait belongs to its agent's next use.
        following = np.searchsorted(uses, waits)
        ended = np.append(spans.agent[uses], -1)[following] == spans.agent[waits]
        seconds = (spans.end - spans.first) / header.fps
        waited = np.bincount(following[ended], seconds[waits[ended]], len(uses))
        awaited = np.append(used, -1)[following]
        awaited[~ended] = list_of[_awaited(stands, spans, waits[~ended], header.frame_count)]

        def at_once(some: NDArray) -> NDArray:
            begun, over = (np.bincount(at[some], minlength=header.frame_count + 1) for at in spans[1:3])
            return np.cumsum(begun - over)[:-1]

        return {
            number: ListUse(
                users=spans.agent[uses[used == number]],
                seconds=seconds[uses[used == number]],
                waits=waited[(used == number) & (spans.first[uses] > 0)],
                in_use=at_once(uses[used == number]),
                waiting=at_once(waits[awaited == number]),
            )
            for number in numbers.tolist()
        }

    def figures(self, number: int) -> dict[str, float]:
        """NaN where there is nothing to measure."""
        use, count = self.lists[number], int((self._header.spots.of == number).sum())
        waits, seconds = (values if len(values) else [math.nan] for values in (use.waits, use.seconds))
        return {
            "count": count,
            "users": len(np.unique(use.users)),
            "uses": len(use.users),
            "wait_mean": np.mean(waits),
            "wait_median": np.median(waits),
            "wait_p95": np.percentile(waits, 95),
            "wait_longest": np.max(waits),
            "use_mean": np.mean(seconds),
            "occupancy_mean": use.in_use.mean() / (count or math.nan),
            "occupancy_peak": use.in_use.max() / (count or math.nan),
            "queue_longest": int(use.waiting.max()),
            "still_waiting": int(use.waiting[-1]),
        }


def _awaited(stands: NDArray, spans: Spans, waits: NDArray, frame_count: int) -> NDArray:
    """The spot for each wait that led to no use: that at the head of its queue, or else the nearest."""
    last = waits[np.searchsorted(spans.agent[waits], spans.agent[waits], "right") - 1]
    spot = KDTree(stands).query(spans.place[last])[1]
    left = np.unique(last[spans.end[last] == frame_count])
    if len(left) and len(stands):
        tree = KDTree(np.concatenate([stands, spans.place[left]]))
        # Squared, so that a path goes from person to person rather than across to another line.
        gaps = tree.sparse_distance_matrix(tree, IN_LINE_M, output_type="coo_matrix").power(2)
        heads = dijkstra(gaps, indices=np.arange(len(stands)), min_only=True, return_predecessors=True)[2]
        head = heads[len(stands) + np.searchsorted(left, last).clip(max=len(left) - 1)]
        spot = np.where(np.isin(last, left) & (head >= 0), head, spot)
    return spot
