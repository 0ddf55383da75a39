"""What every exporter is given: a trace, the part of it that is wanted, and who plays the agents.

Shapes use F for the chosen frames and n for the chosen agents.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Character
from crowdforge.characters.material import Material
from crowdforge.characters.outfits import assembled
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.camera import Camera
from crowdforge.exporters.set_looks import SetLooks, find_looks
from crowdforge.exporters.space import Space
from crowdforge.motion import phones
from crowdforge.motion.cast import Cast
from crowdforge.motion.cueing import Choice
from crowdforge.motion.performance import Block, Direction, Performance, Track
from crowdforge.motion.ragdolls import dropping
from crowdforge.trace import Header, PropFrames, Trace
from crowdforge.trace.edited import EditedTrace
from crowdforge.trace.presence import Presence
from crowdforge.trace.timeline import Timeline

Progress = Callable[[int, int], None]


class Hero(NamedTuple):
    """A baked agent in the export's space. Its skeleton goes under position, heading and `Shot.scale`."""

    agent: int  # index along n
    numbers: range  # its own F frames, as for a `Track`
    position: NDArray  # F × 3
    heading: NDArray  # F
    active: NDArray  # F
    pose: Pose  # F × J, for `Shot.character_of(agent)`


@dataclass(frozen=True, eq=False)
class Shot:
    trace: Trace
    cast: Cast
    space: Space
    indices: range  # F, into the trace's frames
    frames: range  # F, as numbered in the export
    agents: NDArray  # n, indices along the trace's N, rising
    heroes: NDArray  # those who are skinned: indices along n, by rising id
    editable: NDArray  # those of them who have a mesh of their own, and in Blender an armature
    events: bool = True  # whether they are wanted
    camera: Camera | None = None
    direction: Direction = field(default_factory=Direction)
    skins_large: bool = False  # whether the camera chose the heroes, so that all the others are small
    edited: NDArray = field(default_factory=lambda: np.zeros(0, int))  # indices along n, rising
    unedited_cast: Cast | None = None  # where there are edits
    # Those who are among `heroes`, and among `editable`, only because the edits say so.
    promoted: tuple[NDArray, NDArray] = (np.zeros(0, int), np.zeros(0, int))
    clip_files: tuple[Path, ...] = ()  # the clip list, and all that it reads

    @cached_property
    def unedited(self) -> "Shot":
        if not self.unedited_cast:
            return self
        trace, cast, nobody = self.trace.unedited, self.unedited_cast, self.edited[:0]
        heroes, editable = (
            each[~np.isin(each, new)]
            for each, new in zip((self.heroes, self.editable), self.promoted, strict=True)
        )
        plain = replace(
            self, trace=trace, cast=cast, direction=Direction(), edited=nobody, unedited_cast=None
        )
        return replace(plain, heroes=heroes, editable=editable, promoted=(nobody, nobody))

    @cached_property
    def copies(self) -> NDArray:
        """Those whom the edits add: indices along n, which come last."""
        return np.flatnonzero(self.agents >= len(self.header.agents.id) - self.header.copies)

    @cached_property
    def posed_anew(self) -> NDArray:
        """The `edited`, and those whose heads the edits may turn."""
        traits, found = self.header.agents, np.isin(np.arange(len(self.agents)), self.edited)
        changed = list(self.trace.changes) if isinstance(self.trace, EditedTrace) else []
        moved = {*traits.id[changed].tolist(), *(self.header.groups[each] for each in traits.group[changed])}
        following = (gaze for gaze in self.header.gazes if gaze.person in moved or gaze.group in moved)
        for gaze in (*following, *self.direction.gazes):
            found |= np.isin(self.header.groups, gaze.groups)[self.group] | np.isin(self.ids, gaze.ids)
        return np.flatnonzero(found)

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

    def parts_of(self, agent: int) -> tuple[Character, ...]:
        """A hero's: those of the cast, with joints for what it drops, and a phone that it takes out."""
        cast, role = self.cast, self.cast.role_of(agent)
        parts, character = cast.parts_of(agent), role.actor.character
        if self.performance.drops(agent):
            parts = (*cast.outfits[cast.outfit[agent]], *dropping.loose_props(cast, agent))
            character = dropping.with_prop_joints(role)
        if (hand := self.performance.phone_hand[agent]) < 0:
            return parts
        return (*parts, phones.pocketed(character, role.grips[hand].scale))

    @cached_property
    def character_of(self) -> Callable[[int], Character]:
        """An agent's character with what it holds, in the export's space. Those alike get one object."""
        converted = cache(lambda parts: self.space.character(assembled(parts)))
        return lambda agent: converted(self.parts_of(agent))

    @cached_property
    def set_looks(self) -> SetLooks | None:
        return find_looks(self.trace)

    @property
    def materials(self) -> tuple[Material, ...]:
        """The cast's and the set's."""
        return self.cast.materials + (self.set_looks.materials if self.set_looks else ())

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
        for block in self.performance.blocks(choose or (lambda _: everyone), self.frames):
            yield block
            if progress:
                progress(block.numbers.stop - self.frames.start, len(self.frames))

    def tracks(self) -> Iterator[Track]:
        """Everyone's, in the order that they come on. One who is never seen has a single frame."""
        return self.performance.tracks(np.arange(len(self.agents)), self.frames)

    def baked_heroes(self) -> Iterator[Hero]:
        for track, posed in self.performance.poses(self.heroes, self.frames):
            agent, numbers, frames, cues = track
            position, role = self.space.points(frames.position), self.cast.role_of(agent)
            pose = self.performance.with_props(track, posed) if self.performance.drops(agent) else posed
            if (hand := self.performance.phone_hand[agent]) >= 0:
                pose = phones.with_phone(role.skeleton, pose, role.grips[hand], role.phoning(cues))
            yield Hero(agent, numbers, position, frames.heading, frames.active, self.space.pose(pose))

    def prop_frames(self) -> PropFrames:
        return self.trace.prop_frames(self.indices.start, self.indices.stop)

    @cached_property
    def performance(self) -> Performance:
        return Performance(
            self.trace, self.agents, self.cast, self.direction, self.frames.start - self.indices.start
        )
