"""Who can play, and what each group draws from: a cast file once it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crowdforge.characters.action import SEATED, WAY_IN, WAY_OUT
from crowdforge.characters.character import Actor, Character
from crowdforge.characters.holding import Manner
from crowdforge.characters.mannequin.people import person
from crowdforge.characters.models import BUILT_IN, built_in
from crowdforge.motion.odds import Odds
from crowdforge.scene.actions import ACTIONS
from crowdforge.scene.people import KINDS
from crowdforge.trace.records import PEDESTRIAN

STATE_ACTIONS = {
    **{"dead": "fall", "down": "fall", "getting_up": "get_up", "fighting": "guard"},
    **{"talking": "talk", "calling": "wave", "sitting": "sit", "served": "reach"},
}
EVENT_ACTIONS = {
    **{"shoot": "attack", "wound": "flinch", "hit": "stumble", "caught": "flinch"},
    **{"blow": "strike", "block": "block"},
}
# The built-in actions' ways and seated forms.
FORMS = (
    *(name + way for name in ("sit", "cheer" + SEATED) for way in (WAY_IN, WAY_OUT)),
    *(
        name + SEATED
        for name in ("cheer", "clap", "point", "phone", "talk", "listen", "shift", "fold", "make_way")
    ),
)
CARRYING: dict[str, Manner] = {"briefcase": "hang", "trolley": "roll", "phone": "raise"}


@dataclass(frozen=True)
class Look:
    """What a group or one agent draws from. Whatever is left empty is as it would be otherwise."""

    characters: Odds = field(default_factory=dict)
    colours: Mapping[str, Odds] = field(default_factory=dict)  # by zone: sRGB, as six hexadecimal digits
    hands: tuple[Odds, Odds] = ({}, {})  # props for the left and the right
    slots: Mapping[str, Odds] = field(default_factory=dict)
    people: Odds = field(default_factory=dict)  # kinds of built-in person
    palettes: Mapping[str, str] = field(default_factory=dict)  # as an actor's; any `colours` overrule them


class Triggers(NamedTuple):
    """The action that each starts."""

    states: Mapping[str, str] = STATE_ACTIONS
    events: Mapping[str, str] = EVENT_ACTIONS
    fidget: float | None = None  # how much idle people do, from 0 to 1; by default the trace says


@dataclass(frozen=True)
class Troupe:
    """All that an artist's clip list adds to what is built in."""

    # A character has an actor for each choice among its alternative gaits.
    characters: Mapping[str, tuple[Actor, ...]] = field(default_factory=dict)
    props: Mapping[str, Character] = field(default_factory=dict)
    groups: Mapping[str, Look] = field(default_factory=dict)
    carrying: Mapping[str, Manner] = field(default_factory=CARRYING.copy)  # by prop; the others just swing
    triggers: Triggers = field(default_factory=Triggers)
    group_triggers: Mapping[str, Triggers] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*BUILT_IN, *self.characters)))

    @property
    def action_names(self) -> tuple[str, ...]:
        own = (action.name for actors in self.characters.values() for action in actors[0].actions)
        return tuple(dict.fromkeys((*ACTIONS, *own, *FORMS)))

    def variants(self, name: str) -> int:
        """A character's choices of gaits, or the kinds of built-in person."""
        return len(self.characters.get(name, KINDS if name == PEDESTRIAN else [name]))

    def actor(self, name: str, variant: int) -> Actor:
        if name in self.characters:
            return self.characters[name][variant]
        return person(list(KINDS)[variant]) if name == PEDESTRIAN else built_in(name)

    def slots(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Those that any of these characters has, with the alternatives in each."""
        found: dict[str, list[str]] = {}
        for name in (name for name in names if name in (*self.characters, PEDESTRIAN)):
            for wardrobe in (self.actor(name, variant).wardrobe for variant in range(self.variants(name))):
                for slot, alternatives in wardrobe.slots.items() if wardrobe else ():
                    found[slot] = list(dict.fromkeys([*found.get(slot, ()), *alternatives]))
        return found
