"""The keys under a scene's `spots`: seats and counters, each for one person at a time."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from crowdforge.scene.direction import Curve, Facing, Wait, exactly_one
from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.values import AnyCase, FileName, Names

# For a stop that gives no wait of its own; s.
USUAL_WAITS = {"seat": (20.0, 40.0), "counter": (8.0, 14.0)}


class Queue(Settings):
    """`each` for a line behind every counter, `shared` for one that feeds them all, or that one's curve."""

    short_keys = ("lines", "along")
    lines: Annotated[Literal["each", "shared"], AnyCase] = "each"
    along: Curve | None = None  # from the head of the line to its end
    spacing: float = Field(0.75, ge=0.5, le=5)  # between people, m

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, Queue):
            return value
        if not isinstance(value, dict):
            value = {"along" if isinstance(value, list) else "lines": value}
        return {"lines": "shared"} | value if value.get("along") else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.along and self.lines == "each":
            raise Mistake("cannot go with along: one curve is one line. Remove it.", "lines")
        return self


class SpotList(Settings):
    """Seats or counters that people choose among."""

    kind: Annotated[Literal["seat", "counter"], AnyCase]
    points: FileName | None = None  # a CSV file with the columns x, y, z and heading
    object: Names = ()  # in the set file: chairs, benches or terraces
    along: Curve | None = None
    spacing: float | None = Field(None, ge=0.4, le=1000)  # along an object or a curve, m
    facing: Facing | None = None  # degrees from +X, an area or a point
    wait: Wait | None = None  # for stops that give none
    queue: Queue | None = None
    serves: Annotated[Literal["each", "party"], AnyCase] = "each"  # with party, one is served for all

    @property
    def usual_wait(self) -> tuple[float, float]:
        return self.wait or USUAL_WAITS[self.kind]

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "points", "object", "along")
        if self.points and self.spacing:
            raise Mistake("cannot go with points, which places each one. Remove it.", "spacing")
        if self.kind == "seat" and (self.queue or self.serves != "each"):
            raise Mistake("is for counters. Remove it.", "queue" if self.queue else "serves")
        return self
