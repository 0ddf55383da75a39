"""FBX, which only Blender can read for us, as glTF."""

import hashlib
import logging
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdforge.blender.process import VARIABLE, Blender, find_blender
from crowdforge.errors import CrowdforgeError
from crowdforge.files import cache_folder, note_input, replacing, tracking_inputs

SCRIPT = Path(__file__).with_name("from_fbx.py")

log = logging.getLogger(__name__)


@tracking_inputs()
def convert(fbx: Path, output: Path, *, blender: str | PathLike[str] | None = None) -> list[str]:
    """Write an FBX file as glTF. Return the names of its takes."""
    if fbx.suffix.lower() != ".fbx" or not fbx.is_file():
        raise CrowdforgeError(
            f"{fbx}: {'is not an .fbx' if fbx.exists() else 'no such file'}. Give an FBX file."
        )
    if output.suffix.lower() != ".glb":
        raise CrowdforgeError(f"{output}: the result is a .glb. Change the suffix.")
    program = find_blender(blender)
    note_input(fbx)
    return _write(program, fbx, output)


def cached_gltf(fbx: Path) -> Path:
    """Blender is needed only the first time that these bytes are seen."""
    with fbx.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(SCRIPT.read_bytes()))
    output = cache_folder() / "fbx" / f"{digest.hexdigest()}.glb"
    if not output.is_file():
        try:
            program = find_blender(mend=f"Set {VARIABLE} to Blender 4.5 or later, or list a glTF instead.")
        except CrowdforgeError as error:
            raise CrowdforgeError(f"{fbx.name}: an FBX is read through Blender. {error}") from None
        log.info("Converting %s through Blender.", fbx)
        _write(program, fbx, output)
    return output


def _write(program: Blender, fbx: Path, output: Path) -> list[str]:
    with (
        replacing(output) as scratch,
        TemporaryDirectory(prefix=".", suffix=".partial", dir=scratch.parent) as folder,
    ):
        draft = Path(folder).absolute() / "draft.glb"
        (takes,) = program.run(SCRIPT, fbx=str(fbx.absolute()), glb=str(draft))
        draft.replace(scratch)
    return takes
