"""Open a trace, and read it a run of frames at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.trace import soundness
from crowdforge.trace.inputs import note_inputs, read_set_source
from crowdforge.trace.presence import Presence
from crowdforge.trace.records import (
    FORMAT,
    FRAME_LAYOUT,
    VERSION,
    Agents,
    Events,
    Frames,
    Header,
    Mesh,
    PropFrames,
    Props,
    SetGeometry,
    Spots,
    Trimmed,
)
from crowdforge.trace.tiles import open_frames, read_columns

# About 30 MB of frames.
BLOCK_AGENT_FRAMES = 1_000_000


class Trace:
    def __init__(self, path: Path, file: h5py.File) -> None:
        self.path = path
        self.header = _read_header(file, path)
        self._frames = {name: open_frames(file, f"frames/{name}") for name in Frames._fields}
        self._props = [file["props"][name] for name in PropFrames._fields]
        self._events = [file["events"][name] for name in Events._fields]
        soundness.check_header(self.header)
        before, after, locked = self.header.trimmed
        trimmed = Frames._fields if locked else ()
        self._trimmed = [open_frames(file, f"trimmed/{name}") for name in trimmed]
        for group, names, size in (
            ("frames", Frames._fields, (self.header.frame_count, len(self.header.agents.id))),
            ("props", PropFrames._fields, (self.header.frame_count, len(self.header.props.name))),
            ("trimmed", trimmed, (before + after, locked)),
        ):
            for name in names:
                rest, kind = FRAME_LAYOUT[name]
                kinds = {"f4": "f", "?": "b", "u1": "iu"}[kind]
                shape = (*size, *rest)
                soundness.check_layout(f"{group}/{name}", file[group][name], shape, kinds)

    @property
    def unedited(self) -> "Trace":
        """What choices are made by that an edit must not disturb, such as heroes and framing."""
        return self

    @cached_property
    def presence(self) -> Presence:
        count, active = len(self.header.agents.id), self._frames["active"]
        with _blaming(self.path):
            return Presence.of((active[run.start : run.stop] for run in self._runs(0, None)), count)

    def frames(self, start: int = 0, stop: int | None = None, agents: NDArray | None = None) -> Frames:
        """The frames with indices from `start` up to `stop`, of everyone or of these places along N."""
        rows = slice(start, stop)
        with _blaming(self.path):
            frames = Frames._make(
                dataset[rows] if agents is None else read_columns(dataset, rows, agents)
                for dataset in self._frames.values()
            )
            soundness.check_frames(frames, self.header)
        return frames

    def trimmed_frames(self, start: int, stop: int) -> Frames:
        """Rows of the locked agents' frames outside this take: those before it, then those after it."""
        with _blaming(self.path):
            frames = Frames(*(dataset[start:stop] for dataset in self._trimmed))
            soundness.check_frames(frames, self.header)
        return frames

    def blocks(
        self, start: int = 0, stop: int | None = None, agents: NDArray | None = None
    ) -> Iterator[tuple[int, Frames]]:
        """The same frames in runs that fit in memory, each with the index of its first."""
        for run in self._runs(start, stop):
            yield run.start, self.frames(run.start, run.stop, agents)

    def present_blocks(
        self, start: int = 0, stop: int | None = None, margin: int = 0
    ) -> Iterator[tuple[int, NDArray, Frames]]:
        """As `blocks`, of only those who are on stage within `margin` frames: their places along N, too."""
        presence = self.presence.widened(margin)
        for run in self._runs(start, stop):
            agents = np.flatnonzero(presence.during(run))
            yield run.start, agents, self.frames(run.start, run.stop, agents)

    def _runs(self, start: int, stop: int | None) -> Iterator[range]:
        stop = self.header.frame_count if stop is None else stop
        length = max(1, BLOCK_AGENT_FRAMES // len(self.header.agents.id))
        return (range(first, min(first + length, stop)) for first in range(start, stop, length))

    def positions(self, index: int) -> NDArray:
        """N × 3: everyone's, in one frame."""
        with _blaming(self.path):
            soundness.check_positions(positions := self._frames["position"][index])
        return positions

    def prop_frames(self, start: int = 0, stop: int | None = None) -> PropFrames:
        with _blaming(self.path):
            soundness.check_props(frames := PropFrames(*(dataset[start:stop] for dataset in self._props)))
        return frames

    def events(self) -> Events:
        time, agent, kind, target = self._events
        with _blaming(self.path):
            events = Events(time[:], agent[:], _texts(kind), target[:])
            soundness.check_events(events, self.header)
        return events

    def indices(self, frames: tuple[int, int] | None) -> range:
        """The indices of an inclusive range of frame numbers; all of them for None."""
        first = self.header.start_frame
        last = first + self.header.frame_count - 1
        if frames is not None and (np.shape(frames) != (2,) or np.asarray(frames).dtype.kind not in "iu"):
            raise CrowdforgeError(f"frames should be the first and the last, as in (1, 240), not {frames!r}.")
        low, high = frames or (first, last)
        if not first <= low <= high <= last:
            asked = f"{low}-{high}" if low != high else f"frame {low}"
            raise CrowdforgeError(f"{self.path}: has frames {first} to {last}, so {asked} cannot be taken.")
        return range(low - first, high - first + 1)


@contextmanager
def open_trace(path: Path) -> Iterator[Trace]:
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file. `crowdforge simulate` makes a trace.")
    try:
        if not h5py.is_hdf5(path):
            raise CrowdforgeError(
                f"{path}: not a trace (it is not an HDF5 file). `crowdforge simulate` makes one."
            )
        file = h5py.File(path, "r")
    except OSError as error:
        raise CrowdforgeError(f"{path}: the trace is truncated or damaged: {error}") from error
    with file:
        with _blaming(path):
            if str(file.attrs.get("format")) != FORMAT:
                raise CrowdforgeError(f"{path}: an HDF5 file, but not a crowdforge trace.")
            if (found := int(file.attrs["version"])) > VERSION:
                raise CrowdforgeError(
                    f"{path}: trace format version {found} is newer than this crowdforge reads ({VERSION}). "
                    "Upgrade crowdforge."
                )
            trace = Trace(path, file)
            note_inputs(file, path)
        yield trace


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """h5py raises any of these, by where in the file the damage lies."""
    try:
        yield
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        RuntimeError,
        OSError,
    ) as error:
        raise CrowdforgeError(f"{path}: the trace is damaged: {error}. Simulate it again.") from error


