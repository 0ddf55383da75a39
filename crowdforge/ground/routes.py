"""Route fields: from every vertex of the ground, how far a goal is and which way it lies.

Shortest paths all meet at each corner, so a crowd that followed them would walk in one file. The way given
leans from the shortest path toward the crowd's stream, and the more so the larger the crowd. It never leans
so far that it stops gaining ground.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.narrows import find_narrows
from crowdforge.ground.shortest import TOLERANCE_M, shortest_paths
from crowdforge.ground.stream import stream_directions
from crowdforge.ground.surface import Ground, Locations, cross, unit
from crowdforge.ground.walls import left_of, wall_normals

# The most that a huge crowd leans, and the size of a crowd that leans half as much.
LEAN_RAD = math.radians(65)
HALF_LEAN_CROWD = 200
# A crowd lines up with a door in a wedge, and does not spread along the wall. The most that it turns for
# that; the size of a crowd that turns half as much; and the distances between which that wears off.
LINE_UP_RAD, HALF_LINE_UP_CROWD, LINE_UP_M = math.radians(32), 20, (4.5, 7.5)
# A stream's spread is this times the square root of its size, and no less than an open patch.
SPREAD_M = 0.13
LEAST_SPREAD_M = 2.5
# A short route for a few is solved to within this.
ROUGH_M = 0.08
# At the ground's edge the way points inward by at least this sine.
OFF_WALL = 0.25
# To those who flee, a metre beside the threat counts as this many more.
DANGER = 2.0
# On a small set, this share of the greatest distance is safe enough.
FARTHEST_REFUGE = 0.75


@dataclass(frozen=True, eq=False)
class Route:
    distance: NDArray  # V, metres on foot; infinite where the goal cannot be reached
    way: NDArray  # V × 2. Next to the goal it is the step that reaches it, elsewhere of length one.
    shortest: NDArray  # V × 2: the way before it leans

    def left(self, ground: Ground, locations: Locations) -> NDArray:
        """The distance from each location."""
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(
                ground.sample(self.distance, locations), nan=np.inf, posinf=np.inf, neginf=np.inf
            )


class Seeds(NamedTuple):
    """Where a route ends: vertices, and the straight step from each to the goal."""

    vertices: NDArray
    steps: NDArray


def distances_to(
    ground: Ground, seeds: Seeds, slowness: NDArray | float = 1.0, tolerance: float = TOLERANCE_M
) -> tuple[NDArray, NDArray]:
    """Each vertex's distance and direction along the shortest path."""
    distance = np.full(len(ground.vertices), np.inf)
    distance[seeds.vertices] = np.linalg.norm(seeds.steps, axis=1)
    distance, shortest = shortest_paths(ground, distance, slowness, tolerance)
    shortest[seeds.vertices] = unit(seeds.steps)
    return distance, shortest


def solve_route(
    ground: Ground,
    seeds: Seeds,
    start: NDArray,
    crowd: int,
    slowness: NDArray | float = 1.0,
    leaning: NDArray | float = 1.0,
) -> Route:
    """The route for a crowd of that many people, who set out from the vertices `start`.

    At each vertex it leans by the share `leaning` of what it would.
    """
    distance, shortest = distances_to(ground, seeds, slowness)
    spread = max(SPREAD_M * math.sqrt(crowd), LEAST_SPREAD_M)
    stream = stream_directions(ground, shortest, seeds.vertices, start, spread)
    lean = _lean(shortest, stream, LEAN_RAD * crowd / (crowd + HALF_LEAN_CROWD))
    before, hand = _before_narrows(ground, distance, shortest)
    lean += before * (hand * LINE_UP_RAD * crowd / (crowd + HALF_LINE_UP_CROWD) - lean)
    way = _turned(ground, shortest, lean * leaning)
    way[seeds.vertices] = seeds.steps
    return Route(distance, way, shortest)


def solve_shortest(ground: Ground, seeds: Seeds, slowness: NDArray | float = 1.0) -> Route:
    """The route for a few, who do not fan out."""
    distance, shortest = distances_to(ground, seeds, slowness, ROUGH_M)
    way = _off_walls(ground, shortest)
    way[seeds.vertices] = seeds.steps
    return Route(distance, way, shortest)


def solve_flight(ground: Ground, threat: Seeds, safe: float, slowness: NDArray | float = 1.0) -> Route:
    """The route to anywhere that is `safe` metres on foot from a threat, or as far as the set allows."""
    away, toward = distances_to(ground, threat)
    safe = min(safe, FARTHEST_REFUGE * away[np.isfinite(away)].max())
    danger = 1 + DANGER * np.maximum(1 - away / max(safe, 1e-6), 0)
    distance, way = shortest_paths(ground, np.where(away >= safe, 0, np.inf), danger * slowness)
    way[away >= safe] = -toward[away >= safe]
    return Route(distance, _off_walls(ground, way), way)


class Trail(NamedTuple):
    """The footprints of several walkers, one walker after another."""

    locations: Locations
    walker: NDArray
    stride: NDArray  # 0 at each walker's start

    @property
    def ends(self) -> NDArray:
        """The index of each walker's last footprint."""
        return np.flatnonzero(np.diff(self.walker, append=-1))


