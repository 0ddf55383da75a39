"""Agents who are neither people nor heroes show their model as one rigid piece, in place of a locator."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters.keying import posed
from crowdforge.exporters.maya.ascii import MayaFile
from crowdforge.exporters.maya.heroes import euler_angles, submeshes
from crowdforge.exporters.maya.meshes import set_sides, write_mesh
from crowdforge.exporters.maya.paths import ANGLE_PLACES, LENGTH_PLACES
from crowdforge.exporters.maya.shaders import Shaders, shade
from crowdforge.exporters.shot import Shot
from crowdforge.motion.acting import with_body, with_upper
from crowdforge.motion.performance import Track


class ModelWriter:
    """Each model's meshes are written once, hidden, and feed a bare mesh under each of its agents."""

    def __init__(self, file: MayaFile, shot: Shot, root: str, shaders: Shaders) -> None:
        self._file, self._shot, self._root, self._shaders = file, shot, root, shaders
        self._sources: dict[int, dict[int, str]] = {}  # by role and material

    def write(self, track: Track, agent: str) -> None:
        file, role = self._file, int(self._shot.cast.role[track.agent])
        sources = self._sources.get(role) or self._sources.setdefault(role, self._write_sources(role))
        node = file.node("transform", f"{agent}_model", agent)
        if track.cues.acting.weight.any():
            self._key(node, track)
        for index, source in sources.items():
            material = self._shot.characters[role].materials[index]
            shape = file.node("mesh", f"{agent}_{material.name}Shape", node)
            set_sides(file, material.double_sided)
            file.connect(f"{source}.o", f"{shape}.i")
            shade(file, shape, self._shaders.of(material, track.agent, agent))

    def _write_sources(self, role: int) -> dict[int, str]:
        file, character = self._file, self._shot.characters[role]
        holder, sources = file.node("transform", f"model_{self._shot.cast.roles[role].name}", self._root), {}
        for submesh in submeshes(character):
            name = f"{holder}_{character.materials[submesh.material].name}Shape"
            sources[submesh.material] = write_mesh(
                file,
                name,
                holder,
                submesh.vertices,
                submesh.faces,
                corner_uvs=submesh.corner_uvs,
                smooth=True,
            )
            file.set("io", True)
        return sources

    def _key(self, node: str, track: Track) -> None:
        """Follow the root joint, which is at the model's origin, through its actions."""
        file, shot = self._file, self._shot
        actor = shot.cast.role_of(track.agent).actor
        skeleton = actor.character.skeleton
        rest = posed(skeleton, len(track.numbers), {}, {})
        pose = with_body(skeleton, actor.actions, rest, track.cues.body, None)
        pose = with_upper(skeleton, actor.actions, pose, track.cues.upper, None)
        at, turned = (part[:, 0] for part in shot.space.pose(pose))
        order, angles = euler_angles(Rotation.from_quat(turned))
        file.set("ro", order)
        channels: list[tuple[str, str, NDArray, int]] = [
            ("t", "L", at, LENGTH_PLACES),
            ("r", "A", angles, ANGLE_PLACES),
        ]
        for channel, kind, values, places in channels:
            for axis in np.flatnonzero(values.round(places).any(axis=0)):
                file.animate(
                    kind, f"{node}.{channel}{'xyz'[axis]}", track.numbers, values[:, axis], places=places
                )
