"""The prims that are written in one pass over the frames, and two of them: Agents and Cues."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.exporters.usd.held import Held
from crowdforge.exporters.usd.layer import (
    Saver,
    Types,
    attribute,
    define,
    extent,
    primvar,
    relate,
    sample,
)
from crowdforge.exporters.usd.looks import Looks, colour_primvars, shape
from crowdforge.exporters.usd.paths import Paths
from crowdforge.exporters.usd.slots import Slots
from crowdforge.motion.cast import HANDS
from crowdforge.motion.performance import Block
from crowdforge.trace.records import PEDESTRIAN

BYTES_PER_AGENT_FRAME = 70
SKINNED_VERTICES_AT_ONCE = 500_000


def write_crowd(root: Sdf.PrimSpec, looks: Looks, shot: Shot, progress: Progress) -> None:
    extras = np.setdiff1d(np.arange(len(shot.agents)), shot.heroes)
    # Cues and paths start with the instancer's agents, so that a host can match them by index.
    slots = Slots.of(shot, extras, shot.heroes)
    instanced = slots.take(np.isin(slots.occupants[0], extras))
    listed = np.concatenate([extras, shot.heroes])
    instancer, cues, paths = (
        Instancer(root, shot, instanced),
        CuePoints(root, shot, slots),
        Paths(shot, listed[np.isin(listed, slots.occupants)]),
    )
    held = Held(root, looks, shot, instanced) if (shot.cast.held[instanced.occupants] >= 0).any() else None
    saver, count = Saver(root.layer), instanced.occupants.shape[1]
    for whole in shot.blocks(slots.during, progress):
        for numbers, occupants in slots.runs(whole.numbers):
            block = whole.part(numbers, occupants)
            position = shot.space.points(block.frames.position).astype(np.float32)
            bounds = extent(position)
            entries = shot.cast.entries(block.cues.of(slice(count)), occupants[:count])
            instancer.add(block, entries, position[:, :count], bounds)
            if held:
                held.add(block, entries)
            cues.add(block, position, bounds)
            paths.add(block, position)
            saver.added(block.frames.active.size * BYTES_PER_AGENT_FRAME)
    instancer.write_poses(looks, saver)
    paths.write(root)


class Instancer:
    """Each agent shows, in each frame, one of a table of posed meshes. Only poses in use are written."""

    def __init__(self, root: Sdf.PrimSpec, shot: Shot, slots: Slots) -> None:
        self._shot = shot
        # The roles' tables are numbered on from one another.
        self._firsts = np.cumsum([0, *(role.table.size for role in shot.cast.roles)])
        self._prototype_of = np.full(self._firsts[-1], -1, np.int32)
        self._entries: list[int] = []  # by prototype
        self._prim = prim = define(root, "Agents", "PointInstancer")
        _identify(prim, shot, slots)
        scales = np.repeat(shot.scale[slots.occupants, None], 3, axis=-1)
        slots.write(attribute(prim, "scales", Types.Float3Array), scales)
        self._positions = attribute(prim, "positions", Types.Point3fArray)
        self._orientations = attribute(prim, "orientations", Types.QuathArray)
        self._prototypes = attribute(prim, "protoIndices", Types.IntArray)
        self._hidden = attribute(prim, "invisibleIds", Types.Int64Array)
        self._bounds: list[NDArray] = []  # of the positions, by frame

    def add(self, block: Block, entries: NDArray, position: NDArray, bounds: NDArray) -> None:
        """The block's first agents are the instancer's."""
        shot, own = self._shot, slice(entries.shape[1])
        agents = block.agents[own]
        entries = entries + self._firsts[shot.cast.role[agents]]
        fresh = np.unique(entries[self._prototype_of[entries] < 0])
        self._prototype_of[fresh] = len(self._entries) + np.arange(len(fresh))
        self._entries.extend(fresh)

        self._bounds.extend(bounds)
        sample(self._positions, block.numbers, position)
        sample(self._orientations, block.numbers, shot.space.orientations(block.frames.heading[:, own]))
        # Switching between frames keeps one pose over a whole shutter, which motion blur needs.
        halfway = [number - 0.5 for number in block.numbers]
        sample(self._prototypes, halfway, self._prototype_of[entries])
        ids = shot.ids[agents]
        sample(self._hidden, halfway, (ids[~active] for active in block.frames.active[:, own]))

    def write_poses(self, looks: Looks, saver: Saver) -> None:
        shot, scope = self._shot, define(self._prim, "Poses", "Scope")
        entries = np.array(self._entries or [0])  # an instancer is invalid with no prototype at all
        roles = np.searchsorted(self._firsts, entries, side="right") - 1
        stems = identifiers(
            ("pose" if role.name == PEDESTRIAN else f"pose_{role.name}")
            + (f"_v{role.variant + 1}" * bool(role.variant))
            + "".join(
                f"_{hand}_{each.manner}" for hand, each in zip(HANDS, role.carries, strict=True) if each
            )
            for role in shot.cast.roles
        )
        paths, reach = np.empty(len(entries), object), np.zeros((2, 3))
        for role in np.unique(roles):
            character, prototypes = shot.characters[role], np.flatnonzero(roles == role)
            mesh = character.merged()
            figure, largest = looks.figure(character, mesh), shot.scale[shot.cast.role == role].max()
            run_length = max(1, SKINNED_VERTICES_AT_ONCE // len(mesh.vertices))
            for run in np.split(prototypes, range(run_length, len(prototypes), run_length)):
                own = entries[run] - self._firsts[role]
                pose = shot.space.pose(shot.cast.roles[role].table_poses(own))
                vertices = character.skin(mesh, pose)
                normals = None if mesh.normals is None else character.skin_normals(mesh, pose)
                for index, entry in enumerate(own):
                    prim = define(scope, f"{stems[role]}_{entry:04d}", "Mesh", like=figure)
                    shape(prim, vertices[index], None if normals is None else normals[index])
                    paths[run[index]] = prim.path
                reach = extent(np.vstack([reach, *extent(vertices) * largest]))
                saver.added(vertices.nbytes)
        relate(self._prim, "prototypes", *paths)
        self._write_extent(reach)

    def _write_extent(self, reach: NDArray) -> None:
        """`reach` is the box round all poses, which may then face any way."""
        level = self._shot.space.up_axis == 0
        radius = np.linalg.norm(np.abs(reach[:, level]).max(axis=0))
        turned = np.where(level, [[-radius], [radius]], reach)
        sample(attribute(self._prim, "extent", Types.Float3Array), self._shot.frames, self._bounds + turned)


class CuePoints:
    def __init__(self, root: Sdf.PrimSpec, shot: Shot, slots: Slots) -> None:
        agents, self._cast = slots.occupants, shot.cast
        prim = define(root, "Cues", "Points")
        _identify(prim, shot, slots)
        # Blender reads no `ids` of points.
        slots.write(primvar(prim, "agent", Types.IntArray, "vertex"), shot.ids[agents])
        attribute(prim, "widths", Types.FloatArray, np.zeros(agents.shape[1]))  # so that nothing renders
        attribute(prim, "crowdforge:groups", Types.StringArray, shot.header.groups, uniform=True)
        attribute(prim, "crowdforge:clips", Types.StringArray, shot.cast.clip_names, uniform=True)
        attribute(prim, "crowdforge:states", Types.StringArray, shot.header.states, uniform=True)
        attribute(prim, "crowdforge:actions", Types.StringArray, shot.cast.action_names, uniform=True)
        self._state, self._action = (
            Steps(primvar(prim, n, Types.IntArray, "vertex")) for n in ("state", "action")
        )
        self._action_progress, self._action_weight = (
            Steps(primvar(prim, f"action_{name}", Types.FloatArray, "vertex"))
            for name in ("progress", "weight")
        )
        names = shot.cast.character_names
        attribute(prim, "crowdforge:characters", Types.StringArray, names, uniform=True)
        numbers = np.array([names.index(role.name) for role in shot.cast.roles])
        slots.write(primvar(prim, "character", Types.IntArray, "vertex"), numbers[shot.cast.role[agents]])
        heights = shot.height[agents] * shot.space.units_per_metre
        slots.write(primvar(prim, "height", Types.FloatArray, "vertex"), heights)
        self._points = attribute(prim, "points", Types.Point3fArray)
        self._extent = attribute(prim, "extent", Types.Float3Array)
        self._phase, self._idle_phase, *self._weights = (
            primvar(prim, name, Types.FloatArray, "vertex")
            for name in (
                "phase",
                "idle_phase",
                *identifiers(f"weight_{clip}" for clip in shot.cast.clip_names),
            )
        )

    def add(self, block: Block, position: NDArray, bounds: NDArray) -> None:
        sample(self._points, block.numbers, position)
        sample(self._extent, block.numbers, bounds)
        sample(self._phase, block.numbers, block.cues.phase)
        sample(self._idle_phase, block.numbers, block.cues.idle_phase)
        self._state.add(block.numbers, block.frames.state)
        self._action.add(block.numbers, self._cast.action_numbers(block.cues.acting.action, block.agents))
        self._action_progress.add(block.numbers, block.cues.acting.progress)
        self._action_weight.add(block.numbers, block.cues.acting.weight)
        for clip, spec in enumerate(self._weights):
            sample(spec, block.numbers, block.cues.weights[..., clip])


class Steps:
    """An attribute that is sampled only where it changes. A whole number changes half a frame early."""

    def __init__(self, spec: Sdf.AttributeSpec) -> None:
        self._spec, self._last = spec, np.array(np.nan)

    def add(self, numbers: range, values: NDArray) -> None:
        changed = np.array([(values[0] != self._last).any(), *(values[1:] != values[:-1]).any(axis=1)])
        if blends := values.dtype.kind == "f":
            # USD interpolates these, so the frame before a change is pinned too.
            changed |= np.append(changed[1:], True)
        times = np.flatnonzero(changed) + numbers.start - (0 if blends else 0.5)
        sample(self._spec, times.tolist(), values[changed])
        self._last = values[-1].copy()


def _identify(prim: Sdf.PrimSpec, shot: Shot, slots: Slots) -> None:
    slots.write(attribute(prim, "ids", Types.Int64Array), shot.ids[slots.occupants])
    slots.write(primvar(prim, "group", Types.IntArray, "vertex"), shot.group[slots.occupants])
    for spec, colours in colour_primvars(prim, shot.colours, "vertex"):
        slots.write(spec, colours[slots.occupants])
