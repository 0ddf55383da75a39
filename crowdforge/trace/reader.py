"""Open a trace, and read it a run of frames at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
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
)

# About 30 MB of frames.
BLOCK_AGENT_FRAMES = 1_000_000


class Trace:
    def __init__(self, path: Path, file: h5py.File) -> None:
        self.path = path
        self.header = _read_header(file)
        self._frames = {name: file["frames"][name] for name in Frames._fields}
        self._props = [file["props"][name] for name in PropFrames._fields]
        self._events = [file["events"][name] for name in Events._fields]
        for name, dataset in self._frames.items():
            expected = (self.header.frame_count, len(self.header.agents.id), *FRAME_LAYOUT[name][0])
            if dataset.shape != expected:
                raise ValueError(f"frames/{name} has shape {dataset.shape}, not {expected}")
        props = self.header.props
        if props.colour.shape not in ((0, 3), (len(props.name), 3)):
            raise ValueError(f"props/colour has shape {props.colour.shape}, not {(len(props.name), 3)}")
        if not ((props.colour >= 0) & (props.colour <= 1)).all():
            raise ValueError("props/colour is not from 0 to 1")

    @property
    def unedited(self) -> "Trace":
        """What choices are made by that an edit must not disturb, such as heroes and framing."""
        return self

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        """The frames with indices from `start` up to `stop`."""
        frames = Frames(*(dataset[start:stop] for dataset in self._frames.values()))
        if not all(
            np.isfinite(values).all() for values in (frames.position, frames.velocity, frames.heading)
        ):
            raise CrowdforgeError(f"{self.path}: the trace holds NaN or infinity. Simulate it again.")
        return frames

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, Frames]]:
        """The same frames in runs that fit in memory, each with the index of its first."""
        stop = self.header.frame_count if stop is None else stop
        length = max(1, BLOCK_AGENT_FRAMES // max(1, len(self.header.agents.id)))
        for first in range(start, stop, length):
            yield first, self.frames(first, min(first + length, stop))

    def positions(self, index: int) -> NDArray:
        """N × 3: everyone's, in one frame."""
        return self._frames["position"][index]

    def prop_frames(self, start: int = 0, stop: int | None = None) -> PropFrames:
        return PropFrames(*(dataset[start:stop] for dataset in self._props))

    def events(self) -> Events:
        time, agent, kind, target = self._events
        events = Events(time[:], agent[:], kind.asstr()[:], target[:])
        highest = max(events.agent.max(initial=-1), events.target.max(initial=-1))
        if highest >= len(self.header.agents.id) or not np.isfinite(events.time).all():
            raise CrowdforgeError(
                f"{self.path}: an event has no finite time, or names an agent that the trace has not. "
                "Simulate it again."
            )
        return events

    def indices(self, frames: tuple[int, int] | None) -> range:
        """The indices of an inclusive range of frame numbers; all of them for None."""
        first = self.header.start_frame
        last = first + self.header.frame_count - 1
        if frames is not None and np.shape(frames) != (2,):
            raise CrowdforgeError(f"frames should be the first and the last, as in (1, 240), not {frames!r}.")
        low, high = frames or (first, last)
        if not first <= low <= high <= last:
            raise CrowdforgeError(
                f"{self.path}: has frames {first} to {last}, so {low}-{high} cannot be taken."
            )
        return range(low - first, high - first + 1)


@contextmanager
def open_trace(path: Path) -> Iterator[Trace]:
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file. `crowdforge simulate` makes a trace.")
    if not h5py.is_hdf5(path):
        raise CrowdforgeError(
            f"{path}: not a trace (it is not an HDF5 file). `crowdforge simulate` makes one."
        )
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise CrowdforgeError(f"{path}: the trace is truncated or damaged: {error}") from error
    with file:
        if str(file.attrs.get("format")) != FORMAT:
            raise CrowdforgeError(f"{path}: an HDF5 file, but not a crowdforge trace.")
        try:
            if (found := int(file.attrs["version"])) > VERSION:
                raise CrowdforgeError(
                    f"{path}: trace format version {found} is newer than this crowdforge reads ({VERSION}). "
                    "Upgrade crowdforge."
                )
            trace = Trace(path, file)
        except (KeyError, ValueError, OSError) as error:
            raise CrowdforgeError(f"{path}: the trace is damaged: {error}") from error
        yield trace


def _read_header(file: h5py.File) -> Header:
    def texts(name: str) -> tuple[str, ...]:
        return tuple(file[name].asstr()[:])

    def mesh(name: str) -> Mesh:
        return Mesh(file[f"set/{name}/vertices"][:], file[f"set/{name}/faces"][:])

    x, y, z = map(float, file.attrs["origin"])
    transform = file["set"].attrs
    return Header(
        fps=float(file.attrs["fps"]),
        frame_count=len(file["frames/position"]),
        agents=Agents(*(file["agents"][name][:] for name in Agents._fields)),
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
        ),
        states=texts("states/name"),
        areas=dict(zip(texts("areas/name"), texts("areas/outline"), strict=True)),
        props=Props(
            texts("props/name"), texts("props/shape"), file["props/size"][:], file["props/colour"][:]
        ),
        origin=(x, y, z),
        start_frame=int(file.attrs["start_frame"]),
        handles=int(file.attrs["handles"]),
        seed=int(file.attrs["seed"]),
        scene=file["scene"].asstr()[()],
    )
