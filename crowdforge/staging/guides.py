"""Guide curves. A crowd walks along one in a band, and still finds its way round what stands in it."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.areas import Area
from crowdforge.ground.routes import Route, Seeds, distances_to, leaning_way
from crowdforge.ground.surface import Ground, cross, unit
from crowdforge.ground.walls import left_of
from crowdforge.scene.direction import Guide
from crowdforge.scene.source import Keys
from crowdforge.staging.site import Site

SAMPLE_M = 0.25
# A field cannot cross itself, so a curve is cut into sections that each turn by at most this.
SECTION_RAD = math.radians(100)
# A metre outside the band counts as this many.
OUTSIDE = 8.0
ALONG_RAD = math.radians(55)
GATE_DEPTH_M = 0.4


class Section(NamedTuple):
    points: NDArray  # K × 3, evenly spaced; heights are NaN for a curve in plan
    width: float

    def gate(self, end: int) -> Area:
        """A bar across the band, at its first point (0) or its last (−1)."""
        across = left_of(self.tangents[end]) * self.width / 2
        middle, z = self.points[end, :2], self.points[end, 2]
        bar = shapely.LineString([middle - across, middle + across]).buffer(GATE_DEPTH_M, cap_style="flat")
        return Area(bar) if np.isnan(z) else Area(bar, 0, z - 1.5, z + 1.5)

    @property
    def tangents(self) -> NDArray:
        return unit(np.gradient(self.points[:, :2], axis=0))


def guide_sections(site: Site, guide: Guide, keys: Keys) -> list[Section]:
    points = site.curve(guide, keys)
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1))])
    if not 1 <= along[-1] <= 100_000:
        raise site.scene.error(
            keys, f"the guide is {along[-1]:,.2f} m long. Check its points and their units."
        )
    stations = np.linspace(0, along[-1], math.ceil(along[-1] / SAMPLE_M) + 1)
    points = np.column_stack([np.interp(stations, along, axis) for axis in points.T])
    steps = unit(np.diff(points[:, :2], axis=0))
    headings = np.cumsum(np.arctan2(cross(steps[:-1], steps[1:]), (steps[:-1] * steps[1:]).sum(axis=1)))
    cuts = [0]
    for k in range(len(headings)):
        if np.ptp(headings[cuts[-1] : k + 1]) > SECTION_RAD and k - cuts[-1] > 1:
            cuts.append(k)
    ends = [*cuts[1:], len(points) - 1]
    return [Section(points[first : last + 1], guide.width) for first, last in zip(cuts, ends, strict=True)]


def solve_section(ground: Ground, section: Section, gate: Seeds, slowness: NDArray | float = 1.0) -> Route:
    axes = 2 if np.isnan(section.points).any() else 3
    off, nearest = KDTree(section.points[:, :axes]).query(ground.vertices[:, :axes])
    outside = np.clip(off - section.width / 2, 0, 1)
    distance, shortest = distances_to(ground, gate, (1 + (OUTSIDE - 1) * outside) * slowness)
    # Within the band, go parallel to the curve rather than cut its bends.
    way = leaning_way(ground, shortest, section.tangents[nearest] * (outside == 0)[:, None], ALONG_RAD)
    way[gate.vertices] = gate.steps
    return Route(distance, way, shortest)
