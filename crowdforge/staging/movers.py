"""Keyframed movers: where each is at any time."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.scene.columns import read_columns, refuse
from crowdforge.scene.direction import Mover
from crowdforge.scene.source import Keys
from crowdforge.staging.site import Site

PERSON_SIZE_M = (0.5, 0.5, 1.8)
# Headings and floor heights are worked out this often along a track.
SAMPLE_S = 0.05
STILL_M_S = 0.01
# Things farther apart than this in height are on different floors, and neither see nor touch.
SAME_FLOOR_M = 1.5


class KeyTable(NamedTuple):
    time: NDArray  # K, s
    position: NDArray  # K × 3; heights may be NaN
    heading: NDArray  # K, radians; may be NaN
    size: tuple[float, float, float] | None = None  # as modelled


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    shape: str
    size: tuple[float, float, float]
    time: NDArray  # S
    pose: NDArray  # S × 4: the middle of the underside, and the heading
    loop: bool
    spin: float = 0.0  # rad/s, on top of the poses' headings

    @property
    def repeats(self) -> bool:
        """Whether any moment of its motion is as good a start as another."""
        return self.loop or len(self.time) == 1

    def at(self, times: NDArray) -> NDArray:
        """Poses, as above. Outside its keys a mover stands still, unless it loops."""
        laps, spun = np.zeros(len(times)), self.spin * times
        if self.loop and (period := self.time[-1] - self.time[0]) > 0:
            laps, times = np.divmod(times - self.time[0], period)
            times = times + self.time[0]
        pose = np.column_stack([np.interp(times, self.time, column) for column in self.pose.T])
        pose[:, 3] += spun + laps * 2 * np.pi * round((self.pose[-1, 3] - self.pose[0, 3]) / (2 * np.pi))
        return pose

    def jumps(self, times: NDArray, within: float) -> NDArray:
        """Whether it is back at the start of a loop that does not close, for less than `within` seconds."""
        if not self.loop or np.linalg.norm(self.pose[-1, :2] - self.pose[0, :2]) < 0.1:
            return np.zeros(len(times), bool)
        return (times - self.time[0]) % np.ptp(self.time) < within

    def distance(self, points: NDArray, time: float) -> NDArray:
        """From N × 3 points to the box around it; infinite for those on another floor."""
        x, y, z, heading = self.at(np.array([time]))[0]
        cos, sin = np.cos(heading), np.sin(heading)
        local = (points[:, :2] - (x, y)) @ [[cos, -sin], [sin, cos]]
        apart = np.linalg.norm(np.maximum(abs(local) - np.divide(self.size[:2], 2), 0), axis=1)
        return np.where(abs(points[:, 2] - z) < SAME_FLOOR_M, apart, np.inf)

    def velocity(self, times: NDArray) -> NDArray:
        """In plan. The slower side counts, so that the jump at the end of a loop is no speed."""
        here = self.at(times)[:, :2]
        after, before = self.at(times + SAMPLE_S)[:, :2] - here, here - self.at(times - SAMPLE_S)[:, :2]
        slower = np.linalg.norm(after, axis=1) < np.linalg.norm(before, axis=1)
        return np.where(slower[:, None], after, before) / SAMPLE_S


def load_track(site: Site, name: str, mover: Mover) -> Track:
    keys: Keys = ("movers", name)
    table = _typed(site, mover, keys) if mover.keys else _from_file(site, mover, keys)
    if np.ptp(table.time) > 86_400:
        raise site.scene.error(keys, "its keys span more than a day. Times are seconds, or {frame: N}.")
    times = _sample_times(table.time)
    position = _through(table.time, table.position[:, :2], times)
    heading = _headings(table, times, position)
    given = np.isfinite(table.position[:, 2])
    height = (
        np.interp(times, table.time[given], table.position[given, 2])
        if given.any()
        else floor_heights(site, position)
    )
    size = mover.size or table.size or PERSON_SIZE_M
    shape = mover.shape or ("box" if max(size[:2]) > 1 else "cylinder")
    pose = np.column_stack([position, height, heading])
    return Track(name, shape, size, times, pose, mover.loop, np.radians(mover.spin))


def _sample_times(key_times: NDArray) -> NDArray:
    """The keys' own times, and regular ones between them."""
    regular = np.arange(key_times[0], key_times[-1], SAMPLE_S)
    # Over the gap between a key and a time that all but equals it, the velocity would be rounding error.
    on_key = np.searchsorted(key_times, regular - 1e-6) < np.searchsorted(key_times, regular + 1e-6)
    return np.union1d(key_times, regular[~on_key])