def _texts(dataset: h5py.Dataset) -> NDArray:
    soundness.check_layout(dataset.name[1:], dataset, (len(dataset),), "OS")
    return dataset.asstr()[:]


def _read_header(file: h5py.File, path: Path) -> Header:
    def texts(name: str) -> tuple[str, ...]:
        return tuple(_texts(file[name]))

    def mesh(name: str) -> Mesh:
        return Mesh(file[f"set/{name}/vertices"][:], file[f"set/{name}/faces"][:])

    def spots() -> Spots:
        of, position, heading = (file["spots"][name][:] for name in Spots._fields[2:])
        return Spots(texts("spots/name"), texts("spots/kind"), of, position, heading)

    x, y, z = map(float, file.attrs["origin"])
    transform = file["set"].attrs
    return Header(
        fps=float(file.attrs["fps"]),
        frame_count=len(file["frames/position"]),
        agents=Agents(**{name: file["agents"][name][:] for name in Agents._fields if name in file["agents"]}),
        groups=texts("groups/name"),
        bodies=texts("groups/body") if "groups/body" in file else (),
        brains=dict(zip(texts("brains/name"), texts("brains/sha256"), strict=True)),
        set=SetGeometry(
            floor=mesh("floor"),
            scenery=mesh("scenery"),
            up=transform["up"],
            metres_per_unit=float(transform["metres_per_unit"]),
            scale=float(transform["scale"]),
            sha256=transform["sha256"],
            source=read_set_source(file, path),
        ),
        states=texts("states/name"),
        areas=dict(zip(texts("areas/name"), texts("areas/outline"), strict=True)),
        props=Props(
            texts("props/name"), texts("props/shape"), file["props/size"][:], file["props/colour"][:]
        ),
        spots=spots() if "spots" in file else Spots(),
        origin=(x, y, z),
        start_frame=int(file.attrs["start_frame"]),
        handles=int(file.attrs["handles"]),
        seed=int(file.attrs["seed"]),
        scene=file["scene"].asstr()[()],
        trimmed=Trimmed(*map(int, file["trimmed"].attrs["size"])) if "trimmed" in file else Trimmed(),
        gazes=soundness.gazes_in(file["gazes"].asstr()[()]) if "gazes" in file else (),
    )
