"""The face, hair, beards, glasses and hats. Each moves with the head alone, so it can be instanced whole."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.mannequin.forms import HEAD
from crowdforge.characters.mannequin.lofting import Form, Grid, Piece, around, by_angle, joined, lump, ramp

ROWS = (1.562, 1.574, 1.596, 1.622, 1.652, 1.68, 1.703, 1.735, 1.762, 1.78, 1.788)
# Closer together in front.
ANGLES = np.array([0, 16, 34, 55, 80, 110, 145, 180, 215, 250, 280, 305, 326, 344])
HAIR_ANGLES = np.array([0, 16, 34, 50, 64, 80, 98, 120, 150, 180, 210, 240, 262, 280, 296, 310, 326, 344])
CROWN_M, EYES_M = 1.788, 1.682
# The height of the hair's edge, by angle.
CROPPED = {0: 1.748, 34: 1.75, 50: 1.735, 64: 1.7, 80: 1.672, 98: 1.695, 120: 1.655, 150: 1.625, 180: 1.618}
DRAWN_BACK = {0: 1.75, 34: 1.742, 64: 1.705, 80: 1.688, 98: 1.69, 120: 1.65, 180: 1.625}
FRINGE = {0: 1.714, 34: 1.714, 50: 1.708, 64: 1.69, 98: 1.684, 120: 1.645, 180: 1.615}
PARTED = {0: 1.756, 16: 1.746, 34: 1.728, 50: 1.7, 64: 1.67, 180: 1.63}

# fmt: off
NOSE = Form([
    (1.636, 0.092, 0.108, 0, 0.011, 2, 0),
    (1.646, 0.084, 0.122, 0, 0.018, 1.6, 0),
    (1.668, 0.084, 0.111, 0, 0.011, 1.6, 0),
    (1.696, 0.084, 0.100, 0, 0.008, 2, 0),
], HEAD.binding)
# What long hair hangs on.
MANE = Form([
    (1.440, -0.150, -0.040, 0, 0.070, 2.4, 0),
    (1.520, -0.128,  0.010, 0, 0.088, 2.4, 0),
    (1.590, -0.106,  0.070, 0, 0.086, 2.4, 0),
    (1.650, -0.100,  0.094, 0, 0.083, 2.4, 0),
    (1.703, -0.097,  0.101, 0, 0.079, 2.4, 0),
    (1.745, -0.085,  0.091, 0, 0.069, 2.3, 0),
], HEAD.binding)
PONYTAIL = Form([
    (1.520, -0.128, -0.118, 0, 0.006, 2, 0),
    (1.590, -0.146, -0.104, 0, 0.023, 2, 0),
    (1.660, -0.152, -0.106, 0, 0.025, 2, 0),
    (1.705, -0.140, -0.096, 0, 0.017, 2, 0),
    (1.722, -0.112, -0.085, 0, 0.012, 2, 0),
], HEAD.binding)
# fmt: on


def head() -> Piece:
    def mark(angles: list[float], middle: ArrayLike, half: ArrayLike, out: float, material: str) -> Piece:
        z = np.stack([np.subtract(middle, half), np.add(middle, half)]) + np.zeros(len(angles))
        return HEAD.grid(z, angles, out).sheet(material)

    nose = NOSE.grid([1.636, 1.646, 1.668, 1.696], [-100, -45, 0, 45, 100])
    sides = joined(
        mark([12, 17, 24, 30.5], EYES_M, [0.0006, 0.0034, 0.0034, 0.0006], 0.0008, "white"),
        mark([16.5, 18.7, 23, 25.2], EYES_M + 0.0004, [0.0026, 0.0042, 0.0042, 0.0026], 0.0018, "trim"),
        mark([9, 17, 27, 35], [1.6965, 1.699, 1.699, 1.694], [0.002, 0.0024, 0.0022, 0.0008], 0.0015, "hair"),
        lump((-0.004, 0.075, 1.668), (0.015, 0.008, 0.027), "skin", HEAD.binding, count=6),
    )
    mouth = mark(
        [-21, -8, 8, 21], [1.617, 1.6145, 1.6145, 1.617], [0.0006, 0.0032, 0.0032, 0.0006], 0.0014, "lips"
    )
    return joined(
        HEAD.grid(ROWS, ANGLES).solid("skin"),
        nose.shrunk(0).under(nose).sheet("skin").welded(),
        sides.paired(),
        mouth,
    )


def _dome(edge: dict[int, float], thick: ArrayLike, material: str, lift: float = 0.0) -> Piece:
    """Over the skull, from that edge up. It is `thick`, by row or all over, and `lift` higher at the top."""
    low = by_angle(HAIR_ANGLES, edge)
    share = np.array([0, 0.04, 0.3, 0.56, 0.78, 0.93, 1])[:, None]
    z = low + (CROWN_M - low) * share
    grid = HEAD.grid(z, HAIR_ANGLES, np.where(share > 0, thick, -0.002))
    grid.points[..., 2] += lift * ramp(z, 1.73, CROWN_M)
    top = CROWN_M + np.ravel(thick)[-1] + lift + 0.002
    crown = Grid.bound(np.tile([0, 0, top], (1, len(low), 1)), HEAD.binding)
    return grid.under(crown).tube(material).welded()


def _locks(rows: int, columns: int) -> NDArray:
    """From −1 to 1, with no pattern that the eye can find."""
    return np.sin(np.add.outer(0.9 * np.arange(rows) ** 2, 2.4 * np.arange(columns) ** 1.3))


def _hair(edge: dict[int, float], thick: float, rough: float = 0.0) -> Piece:
    fullness = np.array([0, 0.65, 0.9, 1, 1, 1, 1])[:, None]
    return _dome(edge, thick * fullness + rough * _locks(7, len(HAIR_ANGLES)) * (fullness < 1.1), "hair")


def _hanging(edge: dict[int, float], ends: dict[int, float]) -> Piece:
    angles = np.linspace(52, 308, 17)
    low = by_angle(angles, ends) + 0.006 * _locks(1, len(angles))
    z = low + (1.745 - low) * np.array([0, 0.1, 0.35, 0.6, 0.82, 1])[:, None]
    ease = np.array([0, 0.008, 0.01, 0.009, 0.008, 0.004])[:, None] + 0.0025 * (-1) ** np.arange(len(angles))
    return joined(_hair(edge, 0.011), MANE.patch(z, angles, ease, 0.022, "hair"))


def _balding() -> Piece:
    angles = np.linspace(70, 290, 11)
    z = np.linspace(by_angle(angles, CROPPED), by_angle(angles, {70: 1.715, 100: 1.74, 180: 1.725}), 4)
    return HEAD.grid(z, angles, [-0.001, 0.008, 0.008, -0.001]).sheet("hair")


def _ponytail() -> Piece:
    tail = PONYTAIL.grid([1.52, 1.59, 1.66, 1.705, 1.722], around(6))
    return joined(_hair(DRAWN_BACK, 0.008), tail.solid("hair"))


def _bun() -> Piece:
    return joined(
        _hair(DRAWN_BACK, 0.009), lump((-0.098, 0, 1.755), (0.038, 0.04, 0.036), "hair", HEAD.binding)
    )


def beard() -> Piece:
    angles = np.array([-80, -55, -34, -16, 0, 16, 34, 55, 80])
    high = by_angle(angles, {0: 1.604, 16: 1.606, 34: 1.632, 55: 1.64, 80: 1.675})
    z = 1.562 + (high - 1.562) * np.array([0, 0.2, 0.5, 0.85, 1])[:, None]
    return joined(HEAD.grid(z, angles, [0.004, 0.008, 0.007, 0.005, -0.001]).sheet("hair"), moustache())


def moustache() -> Piece:
    angles = [-22, -11, 0, 11, 22]
    z = [
        [1.61, 1.619, 1.62, 1.619, 1.61],
        [1.62, 1.627, 1.628, 1.627, 1.62],
        [1.624, 1.633, 1.635, 1.633, 1.624],
    ]
    return HEAD.grid(z, angles, [0.002, 0.005, 0.0]).sheet("hair")


def glasses(*, dark: bool = False) -> Piece:
    turn = np.radians(around(8) + 22.5)
    size = np.array([[1], [0 if dark else 0.82]])
    y, z = 0.032 + 0.027 * size * np.cos(turn), EYES_M + 0.019 * size * np.sin(turn)
    rim = Grid.bound(np.stack([0.113 - 0.2 * y, y, z], axis=-1), HEAD.binding).tube("trim").welded()
    bars = [[(0.112, 0), (0.112, 0.009)], [(0.102, 0.056), (0.07, 0.074), (0.0, 0.08)]]
    heights = (EYES_M + 0.005, EYES_M + 0.01)
    grids = (Grid.bound([[(*place, z) for place in bar] for z in heights], HEAD.binding) for bar in bars)
    return joined(rim, *(grid.sheet("trim") for grid in grids)).paired()


def _brim(edge: dict[int, float], angles: NDArray, reach: ArrayLike, droop: ArrayLike) -> Piece:
    inner = HEAD.grid(by_angle(angles, edge)[None] + 0.004, angles, 0.012).points[0]
    turn = np.radians(angles)
    outer = inner + np.column_stack(np.broadcast_arrays(reach * np.cos(turn), reach * np.sin(turn), droop))
    above, below = (
        Grid.bound(rows, HEAD.binding) for rows in ([outer, inner], [inner - [0, 0, 0.006], outer])
    )
    return joined(above.sheet("hat"), below.sheet("hat"))


def _peaked(peak: float, thick: ArrayLike, lift: float) -> Piece:
    edge, angles = {0: 1.722, 90: 1.708, 180: 1.69}, np.linspace(-62, 62, 7)
    reach = peak * np.cos(np.radians(1.35 * angles))
    return joined(
        _dome(edge, thick, "hat", lift),
        _brim(edge, angles, reach, -0.006 - 0.1 * peak * np.sin(np.radians(2 * angles)) ** 2),
    )


def _beanie() -> Piece:
    edge = {0: 1.718, 90: 1.688, 180: 1.655}
    return _dome(edge, np.array([0, 0.023, 0.024, 0.018, 0.018, 0.018, 0.018])[:, None], "hat", 0.016)


def _brimmed(reach: float, droop: float) -> Piece:
    edge, angles = {0: 1.722, 180: 1.708}, np.linspace(0, 360, 17)
    ring = HEAD.grid(by_angle(angles, edge)[None], angles, 0.018).points[0]
    steps = ((1, 0), (0.99, 0.022), (0.9, 0.062), (0.62, 0.091), (0, 0.096))
    crown = Grid.bound([ring * [size, size, 1] + [0, 0, up] for size, up in steps], HEAD.binding)
    return joined(crown.sheet(["trim", "hat", "hat", "hat"]).welded(), _brim(edge, angles, reach, droop))


def _helmet() -> Piece:
    """A steel cap that comes down over the nape, with a bar over the nose."""
    edge = {0: 1.708, 50: 1.702, 64: 1.64, 98: 1.625, 180: 1.615}
    nasal = HEAD.grid([1.655, 1.685, 1.72], [-4.5, 4.5], [0.028, 0.022, 0.022]).sheet("steel")
    return joined(
        _dome(edge, np.array([0, 0.024, 0.02, 0.02, 0.018, 0.016, 0.014])[:, None], "steel", 0.03), nasal
    )


HAIR: dict[str, Callable[[], Piece]] = {
    "short": partial(_hair, CROPPED, 0.01),
    "shaved": partial(_hair, CROPPED, 0.004),
    "tousled": partial(_hair, FRINGE, 0.012, 0.003),
    "curly": partial(_hair, DRAWN_BACK, 0.03, 0.005),
    "balding": _balding,
    "bob": partial(_hanging, FRINGE, {52: 1.595, 180: 1.6}),
    "long": partial(_hanging, PARTED, {52: 1.545, 100: 1.52, 140: 1.45, 180: 1.44}),
    "ponytail": _ponytail,
    "bun": _bun,
}
# No hat fits over these.
BIG_HAIR = ("curly", "bun")
HATS: dict[str, Callable[[], Piece]] = {
    "cap": partial(_peaked, 0.075, 0.018, 0.004),
    "flat_cap": partial(_peaked, 0.04, np.array([0, 0.018, 0.026, 0.031, 0.026, 0.018, 0.016])[:, None], 0),
    "beanie": _beanie,
    "trilby": partial(_brimmed, 0.042, 0.002),
    "sun_hat": partial(_brimmed, 0.072, -0.022),
    "helmet": _helmet,
}
BEARDS: dict[str, Callable[[], Piece]] = {"beard": beard, "moustache": moustache}
GLASSES: dict[str, Callable[[], Piece]] = {"glasses": glasses, "sunglasses": partial(glasses, dark=True)}
