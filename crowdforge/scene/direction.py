"""The keys that direct a crowd: goals, routes, formations, emitters, movers and locked takes."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.typos import COMMA
from crowdforge.scene.values import (
    AnyCase,
    Coordinate,
    FileName,
    Name,
    Names,
    OneOrMore,
    Point,
    Positive,
    Range,
    Share,
    Time,
)


def _both_ends(value: Any) -> Any:
    if isinstance(value, dict):
        raise Mistake("should be seconds, as in 3, or the least and most, as in [2, 5].")
    return value if isinstance(value, list | tuple) else (value, value)


# A number, or a range that each agent draws its own number from.
Span = Annotated[Range, BeforeValidator(_both_ends, json_schema_input_type=float | Range)]
Spacing = Annotated[
    tuple[Positive, Positive],
    BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else (value, value),
        json_schema_input_type=Positive | tuple[Positive, Positive],
    ),
]
# In plan, with a height where there are several floors.
Position = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)]


def exactly_one(settings: Settings, *keys: str) -> None:
    if sum(getattr(settings, key) not in (None, ()) for key in keys) != 1:
        raise Mistake(f"needs exactly one of {', '.join(keys[:-1])} and {keys[-1]}.")


class Place(Settings):
    """An area's name, or a point."""

    short_keys = ("area", "point")
    area: Name | None = None
    point: Position | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict | Place):
            return value
        return {"point": value} if isinstance(value, list | tuple) else {"area": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "area", "point")
        return self


class Target(Settings):
    """A goal: the nearest of some areas, another group, or anywhere far from a place."""

    short_keys = ("areas",)
    areas: Names = ()
    group: Name | None = None
    flee: Place | None = None
    distance: float = Field(25.0, gt=0, le=10_000)  # how far is far, m on foot

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "areas", "group", "flee")
        return self


class Curve(Settings):
    """Typed points, or a curve that is drawn in an OBJ or USD file."""

    short_keys = ("points", "file")
    points: Annotated[tuple[Position, ...], Field(min_length=2)] | None = None
    file: FileName | None = None
    name: Name | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict | Curve):
            return value
        return {"points" if isinstance(value, list | tuple) else "file": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "points", "file")
        return self


class Guide(Curve):
    """A curve to walk along."""

    width: float = Field(4.0, ge=1, le=1000)  # m


def _not_negative(seconds: tuple[float, float]) -> tuple[float, float]:
    if seconds[0] < 0:
        raise Mistake("cannot be negative.")
    return seconds


Wait = Annotated[Span, AfterValidator(_not_negative)]


class Stop(Settings):
    """A stage of a route."""

    short_keys = ("area",)
    area: Names = ()
    guide: Guide | None = None
    use: Name | None = None  # seats or counters, from the scene's spots
    gather: Name | None = None  # an area in which each party stands in a ring
    watch: Place | None = None  # a point, an area or a mover, to stand round
    radius: float | None = Field(None, ge=0.5, le=1000)  # of an audience's first row, m
    wait: Wait | None = None
    chance: Share = 1.0  # the share of parties who make this stop

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "area", "guide", "use", "gather", "watch")
        if self.radius and not self.watch:
            raise Mistake("is for an audience. Remove it, or add watch.", "radius")
        return self


class Wander(Settings):
    short_keys = ("among",)
    among: Annotated[tuple[Name, ...], Field(min_length=2)]
    wait: Wait = (2.0, 8.0)


class Formation(Settings):
    short_keys = ("shape",)
    shape: Annotated[Literal["rows", "staggered", "wedge", "rings"], AnyCase] = "rows"
    spacing: Spacing = (1.0, 1.0)  # side to side, and front to back; m
    columns: int | None = Field(None, ge=1)
    jitter: float = Field(0.04, ge=0, le=10)  # m
    holds: bool = False  # whether the ranks keep together on the march, and wheel at bends


class Station(Settings):
    """Places that move with a leader. Several leaders share the followers."""

    short_keys = ("leader",)
    leader: Name  # a group or a mover
    at: Point | None = None  # the first place, ahead and left of the leader; by default one rank behind
    formation: Formation = Formation()


class Facing(Settings):
    """Degrees anticlockwise from +X, or a place to look at."""

    short_keys = ("degrees", "toward")
    degrees: float | None = None
    toward: Place | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict | Facing):
            return value
        if isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value):
            raise Mistake(f'"{value}" {COMMA}')
        return {"degrees": value} if isinstance(value, int | float) else {"toward": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "degrees", "toward")
        return self


