"""The prims that are written in one pass over the frames: the instancers, Cues and Paths."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.characters.character import Character
from crowdforge.exporters import detail
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.exporters.usd.attached import Attached, held, phones_of, worn
from crowdforge.exporters.usd.instancer import Instances, Piece
from crowdforge.exporters.usd.layer import Saver, Types, attribute, define, extent, primvar, sample
from crowdforge.exporters.usd.looks import Looks, colour_primvars
from crowdforge.exporters.usd.paths import Paths
from crowdforge.exporters.usd.slots import Slots
from crowdforge.exporters.usd.viewport import Viewport, for_renders
from crowdforge.motion.performance import Block

BYTES_PER_AGENT_FRAME = 140


def write_crowd(
    parent: Sdf.PrimSpec,
    looks: Looks,
    shot: Shot,
    agents: NDArray,
    progress: Progress,
    *,
    viewport: bool,
    earlier: Sdf.PrimSpec | None = None,
) -> None:
    """For these of the shot's agents. `earlier` is the root of an export whose poses they can use."""
    level, *lighter = _levels(shot, viewport)
    extras, heroes = np.setdiff1d(agents, shot.heroes), shot.heroes[np.isin(shot.heroes, agents)]
    # Cues and paths start with the instancer's agents, so that a host can match them by index.
    slots, listed = Slots.of(shot, extras, heroes), np.concatenate([extras, heroes])
    instanced = slots.take(np.isin(slots.occupants[0], extras))
    prims = [define(parent, "Agents", "PointInstancer")]
    bodies = Instances(prims[0], shot, instanced, level)
    _describe(prims[0], shot, instanced)
    cues, paths = CuePoints(parent, shot, slots), Paths(shot, listed[np.isin(listed, slots.occupants)])
    attached, present = [], np.unique(instanced.occupants)
    kinds = {
        "Held": held(shot, present),
        "Worn": worn(shot, present, level),
        "Phones": phones_of(shot, present),
    }
    for name, what in kinds.items():
        if what.things:
            prims.append(define(parent, name, "PointInstancer"))
            attached.append(Attached(prims[-1], looks, shot, instanced, what))
    views = [Viewport(parent, shot, slots, each) for each in lighter]

    saver = Saver(parent.layer)
    for whole in shot.blocks(slots.during, progress):
        for numbers, occupants in slots.runs(whole.numbers):
            block = whole.part(numbers, occupants)
            position = shot.space.points(block.frames.position).astype(np.float32)
            cues.add(block, position, extent(position))
            paths.add(block, position)
            shown = shot.performance.instanced(block)
            prototypes = bodies.add(block, shown)
            for things in attached:
                things.add(block, shown, bodies, prototypes)
            for view in views:
                view.instances.add(block, shown)
            saver.added(block.frames.active.size * BYTES_PER_AGENT_FRAME)

    def uncut(figure: Character) -> dict[str, Piece]:
        faces = looks.figure(figure, figure.meshes[0])
        attribute(faces, "points", Types.Point3fArray, figure.meshes[0].vertices)  # at rest
        return {"Agents": Piece(slice(None), faces)}

    bodies.write_poses(prims[:1], uncut, earlier)
    for view in views:
        view.write(looks, earlier)
        for prim in prims:
            for_renders(prim)
    paths.write(parent)


def _levels(shot: Shot, viewport: bool) -> list[detail.Level]:
    everyone, plain = np.arange(len(shot.agents)), shot.unedited
    requests = [
        (np.setdiff1d(everyone, plain.heroes), detail.FAR_CROWD if shot.skins_large else detail.CROWD)
    ]
    if viewport:
        requests.append((np.setdiff1d(everyone, plain.editable), detail.VIEWPORT))
    return detail.fit_levels(shot, requests)


class CuePoints:
    def __init__(self, root: Sdf.PrimSpec, shot: Shot, slots: Slots) -> None:
        agents, self._cast = slots.occupants, shot.cast
        prim = define(root, "Cues", "Points")
        slots.write(attribute(prim, "ids", Types.Int64Array), shot.ids[agents])
        _describe(prim, shot, slots)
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
        acting = self._cast.named(block.cues, block.agents)
        self._action.add(block.numbers, acting.action)
        self._action_progress.add(block.numbers, acting.progress)
        self._action_weight.add(block.numbers, acting.weight)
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


def _describe(prim: Sdf.PrimSpec, shot: Shot, slots: Slots) -> None:
    slots.write(primvar(prim, "group", Types.IntArray, "vertex"), shot.group[slots.occupants])
    for spec, colours in colour_primvars(prim, shot.colours, "vertex"):
        slots.write(spec, colours[slots.occupants])
