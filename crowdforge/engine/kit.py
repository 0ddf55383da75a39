"""The parts that a scene and its brains need, gathered so that each is compiled once."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from crowdforge.engine.parts import Action, Body, Objective, Part, Rule, Sense
from crowdforge.engine.tables import AGENT
from crowdforge.engine.wiring import Wiring


@dataclass(frozen=True)
class Kit:
    """All that a step's kernels are specialised on. Scenes with equal kits share their kernels."""

    senses: tuple[Sense, ...]
    actions: tuple[Action, ...]
    rules: tuple[Rule, ...]
    objectives: tuple[Objective, ...]
    bodies: tuple[Body, ...]
    body_of_brain: tuple[int, ...]
    has_items: bool
    touch_reach: float  # m; more than the widest body

    @staticmethod
    def gather(wirings: Iterable[Wiring], rules: Iterable[Rule], has_items: bool, radius: float) -> "Kit":
        wirings = list(wirings)
        bodies = tuple(dict.fromkeys(wiring.body[1] for wiring in wirings))
        body_of_brain = tuple(bodies.index(wiring.body[1]) for wiring in wirings)
        return Kit(
            senses=tuple(dict.fromkeys(part for wiring in wirings for _, part in wiring.senses)),
            actions=tuple(dict.fromkeys(part for wiring in wirings for _, part in wiring.actions)),
            rules=tuple(rules),
            objectives=tuple(dict.fromkeys(part for wiring in wirings for _, part, _ in wiring.objectives)),
            bodies=bodies,
            body_of_brain=body_of_brain if len(bodies) > 1 else (),
            has_items=has_items,
            # In coarse steps, so that a change of size seldom needs other kernels.
            touch_reach=2.5 * math.ceil(radius),
        )

    @property
    def parts(self) -> tuple[Part, ...]:
        return *self.rules, *self.actions, *self.senses, *self.objectives, *self.bodies

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.events))

    @property
    def shows(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.shows))

    @property
    def kept(self) -> tuple[str, ...]:
        """All the numbers that parts add to an agent's record."""
        keeps = (name for part in self.parts for name in part.keeps)
        return tuple(dict.fromkeys((*keeps, *self.events, *self.shows)))

    @property
    def agent_record(self) -> np.dtype:
        return np.dtype([*AGENT.descr, *((name, "f4") for name in self.kept)])

    @property
    def first_inputs(self) -> list[int]:
        """Where each sense starts in an agent's row of values, and last where the nodes do."""
        return list(accumulate((len(sense.inputs) for sense in self.senses), initial=0))

    def input_places(self, wiring: Wiring) -> list[int]:
        starts = [self.first_inputs[self.senses.index(sense)] for _, sense in wiring.senses]
        return [
            start + k
            for start, (_, s) in zip(starts, wiring.senses, strict=True)
            for k in range(len(s.inputs))
        ]
