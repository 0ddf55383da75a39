"""The speed and spacing that people keep, by how crowded it is ahead of them, from their trajectories."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text

# Figures are given at crowdings of 0, this, twice this and so on, in people per m².
CROWDING_STEP, LEVELS = 0.5, 8
CROWDING_REACH_M, CLOSE_M = 1.4, 0.7
# Each neighbour ahead counts for up to this many people per m². The weights integrate to one.
CROWDING_SCALE = 3 / (math.pi * CROWDING_REACH_M**2)
# A velocity is taken over this long, which is about a stride, so that sway counts for little.
STRIDE_S = 1.0
SAMPLE_EVERY_S = 0.2
# A level with fewer samples takes its figures from those beside it.
FEWEST_SAMPLES = 30
# Median speeds outside this are a wrong unit or frame rate.
ON_FOOT_M_S = (0.05, 5.0)
# A replay is fitted to this share of its people, the first to leave. The rest are held out.
FITTED = 0.75
ROW = re.compile(r"([-+.\deE]+(\s+|$)){4}")


class People(NamedTuple):
    """A row for each person in each frame."""

    id: NDArray
    frame: NDArray
    position: NDArray  # × 2, m
    fps: float


class Habits(NamedTuple):
    """Medians, for each level of crowding."""

    speeds: tuple[float, ...]
    closeness: tuple[float, ...]


def habits_of(paths: Sequence[Path], fps: float | None, units: str | None, share: float = 1.0) -> Habits:
    """Of that `share` of the people, the first to leave."""
    crowding, *figures = np.concatenate(
        [_samples(path, read_people(path, fps, units), share) for path in paths]
    ).T
    level = np.round(crowding / CROWDING_STEP)
    known = [k for k in range(LEVELS) if (level == k).sum() >= FEWEST_SAMPLES]
    if not known:
        raise CrowdforgeError(f"{paths[0]}: too few people walk for long enough to be measured.")
    medians = ([np.median(values[level == k]) for k in known] for values in figures)
    return Habits(*(tuple(np.interp(range(LEVELS), known, each).round(2).tolist()) for each in medians))


def read_people(path: Path, fps: float | None, units: str | None) -> People:
    trajectories = _load(path, fps, units)
    now = trajectories.data.set_index(["frame", "id"])[["x", "y"]]
    for frame, person in now.index[now.index.duplicated()]:
        raise CrowdforgeError(f"{path}: person {person} is in frame {frame} twice. Keep one of the rows.")
    for frame, person in now.index[~np.isfinite(now.to_numpy()).all(axis=1)]:
        raise CrowdforgeError(f"{path}: in frame {frame}, person {person}'s x or y is missing or not finite.")
    person, frame = (trajectories.data[name].to_numpy() for name in ("id", "frame"))
    return People(person, frame, now.to_numpy(), trajectories.frame_rate)


def _samples(path: Path, people: People, share: float) -> NDArray:
    """Rows of crowding, speed and closeness."""
    person, frame, position, rate = people
    velocity, last = np.full_like(position, np.nan), np.zeros(len(person))
    order = np.lexsort((frame, person))
    for own in np.split(order, np.flatnonzero(np.diff(person[order])) + 1):
        # Files are often thinned, so the frames half a stride away may lie between rows.
        times, last[own] = frame[own] / rate, frame[own[-1]]
        for axis, values in enumerate(position[own].T):
            after, before = (
                np.interp(times + k * STRIDE_S / 2, times, values, np.nan, np.nan) for k in (1, -1)
            )
            velocity[own, axis] = (after - before) / STRIDE_S
    speed = np.linalg.norm(velocity, axis=1)

    frames = np.unique(frame)
    chosen = np.unique(frames * (1 / (SAMPLE_EVERY_S * rate)) // 1, return_index=True)[1]
    sampled = np.flatnonzero(np.isin(frame, frames[chosen]))
    # Frames are stacked farther apart than anyone's reach.
    stacked = np.column_stack([position, frame * 2 * CROWDING_REACH_M])[sampled]
    latest = np.quantile(last[np.unique(person, return_index=True)[1]], share)
    measured = sampled[np.isfinite(speed[sampled]) & (last[sampled] <= latest)]
    if len(measured) and not ON_FOOT_M_S[0] < (usual := np.median(speed[measured])) < ON_FOOT_M_S[1]:
        raise CrowdforgeError(f"{path}: its people go at {usual:.3g} m/s. Check its units and fps.")
    pairs = sampled[KDTree(stacked).query_pairs(CROWDING_REACH_M, output_type="ndarray")]
    me, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    offset = position[other] - position[me]
    distance = np.linalg.norm(offset, axis=1)
    ahead = (offset * velocity[me]).sum(axis=1) / (distance * speed[me] + 1e-9)
    crowding = CROWDING_SCALE * (1 - (distance / CROWDING_REACH_M) ** 2) ** 2 * (1 + ahead)
    closeness = np.maximum(1 - distance / CLOSE_M, 0) ** 2
    crowding, closeness = (np.bincount(me, each, len(speed)) for each in (crowding, closeness))
    return np.column_stack([crowding, speed, closeness])[measured]


def _load(path: Path, fps: float | None, units: str | None) -> Any:
    try:
        import pedpy
    except ImportError:
        raise CrowdforgeError(
            "trajectories need PedPy. Install crowdforge with its extra, [measured]."
        ) from None
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file.")
    unit = {"m": pedpy.TrajectoryUnit.METER, "cm": pedpy.TrajectoryUnit.CENTIMETER, None: None}[units]
    try:
        match path.suffix.lower():
            case ".h5" | ".hdf5":
                return pedpy.load_trajectory_from_ped_data_archive_hdf5(trajectory_file=path)
            case ".sqlite":
                return pedpy.load_trajectory_from_jupedsim_sqlite(trajectory_file=path)
        _check_rows(path)
        return pedpy.load_trajectory(trajectory_file=path, default_frame_rate=fps, default_unit=unit)
    except CrowdforgeError:
        raise
    except Exception as error:  # PedPy passes on those of pandas, h5py and sqlite3 as they are
        keys = [
            f"`{key}`"
            for word, key in (("frame rate", "fps"), ("unit", "units"))
            if word in str(error).lower()
        ]
        advice = f" See to {' and '.join(keys)}, beside `file`." if keys else ""
        raise CrowdforgeError(f"{path}: PedPy cannot read it. {error}{advice}") from None


def _check_rows(path: Path) -> None:
    """PedPy's own messages give no line."""
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if (row := text.partition("#")[0].strip()) and not ROW.match(row):
            raise CrowdforgeError(
                f"{path}:{line}: should be id, frame, x and y, with spaces or tabs between, "
                f"not {row!r:.60}. Decimals take a point, and a heading starts with #."
            )
