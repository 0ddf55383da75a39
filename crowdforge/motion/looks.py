"""A look as an artist types it, for a group in a clip list or for one agent in an edit."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from PIL import ImageColor
from pydantic import BeforeValidator, Field

from crowdforge.characters.character import NONE, ZONES
from crowdforge.characters.models.hand_props import HAND_PROPS
from crowdforge.errors import suggest
from crowdforge.motion.troupe import Look, Troupe
from crowdforge.scene.choices import Choice, Weights
from crowdforge.scene.people import KINDS, PLURALS, People
from crowdforge.scene.source import Keys, Mistake, Settings, Source
from crowdforge.scene.values import OrNoKeys, as_known
from crowdforge.trace.records import PEDESTRIAN

QUOTE_IT = 'should be a colour in quotes, such as "#b8382f" or "navy". Without them, # starts a comment.'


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


class LookEntry(Settings):
    characters: Choice = Field(default_factory=dict)
    colours: Annotated[dict[str, Annotated[Weights, BeforeValidator(_colours)]], OrNoKeys] = Field(
        default_factory=dict
    )
    left_hand: Choice = Field(default_factory=dict)
    right_hand: Choice = Field(default_factory=dict)
    people: People = Field(default_factory=dict)
    slots: Annotated[dict[str, Choice], OrNoKeys] = Field(default_factory=dict)

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"characters": value}
        spellings = {"character": "characters", "colors": "colours"}
        return {
            key if spellings.get(key) in value else spellings.get(key, key): v for key, v in value.items()
        }

    def checked(self, troupe: Troupe, yaml: Source, keys: Keys, played: str | None = None) -> Look:
        """`keys` lead to this entry in `yaml`. `played` is a single agent's character so far."""

        def named(at: Keys, given: Mapping[str, Any], kind: str, known: Collection[str]) -> dict[str, Any]:
            found: dict[str, Any] = {}
            for typed, value in given.items():
                if (name := as_known(typed, known)) not in known:
                    is_person = kind == "character" and name.lower() in (*KINDS, *PLURALS)
                    mend = "List it under `people`." if is_person else suggest(name, known)
                    raise yaml.error((*keys, *at), f'no {kind} named "{name}". {mend}')
                if name in found:
                    raise yaml.error((*keys, *at), f'"{name}" is listed twice. Keep one.')
                found[name] = value
            return found

        if self.people and PEDESTRIAN in troupe.characters:
            message = f"mixes the built-in people, whom your own `{PEDESTRIAN}` replaces. Use `characters`."
            raise yaml.error((*keys, "people"), message)
        props = [*HAND_PROPS, *troupe.props, NONE]
        characters = named(("characters",), self.characters, "character", troupe.names)
        wearers = characters or ([played] if played else troupe.names)
        if self.people and PEDESTRIAN not in wearers:
            message = f'is for the built-in people, and not for "{next(iter(wearers))}".'
            raise yaml.error((*keys, "people"), f"{message} Give `characters: {PEDESTRIAN}` too.")
        slots = troupe.slots(wearers) if self.slots else {}
        return Look(
            characters,
            named(("colours",), self.colours, "zone", ZONES),
            (
                named(("left_hand",), self.left_hand, "hand prop", props),
                named(("right_hand",), self.right_hand, "hand prop", props),
            ),
            {
                slot: named(("slots", typed), odds, slot, slots[slot])
                for typed, (slot, odds) in zip(
                    self.slots, named(("slots",), self.slots, "slot", slots).items(), strict=True
                )
            },
            self.people,
        )
