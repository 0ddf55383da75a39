"""People from an earlier trace. They replay exactly, and the new crowd has to keep clear of them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.agent_records import locked_records
from crowdforge.engine.memory import records
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.engine.tables import IN_USE, NONE, REPLAY, TAKEN
from crowdforge.errors import suggest
from crowdforge.planners.redoing import find_redone, scene_ids
from crowdforge.planners.take_spots import TakeSpots
from crowdforge.scene.loading import Scene
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Occupied, Starts, place_agents
from crowdforge.trace import Agents, Events, Frames, Header, Trace, open_trace
from crowdforge.trace.extended import ExtendedTrace
from crowdforge.trace.records import Trimmed

# About 100 MB.
HELD_AGENT_FRAMES = 4_000_000


class LockedTake:
    """The engine's columns are the locked, and then those who are redone."""

    def __init__(self, stage: Stage, trace: Trace) -> None:
        self._stage, self._scene, self._trace = stage, stage.scene, trace
        scene, header = stage.scene, trace.header
        self.groups = _chosen_groups(scene, trace)  # that the scene does not have
        self.bodies = [header.bodies[header.groups.index(name)] for name in self.groups]
        self._shift = np.subtract(header.origin, stage.set.typing.origin).astype("f4")
        # The earlier trace's index for this one's index 0.
        self._offset = scene.spec.first_frame - scene.spec.handles - header.start_frame
        if not math.isclose(header.fps, scene.fps):
            raise scene.error(
                ("locked",), f"the trace has {header.fps:g} fps, not {scene.fps:g}. Use the same rate."
            )
        if self._offset < 0 or self._offset + scene.frame_count > header.frame_count:
            last = header.start_frame + header.frame_count - 1
            message = f"the trace has only frames {header.start_frame} to {last}. Shorten the shot to those."
            raise scene.error(("locked",), message)
        self.states = header.states
        kept = np.isin(np.array(header.groups)[header.agents.group], self.groups)
        self._redone = None
        if scene.spec.locked and scene.spec.locked.redo:
            self._redone = find_redone(stage, header.agents, lambda: self._blocks(np.arange(len(kept))))
            kept |= np.isin(header.agents.id, scene_ids(stage))
            kept[self._redone.agents] = False
        self._chosen = np.flatnonzero(kept)
        self._columns = np.append(self._chosen, self._redone.agents) if self._redone else self._chosen
        self.redone_ids = header.agents.id[self._columns[len(self._chosen) :]]
        self.spots = TakeSpots(stage, header.states)
        self._last_visit = np.full(len(self._columns), -math.inf)  # s
        for times, frames in self._blocks(self._columns) if stage.facilities else ():
            uses = self.spots.doing(frames, header.agents.party[self._columns]) >= IN_USE
            self._last_visit = np.maximum(
                self._last_visit, np.where(uses, times[:, None], -np.inf).max(axis=0)
            )
            every = max(1, int(header.fps / 2))
            self.spots.book(Frames(*(column[::every] for column in frames)), times[::every])
        self.gazes = [
            gaze._replace(groups=tuple(filter(self.groups.__contains__, gaze.groups)))
            for gaze in header.gazes
        ]
        before = header.trimmed.before + self._offset
        after = header.trimmed.after + header.frame_count - self._offset - scene.frame_count
        self.trimmed = (
            Trimmed(before, after, len(self._chosen)) if len(self._chosen) and before + after else Trimmed()
        )
        self._on_same_set = header.set.sha256 == stage.set.sha256

    def notes(self) -> Iterator[str]:
        yield f"{len(self._chosen):,} more agents are played back from the locked take."
        if self._redone:
            yield f"{len(self.redone_ids):,} of its people are simulated again."
        if not self._on_same_set:
            yield "The locked take was made on another set, so its people may pass through this one's walls."

    def agents(self, groups: tuple[str, ...]) -> Agents:
        """The locked, with their groups' numbers among those."""
        agents = Agents(*(column[self._chosen] for column in self._trace.header.agents))
        names = np.array(self._trace.header.groups)[agents.group]
        group = np.array([groups.index(name) for name in names], int)
        return agents._replace(group=group, locked=agents.locked + 1)

    def keeping_looks(self, new: Agents) -> Agents:
        """The simulated. The redone keep the seed and the clock that their looks and steps follow."""
        old, redone = self._trace.header.agents, self.places_in(new.id)
        kept = {name: np.array(getattr(new, name)) for name in ("seed", "first_frame")}
        for name, column in kept.items():
            column[redone] = getattr(old, name)[self._columns[len(self._chosen) :]]
        return new._replace(**kept)

    def places_in(self, ids: NDArray) -> NDArray:
        """Of those who are redone."""
        order = np.argsort(ids)
        return order[np.searchsorted(ids, self.redone_ids, sorter=order)]

    def teams(self, groups: tuple[str, ...]) -> NDArray:
        """For the new groups. One that is redone keeps its colour, and the others take unused ones."""
        header = self._trace.header
        known = {
            header.groups[group]: team
            for group, team in zip(header.agents.group, header.agents.team, strict=True)
        }
        unused = (team for team in count() if team not in known.values())
        return np.array([known[name] if name in known else next(unused) for name in groups], int)

    def brains(self, new: Mapping[str, str]) -> dict[str, str]:
        """Names and hashes, in the locked take's order. One whose name a different brain has is renamed."""
        old, brains = self._trace.header.brains, {}
        for name, sha in old.items():
            others = (f"{name} (locked{end})" for end in chain([""], (f" {n}" for n in count(2))))
            unused = (other for other in others if other not in old and new.get(other, sha) == sha)
            brains[name if new.get(name, sha) == sha else next(unused)] = sha
        return brains

    def starts(self) -> Starts:
        """Of those who are simulated."""
        frames = self._read(self._trace, frame := self._frame_at(0), frame + 1, self._columns)
        ids = self._trace.header.agents.id
        occupied = Occupied(frames.position[0, frames.active[0]], self.spots.ever_used, ids[self._columns])
        starts = place_agents(self._stage, occupied)
        starts = starts.take(~np.isin(starts.id, ids[self._chosen]))
        if not len(starts.id):
            message = "nobody is there then, and nobody is new, so there is nothing to simulate. Widen it."
            raise self._scene.error(("locked", "redo"), message)
        if self._redone:
            redone = self.places_in(starts.id)
            starts = starts._replace(enters=starts.enters.copy())
            starts.locations.position[redone], starts.locations.patch[redone] = self._redone.start
            starts.heading[redone], starts.seat[redone], starts.enters[redone] = (
                self._redone.heading,
                NONE,
                -np.inf,
            )
        return starts

    def records(self, simulated: NDArray) -> NDArray:
        """Those, and then the locked."""
        if self._redone:
            redone = self.places_in(simulated["id"])
            ticks = (self._last_visit[len(self._chosen) :] + self._scene.spec.preroll) / self._scene.spec.step
            simulated["last_visit"][redone] = ticks.clip(0)
            simulated["column"][redone] = np.arange(len(self._chosen), len(self._columns))
            simulated["released"][redone], simulated["rejoins"][redone] = (
                self._redone.released,
                self._redone.rejoins,
            )
        return np.concatenate([simulated, locked_records(self._trace.header.agents.radius[self._chosen])])

    @property
    def rows(self) -> int:
        """Agent-frames that the engine holds at once: all, or as many as fit, but at least a step's."""
        least = math.ceil(2 * self._scene.spec.step * self._scene.fps) + 4
        frames = min(
            max(least, HELD_AGENT_FRAMES // max(len(self._columns), 1)), self._trace.header.frame_count
        )
        return frames * len(self._columns)

    def frames(self, start: int, stop: int, new: Header, redone: bool = False) -> Frames:
        """Of the locked or the redone, as the new trace has its origin, brains, states and indices. Those may
        lie outside it."""
        offset = self._trace.header.trimmed.before + self._offset
        frames = self._read(
            ExtendedTrace(self._trace),
            start + offset,
            stop + offset,
            self._columns[len(self._chosen) :] if redone else self._chosen,
        )
        brains = np.array([list(new.brains).index(name) for name in self.brains(new.brains)], "u1")
        states = np.array([new.states.index(name) for name in self.states], "u1")
        return frames._replace(brain=brains[frames.brain], state=states[frames.state])

    def trimmed_frames(self, new: Header, length: int) -> Iterator[Frames]:
        """Those that lie outside the new trace, in runs of at most `length`."""
        for start, stop in (
            (-self.trimmed.before, 0),
            (new.frame_count, new.frame_count + self.trimmed.after),
        ):
            for first in range(start, stop, length):
                yield self.frames(first, min(first + length, stop), new)

    def events(self, simulated: NDArray) -> Events:
        """Of the locked and the redone, in a trace that begins with those ids."""
        events, header, spec = self._trace.events(), self._trace.header, self._scene.spec
        index = np.full(len(header.agents.id) + 1, -1)
        index[self._columns] = np.append(
            len(simulated) + np.arange(len(self._chosen)), self.places_in(simulated)
        )
        time = events.time + (header.start_frame + header.handles - spec.first_frame) / header.fps
        kept = (index[events.agent] >= 0) & (time <= self._scene.duration + spec.handles / header.fps)
        return Events(time[kept], index[events.agent[kept]], events.kind[kept], index[events.target[kept]])

    def load(self, model: Model, tick: int) -> None:
        """Give the engine the frames from a tick on, unless it has those already."""
        if not len(self._columns):
            return
        first, count = self._first_held(tick), self.rows // len(self._columns)
        frames = min(count, self._trace.header.frame_count - first)
        start = self._index_at(0)
        replay = [(first, start, self._index_at(1) - start, frames, len(self._columns))]
        if model.fixed.read("replay") != np.array(replay, REPLAY):
            read = self._read(self._trace, first, first + frames, self._columns)
            model.fixed.write("take", self._taken(read))
            model.fixed.write("replay", np.array(replay, REPLAY))

    def _taken(self, frames: Frames) -> NDArray:
        position, seat = frames.position.reshape(-1, 3), self.spots.held(frames, "sitting").ravel()
        plan = position[:, :2].copy()
        plan[seat != NONE] += self._stage.facilities.spots.tuck[seat[seat != NONE]]
        return records(
            TAKEN,
            len(position),
            position=plan,
            elevation=position[:, 2],
            velocity=frames.velocity.reshape(-1, 3)[:, :2],
            heading=frames.heading.ravel(),
            active=frames.active.ravel(),
            doing=self.spots.doing(frames, self._trace.header.agents.party[self._columns]).ravel(),
            seat=seat,
        )

    def plan(self, run: Run) -> float:
        """A step ends by putting the locked where they will be after the next."""
        tick = run.steps_taken
        self.load(run.model, tick and tick + 2)
        end = self._first_held(tick and tick + 2) + self.rows // max(len(self._columns), 1)
        if not len(self._columns) or end >= self._trace.header.frame_count:
            return math.inf
        last_tick = math.floor((end - 2 - self._index_at(0)) / (self._index_at(1) - self._index_at(0)))
        return max(last_tick - 1, tick + 1)

    def _index_at(self, tick: int) -> float:
        """In the earlier trace; negative before it begins."""
        spec = self._scene.spec
        return (tick * spec.step - spec.preroll) * self._trace.header.fps + self._offset + spec.handles

    def _frame_at(self, tick: int) -> int:
        return int(np.clip(self._index_at(tick), 0, self._trace.header.frame_count - 1))

    def _first_held(self, tick: int) -> int:
        """One to spare, as the kernel may round the index the other way."""
        return max(self._frame_at(tick) - 1, 0)

    def _blocks(self, agents: NDArray) -> Iterator[tuple[NDArray, Frames]]:
        """The frames of this shot, with their times."""
        scene, length = self._scene, max(1, HELD_AGENT_FRAMES // 4 // len(self._trace.header.agents.id))
        for first in range(0, scene.frame_count, length):
            indices = np.arange(first, min(first + length, scene.frame_count))
            frames = self._read(self._trace, self._offset + first, self._offset + indices[-1] + 1, agents)
            yield (indices - scene.spec.handles) / scene.fps, frames

    def _read(self, trace: Trace, start: int, stop: int, agents: NDArray) -> Frames:
        frames = Frames(*(column[:, agents] for column in trace.frames(start, stop)))
        return frames._replace(position=frames.position + self._shift)


@contextmanager
def open_locked(stage: Stage | None) -> Iterator[LockedTake | None]:
    if not (stage and (locked := stage.scene.spec.locked)):
        yield None
        return
    with open_trace(stage.scene.file(locked.trace, ("locked", "trace"))) as trace:
        yield LockedTake(stage, trace)


def _chosen_groups(scene: Scene, trace: Trace) -> list[str]:
    """A group that the scene defines is simulated afresh, and takes the place of the one in the trace."""
    assert scene.spec.locked
    for name in scene.spec.locked.groups:
        if name not in trace.header.groups:
            raise scene.error(
                ("locked", "groups"), f'the trace has no "{name}". {suggest(name, trace.header.groups)}'
            )
        if name in scene.spec.groups:
            raise scene.error(
                ("locked", "groups"), f'"{name}" is also under groups. Remove it from one of them.'
            )
    return [name for name in scene.spec.locked.groups or trace.header.groups if name not in scene.spec.groups]
