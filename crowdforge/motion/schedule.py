"""One agent's calls, settled into what it plays in each of two layers.

The lower layer is for the whole body. Over a loop of that, or over the gait, plays an action of the upper
body or a seated form. In each, one action fades in and out, or else joins the next directly.
"""

import math
from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from crowdforge.characters.action import SEATED, WAY_IN, WAY_OUT
from crowdforge.motion.calls import Call
from crowdforge.motion.role import Role
from crowdforge.motion.spells import LONG

# An action that would be cut shorter than this is not begun.
SHORTEST_S = 0.15
# The least that a loop plays for after an event.
MOMENT_S = 2.0
# These cut into other one-shot actions.
REACTIONS = ("flinch", "stumble", "reel")
# An action that ends this soon before the next goes on until that begins. A pastime keeps further off.
JOIN_S, APART_S = 0.3, 0.35
# A pastime that would be at its full weight for less than this is not begun.
WORTHWHILE_S = 0.5
# Agents' loops are up to this much faster or slower. One is hurried by at most the second to end on a cycle.
TEMPO_SPREAD, MOST_HASTE = 0.1, 1.45
BODY, UPPER = range(2)  # the layers
STATE, EVENT, EDIT = range(3)  # where a call comes from

Times = tuple[float, float]


class Span(NamedTuple):
    start: float
    stop: float
    origin: float  # when the action's own clock reads 0
    action: int
    period: float = 0.0  # seconds that the action takes here
    # Seconds; 0 where it joins another.
    fade_in: float = 0.0
    fade_out: float = 0.0


