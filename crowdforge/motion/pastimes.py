"""What people do unasked: let others pass, talk in turns, work a machine, and fidget.

Each agent's time is cut into slots by its id and seed, so that any range of frames has the same.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.chance import uniform
from crowdforge.characters.quaternions import length
from crowdforge.motion.calls import Call, playing
from crowdforge.motion.cast import Cast
from crowdforge.motion.conversation import Conversations
from crowdforge.motion.spells import STILL_M_S, Spells, began
from crowdforge.trace import Header, Trace
from crowdforge.trace.scene_settings import scene_settings

# The share of slots that each fidget fills. A sitter's `shift` is a change of posture.
FIDGETS = ("shift", "glance", "fold", "phone")
STANDING_ODDS, SEATED_ODDS = (0.28, 0.22, 0.17, 0.18), (0.52, 0.06, 0.14, 0.14)
WATCHING = (1, 0.22, 1.4, 0.22)  # factors on those, for an audience
STANDING_SLOT_S, SEATED_SLOT_S = 11.0, 16.0
IDLE_STATES = ("waiting", "queueing", "waiting_for_seat", "watching")
SETTLING_S = 0.7  # from coming to a stop to the first fidget
# Someone served reaches out once in each slot. In less than this, there is only time for a tap.
SERVED_SLOT_S, BRIEF_S = 4.5, 2.6
# A sitter's knees are aside from this long before someone passes within this distance of its feet, and after.
MAKING_WAY_S, PASSING_M, LOOK_OUT_S = 1.9, 0.33, 0.5
# Slots are drawn for this long before an agent comes on, and after it has gone.
MARGIN_S = 20.0


class Pastimes:
    """For the agents at these places along the N of an extended trace, whom `cast` has dealt."""

    def __init__(self, trace: Trace, spells: Spells, agents: NDArray, cast: Cast) -> None:
        header = self._header = trace.header
        self._cast, self._conversations = cast, Conversations(header)
        self._began, self._full_handed = began(header), np.zeros(len(header.agents.id), bool)
        self._full_handed[agents] = (cast.held >= 0).any(axis=1)
        own = spells.take(np.isin(spells.agent, agents))
        first, stop = ((each[own.agent] - header.handles) / header.fps for each in trace.presence)
        self._spells = own._replace(
            start=np.maximum(own.start, first - MARGIN_S), stop=np.minimum(own.stop, stop + MARGIN_S)
        )
        in_company = playing(header, cast, "talking", "talk") & (self._conversations.size > 1)
        self._in_turns, self._at_work = in_company, playing(header, cast, "served", "reach")

    def replaces(self, state: str) -> NDArray:
        """N: those whose action for this state is timed here."""
        return {"talking": self._in_turns, "served": self._at_work}.get(state, np.zeros_like(self._at_work))

    def calls(self) -> Iterator[Call]:
        """Where two overlap, the first wins."""
        header, spells, amount = self._header, self._spells, _amounts(self._header, self._cast)
        talking, served, sitting = (spells.of(header, [s]).merged() for s in ("talking", "served", "sitting"))
        yield from self._turns(talking.take(self._in_turns[talking.agent]), seated=False)
        chatty = self._in_turns & (amount > 0)
        yield from self._turns(sitting.take(chatty[sitting.agent]), seated=True)
        yield from self._reaches(served.take(self._at_work[served.agent]))
        yield from self._fidgets(sitting, amount, seated=True)
        idle = spells.of(header, IDLE_STATES, still=True).merged()
        idle = idle._replace(start=idle.start + SETTLING_S).take(amount[idle.agent] > 0)
        yield from self._fidgets(idle, amount, seated=False)

    def _turns(self, spells: Spells, *, seated: bool) -> Iterator[Call]:
        talk = self._conversations
        row, turn = _each(*(talk.turn_at(spells.agent, time) for time in spells[1:3]))
        own = spells.take(row)
        names = np.where(talk.speaker(own.agent, turn) == own.agent, "talk", "listen")
        start, stop = (talk.start(own.agent, turn + k) for k in (0, 1))
        take = np.where(names == "talk", self._draw(own.agent, "gesture", turn), np.nan)
        return _calls(own, talk.talks_seated(own.agent, turn) | (not seated), names, start, stop, take)

    def _reaches(self, spells: Spells) -> Iterator[Call]:
        for agent, start, stop in zip(*(part.tolist() for part in spells[:3]), strict=True):
            yield Call(
                agent,
                *(("tap", start, start + 1) if stop - start < BRIEF_S else ("reach", start + 0.4, stop)),
            )
        own, slot, start, stop = self._slots(spells, SERVED_SLOT_S)
        names, take = np.full(len(slot), "reach"), self._draw(own.agent, "gesture", slot)
        yield from _calls(own, start > own.start + BRIEF_S, names, start, stop, take)

    def _fidgets(self, spells: Spells, amount: NDArray, *, seated: bool) -> Iterator[Call]:
        header = self._header
        own, slot, start, stop = self._slots(spells, SEATED_SLOT_S if seated else STANDING_SLOT_S)
        told = np.isin(
            header.groups, [name for gaze in header.gazes if not gaze.area for name in gaze.groups]
        )
        watches = told[header.agents.group[own.agent]] | (np.array(header.states)[own.state] == "watching")
        odds = np.where(watches[:, None], WATCHING, 1) * (SEATED_ODDS if seated else STANDING_ODDS)
        drawn = (odds.cumsum(axis=1) < self._draw(own.agent, "fidget", slot)[:, None]).sum(axis=1)
        names, take = np.array([*FIDGETS, ""])[drawn], self._draw(own.agent, "gesture", slot)
        calm = self._draw(own.agent, "restless", slot) >= amount[own.agent]
        calm |= self._full_handed[own.agent] & np.isin(names, FIDGETS[2:])
        # A calm sitter keeps to a posture of its own, and a phone is always in the same hand.
        names[calm], take[calm | (names == "phone")] = "shift" * seated, np.nan
        return _calls(own, names != "", names, start, stop, take)

    def _slots(self, spells: Spells, seconds: float) -> tuple[Spells, NDArray, NDArray, NDArray]:
        """A row for each slot that may meet a spell: the spell, and the slot's number, start and end."""
        zero = self._began[spells.agent] + seconds * self._draw(spells.agent, "slots")
        first, last = (np.floor((time - zero) / seconds).astype(int) for time in spells[1:3])
        row, slot = _each(first - 1, last)
        own = spells.take(row)
        start, stop = (
            zero[row] + seconds * (k + self._draw(own.agent, "slot", k) / 2) for k in (slot, slot + 1)
        )
        return own, slot, start, stop

    def _draw(self, agents: NDArray, purpose: str, *keys: NDArray) -> NDArray:
        return uniform(self._header.agents.seed[agents], purpose, self._header.agents.id[agents], *keys)


