"""What instanced agents hold, and the rigid things that they wear.

These have instancers of their own, so that bodies still share poses. K counts an agent's places for them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.characters import quaternions
from crowdforge.characters.character import Character
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.detail import Level, lightened
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.instancer import Instances
from crowdforge.exporters.usd.layer import Types, attribute, define, extent, primvar, relate, sample
from crowdforge.exporters.usd.looks import Looks, colour_primvars, shape
from crowdforge.exporters.usd.slots import Slots
from crowdforge.motion import phones
from crowdforge.motion.cast import HANDS
from crowdforge.motion.performance import Block, Instanced
from crowdforge.motion.stand_ins import joint_of

# Instances times frames. More would only add to the peak of memory.
PLACED_AT_ONCE = 50_000


class Thing(NamedTuple):
    name: str
    model: Character
    pivot: NDArray  # 3, in the model: what lies at the instance's position


class Fixing(NamedTuple):
    """A thing on one kind of body."""

    thing: int
    joint: int
    offset: Pose  # from that joint: 3 and 4
    scale: float


class Attachments(NamedTuple):
    things: list[Thing]
    fixings: list[Fixing]
    fixing: NDArray  # n × K, index into `fixings`, or -1
    only_phoning: bool = False  # whether they show only during the action `phone`
    in_hands: bool = False  # whether the places are the hands, from which they can be dropped


def held(shot: Shot, agents: NDArray) -> Attachments:
    cast, fixing = shot.cast, np.full(shot.cast.held.shape, -1)
    props: dict[int, int] = {}
    fixings: dict[tuple[int, int], int] = {}
    for row, hand in np.argwhere(cast.held[agents] >= 0):
        key = cast.role[agents[row]], cast.held[agents[row], hand]
        props.setdefault(key[1], len(props))
        fixing[agents[row], hand] = fixings.setdefault(key, len(fixings))
    return Attachments(
        [Thing(f"{HANDS[p.hand]}_{p.name}", p.model, np.zeros(3)) for p in (cast.props[n] for n in props)],
        [Fixing(props[prop], *cast.roles[role].grips[cast.props[prop].hand]) for role, prop in fixings],
        fixing,
        in_hands=True,
    )


def phones_of(shot: Shot, agents: NDArray) -> Attachments:
    cast, hand, fixing = shot.cast, shot.performance.phone_hand, np.full((len(shot.agents), 1), -1)
    users = agents[hand[agents] >= 0]
    kinds, fixing[users, 0] = np.unique(2 * cast.role[users] + hand[users], return_inverse=True)
    fixings = [Fixing(0, *cast.roles[kind // 2].grips[kind % 2]) for kind in kinds]
    return Attachments([Thing("phone", phones.model(), np.zeros(3))][: len(users)], fixings, fixing, True)


def worn(shot: Shot, agents: NDArray, level: Level) -> Attachments:
    own = [level.accessories[agent] for agent in agents.tolist()]
    fixing = np.full((len(shot.agents), max(map(len, own), default=0)), -1)
    parts: dict[Character, int] = {}
    for agent, accessories in zip(agents, own, strict=True):
        fixing[agent, : len(accessories)] = [parts.setdefault(part, len(parts)) for part in accessories]
    things, fixings = [], []
    for part, number in parts.items():
        joint = joint_of(part) or 0
        at, turned = part.skeleton.located(part.skeleton.rest, joint)
        things.append(Thing(part.meshes[0].name, lightened(part, level.most_vertices), at))
        fixings.append(Fixing(number, joint, Pose(np.zeros(3), quaternions.inverse(turned)), 1.0))
    return Attachments(things, fixings, fixing)


class Attached:
    """An instance for each of a slot's places that is ever full. While it is empty, that is hidden."""

    def __init__(self, prim: Sdf.PrimSpec, looks: Looks, shot: Shot, slots: Slots, what: Attachments) -> None:
        self._shot, self._fixing, self._only_phoning = shot, what.fixing, what.only_phoning
        self._in_hands = what.in_hands
        self._slots, self._places = np.nonzero((what.fixing[slots.occupants] >= 0).any(axis=0))
        self._last = np.tile(quaternions.IDENTITY, (1, len(self._slots), 1))
        things, joints, offsets, sizes = zip(*what.fixings, strict=True)
        self._joint = np.array(joints)
        self._offset = shot.space.pose(Pose(*map(np.array, zip(*offsets, strict=True))))

        shapes, reach = define(prim, "Shapes", "Scope"), 0.0
        for name, each in zip(identifiers(each.name for each in what.things), what.things, strict=True):
            prototype, mesh = define(shapes, name, "Mesh"), shot.space.character(each.model).merged()
            looks.dress(prototype, each.model, mesh)
            shape(prototype, vertices := mesh.vertices - shot.space.vectors(each.pivot), mesh.normals)
            reach = max(reach, np.linalg.norm(vertices, axis=1).max())
        relate(prim, "prototypes", *(prototype.path for prototype in shapes.nameChildren))

        holders = slots.take(self._slots)
        agents = holders.occupants
        fixing = what.fixing[agents, self._places]
        scale = shot.scale[agents] * np.array(sizes)[fixing]
        self._reach = scale.max() * reach
        holders.write(attribute(prim, "ids", Types.Int64Array), self._ids(agents))
        holders.write(attribute(prim, "protoIndices", Types.IntArray), np.array(things)[fixing])
        holders.write(attribute(prim, "scales", Types.Float3Array), np.repeat(scale[..., None], 3, axis=-1))
        holders.write(primvar(prim, "agent", Types.IntArray, "vertex"), shot.ids[agents])
        primvar(prim, "slot", Types.IntArray, "vertex", self._slots)
        for spec, colours in colour_primvars(prim, shot.colours, "vertex"):
            holders.write(spec, colours[agents])
        self._positions = attribute(prim, "positions", Types.Point3fArray)
        self._orientations = attribute(prim, "orientations", Types.QuathArray)
        self._hidden = attribute(prim, "invisibleIds", Types.Int64Array)
        self._extent = attribute(prim, "extent", Types.Float3Array)

    def add(self, block: Block, shown: Instanced, bodies: Instances, prototypes: NDArray) -> None:
        """`prototypes` are those of all the bodies."""
        length = max(1, PLACED_AT_ONCE // len(self._slots))
        for first in range(0, len(block.numbers), length):
            rows = slice(first, first + length)
            part, placed = block.part(block.numbers[rows], block.agents), Pose(shown.position, shown.turn)
            self._place(part, placed.take(rows), self._dropped(shown, rows), bodies, prototypes[rows])

    def _dropped(self, shown: Instanced, rows: slice) -> tuple[tuple[NDArray, NDArray], Pose] | None:
        """Which instances have left their hands in these frames, and where they are, in the trace's space."""
        if not (self._in_hands and (down := shown.down)):
            return None
        instance = np.full((shown.entries.shape[1], len(HANDS)), -1)
        instance[self._slots, self._places] = np.arange(len(self._slots))
        (frame, slot), now = down.where, down.now
        wanted = down.drops & (frame >= rows.start) & (frame < rows.stop)
        own, hand = np.nonzero(wanted[:, None] & (instance[slot] >= 0))
        return (frame[own] - rows.start, instance[slot[own], hand]), Pose(now.prop_at, now.prop_turn).take(
            (own, hand)
        )

    def _place(
        self,
        block: Block,
        placed: Pose,
        dropped: tuple[tuple[NDArray, NDArray], Pose] | None,
        bodies: Instances,
        prototypes: NDArray,
    ) -> None:
        shot, slots, agents = self._shot, self._slots, block.agents[self._slots]
        fixing = self._fixing[agents, self._places]
        at, turned = bodies.joints(prototypes[:, slots], self._joint[fixing])
        if (offset := self._offset.take(fixing)).translation.any():
            at = at + quaternions.rotate(turned, offset.translation)
        facing = shot.space.turns(placed.rotation[:, slots])
        position = shot.space.points(placed.translation[:, slots])
        position += quaternions.rotate(facing, at * shot.scale[agents, None])
        turns = quaternions.multiply(facing, quaternions.multiply(turned, offset.rotation))
        if dropped:
            where, (at, turned) = dropped
            position[where], turns[where] = shot.space.points(at), shot.space.turns(turned)
        turns = quaternions.continuous(np.vstack([self._last, turns]))[1:]
        self._last = turns[-1:]
        sample(self._positions, block.numbers, position)
        sample(self._orientations, block.numbers, turns)
        sample(self._extent, block.numbers, extent(position, self._reach))
        halfway, ids = [number - 0.5 for number in block.numbers], self._ids(agents)
        shown = block.frames.active[:, slots] & (fixing >= 0)
        if self._only_phoning:
            shown &= shot.cast.phoning(block.cues.of(slots), agents) > phones.TAKEN_OUT[1]
        sample(self._hidden, halfway, (ids[~row] for row in shown))

    def _ids(self, agents: NDArray) -> NDArray:
        return self._fixing.shape[1] * self._shot.ids[agents].astype(np.int64) + self._places
