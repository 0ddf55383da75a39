"""A scene's task and outcomes: what counts as doing them, and the brains to compare with."""

import math
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from crowdforge.scene.crowd import MAX_AGENTS
from crowdforge.scene.direction import Target, exactly_one
from crowdforge.scene.plans import Plan
from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.values import AnyCase, Interval, Name, Names, OrNoKeys, Positive, Time

UNBOUNDED = 1e30

Layout = Annotated[Literal["fixed", "fresh"], AnyCase]
# An output's weight for each input, such as "target.left". A bare number is a constant.
Reflex = Annotated[
    dict[str, float],
    BeforeValidator(
        lambda value: value if isinstance(value, dict) else {"bias": value},
        json_schema_input_type=float | dict[str, float],
    ),
]


class Bounds(Settings):
    """A bare number is both, and a pair is the least and the most."""

    min: float = -UNBOUNDED
    max: float = UNBOUNDED

    @classmethod
    def expand(cls, value: Any) -> Any:
        value = int(value) if isinstance(value, bool) else value
        if isinstance(value, list):
            if len(value) != 2:
                raise Mistake("should be a number, or the least and the most, as in [9, 11].")
            if all(isinstance(each, int | float) for each in value) and value[0] > value[1]:
                raise Mistake(f"should have the least first, as in [{value[1]:g}, {value[0]:g}].")
            return dict(zip(("min", "max"), value, strict=True))
        return value if isinstance(value, dict | Bounds) else {"min": value, "max": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min > self.max:
            raise Mistake(f"is above max, {self.max:g}, so it can never hold.", "min")
        return self

    def describe(self, fact: str) -> str:
        if self.min == self.max:
            return f"{fact} = {self.min:g}"
        least, most = (
            f"{self.min:g} <= " * (self.min > -UNBOUNDED),
            f" <= {self.max:g}" * (self.max < UNBOUNDED),
        )
        return f"{least}{fact}{most}"

    def hold(self, values: NDArray) -> NDArray:
        return (self.min <= values) & (values <= self.max)


class Outcome(Settings):
    """How the shot must end: how many of some groups are in some condition and place, at some time."""

    groups: Names = ()  # by default, all
    who: Name = "alive"  # a fact, which holds when it is not 0
    area: Name | None = None  # by default, anywhere
    by: Time | None = None  # by default, the end
    count: Bounds | None = None
    share: Bounds | None = None
    weight: Positive = 1.0  # for each agent too many or too few

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.count is None) == (self.share is None):
            raise Mistake("needs either a count or a share, as in  count: [9, 11]  or  share: {min: 0.8}.")
        if self.share and max(self.share.min, self.share.max if self.share.max < 1e30 else 0) > 1:
            raise Mistake("should be from 0 to 1. Write 80% as 0.8.", "share")
        return self

    def wanted(self, members: int) -> tuple[int, int]:
        """The least and the most agents that meet it. A bare share is the nearest whole number of them."""
        bounds, scale = self.count or self.share, members if self.share else 1
        assert bounds
        if self.share and bounds.min == bounds.max:
            return round(bounds.min * scale), round(bounds.min * scale)
        least, most = math.ceil(bounds.min * scale - 1e-6), math.floor(bounds.max * scale + 1e-6)
        return max(least, 0), min(most, members)


def names_apart(outcomes: Collection[str], built_in: Collection[str]) -> list[str]:
    """What to call outcomes among built-in figures. One named `cost` becomes `outcome_cost`."""
    names: list[str] = []
    for own in outcomes:
        name = own
        while name in built_in or (name != own and name in (*outcomes, *names)):
            name = f"outcome_{name}"
        names.append(name)
    return names


class Redirection(Settings):
    """In place of a group's own plan, goal and route."""

    plan: Plan | None = None
    goal: Target | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "plan", "goal")
        return self


class Control(Settings):
    """A variation that `evaluate` runs beside the trained brains, to show what they are worth."""

    untrained: bool = False
    without: Names = ()  # senses that read zero
    memory: bool = True  # false cuts the connections that read the decision before
    script: dict[str, Reflex] | None = None  # by output; the others are zero
    groups: Annotated[dict[Name, Redirection], OrNoKeys] = Field(default_factory=dict)
    agents: int | None = Field(None, ge=1, le=MAX_AGENTS)
    episodes: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.model_fields_set:
            raise Mistake("changes nothing. Give it untrained, without, memory, script, groups or agents.")
        if self.untrained and self.script:
            raise Mistake("cannot go with untrained. Remove one of them.", "script")
        return self


class Task(Settings):
    """With a task, an episode of training or evaluation is the whole scene, from other starts."""

    layout: Layout | None = None  # fixed trains on the shot's own starts; the default with outcomes
    agents: int | None = Field(None, ge=1, le=MAX_AGENTS)  # in an episode; by default the scene's own
    crowd: int | None = Field(None, ge=1, le=MAX_AGENTS)  # in the one crowded episode of a generation
    step: Interval | None = Field(None, ge=0.001, le=1)  # in training only, where a longer one saves time
    sets: int = Field(50, ge=1, le=1000)  # the most draws of a generated set to use
    groups: Names = ()  # whose success counts; by default everyone's
    success: Annotated[dict[str, Bounds], OrNoKeys] = Field(default_factory=dict)  # by fact
    controls: Annotated[dict[Name, Control], OrNoKeys] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.crowd and not self.agents:
            raise Mistake("needs task.agents, the number in the other episodes.", "crowd")
        if self.crowd and self.agents and self.crowd < self.agents:
            raise Mistake(f"should be at least task.agents, {self.agents}.", "crowd")
        return self
