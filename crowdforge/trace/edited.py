"""A trace with some agents' paths, sizes and presence changed as it is read. The file stays as it is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace.presence import Presence
from crowdforge.trace.reader import Trace
from crowdforge.trace.records import Events, Frames, PropFrames

# An agent that is halted slows evenly for this long.
HALTING_S = 0.5
# One who stops to stand, or sets off, changes its speed at this rate, in a time within these.
EASY_M_S2, EASING_S = 1.4, (0.6, 2.5)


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


class EditedTrace(Trace):
    def __init__(self, trace: Trace, changes: Mapping[int, Change]) -> None:
        """`changes` are by index along N."""
        self.path, self._trace, self.changes = trace.path, trace, dict(changes)
        self._agents, header = np.array(list(changes)), trace.header
        self._columns = np.full(len(header.agents.id), -1)  # N: each one's place among the changed
        self._columns[self._agents] = np.arange(len(changes))
        scale = np.ones(len(header.agents.id), "f4")
        scale[self._agents] = [change.scale for change in changes.values()]
        sizes = {"radius": header.agents.radius * scale, "height": header.agents.height * scale}
        dead = ("dead",) * any(change.dies for change in changes.values())
        states = tuple(dict.fromkeys(header.states + dead))
        self.header = replace(header, agents=header.agents._replace(**sizes), states=states)

        blocks = [block for _, block in trace.blocks(agents=self._agents)]
        self._before = Frames(*map(np.concatenate, zip(*blocks, strict=True)))
        self._times = (np.arange(header.frame_count) - header.handles) / header.fps
        self._entrances = self._times[self._before.active.argmax(axis=0)]
        self._after = Frames(*(part.copy() for part in self._before))
        for column, change in enumerate(changes.values()):
            for part, values in zip(self._after, self._changed(column, change), strict=True):
                part[:, column] = values

    @property
    def unedited(self) -> Trace:
        return self._trace

    def tracks(self, agent: int) -> tuple[Frames, Frames]:
        """A changed agent through the whole trace, before and after, with no axis N."""
        column = self._columns[agent]
        return Frames(*(p[:, column] for p in self._before)), Frames(*(p[:, column] for p in self._after))

    @cached_property
    def presence(self) -> Presence:
        presence = Presence(*(part.copy() for part in self._trace.presence))
        for part, changed in zip(presence, Presence.of([self._after.active], len(self._agents)), strict=True):
            part[self._agents] = changed
        return presence

    def frames(self, start: int = 0, stop: int | None = None, agents: NDArray | None = None) -> Frames:
        frames = self._trace.frames(start, stop, agents)
        columns = self._columns if agents is None else self._columns[agents]
        for part, changed in zip(frames, self._after, strict=True):
            part[:, columns >= 0] = changed[start:stop, columns[columns >= 0]]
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
        for column, (agent, change) in enumerate(self.changes.items()):
            own, entrance = np.flatnonzero(events.agent == agent), self._entrances[column]
            if change.delay or change.speed != 1:
                events.time[own] = entrance + change.delay + (events.time[own] - entrance) / change.speed
            if change.stops:
                clock = self._times - self._time_lost(column, change)[0]
                late = np.interp(events.time[own], clock, self._times - clock)
                events.time[own] += np.where(events.time[own] > clock[-1], self._times[-1], late)
            too_late = events.time[own] > max(change.halt, entrance + change.delay)
            events.agent[own[change.hidden | too_late]] = -1
            if change.hidden:
                events.target[events.target == agent] = -1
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
        place = np.clip(index, 0, len(time) - 1)
        before, after, share = np.floor(place).astype(int), np.ceil(place).astype(int), place % 1
        position, velocity, heading = (
            (part[before].T + (part[after] - part[before]).T * share).T for part in track[:3]
        )
        active, brain, state = (part[np.rint(place).astype(int)] for part in track[3:])
        velocity = velocity * (pace * (index == place))[:, None]

        if change.turn:
            cos, sin = math.cos(change.turn), math.sin(change.turn)
            turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
            pivot = track.position[track.active.argmax()]
            position = pivot + (position - pivot) @ turn
            velocity, heading = velocity @ turn, heading + change.turn
        if change.dies:
            state = np.where(self._times >= change.halt, self.header.states.index("dead"), state)
        return Frames(position + change.offset, velocity, heading, active & (not change.hidden), brain, state)


def _easing(speed: float) -> float:
    return float(np.clip(speed / EASY_M_S2, *EASING_S))


def _ramp(time: NDArray, start: float, seconds: float) -> tuple[NDArray, NDArray]:
    """The sum so far of a rate that rises evenly from 0 at `start` to 1 after `seconds`; and that rate."""
    rate = np.clip((time - start) / seconds, 0, 1)
    return seconds * rate**2 / 2 + np.maximum(time - start - seconds, 0), rate
