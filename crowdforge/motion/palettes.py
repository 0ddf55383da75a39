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
    "top": "e8e4da f2f0ea 2b2d33 22304d 3b5f8f 7fa3c7 8a8d91 55585e 7b2530 b8382f d9772e d9b23c 4f6b43 "
    "2f7470 b59f7b 6b4a35 d79aa3 5d4370",
    "bottom": "24262b 24262b 232c42 2f4260 2f4260 4d6787 4a4c52 7d7f82 a8966f 5b4634 4b5239 c9c2b0",
    "skin": "f0cdb4 e6b898 d9a67f c58f66 a9714b 8a5638 69402a 4f3020",
    "hair": "171412 171412 2b1f18 2b1f18 47301f 6b4829 a9834c 7a3b1d 8d8a86",
    "shoes": "1b1b1d 1b1b1d 3a281c 654329 55575b dedcd6",
    "shirt": "e8e4da e8e4da c9d3dd 8a8d91 2b2d33",
    "hat": "24262b 55585e 232c42 8c7a5c 5e2a2e",
    "bag": "1f2023 1f2023 2c3444 4b5239 5b4634",
}
# Previews and plots use these too. The first few stay apart under red-green colour blindness.
TEAM_COLOURS = "1668d9 e8590c 0c9a74 b5338a b58900 5f3dc4 1aa3c9 7a4a21 6a9a0c e0527a"
# Two agents who draw the same colour still differ in brightness, by up to this share.
SHADE_SPREAD = 0.3


def colours(seed: NDArray, ids: NDArray) -> dict[str, NDArray]:
    """n × 3 in linear RGB, for each zone."""
    return {zone: from_palette(seed, ids, ids, zone, palette) for zone, palette in PALETTES.items()}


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
