"""A scene on its set: what its names and typed numbers mean on the ground."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.areas import Area
from crowdforge.ground.deterrents import BERTH_M, EDGE_PATCH_M
from crowdforge.ground.refining import refined
from crowdforge.ground.surface import Ground, Locations
from crowdforge.scene.direction import Curve, Place
from crowdforge.scene.loading import Scene
from crowdforge.scene.source import Keys
from crowdforge.sets import Set, load_set
from crowdforge.sets.readers import read_curve

# An area that only lies along a wall is widened until it overlaps the ground by this much.
OVERLAP_M = 0.15
# A typed height picks the floor that lies within this of it.
ON_FLOOR_M = 1.5


@dataclass(frozen=True, eq=False)
class Site:
    scene: Scene
    set: Set
    areas: dict[str, Area]

    @property
    def ground(self) -> Ground:
        return self.set.ground

    def points(self, typed: Iterable[Sequence[float]]) -> NDArray:
        """N × 3 from rows of two or three typed numbers. A height that was not given is NaN."""
        typing = self.set.typing
        rows = np.array([[*row, np.nan][:3] for row in typed], float)
        return np.column_stack([typing.plan(rows[:, :2]), rows[:, 2] * typing.metres - typing.origin[2]])

    def curve(self, curve: Curve, keys: Keys) -> NDArray:
        """As `points`. An OBJ declares no axes or units, so it is taken to have the set's."""
        if curve.points:
            return self.points(curve.points)
        spec, path = self.scene.spec.set, self.scene.file(str(curve.file), (*keys, "file"))
        like_set = {"up": spec.up, "units": spec.units} if path.suffix.lower() == ".obj" else {}
        return read_curve(path, curve.name, scale=spec.scale, **like_set) - self.set.typing.origin

    def drop(self, points: NDArray) -> tuple[NDArray, Locations]:
        """The location for each point that has one: on the floor nearest its height, or else the lowest."""
        which, locations = self.ground.locate(points[:, :2])
        off = np.nan_to_num(abs(locations.position[:, 2] - points[which, 2]))
        order = np.lexsort((locations.position[:, 2], off, which))
        order = order[(np.diff(which[order], prepend=-1) > 0) & (off[order] < ON_FLOOR_M)]
        return which[order], locations.take(order)

    def nearest(self, points: NDArray) -> Locations:
        """As `drop`, but a point that is off the ground gets the middle of the nearest patch."""
        middles = self.ground.corners.mean(axis=1)
        patch = KDTree(middles).query(points)[1]
        locations, (which, found) = Locations(middles[patch], patch), self.drop(points)
        locations.position[which], locations.patch[which] = found
        return locations

    def middle(self, place: Place) -> NDArray:
        """In plan."""
        if place.area:
            return shapely.get_coordinates(self.areas[place.area].outline.centroid)[0]
        return self.points([place.point or ()])[0, :2]

    def ground_point(self, place: Place, keys: Keys) -> NDArray:
        """A place's middle, at the height of the floor around it."""
        around = self.ground.patches_in(self.around(place, keys))
        return np.append(self.middle(place), np.median(self.ground.corners[around, :, 2].min(axis=1)))

    def goal_area(self, name: str, keys: Keys) -> Area:
        area = self.areas[name]
        for candidate in (area, area.grown(self.ground.clearance + OVERLAP_M)):
            if len(self.ground.patches_in(candidate)):
                return candidate
        raise self.scene.error(keys, "cannot be reached: " + self.off_the_ground(f'"{name}"'))

    def around(self, place: Place, keys: Keys) -> Area:
        """A place, grown until it meets the ground: a fountain is itself no floor."""
        if place.area:
            area = self.areas[place.area]
        else:
            point = self.points([place.point or ()])[0]
            area = Area(shapely.Point(point[:2]), 0.1) if np.isnan(point[2]) else Area.around(point, 0.1)
        for margin in (0, 0.5, 1, 2, 4, 8, 16, 32):
            if len(self.ground.patches_in(area.grown(margin))):
                return area.grown(margin)
        raise self.scene.error(keys, self.off_the_ground("this place"))

    def off_the_ground(self, what: str) -> str:
        world = self.set.floor[0] + self.set.typing.origin
        limits = zip("xyz", world.min(axis=0), world.max(axis=0), strict=True)
        spans = ", ".join(f"{axis} {low:.1f} to {high:.1f}" for axis, low, high in limits)
        advice = f"Move it; the floor spans {spans} in world metres."
        if (spec := self.scene.spec.set).is_mesh and not spec.up:
            advice += f" If the set lies on its side, add  up: {'z' if self.set.up == 'y' else 'y'}."
        return f"{what} holds no walkable floor. {advice}"


def load_site(scene: Scene) -> Site:
    loaded = load_set(scene, clearance=max(group.radius.max for group in scene.spec.groups.values()))
    areas = {name: loaded.area(scene, name) for name in scene.spec.areas}
    if edges := [areas[str(each.area)].outline.boundary for each in scene.spec.regions if each.deters]:
        ground, parents = refined(loaded.ground, shapely.union_all(edges).buffer(BERTH_M), EDGE_PATCH_M)
        loaded = replace(
            loaded, ground=ground, inhabited=None if loaded.inhabited is None else loaded.inhabited[parents]
        )
    return Site(scene, loaded, areas)
