"""A choice as an artist types it: one name, a list of equally likely names, or names with weights."""

from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from crowdforge.scene.source import Mistake
from crowdforge.scene.values import Name, Names

Weight = Annotated[float, Field(ge=0, le=1e9)]


def as_weights(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str | int) for name in names):
        raise Mistake("should be a name, a list of names, or names with weights, as in {a: 3, b: 1}.")
    return Counter(map(str, names))


def _possible(odds: dict[str, float]) -> dict[str, float]:
    if not any(odds.values()):
        raise Mistake("needs at least one choice with a weight above 0.")
    return odds


Weights = Annotated[dict[str, Weight], AfterValidator(_possible)]
Choice = Annotated[Weights, BeforeValidator(as_weights, json_schema_input_type=Names | dict[Name, Weight])]
