"""Navigation points: spread evenly over any ground, with the way on foot to each from everywhere.

Ways run over a graph whose nodes are the points and then the ground's vertices. The ground's own edges join
whatever can be walked between, however narrow; straight links to and between points take out their zigzags.
"""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from crowdforge.ground.shortest import WALL_COST
from crowdforge.ground.surface import Ground, Locations
from crowdforge.sets import Set
from crowdforge.staging.sight import in_view
from crowdforge.staging.site import Site

# Points are picked from this many times as many random locations.
CANDIDATES = 16
# They keep this far from the ground's edge, and from each other. So a small set has fewer.
OFF_WALLS_M, LEAST_SPACING_M = 0.35, 0.8
# A point is linked to those of its nearest that are in view, and so is a vertex.
POINT_LINKS, VERTEX_LINKS = 20, 3
# How many nodes along its way an agent looks, for the farthest that it can run straight to.
HOPS = 4
# Ways are solved to this many points at a time, which bounds the memory for a large ground.
SOLVED_AT_ONCE = 64
# The distance between points that no way joins.
CUT_OFF_M = 1e6


@lru_cache(maxsize=4)
def _navigation(loaded: Set, count: int) -> "Navigation":
    return Navigation(loaded.ground, _spread(loaded, count))


def navigation_of(site: Site) -> "Navigation":
    """The same for every seed."""
    return _navigation(site.set, site.scene.spec.navigation_points)


class Navigation:
    def __init__(self, ground: Ground, points: Locations) -> None:
        self.ground, self.points, self.count = ground, points, len(points.patch)
        self.islands = ground.islands[points.patch]
        self.tree = KDTree(points.position)
        self.spacing = float(self.tree.query(points.position, [min(2, self.count)])[0].mean())  # m
        self._nodes = np.vstack([points.position, ground.vertices])
        self._graph = self._links()
        self._owner = dijkstra(
            self._graph, indices=np.arange(self.count), min_only=True, return_predecessors=True
        )[2][self.count :]
        # By point, solved when first needed: the next node from every node, and the distance to every point.
        self._toward = np.zeros((self.count, len(self._nodes)), np.min_scalar_type(len(self._nodes)))
        self._apart = np.zeros((self.count, self.count), "f4")
        self._solved = np.zeros(self.count, bool)

    @cached_property
    def distances(self) -> NDArray:
        """P × P, metres on foot."""
        self._solve(np.arange(self.count))
        return self._apart

    def nearest(self, locations: Locations) -> NDArray:
        """The point nearest each location on its own side of any wall; negative on an island with none."""
        owners = self._owner[self.ground.patches[locations.patch]]
        apart = np.linalg.norm(self.points.position[owners.clip(0)] - locations.position[:, None], axis=2)
        by_corner = owners[np.arange(len(owners)), apart.argmin(axis=1)]
        closest = self.tree.query(locations.position)[1]
        doubtful = np.flatnonzero(closest != by_corner)
        seen = doubtful[
            in_view(self.ground, locations.take(doubtful), self.points.position[closest[doubtful]])
        ]
        by_corner[seen] = closest[seen]
        return by_corner

    def next_marks(self, locations: Locations, points: NDArray, ends: NDArray | None = None) -> NDArray:
        """N × 3: the farthest place in view on the way from each location to its point, and on to its end."""
        self._solve(points)
        corners, rows = self.count + self.ground.patches[locations.patch], np.arange(len(points))
        apart = np.linalg.norm(self._nodes[corners] - locations.position[:, None], axis=2)
        way = [corners[rows, apart.argmin(axis=1)]]
        for _ in range(HOPS):
            way.append(self._toward[points, way[-1]])
        places = self._nodes[np.column_stack([*way, way[-1]])]
        if ends is not None:
            places[way[-1] == points, -1] = ends[way[-1] == points]
        seen = np.diff(places, axis=1, prepend=places[:, :1]).any(axis=2)
        seen[seen] = in_view(self.ground, locations.take(seen.nonzero()[0]), places[seen])
        # The first place is a corner of the location's own patch, and so always in view.
        return places[rows, (seen * np.arange(HOPS + 2)).max(axis=1)]

    def _solve(self, points: NDArray) -> None:
        wanted = np.unique(points[~self._solved[points]])
        for first in range(0, len(wanted), SOLVED_AT_ONCE):
            some = wanted[first : first + SOLVED_AT_ONCE]
            distance, toward = dijkstra(self._graph, indices=some, return_predecessors=True)
            self._toward[some] = np.where(toward < 0, np.arange(len(self._nodes)), toward)
            self._apart[some] = np.minimum(distance[:, : self.count], CUT_OFF_M)
        self._solved[wanted] = True

    def _links(self) -> csr_array:
        ground, count, total = self.ground, self.count, len(self._nodes)
        at_wall = np.isin(np.arange(total), count + ground.walls)
        lines = np.hstack(
            [
                self._near(np.arange(count), POINT_LINKS + 1),
                self._near(count + np.flatnonzero(~at_wall[count:]), VERTEX_LINKS),
            ]
        )
        pairs = np.hstack(
            [
                count + np.array([ground.patches.ravel(), np.roll(ground.patches, 1, axis=1).ravel()]),
                [np.arange(count).repeat(3), count + ground.patches[self.points.patch].ravel()],
                lines[:, in_view(ground, self.points.take(lines[0]), self._nodes[lines[1]])],
            ]
        ).astype(np.int64)
        start, end = np.divmod(np.unique([pairs[0] * total + pairs[1], pairs[1] * total + pairs[0]]), total)
        length = np.linalg.norm(self._nodes[start] - self._nodes[end], axis=1)
        cost = length * np.where(at_wall[start] | at_wall[end], WALL_COST, 1)
        return csr_array((cost, (start.astype("i4"), end.astype("i4"))), shape=(total, total))

    def _near(self, nodes: NDArray, most: int) -> NDArray:
        """2 × N: the points nearest each of those nodes, and that node."""
        most = min(most, self.count)
        return np.array([self.tree.query(self._nodes[nodes], most)[1].ravel(), nodes.repeat(most)])


def _spread(loaded: Set, count: int) -> Locations:
    """Each point is the candidate that lies farthest from all before it."""
    ground, random = loaded.ground, np.random.default_rng(0)
    areas = ground.patch_areas * (1 if loaded.inhabited is None else loaded.inhabited)
    patch = random.choice(len(areas), CANDIDATES * count, p=areas / areas.sum())
    weights = random.dirichlet(np.ones(3), len(patch))
    locations = Locations((weights[..., None] * ground.corners[patch]).sum(axis=1), patch)
    starts, ends = ground.vertices[ground.walls.T]
    walls = np.linspace(starts, ends, 8).reshape(-1, 3)
    roomy = KDTree(walls).query(locations.position, distance_upper_bound=OFF_WALLS_M)[0] >= OFF_WALLS_M
    locations = locations.take(roomy | ~np.isin(ground.islands[patch], ground.islands[patch[roomy]]))
    columns, gaps_sq = locations.position.T.copy(), np.full(len(locations.patch), np.inf)
    chosen: list[int] = []
    while len(chosen) < count and gaps_sq[farthest := gaps_sq.argmax()] >= LEAST_SPACING_M**2:
        chosen.append(int(farthest))
        gaps_sq = np.minimum(gaps_sq, ((columns - columns[:, farthest, None]) ** 2).sum(axis=0))
    return locations.take(np.array(chosen))
