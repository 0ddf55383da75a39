"""Where a trace may be written."""

from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.errors import CrowdforgeError
from crowdforge.files import check_output, note_input
from crowdforge.scene.loading import Scene

TRACE_SUFFIXES = (".h5", ".hdf5", ".hdf")


def trace_path(output: str | Path, scene: Scene, flag: str = "-o") -> Path:
    """Checked, so that a slip neither replaces an export or an input, nor shows only after the work."""
    as_text = genre_of(scene).TEXT_SUFFIXES
    if (path := Path(output)).suffix.lower() not in (*TRACE_SUFFIXES, *as_text):
        text = "".join(f", or {suffix} for text" for suffix in as_text)
        raise CrowdforgeError(
            f"{path}: a trace's name should end in .h5{text}. `crowdforge export` makes other files."
        )
    if scene.spec.locked:
        note_input(scene.folder / scene.spec.locked.trace, "the scene's locked take")
    check_output(path, flag)
    return path
