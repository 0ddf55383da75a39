"""Agents as instances: each shows, in each frame, one of a list of posed meshes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.characters.character import Character
from crowdforge.characters.quaternions import continuous
from crowdforge.characters.skeleton import Pose
from crowdforge.exporters.detail import ENTRIES, Figure, Level
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import Saver, Types, attribute, define, extent, relate, sample
from crowdforge.exporters.usd.looks import shape
from crowdforge.exporters.usd.slots import Slots
from crowdforge.motion.cast import HANDS
from crowdforge.motion.performance import Block, Instanced
from crowdforge.trace.records import PEDESTRIAN

SKINNED_VERTICES_AT_ONCE = 500_000
# An orientation is stored in halves, whose rounding can enlarge an instance by this much.
HALF_PRECISION = 1.002


class Piece(NamedTuple):
    """What one instancer shows of a figure."""

    vertices: NDArray | slice
    faces: Sdf.PrimSpec  # a class, which its poses inherit


# From a figure in the export's space to its pieces, by the name of their instancer.
Cutter = Callable[[Character], Mapping[str, Piece]]


class Instances:
    """The arrays of `prim`, which is an instancer or a class for several. Only poses in use are listed."""

    def __init__(self, prim: Sdf.PrimSpec, shot: Shot, slots: Slots, level: Level) -> None:
        self._prim, self._shot, self._level = prim, shot, level
        self._prototype_of: dict[int, int] = {}  # by pose
        self._count = slots.occupants.shape[1]
        slots.write(attribute(prim, "ids", Types.Int64Array), shot.ids[slots.occupants])
        scales = np.repeat(shot.scale[slots.occupants, None], 3, axis=-1)
        slots.write(attribute(prim, "scales", Types.Float3Array), scales)
        self._positions = attribute(prim, "positions", Types.Point3fArray)
        self._orientations = attribute(prim, "orientations", Types.QuathArray)
        self._prototypes = attribute(prim, "protoIndices", Types.IntArray)
        self._hidden = attribute(prim, "invisibleIds", Types.Int64Array)
        self._bounds: list[NDArray] = []  # of the positions, by frame
        self._last_turns: NDArray | None = None  # once any has been a ragdoll, which can turn every way
        joints = max((len(figure.role.skeleton.names) for figure in level.figures), default=0)
        self._located = np.zeros((0, joints, 7))  # by prototype: places and turns, as far as are known

    def add(self, block: Block, instanced: Instanced) -> NDArray:
        """The block's first agents are the instancer's. Return their prototypes."""
        shot, own = self._shot, slice(self._count)
        agents, entries = block.agents[own], instanced.entries
        belongs = self._level.figure[agents] >= 0
        shown, known = block.frames.active[:, own] & belongs, self._prototype_of
        poses = self._level.poses(agents[belongs], entries[:, own][:, belongs], shown[:, belongs])
        distinct, which = np.unique(poses, return_inverse=True)
        numbers = np.array([known.setdefault(pose, len(known)) for pose in distinct.tolist()], int)
        prototypes = np.zeros(shown.shape, int)
        prototypes[:, belongs] = numbers[which].reshape(poses.shape)

        self._bounds.extend(extent(position := shot.space.points(instanced.position).astype(np.float32)))
        turns = shot.space.turns(instanced.turn[:, own])
        if instanced.down or self._last_turns is not None:
            before = turns[:1] if self._last_turns is None else self._last_turns
            turns = continuous(np.vstack([before, turns]))[1:]
            self._last_turns = turns[-1:]
        sample(self._positions, block.numbers, position[:, own])
        sample(self._orientations, block.numbers, turns)
        # Switching between frames keeps one pose over a whole shutter, which motion blur needs.
        halfway, ids = [number - 0.5 for number in block.numbers], shot.ids[agents]
        sample(self._prototypes, halfway, prototypes)
        sample(self._hidden, halfway, (ids[~row] for row in shown))
        return prototypes

    def joints(self, prototypes: NDArray, joints: NDArray) -> Pose:
        """These joints of these prototypes, relative to the character, in the export's space."""
        if (first := len(self._located)) < len(self._prototype_of):
            self._located = np.pad(self._located, [(0, len(self._prototype_of) - first), (0, 0), (0, 0)])
            for number, rows, entries in self._by_figure(first):
                role = self._level.figures[number].role
                world = self._shot.space.pose(
                    role.skeleton.world(self._shot.performance.table_poses(role, entries))
                )
                self._located[rows, : len(role.skeleton.names)] = np.concatenate(world, axis=-1)
        return Pose(*np.split(self._located[prototypes, joints], [3], axis=-1))

    def write_poses(
        self, prims: Sequence[Sdf.PrimSpec], cut: Cutter, earlier: Sdf.PrimSpec | None, *, plain: bool = False
    ) -> None:
        """Under each of these instancers. They borrow the poses that their namesakes under `earlier` have.

        A `plain` pose has only points: no normals, and one extent for all the poses of its figure.
        """
        level, saver, stems = (
            self._level,
            Saver(self._prim.layer),
            identifiers(map(_stem, self._level.figures)),
        )
        scopes = {prim.name: define(prim, "Poses", "Scope") for prim in prims}
        known = {name: _poses_under(earlier, name) for name in scopes}
        paths = {name: np.empty(len(self._prototype_of), object) for name in scopes}
        reach = np.zeros((2, 3))
        for number, prototypes, entries in self._by_figure():
            character = self._shot.space.character(level.figures[number].character)
            pieces, box = cut(character), np.zeros((2, 3))
            for run, vertices, normals in self._skinned(number, character, entries, plain):
                box = extent(np.vstack([box, *extent(vertices)]))
                with Sdf.ChangeBlock():
                    for (owner, scope), (row, index) in product(scopes.items(), enumerate(run)):
                        name, piece = f"{stems[number]}_{entries[index]:04d}", pieces.get(owner)
                        if number < level.unedited_figures and name in known[owner]:
                            pose = known[owner][name]
                        elif not piece:
                            pose = define(scope, name, "Xform")  # a list of prototypes cannot name one twice
                        elif plain:
                            pose = define(scope, name, "Mesh", like=piece.faces)
                            attribute(pose, "points", Types.Point3fArray, vertices[row, piece.vertices])
                        else:
                            pose = define(scope, name, "Mesh", like=piece.faces)
                            shape(pose, vertices[row], None if normals is None else normals[row])
                        paths[owner][prototypes[index]] = pose.path
                saver.added(2 * vertices.nbytes)
            for piece in pieces.values():
                attribute(piece.faces, "extent", Types.Float3Array, box)
            reach = extent(np.vstack([reach, box * self._shot.scale[level.figure == number].max()]))
        for prim in prims:
            # An instancer is invalid with no prototype at all.
            listed = paths[prim.name].tolist() or [define(scopes[prim.name], "nobody", "Xform").path]
            relate(prim, "prototypes", *listed)
        self._write_extent(reach)

    def _write_extent(self, reach: NDArray) -> None:
        """`reach` is the box round all poses, which may then face any way."""
        level = (self._shot.space.up_axis == 0) | (self._last_turns is not None)
        radius = np.linalg.norm(np.abs(reach[:, level]).max(axis=0))
        turned = np.where(level, [[-radius], [radius]], reach) * HALF_PRECISION
        sample(attribute(self._prim, "extent", Types.Float3Array), self._shot.frames, self._bounds + turned)

    def _skinned(
        self, number: int, character: Character, entries: NDArray, plain: bool
    ) -> Iterator[tuple[NDArray, NDArray, NDArray | None]]:
        """Runs of places among a figure's entries, with their vertices and normals."""
        (mesh,), role = character.meshes, self._level.figures[number].role
        length = max(1, SKINNED_VERTICES_AT_ONCE // len(mesh.vertices))
        for run in np.split(np.arange(len(entries)), range(length, len(entries), length)):
            pose = self._shot.space.pose(self._shot.performance.table_poses(role, entries[run]))
            normals = None if plain or mesh.normals is None else character.skin_normals(mesh, pose)
            yield run, character.skin(mesh, pose), normals

    def _by_figure(self, first: int = 0) -> Iterator[tuple[int, NDArray, NDArray]]:
        """Each figure's number, with its prototypes from `first` on, and their entries."""
        figure, entry = np.divmod(np.array(list(self._prototype_of)[first:], int), ENTRIES)
        for number in np.unique(figure).tolist():
            yield number, first + np.flatnonzero(figure == number), entry[figure == number]


def _poses_under(parent: Sdf.PrimSpec | None, instancer: str) -> dict[str, Sdf.PrimSpec]:
    scope = parent and parent.layer.GetPrimAtPath(parent.path.AppendPath(f"{instancer}/Poses"))
    return dict(scope.nameChildren.items()) if scope else {}


def _stem(figure: Figure) -> str:
    role = figure.role
    carrying = (f"_{hand}_{each.manner}" for hand, each in zip(HANDS, role.carries, strict=True) if each)
    return (
        ("pose" if role.name == PEDESTRIAN else f"pose_{role.name}")
        + (f"_v{role.variant + 1}" * bool(role.variant))
        + "".join(carrying)
    )
