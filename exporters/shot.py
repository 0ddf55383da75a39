"""What every exporter is given: a trace, the part of it that is wanted, and who plays the agents.

Shapes use F for the chosen frames and n for the chosen agents.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.action import perform
from crowdforge.characters.character import Character
from crowdforge.characters.footlock import lock_feet
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.camera import Camera
from crowdforge.exporters.space import Space
from crowdforge.motion.cast import Cast
from crowdforge.motion.cueing import Choice, cue_blocks
from crowdforge.motion.cues import Cues
from crowdforge.motion.plays import Call, Plays
from crowdforge.motion.treads import Treads
from crowdforge.trace import Frames, Header, PropFrames, Trace
from crowdforge.trace.extended import ExtendedTrace
from crowdforge.trace.presence import Presence
from crowdforge.trace.timeline import Timeline

Progress = Callable[[int, int], None]

# A trace runs frame by frame. To give it agent by agent, this many agent-frames are gathered, about 100 MB.
BATCH_AGENT_FRAMES = 1_000_000
# Cues ease in before an entrance and out after an exit, and are at rest this far from either.
TRACK_MARGIN_S = 1.0


class Block(NamedTuple):
    """A run of frames of some of the chosen agents."""

    numbers: range  # as numbered in the export
    agents: NDArray  # indices along n, rising
    frames: Frames  # in the trace's space
    cues: Cues

    def part(self, numbers: range, agents: NDArray) -> "Block":
        """Some of its frames and agents. The agents keep the order given."""
        rows = slice(numbers.start - self.numbers.start, numbers.stop - self.numbers.start)
        columns = slice(None) if np.array_equal(agents, self.agents) else np.searchsorted(self.agents, agents)
        frames, cues = ([values[rows, columns] for values in fields] for fields in (self.frames, self.cues))
        return Block(numbers, agents, Frames(*frames), Cues(*cues))


class Track(NamedTuple):
    """One agent while it is on stage, and for a moment either side. There is no axis n."""

    agent: int  # index along n
    numbers: range  # as numbered in the export
    frames: Frames  # in the trace's space
    cues: Cues


class Hero(NamedTuple):
    """A baked agent in the export's space. Its skeleton goes under position, heading and `Shot.scale`."""

    agent: int  # index along n
    numbers: range  # its own F frames, as for a `Track`
    position: NDArray  # F × 3
    heading: NDArray  # F
    active: NDArray  # F
    pose: Pose  # F × J, for `Shot.character_of(agent)`, with planted feet locked


