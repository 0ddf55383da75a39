"""The parts that a scene and its brains need, gathered so that each is compiled once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress
from typing import ClassVar

import numpy as np

from crowdforge.engine.fighting.tables import FALLER, FIGHTER
from crowdforge.engine.parts import Action, Body, Objective, Part, Rule, Sense
from crowdforge.engine.proxies import blocked
from crowdforge.engine.rules.melee import Falls, Melee
from crowdforge.engine.rules.station import KeepStation
from crowdforge.engine.rules.wayfinding import Conveyor
from crowdforge.engine.spots.tables import VISIT_STATES, VISITOR
from crowdforge.engine.tables import AGENT, REPLAYER
from crowdforge.engine.wiring import Wiring, scene_rules
from crowdforge.staging.stage import Stage

# An agent waits when its orders are to stand, not when the crowd holds it up.
STATES = ("moving", "waiting")
# The parts of an agent's record. Each but the first is there only if the scene needs it.
RECORDS = (AGENT, VISITOR, REPLAYER, FIGHTER, FALLER)
# The fields whose length depends on the kit.
SIZED_FIELDS = ("sums", "outputs", "costs")


@dataclass(frozen=True)
class Kit:
    """All that a step's kernels are specialised on. Scenes with equal kits share their kernels."""

    _data_oriented: ClassVar[bool] = True

    senses: tuple[Sense, ...]
    shared_senses: tuple[bool, ...]  # for each, whether every brain has it
    actions: tuple[Action, ...]
    rules: tuple[Rule, ...]
    objectives: tuple[Objective, ...]
    bodies: tuple[Body, ...]
    body_of_brain: tuple[int, ...]
    outputs: int  # the most that a brain has
    # What else the scene has. Each is compiled only if it does.
    items: bool
    movers: bool
    emitters: bool
    locked: bool
    redoes: bool
    companions: bool
    courtesy: bool
    chases: bool
    stations: bool
    spots: bool
    deterrents: bool
    cues: bool

    @staticmethod
    def gather(stage: Stage, wirings: Iterable[Wiring], emits: bool) -> "Kit":
        wirings, groups = list(wirings), stage.scene.spec.groups.values()
        bodies = tuple(dict.fromkeys(wiring.body[1] for wiring in wirings))
        senses = tuple(dict.fromkeys(part for wiring in wirings for _, part in wiring.senses))
        deterrents = any(region.deters for region in stage.scene.spec.regions)
        rules = tuple(rule for _, rule in scene_rules(stage.scene))
        # Courtesy's stages also keep track of shuffles.
        shuffles = bool(stage.facilities) or deterrents or any(isinstance(rule, Falls) for rule in rules)
        return Kit(
            senses=senses,
            shared_senses=tuple(all(s in dict(w.senses).values() for w in wirings) for s in senses),
            actions=tuple(dict.fromkeys(part for wiring in wirings for _, part in wiring.actions)),
            rules=rules,
            objectives=tuple(dict.fromkeys(part for wiring in wirings for _, part, _ in wiring.objectives)),
            bodies=bodies,
            body_of_brain=tuple(bodies.index(w.body[1]) for w in wirings) if len(bodies) > 1 else (),
            outputs=max(wiring.outputs for wiring in wirings),
            items=bool(stage.items),
            movers=bool(stage.movers),
            emitters=emits or any(group.emit for group in groups),
            locked=bool(stage.scene.spec.locked),
            redoes=bool(stage.scene.spec.locked and stage.scene.spec.locked.redo),
            companions=any(group.has_parties for group in groups),
            courtesy=shuffles or any(map(stage.scene.spec.is_courteous, groups)),
            chases=any(goal.quarry for goal in stage.orders.goals),
            stations=any(group.keeps_station for group in groups),
            spots=bool(stage.facilities),
            deterrents=deterrents,
            cues=any(region.do for region in stage.scene.spec.regions),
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
    def aimed(self) -> tuple[str, ...]:
        return tuple(name for part in self.parts for name in part.aimed)

    @property
    def states(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*STATES, *self.shows, *VISIT_STATES * self.spots)))

    @property
    def visit_states(self) -> tuple[int, ...]:
        return tuple(map(self.states.index, VISIT_STATES))

    @property
    def shown_fields(self) -> list[tuple[int, str]]:
        """Each of `shows`, by state and field. A later one hides an earlier, and a fall hides all."""
        return [
            (self.states.index(name), self.kept[name])
            for name in sorted(self.shows, key=Falls.shows.__contains__)
        ]

    @cached_property
    def kept(self) -> dict[str, str]:
        """All the numbers that parts add to an agent's record, with their fields.

        A user's part may give one the name of a field that the manual does not mention.
        """
        names = (*(name for part in self.parts for name in part.keeps), *self.events, *self.shows)
        taken = (*(name for record in RECORDS for name in record.names or ()), *SIZED_FIELDS)
        return {name: f"kept {name}" if name in taken else name for name in names}

    @property
    def kept_fields(self) -> tuple[str, ...]:
        return tuple(self.kept.values())

    @property
    def initial(self) -> list[tuple[str, float]]:
        """The fields of those that do not start at 0, with their values."""
        return [(self.kept[name], value) for part in self.parts for name, value in part.initial().items()]

    @property
    def melee(self) -> Melee | None:
        return next((rule for rule in self.rules if isinstance(rule, Melee)), None)

    @property
    def melee_number(self) -> int:
        return self.rules.index(self.melee)

    @property
    def falls(self) -> Falls | None:
        return next((rule for rule in self.rules if isinstance(rule, Falls)), None)

    @property
    def conveyors(self) -> bool:
        return any(isinstance(rule, Conveyor) for rule in self.rules)

    @property
    def station_lag(self) -> float:
        return next(rule.lag for rule in self.rules if isinstance(rule, KeepStation))

    @property
    def cost_columns(self) -> int:
        """One for each objective, and last one for the time that a brain has been in charge."""
        return len(self.objectives) + 1

    @cached_property
    def agent_record(self) -> np.dtype:
        # Two more sums are the engine's own, for wariness and the throng.
        sums = max(
            sum(part.pooled for part in parts) for parts in (self.senses, self.objectives + self.rules)
        )
        sizes = zip(SIZED_FIELDS, (sums + 2, self.outputs, self.cost_columns), strict=True)
        sized = [(name, "f4", (size,)) for name, size in sizes]
        used = (True, self.spots, self.locked, self.melee, self.falls)
        fields = (field for record in compress(RECORDS, used) for field in record.descr)
        return blocked([*fields, *sized, *((field, "f4") for field in self.kept.values())])

    @cached_property
    def first_inputs(self) -> list[int]:
        """Where each sense starts in an agent's row of values, and last where the nodes do."""
        return list(accumulate((len(sense.inputs) for sense in self.senses), initial=0))

    def input_places(self, wiring: Wiring) -> tuple[int, ...]:
        starts = ((self.first_inputs[self.senses.index(sense)], sense) for _, sense in wiring.senses)
        return tuple(start + k for start, sense in starts for k in range(len(sense.inputs)))
