"""The keys of a group that plans its own way, toward others or away from them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.values import AnyCase, Names

MAX_POINTS = 4000


class Plan(Settings):
    """The last four defaults are those of Eaton, McMillan and Tuohy's paper. See docs/reference/plans.md."""

    chase: Names = ()  # groups
    flee: Names = ()
    method: Annotated[Literal["genetic", "field", "wander"], AnyCase] = "genetic"
    within: float | None = Field(None, gt=0, le=10_000)  # m; by default at any distance
    pounce: float | None = Field(None, ge=0, le=10_000)  # m; by default it suits the points' spacing
    distances: Annotated[Literal["foot", "straight"], AnyCase] = "foot"
    wait: float = Field(2.0, gt=0, le=600)  # s allowed for reaching each of a path's points
    population: int = Field(100, ge=4, le=1000)
    generations: int = Field(100, ge=0, le=1000)
    mutation: float = Field(0.1, ge=0, le=1)
    copies: int = Field(5, ge=0)  # of a path that proved good, in the next search

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict | Plan):
            return value
        if str(value).lower() != "wander":
            raise Mistake("should be {chase: GROUP}, {flee: GROUP} or wander.")
        return {"method": "wander"}

    @property
    def opponents(self) -> tuple[str, ...]:
        return self.chase or self.flee

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.chase and self.flee:
            raise Mistake("cannot go with chase. Remove one of them.", "flee")
        if not self.opponents and (self.method != "wander" or self.within):
            raise Mistake("needs a group to chase or to flee, as in  {chase: prey}.")
        if self.flee and self.method == "field":
            raise Mistake("field leads to a quarry, so it is only for those who chase.", "method")
        if self.copies > self.population:
            raise Mistake(f"should be at least the number of copies, {self.copies}.", "population")
        return self