def _through(time: NDArray, values: NDArray, times: NDArray) -> NDArray:
    """Smoothly through the keys and never past them, so that two equal keys are a stop."""
    from scipy.interpolate import PchipInterpolator  # slow to import, and most shots have no movers

    return PchipInterpolator(time, values)(times) if len(time) > 1 else values


def _headings(table: KeyTable, times: NDArray, position: NDArray) -> NDArray:
    if (given := np.isfinite(table.heading)).any():
        return np.interp(times, table.time[given], np.unwrap(table.heading[given]))
    velocity = np.gradient(position, times, axis=0) if len(times) > 1 else np.zeros((1, 2))
    if not (moving := np.linalg.norm(velocity, axis=1) > STILL_M_S).any():
        return np.zeros(len(times))
    return np.interp(times, times[moving], np.unwrap(np.arctan2(velocity[moving, 1], velocity[moving, 0])))


def floor_heights(site: Site, plan: NDArray) -> NDArray:
    which, locations = site.drop(np.column_stack([plan, np.full(len(plan), np.nan)]))
    if not len(which):
        return np.full(len(plan), site.ground.vertices[:, 2].min())
    return np.interp(np.arange(len(plan)), which, locations.position[:, 2])


def _typed(site: Site, mover: Mover, keys: Keys) -> KeyTable:
    typed = mover.keys or ()
    time = np.array([site.scene.spec.time(key.time) for key in typed])
    for late in np.flatnonzero(np.diff(time) <= 0)[:1]:
        raise site.scene.error((*keys, "keys", int(late) + 1), "should come later than the key before it.")
    heading = np.radians([np.nan if key.heading is None else key.heading for key in typed])
    return KeyTable(time, site.points([key.at for key in typed]), heading)


def _from_file(site: Site, mover: Mover, keys: Keys) -> KeyTable:
    spec, path = site.scene.spec, site.scene.file(str(mover.file), (*keys, "file"))
    if path.suffix.lower() != ".csv":
        return _animated(site, path, mover.prim)
    values, lines = read_columns(path, ("x", "y"), ("time", "frame", "z", "heading"))
    if "time" not in values and "frame" not in values:
        raise CrowdforgeError(f'{path}:1: needs a column named "frame", or "time" in seconds.')
    time = (values["frame"] - spec.first_frame) / spec.fps if "frame" in values else values["time"]
    faults = [(lines[row], "has no frame or time. Fill it in.") for row in np.flatnonzero(np.isnan(time))]
    early = np.flatnonzero(np.diff(time) <= 0) + 1
    refuse(path, faults + [(lines[row], "should come later than the row before it.") for row in early])
    position = site.points(np.column_stack([values[axis] for axis in "xyz" if axis in values]))
    return KeyTable(time, position, np.radians(values.get("heading", np.full(len(time), np.nan))))


def _animated(site: Site, path: Path, prim: str | None) -> KeyTable:
    from crowdforge.sets.readers.animation import read_animation

    spec = site.scene.spec
    found = read_animation(path, prim, scale=spec.set.scale)
    time = (found.frames - spec.first_frame) / spec.fps
    size = tuple(found.size) if min(found.size) > 0 else None
    return KeyTable(time, found.positions - site.set.typing.origin, found.headings, size)
