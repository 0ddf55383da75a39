"""Each agent's outfit and colours, which depend on its id and its seed alone."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Actor, Character, Wardrobe
from crowdforge.motion import palettes
from crowdforge.motion.odds import weighted
from crowdforge.motion.troupe import Look

# Each with the agents that it is for, as indices along n. Later ones overrule earlier ones.
Looks = Sequence[tuple[NDArray, Look]]


def dress(
    actors: Sequence[Actor], actor: NDArray, seed: NDArray, ids: NDArray, team: NDArray, looks: Looks
) -> tuple[tuple[tuple[Character, ...], ...], NDArray, dict[str, NDArray]]:
    """`Cast.outfits`, `Cast.outfit` and `Cast.colours`, for n agents who each have one of the actors."""
    colours = palettes.colours(seed, ids)

    def paint(who: NDArray, own: Mapping[str, str]) -> None:
        for zone, palette in own.items():
            colours[zone][who] = palettes.from_palette(seed[who], ids[who], team[who], zone, palette)

    outfits: dict[tuple[Character, ...], int] = {}
    outfit = np.empty(len(ids), int)
    for number, each in enumerate(actors):
        who, wardrobe = np.flatnonzero(actor == number), each.wardrobe or Wardrobe({"": each.character})
        own_looks = [(np.isin(who, theirs), look) for theirs, look in looks if look.slots]
        drawn = _drawn(wardrobe, seed[who], ids[who], own_looks)
        paint(who, each.palettes)
        for slot, numbers in zip(wardrobe.alternatives, drawn.T, strict=True):
            for place, alternative in enumerate(slot):
                paint(who[numbers == place], alternative.palettes)
        found, which = np.unique(drawn, axis=0, return_inverse=True)
        places = [outfits.setdefault(wardrobe.worn(row), len(outfits)) for row in found.tolist()]
        outfit[who] = np.array(places)[which.ravel()]
    for who, look in looks:
        for zone, codes in look.colours.items():
            colours[zone][who] = palettes.from_odds(seed[who], ids[who], zone, codes)
    return tuple(outfits), outfit, colours


def _drawn(wardrobe: Wardrobe, seed: NDArray, ids: NDArray, looks: Looks) -> NDArray:
    """Agents × slots: the number of each one's alternative. Here a look's agents are a mask."""
    drawn = np.zeros((len(ids), len(wardrobe.slots)), int)
    for column, (name, slot) in enumerate(wardrobe.slots.items()):
        odds = [(np.ones(len(ids), bool), {key: each.weight for key, each in slot.items()})]
        odds += [
            (drawn[:, earlier] == number, dict(each.odds[name]))
            for earlier, alternatives in enumerate(wardrobe.alternatives[:column])
            for number, each in enumerate(alternatives)
            if name in each.odds
        ]
        odds += [(who, dict(look.slots[name])) for who, look in looks if name in look.slots]
        for who, wanted in odds:
            # A character that has none of what is asked for dresses as it would otherwise.
            if any((weights := {key: wanted.get(key, 0.0) for key in slot}).values()):
                drawn[who, column] = weighted(seed[who], f"slot {name}", weights, ids[who])
    return drawn
