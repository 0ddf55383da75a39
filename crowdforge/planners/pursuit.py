"""Chase or flee another group, by navigation points that each agent picks as the shot runs."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from crowdforge import chance
from crowdforge.engine.orders.chase import IN_SIGHT_M
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ABSENT, ALIVE, ITINERARY, NONE, PLAN, RUNNING
from crowdforge.ground.surface import Locations
from crowdforge.planners.genetic import PathSearch
from crowdforge.scene.plans import Plan
from crowdforge.staging.navigation import CUT_OFF_M, navigation_of
from crowdforge.staging.sight import in_view

# A runner covers less than a door's width in this time.
LOOK_EVERY_S = 0.2
# New paths are chosen only this often, since searching for many agents at once is far quicker.
CHOOSE_EVERY_S = 0.6
# About the width of a runner's tightest circle. With less, it loops back for points that it just missed.
REACHED_M = 2.0
# A first point nearer than this counts as the agent's own position, where no path may start.
OWN_POSITION_M = 4.0
# An agent's opponent is the nearest on foot, of this many who are the nearest through walls.
RIVALS = 8
# A wanderer gives a point up if it has not come there at this share of its group's speed.
SLOWEST_WANDER = 0.4
# Wider than any set, so that no search for the nearest leaves its own world.
BETWEEN_WORLDS_M = 1e6


class Pursuit:
    """One group's planner, in all of a run's worlds. Arrays are by member."""

    def __init__(self, run: Run, name: str, plan: Plan) -> None:
        stage, group = run.model.stage, run.read("group")
        names = list(stage.scene.spec.groups)
        self._plan, self._navigation, self._seed = plan, navigation_of(stage), stage.scene.seed
        self._speed = stage.scene.spec.groups[name].speed.mean
        wide_enough = max(IN_SIGHT_M, 2 * self._navigation.spacing)
        self._pounce = wide_enough if plan.pounce is None else plan.pounce
        self._members = np.flatnonzero(group == names.index(name))
        self._ids, self._worlds = run.read("id", self._members), run.read("world")
        self._opponents = np.flatnonzero(np.isin(group, [names.index(each) for each in plan.opponents]))
        self.paths = np.full((len(self._members), 2), NONE)  # the points of each one's latest plan
        self.reached = np.zeros(len(self._members), int)  # how many of those
        self.plans_made = np.zeros(len(self._members), int)
        self._until = np.full(len(self._members), -np.inf)  # when the next point is given up
        self._next_choice = -math.inf

    def plan(self, run: Run) -> float:
        presence = run.read("presence")
        alive, absent = (presence[self._members] == each for each in (ALIVE, ABSENT))
        if not (alive.any() or (absent & (run.read("exited", self._members) == NONE)).any()):
            return math.inf
        locations = Locations(run.positions().astype(float), run.read("patch"))
        # Any other source of orders has overridden the plan.
        free = alive & np.isin(run.read("source", self._members), (ITINERARY, PLAN))
        own = locations.take(self._members)
        self._until[~free] = -np.inf
        self._note_arrivals(run.time, own)
        rivals = self._rivals(locations, presence)
        if self._next_choice <= run.time + 1e-6:
            self._next_choice = run.time + CHOOSE_EVERY_S
            if len(due := np.flatnonzero(free & (self._until <= run.time + 1e-6))):
                self._choose(run.time, due, locations, rivals[due])
        going = free & (self.paths[:, 0] != NONE)
        if self._plan.opponents:
            going &= rivals[:, 0] != NONE
        run.write("planned", self._members, np.where(going, RUNNING, NONE))
        if len(who := np.flatnonzero(going)):
            run.write("planned_mark", self._members[who], self._marks(who, locations, rivals[who, 0])[:, :2])
        return run.steps_taken + max(1, round(LOOK_EVERY_S / run.model.stage.scene.spec.step))

    def _next_points(self) -> NDArray:
        return np.where(self.reached == 0, self.paths[:, 0], self.paths[:, 1])

    def _note_arrivals(self, time: float, own: Locations) -> None:
        who = np.flatnonzero((self.paths[:, 0] != NONE) & (self._until > time - 1e-6))
        while len(who):
            points = self._navigation.points.position[self._next_points()[who]]
            near = np.linalg.norm(points - own.position[who], axis=1) < REACHED_M
            who = who[near][in_view(self._navigation.ground, own.take(who[near]), points[near])]
            self.reached[who] += 1
            self._until[who] = np.where(self.reached[who] == 1, time + self._plan.wait, -np.inf)
            who = who[self.reached[who] == 1]

    def _rivals(self, locations: Locations, presence: NDArray) -> NDArray:
        """Members × RIVALS: the opponents nearest each as the crow flies, and then NONE."""
        live = self._opponents[presence[self._opponents] == ALIVE]
        places = np.column_stack([locations.position, self._worlds * BETWEEN_WORLDS_M])
        found = KDTree(places[live]).query(
            places[self._members], RIVALS, distance_upper_bound=BETWEEN_WORLDS_M / 2
        )[1]
        return np.append(live, NONE)[found]

    def _choose(self, time: float, due: NDArray, locations: Locations, rivals: NDArray) -> None:
        """New paths. One with nobody to chase or flee gets none, and tries again next time."""
        plan, navigation = self._plan, self._navigation
        proven = np.where(self.reached[due, None] == 2, self.paths[due], NONE)
        self.paths[due], self.reached[due] = NONE, 0
        here = navigation.nearest(locations.take(self._members[due]))
        there = self._opponent_points(here, locations, rivals) if plan.opponents else here
        able = (here >= 0) & (there >= 0)
        due, here, there, proven = due[able], here[able], there[able], proven[able]
        if not len(due):
            return
        self.plans_made[due] += 1
        if plan.method == "genetic":
            costs = self._distances[here] + (1 if plan.chase else -1) * self._distances[there]
            costs[navigation.islands != navigation.islands[here, None]] = CUT_OFF_M
            costs[self._distances[here] < OWN_POSITION_M] = CUT_OFF_M
            seeds = [(self._seed, *key) for key in zip(self._ids[due], self.plans_made[due], strict=True)]
            self.paths[due] = self._search.best_paths(costs, proven, seeds)
            self._until[due] = time + plan.wait
        elif plan.method == "field":
            self.paths[due], self._until[due] = there[:, None], time
        else:
            choices = np.cumsum(navigation.islands == navigation.islands[here, None], axis=1)
            draw = chance.uniform(self._seed, "wander", self._ids[due], self.plans_made[due])
            self.paths[due] = point = (choices < draw[:, None] * choices[:, -1:]).sum(axis=1, keepdims=True)
            walk = navigation.distances[here, point[:, 0]]
            self._until[due] = time + plan.wait + walk / (SLOWEST_WANDER * self._speed)

    def _opponent_points(self, here: NDArray, locations: Locations, rivals: NDArray) -> NDArray:
        """The point of each one's opponent, or NONE if that is out of range."""
        agents, which = np.unique(rivals[rivals != NONE], return_inverse=True)
        points = np.full(rivals.shape, NONE)
        points[rivals != NONE] = self._navigation.nearest(locations.take(agents))[which]
        apart = np.where(points < 0, np.inf, self._distances[here.clip(0)[:, None], points.clip(0)])
        nearest = points[np.arange(len(here)), apart.argmin(axis=1)]
        return np.where(apart.min(axis=1) < (self._plan.within or CUT_OFF_M), nearest, NONE)

    def _marks(self, who: NDArray, locations: Locations, nearest: NDArray) -> NDArray:
        navigation, own, points = (
            self._navigation,
            locations.take(self._members[who]),
            self._next_points()[who],
        )
        straight = self._plan.distances == "straight"
        marks = navigation.points.position[points] if straight else navigation.next_marks(own, points)
        if self._plan.chase:
            # A quarry is seldom on a point, so the last metres lead to the quarry itself.
            quarry = locations.position[nearest]
            close = np.flatnonzero(np.linalg.norm(quarry - own.position, axis=1) < self._pounce)
            close = close[in_view(navigation.ground, own.take(close), quarry[close])]
            marks[close] = quarry[close]
        return marks

    @cached_property
    def _distances(self) -> NDArray:
        points = self._navigation.points.position
        return cdist(points, points) if self._plan.distances == "straight" else self._navigation.distances

    @cached_property
    def _search(self) -> PathSearch:
        return PathSearch(self._navigation.points.position, self._distances, self._plan)


def pursuits_of(run: Run) -> list[Pursuit]:
    groups = run.model.stage.scene.spec.groups
    return [Pursuit(run, name, group.plan) for name, group in groups.items() if group.plan]
