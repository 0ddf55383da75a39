"""The layers that Blender reads a crowd through."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy

from . import joints
from .figures import Figure, frames_of, sharing_heroes
from .scene import Refusal
from .usd import Sdf, Tf, Usd

STAGE_SETTINGS = (
    "defaultPrim upAxis metersPerUnit startTimeCode endTimeCode timeCodesPerSecond framesPerSecond"
)


def open_stage(path: str) -> Any:
    if not Path(path).is_file():
        raise Refusal(f"{path}: no such file.")
    try:
        stage = Usd.Stage.Open(path)
        stage.Reload()  # an earlier import may still hold what this file was
    except Tf.ErrorException:
        raise Refusal(f"{path}: not a USD file, or a damaged one. Export it again.") from None
    if not all(stage.GetPrimAtPath(f"/Crowd/{name}") for name in ("Agents", "Cues", "Heroes", "Set")):
        raise Refusal(f"{path}: not a crowd. `crowdforge export TRACE -o shot.usd` writes one.")
    return stage


def joints_within(stage: Any, figures: list[Figure]) -> str:
    """Add them to a USD that was made for Blender alone."""
    joints.write_joints(stage.GetRootLayer(), figures, frames_of(stage))
    return stage.GetRootLayer().realPath


def joints_beside(stage: Any, figures: list[Figure]) -> str:
    """A file named by all that it is made from. So it is made once, and no other scene's is replaced."""
    source, digest = Path(stage.GetRootLayer().realPath), hashlib.sha256()
    for used in (joints.__file__, *filter(None, (layer.realPath for layer in stage.GetLayerStack()))):
        with Path(used).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    name = f"{source.stem}.joints-{digest.hexdigest()[:10]}.usd"
    for folder in [source.parent, *Path(bpy.data.filepath).parents[:1]]:
        if (folder / name).is_file():
            return str(folder / name)
        if os.access(folder, os.W_OK):
            try:
                with TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as scratch:
                    draft = Path(scratch, "joints.usd")
                    joints.write_joints(_layer_like(stage, draft), figures, frames_of(stage))
                    return str(draft.replace(folder / name))
            except (OSError, Tf.ErrorException) as error:
                raise Refusal(f"{folder / name}: cannot be written: {str(error).strip()}") from None
    raise Refusal(
        f"{source}: its skinned agents need a file of joints, and its folder cannot be written to. "
        "Save this scene in one that can, and import it again."
    )


@contextmanager
def importable(stage: Any, parts: list[str], joints_file: str | None) -> Iterator[str]:
    """The crowd for Blender's importer: each shared mesh once, in place of the heroes who share them."""
    with TemporaryDirectory(prefix="crowdforge-") as scratch:
        layer = _layer_like(stage, Path(scratch, "crowd.usd"))
        layer.subLayerPaths = list(dict.fromkeys(filter(None, (joints_file, stage.GetRootLayer().realPath))))
        with Sdf.ChangeBlock():
            for hero in sharing_heroes(stage):
                Sdf.CreatePrimInLayer(layer, hero.GetPath()).active = False
            for number, name in enumerate(parts):
                prim = Sdf.CreatePrimInLayer(layer, f"/Crowd/Parts/part_{number}")
                prim.specifier = prim.nameParent.specifier = Sdf.SpecifierDef
                prim.nameParent.typeName = "Xform"
                prim.inheritPathList.Prepend(f"/Crowd/_Parts/{name}")
        layer.Save()
        path = layer.realPath
        del layer  # Windows deletes no file that is open
        yield path


def _layer_like(stage: Any, path: Path) -> Any:
    layer = Sdf.Layer.CreateNew(str(path))
    for setting in STAGE_SETTINGS.split():
        layer.pseudoRoot.SetInfo(setting, stage.GetMetadata(setting))
    return layer
