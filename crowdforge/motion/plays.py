"""Which action each agent plays when: from its states, its events, the artist's edits and its pastimes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from crowdforge.motion.calls import Call, from_events, from_state, until_risen
from crowdforge.motion.cast import Cast
from crowdforge.motion.cues import NO_ACTION, Acting
from crowdforge.motion.pastimes import Pastimes, making_way
from crowdforge.motion.schedule import EDIT, EVENT, STATE, Schedule, Span
from crowdforge.motion.spells import spells_of
from crowdforge.trace import Trace
from crowdforge.trace.extended import ExtendedTrace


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
        for own in sorted(column[agent] for agent in calls if agent in column):
            role = cast.role_of(own)
            layers = Schedule(role, cast.repertoire(own), cast.take[own], shot).settled(*calls[agents[own]])
            for listed, spans in zip(rows, layers, strict=True):
                listed += [(own, role.actor.actions[span.action].plays == "loop", *span) for span in spans]
            self.uses_phone[own] = any(role.is_phoning[span.action] for span in chain(*layers))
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