def making_way(recorded: Trace) -> Iterator[Call]:
    """For sitters through whose knees someone would walk. `recorded` is extended, and has no edits."""
    header = recorded.header
    if "sitting" not in header.states:
        return
    every, found = max(1, round(LOOK_OUT_S * header.fps)), [np.zeros((3, 0), int)]
    for first, agents, block in recorded.present_blocks():
        locked = header.agents.locked[agents]
        for row in range(-(header.start_frame + first) % every, len(block.active), every):
            at, velocity, heading, active, _, state = (part[row] for part in block)
            sits = state == header.states.index("sitting")
            sitters = np.flatnonzero(active & sits)
            walkers = np.flatnonzero(active & ~sits & (length(velocity) > STILL_M_S))
            if len(sitters) and len(walkers):
                tree = KDTree(at[walkers], balanced_tree=False)
                distance, nearest = tree.query(at[sitters], distance_upper_bound=PASSING_M)
                me, other = sitters[distance < PASSING_M], walkers[nearest[distance < PASSING_M]]
                # Knees go the way that the passer does.
                right = velocity[other, 0] * np.sin(heading[me]) > velocity[other, 1] * np.cos(heading[me])
                # Those of a locked take act as they did before the newcomers were there.
                found.append(
                    np.array([agents[me], 0 * me + first + row, right])[:, locked[other] >= locked[me]]
                )
    agent, index, right = np.hstack(found)
    time = (index - header.handles) / header.fps
    spells = Spells(agent, time - MAKING_WAY_S, time + MAKING_WAY_S, right, right)
    for own, start, stop, side, _ in zip(
        *spells.take(np.argsort(agent, kind="stable")).merged(1.5), strict=True
    ):
        yield Call(int(own), "make_way", start, stop, side / 2)


def _amounts(header: Header, cast: Cast) -> NDArray:
    """N: how much each fidgets. Unless the cast says, those on parade or in a fight do not."""
    drilled = {
        name
        for name in header.groups
        if any(map(scene_settings(header, "groups", name).get, ("formation", "station")))
    }
    for gaze in header.gazes:
        if not (gaze.point or gaze.mover or gaze.group or gaze.person is not None or gaze.area):
            drilled |= set(gaze.groups)
    usual = (float(name not in drilled and "dead" not in header.states) for name in header.groups)
    own = [each if own.fidget is None else own.fidget for each, own in zip(usual, cast.triggers, strict=True)]
    return np.array(own)[header.agents.group]


def _each(first: NDArray, last: NDArray) -> tuple[NDArray, NDArray]:
    """Every whole number from each first to its last, after the row that it is for."""
    counts = np.maximum(last + 1 - first, 0)
    row = np.repeat(np.arange(len(first)), counts)
    return row, first[row] + np.arange(len(row)) - (np.cumsum(counts) - counts)[row]


def _calls(
    spells: Spells, wanted: NDArray, names: NDArray, start: NDArray, stop: NDArray, take: NDArray
) -> Iterator[Call]:
    """Cut to their spells. A take of NaN is the agent's own, and such a call goes on into a like one."""
    start, stop = np.maximum(start, spells.start), np.minimum(stop, spells.stop)
    rows = wanted & (start < stop)
    agent, names, start, stop, take = (each[rows] for each in (spells.agent, names, start, stop, take))
    own = np.isnan(take)
    afresh = np.ones(len(agent), bool)
    afresh[1:] = ~(own[1:] & own[:-1] & (names[1:] == names[:-1]) & (start[1:] == stop[:-1]))
    afresh[1:] |= np.diff(agent) != 0
    columns = agent[afresh], names[afresh], start[afresh], stop[np.roll(afresh, -1)]
    return map(Call, *(each.tolist() for each in columns), np.where(own, None, take)[afresh].tolist())
