"""Orders from outside the scene: run to a place, or go back to the scene's own orders."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.tables import ORDERED, STOPPING, WALKING
from crowdforge.planners.sending import release, send, spots_of
from crowdforge.staging.navigation import navigation_of


class Destination(NamedTuple):
    place: NDArray  # on the ground
    point: int  # the navigation point nearest to it
    stop: bool


# By step and then by agent's number: where it is to go, or None to release it.
Script = dict[int, dict[int, Destination | None]]


class Orders:
    """Follows a script of orders by step, which may grow as the shot runs.

    Planning twice at one step does the same as planning once, so a finished script replays the shot exactly.
    """

    def __init__(self, script: Script) -> None:
        self._script = script
        self._standing: dict[int, Destination] = {}

    def plan(self, run: Run) -> float:
        for agent, destination in self._script.get(run.steps_taken, {}).items():
            if destination:
                self._standing[agent] = destination
            elif self._standing.pop(agent, None):
                release(run, np.array([agent]))
        walking = run.read("presence") == WALKING
        if agents := [agent for agent in self._standing if walking[agent]]:
            places, points, stop = map(np.array, zip(*map(self._standing.__getitem__, agents), strict=True))
            who = np.array(agents)
            marks = navigation_of(run.model.stage).next_marks(spots_of(run).take(who), points, places)
            send(run, who, marks, np.where(stop & (marks == places).all(axis=1), STOPPING, ORDERED))
        return run.steps_taken + 1
