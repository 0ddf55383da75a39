"""Each agent's colours, which depend on its id and its seed alone."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.character import TEAMS
from crowdforge.characters.material import linear
from crowdforge.motion.odds import Odds, weighted

# sRGB, for each of `character.ZONES`. A colour that is listed twice is twice as common.
PALETTES = {
    "top": "dedad0 dedad0 2b2d33 2b2d33 283450 283450 4a6283 8fa5ba 8a8d91 8a8d91 55585e 6b2d33 9a4a3c "
    "966c48 a8966a 56644a 3d5f5d b0a084 6b4f3c b8938f 5a4a5e",
    "bottom": "24262b 24262b 232c42 2f3d57 4a4c52 4a4c52 77797c 9a8a68 54453a 4b5239 b8b09c",
    "skin": "e8c0a6 e0b294 e0b294 d4a07c c08c66 a67250 86563a 68422e 503426",
    "hair": "171412 171412 171412 2b1f18 2b1f18 3d2a1d 3d2a1d 5c4028 8c6d45 b0935f 63341e",
    "shoes": "1b1b1d 1b1b1d 1b1b1d 33251b 33251b 5a3e29 4a4a4c",
    "shirt": "dedad0 dedad0 b9c5d1 8a8d91 2b2d33 2b2d33 9c7f76",
    "hat": "24262b 24262b 55585e 232c42 8c7a5c 5e2a2e 4b5239 b5aa94 96693a",
    "bag": "1f2023 1f2023 2c3444 4b5239 54402f 7d5a3a 66696d 5e2c30",
}
# For those whose skin is darker than this, in linear red.
DARK_SKIN, DARK_HAIR = 0.42, "141110 141110 1c1613 2b1f18"
# Previews and plots use these too. The first few stay apart under red-green colour blindness.
TEAM_COLOURS = "1668d9 e8590c 0c9a74 b5338a b58900 5f3dc4 1aa3c9 7a4a21 6a9a0c e0527a"
# Two agents who draw the same colour still differ in brightness, by up to this share.
SHADE_SPREAD = 0.3


def colours(seed: NDArray, ids: NDArray) -> dict[str, NDArray]:
    """n × 3 in linear RGB, for each zone."""
    drawn = {zone: from_palette(seed, ids, ids, zone, palette) for zone, palette in PALETTES.items()}
    dark = drawn["skin"][:, :1] < DARK_SKIN
    return drawn | {"hair": np.where(dark, from_palette(seed, ids, ids, "hair", DARK_HAIR), drawn["hair"])}


def from_palette(seed: NDArray, ids: NDArray, team: NDArray, zone: str, palette: str) -> NDArray:
    codes = (TEAM_COLOURS if palette == TEAMS else palette).split()
    drawn = (uniform(seed, f"{zone} colour", ids) * len(codes)).astype(int)
    shade = 1 - SHADE_SPREAD * uniform(seed, f"{zone} shade", ids)
    return decoded(codes)[team % len(codes) if palette == TEAMS else drawn] * shade[:, None]


def from_odds(seed: NDArray, ids: NDArray, zone: str, odds: Odds) -> NDArray:
    """An artist's colours, which are kept exactly."""
    return decoded(odds)[weighted(seed, f"{zone} colour", odds, ids)]


def decoded(codes: Iterable[str]) -> NDArray:
    """n × 3 in linear RGB, from sRGB as six hexadecimal digits."""
    return linear(np.array([list(bytes.fromhex(code)) for code in codes]) / 255)
