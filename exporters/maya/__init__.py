"""A shot as a Maya ASCII scene. docs/reference/maya.md describes its nodes."""

import json
import logging
from importlib.resources import files
from pathlib import Path

import numpy as np

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.maya.ascii import MayaFile, maya_file
from crowdforge.exporters.maya.camera import write_camera
from crowdforge.exporters.maya.events import write_events
from crowdforge.exporters.maya.heroes import HeroWriter
from crowdforge.exporters.maya.meshes import write_mesh
from crowdforge.exporters.maya.models import ModelWriter
from crowdforge.exporters.maya.paths import ANGLE_PLACES, LENGTH_PLACES, PathWriter
from crowdforge.exporters.maya.shaders import Shaders, shade, write_shader
from crowdforge.exporters.props import prop_colours, prop_keys, prop_meshes
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.files import drafting

SCRIPT = "crowdforge_maya.py"
FLOOR_COLOUR, SCENERY_COLOUR, PROP_COLOUR = (0.5, 0.49, 0.46), (0.32, 0.34, 0.37), (0.1, 0.13, 0.2)
WATER_COLOUR = (0.03, 0.16, 0.3)
SCENE_SETTINGS = 6  # the script type that Maya runs on opening a scene, and not on importing it
# Each hero has meshes, weights and keys of its own, as text: 0.3 MB or more for five seconds.
MANY_HEROES = 200

# Maya plays only these rates (`MTime::Unit`), up to the highest that a scene may have.
TIME_UNITS: dict[float, str] = {
    **{rate: f"{rate}fps" for rate in (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 40, 75, 80, 90, 100, 120)},
    **{rate: f"{rate}fps" for rate in (125, 150, 200, 240, 250, 300, 375, 400, 500, 600, 750)},
    **{rate: f"{rate}fps" for rate in (23.976, 29.97, 47.952, 59.94, 119.88)},
    **{15: "game", 24: "film", 25: "pal", 30: "ntsc", 48: "show", 50: "palf", 60: "ntscf"},
}

log = logging.getLogger(__name__)


def write(shot: Shot, output: Path, *, progress: Progress | None = None, marker_step: int = 30) -> None:
    """Write the scene, and put the script for Maya beside it unless one is there."""
    if marker_step < 0:
        raise CrowdforgeError(f"Markers cannot be {marker_step} frames apart. Give 1 or more, or 0 for none.")
    if shot.space.metres_per_unit != 0.01:
        raise CrowdforgeError(
            f"{output}: a .ma is in centimetres, as Maya is inside. Leave out --units, and pick the unit "
            "to show in Maya's preferences."
        )
    if len(shot.heroes) > MANY_HEROES:
        log.warning(
            "%s: %s heroes make a very large scene, as each has meshes and keys of its own. Export the whole "
            "crowd as .usd, and choose those to edit with --ids or --heroes N.",
            output,
            f"{len(shot.heroes):,}",
        )
    # Artists light the scene, so one that is replaced is kept.
    with drafting() as draft, maya_file(draft(output, keep_in=output.parent), _time_unit(shot)) as file:
        shaders = Shaders(file, shot, output, draft)
        root = _write_root(file, shot)
        _write_set(file, shot, root)
        _write_props(file, shot, root)
        write_camera(file, shot, root)
        paths, agents = PathWriter(file, shot, root, marker_step), [""] * len(shot.agents)
        models = ModelWriter(file, shot, root, shaders)
        total = len(shot.agents) + len(shot.heroes)
        for done, track in enumerate(shot.tracks(), 1):
            agents[track.agent] = paths.write(track)
            if track.agent not in shot.heroes and not shot.cast.role_of(track.agent).skeleton.legs:
                models.write(track, agents[track.agent])
            if progress:
                progress(done, total)
        write_events(file, shot, root, agents)
        if len(shot.heroes):
            heroes = HeroWriter(file, shot, root, shaders)
            for done, hero in enumerate(shot.baked_heroes(), len(agents) + 1):
                heroes.write(hero, agents[hero.agent])
                if progress:
                    progress(done, total)
        if not (script := output.with_name(SCRIPT)).exists():
            draft(script).write_bytes(files(__name__).joinpath(SCRIPT).read_bytes())


def _time_unit(shot: Shot) -> str:
    if unit := TIME_UNITS.get(round(shot.fps, 3)):
        return unit
    nearest = min(TIME_UNITS, key=lambda rate: abs(rate - shot.fps))
    raise CrowdforgeError(
        f"{shot.trace.path}: Maya cannot play {shot.fps:g} frames a second. Simulate again with a rate "
        f"that it can, such as --fps {nearest:g}; nobody's path will change."
    )


def _write_root(file: MayaFile, shot: Shot) -> str:
    first, last = shot.frames[0], shot.frames[-1]
    file.node("script", "sceneConfigurationScriptNode")
    file.set("b", f"playbackOptions -min {first} -max {last} -ast {first} -aet {last} ")
    file.set("st", SCENE_SETTINGS)
    root = file.node("transform", "Crowd")
    # What the script needs to line the scene up with its trace.
    file.add("firstFrame", first)
    file.add("lastFrame", last)
    file.add("firstTraceIndex", shot.indices.start)
    file.add("crowdUp", shot.space.up)
    file.add("recentred", int(not (shot.space.offset + shot.space.shift).any()))
    file.add("crowdStates", json.dumps(shot.header.states, ensure_ascii=False))
    file.add("crowdActions", json.dumps(shot.cast.action_names, ensure_ascii=False))
    return root


def _write_set(file: MayaFile, shot: Shot, root: str) -> None:
    group = file.node("transform", "Set", root)
    # Mesh points are single precision, and transforms double.
    file.set("t", shot.space.offset, "double3")
    geometry = shot.header.set
    for name, mesh, colour in (
        ("floor", geometry.floor, WATER_COLOUR if shot.header.afloat else FLOOR_COLOUR),
        ("scenery", geometry.scenery, SCENERY_COLOUR),
    ):
        if len(mesh.faces):
            holder = file.node("transform", f"set_{name}", group)
            shape = write_mesh(file, f"{holder}Shape", holder, shot.space.points(mesh.vertices), mesh.faces)
            shade(file, shape, write_shader(file, f"{holder}_look", colour))


def _write_props(file: MayaFile, shot: Shot, root: str) -> None:
    props, motion, space = shot.header.props, shot.prop_frames(), shot.space
    if not props.name:
        return
    group = file.node("transform", "Props", root)
    meshes, colours = prop_meshes(props), prop_colours(props, PROP_COLOUR)
    shaders = {colour: write_shader(file, "props_look", colour) for colour in dict.fromkeys(colours)}
    for index, name in enumerate(props.name):
        node = file.node("transform", f"prop_{name}", group)
        file.add("crowdName", name)
        mesh, shader = meshes[index], shaders[colours[index]]
        shade(file, write_mesh(file, f"{node}Shape", node, space.vectors(mesh.vertices), mesh.faces), shader)
        times, rows = prop_keys(shot.frames, motion.active[:, index])
        places = space.offset + space.points(motion.position[rows, index])
        for axis, values in zip("xyz", places.T, strict=True):
            file.animate("L", f"{node}.t{axis}", times, values, places=LENGTH_PLACES)
        yaw = np.degrees(motion.heading[rows, index].astype(float))
        file.animate("A", f"{node}.r{space.up}", times, yaw, places=ANGLE_PLACES)
        file.show(node, shot.frames, motion.active[:, index], lead=0.5)