class Emit(Settings):
    short_keys = ("rate",)
    misplaced: ClassVar = {"count": "in the group, beside emit"}
    rate: float = Field(gt=0, le=1e6)  # agents a second
    start: Time | None = None  # by default, when the pre-roll begins
    end: Time | None = None  # by default, when the shot ends


LARGEST_PARTY = 5


class Companions(Settings):
    """The shares of a group's people who walk in twos, threes, fours and fives."""

    pairs: float = Field(0.0, ge=0, le=1)
    threes: float = Field(0.0, ge=0, le=1)
    fours: float = Field(0.0, ge=0, le=1)
    fives: float = Field(0.0, ge=0, le=1)

    @property
    def shares(self) -> tuple[float, ...]:
        return self.pairs, self.threes, self.fours, self.fives

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(self.shares) > 1 + 1e-9:
            raise Mistake("these are shares of the group, and together should be at most 1.")
        return self


class Stagger(Settings):
    """Spreads a region's start: as a ripple from a place, and by each agent's own reaction time."""

    short_keys = ("reaction",)
    source: Place | None = None
    around: Place | None = None  # the ripple then circles this, anticlockwise from the source
    speed: float = Field(8.0, gt=0, le=1e6)  # of the ripple, m/s
    reaction: float = Field(0.0, ge=0, le=86_400)  # the longest, s

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.around and not self.source:
            raise Mistake("needs a source to set out from. Add one.", "around")
        return self


class Condition(Settings):
    """When a region starts: at an event, as a mover arrives, or at a count of people."""

    short_keys = ("event",)
    event: Name | None = None
    mover: Name | None = None
    count: int | None = Field(None, ge=1)  # at least this many
    fewer_than: int | None = Field(None, ge=1)
    area: Name | None = None  # by default, anywhere
    groups: Names = ()  # who count; by default, all
    after: float = Field(0.0, ge=0, le=86_400)  # s
    lasts: float | None = Field(None, gt=0, le=86_400)  # s; by default, until the region's end

    @property
    def fact(self) -> str:
        """That holds for those who count."""
        return {None: "present", "arrive": "arrived", "enter": "alive"}.get(self.event, str(self.event))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.event or self.mover or self.count or self.fewer_than):
            raise Mistake("needs an event, a mover, a count or fewer_than.")
        for key in ("event", "count", "fewer_than", "groups"):
            if self.mover and getattr(self, key):
                raise Mistake("cannot go with mover. Remove one of them.", key)
        if self.count and self.fewer_than:
            raise Mistake("cannot go with count. Remove one of them.", "fewer_than")
        return self


class Cue(Settings):
    """An action to play once, or for a time."""

    short_keys = ("action",)
    action: Name
    lasts: Wait | None = None  # s


class Blast(Settings):
    """Throws those near it, as its region starts."""

    short_keys = ("at",)
    at: Place
    radius: float = Field(5.0, gt=0, le=1000)  # within which people are knocked down, m
    kills: float = Field(0.0, ge=0, le=1000)  # and within which they stay down
    push: float = Field(7.0, ge=0, le=30)  # at the middle, m/s

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kills > self.radius:
            raise Mistake(f"is a distance, and should be within the radius of {self.radius:g} m.", "kills")
        return self


class Key(Settings):
    time: Time
    at: Position
    heading: float | None = None  # degrees; by default the way that it moves


class Mover(Settings):
    """Something keyframed, which keeps its path while the crowd avoids it."""

    keys: Annotated[tuple[Key, ...], Field(min_length=1)] | None = None
    file: FileName | None = None
    prim: Name | None = None
    shape: Annotated[Literal["box", "cylinder"], AnyCase] | None = None
    size: tuple[Positive, Positive, Positive] | None = None  # length, width, height; m
    loop: bool = False
    spin: float = Field(0.0, ge=-3600, le=3600)  # degrees a second, anticlockwise, on top of its heading

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "keys", "file")
        return self


class Redo(Settings):
    """Whom to simulate again, where and when. Whatever is left out sets no limit."""

    short_keys = ("ids",)
    ids: Annotated[tuple[int, ...], OneOrMore] | None = None
    area: Name | None = None
    start: Time | None = None
    end: Time | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ids is None and not (self.area or self.start or self.end):
            raise Mistake("needs ids, an area, a start or an end. To redo nobody, write  ids: [].")
        return self


class Locked(Settings):
    """Groups that are played back from an earlier trace."""

    short_keys = ("trace",)
    trace: FileName
    groups: Names = ()  # by default, all of the trace's that this scene does not define
    redo: Redo | None = None  # with this, the scene's own groups are locked too, but for these people

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.redo and self.groups:
            raise Mistake("cannot go with groups, since it locks all of them. Remove one.", "redo")
        return self
