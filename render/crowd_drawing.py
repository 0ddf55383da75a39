"""Draw a shot's agents as their characters, the nearest in full."""

from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import ZONES
from crowdforge.characters.outfits import assembled
from crowdforge.characters.quaternions import Z, about, matrix
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.shot import Shot
from crowdforge.motion import phones
from crowdforge.motion.performance import Block, Performance
from crowdforge.motion.ragdolls import dropping
from crowdforge.motion.role import Role
from crowdforge.render import kernels
from crowdforge.render.puppets import GAMMA, Puppet, painted, together
from crowdforge.render.raster import Copies, Raster, single
from crowdforge.trace import Frames

# By a figure's size in the picture. Between the first two, the largest get meshes while triangles last.
LEAST_MESH_PX, ALWAYS_MESH_PX, LEAST_DETAIL_PX = 24, 300, 36
TRIANGLES, HURRIED_TRIANGLES = 8_000_000, 130_000  # about a second's worth, and 15 ms
CROWDED_PX = 0.016  # in a hurry, each agent in frame raises the least size for a mesh by this
# In sizes from the feet: one who lies down, or raises a spear, still counts as in frame.
REACH = 1.6
KEPT_MODELS = 256  # outfits whose parts stay joined from frame to frame


class Repertoire:
    """A role's poses as `Raster` takes them: those of its table that have been needed, and then the exact."""

    def __init__(self, performance: Performance, role: Role) -> None:
        self._performance, self._role, self._rows = performance, role, dict[int, int]()
        self._skeleton = skeleton = dropping.with_prop_joints(role).skeleton
        self._from_rest = np.linalg.inv(skeleton.world(skeleton.rest).matrices())
        self.poses = self._snapped = np.empty((0, len(self._from_rest), 3, 4), "f4")

    def rows(self, entries: NDArray) -> NDArray:
        """It forgets the exact poses."""
        distinct, which = np.unique(entries, return_inverse=True)
        rows = np.array([self._rows.setdefault(entry, len(self._rows)) for entry in distinct.tolist()], int)
        if len(fresh := distinct[rows >= len(self._snapped)]):
            self._snapped = np.concatenate(
                [self._snapped, self._moves(self._performance.table_poses_with_props(self._role, fresh))],
                dtype="f4",
            )
        self.poses = self._snapped
        return rows[which].reshape(entries.shape)

    def exact_rows(self, poses: Pose) -> NDArray:
        self.poses = np.concatenate([self.poses, moves := self._moves(poses)], dtype="f4")
        return np.arange(len(self.poses) - len(moves), len(self.poses))

    def _moves(self, poses: Pose) -> NDArray:
        return self._skeleton.world(poses).matrices()[..., :3, :] @ self._from_rest


