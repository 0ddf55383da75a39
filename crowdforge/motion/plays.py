"""Which action each agent plays when: from its states, its events, the artist's edits and its pastimes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import Action
from crowdforge.motion.calls import Call, from_events, from_state, until_risen
from crowdforge.motion.cast import Cast
from crowdforge.motion.cues import NO_ACTION, Acting
from crowdforge.motion.pastimes import Pastimes, making_way
from crowdforge.motion.schedule import BODY, EDIT, EVENT, STATE, Schedule, Span
from crowdforge.motion.spells import LONG, spells_of
from crowdforge.trace import Trace
from crowdforge.trace.extended import ExtendedTrace

# One who lies only while a state lasts takes this long to get up, at its end.
RISING_S = 2.5


class Limp(NamedTuple):
    """A time that an agent spends as a ragdoll."""

    column: int  # index along n
    start: float
    stop: float  # when it starts to get up
    risen: float  # when it would have
    until: float  # sooner than that, if it is felled again
    lies: bool  # whether it is down at once


class Plays:
    """For the agents at these places along the trace's N, whom `cast` has dealt."""

    def __init__(self, trace: Trace, agents: NDArray, cast: Cast, edits: Iterable[Call] = ()) -> None:
        extended, spells = ExtendedTrace(trace), spells_of(trace)
        header, pastimes = extended.header, Pastimes(extended, spells, agents, cast)
        column = dict(zip(agents.tolist(), range(len(agents)), strict=True))

        def from_states() -> Iterator[Call]:
            for state in header.states:
                replaced = pastimes.replaces(state)
                for call in from_state(header, spells, cast, state):
                    if call.agent in column and not replaced[call.agent]:
                        rises = (state, call.action) == ("sitting", "sit")
                        yield until_risen(call, spells, cast, column[call.agent]) if rises else call

        calls: dict[int, tuple[list[tuple[int, Call]], list[Call]]] = defaultdict(lambda: ([], []))
        for source, found in {STATE: from_states(), EVENT: from_events(trace, cast), EDIT: edits}.items():
            for call in found:
                calls[call.agent][0].append((source, call))
        for call in chain(making_way(ExtendedTrace(trace.unedited)), pastimes.calls()):
            calls[call.agent][1].append(call)

        self._times = (np.arange(header.frame_count) - header.handles) / header.fps
        shot, rows = (self._times[0], self._times[-1]), (list[tuple](), list[tuple]())
        self.uses_phone = np.zeros(len(agents), bool)  # n, at any time
        self.limp: list[Limp] = []
        for own in sorted(column[agent] for agent in calls if agent in column):
            role = cast.role_of(own)
            layers = Schedule(role, cast.repertoire(own), cast.take[own], shot).settled(*calls[agents[own]])
            for listed, spans in zip(rows, layers, strict=True):
                listed += [(own, role.actor.actions[span.action].plays == "loop", *span) for span in spans]
            self.uses_phone[own] = any(role.is_phoning[span.action] for span in chain(*layers))
            self.limp += _limp(own, role.actor.actions, layers[BODY])
        # By layer: the agent, whether it loops and a `Span`, in columns; and a key that sorts them.
        self._spans = [np.reshape(each, (-1, 2 + len(Span._fields))).T.copy() for each in rows]
        self._keys = [
            self._key(own[0].astype(int), np.searchsorted(self._times, own[2], "right"))
            for own in self._spans
        ]

    def at(self, indices: range, chosen: NDArray, layer: int) -> Acting:
        """In these frames of the extended trace, for these indices along n."""
        shape, spans = (len(indices), len(chosen)), self._spans[layer]
        time = self._times[indices.start : indices.stop]
        playing = spans[0, (spans[2] < time[-1]) & (spans[3] >= time[0])]
        if not len(columns := np.flatnonzero(np.isin(chosen, playing.astype(int)))):
            return Acting(*(np.broadcast_to(value, shape) for value in (NO_ACTION, 0.0, 0.0)))
        # The last span to have begun.
        found = (
            np.searchsorted(self._keys[layer], self._key(chosen[columns, None], np.array(indices)), "right")
            - 1
        )
        own, row = np.nonzero(
            (found >= 0) & (spans[0, found] == chosen[columns, None]) & (spans[3, found] >= time)
        )
        _, loops, start, stop, origin, number, period, fade_in, fade_out = spans[:, found[own, row]]
        # With no fade, an action lasts through the very frame at which the next begins.
        time, where = time[row], (row, columns[own])
        rising, falling = (
            np.divide(left, fade, out=np.ones(len(fade)), where=fade > 0)
            for left, fade in ((time - start, fade_in), (stop - time, fade_out))
        )
        share, cycles = np.minimum(rising, falling).clip(max=1), (time - origin) / period
        acting = Acting(np.full(shape, NO_ACTION), np.zeros(shape), np.zeros(shape))
        acting.action[where] = np.where(share > 0, number, NO_ACTION)
        acting.progress[where] = np.where(loops, cycles % 1, cycles.clip(0, 1)) * (share > 0)
        acting.weight[where] = share**2 * (3 - 2 * share)
        return acting

    def _key(self, agent: NDArray, index: NDArray) -> NDArray:
        return agent * (len(self._times) + 1) + index


def _limp(column: int, actions: Sequence[Action], spans: Sequence[Span]) -> list[Limp]:
    found: list[Limp] = []
    for span in spans:
        action, follows = actions[span.action], bool(found) and found[-1].until == span.start
        was_down = follows and found[-1].risen == found[-1].stop
        if action.limp and was_down:
            found[-1] = found[-1]._replace(stop=span.stop, risen=span.stop, until=span.stop)
        elif action.limp:
            found.append(Limp(column, span.start, span.stop, span.stop, span.stop, action.name == "dead"))
        elif action.name == "get_up" and was_down:
            found[-1] = found[-1]._replace(risen=span.start + span.period, until=span.stop)
    return [
        each._replace(stop=max(each.stop - RISING_S, (each.start + each.stop) / 2))
        if each.stop == each.risen < LONG / 2
        else each
        for each in found
    ]