class Schedule:
    """`repertoire` and `take` are the agent's, as the cast has them. Nothing is repeated outside `shot`."""

    def __init__(self, role: Role, repertoire: dict[str, int], take: float, shot: Times) -> None:
        self._role, self._actions, self._repertoire = role, role.actor.actions, repertoire
        self._take, self._shot = take, shot
        # When no action has its legs; and when it is on a seat, between its ways in and out.
        self._standing: list[Times] = [(-2 * LONG, 2 * LONG)]
        self._seated: list[Times] = []

    def settled(self, calls: Sequence[tuple[int, Call]], pastimes: Sequence[Call]) -> list[list[Span]]:
        """The spans in each layer, in order and apart. Each call comes with its source."""
        forms = self._repertoire
        lower = [
            (s, call) for s, call in calls if self._is_base(call.action) and call.action + SEATED not in forms
        ]
        if lower:
            self._find_postures(self._layers(lower)[BODY])
        body, upper = self._layers(calls)
        for call in pastimes:
            self._fit(call, upper)
        body, upper = self._faded(body), self._faded(upper)
        # A ragdoll takes over from whatever is playing, so that does not fade out before it.
        falls = [span.start for span in body if self._actions[span.action].limp]
        for k, span in enumerate(upper if falls else ()):
            if (
                span.fade_out
                and (fall := next((t for t in falls if 0 <= t - span.stop < JOIN_S), None)) is not None
            ):
                upper[k] = span._replace(stop=fall + span.fade_out)
        return [body, upper]

    def _is_base(self, name: str) -> bool:
        return name in self._repertoire and self._actions[self._repertoire[name]].is_base

    def _find_postures(self, body: Sequence[Span]) -> None:
        edges = [-2 * LONG, *(edge for span in body for edge in span[:2]), 2 * LONG]
        self._standing = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
        for span in body:
            if (action := self._actions[span.action]).name == "sit":
                margins = (action.fade * (way is None) for way in self._ways("sit"))
                self._seated.append((span.start + next(margins), span.stop - next(margins)))

    def _layers(self, calls: Sequence[tuple[int, Call]]) -> tuple[list[Span], list[Span]]:
        wishes = [
            wish
            for source, call in calls
            for part in self._in_form(source, call)
            for wish in self._wishes(source, part)
        ]
        taken: tuple[list[Span], ...] = ([], [])
        for _, wish in sorted(wishes):
            action = self._actions[wish.action]
            own = BODY if action.is_base else UPPER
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
        body, upper = (
            [
                part
                for span in spans
                if self._actions[span.action].is_base == (layer == BODY)
                for part in self._with_ways(span, spans)
            ]
            for layer, spans in enumerate(taken)
        )
        return body, upper

    def _in_form(self, source: int, call: Call) -> Iterator[Call]:
        """Seated where the agent is, and repeated if it plays once but was cued for longer."""
        if call.action not in self._repertoire:
            return
        plays, form = self._actions[self._repertoire[call.action]].plays, call.action + SEATED
        seated = self._seated if form in self._repertoire else []
        if plays == "once" or math.isnan(call.stop):
            start, repeats = call.start, plays == "once" and source == EVENT
            if repeats and call.stop > self._shot[0] > start:
                start += (self._shot[0] - start) // self._length(call.action) * self._length(call.action)
            while True:
                # One who is still sitting down does it once it has.
                on_seat = (max(start, a) for a, b in seated if a - MOMENT_S < start <= b - self._length(form))
                name, start = next(((form, each) for each in on_seat), (call.action, start))
                yield call._replace(action=name, start=start)
                start += self._length(name) + 1e-6
                if not (repeats and start < call.stop and start < self._shot[1]):
                    return
        if not seated:
            yield call
            return
        for name, times in ((call.action, self._standing), (form, seated)):
            least = sum(self._actions[way].duration for way in self._ways(name) if way is not None)
            for start, stop in _within(times, call):
                if stop - start > least + WORTHWHILE_S or (start, stop) == call[2:4]:
                    yield call._replace(action=name, start=start, stop=stop)

    def _length(self, name: str) -> float:
        """Of one playing, with its ways."""
        numbers = self._repertoire[name], *self._ways(name)
        seconds = sum(self._actions[each].duration for each in numbers if each is not None)
        return max(seconds, MOMENT_S) if self._actions[self._repertoire[name]].plays == "loop" else seconds

    def _wishes(self, source: int, call: Call) -> Iterator[tuple[tuple[float, ...], Span]]:
        """The spans of the call and of the actions that follow it, each after its rank, which sorts them."""
        name: str | None = call.action
        start, played = call.start, set[str]()
        while name in self._repertoire and name not in played and start < LONG / 2:
            assert name
            first, stop = not played, call.stop
            number = self._drawn(name, call.take if first else None)
            action = self._actions[number]
            start -= action.lead * (source == EVENT and first)
            if action.plays == "once" or (math.isnan(stop) and action.plays == "loop"):
                stop = (
                    start
                    + self._length(name)
                    + action.duration
                    - self._actions[self._repertoire[name]].duration
                )
            elif math.isnan(stop):
                stop = LONG  # an event has no end, so a held action stays
            rank = (action.plays == "hold", source == EDIT, action.plays == "once", name in REACTIONS)
            # An event's loop cuts into a state's, and into an earlier event's.
            recency = start if source == EVENT and action.plays == "loop" else -math.inf
            shown = (
                (max(start, call.within[0]), min(stop, call.within[1]))
                if action.plays == "once"
                else (start, stop)
            )
            yield tuple(-each for each in (*rank, recency)), Span(*shown, start, number)
            played.add(name)
            name, start = action.then, stop

    def _drawn(self, name: str, take: float | None) -> int:
        takes = self._role.takes[name]
        return self._repertoire[name] if take is None else takes[int(take * len(takes))]

    def _fit(self, call: Call, upper: list[Span]) -> None:
        """A pastime takes only time that is free, and never joins another action."""
        form = call.action + SEATED if call.action + SEATED in self._repertoire else call.action
        for name, times in ((call.action, self._standing), (form, self._seated)):
            if name not in self._repertoire or self._is_base(name):
                continue
            number = self._drawn(name, call.take)
            action = self._actions[number]
            least = action.duration if action.plays == "once" else 2 * action.fade + WORTHWHILE_S
            for first, last in _within(times, call):
                for gap in _free_parts(upper, Span(first - APART_S, last + APART_S, 0, number)):
                    start, stop = gap.start + APART_S, gap.stop - APART_S
                    if stop - start >= least:
                        stop = start + least if action.plays == "once" else stop
                        insort(
                            upper, Span(start, stop, start, number, _period(action.duration, stop - start))
                        )

    def _ways(self, name: str) -> tuple[int | None, int | None]:
        return self._repertoire.get(name + WAY_IN), self._repertoire.get(name + WAY_OUT)

    def _with_ways(self, span: Span, others: Sequence[Span]) -> list[Span]:
        """Its way in and its way out, where it has them and no other action meets it, lie within its time."""
        action = self._actions[span.action]
        (way_in, way_out), (start, stop) = self._ways(action.name), span[:2]
        middle = (start + stop) / 2  # in too short a time, the two ways meet there
        parts, ending = [], []
        # A seated form leaves the seat and comes back to it, whatever else meets it.
        others = () if action.is_seated_form else others
        if way_in is not None and start > -LONG / 2 and not any(0 <= start - o.stop < JOIN_S for o in others):
            end = min(start + self._actions[way_in].duration, stop if way_out is None else middle)
            parts, start = [Span(start, end, start, way_in)], end
        if way_out is not None and stop < LONG / 2 and not any(0 <= o.start - stop < JOIN_S for o in others):
            begins = stop - self._actions[way_out].duration
            ending, stop = [Span(max(begins, start), stop, begins, way_out)], max(begins, start)
        main = span._replace(start=start, stop=stop, origin=start if parts else span.origin)
        if action.plays == "loop" and (parts or ending):
            # It begins and ends on the pose at which its ways meet it.
            period = _period(action.duration, stop - start) if parts and ending else action.duration
            main = main._replace(origin=start if parts else stop, period=period)
        elif action.plays == "loop":
            # Each agent joins it at its own point and tempo, so that a crowd never waves in step.
            period = action.duration * (1 + TEMPO_SPREAD * (2 * (61 * self._take % 1) - 1))
            main = main._replace(origin=main.origin - self._take * period, period=period)
        return [each for each in (*parts, main, *ending) if each.start < each.stop]

    def _faded(self, spans: Sequence[Span]) -> list[Span]:
        joins = [False, *(after.start - before.stop < JOIN_S for before, after in pairwise(spans)), False]
        return [
            Span(
                span.start,
                spans[k + 1].start if joins[k + 1] else span.stop,
                span.origin,
                span.action,
                span.period or action.duration,
                action.fade * (not joins[k]),
                action.fade * (not joins[k + 1]),
            )
            for k, span in enumerate(spans)
            for action in [self._actions[span.action]]
        ]


def _period(duration: float, seconds: float) -> float:
    """Near to a loop's duration, so that whole cycles fill so many seconds."""
    period = seconds / max(1, round(seconds / duration))
    return period if period * MOST_HASTE > duration else duration


def _within(times: Sequence[Times], call: Call) -> list[Times]:
    return [(max(a, call.start), min(b, call.stop)) for a, b in times if a < call.stop and call.start < b]


def _free_parts(spans: Sequence[Span], wish: Span) -> list[Span]:
    first = bisect_right(spans, wish.start, key=lambda span: span.stop)
    last = bisect_right(spans, wish.stop, key=lambda span: span.start)
    edges = [wish.start, *(edge for span in spans[first:last] for edge in span[:2]), wish.stop]
    return [Span(a, b, *wish[2:]) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
