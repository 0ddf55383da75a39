"""A trace as a cast performs it: cues for everyone, and whole poses for any of them, over any frames.

Frames go by numbers, which are a trace's indices plus a constant. F counts frames, and n the cast's agents.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.ragdoll import PELVIS, ragdoll_of
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.aiming import aims_of
from crowdforge.motion.attention import Attention, Sights
from crowdforge.motion.calls import Call
from crowdforge.motion.cast import Cast
from crowdforge.motion.cueing import Choice, cue_blocks
from crowdforge.motion.cues import Cues
from crowdforge.motion.fighting import Exchanges, exchanges_of
from crowdforge.motion.plays import Plays
from crowdforge.motion.posing import Takes, posed
from crowdforge.motion.ragdolls import dropping
from crowdforge.motion.ragdolls.falls import FALLEN, Down, Falls, placed
from crowdforge.motion.ragdolls.felling import falls_of
from crowdforge.motion.role import Role
from crowdforge.motion.seats import Seats
from crowdforge.motion.travel import afoot
from crowdforge.trace import Frames, Gaze, Trace
from crowdforge.trace.extended import ExtendedTrace

# A trace runs frame by frame. To give it agent by agent, this many agent-frames are gathered, about 100 MB.
BATCH_AGENT_FRAMES = 500_000
# And so many joints are posed at a time, which keeps the arrays in the processor's cache.
POSED_JOINTS = 250_000
# Cues ease in before an entrance and out after an exit, and are at rest this far from either.
TRACK_MARGIN_S = 1.0
# More would mostly wait for Python's lock.
THREADS = 2

Poses = dict[int, Pose]  # by agent


class Direction(NamedTuple):
    """What an artist's edits ask of the performance."""

    calls: tuple[Call, ...] = ()
    gazes: tuple[Gaze, ...] = ()


class Block(NamedTuple):
    """A run of frames of some of the agents."""

    numbers: range
    agents: NDArray  # indices along n, rising
    frames: Frames  # in the trace's space
    cues: Cues

    def part(self, numbers: range, agents: NDArray) -> "Block":
        """Some of its frames and agents. The agents keep the order given."""
        rows = slice(numbers.start - self.numbers.start, numbers.stop - self.numbers.start, numbers.step)
        columns = slice(None) if np.array_equal(agents, self.agents) else np.searchsorted(self.agents, agents)
        frames, cues = ([values[rows, columns] for values in fields] for fields in (self.frames, self.cues))
        return Block(numbers, agents, Frames(*frames), Cues(*cues))

    def track(self, numbers: range, agent: int) -> "Track":
        _, _, frames, cues = self.part(numbers, np.array([agent]))
        return Track(
            agent, numbers, Frames(*(part[:, 0] for part in frames)), Cues(*(part[:, 0] for part in cues))
        )


class Instanced(NamedTuple):
    """F × n agents as a crowd of instances shows them, in the trace's space."""

    entries: NDArray  # for `Performance.table_poses`
    position: NDArray  # × 3
    turn: NDArray  # × 4
    down: Down | None


class Track(NamedTuple):
    """One agent while it is on stage, and for a moment either side. There is no axis n."""

    agent: int  # index along n
    numbers: range
    frames: Frames  # in the trace's space
    cues: Cues


