"""Orders from outside the scene: run to a place, or go back to the scene's own orders."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.tables import NONE, RUNNING, STOPPING
from crowdforge.ground.surface import Locations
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
                run.write("ordered", np.array([agent]), NONE)
        if self._standing:
            who = np.array(list(self._standing))
            places, points, stop = map(np.array, zip(*self._standing.values(), strict=True))
            locations = Locations(run.positions(who).astype(float), run.read("patch", who))
            marks = navigation_of(run.model.stage).next_marks(locations, points, places)
            run.write("ordered", who, np.where(stop & (marks == places).all(axis=1), STOPPING, RUNNING))
            run.write("ordered_mark", who, marks[:, :2])
        return run.steps_taken + 1
