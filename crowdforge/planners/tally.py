"""Count, for each of a scene's outcomes and when its time comes, the agents who meet it."""

import math
import weakref
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.wiring import Wiring, advise_on_fact, known_facts
from crowdforge.planners.conditions import check_conditions
from crowdforge.scene.task import Outcome
from crowdforge.staging.stage import Stage


@dataclass(frozen=True)
class Reached:
    count: int
    least: int  # that the outcome allows
    most: int

    @property
    def met(self) -> bool:
        return self.least <= self.count <= self.most


class Tally:
    """A planner that only watches: it has the device count each outcome when that is due."""

    def __init__(self, run: Run) -> None:
        stage, spec = run.model.stage, run.model.stage.scene.spec
        # The run holds its planners. In a circle, each generation's would wait for the garbage collector.
        self._run, self._names = weakref.proxy(run), list(spec.outcomes)
        self._first = len(run.model.tallies) - len(spec.outcomes)
        self._wanted = np.reshape(
            [each.wanted(_members(stage, each)) for each in spec.outcomes.values()], (-1, 2)
        )
        times = (spec.time(each.by) if each.by else math.inf for each in spec.outcomes.values())
        self._due = [round((spec.preroll + min(time, stage.scene.duration)) / spec.step) for time in times]
        self._waiting = set(range(len(self._due)))

    def plan(self, run: Run) -> float:
        for number in [number for number in self._waiting if self._due[number] <= run.steps_taken]:
            run.tally(self._first + number, 1)
            self._waiting.remove(number)
        return min((self._due[number] for number in self._waiting), default=math.inf)

    @property
    def last_step(self) -> int:
        return max(self._due, default=0)

    def counts(self) -> NDArray:
        """Casts × layouts × outcomes."""
        return self._run.totals()[1][..., self._first :] if self._names else np.zeros((*self._run.shape, 0))

    def misses(self, counts: NDArray) -> NDArray:
        """Likewise: how many agents too many or too few."""
        return abs(counts - counts.clip(*self._wanted.T))

    def reached(self) -> dict[str, Reached]:
        """In the first world."""
        rows = np.column_stack([self.counts()[0, 0], self._wanted]).astype(int).tolist()
        return {name: Reached(*row) for name, row in zip(self._names, rows, strict=True)}


def check_outcomes(stage: Stage, wirings: Mapping[str, Wiring], possible: bool = True) -> None:
    """Refuse outcomes that cannot be counted; and with `possible`, those that no brain could bring about."""
    scene, facts = stage.scene, known_facts(stage.scene, wirings.values())
    check_conditions(scene, wirings)
    for name, outcome in scene.spec.outcomes.items():
        if outcome.who not in facts:
            advice = advise_on_fact(scene, outcome.who, facts)
            raise scene.error(("outcomes", name, "who"), f'no rule here keeps "{outcome.who}". {advice}')
        if possible and (reason := _impossible(stage, outcome, "dead" in facts)):
            keys = ("outcomes", name, "count" if outcome.count else "share")
            raise scene.error(keys, f"is impossible: {reason}")


def _impossible(stage: Stage, outcome: Outcome, mortal: bool) -> str | None:
    members = _members(stage, outcome)
    least, most = outcome.wanted(members)
    if least > members:
        whose = f"in {' and '.join(outcome.groups)}" if outcome.groups else "in the scene"
        return f"it asks for {least:,} of the {members:,} agents {whose}."
    if least > most:
        return f"no whole number of the {members:,} agents lies in that range. Widen it."
    emitted = any(stage.scene.spec.groups[name].emit for name in outcome.groups or stage.homes)
    if outcome.who == "alive" and most < members and not (outcome.area or mortal or emitted):
        return "nobody can die here. Add the rules shooting and health, or give it an area or a who."
    return None


def _members(stage: Stage, outcome: Outcome) -> int:
    return sum(home.count for name, home in stage.homes.items() if name in (outcome.groups or [name]))
