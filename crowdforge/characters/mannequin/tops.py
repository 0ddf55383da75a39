"""What is worn above the waist. Each brings the skin that it leaves bare, and no body lies under it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.mannequin.bottoms import bare_legs, folds, lining
from crowdforge.characters.mannequin.forms import ANGLES, ARM, THUMB, TRUNK
from crowdforge.characters.mannequin.lofting import (
    Piece,
    around,
    by_angle,
    by_height,
    joined,
    lump,
    rigid,
)

ROWS = (0.68, 0.79, 0.87, 0.93, 1.0, 1.06, 1.13, 1.22, 1.27, 1.31, 1.39, 1.445, 1.478, 1.505)
ARM_ROWS = (1.0, 1.1, 1.155, 1.21, 1.28, 1.345, 1.39, 1.41, 1.42)
HAND_ROWS = (0.742, 0.772, 0.815, 0.86, 0.905)
ARM_COLUMNS = 8
NECK_M, WRIST_M = 1.528, 0.915
# Over the hips a top stands this far out, to clear whatever is worn below.
OVER_HIPS_M = 0.014
QUILT_M = 0.085


@dataclass(frozen=True)
class Cut:
    hem: float  # heights, m
    cuff: float
    ease: float  # how far it stands out from the body, m
    waist: float = 0.0  # and how much further at the waist, where a loose one hangs straight
    opening: Mapping[float, float] = field(default_factory=dict)  # by height, degrees each side of the middle
    under: str = "shirt"  # what shows in the opening
    striped: bool = False
    quilted: bool = False

    def ease_at(self, z: NDArray) -> NDArray:
        hips = max(self.ease, OVER_HIPS_M) + 0.004 * (self.hem < 0.9)
        ease = by_height(z, {0.95: hips, 1.1: self.ease + self.waist, 1.31: self.ease, 1.5: 0.7 * self.ease})
        return ease + self.quilted * 0.011 * np.abs(np.sin(np.pi * (z - self.hem) / QUILT_M)) * (z < 1.47)

    def open_at(self, z: NDArray) -> NDArray:
        return by_height(z, self.opening or {0: 0})


def top(cut: Cut, *details: Callable[[Cut], Piece]) -> Piece:
    neck = TRUNK.grid([1.505, 1.53, 1.57, 1.64], around(10), -0.001).tube("skin")
    return joined(_bodice(cut), neck, _arm(cut).paired(), *(detail(cut) for detail in details))


def _rows(cut: Cut, low: float, usual: tuple[float, ...], until: float) -> NDArray:
    """A quilt or stripes need rows of their own, up to `until`."""
    if cut.quilted or cut.striped:
        own = np.arange(low, until, QUILT_M / 2)
        return np.array([*own, *(z for z in usual if z > own[-1] + 0.015)])
    return np.array([low, *(z for z in usual if z > low + 0.02)])


def _bodice(cut: Cut) -> Piece:
    z = np.append(_rows(cut, cut.hem, ROWS, 1.42), NECK_M)
    gap, ease = cut.open_at(z), cut.ease_at(z)
    angles = gap[:, None] + np.outer(1 - gap / 180, [*ANGLES, 360])
    outside = TRUNK.grid(z, angles, ease[:, None] + folds(z, len(ANGLES) + 1))
    bands = ["shirt" if cut.striped and row % 2 and low < 1.4 else "top" for row, low in enumerate(z[:-1])]
    hem = outside.cut([0])
    pieces = [outside.sheet(bands).welded()]
    if cut.hem < 0.8:
        pieces.append(lining(hem, "top"))
    else:
        pieces.append(TRUNK.grid(z[:1] + 0.01, angles[:1], -0.01).under(hem).sheet("top"))
    pieces.append(outside.cut([-1]).under(TRUNK.grid([NECK_M], angles[-1:], -0.004)).sheet("top"))
    if cut.opening:
        z, gap, ease = (each[max(np.argmax(gap > 0) - 1, 0) :] for each in (z, gap, ease))
        inner = np.minimum(ease - 0.005, by_height(z, {1.06: 0.009, 1.13: 0.003}))
        pieces.append(TRUNK.grid(z, np.linspace(-gap - 3, gap + 3, 5, axis=1), inner).sheet(cut.under))
        edge = TRUNK.grid(z, np.column_stack([gap, gap]), np.column_stack([inner - 0.002, ease]))
        pieces.append(edge.sheet("top").paired())
    return joined(*pieces)


def _arm(cut: Cut) -> Piece:
    angles, z = around(ARM_COLUMNS), _rows(cut, cut.cuff, ARM_ROWS, 1.36)
    ease = by_height(
        z, {0.93: 0.011, 1.1: 0.003 + 0.55 * cut.ease, 1.3: 0.003 + 0.55 * cut.ease, 1.41: 0.5 * cut.ease}
    )
    if cut.quilted:
        ease += 0.009 * (np.arange(len(z)) % 2) * (z < 1.36)
    sleeve = ARM.grid(z, angles, ease)
    bands = ["shirt" if cut.striped and row % 2 and low < 1.33 else "top" for row, low in enumerate(z[:-1])]
    bare = ARM.grid([*HAND_ROWS, *(z for z in ARM_ROWS if z < cut.cuff), cut.cuff + 0.02], angles)
    thumb = THUMB.grid([0.808, 0.842, 0.888], around(5))
    return joined(
        sleeve.tube(bands),
        ARM.grid([cut.cuff + 0.005], angles, -0.002).under(sleeve.cut([0])).tube("top"),
        bare.shrunk(0, (0, -0.004, -0.004)).under(bare).tube("skin").welded(),
        thumb.shrunk(0, (0, 0, -0.005)).under(thumb).tube("skin").welded(),
    )


def _collar(cut: Cut, material: str = "top", gap: float = 16, high: float = 1.562) -> Piece:
    """Turned down, and lower in front."""
    angles = np.linspace(gap, 360 - gap, 13)
    drop = by_angle(angles, {20: 0.028, 90: 0.004, 180: 0})
    z = np.array([[1.512], [high], [high - 0.01]]) - drop
    return TRUNK.grid(z, angles, [0.7 * cut.ease + 0.007, 0.5 * cut.ease + 0.009, -0.002]).sheet(material)


def _neckband(cut: Cut, high: float = 1.538) -> Piece:
    angles = around(12)
    z = np.array([[1.515], [high], [high]]) - by_angle(angles, {0: 0.012, 90: 0})
    return TRUNK.grid(z, angles, [0.7 * cut.ease + 0.003, 0.5 * cut.ease + 0.005, -0.002]).tube("top")


def _lapels(cut: Cut) -> Piece:
    z = np.array([1.22, 1.27, 1.31, 1.39, 1.445, 1.478])
    gap, wide = cut.open_at(z), by_height(z, {1.22: 2, 1.39: 19, 1.445: 24, 1.478: 14})
    return TRUNK.patch(
        z, np.linspace(gap, gap + wide, 2, axis=1), cut.ease_at(z) + 0.007, 0.009, "top"
    ).paired()


def _zip(cut: Cut) -> Piece:
    z = _rows(cut, cut.hem, ROWS, 1.42)
    return TRUNK.grid(z, [-1.3, 1.3], cut.ease_at(z) + 0.003).sheet("trim")


def _tie(cut: Cut) -> Piece:
    z = np.array([1.16, 1.22, 1.31, 1.39, 1.445, 1.478, 1.505])
    half = by_height(z, {1.16: 8, 1.445: 4, 1.478: 4, 1.505: 8})
    return TRUNK.grid(z, np.column_stack([-half, half]), 0.008).sheet("hat")


def _buttons(cut: Cut, heights: tuple[float, ...] = (0.92, 1.02, 1.12, 1.2), aside: float = 9) -> Piece:
    buttons = (np.add(z, [-0.009, 0.009]) for z in heights)
    return joined(
        *(TRUNK.grid(z, [aside - 2.6, aside + 2.6], cut.ease_at(z) + 0.004).sheet("trim") for z in buttons)
    ).paired()


def _pockets(cut: Cut, low: float = 0.955) -> Piece:
    z = np.array([low, low + 0.04])
    return TRUNK.patch(z, [32, 47, 62], cut.ease_at(z) + 0.006, 0.008, "top").paired()


def _pouch(cut: Cut) -> Piece:
    z = np.array([1.0, 1.06, 1.13])
    half = np.array([40, 38, 24])
    return TRUNK.patch(z, np.linspace(-half, half, 5, axis=1), cut.ease_at(z) + 0.007, 0.009, "top")


def _belt(cut: Cut, material: str = "top", low: float = 1.075) -> Piece:
    z = np.add(low, [0, 0.004, 0.036, 0.04])
    return TRUNK.grid(z, ANGLES, cut.ease_at(z) + np.array([-0.002, 0.005, 0.005, -0.002])).tube(material)


def _hood(cut: Cut) -> Piece:
    """Thrown back."""
    return joined(
        _collar(cut, gap=8, high=1.57),
        lump((-0.1, 0, 1.49), (0.055, 0.105, 0.068), "top", rigid("chest"), count=10),
    )


def _legs(_: Cut) -> Piece:
    return bare_legs("skin")


SCOOP = {1.39: 0, 1.445: 24, 1.478: 33, 1.505: 46, NECK_M: 75}
LAPELS = {1.13: 0, 1.22: 3, 1.39: 15, 1.478: 22, NECK_M: 58}
UNDONE = {0.87: 15, 1.13: 13, 1.39: 17, 1.478: 24, NECK_M: 60}
OPEN_NECK = {1.39: 0, 1.445: 2, 1.478: 9, NECK_M: 30}

_coat_collar = partial(_collar, gap=48, high=1.572)
TOPS: dict[str, Callable[[], Piece]] = {
    "t_shirt": partial(top, Cut(0.94, 1.255, 0.006, 0.008), _neckband),
    "stripes": partial(top, Cut(0.95, 1.0, 0.006, 0.006, striped=True), _neckband),
    "shirt": partial(
        top,
        Cut(1.0, 1.07, 0.007, 0.006, OPEN_NECK, "skin"),
        partial(_collar, gap=24),
        partial(_belt, material="trim", low=0.985),
    ),
    "blouse": partial(top, Cut(1.02, 1.2, 0.005, 0.004, SCOOP, "skin")),
    "sweater": partial(top, Cut(0.95, WRIST_M, 0.011, 0.008), _neckband),
    "hoodie": partial(top, Cut(0.92, WRIST_M, 0.015, 0.012), _hood, _pouch),
    "cardigan": partial(top, Cut(0.89, WRIST_M, 0.012, 0.006, UNDONE)),
    "jacket": partial(
        top, Cut(0.94, WRIST_M, 0.016, 0.008, UNDONE), _coat_collar, partial(_pockets, low=1.03)
    ),
    "blazer": partial(top, Cut(0.85, WRIST_M, 0.014, 0.004, UNDONE), _coat_collar, _lapels, _pockets),
    "suit": partial(
        top,
        Cut(0.84, WRIST_M, 0.014, 0.004, LAPELS),
        _coat_collar,
        _lapels,
        _pockets,
        _tie,
        lambda _: _collar(Cut(0, 0, 0), "shirt", gap=10),
    ),
    "puffer": partial(
        top, Cut(0.9, WRIST_M, 0.017, 0.01, quilted=True), partial(_neckband, high=1.575), _zip
    ),
    "parka": partial(top, Cut(0.77, WRIST_M, 0.018, 0.012), _hood, _zip, _pockets),
    "coat": partial(top, Cut(0.6, WRIST_M, 0.017, 0.008, LAPELS), _coat_collar, _lapels, _pockets, _buttons),
    "raincoat": partial(top, Cut(0.58, WRIST_M, 0.016, 0.0, LAPELS), _coat_collar, _lapels, _belt),
    "dress": partial(top, Cut(0.56, 1.28, 0.004, 0.0, SCOOP, "skin"), partial(_belt, material="bag"), _legs),
    "tunic": partial(top, Cut(0.72, 1.2, 0.016, 0.002), _neckband, partial(_belt, material="trim", low=1.03)),
}
