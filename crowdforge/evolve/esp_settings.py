"""ESP's settings. The defaults are those of Wang, Gain and Nitschke, where they give one."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from crowdforge.brain.network import Activation
from crowdforge.evolve.crossover import CROSSOVERS, MANY_PARENTS, crossover_name
from crowdforge.evolve.layers import LayerSettings


class EspSettings(LayerSettings):
    activation: Activation = "sigmoid"
    weight_range: float = Field(1.0, gt=0, le=1000)
    trials: int = Field(3, ge=2, le=100)  # networks that each neuron is tried in

    selection: Literal["rank", "tournament"] = "rank"
    tournament: int = Field(3, ge=2, le=16)  # entrants
    elitism: float = Field(0.1, ge=0, lt=1)  # the share of neurons that go on unchanged

    crossover: Annotated[str, AfterValidator(crossover_name)] = "laplace"
    crossover_rate: float = Field(0.6, ge=0, le=1)  # the other children start as copies of one parent
    parents: int | None = Field(
        None, ge=2, le=64
    )  # of a child; by default the fewest that the crossover takes

    mutation: Literal["gaussian", "exponential"] = "gaussian"
    mutation_rate: float = Field(0.02, ge=0, le=1)  # for each weight
    mutation_deviation: float = Field(0.2, gt=0, le=100)

    stagnation: int = Field(40, ge=1)  # generations without progress before delta-coding
    delta_scale: float = Field(0.05, gt=0, le=100)  # half of the deltas are smaller than this

    @field_validator("parents")
    @classmethod
    def _check_parents(cls, parents: int | None, info: ValidationInfo) -> int | None:
        name = info.data.get("crossover")
        if name and parents and not (crossover := CROSSOVERS[name]).takes(parents):
            more = (
                " or more." if crossover.takes_more else f". Only these take more: {', '.join(MANY_PARENTS)}."
            )
            raise ValueError(f"{name} takes {crossover.parents} parents{more}")
        return parents
