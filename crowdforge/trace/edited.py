"""A trace with some agents' paths, sizes and presence changed as it is read. The file stays as it is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from crowdforge.trace.presence import Presence
from crowdforge.trace.reader import Trace
from crowdforge.trace.records import Events, Frames, PropFrames

# An agent that is halted slows evenly for this long.
HALTING_S = 0.5
# One who stops to stand, or sets off, changes its speed at this rate, in a time within these.
EASY_M_S2, EASING_S = 1.4, (0.6, 2.5)
# One whose path is bent turns as if it went at least this fast, so a stander sidesteps a short way.
LEAST_AHEAD_M_S = 0.4

# Rows of a time and an offset's x, y and z. The times rise.
Keyed = tuple[tuple[float, float, float, float], ...]


@dataclass(frozen=True)
class Change:
    """Times are seconds from the shot's first frame. Speed and turn count from the agent's entrance."""

    hidden: bool = False
    delay: float = 0.0
    speed: float = 1.0
    turn: float = 0.0  # radians anticlockwise, of the whole path
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    scale: float = 1.0
    halt: float = math.inf  # when it stops for good, by the edited shot's clock
    stops: tuple[tuple[float, float], ...] = ()  # from when and until when it stands, by the same clock
    dies: bool = False  # as it halts
    bends: tuple[Keyed, ...] = ()  # by the take's own clock, so that they stay at their place on the path
    original: int | None = None  # for a copy, the index along N of the one whose path it takes


HIDDEN = Change(hidden=True)


class EditedTrace(Trace):
    def __init__(self, trace: Trace, changes: Mapping[int, Change]) -> None:
        """`changes` are by index along N."""
        self.path, self._trace, self.changes = trace.path, trace, dict(changes)
        header = trace.header
        self._hidden = np.zeros(len(header.agents.id), bool)
        self._hidden[[agent for agent, change in changes.items() if change.hidden]] = True
        # Whole tracks are held in memory, but none for those who are merely hidden.
        self._tracked = changes = {agent: change for agent, change in changes.items() if change != HIDDEN}
        self._agents = np.array(list(changes), int)
        self._columns = np.full(len(header.agents.id), -1)  # N: each one's place among the tracked
        self._columns[self._agents] = np.arange(len(changes))
        scale = np.ones(len(header.agents.id), "f4")
        scale[self._agents] = [change.scale for change in changes.values()]
        sizes = {"radius": header.agents.radius * scale, "height": header.agents.height * scale}
        dead = ("dead",) * any(change.dies for change in changes.values())
        states = tuple(dict.fromkeys(header.states + dead))
        self.header = replace(header, agents=header.agents._replace(**sizes), states=states)

        sources = [agent if change.original is None else change.original for agent, change in changes.items()]
        blocks = [block for _, block in trace.blocks(agents=np.array(sources, int))]
        self._before = Frames(*map(np.concatenate, zip(*blocks, strict=True)))
        self._times = (np.arange(header.frame_count) - header.handles) / header.fps
        self._entrances = self._times[self._before.active.argmax(axis=0)]
        self._after = Frames(*(part.copy() for part in self._before))
        self._places = np.empty(self._before.active.shape, "f4")
        for column, change in enumerate(changes.values()):
            for part, values in zip(self._after, self._changed(column, change), strict=True):
                part[:, column] = values

    @property
    def unedited(self) -> Trace:
        return self._trace

    def has_tracks(self, agent: int) -> bool:
        return agent in self._tracked

    def tracks(self, agent: int) -> tuple[Frames, Frames]:
        """A changed agent through the whole trace, before and after, with no axis N."""
        column = self._columns[agent]
        return Frames(*(p[:, column] for p in self._before)), Frames(*(p[:, column] for p in self._after))

    def recorded_index(self, agent: int, index: int) -> float:
        """Where in the take an agent has got to, in a frame of the edited shot."""
        return index if (column := self._columns[agent]) < 0 else float(self._places[index, column])

    @cached_property
    def presence(self) -> Presence:
        presence = Presence(*(part.copy() for part in self._trace.presence))
        for part, changed in zip(presence, Presence.of([self._after.active], len(self._agents)), strict=True):
            part[self._agents], part[self._hidden] = changed, 0
        return presence

    def frames(self, start: int = 0, stop: int | None = None, agents: NDArray | None = None) -> Frames:
        frames = self._trace.frames(start, stop, agents)
        columns = self._columns if agents is None else self._columns[agents]
        for part, changed in zip(frames, self._after, strict=True):
            part[:, columns >= 0] = changed[start:stop, columns[columns >= 0]]
        frames.active[:, self._hidden if agents is None else self._hidden[agents]] = False
        return frames

    def positions(self, index: int) -> NDArray:
        positions = self._trace.positions(index)
        positions[self._agents] = self._after.position[index]
        return positions

    def prop_frames(self, start: int = 0, stop: int | None = None) -> PropFrames:
        return self._trace.prop_frames(start, stop)

    def events(self) -> Events:
        """Those that no longer happen have no agent. They stay listed, so that kinds keep their numbers."""
        events = self._trace.events()
        for agent, change in self._tracked.items():
            if change.original is not None:
                rows = np.flatnonzero(events.agent == change.original)
                events = Events(*(np.append(part, part[rows]) for part in events))
                events.agent[len(events.agent) - len(rows) :] = agent
        for column, (agent, change) in enumerate(self._tracked.items()):
            own, entrance = np.flatnonzero(events.agent == agent), self._entrances[column]
            if change.delay or change.speed != 1:
                events.time[own] = entrance + change.delay + (events.time[own] - entrance) / change.speed
            if change.stops:
                clock = self._times - self._time_lost(column, change)[0]
                late = np.interp(events.time[own], clock, self._times - clock)
                events.time[own] += np.where(events.time[own] > clock[-1], self._times[-1], late)
            too_late = events.time[own] > max(change.halt, entrance + change.delay)
            events.agent[own[too_late]] = -1
        for agents in (events.agent, events.target):
            agents[self._hidden[agents]] = -1
        return events

    def _time_lost(self, column: int, change: Change) -> tuple[NDArray, NDArray]:
        """By frame: the seconds that its stops have cost so far, and the share of a second that they do."""
        lost, losing, free = np.zeros(len(self._times)), np.zeros(len(self._times)), -math.inf
        speed = change.speed * np.linalg.norm(self._before.velocity[:, column], axis=1).max()
        seconds = _easing(float(speed))
        for start, end in sorted(change.stops):
            if end > free:
                # A stop that begins before the last has worn off carries on from that.
                for time, sign in ((max(start - seconds, free), 1), (end, -1)):
                    total, rate = _ramp(self._times, time, seconds)
                    lost, losing = lost + sign * total, losing + sign * rate
                free = end
        return lost - lost[0], losing

    def _changed(self, column: int, change: Change) -> Frames:
        track, entrance = Frames(*(part[:, column] for part in self._before)), self._entrances[column]
        pivot = track.position[track.active.argmax()]
        if change.bends:
            track = _bent(track, self._times, change)
        lost, losing = self._time_lost(column, change)
        time, pace = self._times - lost, change.speed * (1 - losing)
        # One who is halted before it enters stays where it enters.
        if (halt := max(change.halt, entrance + change.delay - HALTING_S / 2)) < math.inf:
            halt -= np.interp(halt, self._times, lost)
            left = 1 - np.clip((time - halt) / HALTING_S, 0, 1)
            time, pace = np.minimum(time, halt) + HALTING_S * (1 - left**2) / 2, pace * left
        source = entrance + (time - entrance - change.delay) * change.speed
        # Where the trace runs out it stands, so it sets off and comes to rest there.
        for row, way in ((0, 1), (-1, -1)):
            if track.active[row] and (beyond := way * (self._times[row] - source)).max() > 1e-6:
                seconds = change.speed * _easing(change.speed * float(np.linalg.norm(track.velocity[row])))
                held, holding = _ramp(beyond, -seconds / 2, seconds)
                source, pace = source + way * held, pace * (1 - holding)
        index = np.round(source * self.header.fps + self.header.handles, 6)
        self._places[:, column] = place = np.clip(index, 0, len(time) - 1)
        before, after, share = np.floor(place).astype(int), np.ceil(place).astype(int), place % 1
        position, velocity, heading = (
            (part[before].T + (part[after] - part[before]).T * share).T for part in track[:3]
        )
        active, brain, state = (part[np.rint(place).astype(int)] for part in track[3:])
        velocity = velocity * (pace * (index == place))[:, None]

        if change.turn:
            turn = _turning(change.turn)
            position = pivot + (position - pivot) @ turn
            velocity, heading = velocity @ turn, heading + change.turn
        if change.dies:
            state = np.where(self._times >= change.halt, self.header.states.index("dead"), state)
        return Frames(position + change.offset, velocity, heading, active & (not change.hidden), brain, state)


def _turning(radians: float) -> NDArray:
    """For row vectors."""
    cos, sin = math.cos(radians), math.sin(radians)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _bent(track: Frames, times: NDArray, change: Change) -> Frames:
    """It turns to face along the new path, as far as it faced along the old."""
    shift, rate = np.zeros((2, len(times), 3))
    for keys in map(np.array, change.bends):
        at, offsets = keys[:, 0], keys[:, 1:] @ _turning(-change.turn)  # so that the turn leaves it as typed
        slopes = PchipInterpolator(at, keys[:, 1:])(at, 1) @ _turning(-change.turn)
        slopes[[0, -1]] = 0
        curve, within = CubicHermiteSpline(at, offsets, slopes), times.clip(at[0], at[-1])
        shift, rate = shift + curve(within), rate + curve(within, 1)

    def drift(velocity: NDArray) -> NDArray:
        own = (velocity[:, 0] + 1j * velocity[:, 1]) * np.exp(-1j * track.heading)
        return np.arctan2(own.imag, np.maximum(own.real, LEAST_AHEAD_M_S))

    heading = track.heading + (drift(track.velocity + rate) - drift(track.velocity.astype(float)))
    return track._replace(position=track.position + shift, velocity=track.velocity + rate, heading=heading)


def _easing(speed: float) -> float:
    return float(np.clip(speed / EASY_M_S2, *EASING_S))


def _ramp(time: NDArray, start: float, seconds: float) -> tuple[NDArray, NDArray]:
    """The sum so far of a rate that rises evenly from 0 at `start` to 1 after `seconds`; and that rate."""
    rate = np.clip((time - start) / seconds, 0, 1)
    return seconds * rate**2 / 2 + np.maximum(time - start - seconds, 0), rate
