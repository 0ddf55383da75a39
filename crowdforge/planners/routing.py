"""Keep each world's routes up to date: round jams, parked movers and deterrents, and after what moves."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from crowdforge.engine.jams import MEMORY_S, SHARES, map_jams
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ALIVE, NO_QUARRY_LEFT, NONE
from crowdforge.ground.areas import Area
from crowdforge.ground.detours import real_detours
from crowdforge.ground.routes import Route, Seeds, seeds_at
from crowdforge.ground.surface import Locations
from crowdforge.staging.goals import Goal
from crowdforge.staging.stage import Stage

LOOK_EVERY_S = 0.5
# A route is solved at most this often; on a large ground, a second apart for every so many vertices.
SOLVE_EVERY_S = 2.0
VERTICES_A_SECOND = 2500
CHASE_VERTICES_A_SECOND = 8000
# When the map shows no need to solve, it is read again after this share of that time.
READ_AGAIN = 0.25
# A metre of ground counts as this many more, for each held-up person on a square metre beyond the first few,
# who only dodge each other in the open.
JAM_COST, NO_JAM_M2 = 3.0, 0.3
# Routes are left alone until the jams have changed by this many people. With fewer than the second number
# held up in all, the map is not read.
WORTH_SOLVING, WORTH_READING = 4.0, 0.5
# A mover slower than this is routed around, at this cost and this far off.
PARKED_M_S, PARKED_COST, PARKED_MARGIN_M = 0.5, 30.0, 0.8
# The route to a mover that people watch is solved again when it has gone this far.
MOVED_M = 3.0


def needs_routing(stage: Stage) -> bool:
    spec, goals = stage.scene.spec, stage.orders.goals
    return bool(
        goals and (spec.reroute or spec.movers or any(goal.quarry or goal.deterrents for goal in goals))
    )


class Routing:
    """The device keeps a map of the jams. Only that comes to the host, and only new routes go back."""

    def __init__(self, run: Run) -> None:
        self._stage = stage = run.model.stage
        ground, worlds, count = stage.ground, len(run.worlds), len(stage.ground.vertices)
        pairs = (ground.patches.ravel(), np.roll(ground.patches, 1, axis=1).ravel())
        links = coo_array((np.ones(len(pairs[0])), pairs), shape=(count, count)).tocsr()
        self._blur = (links + links.T).astype(bool).astype(float)
        self._blur.setdiag(1)
        self._blurred_area = self._blur @ ground.vertex_areas
        self._interval = max(SOLVE_EVERY_S, count / VERTICES_A_SECOND)
        self._parked: tuple[bytes, ...] = ()  # the poses of the movers that are
        self._unjammed = np.ones(count)  # the slowness that those alone give
        self._unjammed_routes: dict[Goal, Route] = {}
        self._bases = list(stage.orders.goals)  # with movers where they now are
        self._made_for: dict[int, NDArray] = {}  # by goal: where its mover was
        # By world.
        self._held_up = np.zeros(worlds)  # people, averaged as the map is
        self._jammed = np.zeros(worlds, "i4")  # the device's running sum
        self._next_look = np.full(worlds, -math.inf)
        # And by goal: when its route was last solved, and for what slowness.
        self._goals = [list(stage.orders.goals) for _ in range(worlds)]  # with the deterrents now in force
        self._solved_at = np.full((worlds, len(stage.orders.goals)), -math.inf)
        self._solved_for = [[self._unjammed] * len(stage.orders.goals) for _ in range(worlds)]

    def plan(self, run: Run) -> float:
        spec = self._stage.scene.spec
        # Everyone is slow while setting off.
        if spec.reroute and run.steps_taken * spec.step > SOLVE_EVERY_S:
            run.launch(map_jams, run.rows, run.state.rows["jams"], LOOK_EVERY_S)
            before, self._jammed = self._jammed, run.state.read("jammed")
            self._held_up += ((self._jammed - before) / SHARES - self._held_up) * LOOK_EVERY_S / MEMORY_S
        self._note_parked(run.time)
        self._note_changes(run)
        if run.model.kit.chases:
            self._follow_quarries(run)
        for world in np.flatnonzero(self._next_look <= run.time + 1e-6).tolist():
            usual = all(each is self._unjammed for each in self._solved_for[world])
            if self._held_up[world] > WORTH_SOLVING or not usual:
                self._go_around(run, world)
        return run.steps_taken + max(1, round(LOOK_EVERY_S / spec.step))

    def _note_parked(self, time: float) -> None:
        stage, now = self._stage, np.array([time])
        own = stage.movers[: len(stage.scene.spec.movers)]
        parked = [each for each in own if not each.spin and np.linalg.norm(each.velocity(now)) < PARKED_M_S]
        if (poses := tuple(track.at(now).tobytes() for track in parked)) != self._parked:
            self._parked, self._unjammed, self._unjammed_routes = poses, np.ones(len(self._unjammed)), {}
            for track in parked:
                self._unjammed += PARKED_COST * (
                    track.distance(stage.ground.vertices, time) < PARKED_MARGIN_M
                )

    def _note_changes(self, run: Run) -> None:
        """Of the deterrents in force, and of where the movers are that people make for."""
        now = run.time + 1e-6
        in_force = (run.spans[..., 0] <= now) & (now < run.spans[..., 1])
        for number, usual in enumerate(self._stage.orders.goals):
            if usual.mover is not None:
                self._follow_mover(number, self._stage.movers[usual.mover].at(np.array([now]))[0, :3])
            elif not usual.deterrents:
                continue
            for world, goals in enumerate(self._goals):
                if (goal := self._bases[number].when(in_force[world])) is not goals[number]:
                    goals[number] = goal
                    self._solve(run, world, number, self._slowness(run, world))

    def _follow_mover(self, number: int, place: NDArray) -> None:
        if np.linalg.norm(place - self._made_for.get(number, np.inf)) > MOVED_M:
            vertices, self._made_for[number] = self._stage.ground.vertices, place
            nearest = vertices[np.linalg.norm(vertices - place, axis=1).argmin()]
            self._bases[number] = self._bases[number].moved_to(Area.around(nearest, MOVED_M))
            self._unjammed_routes = {}

    def _slowness(self, run: Run, world: int) -> NDArray:
        if self._held_up[world] < WORTH_READING:
            return self._unjammed
        count = len(self._unjammed)
        density = (self._blur @ run.state.read("jams", world * count, count)) / self._blurred_area
        return self._unjammed + JAM_COST * np.maximum(density - NO_JAM_M2, 0)

    def _go_around(self, run: Run, world: int) -> None:
        slowness, goals = self._slowness(run, world), self._stage.orders.goals
        # Not `@`: that wakes BLAS's threads, which then spin and take half the kernels' speed.
        sums = [
            (abs(slowness - old) * self._stage.ground.vertex_areas).sum() for old in self._solved_for[world]
        ]
        needs = np.divide(sums, JAM_COST) * [not goal.quarry for goal in goals]
        needs *= needs > WORTH_SOLVING
        if needs.any():
            heading_for = self._goals_of(run, _members(run, world))
            needs *= np.bincount(heading_for[heading_for != NONE], minlength=len(goals))
        # Solving is slow, so after the start only the route that matters most is renewed each time.
        for number in np.flatnonzero(needs).tolist():
            if run.steps_taken == 0 or number == needs.argmax():
                self._solve(run, world, number, slowness)
        self._next_look[world] = run.time + self._interval * (1 if needs.any() else READ_AGAIN)

    def _goals_of(self, run: Run, agents: NDArray | None) -> NDArray:
        first_way = run.read("first_way", agents)
        goals = first_way // len(self._unjammed) % len(self._bases)
        return np.where((run.read("presence", agents) == ALIVE) & (first_way != NONE), goals, NONE)

    def _follow_quarries(self, run: Run) -> None:
        """Give each chaser the nearest of the group as its quarry, and a route to where that group is now."""
        stage, heading_for = self._stage, self._goals_of(run, None)
        group = np.where(run.read("presence") == ALIVE, run.read("group"), NONE)
        locations, quarries = (
            Locations(run.positions().astype(float), run.read("patch")),
            np.full(run.count, NONE),
        )
        for world, number in np.ndindex(self._solved_at.shape):
            members, name = _members(run, world), stage.orders.goals[number].quarry
            if not (name and len(chasers := members[heading_for[members] == number])):
                continue
            if not len(chased := members[group[members] == list(stage.homes).index(name)]):
                quarries[chasers] = NO_QUARRY_LEFT
                continue
            quarries[chasers] = chased[
                KDTree(locations.position[chased]).query(locations.position[chasers])[1]
            ]
            if run.time - self._solved_at[world, number] >= len(self._unjammed) / CHASE_VERTICES_A_SECOND:
                seeds = seeds_at(stage.ground, locations.take(chased))
                self._solve(run, world, number, self._slowness(run, world), seeds)
        run.write("quarry", None, quarries)

    def _solve(
        self, run: Run, world: int, number: int, slowness: NDArray, seeds: Seeds | None = None
    ) -> None:
        goal, shared = self._goals[world][number], slowness is self._unjammed and not seeds
        if not (shared and (route := self._unjammed_routes.get(goal))):
            route = goal.solve(slowness, seeds)
            if not (seeds or self._parked):
                route = real_detours(goal.ground, goal.route, route)
            if shared:
                self._unjammed_routes[goal] = route
        run.set_route(world, number, route)
        self._solved_at[world, number], self._solved_for[world][number] = run.time, slowness


def _members(run: Run, world: int) -> NDArray:
    return run.worlds["first_number"][world] + np.arange(run.worlds["agents"][world])
