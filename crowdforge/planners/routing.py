"""Keep routes up to date: around jams and parked movers, and after groups that are being chased."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from crowdforge.engine.run import Run
from crowdforge.engine.tables import NO_QUARRY_LEFT, NONE, WALKING
from crowdforge.ground.detours import real_detours
from crowdforge.ground.routes import Seeds, seeds_at
from crowdforge.planners.sending import spots_of

LOOK_EVERY_S = 0.5
# A route is solved at most this often; on a large ground, a second apart for every so many vertices.
SOLVE_EVERY_S = 2.0
VERTICES_A_SECOND = 2500
CHASE_VERTICES_A_SECOND = 8000
# Jams are averaged over this long, so that routes don't flap.
MEMORY_S = 5.0
# One who makes less than this share of its pace is held up.
HELD_UP = 0.55
# Below this share it is stalled, and soon counts as one more person for each second. So even two who
# block a narrow gap are sent another way.
STALLED = 0.1
# With more than this many held up within this distance, it is only queueing. Counting it more would send
# whole queues from door to door.
BLOCKERS, BLOCKERS_M = 6, 2.0
# A metre of ground counts as this many more, for each held-up person on a square metre.
JAM_COST = 3.0
# Routes are left alone until the jams have changed by this many people.
WORTH_SOLVING = 4.0
# A mover slower than this is routed around, at this cost and this far off.
PARKED_M_S, PARKED_COST, PARKED_MARGIN_M = 0.5, 30.0, 0.8


class Routing:
    def __init__(self, run: Run) -> None:
        stage = run.model.stage
        ground, count = stage.ground, len(stage.ground.vertices)
        self._mass = ground.vertex_areas
        pairs = (ground.patches.ravel(), np.roll(ground.patches, 1, axis=1).ravel())
        links = coo_array((np.ones(len(pairs[0])), pairs), shape=(count, count)).tocsr()
        self._blur = (links + links.T).astype(bool).astype(float)
        self._blur.setdiag(1)
        self._jam = np.zeros(count)  # held-up people around each vertex
        self._stalled = np.zeros(run.count)  # seconds, by agent
        self._goal_of_leg = np.array([leg.goal for leg in stage.orders.legs] + [NONE])
        self._parked = False  # whether some mover is
        self._next_solve = -math.inf
        # For each goal: when its route was last solved, and for what.
        self._solved_at = [-math.inf] * len(stage.orders.goals)
        self._solved_for = [np.ones(count)] * len(stage.orders.goals)

    def plan(self, run: Run) -> float:
        stage = run.model.stage
        chases = any(goal.quarry for goal in stage.orders.goals)
        if not (chases or stage.scene.spec.movers or (stage.scene.spec.reroute and stage.orders.goals)):
            return math.inf
        walking = run.read("presence") == WALKING
        heading_for = np.where(walking, self._goal_of_leg[run.read("walking")], NONE)
        slowness = self._slowness(run, heading_for != NONE)
        goals, crowds = np.unique(heading_for[heading_for != NONE], return_counts=True)
        if chases:
            run.write("quarry", slice(None), NONE)
        needs = {}
        for number, crowd in zip(goals, crowds, strict=True):
            if quarry := stage.orders.goals[number].quarry:
                seeds = _aim(run, np.flatnonzero(heading_for == number), quarry, walking)
                if seeds and run.time - self._solved_at[number] >= len(slowness) / CHASE_VERTICES_A_SECOND:
                    self._solve(run, number, slowness, seeds)
            elif (change := self._change(number, slowness)) > WORTH_SOLVING:
                needs[number] = change * crowd
        # Solving is slow, so after the start only the route that matters most is renewed each time.
        if needs and run.time >= self._next_solve:
            for number in needs if run.steps_taken == 0 else [max(needs, key=needs.__getitem__)]:
                self._solve(run, number, slowness)
            self._next_solve = run.time + max(SOLVE_EVERY_S, len(slowness) / VERTICES_A_SECOND)
        return run.steps_taken + max(1, round(LOOK_EVERY_S / stage.scene.spec.step))

    def _change(self, number: int, slowness: NDArray) -> float:
        """How much the jams have changed since a route was solved, in people."""
        # Not `@`: that wakes BLAS's threads, which then spin and take half the kernels' speed.
        return (abs(slowness - self._solved_for[number]) * self._mass).sum() / JAM_COST

    def _solve(self, run: Run, number: int, slowness: NDArray, seeds: Seeds | None = None) -> None:
        goal = run.model.stage.orders.goals[number]
        route = goal.solve(slowness, seeds)
        if not (seeds or self._parked):
            route = real_detours(goal.ground, goal.route, route)
        run.model.set_route(number, route)
        self._solved_at[number], self._solved_for[number] = run.time, slowness

    def _slowness(self, run: Run, going: NDArray) -> NDArray:
        stage = run.model.stage
        slowness = np.ones(len(self._jam))
        # Everyone is slow while setting off.
        if stage.scene.spec.reroute and run.steps_taken * stage.scene.spec.step > SOLVE_EVERY_S:
            progress = (run.read("velocity") * run.read("way")).sum(axis=1) / np.maximum(
                run.read("pace"), 1e-6
            )
            held = going & (progress < HELD_UP * run.read("urge"))
            self._stalled = np.where(held & (progress < STALLED), self._stalled + LOOK_EVERY_S, 0)
            people = _headcount(run, held, self._stalled[held])
            corners = stage.ground.patches[run.read("patch")[held]]
            now = np.bincount(corners.ravel(), np.repeat(people / 3, 3), len(slowness))
            self._jam += (now - self._jam) * LOOK_EVERY_S / MEMORY_S
            density = (self._blur @ self._jam) / (self._blur @ self._mass)
            # A few who dodge each other in the open are no jam.
            slowness += JAM_COST * np.maximum(density - 0.3, 0)
        self._parked = False
        for track in stage.movers[: len(stage.scene.spec.movers)]:
            if not track.spin and np.linalg.norm(track.velocity(np.array([run.time]))) < PARKED_M_S:
                self._parked = True
                slowness += PARKED_COST * (track.distance(stage.ground.vertices, run.time) < PARKED_MARGIN_M)
        return slowness


def _headcount(run: Run, held: NDArray, stalled: NDArray) -> NDArray:
    """How many people each of those who are held up counts as."""
    more = np.clip(stalled - MEMORY_S, 0, 30)
    if (long := np.flatnonzero(more)).size:
        places = run.positions()[held]
        around = KDTree(places).query_ball_point(places[long], BLOCKERS_M, return_length=True)
        more[long] *= around <= BLOCKERS
    return 1 + more


def _aim(run: Run, chasers: NDArray, group: str, walking: NDArray) -> Seeds | None:
    """Give each chaser the nearest of the group as its quarry. Gives where that group is now."""
    stage, spots = run.model.stage, spots_of(run)
    targets = np.flatnonzero(walking & (run.read("group") == list(stage.scene.spec.groups).index(group)))
    if not len(targets):
        run.write("quarry", chasers, NO_QUARRY_LEFT)
        return None
    quarry = spots.take(targets)
    run.link("quarry", chasers, targets[KDTree(quarry.position).query(spots.position[chasers])[1]])
    return seeds_at(stage.ground, quarry)
