"""A shot as one USD layer. docs/usd.md lists its prims."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pxr import Gf, Sdf, Tf

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.exporters.textures import TexturePaths, write_textures
from crowdforge.exporters.usd.camera import write_camera
from crowdforge.exporters.usd.crowd import write_crowd
from crowdforge.exporters.usd.events import write_events
from crowdforge.exporters.usd.heroes import write_heroes
from crowdforge.exporters.usd.layer import Types, attribute, define
from crowdforge.exporters.usd.looks import Looks
from crowdforge.exporters.usd.rigs import Rigs
from crowdforge.exporters.usd.scenery import write_props, write_set
from crowdforge.files import drafting


def write(shot: Shot, output: Path, *, progress: Progress | None = None) -> None:
    with drafting() as draft:
        scratch = draft(output)
        textures = write_textures(shot.materials, output, draft)
        with TemporaryDirectory(prefix=".", suffix=".partial", dir=scratch.parent) as folder:
            # Only a binary layer can be saved as it grows, so text is made from one at the end.
            binary = Path(folder, "crowd.partial")
            text = binary.with_suffix(".usda") if output.suffix.lower() == ".usda" else None
            try:
                _write_layer(shot, binary, text, output.parent, textures, progress)
            except Tf.ErrorException as error:
                raise CrowdforgeError(f"{output}: cannot be written: {error.args[0].commentary}.") from error
            (text or binary).replace(scratch)


def _write_layer(
    shot: Shot, path: Path, text: Path | None, folder: Path, textures: TexturePaths, progress: Progress | None
) -> None:
    path.touch()
    layer = Sdf.Layer.New(Sdf.FileFormat.FindById("usdc"), str(path))
    layer.defaultPrim = "Crowd"
    layer.startTimeCode, layer.endTimeCode = shot.frames[0], shot.frames[-1]
    layer.timeCodesPerSecond = layer.framesPerSecond = shot.fps
    layer.pseudoRoot.SetInfo("upAxis", shot.space.up.upper())
    layer.pseudoRoot.SetInfo("metersPerUnit", shot.space.metres_per_unit)

    root = define(layer.pseudoRoot, "Crowd", "Xform")
    root.kind = "component"
    if shot.space.offset.any():
        attribute(root, "xformOp:translate", Types.Double3, Gf.Vec3d(*shot.space.offset))
        attribute(root, "xformOpOrder", Types.TokenArray, ["xformOp:translate"], uniform=True)

    def report(done: int) -> None:
        if progress:
            progress(done, len(shot.frames) + len(shot.heroes))

    looks = Looks(root, textures)
    write_crowd(root, looks, shot, lambda done, _: report(done))
    scope, rigs = define(root, "Heroes", "Scope"), Rigs(root, looks, shot.space)
    write_heroes(scope, rigs, shot, lambda done, _: report(len(shot.frames) + done))
    write_set(root, looks, shot, folder)
    write_props(root, looks, shot)
    write_events(root, looks, shot)
    write_camera(root, shot)
    layer.Save()
    if text:
        layer.Export(str(text))