@dataclass(frozen=True, eq=False)
class Shot:
    trace: Trace
    cast: Cast
    space: Space
    indices: range  # F, into the trace's frames
    frames: range  # F, as numbered in the export
    agents: NDArray  # n, indices along the trace's N, rising
    heroes: NDArray  # indices along n, by rising id
    events: bool = True  # whether they are wanted
    camera: Camera | None = None
    calls: tuple[Call, ...] = ()  # the actions that the artist's edits ask for

    @property
    def header(self) -> Header:
        return self.trace.header

    @property
    def fps(self) -> float:
        return self.header.fps

    @cached_property
    def ids(self) -> NDArray:
        return self.header.agents.id[self.agents]

    @cached_property
    def group(self) -> NDArray:
        """n, index into `header.groups`."""
        return self.header.agents.group[self.agents]

    @cached_property
    def height(self) -> NDArray:
        """n, in metres."""
        return self.header.agents.height[self.agents]

    @property
    def scale(self) -> NDArray:
        """n: what fits its character to each agent."""
        return self.cast.scale

    @property
    def colours(self) -> dict[str, NDArray]:
        """n × 3 in linear RGB, for each zone."""
        return self.cast.colours

    @cached_property
    def characters(self) -> tuple[Character, ...]:
        """Each of `cast.roles`, empty-handed, in the export's space."""
        return tuple(self.space.character(role.actor.character) for role in self.cast.roles)

    @cached_property
    def character_of(self) -> Callable[[int], Character]:
        """An agent's character with what it holds, in the export's space. Those alike get one object."""
        converted = cache(self.space.character)
        return lambda agent: converted(self.cast.character_of(agent))

    @cached_property
    def timeline(self) -> Timeline:
        """The chosen agents' events. Their targets may be anyone."""
        return Timeline(self.trace, self.agents if self.events else self.agents[:0])

    def ids_of(self, agents: NDArray) -> NDArray:
        """For indices along the trace's N, in which -1 stays -1."""
        return np.where(agents < 0, -1, self.header.agents.id[agents])

    def frame_at(self, time: NDArray) -> NDArray:
        """Seconds from the shot's first frame as the export's frame numbers, fractions included."""
        return time * self.fps + self.header.handles + self.frames.start - self.indices.start

    @cached_property
    def presence(self) -> Presence:
        """n, in indices of the trace's frames."""
        return self.trace.presence.take(self.agents)

    def blocks(self, choose: Choice | None = None, progress: Progress | None = None) -> Iterator[Block]:
        """Of everyone, or of those whom `choose` gives for each run of the export's frames."""
        everyone = np.arange(len(self.agents))
        for block in self._blocks(choose or (lambda _: everyone), self.frames):
            yield block
            if progress:
                progress(block.numbers.stop - self.frames.start, len(self.frames))

    def tracks(self) -> Iterator[Track]:
        """Everyone's, in the order that they come on. One who is never seen has a single frame."""
        return self._tracks(self._spans(np.arange(len(self.agents)), self.frames))

    def baked_heroes(self) -> Iterator[Hero]:
        """A stance can outlast any range of frames, so feet are locked over a whole track and then cut."""
        everything = _shifted(range(self._extended.header.frame_count), self._renumbering)
        whole, wanted = self._spans(self.heroes, everything), self._spans(self.heroes, self.frames)
        spans = {agent: whole[agent] if cut.start in whole[agent] else cut for agent, cut in wanted.items()}
        return (self._bake(track, wanted[track.agent]) for track in self._tracks(spans))

    def prop_frames(self) -> PropFrames:
        return self.trace.prop_frames(self.indices.start, self.indices.stop)

    @cached_property
    def _treads(self) -> Treads:
        return Treads(self.header.set.scenery)

    @cached_property
    def _extended(self) -> Trace:
        return ExtendedTrace(self.trace)

    @cached_property
    def _plays(self) -> Plays:
        return Plays(self._extended, self.agents, self.cast, self.calls)

    @property
    def _renumbering(self) -> int:
        """From an index of the extended trace to a number in the export."""
        return self.frames.start - self.indices.start - self.header.trimmed.before

    def _spans(self, agents: NDArray, numbers: range) -> dict[int, range]:
        """The part of these frames that is in each one's `Track`."""
        margin = math.ceil(TRACK_MARGIN_S * self.fps)
        presence = self._extended.presence.take(self.agents[agents]).widened(margin)
        first, stop = np.add(presence.within(_shifted(numbers, -self._renumbering)), self._renumbering)
        return dict(zip(agents.tolist(), map(range, first, stop), strict=True))

    def _blocks(self, choose: Choice, numbers: range) -> Iterator[Block]:
        offset = self._renumbering
        for run, agents, frames, cues in cue_blocks(
            self._extended,
            self.agents,
            self.cast,
            self._plays,
            lambda run: choose(_shifted(run, offset)),
            _shifted(numbers, -offset),
        ):
            yield Block(_shifted(run, offset), agents, frames, cues)

    def _tracks(self, spans: dict[int, range]) -> Iterator[Track]:
        for batch, cover in _batches(spans):
            yield from self._gathered(batch, cover, spans)

    def _gathered(self, batch: list[int], cover: range, spans: dict[int, range]) -> Iterator[Track]:
        agents = np.sort(batch)
        _, _, frames, cues = zip(*self._blocks(lambda _: agents, cover), strict=True)
        for agent, column in zip(batch, np.searchsorted(agents, batch), strict=True):
            rows = slice(spans[agent].start - cover.start, spans[agent].stop - cover.start)
            own_frames, own_cues = (_column_of(blocks, rows, column) for blocks in (frames, cues))
            yield Track(agent, spans[agent], Frames(*own_frames), Cues(*own_cues))

    def _bake(self, track: Track, wanted: range) -> Hero:
        agent, numbers, frames, cues = track
        role, scale = self.cast.role_of(agent), self.scale[agent]
        skeleton = role.blend_space.skeleton
        pose = role.blend_space.pose(cues.level, cues.phase, cues.idle, cues.idle_phase)
        if skeleton.legs:
            pose = lock_feet(
                skeleton,
                pose,
                role.blend_space.planted(cues.level, cues.phase) & frames.active[:, None],
                frames.position.astype(float) / scale,
                frames.heading.astype(float),
                self.fps,
                lambda points: self._treads.rise(points * scale) / scale,
            )
        pose = perform(
            skeleton, role.actor.actions, pose, cues.action, cues.action_progress, cues.action_weight
        )
        cut = slice(wanted.start - numbers.start, wanted.stop - numbers.start)
        pose = self.space.pose(Pose(pose.translation, quaternions.continuous(pose.rotation)).take(cut))
        position = self.space.points(frames.position[cut])
        return Hero(agent, wanted, position, frames.heading[cut], frames.active[cut], pose)


def _shifted(run: range, by: int) -> range:
    return range(run.start + by, run.stop + by)


def _batches(spans: dict[int, range]) -> Iterator[tuple[list[int], range]]:
    """Agents who are on stage together and fit in memory, and the frames that cover them all."""
    batch: list[int] = []
    cover = range(0)
    for agent in sorted(spans, key=lambda agent: spans[agent].start):
        own = spans[agent]
        wider = range(cover.start, max(cover.stop, own.stop))
        if batch and (own.start > spans[batch[0]].stop or (len(batch) + 1) * len(wider) > BATCH_AGENT_FRAMES):
            yield batch, cover
            batch = []
        cover = wider if batch else own
        batch.append(agent)
    if batch:
        yield batch, cover


def _column_of(blocks: Sequence[tuple[NDArray, ...]], rows: slice, column: int) -> list[NDArray]:
    """One agent's share of each field, joined over the blocks."""
    return [np.concatenate([part[:, column] for part in parts])[rows] for parts in zip(*blocks, strict=True)]
