"""A shot as one USD layer. docs/reference/usd.md lists its prims."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pxr import Gf, Sdf, Tf

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.exporters.textures import write_textures
from crowdforge.exporters.usd.camera import write_camera
from crowdforge.exporters.usd.crowd import write_crowd
from crowdforge.exporters.usd.dependants import check_no_layer_is_spoiled, note_layer
from crowdforge.exporters.usd.edit_layer import shared_textures, write_edits
from crowdforge.exporters.usd.events import write_events
from crowdforge.exporters.usd.heroes import hero_name, write_heroes
from crowdforge.exporters.usd.layer import Types, asset_path, attribute, define
from crowdforge.exporters.usd.looks import Looks
from crowdforge.exporters.usd.record import open_earlier, write_record
from crowdforge.exporters.usd.rigs import Rigs
from crowdforge.exporters.usd.scenery import write_props, write_set
from crowdforge.exporters.usd.viewport import add_variants, for_renders
from crowdforge.files import Draft, check_output, drafting, note_input


def write_export(
    shot: Shot, output: Path, *, progress: Progress | None = None, over: str | PathLike[str] | None = None
) -> None:
    """The whole crowd, or with `over` just what its edits change in that earlier export."""
    if over is None:
        check_no_layer_is_spoiled(output, shot)
        return write(shot, output, progress=progress, for_any_host=True)
    if not shot.unedited_cast:
        raise CrowdforgeError(f"{output}: --over writes only what edits change. Give --edits too.")
    note_input(over := Path(over), "the export that this layer goes over")
    earlier = open_earlier(over, shot)
    check_output(output)
    check_no_layer_is_spoiled(output, None)
    with drafting() as draft, _new_layer(shot, output, draft) as layer:
        layer.subLayerPaths.append(asset_path(over, output.parent))
        note_layer(layer, output, over)
        textures = shared_textures(shot, over, output, draft)
        write_edits(layer, shot, earlier, textures, progress or (lambda *_: None))


def write(shot: Shot, output: Path, *, progress: Progress | None = None, for_any_host: bool = False) -> None:
    """`for_any_host` adds what Blender has no use for: the variant for Maya, and the record for edits."""

    def report(done: int) -> None:
        if progress:
            progress(done, len(shot.frames) + len(shot.heroes))

    with drafting() as draft, _new_layer(shot, output, draft) as layer:
        root = define(layer.pseudoRoot, "Crowd", "Xform")
        root.kind = "component"
        if shot.space.offset.any():
            attribute(root, "xformOp:translate", Types.Double3, Gf.Vec3d(*shot.space.offset))
            attribute(root, "xformOpOrder", Types.TokenArray, ["xformOp:translate"], uniform=True)
        looks = Looks(root, write_textures(shot.materials, output, draft))
        everyone = np.arange(len(shot.agents))
        write_crowd(root, looks, shot, everyone, lambda done, _: report(done), viewport=for_any_host)
        scope, rigs = define(root, "Heroes", "Scope"), Rigs(root, looks, shot.space)
        write_heroes(scope, rigs, shot, lambda done, _: report(len(shot.frames) + done))
        write_set(root, looks, shot, output.parent)
        write_props(root, looks, shot)
        write_events(root, looks, shot)
        write_camera(root, shot)
        if for_any_host:
            add_variants(root)
            for agent in np.setdiff1d(shot.heroes, shot.editable):
                for_renders(scope.nameChildren[hero_name(shot, agent)])
            write_record(layer, shot)


@contextmanager
def _new_layer(shot: Shot, output: Path, draft: Draft) -> Iterator[Sdf.Layer]:
    scratch = draft(output)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=scratch.parent) as folder:
        # Only a binary layer can be saved as it grows, so text is made from one at the end.
        binary = Path(folder, "crowd.partial")
        text = binary.with_suffix(".usda") if output.suffix.lower() == ".usda" else None
        binary.touch()
        try:
            layer = Sdf.Layer.New(Sdf.FileFormat.FindById("usdc"), str(binary))
            layer.defaultPrim = "Crowd"
            layer.startTimeCode, layer.endTimeCode = shot.frames[0], shot.frames[-1]
            layer.timeCodesPerSecond = layer.framesPerSecond = shot.fps
            layer.pseudoRoot.SetInfo("upAxis", shot.space.up.upper())
            layer.pseudoRoot.SetInfo("metersPerUnit", shot.space.metres_per_unit)
            yield layer
            layer.Save()
            if text:
                layer.Export(str(text))
        except Tf.ErrorException as error:
            raise CrowdforgeError(f"{output}: cannot be written: {error.args[0].commentary}.") from error
        layer.Clear()  # Windows moves no file that is open
        (text or binary).replace(scratch)
