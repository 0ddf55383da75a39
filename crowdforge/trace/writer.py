"""Stream a trace to disk, so that memory does not grow with the shot's length."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from crowdforge.errors import CrowdforgeError
from crowdforge.files import replacing
from crowdforge.trace.inputs import write_inputs
from crowdforge.trace.records import (
    FORMAT,
    FRAME_LAYOUT,
    MAX_FRAMES,
    VERSION,
    Events,
    Frames,
    Header,
    PropFrames,
)
from crowdforge.trace.shield import ShieldedFile

TEXT = h5py.string_dtype()
EVENT_TYPES = {"time": "f8", "agent": "i4", "kind": TEXT, "target": "i4"}


class TraceWriter:
    def __init__(self, path: Path, file: h5py.File, disk: ShieldedFile, header: Header) -> None:
        self.frames_written, self._path, self._disk = 0, path, disk
        _write_header(file, header)
        write_inputs(file, path)
        self._frames = _allocate(file, "frames", Frames._fields, header.frame_count, len(header.agents.id))
        self._props = _allocate(file, "props", PropFrames._fields, header.frame_count, len(header.props.name))
        self._trimmed, self._trimmed_written = [], 0
        if header.trimmed.agents:
            before, after, locked = header.trimmed
            self._trimmed = _allocate(file, "trimmed", Frames._fields, before + after, locked)
            file["trimmed"].attrs["size"] = header.trimmed
        self._events = [
            file.create_dataset(f"events/{name}", (0,), kind, maxshape=(None,), chunks=(1024,))
            for name, kind in EVENT_TYPES.items()
        ]

    def add_frames(self, frames: Frames, props: PropFrames | None = None) -> None:
        span = slice(self.frames_written, self.frames_written + len(frames.position))
        for dataset, values in (
            *zip(self._frames, frames, strict=True),
            *zip(self._props, props or (), strict=False),
        ):
            with np.errstate(over="ignore"):
                stored = np.asarray(values, dataset.dtype)
            if not np.isfinite(stored).all():
                raise CrowdforgeError(
                    f"{self._path}: not written: {dataset.name[1:]} came to hold NaN or infinity. "
                    "Look in the scene and its plugins for a number that is far too large or small."
                )
            dataset[span] = stored
        self.frames_written = span.stop
        self._disk.raise_failure()

    def add_trimmed(self, frames: Frames) -> None:
        """The locked agents' frames outside this take, in order."""
        span = slice(self._trimmed_written, self._trimmed_written + len(frames.position))
        for dataset, values in zip(self._trimmed, frames, strict=True):
            dataset[span] = values
        self._trimmed_written = span.stop

    def add_events(self, events: Events) -> None:
        for dataset, values in zip(self._events, events, strict=True):
            start = len(dataset)
            dataset.resize((start + len(values),))
            dataset[start:] = np.asarray(values, dataset.dtype)


def check_length(where: object, frames: int) -> None:
    if frames > MAX_FRAMES:
        raise CrowdforgeError(
            f"{where}: {frames:,} frames are more than the limit of {MAX_FRAMES:,}. "
            "Lower the duration or the frame rate."
        )


def check_room(path: Path, frames: int, agents: int, props: int = 0) -> None:
    check_length(path, frames)
    needed = frames * (agents * _row_bytes(Frames._fields) + props * _row_bytes(PropFrames._fields))
    folder = next(filter(os.path.isdir, path.absolute().parents), None)
    if folder and needed > (free := shutil.disk_usage(folder).free):
        raise CrowdforgeError(
            f"{path}: the trace needs {needed / 1e6:,.1f} MB and the disk has {free / 1e6:,.1f} MB free. "
            "Make room, or lower the duration, the frame rate or the number of agents."
        )


def _row_bytes(fields: Iterable[str]) -> int:
    return sum(np.empty(*FRAME_LAYOUT[name]).nbytes for name in fields)


@contextmanager
def write_trace(path: Path, header: Header) -> Iterator[TraceWriter]:
    """The trace appears at `path` only once all its frames are written."""
    check_room(path, header.frame_count, len(header.agents.id), len(header.props.name))
    with replacing(path) as scratch, ShieldedFile(scratch, "w+") as disk:
        with h5py.File(disk, "w") as file:
            writer = TraceWriter(path, file, disk, header)
            yield writer
        disk.raise_failure()
        if writer.frames_written != header.frame_count:
            raise RuntimeError(f"wrote {writer.frames_written} of {header.frame_count} frames")


def _allocate(
    file: h5py.File, group: str, names: Iterable[str], frames: int, items: int
) -> list[h5py.Dataset]:
    return [
        file.create_dataset(f"{group}/{name}", (frames, items, *FRAME_LAYOUT[name][0]), FRAME_LAYOUT[name][1])
        for name in names
    ]


def _write_header(file: h5py.File, header: Header) -> None:
    file.attrs.update(
        format=FORMAT,
        version=VERSION,
        product_version=version("crowdforge"),
        fps=float(header.fps),
        start_frame=header.start_frame,
        handles=header.handles,
        origin=np.array(header.origin, "f8"),
        seed=header.seed,
    )
    file["scene"] = header.scene
    texts: dict[str, Iterable[str]] = {
        "groups/name": header.groups,
        "groups/body": header.bodies,
        "brains/name": header.brains.keys(),
        "brains/sha256": header.brains.values(),
        "states/name": header.states,
        "areas/name": header.areas.keys(),
        "areas/outline": header.areas.values(),
        "props/name": header.props.name,
        "props/shape": header.props.shape,
    }
    for name, values in texts.items():
        file[name] = np.array(list(values), TEXT)
    file["props/size"] = np.asarray(header.props.size, "f4")
    file["props/colour"] = np.asarray(header.props.colour, "f4").reshape(-1, 3)
    kinds, defaults = ("i4", "i4", "f4", "f4", "?", "i8", "i4", "i8"), header.agent_defaults
    for (name, values), kind in zip(header.agents._asdict().items(), kinds, strict=True):
        if name not in defaults or not np.array_equal(values, defaults[name]):
            file[f"agents/{name}"] = np.asarray(values, kind)
    for name, mesh in (("floor", header.set.floor), ("scenery", header.set.scenery)):
        file[f"set/{name}/vertices"] = np.asarray(mesh.vertices, "f4").reshape(-1, 3)
        file[f"set/{name}/faces"] = np.asarray(mesh.faces, "i4").reshape(-1, 3)
    file["set"].attrs.update(
        up=header.set.up,
        metres_per_unit=header.set.metres_per_unit,
        scale=header.set.scale,
        sha256=header.set.sha256,
    )
