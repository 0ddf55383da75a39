"""What people are told to look at."""

from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import model_validator

from crowdforge.errors import suggest
from crowdforge.scene.direction import Position, exactly_one
from crowdforge.scene.source import Settings
from crowdforge.scene.values import Name

# In place of a target: straight ahead, with no glances.
AHEAD = "ahead"


class LookAt(Settings):
    """A bare name is an area, a mover or a group; a list is a point; and a whole number is an agent's id."""

    short_keys = ("name", "point", "id")
    name: Name | None = None
    area: Name | None = None
    mover: Name | None = None
    group: Name | None = None
    point: Position | None = None
    id: int | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict | LookAt):
            return value
        return {"point" if isinstance(value, list | tuple) else "id" if type(value) is int else "name": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "name", "area", "mover", "group", "point", "id")
        return self

    def among(self, known: Mapping[str, Collection[str]]) -> Self:
        """With a bare name made one of the kinds in `known`, or else no target. Raises ValueError."""
        for kind, names in known.items():
            if (name := getattr(self, kind)) and name not in names:
                raise ValueError(f'no {kind} named "{name}". {suggest(name, names)}')
        if not self.name:
            return self
        kinds = [kind for kind, names in known.items() if self.name in names]
        if len(kinds) > 1:
            raise ValueError(f'"{self.name}" names two things. Write {{{kinds[0]}: …}} or {{{kinds[1]}: …}}.')
        if not kinds and self.name.lower() != AHEAD:
            advice = suggest(self.name, {AHEAD, *(name for names in known.values() for name in names)})
            raise ValueError(f'no area, mover or group named "{self.name}". {advice}')
        return self.model_copy(update={"name": None, **dict.fromkeys(kinds, self.name)})