def follow_route(ground: Ground, route: Route, starts: Locations, stride: float) -> Trail:
    """Walk from `starts` with nobody in the way."""
    walking, locations, trail = np.arange(len(starts.patch)), starts, []
    longest = 2 * np.nan_to_num(route.left(ground, starts), posinf=0).max(initial=0)
    for _ in range(math.ceil(longest / stride) + 1):
        trail.append((walking, locations))
        going = (stride < (left := route.left(ground, locations))) & (left < np.inf)
        walking, locations = walking[going], locations.take(going)
        if not len(walking):
            break
        ahead = locations.position[:, :2] + stride * unit(ground.sample(route.way, locations))
        which, found = ground.locate(ahead)
        level = abs(found.position[:, 2] - locations.position[which, 2]) < 2 * stride
        # Whoever would step off the ground goes on to the next patch instead.
        beside = ground.neighbours[locations.patch]
        left = np.where(beside >= 0, route.distance[ground.patches[beside]].mean(axis=2), np.inf)
        patch = np.where(
            beside.max(axis=1) >= 0, beside[np.arange(len(left)), left.argmin(axis=1)], locations.patch
        )
        locations = Locations(ground.corners[patch].mean(axis=1), patch)
        locations.position[which[level]], locations.patch[which[level]] = found.take(level)
    walker = np.concatenate([who for who, _ in trail])
    strides = np.repeat(np.arange(len(trail)), [len(who) for who, _ in trail])
    order = np.lexsort((strides, walker))
    return Trail(Locations.join([at for _, at in trail]).take(order), walker[order], strides[order])


def seeds_of(ground: Ground, goals: Sequence[Area]) -> Seeds:
    """The corners of the patches that touch any of the areas."""
    vertices, steps = [], []
    for goal in goals:
        patch = ground.patches_in(goal)
        pieces = shapely.intersection(shapely.polygons(ground.corners[patch, :, :2]), goal.outline)
        patch, pieces = patch[~shapely.is_empty(pieces)], pieces[~shapely.is_empty(pieces)]
        lines = shapely.shortest_line(shapely.points(ground.corners[patch, :, :2]), pieces[:, None])
        ends = shapely.get_coordinates(lines).reshape(-1, 2, 2)
        vertices.append(ground.patches[patch].ravel())
        steps.append(ends[:, 1] - ends[:, 0])
    return _nearest_seeds(np.concatenate(vertices), np.concatenate(steps))


def seeds_at(ground: Ground, locations: Locations) -> Seeds:
    steps = locations.position[:, None, :2] - ground.corners[locations.patch, :, :2]
    return _nearest_seeds(ground.patches[locations.patch].ravel(), steps.reshape(-1, 2))


def _nearest_seeds(vertices: NDArray, steps: NDArray) -> Seeds:
    order = np.argsort(np.linalg.norm(steps, axis=1), kind="stable")
    seeds, first = np.unique(vertices[order], return_index=True)
    return Seeds(seeds, steps[order[first]])


def leaning_way(ground: Ground, axis: NDArray, toward: NDArray, most: float) -> NDArray:
    """The shortest directions `axis`, turned by up to `most` radians toward others."""
    return _turned(ground, axis, _lean(axis, toward, most))


def _lean(axis: NDArray, toward: NDArray, most: float) -> NDArray:
    angle = np.arctan2(cross(axis, toward), (axis * toward).sum(axis=1) + 1e-9)
    # Where the two flatly disagree, a compromise would go nowhere.
    return np.clip(angle, -most, most) * np.interp(abs(angle), np.radians([75, 110]), [1, 0])


def _before_narrows(ground: Ground, distance: NDArray, shortest: NDArray) -> tuple[NDArray, NDArray]:
    """By vertex: 1 just before a narrow on its way, fading to 0; and the turn to its axis, from −1 to 1."""
    narrows, before, hand = find_narrows(ground), np.zeros(len(distance)), np.zeros(len(distance))
    near = np.flatnonzero((narrows.section_of_vertex >= 0) & np.isfinite(distance))
    section = narrows.sections.take(narrows.section_of_vertex[near])
    axis = section.axis * np.sign((shortest[section.vertex] * section.axis).sum(axis=1))[:, None]
    offset = (ground.vertices[near] - section.middle)[:, :2]
    apart, across = np.linalg.norm(offset, axis=1), cross(axis, offset)
    straight = distance[near] - distance[section.vertex] > 0.8 * apart - 0.3
    before[near] = (straight & ((offset * axis).sum(axis=1) < 0)) * np.interp(apart, LINE_UP_M, [1, 0])
    hand[near] = -np.sign(across) * np.interp(abs(across) - section.width / 2, [0, 0.6], [0, 1])
    return before, hand


def _turned(ground: Ground, axis: NDArray, angle: NDArray) -> NDArray:
    return _off_walls(ground, axis * np.cos(angle)[:, None] + left_of(axis) * np.sin(angle)[:, None])


def _off_walls(ground: Ground, way: NDArray) -> NDArray:
    inward = wall_normals(ground)
    return unit(way + inward * np.maximum(OFF_WALL - (way * inward).sum(axis=1), 0)[:, None])
