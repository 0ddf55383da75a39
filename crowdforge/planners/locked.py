"""Groups from an earlier trace. They replay exactly, and the new crowd has to keep clear of them."""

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
from crowdforge.engine.tables import REPLAY, TAKEN
from crowdforge.errors import suggest
from crowdforge.scene.loading import Scene
from crowdforge.staging.site import Site
from crowdforge.trace import Agents, Events, Frames, Header, Trace, open_trace
from crowdforge.trace.extended import ExtendedTrace
from crowdforge.trace.records import Trimmed

# About 100 MB.
HELD_AGENT_FRAMES = 4_000_000


class LockedTake:
    def __init__(self, site: Site, trace: Trace) -> None:
        self._scene, self._trace = site.scene, trace
        scene, header = site.scene, trace.header
        self.groups = _chosen_groups(scene, trace)
        self.bodies = [header.bodies[header.groups.index(name)] for name in self.groups]
        self._chosen = np.flatnonzero(np.isin(np.array(header.groups)[header.agents.group], self.groups))
        self._shift = np.subtract(header.origin, site.set.typing.origin).astype("f4")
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
        self.gazes = [
            gaze._replace(groups=tuple(filter(self.groups.__contains__, gaze.groups)))
            for gaze in header.gazes
        ]
        before = header.trimmed.before + self._offset
        after = header.trimmed.after + header.frame_count - self._offset - scene.frame_count
        self.trimmed = (
            Trimmed(before, after, len(self._chosen)) if len(self._chosen) and before + after else Trimmed()
        )
        self._on_same_set = header.set.sha256 == site.set.sha256

    def notes(self) -> Iterator[str]:
        yield f"{len(self._chosen):,} more agents are played back from the locked take."
        if not self._on_same_set:
            yield "The locked take was made on another set, so its people may pass through this one's walls."

    def agents(self, first_group: int) -> Agents:
        """With their groups numbered on from `first_group`."""
        agents = Agents(*(column[self._chosen] for column in self._trace.header.agents))
        names = np.array(self._trace.header.groups)[agents.group]
        group = np.array([first_group + self.groups.index(name) for name in names], int)
        return agents._replace(group=group, locked=agents.locked + 1)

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

    def records(self) -> NDArray:
        return locked_records(self._trace.header.agents.radius[self._chosen])

    @property
    def rows(self) -> int:
        """Agent-frames that the engine holds at once: all, or as many as fit, but at least a step's."""
        least = math.ceil(2 * self._scene.spec.step * self._scene.fps) + 4
        frames = min(
            max(least, HELD_AGENT_FRAMES // max(len(self._chosen), 1)), self._trace.header.frame_count
        )
        return frames * len(self._chosen)

    def frames(self, start: int, stop: int, new: Header) -> Frames:
        """By the new trace's indices, which may lie outside it, and with its origin, brains and states."""
        offset = self._trace.header.trimmed.before + self._offset
        frames = self._read(ExtendedTrace(self._trace), start + offset, stop + offset)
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

    def events(self, first_index: int) -> Events:
        events, header, spec = self._trace.events(), self._trace.header, self._scene.spec
        index = np.full(len(header.agents.id) + 1, -1)
        index[self._chosen] = first_index + np.arange(len(self._chosen))
        time = events.time + (header.start_frame + header.handles - spec.first_frame) / header.fps
        kept = (index[events.agent] >= 0) & (time <= self._scene.duration + spec.handles / header.fps)
        return Events(time[kept], index[events.agent[kept]], events.kind[kept], index[events.target[kept]])

    def first_positions(self) -> NDArray:
        """Of those who are there as the pre-roll begins."""
        frames = self._read(self._trace, frame := self._frame_at(0), frame + 1)
        return frames.position[0, frames.active[0]]

    def load(self, model: Model, tick: int) -> None:
        """Give the engine the frames from a tick on, unless it has those already."""
        if not len(self._chosen):
            return
        first, count = self._first_held(tick), self.rows // len(self._chosen)
        frames = min(count, self._trace.header.frame_count - first)
        start = self._index_at(0)
        replay = [(first, start, self._index_at(1) - start, frames, len(self._chosen))]
        if model.fixed.read("replay") != np.array(replay, REPLAY):
            read = self._read(self._trace, first, first + frames)
            position, velocity = read.position.reshape(-1, 3), read.velocity.reshape(-1, 3)
            fields = {"position": position[:, :2], "elevation": position[:, 2], "velocity": velocity[:, :2]}
            model.fixed.write("take", records(TAKEN, len(position), active=read.active.ravel(), **fields))
            model.fixed.write("replay", np.array(replay, REPLAY))

    def plan(self, run: Run) -> float:
        """A step ends by putting the locked where they will be after the next."""
        tick = run.steps_taken
        self.load(run.model, tick and tick + 2)
        end = self._first_held(tick and tick + 2) + self.rows // max(len(self._chosen), 1)
        if not len(self._chosen) or end >= self._trace.header.frame_count:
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

    def _read(self, trace: Trace, start: int, stop: int) -> Frames:
        frames = Frames(*(column[:, self._chosen] for column in trace.frames(start, stop)))
        return frames._replace(position=frames.position + self._shift)


@contextmanager
def open_locked(site: Site | None) -> Iterator[LockedTake | None]:
    if not (site and (locked := site.scene.spec.locked)):
        yield None
        return
    with open_trace(site.scene.file(locked.trace, ("locked", "trace"))) as trace:
        yield LockedTake(site, trace)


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
