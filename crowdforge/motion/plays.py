"""Which action each agent plays when: from its states, its events and the artist's edits.

An agent plays one action at a time, but for an upper-body one over a whole-body loop. It fades in from the
gait and out to it, or else joins the next directly. Times are seconds from the shot's first frame.
"""

import math
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import WAY_IN, WAY_OUT, Action
from crowdforge.characters.quaternions import length
from crowdforge.motion.cast import Cast
from crowdforge.motion.cues import NO_ACTION, Acting
from crowdforge.trace import Trace

# Before or after any shot, in seconds.
LONG = 1e6
# A state that is left for less than this does not interrupt its action.
LAPSE_S = 0.5
STILL_M_S = 0.08
# An action that would be cut shorter than this is not begun.
SHORTEST_S = 0.15
# The least that a loop plays for after an event.
MOMENT_S = 2.0
# These cut into other one-shot actions.
REACTIONS = ("flinch", "stumble")
# An action that ends this soon before the next goes on until that begins.
JOIN_S = 0.3
BODY, UPPER = range(2)  # the layers
STATE, EVENT, EDIT = range(3)  # where a call comes from


class Call(NamedTuple):
    """A wish that an agent play an action."""

    agent: int  # index along the trace's N
    action: str
    start: float  # -LONG if it is under way as the shot begins
    stop: float = LONG  # for a loop


class _Span(NamedTuple):
    start: float
    stop: float
    origin: float  # when the action's own clock reads 0
    action: int
    # Seconds; 0 where it joins another.
    fade_in: float = 0.0
    fade_out: float = 0.0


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
        self._spans: tuple[dict[int, NDArray], ...] = ({}, {})  # by layer and agent
        for agent, own in calls.items():
            layers = _settled(own, cast.role_of(agent).actor.actions, cast.repertoire(agent))
            for known, spans in zip(self._spans, layers, strict=True):
                known |= {agent: np.array(spans).T} if spans else {}

    def at(self, indices: range, chosen: NDArray, layer: int) -> Acting:
        """In these frames of the trace, for these indices along n."""
        shape = len(indices), len(chosen)
        columns = np.flatnonzero(np.isin(chosen, list(self._spans[layer])))
        if not len(columns):
            return Acting(*(np.broadcast_to(value, shape) for value in (NO_ACTION, 0.0, 0.0)))
        acting = Acting(np.full(shape, NO_ACTION), np.zeros(shape), np.zeros(shape))
        time = (np.array(indices) - self._header.handles) / self._header.fps
        for column in columns:
            spans, role = self._spans[layer][chosen[column]], self._cast.role_of(chosen[column])
            now = spans[:, np.maximum(np.searchsorted(spans[0], time) - 1, 0)]
            start, stop, origin, number, fade_in, fade_out = now
            # With no fade, an action lasts through the very frame at which the next begins.
            fading = np.minimum(
                (time - start) / (fade_in + 1e-9), (stop - time + 1e-9 * (fade_out == 0)) / (fade_out + 1e-9)
            )
            for each in np.unique(number).astype(int):
                action, rows = role.actor.actions[each], (number == each) & (fading > 0)
                share = np.minimum(fading[rows], 1)
                # Each agent joins a loop at its own point, so that a crowd never waves in step.
                early = self._cast.take[chosen[column]] * action.duration * (action.plays == "loop")
                acting.action[rows, column] = each
                acting.progress[rows, column] = action.progress((time - origin)[rows] + early)
                acting.weight[rows, column] = share**2 * (3 - 2 * share)
        return acting


def _from_states(trace: Trace, cast: Cast) -> Iterator[Call]:
    """Nobody slides along while seated: a loop of the whole body lasts only while its agent is still."""
    rooted = {
        action.name
        for role in cast.roles
        for action in role.actor.actions
        if action.joints is None and action.plays == "loop"
    }
    for still in (False, True):
        starts = [{k: v for k, v in own.states.items() if (v in rooted) == still} for own in cast.triggers]
        if any(state in own for own in starts for state in trace.header.states):
            yield from _while_in_states(trace, starts, _state_changes(trace, still=still))


def _while_in_states(trace: Trace, starts: Sequence[Mapping[str, str]], changes: NDArray) -> Iterator[Call]:
    """`starts` gives, for each group, the action that a state starts."""
    header = trace.header
    wanted = {
        number: state for number, state in enumerate(header.states) if any(state in own for own in starts)
    }
    times = (np.arange(header.frame_count + 1) - header.handles) / header.fps
    times[0], times[-1] = -LONG, LONG
    # A loop that is already under way runs by the clock of the agent's own take.
    began = (header.agents.first_frame - header.start_frame - header.handles) / header.fps
    for number, state in wanted.items():
        agents, rows = changes[:2, (changes[2:] == number).any(axis=0)]
        agents, start, stop = agents[::2], times[rows[::2]], times[rows[1::2]]
        start = start + began[agents] * (rows[::2] == 0)
        afresh = np.ones(len(agents), bool)
        afresh[1:] = (np.diff(agents) != 0) | (start[1:] - stop[:-1] >= LAPSE_S)
        for agent, *span in zip(agents[afresh], start[afresh], stop[np.roll(afresh, -1)], strict=True):
            if name := starts[header.agents.group[agent]].get(state):
                yield Call(int(agent), name, *span)


