"""Roads: their lanes, and the cars on each as movers."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.walls import left_of
from crowdforge.scene.things import Road
from crowdforge.staging.movers import Track, floor_heights
from crowdforge.staging.site import Site

MAX_CARS = 2000


class Lane(NamedTuple):
    name: str
    start: NDArray  # x, y, z of its middle
    along: NDArray  # unit vector in plan
    length: float
    width: float
    speed: float
    cars: list[Track]

    @property
    def outline(self) -> shapely.Geometry:
        line = shapely.LineString([self.start[:2], self.start[:2] + self.along * self.length])
        return line.buffer(self.width / 2, cap_style="flat")


def lay_road(site: Site, name: str, road: Road) -> list[Lane]:
    ends, random = site.points(road.line), site.scene.random(f"road {name}")
    length = float(np.linalg.norm(ends[1, :2] - ends[0, :2]))
    if not 2 * road.car[0] <= length <= MAX_CARS * road.gap[0] * road.speed[0]:
        message = f"is {length:,.1f} m long, and should hold from 2 to {MAX_CARS:,} cars. Check its units."
        raise site.scene.error(("roads", name, "line"), message)
    if np.isnan(ends[:, 2]).any():
        ends[:, 2] = np.median(floor_heights(site, np.linspace(ends[0, :2], ends[1, :2], 50)))

    lanes = []
    for label, (start, end) in zip("ab", [ends, ends[::-1]] if road.two_way else [ends], strict=False):
        along = (end - start)[:2] / length
        aside = np.append(-left_of(along) * road.lane / 2 * road.two_way, 0)
        heading = np.arctan2(along[1], along[0])
        pose = np.column_stack([[start + aside, end + aside], [heading, heading]])
        speed = random.uniform(*road.speed)
        lap = length / speed
        passes = np.cumsum([0, *random.uniform(*road.gap, int(lap / road.gap[0]))])
        # The last car is followed by the first, on its next lap.
        passes = passes[: max(1, (passes <= lap - road.gap[0]).sum())] + random.uniform(0, lap)
        cars = [
            Track(f"{name}_{label}_car_{k + 1}", "box", road.car, np.array([time, time + lap]), pose, True)
            for k, time in enumerate(passes)
        ]
        lanes.append(Lane(f"{name}_{label}", start + aside, along, length, road.lane, speed, cars))
    return lanes
