"""What every exporter is given: a trace, the part of it that is wanted, and who plays the agents.

Shapes use F for the chosen frames and n for the chosen agents.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.camera import Camera
from crowdforge.exporters.space import Space
from crowdforge.motion import quaternions
from crowdforge.motion.action import perform
from crowdforge.motion.cast import Cast
from crowdforge.motion.character import Character
from crowdforge.motion.cues import Cues, cue_blocks
from crowdforge.motion.footlock import lock_feet
from crowdforge.motion.plays import Call, Plays
from crowdforge.motion.skeleton import Pose
from crowdforge.motion.treads import Treads
from crowdforge.trace import Frames, Header, PropFrames, Trace
from crowdforge.trace.extended import ExtendedTrace
from crowdforge.trace.timeline import Timeline

Progress = Callable[[int, int], None]

# Heroes' cues are gathered for this many agent-frames at a time, about 100 MB.
HERO_BATCH_AGENT_FRAMES = 1_000_000


class Block(NamedTuple):
    """A run of frames of the chosen agents."""

    numbers: range  # as numbered in the export
    frames: Frames  # in the trace's space
    cues: Cues


class Hero(NamedTuple):
    """A baked agent in the export's space. Its skeleton goes under position, heading and `Shot.scale`."""

    agent: int  # index along n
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

    def blocks(self, progress: Progress | None = None) -> Iterator[Block]:
        renumber = self.frames.start - self.indices.start
        for run, frames, cues in self.cue_blocks(np.arange(len(self.agents)), self.indices):
            yield Block(range(run.start + renumber, run.stop + renumber), frames, cues)
            if progress:
                progress(run.stop - self.indices.start, len(self.indices))

    def cue_blocks(self, chosen: NDArray, indices: range) -> Iterator[tuple[range, Frames, Cues]]:
        """Runs of the trace's frames, for these indices along n."""
        before = self.header.trimmed.before
        extended = range(indices.start + before, indices.stop + before)
        for run, frames, cues in cue_blocks(
            self._extended, self.agents, self.cast, self._plays, chosen, extended
        ):
            yield range(run.start - before, run.stop - before), frames, cues

    def baked_heroes(self) -> Iterator[Hero]:
        """A stance can outlast any range of frames, so feet are locked over the whole trace and then cut."""
        everything = range(-self.header.trimmed.before, self.header.frame_count + self.header.trimmed.after)
        batch_size = max(1, HERO_BATCH_AGENT_FRAMES // len(everything))
        for first in range(0, len(self.heroes), batch_size):
            batch = self.heroes[first : first + batch_size]
            _, frames, cues = zip(*self.cue_blocks(batch, everything), strict=True)
            for column, agent in enumerate(batch):
                yield self._bake(
                    int(agent), Frames(*column_of(frames, column)), Cues(*column_of(cues, column))
                )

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

    def _bake(self, agent: int, frames: Frames, cues: Cues) -> Hero:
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
        before = self.header.trimmed.before
        cut = slice(self.indices.start + before, self.indices.stop + before)
        pose = self.space.pose(Pose(pose.translation, quaternions.continuous(pose.rotation)).take(cut))
        position = self.space.points(frames.position[cut])
        return Hero(agent, position, frames.heading[cut], frames.active[cut], pose)


def column_of(blocks: Sequence[tuple[NDArray, ...]], column: int) -> list[NDArray]:
    """One agent's share of each field, joined over the blocks."""
    return [np.concatenate([part[:, column] for part in parts]) for parts in zip(*blocks, strict=True)]
