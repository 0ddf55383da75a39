"""Where the crowd will be, how densely and heading which way.

A sample of the cast walks its routes with nobody in the way, and leaves a footprint at each stride.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.routes import Trail, follow_route
from crowdforge.ground.surface import Locations
from crowdforge.staging.itinerary import END
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts

SCOUTS = 600
STRIDE_M = 0.5
# Footprints this near in space and time tell the density.
CROWDING_M, CROWDING_S = 1.5, 4.0
# Stretches heights, so that other floors are out of every search.
FLOORS_APART = (1, 1, 4)


@dataclass(frozen=True, eq=False)
class Footprints:
    stage: Stage
    locations: Locations
    group: NDArray
    leg: NDArray
    stride: NDArray  # the number of strides along this leg; a scout's are consecutive
    seconds: NDArray  # when it is there
    people: NDArray  # how many of the crowd this scout stands for

    @cached_property
    def _places(self) -> KDTree:
        return KDTree(self.locations.position * FLOORS_APART)

    @cached_property
    def _walls(self) -> KDTree:
        return KDTree(self.stage.ground.vertices[np.unique(self.stage.ground.walls)])

    def nearest(self, point: NDArray) -> int:
        return self._places.query(point * FLOORS_APART)[1]

    def around(self, focus: int, radius: float) -> NDArray:
        return np.sort(self._places.query_ball_point(self._places.data[focus], radius))

    def wall_distance(self, points: NDArray) -> NDArray:
        return self._walls.query(points)[0]

    def density(self, focus: int) -> float:
        """People per m² around a footprint, at its time."""
        spec, near = self.stage.scene.spec, self.around(focus, CROWDING_M)
        near = near[abs(self.seconds[near] - self.seconds[focus]) <= CROWDING_S]
        seconds_each = (
            STRIDE_M / np.array([group.speed.mean for group in spec.groups.values()])[self.group[near]]
        )
        window = CROWDING_S + np.clip(self.seconds[focus] + spec.preroll, 0, CROWDING_S)
        return (self.people[near] * seconds_each).sum() / (window * np.pi * CROWDING_M**2)


def scout(stage: Stage, cast: Starts) -> Footprints:
    scene, parts = stage.scene, []
    for number, (name, group) in enumerate(scene.spec.groups.items()):
        members = np.flatnonzero(cast.group == number)
        scouts = members[:: max(1, len(members) // max(20, SCOUTS * len(members) // len(cast.id)))]
        locations = cast.locations.take(scouts)
        clock = np.maximum(np.maximum(cast.enters, cast.sets_off)[scouts], -scene.spec.preroll)
        for leg in (stage.orders.of_group[name] or [END]) if len(scouts) else ():
            trail = Trail(locations, np.arange(len(scouts)), np.zeros(len(scouts), int))
            if leg != END:
                trail = follow_route(stage.ground, stage.orders.goal_of(leg).route, locations, STRIDE_M)
            prints, stride = trail.locations, trail.stride
            seconds = clock[trail.walker] + stride * STRIDE_M / group.speed.mean
            locations, clock = prints.take(trail.ends), seconds[trail.ends]
            kept = (seconds <= scene.duration) | (stride == 0)
            groups, legs, people = (np.full(kept.sum(), v) for v in (number, leg, len(members) / len(scouts)))
            parts.append((prints.take(kept), groups, legs, stride[kept], seconds[kept], people))
    locations_column, *columns = zip(*parts, strict=True)
    return Footprints(stage, Locations.join(list(locations_column)), *map(np.concatenate, columns))


def brains_in_charge(prints: Footprints) -> tuple[NDArray, NDArray]:
    """Each footprint's brain, and a time at which that holds.

    A scout may be long gone when a timed region starts, so every other one is taken to be there by then.
    """
    stage, spec = prints.stage, prints.stage.scene.spec
    mixes = [list(group.brain) for group in spec.groups.values()]
    walker = np.cumsum(prints.stride == 0)
    brain = np.array([mixes[g][k % len(mixes[g])] for g, k in zip(prints.group, walker, strict=True)], object)
    index, seconds = np.arange(len(brain)), prints.seconds.copy()
    for region in spec.regions:
        held = np.isin(np.array(list(spec.groups))[prints.group], region.groups or list(spec.groups))
        if region.area:
            inside = stage.areas[region.area].contains(prints.locations.position)
            been_in = np.maximum.accumulate(np.where(inside, index, -1)) >= index - prints.stride
            held &= been_in if region.latch else inside
        if region.start or region.end:
            held &= walker % 2 == 1
            seconds[held] = spec.time(region.start) if region.start else -spec.preroll
            if region.stagger and region.stagger.source:
                away = prints.locations.position[held, :2] - stage.middle(region.stagger.source)
                seconds[held] += np.linalg.norm(away, axis=1) / region.stagger.speed
        if region.brain:
            brain[held] = region.brain
    return brain, seconds
