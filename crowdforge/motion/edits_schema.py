"""The keys of an edits file. docs/reference/edits.md describes them."""

import re
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainValidator, TypeAdapter, ValidationError, model_validator

from crowdforge.motion.looks import LookEntry
from crowdforge.scene.gaze import LookAt
from crowdforge.scene.source import Mistake, Settings, explain
from crowdforge.scene.values import Name, Names, OrNoItems, OrNoKeys, Shape, Time

_WHOLE = TypeAdapter(int)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise Mistake(f"should be a number, not {str(value).lower()}.")
    return value


def id_or_name(value: Any) -> int | str:
    try:
        return _WHOLE.validate_python(_number(value))
    except ValidationError as error:
        if isinstance(value, str) and value.strip():
            return value
        raise Mistake(explain(error)[1]) from None


def listed(value: Any) -> list:
    """One, a list, or a list without its brackets. Ids may have just spaces between them, as for `--ids`."""
    if isinstance(value, str):
        between = r"[,\s]+" if re.fullmatch(r"[\d,\s]+", value) else r"\s*,\s*"
        return re.split(between, value.strip(", "))
    return [] if value is None else value if isinstance(value, list) else [value]


def _area(value: Any) -> Shape | str:
    with suppress(ValidationError):
        return value if isinstance(value, str) else str(_WHOLE.validate_python(value))
    try:
        return Shape.model_validate(value)
    except ValidationError as error:
        keys, message = explain(error)
        raise Mistake(message, *keys) from None


Id = Annotated[int, BeforeValidator(_number)]
Ids = Annotated[tuple[Id, ...], BeforeValidator(listed)]
# An id, or the name of a selection or a group.
Who = Annotated[int | str, PlainValidator(id_or_name)]
People = Annotated[tuple[Who, ...], BeforeValidator(listed)]
Metres = Annotated[float, Field(ge=-1e4, le=1e4)]
Seconds = Annotated[float, Field(ge=-1e5, le=1e5)]
Degrees = Annotated[float, Field(ge=-360, le=360), BeforeValidator(_number)]
Factor = Annotated[float, Field(ge=0.1, le=10), BeforeValidator(_number)]


def _respelt(value: Any, spellings: dict[str, str]) -> Any:
    if not isinstance(value, dict):
        return value
    return {key if spellings.get(key) in value else spellings.get(key, key): v for key, v in value.items()}


class Selection(Settings):
    """Those who meet all of its keys."""

    short_keys = ("ids",)
    ids: Ids = ()
    groups: Names = ()
    party: Ids = ()
    area: Annotated[Shape | str, PlainValidator(_area)] | None = None
    at: Time | None = None
    share: Annotated[float, Field(gt=0, le=1), BeforeValidator(_number)] | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return _respelt(super().expand(value), {"id": "ids", "group": "groups"})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.ids or self.groups or self.party or self.area or self.share):
            raise Mistake("selects by nothing. Give it ids, groups, party, area or share.")
        if self.at and not self.area:
            raise Mistake("is when they are in the `area`. Give one, or remove this.", "at")
        if isinstance(self.area, Shape) and self.area.object:
            raise Mistake("a take has no objects. Give the name of one of the scene's areas.", "area")
        return self


class Retime(Settings):
    short_keys = ("delay",)
    delay: Seconds = 0.0
    speed: Factor = 1.0


class _Shift(Settings):
    x: Metres = 0.0
    y: Metres = 0.0
    z: Metres = 0.0


class Offset(_Shift):
    @classmethod
    def expand(cls, value: Any) -> Any:
        # Three bare numbers could be two with a decimal comma.
        if isinstance(value, list) and len(value) == 2:
            return dict(zip("xy", value, strict=True))
        if not isinstance(value, dict):
            raise Mistake("should be [x, y] or {x: 1, y: 0, z: 0.2}, in metres. Decimals take a point.")
        if "keys" in value:
            raise Mistake("an offset that changes with time goes under `bend`.", "keys")
        return value


class BendKey(_Shift):
    at: Time


class _ForSome(Settings):
    ids: Annotated[People, Field(min_length=1)]

    @classmethod
    def expand(cls, value: Any) -> Any:
        return _respelt(value, {"id": "ids"})


class Bend(_ForSome):
    keys: Annotated[tuple[BendKey, ...], Field(min_length=2)]


class Spell(_ForSome):
    """Something that some agents do for a time."""

    at: Time | None = None
    until: Time | None = None
    spread: Annotated[Seconds, Field(ge=0)] = 0.0


class Play(Spell):
    clip: Name


class Looking(Spell):
    ids: People = ()
    groups: Names = ()
    target: LookAt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.ids or self.groups):
            raise Mistake("is for nobody. Give it ids or groups.")
        return self


class EditList(Settings):
    select: Annotated[dict[Who, Selection], OrNoKeys] = Field(default_factory=dict)
    copies: Annotated[dict[Annotated[Id, Field(ge=0, lt=2**31)], Id], OrNoKeys] = Field(default_factory=dict)
    hide: People = ()
    heroes: People = ()
    retime: Annotated[dict[Who, Retime], OrNoKeys] = Field(default_factory=dict)
    offset: Annotated[dict[Who, Offset], OrNoKeys] = Field(default_factory=dict)
    bend: Annotated[tuple[Bend, ...], OrNoItems] = ()
    turn: Annotated[dict[Who, Degrees], OrNoKeys] = Field(default_factory=dict)
    scale: Annotated[dict[Who, Factor], OrNoKeys] = Field(default_factory=dict)
    recast: Annotated[dict[Who, LookEntry], OrNoKeys] = Field(default_factory=dict)
    play: Annotated[tuple[Play, ...], OrNoItems] = ()
    stop: Annotated[tuple[Spell, ...], OrNoItems] = ()
    look_at: Annotated[tuple[Looking, ...], OrNoItems] = ()