class CrowdDrawing:
    def __init__(self, shot: Shot, *, tinted: bool, hurried: bool) -> None:
        """In a hurry, fewer figures get meshes, and only the fronts of faces that have one side."""
        self._cast = cast = shot.cast
        self._hurried = hurried
        self._triangles = HURRIED_TRIANGLES if hurried else TRIANGLES
        one_sided = not any(material.double_sided for material in cast.materials)
        self._sides = kernels.FRONTS if hurried and one_sided else kernels.BOTH_SIDES
        looks = np.column_stack([cast.role, cast.held])
        _, firsts, puppet = np.unique(looks, axis=0, return_index=True, return_inverse=True)
        # Too far off for a mesh, everyone has the shape of their role's usual outfit.
        self._puppets = [
            Puppet.of(
                assembled([actor.character, *dropping.loose_props(cast, agent)]), actor.clips, blank=tinted
            )
            for agent in firsts
            for actor in [cast.role_of(agent).actor]
        ]
        self._puppet, self._roles = puppet.ravel(), cast.role[firsts]
        self._look = cast.outfit * len(firsts) + self._puppet
        self._phone_hand = shot.performance.phone_hand
        paint = cache(partial(painted, blank=tinted))
        self._model = lru_cache(KEPT_MODELS)(lambda parts: together(list(map(paint, parts))))
        faces = [sum(len(mesh.faces) for mesh in part.meshes) for part in cast.parts]
        in_hand = [sum(len(mesh.faces) for mesh in prop.model.meshes) for prop in cast.props]
        self._faces = np.array([*faces, 0])[cast.worn].sum(axis=1) + np.array([*in_hand, 0])[cast.held].sum(
            axis=1
        )
        sizes = [
            max(role.actor.character.height, 2 * (role.actor.character.radius or 0)) for role in cast.roles
        ]
        self._size = np.array(sizes)[cast.role] * cast.scale
        zones = [np.ones((len(looks), 3)), *(cast.colours[zone] for zone in ZONES)]
        self._colours = (np.stack(zones, axis=1) ** (1 / GAMMA)).astype("f4")
        self._repertoires = [Repertoire(shot.performance, role) for role in cast.roles]
        self._posed, self._pose = np.zeros(0, int), np.zeros((0, 0), int)
        self._placed, self._phoning = Pose(np.zeros((0, 0, 3)), np.zeros((0, 0, 4))), np.zeros((0, 0), bool)
        self._exact: dict[int, tuple[range, Pose]] = {}

    def pose_exactly(self, shot: Shot, agents: NDArray) -> None:
        """These are drawn as the pose stage has them, in the shot's frames. The rest keep to the tables."""
        poses = shot.performance.poses(agents, shot.frames)
        self._exact = {
            track.agent: (track.numbers, Pose(*single(*shot.performance.with_props(track, pose))))
            for track, pose in poses
        }

    def rehearse(self, shot: Shot, block: Block) -> None:
        """Pose its agents for all of its frames. That has a fixed cost, which is too high for one frame."""
        numbers, agents, frames, cues = np.array(block.numbers), *block[1:]
        self._posed, (self._pose, position, turn, _) = agents, shot.performance.instanced(block)
        self._phoning = (self._cast.phoning(cues, agents) > phones.TAKEN_OUT[1]) & (
            self._phone_hand[agents] >= 0
        )
        is_exact = np.isin(agents, list(self._exact))
        position[:, is_exact], turn[:, is_exact] = (
            frames.position[:, is_exact],
            about(Z, frames.heading[:, is_exact]),
        )
        self._placed = Pose(position, turn)
        for number, repertoire in enumerate(self._repertoires):
            who = self._cast.role[agents] == number
            self._pose[:, who] = repertoire.rows(self._pose[:, who])
            places, poses = [], []
            for column in np.flatnonzero(who & is_exact):
                span, pose = self._exact[agents[column]]
                own = np.flatnonzero((numbers >= span.start) & (numbers < span.stop))
                places.append(own * len(agents) + column)
                poses.append(pose.take(numbers[own] - span.start))
            if places:
                exact = Pose(*map(np.concatenate, zip(*poses, strict=True)))
                self._pose.flat[np.concatenate(places)] = repertoire.exact_rows(exact)

    def draw(
        self, raster: Raster, row: int, now: Frames, tint: NDArray | None, *, names: bool = False
    ) -> None:
        """One frame of the run that was rehearsed. `tint` is n × 3.

        With `names`, the pixels that show of each agent take its index along n for a colour.
        """
        size_px = self._size * raster.focal / raster.depth(now.position)
        agents = np.flatnonzero(now.active & raster.sees(now.position, REACH * self._size))
        agents = agents[np.argsort(-size_px[agents], kind="stable")]
        size_px = size_px[agents]
        least = LEAST_MESH_PX + self._hurried * len(agents) * CROWDED_PX
        affordable = (self._faces[agents].cumsum() <= self._triangles) & (size_px >= least)
        meshed, detailed = affordable | (size_px >= ALWAYS_MESH_PX), size_px >= LEAST_DETAIL_PX
        columns = np.searchsorted(self._posed, agents)
        copies = Copies(
            self._placed.translation[row, columns].astype(now.position.dtype),
            matrix(self._placed.rotation[row, columns]),
            np.repeat(self._cast.scale[agents, None], 3, axis=1),
            self._colours[agents] if tint is None else np.repeat(tint[agents, None], 1 + len(ZONES), axis=1),
            kernels.NAME + agents if names else np.full(len(agents), kernels.AGENT),
            self._pose[row, columns],
        )
        looks = np.where(meshed, self._look[agents], -1)
        for look in np.unique(looks[meshed]):
            first = agents[(rows := np.flatnonzero(looks == look))[0]]
            poses = self._repertoires[self._cast.role[first]].poses
            parts = (*self._cast.outfits[self._cast.outfit[first]], *dropping.loose_props(self._cast, first))
            raster.draw(self._model(parts), copies.take(rows), poses, self._sides)
        hands = np.where(
            meshed & self._phoning[row, columns], 2 * self._cast.role[agents] + self._phone_hand[agents], -1
        )
        for hand in np.unique(hands[hands >= 0]).tolist():
            phone = self._model((phones.in_hand(self._cast.roles[hand // 2], hand % 2),))
            raster.draw(phone, copies.take(hands == hand), self._repertoires[hand // 2].poses, self._sides)
        for number, puppet in enumerate(self._puppets):
            own, poses = self._puppet[agents] == number, self._repertoires[self._roles[number]].poses
            raster.splat(puppet.blobs, copies.take(own & ~meshed & detailed), poses)
            raster.splat(puppet.few_blobs, copies.take(own & ~meshed & ~detailed), poses)
            raster.splat(puppet.few_blobs, copies.take(own & detailed & (not names)), poses, shadows=True)
