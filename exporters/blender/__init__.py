"""A shot as a Blender scene, which streams the crowd from a USD beside it. See docs/reference/blender.md."""

import logging
import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.exporters.textures import write_textures
from crowdforge.files import SideFile, drafting, replacing

ADDON = Path(__file__).with_name("crowdforge_blender")
# A camera is framed on at most this many frames, and this many places in all.
SURVEY_FRAMES = 12
SURVEY_PLACES = 20_000

log = logging.getLogger(__name__)


def write(
    shot: Shot, output: Path, *, progress: Progress | None = None, blender: str | PathLike[str] | None = None
) -> None:
    from crowdforge.exporters import usd
    from crowdforge.exporters.usd.set_reference import rebase_references

    program = find_blender(blender)
    # Not shot.usd, which may be the artist's export for another program, in other units.
    crowd = output.with_name(f"{output.name}.usd")
    origin = np.array(shot.header.origin) * (shot.space.offset + shot.space.shift).any()
    # Both files are made apart, under their final names, so that a failure leaves an earlier pair whole.
    with drafting() as draft:
        # Artists light the scene. Beside the new one, the old one's relative paths still hold.
        new_scene = draft(output, keep_in=output.parent)
        new_crowd = draft(SideFile(crowd, lambda _: output.is_file(), output))
        write_textures(shot.materials, crowd, draft)
        with TemporaryDirectory(prefix=".", suffix=".partial", dir=output.parent) as scratch:
            layer = Path(scratch).absolute() / crowd.name
            blend = layer.with_name("scene.blend")
            usd.write(shot, layer, progress=progress)
            places = survey(shot) + origin
            moves = program.run(
                ADDON.with_name("save_scene.py"), usd=str(layer), blend=str(blend), places=places.tolist()
            )
            rebase_references(layer, output.parent)
            shutil.move(layer, new_crowd)
            shutil.move(blend, new_scene)
    for moved in moves:
        log.warning(
            "The set lies too far out for Blender, so the scene's origin is the world's %.3f, %.3f, %.3f.",
            *moved,
        )


def survey(shot: Shot) -> NDArray:
    """M × 3, in the trace's space: where the agents are seen in the course of the shot."""
    chosen = np.unique(np.linspace(shot.indices[0], shot.indices[-1], SURVEY_FRAMES).astype(int))
    frames = [shot.trace.unedited.frames(index, index + 1) for index in chosen]
    places = np.concatenate([frame.position[0, shot.agents] for frame in frames])
    present = np.concatenate([frame.active[0, shot.agents] for frame in frames])
    places = places[present] if present.any() else places
    return places[:: -(-len(places) // SURVEY_PLACES)]


def write_addon(output: str | PathLike[str]) -> None:
    """Write the add-on as a `.zip` that Blender installs."""
    if Path(output).suffix.lower() != ".zip":
        raise CrowdforgeError(f"{output}: the add-on is a .zip. Change the suffix.")
    with replacing(Path(output)) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED) as archive:
        for module in sorted(ADDON.glob("*.py")):
            archive.writestr(f"{ADDON.name}/{module.name}", module.read_bytes())