@dataclass(frozen=True, eq=False)
class Performance:
    trace: Trace
    agents: NDArray  # n, indices along the trace's N, rising
    cast: Cast
    direction: Direction
    first_number: int  # of the trace's index 0

    def blocks(self, choose: Choice, numbers: range) -> Iterator[Block]:
        """Of those whom `choose` gives for each run of frames."""
        offset = self._renumbering
        for run, agents, frames, cues in cue_blocks(
            self._extended,
            self.agents,
            self.cast,
            self._plays,
            self._seats,
            lambda run: choose(_shifted(run, offset)),
            _shifted(numbers, -offset),
        ):
            yield Block(_shifted(run, offset), agents, frames, cues)

    def tracks(self, agents: NDArray, numbers: range) -> Iterator[Track]:
        """In the order that they come on. One who is never seen has a single frame."""
        spans = self._spans(agents, numbers)
        for batch, cover in _batches(spans):
            block = self._gathered(batch, cover)
            yield from (block.track(spans[agent], agent) for agent in batch)

    def poses(self, agents: NDArray, numbers: range) -> Iterator[tuple[Track, Pose]]:
        """Each with its F × J poses, in character space. Those on stage together come role by role.

        A stance or a move can outlast any range of frames, so a whole track is posed and then cut.
        """
        everything = _shifted(range(self._extended.header.frame_count), self._renumbering)
        whole, wanted = self._spans(agents, everything), self._spans(agents, numbers)
        spans = {agent: whole[agent] if cut.start in whole[agent] else cut for agent, cut in wanted.items()}
        joints = max(len(role.skeleton.names) for role in self.cast.roles)
        _ = self.falls, self._exchanges  # before there are threads
        for batch, cover in _batches(spans):
            block, size = self._gathered(batch, cover), max(1, POSED_JOINTS // (joints * len(cover)))
            attention = self._attention(block)
            # Each role in a part is posed by itself, at a fixed cost.
            batch.sort(key=self.cast.role.__getitem__)
            parts = [np.array(batch[first : first + size]) for first in range(0, len(batch), size)]
            for poses in _side_by_side(partial(self._posed, block, attention), parts):
                for agent, pose in poses.items():
                    rows = slice(wanted[agent].start - cover.start, wanted[agent].stop - cover.start)
                    yield block.track(wanted[agent], agent), pose.take(rows)

    def instanced(self, block: Block) -> Instanced:
        cast, (_, agents, frames, cues) = self.cast, block
        entries, position = (
            cast.entries(cues, agents),
            frames.position + cast.seat_shifts(cues, agents, frames.heading),
        )
        turn = quaternions.about(quaternions.Z, frames.heading)
        if down := self._down(block):
            pivots = [
                ragdoll_of(role.actor).pivots[PELVIS] if role.skeleton.legs else (0, 0, 0)
                for role in cast.roles
            ]
            own = agents[down.where[1]]
            position[down.where], turn[down.where] = placed(
                np.array(pivots)[cast.role[own]] * cast.scale[own, None], down.now
            )
            entries[down.where] = FALLEN + down.row
        return Instanced(entries, position, turn, down)

    def table_poses(self, role: Role, entries: NDArray) -> Pose:
        """Those of the role's table, and of its ragdolls."""
        if not (fallen := entries >= FALLEN).any():
            return role.table_poses(entries)
        poses = role.table_poses(entries * ~fallen) if not fallen.all() else None
        limp = self.falls.upright(ragdoll_of(role.actor), entries[fallen] - FALLEN)
        if poses:
            poses.translation[fallen], poses.rotation[fallen] = limp
        return poses or limp

    def table_poses_with_props(self, role: Role, entries: NDArray) -> Pose:
        """Likewise, with the joints of `dropping`. A ragdoll's row must be its own agent's."""
        poses, rows = self.table_poses(role, entries), entries - FALLEN
        if not len(own := np.flatnonzero(np.isin(rows, self.falls.dropping_rows))):
            return dropping.in_hands(role, poses)
        now, owner = self.falls.rows.take(rows[own]), self.falls.owner[rows[own]]
        scale = self.cast.scale[np.searchsorted(self.agents, owner), None]
        return dropping.dropped(
            role, poses, own, now, placed(ragdoll_of(role.actor).pivots[PELVIS] * scale, now), scale
        )

    def drops(self, agent: int) -> bool:
        """Whether its props fall from its hands at some time in the trace."""
        return int(self.agents[agent]) in self.falls.droppers

    def with_props(self, track: Track, pose: Pose) -> Pose:
        """Its poses, with the joints of `dropping`."""
        role, frames = self.cast.role_of(track.agent), track.frames
        agent, time = self.agents[[track.agent]], self._times(track.numbers)
        if not self.drops(track.agent) or not (down := self.falls.at(time, agent, frames.position[:, None])):
            return dropping.in_hands(role, pose)
        rows, now, scale = (
            down.where[0][down.drops],
            down.now.take(down.drops),
            self.cast.scale[[track.agent], None],
        )
        stands = Pose(frames.position[rows], quaternions.about(quaternions.Z, frames.heading[rows]))
        pose = dropping.dropped(role, pose, rows, now, stands, scale, down.weight[down.drops])
        return Pose(pose.translation, quaternions.continuous(pose.rotation))

    @cached_property
    def falls(self) -> Falls:
        return falls_of(self.trace, self.cast, self.direction.calls)

    @cached_property
    def phone_hand(self) -> NDArray:
        """n: the hand in which each takes out a phone at some time in the trace, or -1."""
        hands, users = np.full(len(self.agents), -1), np.flatnonzero(self._plays.uses_phone)
        hands[users] = [self.cast.phone_hand(agent) for agent in users.tolist()]
        return hands

    def _times(self, numbers: Sequence[int]) -> NDArray:
        return (np.array(numbers) - self.first_number - self.trace.header.handles) / self.trace.header.fps

    def _down(self, block: Block) -> Down | None:
        return self.falls.at(self._times(block.numbers), self.agents[block.agents], block.frames.position)

    def _attention(self, block: Block) -> Attention:
        raises = [
            any(carry and carry.manner == "raise" for carry in role.carries) for role in self.cast.roles
        ]
        indices, on_phone = (
            _shifted(block.numbers, -self._renumbering),
            np.array(raises)[self.cast.role[block.agents]],
        )
        return self._sights.attention(self.agents[block.agents], indices, block.frames, on_phone)

    def _posed(self, block: Block, attention: Attention, agents: NDArray) -> Poses:
        header, found = self._extended.header, Poses()
        for role, who in self.cast.by_role(agents):
            _, own, frames, cues = part = block.part(block.numbers, np.sort(agents[who]))
            start = self._times(block.numbers[:1])[0]
            aims = aims_of(self._exchanges, self.agents[own], self.cast, own, start, header.fps)
            clock = header.agents.first_frame[self.agents[own]] - header.start_frame + self._renumbering
            looks = Attention(*(part[:, np.searchsorted(block.agents, own)] for part in attention))
            takes = Takes(
                frames,
                cues,
                self.cast.scale[own],
                clock - block.numbers.start,
                looks,
                afoot(header, frames),
                aims,
                self._down(part),
            )
            translation, rotation = posed(role, takes, self._seats.treads, header.fps)
            pose = Pose(translation, quaternions.continuous(rotation))
            found |= {agent: pose.take((slice(None), k)) for k, agent in enumerate(own.tolist())}
        return {agent: found[agent] for agent in agents.tolist()}

    @cached_property
    def _exchanges(self) -> Exchanges:
        return exchanges_of(self.trace)

    @cached_property
    def _seats(self) -> Seats:
        return Seats(self.trace.header)

    @cached_property
    def _extended(self) -> Trace:
        return ExtendedTrace(self.trace)

    @cached_property
    def _plays(self) -> Plays:
        return Plays(self.trace, self.agents, self.cast, self.direction.calls)

    @cached_property
    def _sights(self) -> Sights:
        gazes = (*self.trace.header.gazes, *self.direction.gazes)
        return Sights(self._extended, ExtendedTrace(self.trace.unedited), gazes)

    @property
    def _renumbering(self) -> int:
        """From an index of the extended trace to a number."""
        return self.first_number - self.trace.header.trimmed.before

    def _spans(self, agents: NDArray, numbers: range) -> dict[int, range]:
        """The part of these frames that is in each one's `Track`."""
        margin = math.ceil(TRACK_MARGIN_S * self.trace.header.fps)
        presence = self._extended.presence.take(self.agents[agents]).widened(margin)
        first, stop = np.add(presence.within(_shifted(numbers, -self._renumbering)), self._renumbering)
        return dict(zip(agents.tolist(), map(range, first, stop), strict=True))

    def _gathered(self, batch: Sequence[int], cover: range) -> Block:
        agents = np.sort(batch)
        _, _, frames, cues = zip(*self.blocks(lambda _: agents, cover), strict=True)
        frames, cues = (map(np.concatenate, zip(*blocks, strict=True)) for blocks in (frames, cues))
        return Block(cover, agents, Frames(*frames), Cues(*cues))


def _side_by_side(pose: Callable[[NDArray], Poses], parts: Sequence[NDArray]) -> Iterator[Poses]:
    """In order, and only a few ahead of whoever takes them."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[Poses]] = deque()
        for part in parts:
            pending.append(pool.submit(pose, part))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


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
