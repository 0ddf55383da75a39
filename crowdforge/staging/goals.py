"""Somewhere to go, and the route to it."""

from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.cache import Entry
from crowdforge.ground.deterrents import Deterrent, solve_around
from crowdforge.ground.routes import Route, Seeds, seeds_of, solve_flight, solve_route
from crowdforge.ground.surface import Ground
from crowdforge.staging.guides import Section, solve_section

CACHED_VERTICES = 5000


@dataclass(eq=False)
class Goal:
    """All the legs that lead to one place, past the same deterrents, share it."""

    ground: Ground
    title: str
    areas: tuple[Area, ...]  # to reach; or to flee; or where the quarry starts
    safe: float = 0.0  # for those who flee: the distance to put behind them, m
    quarry: str | None = None  # the group to chase
    mover: int | None = None  # the one to come up to
    section: Section | None = None  # the guide to keep to
    starts: list[NDArray] = field(default_factory=list)  # the patches that its crowds set out from
    crowd: int = 0
    slowness: NDArray | float = 1.0  # of the ground itself
    deterrents: tuple[Deterrent, ...] = ()  # of its crowds, at any time
    in_force: tuple[Deterrent, ...] = ()
    _variants: "dict[tuple[Deterrent, ...], Goal]" = field(default_factory=dict)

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
        if self.section or self.in_force or self.mover is not None or len(ground.vertices) < CACHED_VERTICES:
            return self.solve()
        sources = (*self.seeds, *self.starts, self.crowd, self.safe, self.slowness)
        return Route(
            *Entry("routes", ground.vertices, ground.patches, *sources).arrays(lambda: astuple(self.solve()))
        )

    def moved_to(self, area: Area) -> "Goal":
        return replace(self, areas=(area,), _variants={})

    def when(self, regions: NDArray) -> "Goal":
        """The same goal, while the regions that are true here are in force."""
        in_force = tuple(each for each in self.deterrents if regions[each.region])
        if in_force != self.in_force and in_force not in self._variants:
            self._variants[in_force] = replace(self, in_force=in_force)
        return self._variants.get(in_force, self)

    def solve(self, slowness: NDArray | float = 1.0, seeds: Seeds | None = None) -> Route:
        """The route when parts of the ground are slow, or when the goal has moved to `seeds`."""
        ends = seeds or self.seeds

        def solve(cost: NDArray, leaning: NDArray) -> Route:
            cost = cost * self.slowness * slowness
            if self.safe:
                return solve_flight(self.ground, ends, self.safe, cost)
            if self.section:
                return solve_section(self.ground, self.section, ends, cost)
            start = np.unique(self.ground.patches[np.concatenate(self.starts)])
            return solve_route(self.ground, ends, start, self.crowd, cost, leaning)

        return solve_around(self.ground, self.in_force, ends, solve)

    def reached_from(self, patches: NDArray) -> NDArray:
        islands = self.ground.islands
        return np.isin(islands[patches], islands[self.patches]) | (self.safe > 0)
