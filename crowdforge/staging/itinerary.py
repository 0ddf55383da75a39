"""Each group's orders as a chain of legs, and the route field that each leg follows."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.cache import Entry
from crowdforge.ground.routes import Route, Seeds, seeds_of, solve_flight, solve_route
from crowdforge.ground.surface import Ground, Locations
from crowdforge.scene.crowd import Group, Region, stays
from crowdforge.scene.direction import Stop, Target
from crowdforge.scene.source import Keys
from crowdforge.staging.census import Home
from crowdforge.staging.guides import Section, guide_sections, solve_section
from crowdforge.staging.site import Site

END = -1
CACHED_VERTICES = 5000


@dataclass(eq=False)
class Goal:
    """Somewhere to go. All the legs that lead to one place share it."""

    ground: Ground
    title: str
    areas: tuple[Area, ...]  # to reach; or to flee; or where the quarry starts
    safe: float = 0.0  # for those who flee: the distance to put behind them, m
    quarry: str | None = None  # the group to chase
    section: Section | None = None  # the guide to keep to
    starts: list[NDArray] = field(default_factory=list)  # the patches that its crowds set out from
    crowd: int = 0

    @cached_property
    def seeds(self) -> Seeds:
        return seeds_of(self.ground, self.areas)

    @cached_property
    def patches(self) -> NDArray:
        return np.concatenate([self.ground.patches_in(area) for area in self.areas])

    @cached_property
    def route(self) -> Route:
        """With no jams. On a large ground it is kept, for the next take."""
        ground = self.ground
        if self.section or len(ground.vertices) < CACHED_VERTICES:
            return self.solve()
        entry = Entry(
            "routes", ground.vertices, ground.patches, *self.seeds, *self.starts, self.crowd, self.safe
        )
        return Route(*entry.arrays(lambda: astuple(self.solve())))

    def solve(self, slowness: NDArray | float = 1.0, seeds: Seeds | None = None) -> Route:
        """The route when parts of the ground are slow, or when the goal has moved to `seeds`."""
        seeds = seeds or self.seeds
        if self.safe:
            return solve_flight(self.ground, seeds, self.safe, slowness)
        if self.section:
            return solve_section(self.ground, self.section, seeds, slowness)
        start = np.unique(self.ground.patches[np.concatenate(self.starts)])
        return solve_route(self.ground, seeds, start, self.crowd, slowness)

    def reached_from(self, patches: NDArray) -> NDArray:
        islands = self.ground.islands
        return np.isin(islands[patches], islands[self.patches]) | (self.safe > 0)


class Leg(NamedTuple):
    goal: int
    then: int = END  # the next leg, or the first of those to choose from
    choices: int = 1
    wait: tuple[float, float] = (0.0, 0.0)  # s
    stays: bool = False  # after the last leg


class Itineraries:
    def __init__(self, site: Site, homes: dict[str, Home]) -> None:
        self._site, self._homes = site, homes
        self._numbers: dict[Hashable, int] = {}
        self.goals: list[Goal] = []
        self.legs: list[Leg] = []
        spec = site.scene.spec
        # Each group's legs, and each region's one.
        self.of_group = {name: self._group(name, group) for name, group in spec.groups.items()}
        self.of_region = [self._region(number, region) for number, region in enumerate(spec.regions)]

    def goal_of(self, leg: int) -> Goal:
        return self.goals[self.legs[leg].goal]

    def ends(self, group: str) -> bool:
        """Whether a group's own orders end in an arrival."""
        return any(self.legs[leg].then == END for leg in self.of_group[group])

    def can_start(self, group: str, locations: Locations) -> NDArray:
        """Whether all of a group's stops can be reached from each location."""
        allowed = np.ones(len(locations.patch), bool)
        for leg in self.of_group[group]:
            allowed &= self.goal_of(leg).reached_from(locations.patch)
        return allowed

    def onward(self, leg: int) -> tuple[float, float]:
        """Roughly what is left after reaching this leg's goal: metres to walk, and seconds to wait."""
        metres = seconds = 0.0
        while (then := self.legs[leg].then) > leg:
            corners = self._site.ground.patches[self.goal_of(leg).patches]
            distances = self.goal_of(then).route.distance[corners]
            metres += float(np.median(distances[np.isfinite(distances)]))
            seconds += sum(self.legs[leg].wait) / 2
            leg = then
        return metres, seconds

    def journey(self, group: str, locations: Locations) -> tuple[NDArray, float]:
        """The rough metres from each location via all of a group's stops, and the seconds of waiting."""
        first = self.of_group[group][0]
        metres, seconds = self.onward(first)
        return metres + self.goal_of(first).route.left(self._site.ground, locations), seconds

    def _group(self, name: str, group: Group) -> range:
        home, first = self._homes[name], len(self.legs)
        stops = list(self._stops(name, group))
        origin = home.patches
        for place, (number, wait, keys) in enumerate(stops):
            goal = self.goals[number]
            if not (reached := goal.reached_from(origin)).any():
                raise self._site.scene.error(keys, self._unreachable(goal, group.spawn or str(group.points)))
            origin = origin[reached]
            if group.wander:
                before = [self.goals[other].patches for other, _, _ in stops if other != number]
            else:
                before = [self.goals[stops[place - 1][0]].patches] if place or group.loop else []
            goal.starts += before + ([home.patches] if group.wander or not place else [])
            goal.crowd += math.ceil(home.count / len(stops)) if group.wander else home.count

            if group.wander:
                self.legs.append(Leg(number, first, len(stops), wait))
            elif place + 1 < len(stops) or group.loop:
                self.legs.append(Leg(number, first + (place + 1) % len(stops), wait=wait))
            else:
                self.legs.append(Leg(number, stays=stays(group)))
        return range(first, len(self.legs))

    def _region(self, number: int, region: Region) -> int:
        if not region.goal:
            return END
        site, keys = self._site, ("regions", number, "goal")
        goal = self.goals[index := self._target(region.goal, keys)]
        everywhere = np.arange(len(site.ground.patches))
        inside = site.ground.patches_in(site.areas[region.area]) if region.area else everywhere
        if len(inside) and not goal.reached_from(inside).any():
            raise site.scene.error(keys, self._unreachable(goal, str(region.area)))
        goal.starts.append(inside)
        goal.crowd += sum(self._homes[name].count for name in region.groups or self._homes)
        self.legs.append(Leg(index, stays=stays(region)))
        return len(self.legs) - 1

    def _stops(self, name: str, group: Group) -> Iterator[tuple[int, tuple[float, float], Keys]]:
        """Each goal in turn, with the wait there and the keys to blame."""
        keys: Keys
        if group.wander:
            keys = ("groups", name, "wander")
            for area in group.wander.among:
                yield self._target(Target(areas=(area,)), keys), group.wander.wait, keys
        for place, stop in enumerate(group.route):
            keys = ("groups", name, "route", place)
            *passed, last = self._stop(stop, keys)
            yield from ((goal, (0.0, 0.0), keys) for goal in passed)
            yield last, stop.wait, keys
        if group.goal:
            keys = ("groups", name, "goal")
            yield self._target(group.goal, keys), (0.0, 0.0), keys

    def _stop(self, stop: Stop, keys: Keys) -> list[int]:
        if not stop.guide:
            return [self._target(Target(areas=stop.area), keys)]
        ground, sections = self._site.ground, guide_sections(self._site, stop.guide, (*keys, "guide"))
        goals = [Goal(ground, "the start of the guide", (sections[0].gate(0),))]
        goals += [Goal(ground, "a part of the guide", (part.gate(-1),), section=part) for part in sections]
        for goal in goals:
            if not len(goal.patches):
                raise self._site.scene.error(keys, self._site.off_the_ground(goal.title))
        return [self._number((stop.guide, k), goal) for k, goal in enumerate(goals)]

    def _target(self, target: Target, keys: Keys) -> int:
        site = self._site
        if target.flee:
            goal = Goal(site.ground, "safety", (site.around(target.flee, keys),), safe=target.distance)
        elif target.group:
            goal = Goal(
                site.ground, f'"{target.group}"', (self._homes[target.group].area,), quarry=target.group
            )
        else:
            title = " or ".join(f'"{name}"' for name in target.areas)
            goal = Goal(site.ground, title, tuple(site.goal_area(name, keys) for name in target.areas))
        return self._number(target, goal)

    def _number(self, key: Hashable, goal: Goal) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.goals)
            self.goals.append(goal)
        return self._numbers[key]

    def _unreachable(self, goal: Goal, origin: str) -> str:
        return (
            f'{goal.title} cannot be reached from "{origin}". '
            f"Open a gap wider than {2 * self._site.ground.clearance:.2f} m between them, or move one."
        )
