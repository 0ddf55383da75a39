"""Who falls as a ragdoll, and from what pose and with what momentum. K counts falls.

It is worked out for the whole trace, so no range of frames or choice of agents changes it. Nor does an edit
change anyone else: those whom edits touch fall afterwards, among the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.ragdoll import BODIES
from crowdforge.motion.calls import Call, from_events, from_state
from crowdforge.motion.cast import Cast, deal
from crowdforge.motion.cueing import cue_blocks
from crowdforge.motion.cues import Cues
from crowdforge.motion.plays import Plays
from crowdforge.motion.ragdolls import tumbling
from crowdforge.motion.ragdolls.falls import Falls, Rows, Runs
from crowdforge.motion.ragdolls.momentum import momentum_of
from crowdforge.motion.ragdolls.outset import Outset, felled_as, recorded_rows
from crowdforge.motion.ragdolls.rising import with_sequels
from crowdforge.motion.ragdolls.tumbling import Felled, Tumbled
from crowdforge.motion.seats import Seats
from crowdforge.motion.spells import LONG, spells_of
from crowdforge.trace import Trace
from crowdforge.trace.edited import EditedTrace
from crowdforge.trace.extended import ExtendedTrace

# One who is already down fell this long before.
EARLIER_S = 20.0


class _Known(NamedTuple):
    inputs: tuple
    falls: Falls
    tumbled: Tumbled | None = None
    agent: NDArray = np.zeros(0, int)  # K, index along N


# For traces without edits, and with.
_known: tuple[WeakKeyDictionary[Trace, _Known], ...] = (WeakKeyDictionary(), WeakKeyDictionary())


def falls_of(trace: Trace, cast: Cast, calls: Sequence[Call]) -> Falls:
    """`cast` may be of any agents: those who fall are dealt again."""
    plain, changes = trace.unedited, trace.changes if isinstance(trace, EditedTrace) else {}
    if not (usual := _known[0].get(plain)) or usual.inputs != (cast.troupe,):
        agents = _candidates(plain, cast, ())
        nobody = _Known((cast.troupe,), Falls.none())
        usual = _known[0][plain] = (
            _with_falls(nobody, plain, agents, deal(plain, agents, cast.troupe), ())
            if len(agents)
            else nobody
        )
    if not (edited := [*changes, *cast.recast, *(call.agent for call in calls)]):
        return usual.falls
    inputs = cast.troupe, cast.recast, tuple(calls)
    if not (found := _known[1].get(trace)) or found.inputs != inputs:
        kept, runs, earlier = ~np.isin(usual.agent, edited), usual.falls.runs, usual.tumbled
        if earlier:
            earlier = Tumbled(
                earlier.felled.take(kept), earlier.first[kept], earlier.length[kept], earlier.rows
            )
        others = Falls(runs.take(~np.isin(runs.agent, edited)), usual.falls.rows, usual.falls.owner)
        found = _Known(inputs, others, earlier)
        if len(agents := np.intersect1d(_candidates(trace, cast, calls), edited)):
            found = _with_falls(found, trace, agents, deal(trace, agents, cast.troupe, cast.recast), calls)
        _known[1][trace] = found
    return found.falls


def _candidates(trace: Trace, cast: Cast, edits: Sequence[Call]) -> NDArray:
    """Places along N of all who are asked for a fall, or for what may lead to one."""
    actions = (each for actors in cast.troupe.characters.values() for each in actors[0].actions)
    names, header = (
        {"fall", "dead", *(each.name for each in actions if each.then)},
        ExtendedTrace(trace).header,
    )
    calls = [*edits, *from_events(trace, cast, names)]
    for state in header.states:
        if any(own.states.get(state) in names for own in cast.triggers):
            calls += from_state(header, spells_of(trace), cast, state)
    return np.unique(
        np.array([call.agent for call in calls if call.action in names and call.agent >= 0], int)
    )


def _with_falls(known: _Known, trace: Trace, agents: NDArray, cast: Cast, calls: Sequence[Call]) -> _Known:
    plays, extended = Plays(trace, agents, cast, calls), ExtendedTrace(trace)
    header, presence = extended.header, extended.presence.take(agents)
    last = (presence.stop - 1 - header.handles) / header.fps
    limps = [each for each in plays.limp if each.start < last[each.column] and presence.stop[each.column]]
    if not limps:
        return known
    column, start, stop = (np.array(each) for each in list(zip(*limps, strict=True))[:3])
    index = np.floor(np.round(start * header.fps, 6)).astype(int) + header.handles
    is_down = (index < presence.first[column]) | [each.lies for each in limps]
    index = np.maximum(index, presence.first[column])
    origin = (index - header.handles) / header.fps - EARLIER_S * is_down
    order = np.lexsort((header.agents.id[agents[column]], origin))
    limps, (column, start, stop, index, origin) = (
        [limps[k] for k in order],
        (each[order] for each in (column, start, stop, index, origin)),
    )
    momentum = momentum_of(extended, agents[column], index, stop)
    cues = _cues(
        extended,
        agents,
        cast,
        plays,
        column,
        np.array([np.maximum(index - 1, presence.first[column]), index]),
    )
    drops = (stop > LONG / 2) & (cast.held[column] >= 0).any(axis=1)
    draws = uniform(
        header.agents.seed[agents[column], None],
        "relaxing",
        header.agents.id[agents[column], None],
        np.arange(3 * BODIES),
    )

    found, places = [], []
    for _, who in cast.by_role(column):
        places.append(own := np.arange(len(column))[who])
        times = np.column_stack([origin[own], stop[own]])
        felled, outset = felled_as(
            cast, column[own], cues.of(own), momentum.take(own), times, drops[own], draws[own], header.fps
        )
        found.append((*felled, *outset))
    tables = [np.concatenate(each)[np.argsort(np.concatenate(places))] for each in zip(*found, strict=True)]
    felled, outset = Felled(*tables[: len(Felled._fields)]), Outset(*tables[len(Felled._fields) :])
    tumbled = tumbling.tumbled(felled, header.set, known.tumbled)

    before = known.falls
    first = len(before.owner) + tumbled.length.cumsum() - tumbled.length
    fades = np.column_stack([np.ones(len(column), bool), stop < LONG / 2])
    runs = Runs(
        agents[column],
        start,
        stop,
        origin,
        first,
        tumbled.length,
        fades,
        drops,
        momentum.settled,
        momentum.rest,
    )
    rows = Rows(
        *(
            np.concatenate(pair, dtype="f4")
            for pair in zip(before.rows, recorded_rows(tumbled, outset), strict=True)
        )
    )
    whole = with_sequels(
        Falls(runs, rows, np.append(before.owner, runs.agent.repeat(runs.length))), limps, cast, extended
    )
    runs = Runs(*map(np.concatenate, zip(before.runs, whole.runs, strict=True)))
    return _Known(known.inputs, Falls(runs, whole.rows, whole.owner), tumbled, agents[column])


def _cues(trace: Trace, agents: NDArray, cast: Cast, plays: Plays, column: NDArray, index: NDArray) -> Cues:
    """2 × K: for these indices along n, in these frames."""

    def due(run: range) -> NDArray:
        return np.unique(column[((index >= run.start) & (index < run.stop)).any(axis=0)])

    found: list[NDArray] = []
    for run, chosen, _, cues in cue_blocks(
        trace, agents, cast, plays, Seats(trace.header), due, range(index.min(), index.max() + 1)
    ):
        found = found or [np.zeros((*index.shape, *part.shape[2:]), part.dtype) for part in cues]
        row, fall = np.nonzero((index >= run.start) & (index < run.stop))
        for whole, part in zip(found, cues, strict=True):
            whole[row, fall] = part[index[row, fall] - run.start, np.searchsorted(chosen, column[fall])]
    return Cues(*found)
