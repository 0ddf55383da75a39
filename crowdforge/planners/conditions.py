"""Start the regions that wait for an event or for a count of people."""

import math
from collections.abc import Mapping

import numpy as np

from crowdforge.engine.facts import BASIC_FACTS
from crowdforge.engine.run import Run
from crowdforge.engine.wiring import Wiring, advise_on_fact, known_facts
from crowdforge.scene.loading import Scene
from crowdforge.staging.timing import span_from, window_of

LOOK_EVERY_S = 0.2


class Conditions:
    """The device counts, and only the counts come to the host."""

    def plan(self, run: Run) -> float:
        spec = run.model.stage.scene.spec
        waiting, spans = spec.counted_conditions, run.spans.copy()
        if not np.isposinf(spans[:, list(waiting), 0]).any():
            return math.inf
        first = len(run.model.tallies) - len(spec.outcomes) - len(waiting)
        run.tally(first, len(waiting))
        counts = run.tallies().reshape(len(spans), -1)[:, first:]
        for (number, when), count in zip(waiting.items(), counts.T, strict=False):
            holds = count < when.fewer_than if when.fewer_than else count >= (when.count or 1)
            if run.time >= window_of(spec, spec.regions[number])[0] - 1e-6:
                spans[holds & np.isposinf(spans[:, number, 0]), number] = span_from(
                    spec, spec.regions[number], run.time
                )
        if (spans != run.spans).any():
            run.set_spans(spans)
        return run.steps_taken + max(1, round(LOOK_EVERY_S / spec.step))


def check_conditions(scene: Scene, wirings: Mapping[str, Wiring]) -> None:
    facts = known_facts(scene, wirings.values())
    for number, when in scene.spec.counted_conditions.items():
        if when.fact not in facts:
            advice = advise_on_fact(scene, when.fact, {*facts, "arrive", "enter"} - {*BASIC_FACTS})
            raise scene.error(
                ("regions", number, "when", "event"), f'nothing here makes "{when.event}". {advice}'
            )
