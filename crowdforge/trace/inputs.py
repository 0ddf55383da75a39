"""The files that a take was made from, which nothing that is made from its trace may replace."""

import json
import os
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import h5py
import numpy as np

from crowdforge.files import OF_THE_TAKE, current_inputs, note_input, note_take
from crowdforge.trace.records import SetSource


def write_inputs(file: h5py.File, path: Path) -> None:
    """They are named from the trace's folder, so a project can move, and no home folder's name shows."""
    bundled = [Path(str(files(f"crowdforge.{name}"))).resolve() for name in ("brains", "scenes")]
    names = []
    for source in map(Path.resolve, current_inputs().roles):
        if not any(map(source.is_relative_to, bundled)):
            with suppress(ValueError):  # on another of Windows' drives
                names.append(os.fsencode(Path(os.path.relpath(source, path.resolve().parent)).as_posix()))
    file["inputs"] = np.array(list(dict.fromkeys(names)), h5py.string_dtype())


def write_set_source(file: h5py.File, path: Path, source: SetSource) -> None:
    try:
        name = Path(os.path.relpath(source.file, path.resolve().parent))
    except ValueError:  # on another of Windows' drives
        name = source.file
    file["set/source/file"] = np.array(os.fsencode(name.as_posix()), h5py.string_dtype())
    file.create_dataset("set/source/shown", data=source.shown, compression="gzip")


def read_set_source(file: h5py.File, path: Path) -> SetSource | None:
    if "set/source" not in file:
        return None
    source = os.path.normpath(path.resolve().parent / os.fsdecode(file["set/source/file"][()]))
    return SetSource(Path(source), file["set/source/shown"][:])


def note_inputs(file: h5py.File, path: Path) -> None:
    folder = path.resolve().parent
    settings = json.loads(file["scene"][()])
    # A take holds all of the one that it locked, so a later take may have that one's name.
    locked = Path(settings.pop("locked", {}).get("trace", "")).name
    sources = [folder / os.fsdecode(name) for name in file.get("inputs", ())]
    # The first is the scene. If that is not there, the trace has been moved, and the paths lead astray.
    if sources and sources[0].is_file():
        for source in sources:
            if source.name != locked:
                note_input(source, OF_THE_TAKE)
    note_take(settings, path)
    note_input(path, "the trace itself")
