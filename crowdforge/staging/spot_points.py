"""Where a scene says that its seats and counters are."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.scene.columns import read_columns, refuse
from crowdforge.staging.site import Site


class SpotPoints(NamedTuple):
    position: NDArray  # N × 3, as in the trace; a height that is not given is NaN
    heading: NDArray  # N, radians
    # Takes indices and what is wrong with those. For typed points it raises, with their lines. Those that were
    # found on an object or a curve are left out instead, so it returns.
    blame: Callable[[NDArray, str], None]


def spot_points(site: Site, name: str) -> SpotPoints:
    spec = site.scene.spec.spots[name]
    path = site.scene.file(str(spec.points), ("spots", name, "points"))
    values, lines = read_columns(path, ("x", "y"), ("z", "heading"))
    position = site.points(np.column_stack([values[axis] for axis in "xyz" if axis in values]))
    heading = np.radians(values.get("heading", np.full(len(lines), np.nan)))
    heading = np.where(np.isnan(heading), _facing(site, name, position), heading)

    def blame(which: NDArray, fault: str) -> None:
        refuse(path, [(lines[row], fault) for row in which])

    blame(np.flatnonzero(np.isnan(heading)), f'has no heading. Add one, or give "{name}" a facing.')
    return SpotPoints(position, heading, blame)


def _facing(site: Site, name: str, position: NDArray) -> NDArray | float:
    """Radians, or NaN if the scene does not say."""
    facing = site.scene.spec.spots[name].facing
    if facing and facing.toward:
        way = site.middle(facing.toward) - position[:, :2]
        return np.arctan2(way[:, 1], way[:, 0])
    return np.radians(facing.degrees or 0.0) if facing else np.nan
