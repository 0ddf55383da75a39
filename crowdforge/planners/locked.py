"""Groups from an earlier trace. They replay exactly, and the new crowd has to keep clear of them."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.enlisting import blank_records
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ABSENT, LOCKED
from crowdforge.errors import suggest
from crowdforge.scene.loading import Scene
from crowdforge.staging.site import Site
from crowdforge.trace import Agents, Events, Frames, Header, Trace, open_trace
from crowdforge.trace.extended import ExtendedTrace
from crowdforge.trace.records import Trimmed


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
        return agents._replace(group=np.array([first_group + self.groups.index(name) for name in names], int))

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
        rows = blank_records(len(self._chosen))
        rows["radius"] = self._trace.header.agents.radius[self._chosen]
        return rows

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

    def at(self, time: float) -> tuple[NDArray, NDArray, NDArray]:
        """Positions, velocities and who is there. Before the trace begins, they stand in its first pose."""
        header = self._trace.header
        index = time * header.fps + self._offset + self._scene.spec.handles
        first = int(np.clip(index, 0, header.frame_count - 1))
        frames, share = self._read(self._trace, first, first + 2), np.clip(index - first, 0, 1)
        position, velocity = (v[0] + (v[-1] - v[0]) * share for v in (frames.position, frames.velocity))
        return position, velocity * (index >= 0), frames.active[0] | frames.active[-1]

    def plan(self, run: Run) -> float:
        """Their records are the run's last. They are put where they will be after the coming step."""
        position, velocity, active = self.at(run.time + self._scene.spec.step)
        rows = slice(run.count - len(self._chosen), None)
        run.write("presence", rows, np.where(active, LOCKED, ABSENT))
        run.write("position", rows, position[:, :2])
        run.write("elevation", rows, position[:, 2])
        run.write("velocity", rows, velocity[:, :2])
        return run.steps_taken + 1

    def _read(self, trace: Trace, start: int, stop: int) -> Frames:
        frames = Frames(*(column[:, self._chosen] for column in trace.frames(start, stop)))
        return frames._replace(position=frames.position + self._shift)


@contextmanager
def open_locked(site: Site) -> Iterator[LockedTake | None]:
    if not (locked := site.scene.spec.locked):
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
