"""The actions that a trace's states and events call for. Times are seconds from the shot's first frame."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.action import WAY_OUT
from crowdforge.characters.character import NONE
from crowdforge.errors import suggest
from crowdforge.motion.cast import Cast
from crowdforge.motion.fighting import exchanges_of
from crowdforge.motion.spells import LONG, Spells
from crowdforge.scene.values import as_known
from crowdforge.trace import Header, Trace
from crowdforge.trace.records import CUE, CUE_END


class Call(NamedTuple):
    """A wish that an agent play an action."""

    agent: int  # index along the trace's N
    action: str
    start: float  # -LONG if it is under way as the shot begins
    stop: float = LONG  # for a loop; NaN for a moment
    take: float | None = None  # from 0 to 1: picks among alternatives, in place of the agent's own draw
    within: tuple[float, float] = (-math.inf, math.inf)  # a one-shot action shows only between these times


def playing(header: Header, cast: Cast, state: str, action: str) -> NDArray:
    """N: whether this state starts this action."""
    return np.array([own.states.get(state) == action for own in cast.triggers])[header.agents.group]


def from_state(header: Header, spells: Spells, cast: Cast, state: str) -> Iterator[Call]:
    """Nobody slides along while seated: a loop of the whole body lasts only while its agent is still."""
    for name in dict.fromkeys(own.states[state] for own in cast.triggers if state in own.states):
        named = (role.actor.actions[number] for role in cast.roles for number in role.takes.get(name, ()))
        own = spells.of(header, [state], still=any(each.is_base and each.plays == "loop" for each in named))
        own = own.take(playing(header, cast, state, name)[own.agent]).merged()
        for agent, start, stop in zip(*(part.tolist() for part in own[:3]), strict=True):
            yield Call(agent, name, start, stop)


def until_risen(call: Call, spells: Spells, cast: Cast, column: int) -> Call:
    """The state `sitting` ends as its agent starts to rise. It has until it moves off to do so."""
    repertoire, actions = cast.repertoire(column), cast.role_of(column).actor.actions
    if call.stop >= LONG or "sit" not in repertoire:
        return call
    way_out = repertoire.get("sit" + WAY_OUT)
    rising = actions[repertoire["sit"]].fade if way_out is None else actions[way_out].duration
    own = spells.take(np.arange(*np.searchsorted(spells.agent, [call.agent, call.agent + 1])))
    return call._replace(
        stop=own.start[(own.start >= call.stop) & ~own.still].min(initial=call.stop + rising)
    )


def from_events(trace: Trace, cast: Cast, only: Collection[str] | None = None) -> Iterator[Call]:
    """With `only`, it skips the kinds of event that start none of those actions."""
    events, group, exchanges = trace.events(), trace.header.agents.group, exchanges_of(trace)
    keys = zip(*(part.tolist() for part in exchanges[:3]), strict=True)
    exchange = dict(zip(keys, range(len(exchanges.agent)), strict=True))
    for kind in sorted(set(events.kind)):
        names = [_started_by(kind, cast, number) for number in range(len(cast.triggers))]
        if not any(name and (only is None or name in only) for name in names):
            continue
        ending = CUE_END + kind.removeprefix(CUE) if kind.startswith(CUE) else kind
        rows = np.flatnonzero((events.kind == kind) | (events.kind == ending))
        starts = events.kind[rows] == kind
        order = np.lexsort((starts, events.time[rows], events.agent[rows]))
        agent, time, starts = events.agent[rows[order]], events.time[rows[order]], starts[order]
        ended = (np.diff(agent, append=-1) == 0) & ~np.roll(starts, -1)
        stop = np.where(ended, np.roll(time, -1), math.nan)
        for own, *span in zip(*(each[starts].tolist() for each in (agent, time, stop)), strict=True):
            if not (name := names[group[own]]):
                continue
            if (row := exchange.get((own, span[0], kind))) is None:
                yield Call(own, name, *span)
            elif exchanges.start[row] < exchanges.stop[row]:
                within = exchanges.start[row], exchanges.stop[row]
                yield Call(own, name, span[0], span[1], exchanges.take[row], within)


def missed_cues(trace: Trace, agents: NDArray, cast: Cast) -> Iterator[str]:
    """A sentence for each cue and each group's character that lacks its action."""
    events, header = trace.events(), trace.header
    for kind in sorted(kind for kind in set(events.kind) if kind.startswith(CUE)):
        cued = np.flatnonzero(np.isin(agents, events.agent[events.kind == kind]))
        found = {}
        for group, number in np.unique([header.agents.group[agents[cued]], cast.role[cued]], axis=1).T:
            role, name = cast.roles[number], _started_by(kind, cast, group)
            if name and name not in role.takes:
                found[group, role.name] = (
                    f'{trace.path.name}: "{header.groups[group]}" are cued to do "{name}", but their '
                    f'character "{role.name}" has no such action. {suggest(name, role.main_actions)}'
                )
        yield from found.values()


def _started_by(kind: str, cast: Cast, group: int) -> str | None:
    cued = as_known(kind.removeprefix(CUE), cast.action_names) if kind.startswith(CUE) else NONE
    return None if (name := cast.triggers[group].events.get(kind, cued)) == NONE else name
