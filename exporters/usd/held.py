"""What the instanced agents hold. Props have an instancer of their own, so that bodies still share poses."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Block, Shot
from crowdforge.exporters.usd.layer import Types, attribute, define, extent, primvar, relate, sample
from crowdforge.exporters.usd.looks import Looks, shape, write_colours
from crowdforge.motion import quaternions
from crowdforge.motion.cast import HANDS
from crowdforge.motion.skeleton import Pose


class Held:
    """An instance for each full hand of `agents`, which are indices along n."""

    def __init__(self, root: Sdf.PrimSpec, looks: Looks, shot: Shot, agents: NDArray) -> None:
        cast, self._shot = shot.cast, shot
        self._columns, self._hands = np.nonzero(cast.held[agents] >= 0)
        self._agents = agents = agents[self._columns]
        self._ids = 2 * shot.ids[agents].astype(np.int64) + self._hands
        self._last = np.tile(quaternions.IDENTITY, (1, len(agents), 1))

        prim = define(root, "Held", "PointInstancer")
        shapes, models = define(prim, "Shapes", "Scope"), [shot.space.character(p.model) for p in cast.props]
        for name, model in zip(
            identifiers(f"{HANDS[p.hand]}_{p.name}" for p in cast.props), models, strict=True
        ):
            prototype, mesh = define(shapes, name, "Mesh"), model.merged()
            looks.dress(prototype, model, mesh)
            shape(prototype, mesh.vertices, mesh.normals)
        relate(prim, "prototypes", *(prototype.path for prototype in shapes.nameChildren))
        scale = shot.scale[agents] * [cast.role_of(agent).grips[0].scale for agent in agents]
        self._reach = scale.max() * max(np.linalg.norm(m.merged().vertices, axis=1).max() for m in models)
        attribute(prim, "ids", Types.Int64Array, self._ids)
        attribute(prim, "protoIndices", Types.IntArray, cast.held[agents, self._hands])
        attribute(prim, "scales", Types.Float3Array, np.repeat(scale[:, None], 3, axis=1))
        primvar(prim, "agent", Types.IntArray, "vertex", shot.ids[agents])
        write_colours(prim, shot.colours, agents, "vertex")
        self._positions = attribute(prim, "positions", Types.Point3fArray)
        self._orientations = attribute(prim, "orientations", Types.QuathArray)
        self._hidden = attribute(prim, "invisibleIds", Types.Int64Array)
        self._extent = attribute(prim, "extent", Types.Float3Array)

    def add(self, block: Block, entries: NDArray) -> None:
        """`entries` are the poses of all the instanced agents, each in its role's table."""
        shot, agents = self._shot, self._agents
        grip = shot.space.pose(shot.cast.in_hand(agents, self._hands, entries[:, self._columns]))
        facing = shot.space.orientations(block.frames.heading[:, agents])
        placed = Pose(
            shot.space.points(block.frames.position[:, agents])
            + quaternions.rotate(facing, grip.translation * shot.scale[agents, None]),
            quaternions.continuous(np.vstack([self._last, quaternions.multiply(facing, grip.rotation)]))[1:],
        )
        self._last = placed.rotation[-1:]
        sample(self._positions, block.numbers, placed.translation)
        sample(self._orientations, block.numbers, placed.rotation)
        sample(self._extent, block.numbers, extent(placed.translation, self._reach))
        halfway = [number - 0.5 for number in block.numbers]
        sample(self._hidden, halfway, (self._ids[~active] for active in block.frames.active[:, agents]))
