"""Experiments: parts of a scene that train apart, each against the figures of a measured crowd."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.task import Bounds
from crowdforge.scene.values import Name, Names, Positive

FIGURES = ("time", "flow", "speed", "density", "gap", "order", "arrived")
Row = Annotated[tuple[Annotated[float, Field(ge=0)], ...], Field(min_length=1, max_length=200)]


class ExperimentSpec(Settings):
    """A figure is a number or a range. With none, only the brain's objectives count."""

    groups: Names = Field(min_length=1)
    view: Name | None = None  # people are measured within the box around this area; by default everywhere
    time: Bounds | None = None  # the mean from being due to leaving the view, s
    flow: Bounds | None = None  # people who leave the view a second, over the middle half of them
    speed: Bounds | None = None  # the mean, m/s
    density: Bounds | None = None  # people per m² of the view, while the middle half of them leave it
    gap: Bounds | None = None  # the median distance to the nearest neighbour, m
    order: Bounds | None = None  # rank correlation of the order of leaving with that of free walkers
    arrived: Bounds | None = None  # the share who reach their goals
    where: tuple[Row, ...] = Field((), max_length=200)  # a map of the view: how much walking each cell has
    weight: Positive = 1.0

    @property
    def wanted(self) -> dict[str, Bounds]:
        return {name: bounds for name in FIGURES if (bounds := getattr(self, name))}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, bounds in self.wanted.items():
            if name in ("order", "arrived") and bounds.min > 1:
                raise Mistake("can be at most 1. Write 80% as 0.8.", name)
            if bounds.max <= 0:
                raise Mistake("should be above 0.", name)
        if self.where and len(set(map(len, self.where))) > 1:
            raise Mistake("has rows of different lengths. Give each a number for every cell.", "where")
        if self.where and not any(map(any, self.where)):
            raise Mistake("is all zeros, so nobody may walk anywhere.", "where")
        if self.where and not self.view:
            raise Mistake("needs a view: the area that it is a map of.", "where")
        return self