def _state_changes(trace: Trace, *, still: bool) -> NDArray:
    """4 × changes, by agent and then time: the agent, the frame, and its state before and after, or -1."""
    state, found = np.full(len(trace.header.agents.id), -1, "i2"), []
    for first, block in trace.blocks():
        states = np.vstack([state, block.state], dtype=state.dtype)
        if still:
            states[1:][length(block.velocity) > STILL_M_S] = -1
        rows, agents = np.nonzero(states[1:] != states[:-1])
        found.append([agents, first + rows, states[rows, agents], states[rows + 1, agents]])
        state = states[-1]
    ends = np.broadcast_arrays(np.arange(len(state)), trace.header.frame_count, state, -1)
    changes = np.hstack([*found, ends])
    return changes[:, np.argsort(changes[0], kind="stable")]


def _from_events(trace: Trace, cast: Cast) -> Iterator[Call]:
    events = trace.events()
    for kind in dict.fromkeys(kind for own in cast.triggers for kind in own.events):
        rows = events.kind == kind
        for agent, time in zip(events.agent[rows].tolist(), events.time[rows].tolist(), strict=True):
            if name := cast.triggers[trace.header.agents.group[agent]].events.get(kind):
                yield Call(agent, name, time, math.nan)


def _settled(
    calls: Sequence[tuple[int, Call]], actions: Sequence[Action], repertoire: dict[str, int]
) -> list[list[_Span]]:
    """One agent's spans in each layer, in order and apart. Each call comes with its source."""
    wishes = [wish for source, call in calls for wish in _wishes(source, call, actions, repertoire)]
    taken: tuple[list[_Span], ...] = ([], [])
    for _, wish in sorted(wishes):
        action = actions[wish.action]
        own = BODY if action.joints is None else UPPER
        # Nothing plays over an action of the whole body, unless that loops.
        layers = [own, UPPER] if own == BODY and action.plays != "loop" else [own]
        gaps = [wish]
        for layer in layers:
            gaps = [part for gap in gaps for part in _free_parts(taken[layer], gap)]
        # Only a loop can be taken up in the middle.
        for gap in (
            gaps if action.plays == "loop" else [each for each in gaps[:1] if each.start == wish.start]
        ):
            for layer in layers if gap.stop - gap.start > SHORTEST_S else ():
                insort(taken[layer], gap)
    return [
        _faded(
            [
                part
                for span in spans
                if (actions[span.action].joints is None) == (layer == BODY)
                for part in _with_ways(span, spans, actions, repertoire)
            ],
            actions,
        )
        for layer, spans in enumerate(taken)
    ]


def _wishes(
    source: int, call: Call, actions: Sequence[Action], repertoire: dict[str, int]
) -> Iterator[tuple[tuple[int, ...], _Span]]:
    """The spans of the call and of the actions that follow it, each after its rank, which sorts them."""
    name: str | None = call.action
    start, played = call.start, set[str]()
    while name in repertoire and name not in played and start < LONG / 2:
        assert name
        action, first, stop = actions[repertoire[name]], not played, call.stop
        start -= action.lead * (source == EVENT and first)
        if action.plays == "once":
            stop = start + sum(
                actions[each].duration
                for each in (repertoire[name], *_ways(name, repertoire))
                if each is not None
            )
        elif source == EVENT:
            # An event has no end, so a held action stays, and a loop goes round for a moment.
            stop = LONG if action.plays == "hold" else start + max(action.duration, MOMENT_S)
        rank = (action.plays == "hold", source == EDIT, action.plays == "once", name in REACTIONS)
        yield tuple(-int(each) for each in rank), _Span(start, stop, start, repertoire[name])
        played.add(name)
        name, start = action.then, stop


def _free_parts(spans: Sequence[_Span], wish: _Span) -> list[_Span]:
    first = bisect_right(spans, wish.start, key=lambda span: span.stop)
    last = bisect_right(spans, wish.stop, key=lambda span: span.start)
    edges = [wish.start, *(edge for span in spans[first:last] for edge in span[:2]), wish.stop]
    return [wish._replace(start=a, stop=b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def _ways(name: str, repertoire: dict[str, int]) -> tuple[int | None, int | None]:
    return repertoire.get(name + WAY_IN), repertoire.get(name + WAY_OUT)


def _with_ways(
    span: _Span, others: Sequence[_Span], actions: Sequence[Action], repertoire: dict[str, int]
) -> list[_Span]:
    """Its way in and its way out, where it has them and no other action meets it, lie within its time."""
    way_in, way_out = _ways(actions[span.action].name, repertoire)
    if way_in is None and way_out is None:
        return [span]
    parts, (start, stop) = [], span[:2]
    # In too short a time, the two ways meet in the middle.
    middle = (start + stop) / 2
    if (
        way_in is not None
        and start > -LONG / 2
        and not any(0 <= start - each.stop < JOIN_S for each in others)
    ):
        end = min(start + actions[way_in].duration, stop if way_out is None else middle)
        parts, start = [_Span(start, end, start, way_in)], end
    ending = []
    if (
        way_out is not None
        and stop < LONG / 2
        and not any(0 <= each.start - stop < JOIN_S for each in others)
    ):
        begins = stop - actions[way_out].duration
        ending, stop = [_Span(max(begins, start), stop, begins, way_out)], max(begins, start)
    main = span._replace(start=start, stop=stop, origin=start if parts else span.origin)
    return [each for each in (*parts, main, *ending) if each.start < each.stop]


def _faded(spans: Sequence[_Span], actions: Sequence[Action]) -> list[_Span]:
    joins = [False, *(after.start - before.stop < JOIN_S for before, after in pairwise(spans)), False]
    return [
        span._replace(
            stop=spans[k + 1].start if joins[k + 1] else span.stop,
            fade_in=actions[span.action].fade * (not joins[k]),
            fade_out=actions[span.action].fade * (not joins[k + 1]),
        )
        for k, span in enumerate(spans)
    ]
