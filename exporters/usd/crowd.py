"""The prims that are written in one pass over the frames: Agents, Held, Cues and Paths."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Block, Progress, Shot
from crowdforge.exporters.usd.held import Held
from crowdforge.exporters.usd.layer import (
    Saver,
    Types,
    attribute,
    define,
    extent,
    points,
    primvar,
    relate,
    sample,
)
from crowdforge.exporters.usd.looks import Looks, shape, write_colours
from crowdforge.trace.records import PEDESTRIAN

BYTES_PER_AGENT_FRAME = 70
SKINNED_VERTICES_AT_ONCE = 500_000
PATH_WIDTH_M = 0.01
# Paths are one array, so they cannot be streamed. A larger shot has its paths sampled every few frames.
PATH_VERTICES = 3_200_000


def write_crowd(root: Sdf.PrimSpec, looks: Looks, shot: Shot, progress: Progress) -> None:
    extras = np.setdiff1d(np.arange(len(shot.agents)), shot.heroes)
    # Cues and paths start with the instancer's agents, so that a host can match them by index.
    everyone = np.concatenate([extras, shot.heroes])
    instancer, cues, paths = (
        Instancer(root, shot, extras),
        CuePoints(root, shot, everyone),
        Paths(shot, everyone),
    )
    held = Held(root, looks, shot, extras) if (shot.cast.held[extras] >= 0).any() else None
    saver = Saver(root.layer)
    for block in shot.blocks(progress):
        position = shot.space.points(block.frames.position[:, everyone]).astype(np.float32)
        bounds = extent(position)
        entries = shot.cast.entries(block.cues, extras)
        instancer.add(block, entries, position[:, : len(extras)], bounds)
        if held:
            held.add(block, entries)
        cues.add(block, position, bounds)
        paths.add(block, position)
        saver.added(block.frames.active.size * BYTES_PER_AGENT_FRAME)
    instancer.write_poses(looks, saver)
    paths.write(root)


class Instancer:
    """Each agent shows, in each frame, one of a table of posed meshes. Only poses in use are written."""

    def __init__(self, root: Sdf.PrimSpec, shot: Shot, agents: NDArray) -> None:
        self._shot, self._agents = shot, agents
        # The roles' tables are numbered on from one another.
        self._firsts = np.cumsum([0, *(role.table.size for role in shot.cast.roles)])
        self._prototype_of = np.full(self._firsts[-1], -1, np.int32)
        self._entries: list[int] = []  # by prototype
        self._prim = prim = define(root, "Agents", "PointInstancer")
        _identify(prim, shot, agents)
        attribute(prim, "scales", Types.Float3Array, np.repeat(shot.scale[agents, None], 3, axis=1))
        self._positions = attribute(prim, "positions", Types.Point3fArray)
        self._orientations = attribute(prim, "orientations", Types.QuathArray)
        self._prototypes = attribute(prim, "protoIndices", Types.IntArray)
        self._hidden = attribute(prim, "invisibleIds", Types.Int64Array)
        self._bounds: list[NDArray] = []  # of the positions, by frame

    def add(self, block: Block, entries: NDArray, position: NDArray, bounds: NDArray) -> None:
        shot, agents = self._shot, self._agents
        entries = entries + self._firsts[shot.cast.role[agents]]
        fresh = np.unique(entries[self._prototype_of[entries] < 0])
        self._prototype_of[fresh] = len(self._entries) + np.arange(len(fresh))
        self._entries.extend(fresh)

        self._bounds.extend(bounds)
        sample(self._positions, block.numbers, position)
        sample(self._orientations, block.numbers, shot.space.orientations(block.frames.heading[:, agents]))
        # Switching between frames keeps one pose over a whole shutter, which motion blur needs.
        halfway = [number - 0.5 for number in block.numbers]
        sample(self._prototypes, halfway, self._prototype_of[entries])
        ids = shot.ids[agents]
        sample(self._hidden, halfway, (ids[~active] for active in block.frames.active[:, agents]))

    def write_poses(self, looks: Looks, saver: Saver) -> None:
        shot, scope = self._shot, define(self._prim, "Poses", "Scope")
        entries = np.array(self._entries or [0])  # an instancer is invalid with no prototype at all
        roles = np.searchsorted(self._firsts, entries, side="right") - 1
        stems = identifiers(
            ("pose" if role.name == PEDESTRIAN else f"pose_{role.name}")
            + (f"_v{role.variant + 1}" * bool(role.variant))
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
                pose = shot.space.pose(shot.cast.roles[role].table.poses(own))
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
    def __init__(self, root: Sdf.PrimSpec, shot: Shot, agents: NDArray) -> None:
        self._agents, self._cast = agents, shot.cast
        prim = define(root, "Cues", "Points")
        _identify(prim, shot, agents)
        attribute(prim, "widths", Types.FloatArray, np.zeros(len(agents)))  # so that nothing renders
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
        primvar(prim, "character", Types.IntArray, "vertex", numbers[shot.cast.role[agents]])
        primvar(prim, "height", Types.FloatArray, "vertex", shot.height[agents] * shot.space.units_per_metre)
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
        sample(self._phase, block.numbers, block.cues.phase[:, self._agents])
        sample(self._idle_phase, block.numbers, block.cues.idle_phase[:, self._agents])
        self._state.add(block.numbers, block.frames.state[:, self._agents])
        self._action.add(
            block.numbers, self._cast.action_numbers(block.cues.action[:, self._agents], self._agents)
        )
        self._action_progress.add(block.numbers, block.cues.action_progress[:, self._agents])
        self._action_weight.add(block.numbers, block.cues.action_weight[:, self._agents])
        for clip, spec in enumerate(self._weights):
            sample(spec, block.numbers, block.cues.weights[:, self._agents, clip])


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


class Paths:
    def __init__(self, shot: Shot, agents: NDArray) -> None:
        self._shot, self._agents = shot, agents
        every = -(-len(shot.frames) * len(agents) // PATH_VERTICES)
        # The last frame comes twice where it is also the first, because a curve needs two vertices.
        self._numbers = np.array([*(shot.frames[:-1:every] or shot.frames), shot.frames[-1]])
        self._vertices = np.empty((len(agents), len(self._numbers), 3), np.float32)

    def add(self, block: Block, position: NDArray) -> None:
        wanted = (self._numbers >= block.numbers.start) & (self._numbers < block.numbers.stop)
        self._vertices[:, wanted] = position[self._numbers[wanted] - block.numbers.start].swapaxes(0, 1)

    def write(self, root: Sdf.PrimSpec) -> None:
        moved = np.ones(self._vertices.shape[:2], bool)
        moved[:, 1:] = (self._vertices[:, 1:] != self._vertices[:, :-1]).any(axis=-1)
        moved[:, -1] |= moved.sum(axis=1) == 1
        width = PATH_WIDTH_M * self._shot.space.units_per_metre
        prim = define(root, "Paths", "BasisCurves")
        attribute(prim, "purpose", Types.Token, "guide", uniform=True)  # which renderers leave out
        attribute(prim, "type", Types.Token, "linear", uniform=True)
        attribute(prim, "curveVertexCounts", Types.IntArray, moved.sum(axis=1))
        points(prim, self._vertices[moved], width / 2)
        attribute(prim, "widths", Types.FloatArray, [width]).SetInfo("interpolation", "constant")
        primvar(prim, "id", Types.IntArray, "uniform", self._shot.ids[self._agents])
        primvar(prim, "displayColor", Types.Color3fArray, "uniform", self._shot.colours["top"][self._agents])


def _identify(prim: Sdf.PrimSpec, shot: Shot, agents: NDArray) -> None:
    attribute(prim, "ids", Types.Int64Array, shot.ids[agents])
    primvar(prim, "group", Types.IntArray, "vertex", shot.group[agents])
    write_colours(prim, shot.colours, agents, "vertex")
