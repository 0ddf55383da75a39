"""A look as an artist types it, for a group in a clip list or for one agent in an edit."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any

from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator, Field

from crowdforge.characters.character import ZONES
from crowdforge.characters.models.hand_props import HAND_PROPS
from crowdforge.errors import suggest
from crowdforge.motion.troupe import NOTHING, Look, Troupe
from crowdforge.scene.source import Keys, Mistake, Settings, Source
from crowdforge.scene.values import OrNoKeys, as_known

QUOTE_IT = 'should be a colour in quotes, such as "#b8382f" or "navy". Without them, # starts a comment.'


def _weights(value: Any) -> Any:
    """One name, a list of equally likely names, or names with weights."""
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


def _colours(value: Any) -> Any:
    codes: dict[str, Any] = {}
    for text in value if isinstance(value, dict | list) else [value]:
        if not isinstance(text, str):
            raise Mistake(QUOTE_IT)
        try:
            rgb = ImageColor.getrgb(re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", text.strip()))
            code = bytes(rgb[:3]).hex()
        except ValueError:
            raise Mistake(f'no colour named "{text}". Write its sRGB code, such as "#b8382f".') from None
        if isinstance(value, dict) and code in codes:
            raise Mistake(f'"{text}" is listed twice. Keep one.')
        codes[code] = value[text] if isinstance(value, dict) else codes.get(code, 0) + 1
    return codes


Weights = Annotated[dict[str, Annotated[float, Field(ge=0, le=1e9)]], AfterValidator(_possible)]
Choice = Annotated[Weights, BeforeValidator(_weights)]


class LookEntry(Settings):
    characters: Choice = Field(default_factory=dict)
    colours: Annotated[dict[str, Annotated[Weights, BeforeValidator(_colours)]], OrNoKeys] = Field(
        default_factory=dict
    )
    left_hand: Choice = Field(default_factory=dict)
    right_hand: Choice = Field(default_factory=dict)

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"characters": value}
        spellings = {"character": "characters", "colors": "colours"}
        return {
            key if spellings.get(key) in value else spellings.get(key, key): v for key, v in value.items()
        }

    def checked(self, troupe: Troupe, yaml: Source, keys: Keys) -> Look:
        """`keys` lead to this entry in `yaml`."""

        def named(key: str, kind: str, known: Collection[str]) -> dict[str, Any]:
            found: dict[str, Any] = {}
            for typed, value in getattr(self, key).items():
                if (name := as_known(typed, known)) not in known:
                    raise yaml.error((*keys, key), f'no {kind} named "{name}". {suggest(name, known)}')
                if name in found:
                    raise yaml.error((*keys, key), f'"{name}" is listed twice. Keep one.')
                found[name] = value
            return found

        props = [*HAND_PROPS, *troupe.props, NOTHING]
        return Look(
            named("characters", "character", troupe.names),
            named("colours", "zone", ZONES),
            (named("left_hand", "hand prop", props), named("right_hand", "hand prop", props)),
        )
