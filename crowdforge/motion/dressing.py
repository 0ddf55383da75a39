"""Each agent's outfit and colours, which depend on its id, its seed and whether it ever sits."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import NONE, Actor, Character, Wardrobe
from crowdforge.motion import palettes
from crowdforge.motion.odds import weighted
from crowdforge.motion.troupe import Look

BACKPACK = "backpack"

# Each with the agents that it is for, as indices along n. Later ones overrule earlier ones.
Looks = Sequence[tuple[NDArray, Look]]


def dress(
    actors: Sequence[Actor],
    actor: NDArray,
    seed: NDArray,
    ids: NDArray,
    team: NDArray,
    looks: Looks,
    sits: NDArray,
) -> tuple[tuple[tuple[Character, ...], ...], NDArray, dict[str, NDArray]]:
    """`Cast.outfits`, `Cast.outfit` and `Cast.colours`, for n agents who each have one of the actors."""
    colours = palettes.colours(seed, ids)

    def paint(who: NDArray, own: Mapping[str, str]) -> None:
        for zone, palette in own.items():
            colours[zone][who] = palettes.from_palette(seed[who], ids[who], team[who], zone, palette)

    outfits: dict[tuple[Character, ...], int] = {}
    outfit = np.empty(len(ids), int)
    for number, each in enumerate(actors):
        who = np.flatnonzero(actor == number)
        paint(who, each.palettes)
        if not (wardrobe := each.wardrobe):
            outfit[who] = outfits.setdefault((each.character,), len(outfits))
            continue
        own_looks = [(np.isin(who, theirs), look) for theirs, look in looks if look.slots]
        drawn = _drawn(wardrobe, seed[who], ids[who], own_looks)
        for column, names in enumerate(map(list, wardrobe.slots.values())):
            # It would pass through the back of the seat.
            if BACKPACK in names and NONE in names:
                drawn[sits[who] & (drawn[:, column] == names.index(BACKPACK)), column] = names.index(NONE)
        for slot, numbers in zip(wardrobe.alternatives, drawn.T, strict=True):
            for place, alternative in enumerate(slot):
                paint(who[numbers == place], alternative.palettes)
        found, which = np.unique(drawn, axis=0, return_inverse=True)
        places = [outfits.setdefault(wardrobe.worn(row), len(outfits)) for row in found.tolist()]
        outfit[who] = np.array(places)[which.ravel()]
    for who, look in looks:
        paint(who, look.palettes)
        for zone, codes in look.colours.items():
            colours[zone][who] = palettes.from_odds(seed[who], ids[who], zone, codes)
    return tuple(outfits), outfit, colours


def _drawn(wardrobe: Wardrobe, seed: NDArray, ids: NDArray, looks: Looks) -> NDArray:
    """Agents × slots: the number of each one's alternative. Here a look's agents are a mask."""
    drawn = np.zeros((len(ids), len(wardrobe.slots)), int)
    for column, (name, slot) in enumerate(wardrobe.slots.items()):
        weights = np.tile([float(each.weight) for each in slot.values()], (len(ids), 1))
        for earlier, alternatives in enumerate(wardrobe.alternatives[:column]):
            factors = [[each.factors.get((name, key), 1.0) for key in slot] for each in alternatives]
            weights *= np.array(factors)[drawn[:, earlier]]
        for who, look in looks:
            # A character that has none of what is asked for dresses as it would otherwise.
            if any(wanted := [look.slots.get(name, {}).get(key, 0.0) for key in slot]):
                weights[who] = wanted
        drawn[:, column] = weighted(seed, f"slot {name}", dict(zip(slot, weights.T, strict=True)), ids)
    return drawn
