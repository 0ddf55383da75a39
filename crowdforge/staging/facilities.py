"""All that people can claim: seats, counters with their lines, sites for rings, and places in audiences."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Locations
from crowdforge.scene.direction import Stop
from crowdforge.scene.identity import first_id
from crowdforge.scene.source import Keys
from crowdforge.staging.census import Home
from crowdforge.staging.companions import party_ranks
from crowdforge.staging.gathering import audience_spots, ring_sites
from crowdforge.staging.movers import Track
from crowdforge.staging.queues import lay_lines
from crowdforge.staging.rows import Spots
from crowdforge.staging.site import Site

SEATS, COUNTERS, RINGS, AUDIENCE = range(4)
# For a stop that gives no wait of its own; s.
USUAL_WAIT = (30.0, 60.0)
# An audience's first row is this far from what it watches, unless the stop says; or the second from an area.
FIRST_ROW_M, ROW_GAP_M = 2.0, 0.5
# Rings keep clear of this many places at the head of each line.
LIKELY_LINE = 15
# A row is reached within this of the line through its spots, and this far above or below.
WALKWAY_M, WALKWAY_HEIGHT_M = 0.05, 0.15
# A metre along a tight row of seats counts as this many, so that it is nobody's short cut.
TIGHT_ROW = 4.0
# Likewise between a chair and its table, this near a sitter's feet, where nobody could get by at all.
AT_TABLE, LEGROOM_M = 30.0, 0.3


@dataclass(frozen=True, eq=False)
class Facility:
    """What a stop chooses a spot from."""

    kind: int
    title: str
    own: Spots  # the seats, counters, sites or places
    areas: tuple[Area, ...]  # that lead to it
    wait: tuple[float, float] = USUAL_WAIT
    lines: list[Spots] = field(default_factory=list)  # one for each counter, or one for all
    serves_party: bool = False
    centre: NDArray = field(default_factory=lambda: np.zeros(3))  # of an audience
    mover: int | None = None  # which is then its centre

    @cached_property
    def spots(self) -> Spots:
        return Spots.join([self.own, *self.lines])


class Facilities(dict[Hashable, Facility]):
    """The scene's lists under their names, and then what its stops add."""

    def __init__(
        self,
        site: Site,
        laid_out: Mapping[str, tuple[Spots, int]],
        homes: Mapping[str, Home],
        movers: list[Track],
    ):
        spec, self._site, self._movers = site.scene.spec, site, movers
        lists = {name: spots for name, (spots, _) in laid_out.items()}
        self.left_out = {name: count for name, (_, count) in laid_out.items()}
        stops = [
            (stop, name, ("groups", name, "route", number))
            for name, group in spec.groups.items()
            for number, stop in enumerate(group.route)
        ]

        def visitors(key: Hashable) -> list[str]:
            return list(dict.fromkeys(name for stop, name, _ in stops if self.key_of(stop) == key))

        self._taken = np.concatenate([np.zeros((0, 3)), *(spots.stand.position for spots in lists.values())])
        for name, spots in lists.items():
            self[name] = self._listed(name, spots, sum(homes[group].count for group in visitors(name)))
        for stop, _, keys in sorted(stops, key=lambda each: bool(each[0].gather)):
            if (key := self.key_of(stop)) and key not in self:
                people = [homes[group].count for group in visitors(key)]
                parties = sum(
                    int(
                        (
                            party_ranks(
                                spec.groups[group],
                                first_id(group) + np.arange(homes[group].count),
                                site.scene.seed,
                            )
                            == 0
                        ).sum()
                    )
                    for group in visitors(key)
                )
                self[key] = (
                    self._rings(stop, parties, keys)
                    if stop.gather
                    else self._audience(stop, sum(people), keys)
                )

    @staticmethod
    def key_of(stop: Stop) -> Hashable:
        """None for a stop that claims nothing."""
        return (
            stop.use or (stop.gather and (RINGS, stop.gather)) or (stop.watch and (stop.watch, stop.radius))
        )

    def first_spot(self, key: Hashable) -> int:
        """Spots are numbered through all the facilities."""
        return sum(len(self[earlier].spots.row) for earlier in list(self)[: list(self).index(key)])

    @cached_property
    def spots(self) -> Spots:
        nowhere = Locations(np.zeros((0, 3)), np.zeros(0, int))
        return Spots.join(
            [Spots.standing(nowhere, np.zeros(0), nowhere.patch), *(f.spots for f in self.values())]
        )

    @cached_property
    def tight_rows(self) -> NDArray:
        """By patch: the row of seats in which it is too tight to pass, or −1."""
        ground, spots = self._site.ground, self.spots
        rows, middles = np.full(len(ground.patches), -1), ground.corners.mean(axis=1)
        for row in np.flatnonzero(np.bincount(spots.row, spots.tight) > np.bincount(spots.row) / 2).tolist():
            area = walkway(spots, row).grown(0.15)
            near = ground.patches_in(area)
            rows[near[area.contains(middles[near])]] = row
        return rows

    @cached_property
    def slowness(self) -> NDArray:
        """By vertex: how many metres a metre counts as."""
        ground, spots = self._site.ground, self.spots
        slowness = np.ones(len(ground.vertices))
        slowness[ground.patches[self.tight_rows >= 0]] = TIGHT_ROW
        if len(feet := spots.feet[spots.at_table]):
            apart = KDTree(feet).query(ground.vertices, distance_upper_bound=LEGROOM_M)[0]
            slowness[apart < LEGROOM_M] = AT_TABLE
        return slowness

    def _listed(self, name: str, spots: Spots, people: int) -> Facility:
        spec = self._site.scene.spec.spots[name]
        areas = tuple(walkway(spots, row) for row in range(spots.row[-1] + 1))
        if spec.kind == "seat":
            return Facility(SEATS, f'"{name}"', spots, areas, spec.usual_wait)
        others = self._taken[~(self._taken[:, None] == spots.stand.position).all(axis=2).any(axis=1)]
        lines = lay_lines(self._site, name, spots, max(people, 1), others)
        self._taken = np.concatenate([self._taken, *(line.stand.position[:LIKELY_LINE] for line in lines)])
        return Facility(COUNTERS, f'"{name}"', spots, areas, spec.usual_wait, lines, spec.serves == "party")

    def _rings(self, stop: Stop, parties: int, keys: Keys) -> Facility:
        area = self._site.goal_area(str(stop.gather), (*keys, "gather"))
        sites = ring_sites(self._site, area, parties, self._taken)
        if not len(sites.row):
            raise self._site.scene.error(keys, f'"{stop.gather}" has no room for a ring. Enlarge it.')
        self._taken = np.concatenate([self._taken, sites.stand.position])
        return Facility(RINGS, f'"{stop.gather}"', sites, (area,))

    def _audience(self, stop: Stop, people: int, keys: Keys) -> Facility:
        assert stop.watch
        site, place, title = (
            self._site,
            stop.watch,
            f'"{stop.watch.area}"' if stop.watch.area else "the point",
        )
        if place.area in site.scene.spec.movers:
            track = self._movers[number := list(site.scene.spec.movers).index(place.area)]
            radius = stop.radius or FIRST_ROW_M + np.hypot(*track.size[:2]) / 2
            spots = audience_spots(site, radius, people, None)
            path = shapely.multipoints(track.pose[:: 1 + len(track.pose) // 200, :2]).buffer(
                radius, quad_segs=2
            )
            area = Area(path.simplify(0.3), 0, track.pose[:, 2].min() - 1, track.pose[:, 2].max() + 1)
            if not len(site.ground.patches_in(area)):
                raise site.scene.error((*keys, "watch"), site.off_the_ground(f"the way of {title}"))
            return Facility(AUDIENCE, title, spots, (area,), mover=number)
        centre = site.ground_point(place, (*keys, "watch"))
        outline = shapely.get_coordinates(site.areas[place.area].outline) if place.area else centre[None, :2]
        radius = stop.radius or max(
            FIRST_ROW_M, np.linalg.norm(outline - centre[:2], axis=1).max() + ROW_GAP_M
        )
        spots = audience_spots(site, radius, people, centre)
        if not len(spots.row):
            raise site.scene.error((*keys, "watch"), f"there is no floor round {title}. Raise the radius.")
        self._taken = np.concatenate([self._taken, spots.stand.position[: people + 8]])
        nearest = np.linalg.norm(spots.stand.position - centre, axis=1).min()
        return Facility(AUDIENCE, title, spots, (Area.around(centre, nearest + ROW_GAP_M),), centre=centre)


def walkway(spots: Spots, row: int) -> Area:
    points = spots.stand.position[slice(*np.searchsorted(spots.row, [row, row + 1]))]
    line = (
        shapely.LineString(points[:, :2]).simplify(0.01) if len(points) > 1 else shapely.Point(points[0, :2])
    )
    heights = points[:, 2].min() - WALKWAY_HEIGHT_M, points[:, 2].max() + WALKWAY_HEIGHT_M
    return Area(line.buffer(WALKWAY_M, quad_segs=1), 0, *heights)
