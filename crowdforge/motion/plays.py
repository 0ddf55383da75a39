"""Which action each agent plays when: from its states, its events and the artist's edits.

An agent plays one action at a time. A shot is known to its end, so an action that must give way fades out
just before the next begins, and nothing jumps. Times are seconds from the shot's first frame.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import Action
from crowdforge.motion.cast import Cast
from crowdforge.trace import Trace

# Before or after any shot, in seconds.
LONG = 1e6
# A state that is left for less than this does not interrupt its action.
LAPSE_S = 0.5
# An action that would be cut shorter than this is not begun.
SHORTEST_S = 0.15
# The least that a loop plays for after an event.
MOMENT_S = 2.0
# These cut into other one-shot actions.
REACTIONS = ("flinch", "stumble")
NO_ACTION = -1
STATE, EVENT, EDIT = range(3)  # where a call comes from


class Call(NamedTuple):
    """A wish that an agent play an action."""

    agent: int  # index along the trace's N
    action: str
    start: float  # -LONG if it is under way as the shot begins
    stop: float = LONG  # for a loop


class Acting(NamedTuple):
    """F frames of n agents."""

    action: NDArray  # F × n, index into the actions of the agent's role, or NO_ACTION
    progress: NDArray  # F × n, from 0 to 1 through it
    weight: NDArray  # F × n, from 0 to 1: its share in the blend with the gait


class _Span(NamedTuple):
    start: float
    stop: float
    origin: float  # when the action's own clock reads 0
    action: int


class Plays:
    """For the agents at these places along the trace's N, whom `cast` has dealt."""

    def __init__(self, trace: Trace, agents: NDArray, cast: Cast, edits: Iterable[Call] = ()) -> None:
        self._header, self._cast = trace.header, cast
        column = dict(zip(agents.tolist(), range(len(agents)), strict=True))
        calls: dict[int, list[tuple[int, Call]]] = defaultdict(list)
        sources = {STATE: _from_states(trace, cast), EVENT: _from_events(trace, cast), EDIT: edits}
        for source, found in sources.items():
            for call in found:
                if call.agent in column:
                    calls[column[call.agent]].append((source, call))
        self._spans = {
            agent: np.array(spans).T
            for agent, own in calls.items()
            if (spans := _settled(own, cast.role_of(agent).actor.actions, cast.repertoire(agent)))
        }

    def at(self, indices: range, chosen: NDArray) -> Acting:
        """In these frames of the trace, for these indices along n."""
        shape = len(indices), len(chosen)
        columns = np.flatnonzero(np.isin(chosen, list(self._spans)))
        if not len(columns):
            return Acting(*(np.broadcast_to(value, shape) for value in (NO_ACTION, 0.0, 0.0)))
        acting = Acting(np.full(shape, NO_ACTION), np.zeros(shape), np.zeros(shape))
        time = (np.array(indices) - self._header.handles) / self._header.fps
        for column in columns:
            spans, role = self._spans[chosen[column]], self._cast.role_of(chosen[column])
            start, stop, origin, number = spans[:, np.maximum(np.searchsorted(spans[0], time) - 1, 0)]
            for each in np.unique(number).astype(int):
                action, rows = role.actor.actions[each], (number == each) & (time > start) & (time < stop)
                share = np.minimum(np.minimum(time - start, stop - time)[rows] / action.fade, 1)
                # Each agent joins a loop at its own point, so that a crowd never waves in step.
                early = self._cast.take[chosen[column]] * action.duration * (action.plays == "loop")
                acting.action[rows, column] = each
                acting.progress[rows, column] = action.progress((time - origin)[rows] + early)
                acting.weight[rows, column] = share**2 * (3 - 2 * share)
        return acting


def _from_states(trace: Trace, cast: Cast) -> Iterator[Call]:
    header = trace.header
    wanted = {number: name for number, state in enumerate(header.states) if (name := cast.states.get(state))}
    if not wanted:
        return
    changes = _state_changes(trace)
    times = (np.arange(header.frame_count + 1) - header.handles) / header.fps
    times[0], times[-1] = -LONG, LONG
    # A loop that is already under way runs by the clock of the agent's own take.
    began = (header.agents.first_frame - header.start_frame - header.handles) / header.fps
    for number, name in wanted.items():
        agents, rows = changes[:2, (changes[2:] == number).any(axis=0)]
        agents, start, stop = agents[::2], times[rows[::2]], times[rows[1::2]]
        start = start + began[agents] * (rows[::2] == 0)
        afresh = np.ones(len(agents), bool)
        afresh[1:] = (np.diff(agents) != 0) | (start[1:] - stop[:-1] >= LAPSE_S)
        for agent, *span in zip(agents[afresh], start[afresh], stop[np.roll(afresh, -1)], strict=True):
            yield Call(int(agent), name, *span)


def _state_changes(trace: Trace) -> NDArray:
    """4 × changes, by agent and then time: the agent, the frame, and its state before and after, or -1."""
    state, found = np.full(len(trace.header.agents.id), -1, "i2"), []
    for first, block in trace.blocks():
        states = np.vstack([state, block.state], dtype=state.dtype)
        rows, agents = np.nonzero(states[1:] != states[:-1])
        found.append([agents, first + rows, states[rows, agents], states[rows + 1, agents]])
        state = states[-1]
    ends = np.broadcast_arrays(np.arange(len(state)), trace.header.frame_count, state, -1)
    changes = np.hstack([*found, ends])
    return changes[:, np.argsort(changes[0], kind="stable")]


def _from_events(trace: Trace, cast: Cast) -> Iterator[Call]:
    events = trace.events()
    for kind, name in cast.events.items():
        rows = events.kind == kind
        for agent, time in zip(events.agent[rows].tolist(), events.time[rows].tolist(), strict=True):
            yield Call(agent, name, time, math.nan)


def _settled(
    calls: Sequence[tuple[int, Call]], actions: Sequence[Action], repertoire: dict[str, int]
) -> list[_Span]:
    """One agent's spans, in order and apart. Each call comes with its source."""
    wishes = []
    for source, call in calls:
        if call.action in repertoire:
            action = actions[repertoire[call.action]]
            rank = (action.plays == "hold", source == EDIT, action.plays == "once", call.action in REACTIONS)
            wishes.append((tuple(-int(each) for each in rank), _span(source, call, action, repertoire)))
    spans: list[_Span] = []
    for _, wish in sorted(wishes):
        first = bisect_right(spans, wish.start, key=lambda span: span.stop)
        last = bisect_right(spans, wish.stop, key=lambda span: span.start)
        edges = [wish.start, *(edge for span in spans[first:last] for edge in span[:2]), wish.stop]
        gaps = [wish._replace(start=a, stop=b) for a, b in zip(edges[::2], edges[1::2], strict=True)]
        # Only a loop can be taken up in the middle.
        gaps = gaps if actions[wish.action].plays == "loop" else gaps[:1]
        spans[first:last] = sorted([*spans[first:last], *(g for g in gaps if g.stop - g.start > SHORTEST_S)])
    return spans


def _span(source: int, call: Call, action: Action, repertoire: dict[str, int]) -> _Span:
    start, stop = call.start - action.lead * (source == EVENT), call.stop
    if action.plays == "once":
        stop = start + action.duration
    elif source == EVENT:
        # An event has no end, so a held action stays, and a loop goes round for a moment.
        stop = LONG if action.plays == "hold" else start + max(action.duration, MOMENT_S)
    return _Span(start, stop, start, repertoire[call.action])
