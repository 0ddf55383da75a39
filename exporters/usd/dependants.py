"""Layers of edits that lie over an export. They point into it, so to replace it would spoil them unseen."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from pxr import Sdf, Tf, UsdUtils

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.record import is_repeated_by
from crowdforge.files import cache_folder

MARK = "crowdforgeEdits"


def note_layer(layer: Sdf.Layer, output: Path, over: Path) -> None:
    """One that is written to another folder could not be found from the export."""
    layer.customLayerData = {MARK: True}
    with suppress(OSError):
        _notes(over).mkdir(parents=True, exist_ok=True)
        (_notes(over) / _name(output)).write_bytes(os.fsencode(output.resolve()))


def check_no_layer_is_spoiled(output: Path, shot: Shot | None) -> None:
    """`shot` is what would be written there, if that is a whole export."""
    if not output.is_file():
        return
    noted = [Path(os.fsdecode(note.read_bytes())) for note in _notes(output).glob("*")]
    beside = [each for each in output.parent.iterdir() if each.suffix.lower() in (".usd", ".usda", ".usdc")]
    _quiet = UsdUtils.CoalescingDiagnosticDelegate()  # while it lives, USD prints no warnings
    layer = next((each for each in (*beside, *noted) if _lies_over(each, output)), None)
    if layer and not (shot and (old := _opened(output)) and is_repeated_by(old, shot)):
        raise CrowdforgeError(
            f"{output}: {layer} is a layer of edits over it, and would no longer fit. Export under another "
            "name, or delete that layer and write it again afterwards."
        )


def _lies_over(path: Path, export: Path) -> bool:
    if not ((layer := _opened(path)) and layer.customLayerData.get(MARK)):
        return False
    return any((path.parent / under).resolve() == export.resolve() for under in layer.subLayerPaths)


def _opened(path: Path) -> Sdf.Layer | None:
    with suppress(Tf.ErrorException):
        return Sdf.Layer.OpenAsAnonymous(str(path), metadataOnly=True) if path.is_file() else None
    return None


def _notes(export: Path) -> Path:
    return cache_folder() / "layers" / _name(export)


def _name(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
