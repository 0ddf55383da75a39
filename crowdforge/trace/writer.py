"""Stream a trace to disk, so that memory does not grow with the shot's length."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.files import replacing
from crowdforge.trace.inputs import write_inputs, write_set_source
from crowdforge.trace.presence import is_stream
from crowdforge.trace.records import (
    FORMAT,
    FRAME_LAYOUT,
    MAX_FRAMES,
    VERSION,
    Events,
    Frames,
    Gaze,
    Header,
    PropFrames,
)
from crowdforge.trace.shield import ShieldedFile
from crowdforge.trace.tiles import TileWriter

TEXT = h5py.string_dtype()
EVENT_TYPES = {"time": "f8", "agent": "i4", "kind": TEXT, "target": "i4"}


class FrameWriter:
    """A group of agents' frames. Its first frame tells whether they are a stream, and so go in tiles.

    A crowd that is there from the start is stored plainly, which is the quickest to write and to read.
    """

    def __init__(self, group: h5py.Group, frames: int, agents: int) -> None:
        self.written, self._group, self._size = 0, group, (frames, agents)
        self._plain = [] if frames else _allocate(group, Frames._fields, *self._size)
        self._tiles: TileWriter | None = None

    def add(self, frames: Frames) -> None:
        if not len(frames.active):
            return
        if not self.written:
            if is_stream(int(frames.active[0].sum()), self._size[1]):
                self._tiles = TileWriter(self._group, *self._size)
            else:
                self._plain = _allocate(self._group, Frames._fields, *self._size)
        span = slice(self.written, self.written + len(frames.active))
        if self._tiles:
            self._tiles.add(frames)
        else:
            for dataset, values in zip(self._plain, frames, strict=True):
                dataset[span] = values
        self.written = span.stop


class TraceWriter:
    def __init__(self, path: Path, file: h5py.File, disk: ShieldedFile, header: Header) -> None:
        self._path, self._file, self._disk, self._header = path, file, disk, header
        _write_header(file, header)
        self.add_gazes(header.gazes)
        write_inputs(file, path)
        if header.set.source:
            write_set_source(file, path, header.set.source)
        self._frames = FrameWriter(file.create_group("frames"), header.frame_count, len(header.agents.id))
        self._props = _allocate(file["props"], PropFrames._fields, header.frame_count, len(header.props.name))
        if header.trimmed.agents:
            before, after, locked = header.trimmed
            self._trimmed = FrameWriter(file.create_group("trimmed"), before + after, locked)
            file["trimmed"].attrs["size"] = header.trimmed
        self._events = [
            file.create_dataset(f"events/{name}", (0,), kind, maxshape=(None,), chunks=(1024,))
            for name, kind in EVENT_TYPES.items()
        ]

    @property
    def frames_written(self) -> int:
        return self._frames.written

    def add_frames(self, frames: Frames, props: PropFrames | None = None) -> None:
        header, frames = self._header, Frames(*self._stored("frames", frames))
        if not (first := self.frames_written) and len(frames.active):
            late = int(np.count_nonzero(~frames.active[0]))
            check_room(
                self._path, header.frame_count, len(header.agents.id), len(header.props.name), late=late
            )
        self._frames.add(frames)
        if props:
            for dataset, values in zip(self._props, self._stored("props", props), strict=True):
                dataset[first : self.frames_written] = values
        self._disk.raise_failure()

    def add_trimmed(self, frames: Frames) -> None:
        """The locked agents' frames outside this take, in order."""
        self._trimmed.add(Frames(*self._stored("trimmed", frames)))

    def _stored(self, group: str, fields: Frames | PropFrames) -> Iterator[NDArray]:
        for name, values in fields._asdict().items():
            with np.errstate(over="ignore"):
                stored = np.asarray(values, FRAME_LAYOUT[name][1])
            if stored.dtype.kind == "f" and not np.isfinite(stored).all():
                raise CrowdforgeError(
                    f"{self._path}: not written: {group}/{name} came to hold NaN or infinity. "
                    "Look in the scene and its plugins for a number that is far too large or small."
                )
            yield stored

    def add_gazes(self, gazes: Sequence[Gaze]) -> None:
        """Once, in place of the header's: when a region starts may be known only after the run."""
        if gazes:
            self._file["gazes"] = json.dumps([gaze._asdict() for gaze in gazes], ensure_ascii=False)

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


def check_room(path: Path, frames: int, agents: int, props: int = 0, *, late: int = 0) -> None:
    """`late` of the agents are absent from the first frame. A stream's size is not known in advance."""
    check_length(path, frames)
    if is_stream(agents - late, agents):
        agents = 0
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
    check_length(path, header.frame_count)
    with replacing(path) as scratch, ShieldedFile(scratch, "w+") as disk:
        with h5py.File(disk, "w") as file:
            writer = TraceWriter(path, file, disk, header)
            yield writer
        disk.raise_failure()
        if writer.frames_written != header.frame_count:
            raise RuntimeError(f"wrote {writer.frames_written} of {header.frame_count} frames")


def _allocate(group: h5py.Group, names: Iterable[str], frames: int, items: int) -> list[h5py.Dataset]:
    return [
        group.create_dataset(name, (frames, items, *FRAME_LAYOUT[name][0]), FRAME_LAYOUT[name][1])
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
    if (spots := header.spots).name:
        texts |= {"spots/name": spots.name, "spots/kind": spots.kind}
        for name, kind in (("of", "i4"), ("position", "f4"), ("heading", "f4")):
            file[f"spots/{name}"] = np.asarray(getattr(spots, name), kind)
    for name, values in texts.items():
        file[name] = np.array(list(values), TEXT)
    file["props/size"] = np.asarray(header.props.size, "f4")
    file["props/colour"] = np.asarray(header.props.colour, "f4").reshape(-1, 3)
    kinds, defaults = ("i4", "i4", "f4", "f4", "?", "i8", "i4", "i8", "i4", "i4", "i4"), header.agent_defaults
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
