"""What the instanced agents hold. Props have an instancer of their own, so that bodies still share poses."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.characters import quaternions
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import Types, attribute, define, extent, primvar, relate, sample
from crowdforge.exporters.usd.looks import Looks, colour_primvars, shape
from crowdforge.exporters.usd.slots import Slots
from crowdforge.motion.cast import HANDS
from crowdforge.motion.performance import Block


class Held:
    """An instance for each hand of a slot that is ever full. While it is empty, the instance is hidden."""

    def __init__(self, root: Sdf.PrimSpec, looks: Looks, shot: Shot, slots: Slots) -> None:
        cast, self._shot = shot.cast, shot
        self._slots, self._hands = np.nonzero((cast.held[slots.occupants] >= 0).any(axis=0))
        self._last = np.tile(quaternions.IDENTITY, (1, len(self._slots), 1))
        holders = slots.take(self._slots)
        agents = holders.occupants

        prim = define(root, "Held", "PointInstancer")
        shapes, models = define(prim, "Shapes", "Scope"), [shot.space.character(p.model) for p in cast.props]
        for name, model in zip(
            identifiers(f"{HANDS[p.hand]}_{p.name}" for p in cast.props), models, strict=True
        ):
            prototype, mesh = define(shapes, name, "Mesh"), model.merged()
            looks.dress(prototype, model, mesh)
            shape(prototype, mesh.vertices, mesh.normals)
        relate(prim, "prototypes", *(prototype.path for prototype in shapes.nameChildren))
        grips = np.array([role.grips[0].scale if role.grips else 0.0 for role in cast.roles])
        scale = shot.scale[agents] * grips[cast.role[agents]]
        self._reach = scale.max() * max(np.linalg.norm(m.merged().vertices, axis=1).max() for m in models)
        holders.write(attribute(prim, "ids", Types.Int64Array), self._ids(agents))
        holders.write(attribute(prim, "protoIndices", Types.IntArray), cast.held[agents, self._hands].clip(0))
        holders.write(attribute(prim, "scales", Types.Float3Array), np.repeat(scale[..., None], 3, axis=-1))
        holders.write(primvar(prim, "agent", Types.IntArray, "vertex"), shot.ids[agents])
        primvar(prim, "slot", Types.IntArray, "vertex", self._slots)
        for spec, colours in colour_primvars(prim, shot.colours, "vertex"):
            holders.write(spec, colours[agents])
        self._positions = attribute(prim, "positions", Types.Point3fArray)
        self._orientations = attribute(prim, "orientations", Types.QuathArray)
        self._hidden = attribute(prim, "invisibleIds", Types.Int64Array)
        self._extent = attribute(prim, "extent", Types.Float3Array)

    def add(self, block: Block, entries: NDArray) -> None:
        """`entries` are the poses of all the instanced agents, each in its role's table."""
        shot, slots, agents = self._shot, self._slots, block.agents[self._slots]
        full, size = shot.cast.held[agents, self._hands] >= 0, (len(block.numbers), len(slots))
        grip = Pose(np.zeros((*size, 3)), np.tile(quaternions.IDENTITY, (*size, 1)))
        in_hand = shot.cast.in_hand(agents[full], self._hands[full], entries[:, slots[full]])
        grip.translation[:, full], grip.rotation[:, full] = shot.space.pose(in_hand)
        facing = shot.space.orientations(block.frames.heading[:, slots])
        placed = Pose(
            shot.space.points(block.frames.position[:, slots])
            + quaternions.rotate(facing, grip.translation * shot.scale[agents, None]),
            quaternions.continuous(np.vstack([self._last, quaternions.multiply(facing, grip.rotation)]))[1:],
        )
        self._last = placed.rotation[-1:]
        sample(self._positions, block.numbers, placed.translation)
        sample(self._orientations, block.numbers, placed.rotation)
        sample(self._extent, block.numbers, extent(placed.translation, self._reach))
        halfway = [number - 0.5 for number in block.numbers]
        ids = self._ids(agents)
        sample(self._hidden, halfway, (ids[~shown] for shown in block.frames.active[:, slots] & full))

    def _ids(self, agents: NDArray) -> NDArray:
        return 2 * self._shot.ids[agents].astype(np.int64) + self._hands
