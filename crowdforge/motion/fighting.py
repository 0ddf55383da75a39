"""Exchanges of blows: which of its alternatives each side plays, for how long, and toward where."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.quaternions import Z, about, rotate
from crowdforge.motion.spells import LONG
from crowdforge.trace import Trace
from crowdforge.trace.edited import EditedTrace
from crowdforge.trace.extended import ExtendedTrace

BLOW, BLOCK, WOUND = "blow", "block", "wound"
# A fighter's own blow must land, so it shows no block or wound for this long before that. Nor does it
# for this long after anything else that it shows.
BEFORE_S, AFTER_S = 0.3, 0.2
# Of the time between two of an agent's moments, the first has this share to recover in.
RECOVERY = 0.35


class Exchanges(NamedTuple):
    """A row for each side of each blow."""

    agent: NDArray  # index along the trace's N
    time: NDArray
    kind: NDArray  # the agent's event
    take: NDArray  # from 0 to 1, and the same on both sides, so that the shield goes where the blade does
    foe: NDArray  # × 3: where the other stands, in metres and the agent's own axes; NaN if there is none
    foe_height: NDArray
    is_blocked: NDArray
    # When its action may play. That is no time at all for one that gives way.
    start: NDArray
    stop: NDArray

    def take_rows(self, index: NDArray) -> "Exchanges":
        return Exchanges(*(part[index] for part in self))


_known: WeakKeyDictionary[Trace, Exchanges] = WeakKeyDictionary()


def exchanges_of(trace: Trace) -> Exchanges:
    """Those whom no edit moves fight as they did, so that a note changes nobody else."""
    if trace not in _known:
        found = _read(trace)
        if isinstance(trace, EditedTrace) and len(found.agent):
            usual, changed = exchanges_of(trace.unedited), list(trace.changes)
            both = (
                usual.take_rows(~np.isin(usual.agent, changed)),
                found.take_rows(np.isin(found.agent, changed)),
            )
            found = Exchanges(*map(np.concatenate, zip(*both, strict=True)))
        _known[trace] = found
    return _known[trace]


def _read(trace: Trace) -> Exchanges:
    extended = ExtendedTrace(trace)
    header, events = extended.header, trace.events()
    blows = np.flatnonzero((events.kind == BLOW) & (events.agent >= 0))
    answers = (
        np.flatnonzero(np.isin(events.kind, [BLOCK, WOUND]) & (events.agent >= 0)) if len(blows) else blows
    )
    keys = zip(events.agent[answers].tolist(), events.time[answers].tolist(), strict=True)
    answering = dict(zip(keys, answers.tolist(), strict=True))
    keys = zip(events.target[blows].tolist(), events.time[blows].tolist(), strict=True)
    answer = np.array([answering.get(key, -1) for key in keys], int)
    rows, blow = np.append(blows, answer[answer >= 0]), np.append(blows, blows[answer >= 0])
    agent, time, kind, striker = events.agent[rows], events.time[rows], events.kind[rows], events.agent[blow]
    foe = np.where(kind == BLOW, events.target[blow], striker)
    take = uniform(
        header.agents.seed[striker], "blow", header.agents.id[striker], np.rint(time * 1000).astype(int)
    )
    is_blocked = np.append(answer >= 0, answer[answer >= 0] >= 0) & (
        events.kind[np.append(answer, answer[answer >= 0])] == BLOCK
    )

    place = np.full((len(rows), 3), np.nan)
    if len(rows):
        index = (np.rint(time * header.fps).astype(int) + header.handles).clip(0, header.frame_count - 1)
        seen = extended.sampled(np.tile(index, 2)[None], np.append(agent, np.where(foe < 0, agent, foe)))
        own, theirs = np.split(seen.position[0], 2)
        place[foe >= 0] = rotate(about(Z, -seen.heading[0, : len(rows)]), theirs - own)[foe >= 0]
    windows = np.zeros((2, len(rows)))
    by_agent = defaultdict(list)
    for row in np.argsort(time, kind="stable").tolist():
        by_agent[agent[row]].append(row)
    for moments in by_agent.values():
        shown = list(_shown(moments, time, kind))
        edges = [-LONG, *(a + RECOVERY * (b - a) for a, b in pairwise(time[shown].tolist())), LONG]
        windows[:, shown] = edges[:-1], edges[1:]
    return Exchanges(agent, time, kind, take, place, header.agents.height[foe], is_blocked, *windows)


def _shown(rows: Iterable[int], time: NDArray, kind: NDArray) -> Iterator[int]:
    """Of one agent's, which are in order."""
    blows, last = [time[row] for row in rows if kind[row] == BLOW], -LONG
    for row in rows:
        if kind[row] == BLOW or not (
            time[row] < last + AFTER_S or any(0 <= blow - time[row] < BEFORE_S for blow in blows)
        ):
            last = time[row]
            yield row
