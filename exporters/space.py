"""From the trace's space (Z up, metres, about its origin) to an export's axes, units and place."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.character import Character
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.trace import Header

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01}
UP_AXES = {"y": quaternions.Y, "z": quaternions.Z}
# Single precision has steps of 0.1 mm here, and of 0.5 m at survey coordinates.
FAR_M = 1000.0


@dataclass(frozen=True, eq=False)
class Space:
    """A place in the export is `offset + points(position)`.

    `offset` is zero unless the set lies far out. Then it belongs on the root transform, in double precision.
    With either axis up, a character at heading 0 faces +X and a heading turns it about the up axis.
    """

    up: str  # "y" or "z"
    metres_per_unit: float  # what the file declares
    units_per_metre: float  # what lengths are multiplied by; it also undoes the scene's `set.scale`
    shift: NDArray  # 3, the trace's origin where that is near
    offset: NDArray  # 3, the trace's origin where that is far

    @classmethod
    def of(
        cls, header: Header, *, up: str | None = None, units: str | None = None, recentre: bool = False
    ) -> "Space":
        """By default the set file's own space. `units` gives true size; `recentre` drops the origin."""
        if up is not None and up not in UP_AXES:
            raise CrowdforgeError(f'"{up}" is not an up axis. {suggest(up, UP_AXES)}')
        if units is not None and units not in METRES_PER_UNIT:
            raise CrowdforgeError(f'"{units}" is not a unit of export. {suggest(units, METRES_PER_UNIT)}')
        unit = METRES_PER_UNIT[units] if units else header.set.metres_per_unit
        scale = 1.0 if units else header.set.scale
        space = cls(up or header.set.up, unit, 1 / (unit * scale), np.zeros(3), np.zeros(3))
        if recentre:
            return space
        origin = space.vectors(np.array(header.origin))
        return (
            replace(space, offset=origin)
            if np.abs(header.origin).max() > FAR_M
            else replace(space, shift=origin)
        )

    @property
    def up_axis(self) -> NDArray:
        return UP_AXES[self.up]

    @property
    def tilt_axis(self) -> tuple[str, int]:
        """The axis that a tilt turns about, and the sign of its angle."""
        return ("z", 1) if self.up == "y" else ("y", -1)

    def directions(self, directions: NDArray) -> NDArray:
        return directions[..., [0, 2, 1]] * [1, 1, -1] if self.up == "y" else directions

    def vectors(self, vectors: NDArray) -> NDArray:
        return self.directions(np.asarray(vectors, float)) * self.units_per_metre

    def points(self, positions: NDArray) -> NDArray:
        return self.vectors(positions) + self.shift

    def orientations(self, heading: NDArray, tilt: NDArray | None = None) -> NDArray:
        """… × 4, as x, y, z, w. A tilt raises +X, as for a streak that points upward."""
        turn = quaternions.about(self.up_axis, heading)
        if tilt is None or not tilt.any():
            return turn
        return quaternions.multiply(turn, quaternions.about(self.directions(-quaternions.Y), tilt))

    def turns(self, rotation: NDArray) -> NDArray:
        return np.concatenate([self.directions(rotation[..., :3]), rotation[..., 3:]], axis=-1)

    def pose(self, pose: Pose) -> Pose:
        """A pose for the skeleton of `character(...)`."""
        return Pose(self.vectors(pose.translation), self.turns(pose.rotation))

    def skeleton(self, skeleton: Skeleton) -> Skeleton:
        return replace(skeleton, rest=self.pose(skeleton.rest))

    def character(self, character: Character) -> Character:
        meshes = tuple(
            replace(
                mesh,
                vertices=self.vectors(mesh.vertices),
                normals=None if mesh.normals is None else self.directions(mesh.normals),
            )
            for mesh in character.meshes
        )
        height = character.height * self.units_per_metre
        return Character(self.skeleton(character.skeleton), meshes, character.materials, height)
