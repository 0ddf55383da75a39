"""The small values that a scene is made of: shapes, spreads, times and choices."""

import re
from collections.abc import Collection
from contextlib import suppress
from fractions import Fraction
from typing import Annotated, Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crowdforge.scene.source import BACKSLASH, Mistake, Settings

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}

AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
# A section whose entries are all commented out reads as null.
OrNoKeys = BeforeValidator(lambda value: {} if value is None else value)
OrNoItems = BeforeValidator(lambda value: [] if value is None else value)


def _two_numbers(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise Mistake(f"should be two numbers, as in [2, 3.5], not {value!r:.60}. Decimals take a point.")
    return value


def _quotient(value: Any) -> Any:
    with suppress(ValueError, ZeroDivisionError):  # the field's own check words the mistake
        return float(Fraction(value.replace(" ", ""))) if isinstance(value, str) and "/" in value else value
    return value


def _portable(path: str) -> str:
    if re.search(r"[\x00-\x1f\x85\u2028\u2029]", path):
        raise Mistake(BACKSLASH)
    return path.replace("\\", "/")


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise Mistake(f"should go from low to high. Write [{pair[1]:g}, {pair[0]:g}].")
    return pair


Name = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
# A file that was named on Windows is found on a Linux farm too.
FileName = Annotated[Name, AfterValidator(_portable)]
Names = Annotated[tuple[Name, ...], OneOrMore]
# A part's own settings are checked by the engine, which knows the parts.
PartSettings = Annotated[dict[str, Any], OrNoKeys]
# Bounded, since the engine's float32 would take a larger number, or its square, for infinity.
Positive = Annotated[float, Field(gt=0, le=1e12)]
# Seconds, as a number or as in 1/30.
Interval = Annotated[float, BeforeValidator(_quotient, json_schema_input_type=float | str)]
Share = Annotated[float, Field(ge=0, le=1)]
Coordinate = Annotated[float, Field(ge=-1e12, le=1e12)]
Point = Annotated[tuple[Coordinate, Coordinate], BeforeValidator(_two_numbers)]
Range = Annotated[Point, AfterValidator(_rising)]


def as_known(name: str, known: Collection[str]) -> str:
    """The known name that differs from this one only in letter case, or else this one."""
    return name if name in known else next((each for each in known if each.lower() == name.lower()), name)


class Circle(Settings):
    centre: Point
    radius: Annotated[Coordinate, Field(gt=0)]

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict) and "centre" not in value:
            return {"centre" if key == "center" else key: item for key, item in value.items()}
        return value


class Shape(Settings):
    """A shape in plan, or an object in the set file, with the heights that it spans."""

    box: tuple[Point, Point] | None = None
    circle: Circle | None = None
    polygon: Annotated[tuple[Point, ...], Field(min_length=3)] | None = None
    object: Name | None = None
    height: Range | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise Mistake(f'should be a shape, as in {{box: [[0, 0], [10, 5]]}}, not the name "{value}".')
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(kind is not None for kind in (self.box, self.circle, self.polygon, self.object)) != 1:
            raise Mistake("needs exactly one of box, circle, polygon and object.")
        if self.box and self.core.area == 0:
            raise Mistake("has no area. Give two opposite corners.", "box")
        if self.polygon and not self.core.is_valid:
            reason = shapely.is_valid_reason(self.core).lower().replace("[", " at [")
            raise Mistake(f"is not a simple outline ({reason}). List the corners in order.", "polygon")
        return self

    @property
    def core(self) -> shapely.Geometry:
        """The polygon, or a circle's centre. An object has none until its set is read."""
        if self.circle:
            return shapely.Point(self.circle.centre)
        return shapely.box(*self.box[0], *self.box[1]) if self.box else shapely.Polygon(self.polygon)


class Spread(Settings):
    """A normal distribution with limits. A bare mean takes the other three in proportion."""

    short_keys = ("mean",)
    mean: Positive
    sd: Annotated[float, Field(ge=0, le=1e12)]
    min: Positive
    max: Positive

    @classmethod
    def usual(cls) -> dict[str, float]:
        raise NotImplementedError

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, Spread):
            return value
        if isinstance(value, list):
            raise Mistake("should be a mean, or a spread such as {mean: 1.5, sd: 0.2, min: 1, max: 2}.")
        given = value if isinstance(value, dict) else {"mean": value}
        usual, ratio = cls.usual(), 1.0
        with suppress(TypeError, ValueError):  # the field's own check words the mistake
            ratio = float(given.get("mean", usual["mean"])) / usual["mean"]
        return {key: round(amount * ratio, 6) for key, amount in usual.items()} | given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.min <= self.mean <= self.max:
            raise Mistake(f"the mean, {self.mean:g}, should lie from min {self.min:g} to max {self.max:g}.")
        return self

    def at(self, score: NDArray) -> NDArray:
        """The values that lie `score` standard deviations from the mean."""
        return np.clip(self.mean + self.sd * score, self.min, self.max)


class Speed(Spread):
    mean: Annotated[float, Field(gt=0, le=50)]

    @classmethod
    def usual(cls) -> dict[str, float]:
        return {"mean": 1.34, "sd": 0.26, "min": 0.8, "max": 1.9}


class Height(Spread):
    mean: Annotated[float, Field(gt=0, le=20)]

    @classmethod
    def usual(cls) -> dict[str, float]:
        return {"mean": 1.72, "sd": 0.09, "min": 1.5, "max": 1.98}


class Radius(Spread):
    mean: Annotated[float, Field(ge=0.05, le=50)]

    @classmethod
    def usual(cls) -> dict[str, float]:
        return {"mean": 0.17, "sd": 0.006, "min": 0.161, "max": 0.185}


class Time(Settings):
    """Seconds from the first frame, or a frame number."""

    short_keys = ("seconds",)
    seconds: float | None = None
    frame: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.seconds is None) == (self.frame is None):
            raise Mistake("should be seconds, as in 4.5, or a frame, as in {frame: 1049}.")
        return self
