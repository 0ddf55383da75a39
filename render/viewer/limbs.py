"""The near crowd: an ellipsoid for each limb, moved as the pose stage has it.

That stage works on an agent's whole track, which takes far longer than a frame. So it runs on a thread of its
own, and a person stays a simple figure until it is done. K counts ellipsoids.
"""

from collections import OrderedDict
from concurrent.futures import Executor, Future
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters import quaternions
from crowdforge.characters.character import ZONES, Actor, Character
from crowdforge.characters.outfits import assembled
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.shot import Shot
from crowdforge.motion.ragdolls import dropping
from crowdforge.render.puppets import GAMMA, Puppet
from crowdforge.render.viewer.shapes import BALL, Batch, yaws
from crowdforge.trace import Frames

# Poses are kept for so many frames at a time, from a little before the one shown.
WINDOW_FRAMES, MARGIN_FRAMES = 720, 72
KEPT_BYTES = 64_000_000
# One job poses at most so many, so that the nearest show soon and memory stays small.
JOB_AGENTS, JOB_AGENT_FRAMES = 24, 16_000


class Posed(NamedTuple):
    window: range  # the frames that were asked for
    indices: range  # F: those of them in which it is on stage
    places: NDArray  # F × K × 7 in half precision: middles and rotations, in character space
    radii: NDArray  # K × 3
    colours: NDArray  # K × 3


class Limbs:
    def __init__(self, shot: Shot, worker: Executor | None, before: "Limbs | None" = None) -> None:
        """With no `worker`, all who are asked for are posed at once. `before` had other edits."""
        self._shot, self._worker, self._job = shot, worker, Future[dict[int, Posed]]()
        self._job.set_result({})
        self._kept, self._failed = OrderedDict[int, Posed](), False
        self._affected = {*shot.posed_anew.tolist(), *shot.copies.tolist()}
        if before:
            before.cancel()
            stale = self._affected | before._affected
            self._kept.update((agent, own) for agent, own in before._kept.items() if agent not in stale)

    @property
    def is_busy(self) -> bool:
        return not self._job.done()

    @property
    def has_news(self) -> bool:
        return (
            self._job.done()
            and not self._job.cancelled()
            and bool(self._job.exception() or self._job.result())
        )

    def cancel(self) -> None:
        self._job.cancel()

    def ready(self, agents: NDArray, next_in_line: NDArray, index: int) -> NDArray:
        """Those of `agents` who are posed in this frame. Work starts on the others, in the order given.

        A job has a high fixed cost, so it is filled up from those who are `next_in_line`.
        """
        if self.has_news:
            job, self._job = self._job, Future()
            self._job.set_result({})
            self._failed = job.exception() is not None  # or it would fail again in every frame
            self._keep(job.result())
        lacking = [] if self.is_busy or self._failed else self._lacking(agents, index)
        if lacking and not self._worker:
            self._keep(self._pose(np.array(lacking), index))
        elif lacking and self._worker:
            lacking += self._lacking(next_in_line, index)
            first, stop = self._shot.presence.take(np.array(lacking))
            room = np.searchsorted(np.cumsum(stop - first), JOB_AGENT_FRAMES).clip(1, JOB_AGENTS)
            self._job = self._worker.submit(self._pose, np.array(lacking[:room]), index)
        posed = [
            agent for agent in agents.tolist() if (own := self._kept.get(agent)) and index in own.indices
        ]
        for agent in posed:
            self._kept.move_to_end(agent)
        return np.sort(np.array(posed, int))

    def batch(self, agents: NDArray, index: int, now: Frames, tint: NDArray | None, tinted: NDArray) -> Batch:
        """Of some who are `ready`."""
        posed = [self._kept[agent] for agent in agents.tolist()]
        owner = np.repeat(agents, [len(each.radii) for each in posed])
        places = np.concatenate([each.places[index - each.indices.start] for each in posed], dtype="f4")
        colours, yaw = np.concatenate([each.colours for each in posed]), yaws(now.heading[owner])
        if tint is not None:
            colours = np.where(tinted[owner, None], tint[owner], colours)
        return Batch(
            BALL,
            now.position[owner] + quaternions.rotate(yaw, places[:, :3]),
            quaternions.multiply(yaw, places[:, 3:]),
            np.concatenate([each.radii for each in posed]),
            colours,
        )

    def _lacking(self, agents: NDArray, index: int) -> list[int]:
        ahead = min(index + MARGIN_FRAMES, self._shot.header.frame_count - 1)
        return [
            agent
            for agent in agents.tolist()
            if not ((own := self._kept.get(agent)) and index in own.window and ahead in own.window)
        ]

    def _keep(self, posed: dict[int, Posed]) -> None:
        for agent, own in posed.items():
            self._kept[agent] = own
            self._kept.move_to_end(agent)
        excess = sum(each.places.nbytes for each in self._kept.values()) - KEPT_BYTES
        while excess > 0:
            excess -= self._kept.popitem(last=False)[1].places.nbytes

    def _pose(self, agents: NDArray, index: int) -> dict[int, Posed]:
        shot, cast, found = self._shot, self._shot.cast, {}
        count, offset = shot.header.frame_count, shot.frames.start - shot.indices.start
        start = max(0, min(index - MARGIN_FRAMES, count - WINDOW_FRAMES))
        window = range(start, min(start + WINDOW_FRAMES, count))
        for track, pose in shot.performance.poses(
            np.sort(agents), range(window.start + offset, window.stop + offset)
        ):
            agent, numbers, _, _ = track
            role, scale = cast.role_of(agent), cast.scale[agent]
            joint, at_rest, radii, zone, own = _ellipsoids(role.actor, dropping.loose_props(cast, agent))
            at, turned = dropping.with_prop_joints(role).skeleton.located(
                shot.performance.with_props(track, pose), joint
            )
            middle = (at + quaternions.rotate(turned, at_rest.translation)) * scale
            places = np.concatenate([middle, quaternions.multiply(turned, at_rest.rotation)], axis=2)
            zones = np.array([np.ones(3), *(cast.colours[each][agent] for each in ZONES)]) ** (1 / GAMMA)
            colours = (own * zones[zone] * 255).round().astype("u1")
            indices = range(numbers.start - offset, numbers.stop - offset)
            found[agent] = Posed(window, indices, places.astype("f2"), (radii * scale).astype("f4"), colours)
        return found


@lru_cache(maxsize=256)
def _ellipsoids(
    actor: Actor, props: tuple[Character, ...]
) -> tuple[NDArray, Pose, NDArray, NDArray, NDArray]:
    """Each one's joint, its place relative to that, its radii, its zone and its own colour."""
    figure = assembled([actor.character, *props])
    blobs = Puppet.of(figure, actor.clips, blank=False).blobs
    skeleton, radii = figure.skeleton, np.linalg.norm(blobs.shapes[..., :3], axis=1)
    axes = blobs.shapes[..., :3] / radii[:, None]
    rotation = Rotation.from_matrix(axes * np.sign(np.linalg.det(axes))[:, None, None]).as_quat()
    at, turned = skeleton.located(skeleton.rest, blobs.joint)
    back = quaternions.inverse(turned)
    at_rest = Pose(quaternions.rotate(back, blobs.shapes[..., 3] - at), quaternions.multiply(back, rotation))
    return blobs.joint, at_rest, radii, blobs.zone, blobs.colours
