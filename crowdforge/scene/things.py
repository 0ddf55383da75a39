"""What a scene holds besides people: roads with their cars, and items to collect."""

from typing import Self

from pydantic import Field, model_validator

from crowdforge.scene.direction import Position, Span
from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.values import Name, Positive

MAX_ITEMS = 10_000


class Road(Settings):
    """A straight road. Cars leave at one end and come back at the other."""

    line: tuple[Position, Position]  # its middle
    two_way: bool = True  # cars keep right; else one lane, from the first point to the second
    lane: float = Field(3.2, gt=0, le=100)  # width, m
    speed: Span = (6.0, 10.0)  # m/s; each lane draws its own
    gap: Span = (3.0, 9.0)  # s from one car to the next
    car: tuple[Positive, Positive, Positive] = (4.4, 1.8, 1.5)  # length, width, height; m

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0.1 <= self.speed[0] <= self.speed[1] <= 100:
            raise Mistake("should be from 0.1 to 100 m/s.", "speed")
        if self.gap[0] * self.speed[0] < self.car[0]:
            raise Mistake(f"should be at least {self.car[0] / self.speed[0]:.2g} s, or cars overlap.", "gap")
        if self.car[1] > self.lane:
            raise Mistake(f"should be as wide as a car, {self.car[1]:g} m.", "lane")
        return self


class Item(Settings):
    """Something to collect, such as food. Once collected, it turns up somewhere else."""

    count: int = Field(ge=1, le=MAX_ITEMS)
    area: Name
    needs: int = Field(1, ge=1, le=10_000)  # agents at once
    within: float = Field(1.0, gt=0, le=100)  # m
    energy: float = Field(0.0, ge=0, le=1e6)  # s of life, for each who takes part
