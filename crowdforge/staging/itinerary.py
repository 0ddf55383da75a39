"""Each group's orders as a chain of legs, and the goal that each leg leads to."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.deterrents import CLOSED, Deterrent
from crowdforge.ground.surface import Locations
from crowdforge.scene.crowd import Group, Region, stays
from crowdforge.scene.direction import Stop, Target
from crowdforge.scene.source import Keys
from crowdforge.staging.approaches import Hub, find_hubs
from crowdforge.staging.census import Home
from crowdforge.staging.facilities import AUDIENCE, Facilities
from crowdforge.staging.goals import Goal
from crowdforge.staging.guides import guide_sections
from crowdforge.staging.site import Site

END = -1


class Leg(NamedTuple):
    goal: int
    then: int = END  # the next leg, or the first of those to choose from
    choices: int = 1
    wait: tuple[float, float] = (0.0, 0.0)  # s
    stays: bool = False  # after the last leg
    chance: float = 1.0  # of walking it
    instead: int = END  # the leg for those who do not
    facility: Hashable = None  # in which to claim a spot


class _Link(NamedTuple):
    """A leg before it is chained, with the keys to blame."""

    leg: Leg
    keys: Keys
    skips: int = 1  # the legs of its stop, from this one on


class Itineraries:
    """`spans` are the regions' starts and ends."""

    def __init__(self, site: Site, homes: dict[str, Home], facilities: Facilities, spans: NDArray) -> None:
        self._site, self._homes, self._facilities = site, homes, facilities
        self._numbers: dict[Hashable, int] = {}
        self.goals: list[Goal] = []
        self.legs: list[Leg] = []
        spec = site.scene.spec
        self._in_force = (spans[:, 0] <= -spec.preroll) & (spans[:, 1] > -spec.preroll)
        # Each group's legs, and each region's one for each group.
        self.of_group = {name: self._group(name, group) for name, group in spec.groups.items()}
        self.of_region = [self._region(number, region) for number, region in enumerate(spec.regions)]
        # By the goal that leads to a facility as a whole: its hubs, each with the number of its own goal.
        self.hubs: dict[int, list[tuple[int, Hub]]] = {}
        for leg in self.legs:
            if leg.facility and facilities[leg.facility].kind != AUDIENCE and leg.goal not in self.hubs:
                hubs = list(find_hubs(facilities[leg.facility], self.goals[leg.goal]))
                self.hubs[leg.goal] = list(enumerate(hubs, len(self.goals)))
                self.goals += [hub.goal for hub in hubs]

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
        links = list(self._links(name, group))
        origin, goals = home.patches, [self.goals[link.leg.goal] for link in links]
        for place, ((leg, keys, skips), goal) in enumerate(zip(links, goals, strict=True)):
            if not (reached := goal.reached_from(origin)).any():
                raise self._site.scene.error(
                    keys, self._unreachable(goal, group.spawn or group.seated or str(group.points))
                )
            origin = origin[reached]
            if group.wander:
                before = [other.patches for other in goals if other is not goal]
            else:
                before = [goals[place - 1].patches] if place or group.loop else []
            goal.starts += before + ([home.patches] if group.wander or not place else [])
            # Those who pass over a stop come from wherever its own visitors did.
            for earlier, link in enumerate(links[:place]):
                if link.leg.chance < 1 and earlier + link.skips == place:
                    goal.starts += list(goals[earlier].starts)
            if not (group.formation and group.formation.holds):
                goal.crowd += math.ceil(home.count / len(links)) if group.wander else home.count

            if group.wander:
                leg = leg._replace(then=first, choices=len(links))
            elif place + 1 < len(links) or group.loop:
                leg = leg._replace(
                    then=first + (place + 1) % len(links), instead=first + (place + skips) % len(links)
                )
            else:
                leg = leg._replace(wait=(0.0, 0.0), stays=stays(group) and not leg.facility)
            self.legs.append(leg)
        return range(first, len(self.legs))

    def _region(self, number: int, region: Region) -> dict[str, int]:
        site, keys, legs = self._site, ("regions", number, "goal"), {}
        if not region.goal:
            return {}
        everywhere = np.arange(len(site.ground.patches))
        inside = site.ground.patches_in(site.areas[region.area]) if region.area else everywhere
        of_group = {name: self._target(name, region.goal, keys) for name in region.groups or self._homes}
        for index in dict.fromkeys(of_group.values()):
            goal, legs[index] = self.goals[index], len(self.legs)
            if len(inside) and not goal.reached_from(inside).any():
                raise site.scene.error(keys, self._unreachable(goal, str(region.area)))
            goal.starts.append(inside)
            goal.crowd += sum(self._homes[name].count for name, own in of_group.items() if own == index)
            self.legs.append(Leg(index, stays=stays(region)))
        return {name: legs[index] for name, index in of_group.items()}

    def _links(self, name: str, group: Group) -> Iterator[_Link]:
        keys: Keys
        if group.wander:
            keys = ("groups", name, "wander")
            for area in group.wander.among:
                yield _Link(
                    Leg(self._target(name, Target(areas=(area,)), keys), wait=group.wander.wait), keys
                )
        for place, stop in enumerate(group.route):
            keys, facility = ("groups", name, "route", place), self._facilities.key_of(stop)
            wait = stop.wait or (self._facilities[facility].wait if facility else (0.0, 0.0))
            legs = [Leg(goal) for goal in self._stop(name, stop, keys)]
            legs[-1] = legs[-1]._replace(wait=wait, facility=facility)
            yield _Link(legs[0]._replace(chance=stop.chance), keys, len(legs))
            yield from (_Link(leg, keys) for leg in legs[1:])
        if group.goal:
            keys = ("groups", name, "goal")
            yield _Link(Leg(self._target(name, group.goal, keys)), keys)

    def _stop(self, name: str, stop: Stop, keys: Keys) -> list[int]:
        ground = self._site.ground
        if key := self._facilities.key_of(stop):
            facility = self._facilities[key]
            return [
                self._number(name, (key,), Goal(ground, facility.title, facility.areas, mover=facility.mover))
            ]
        if not stop.guide:
            return [self._target(name, Target(areas=stop.area), keys)]
        sections = guide_sections(self._site, stop.guide, (*keys, "guide"))
        goals = [Goal(ground, "the start of the guide", (sections[0].gate(0),))]
        goals += [Goal(ground, "a part of the guide", (part.gate(-1),), section=part) for part in sections]
        for goal in goals:
            if not len(goal.patches):
                raise self._site.scene.error(keys, self._site.off_the_ground(goal.title))
        return [self._number(name, (stop.guide, k), goal) for k, goal in enumerate(goals)]

    def _target(self, name: str, target: Target, keys: Keys) -> int:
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
        return self._number(name, target, goal)

    def _number(self, name: str, place: Hashable, goal: Goal) -> int:
        """Of the goal by which that group goes to a place."""
        site = self._site
        deterrents = tuple(
            Deterrent(number, site.areas[str(region.area)], region.cost or CLOSED)
            for number, region in enumerate(site.scene.spec.regions)
            if region.deters and name in (region.groups or [name])
        )
        if (key := (place, deterrents)) not in self._numbers:
            self._numbers[key] = len(self.goals)
            in_force = tuple(each for each in deterrents if self._in_force[each.region])
            self.goals.append(
                replace(goal, slowness=self._facilities.slowness, deterrents=deterrents, in_force=in_force)
            )
        return self._numbers[key]

    def _unreachable(self, goal: Goal, origin: str) -> str:
        return (
            f'{goal.title} cannot be reached from "{origin}". '
            f"Open a gap wider than {2 * self._site.ground.clearance:.2f} m between them, or move one."
        )
