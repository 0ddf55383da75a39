"""What an export was made from, kept in its layer, so that a layer of edits can tell that it fits."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pxr import Sdf, Tf, Vt

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.shot import Shot
from crowdforge.files import referenced_by

KEY = "crowdforge"
NOTED = ("edited", "posed_anew", "copies")
# What must be the same, in the order of blame: a change in one can change those after it.
OPTIONS = {
    "frames": "--frames or --start-frame",
    "agents": "--ids or --group",
    "space": "--up, --units or --recentre",
    "clips": "--clips, or files that it names",
    "camera": "--camera",
    "heroes": "--heroes or --hero-ids, or the edits' `heroes`",
    "events": "--no-events",
}


def write_record(layer: Sdf.Layer, shot: Shot) -> None:
    noted = {"edited": shot.edited, "posed_anew": shot.posed_anew}
    noted = {name: np.setdiff1d(agents, shot.copies) for name, agents in noted.items()}
    noted["copies"] = shot.ids[shot.copies]
    places = {name: Vt.IntArray(agents.tolist()) for name, agents in noted.items()}
    layer.customLayerData = {KEY: _sources(shot) | places}


def open_earlier(path: Path, shot: Shot) -> Sdf.Layer:
    """An export of the same take with the same options, whatever its edits."""
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file. --over takes an earlier USD export of this shot.")
    try:
        layer = Sdf.Layer.OpenAsAnonymous(str(path))  # not the copy that this process may have open
    except Tf.ErrorException:
        layer = None
    if not layer:
        raise CrowdforgeError(f"{path}: not a USD file, or a damaged one. Export the whole crowd again.")
    record, sources = layer.customLayerData.get(KEY), _sources(shot)
    if layer.subLayerPaths and layer.GetPrimAtPath("/Crowd/Edited"):
        raise CrowdforgeError(
            f"{path}: is itself a layer of edits. Put all the edits in one file, and give --over the "
            f"export under it, {layer.subLayerPaths[0]}."
        )
    if not _is_whole(layer, record) or record.get("version") != sources["version"]:
        raise CrowdforgeError(
            f"{path}: not a USD export by this version of crowdforge, or one that belongs to a .blend. "
            "Export the whole crowd again, as .usd."
        )
    if record.get("take") != sources["take"]:
        raise CrowdforgeError(
            f"{path}: was exported from another take than {shot.trace.path}. Give the trace that it came "
            "from, or export the whole crowd again."
        )
    for key, flags in OPTIONS.items():
        if record.get(key) != sources[key]:
            raise CrowdforgeError(
                f"{path}: differs from this export in {flags}. Repeat the options that it was exported "
                "with, on unchanged files, or export the whole crowd again."
            )
    return layer


def is_repeated_by(layer: Sdf.Layer, shot: Shot) -> bool:
    """Whether the shot would come out just the same. Edits are not recorded, so neither may have any."""
    record = layer.customLayerData.get(KEY)
    if not isinstance(record, dict) or len(shot.posed_anew) or any(record.get(name) for name in NOTED):
        return False
    return all(record.get(key) == value for key, value in _sources(shot).items())


def noted_in(layer: Sdf.Layer) -> list[NDArray]:
    """Of its own shot: the `edited` and the `posed_anew` but for copies, and the copies' ids."""
    return [np.array(layer.customLayerData[KEY][name], int) for name in NOTED]


def _is_whole(layer: Sdf.Layer, record: object) -> bool:
    if not isinstance(record, dict):
        return False
    lists = (isinstance(record.get(name), Vt.IntArray) for name in NOTED)
    return all(lists) and all(layer.GetPrimAtPath(f"/Crowd/{name}") for name in ("Agents/Poses", "Heroes"))


def _sources(shot: Shot) -> dict[str, str]:
    space, camera = shot.space, shot.camera
    origin = space.shift, space.offset
    files = {file.resolve() for each in shot.clip_files for file in (each, *referenced_by(each))}
    optics = (camera.eye, camera.axes, camera.lens, camera.film, camera.offset, camera.clip) if camera else ()
    everyone, heroes, editable = (
        each[~np.isin(each, shot.copies)]
        for each in (np.arange(len(shot.agents)), shot.heroes, shot.editable)
    )
    return {
        "version": version("crowdforge"),
        "take": _of_file(shot.trace.path),
        "frames": f"{shot.frames[0]} to {shot.frames[-1]}, from index {shot.indices[0]}",
        "agents": _of_numbers(shot.agents[everyone]),
        "space": _of_numbers(space.up_axis, space.metres_per_unit, space.units_per_metre, *origin),
        "clips": " ".join(sorted(_of_file(file) for file in files if file.is_file())),
        "camera": _of_numbers(*optics),
        "heroes": _of_numbers(
            heroes, -1, editable, *shot.promoted[0][shot.promoted[0] < len(everyone)], shot.skins_large
        ),
        "events": str(shot.events),
    }


def _of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _of_numbers(*arrays: ArrayLike) -> str:
    """Rounded, since machines differ in the last digits."""
    rounded = (np.rint(np.asarray(each, float) * 1e5).astype("<i8").tobytes() for each in arrays)
    return hashlib.sha256(b"".join(rounded)).hexdigest()[:16]
