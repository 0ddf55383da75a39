"""Stream a trace to disk, so that memory does not grow with the shot's length."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from crowdforge.errors import CrowdforgeError
from crowdforge.files import replacing
from crowdforge.trace.records import FORMAT, FRAME_LAYOUT, VERSION, Events, Frames, Header, PropFrames

TEXT = h5py.string_dtype()
EVENT_TYPES = {"time": "f8", "agent": "i4", "kind": TEXT, "target": "i4"}
BYTES_PER_AGENT_FRAME = sum(np.empty(shape, kind).nbytes for shape, kind in FRAME_LAYOUT.values())


class TraceWriter:
    def __init__(self, file: h5py.File, header: Header) -> None:
        self.frames_written = 0
        _write_header(file, header)
        self._frames = _allocate(file, "frames", Frames._fields, header.frame_count, len(header.agents.id))
        self._props = _allocate(file, "props", PropFrames._fields, header.frame_count, len(header.props.name))
        self._events = [
            file.create_dataset(f"events/{name}", (0,), kind, maxshape=(None,), chunks=(1024,))
            for name, kind in EVENT_TYPES.items()
        ]

    def add_frames(self, frames: Frames, props: PropFrames | None = None) -> None:
        span = slice(self.frames_written, self.frames_written + len(frames.position))
        for dataset, values in zip(self._frames, frames, strict=True):
            dataset[span] = np.asarray(values, dataset.dtype)
        if props is not None:
            for dataset, values in zip(self._props, props, strict=True):
                dataset[span] = np.asarray(values, dataset.dtype)
        self.frames_written = span.stop

    def add_events(self, events: Events) -> None:
        for dataset, values in zip(self._events, events, strict=True):
            start = len(dataset)
            dataset.resize((start + len(values),))
            dataset[start:] = np.asarray(values, dataset.dtype)


@contextmanager
def write_trace(path: Path, header: Header) -> Iterator[TraceWriter]:
    """The trace appears at `path` only once all its frames are written."""
    with replacing(path) as scratch:
        needed = header.frame_count * len(header.agents.id) * BYTES_PER_AGENT_FRAME
        if needed > (free := shutil.disk_usage(scratch.parent).free):
            raise CrowdforgeError(
                f"{path}: the trace needs {needed / 1e9:,.1f} GB and the disk has {free / 1e9:,.1f} GB free. "
                "Lower the duration, the frame rate or the number of agents."
            )
        with h5py.File(scratch, "w") as file:
            writer = TraceWriter(file, header)
            yield writer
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
    for (name, values), kind in zip(
        header.agents._asdict().items(), ("i4", "i4", "f4", "f4", "?"), strict=True
    ):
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
