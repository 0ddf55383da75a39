"""Trousers, shorts, skirts and shoes. Each brings the legs that it leaves bare."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.mannequin.forms import ANGLES, LEG, TRUNK
from crowdforge.characters.mannequin.lofting import MATERIAL, Grid, Piece, around, by_height, joined, ramp

LEG_ROWS = (0.06, 0.14, 0.26, 0.37, 0.45, 0.505, 0.57, 0.68, 0.79)
SEAT_ROWS = (0.87, 0.93, 1.0, 1.06)
# A leg has nine columns from the seat, and one from the crotch.
LEG_ANGLES = around(10) - 54
CROTCH = (-0.01, 0.0, 0.835)
# How far cloth stands out from the leg, by height.
STRAIGHT = {0.075: 0.023, 0.14: 0.027, 0.26: 0.017, 0.37: 0.012, 0.505: 0.014, 0.68: 0.006, 0.79: 0.003}
SLIM = {0.1: 0.012, 0.14: 0.014, 0.26: 0.008, 0.37: 0.004, 0.505: 0.008, 0.79: 0.003}
BAGGY = {0.55: 0.018, 0.79: 0.004}

# fmt: off
SHOE = np.array([
    # x     sole   top    half width
    (-0.066, 0.006, 0.075, 0.020),
    (-0.050, 0.000, 0.092, 0.036),
    ( 0.025, 0.000, 0.098, 0.041),
    ( 0.080, 0.000, 0.070, 0.046),
    ( 0.135, 0.000, 0.050, 0.049),
    ( 0.180, 0.002, 0.042, 0.040),
    ( 0.204, 0.008, 0.032, 0.020),
])
# fmt: on


def trousers(hem: float, eases: dict[float, float]) -> Piece:
    seat = TRUNK.grid(SEAT_ROWS, around(16), [0.0, 0.003, 0.003, 0.002])
    fork = np.concatenate([seat.points[0, :9], [CROTCH]])
    z = np.array([hem, *(z for z in LEG_ROWS if z > hem + 0.03)])
    # Cloth bunches at the ankle and behind the knee.
    creases = (
        0.003 * np.sin(np.radians(2 * LEG_ANGLES) + 2.4 * np.arange(len(z))[:, None]) * (z[:, None] < 0.6)
    )
    leg = LEG.grid(z, LEG_ANGLES, by_height(z, eases)[:, None] + creases * (eases is not SLIM))
    outside = joined(
        seat.tube("bottom"), leg.under(Grid.bound(fork[None], LEG.binding)).tube("bottom").paired()
    )
    turned_in = LEG.grid([hem + 0.005], LEG_ANGLES, -0.002).under(leg.cut([0])).tube("bottom")
    return joined(outside.welded(), turned_in.paired(), bare_legs("skin", hem + 0.02))


def skirt(hem: float, legs: str) -> Piece:
    z = np.array([hem, *(z for z in LEG_ROWS if z > hem + 0.03), *SEAT_ROWS])
    outside = TRUNK.grid(z, ANGLES, 0.002 + folds(z, len(ANGLES)))
    return joined(
        outside.tube("bottom"), lining(outside.cut([0]), "bottom", closed=True), bare_legs(legs, hem + 0.1)
    )


def folds(z: NDArray, columns: int) -> NDArray:
    """R × C, in metres. A coat has the same as the skirt under it."""
    return 0.012 * ramp(z, 0.9, 0.5)[:, None] * (np.arange(columns) % 2)


def lining(hem: Grid, material: str, *, closed: bool = False) -> Piece:
    """The inside of a skirt, which shuts round the legs a little way above its hem."""
    inner = Grid.bound(hem.points * [0.02, 0.8, 1] + [0, 0, 0.06], TRUNK.binding)
    return inner.under(hem).sheet(material, closed=closed)


def bare_legs(material: str, until: float = 0.68) -> Piece:
    return LEG.grid([*(z for z in LEG_ROWS if z < until - 0.01), until], around(8)).tube(material).paired()


def _foot(points: NDArray, _: NDArray) -> dict[str, ArrayLike]:
    toe = np.interp(points[..., 0], (0.1, 0.17), (0, 1))
    return {"left_foot": 1 - toe, "left_toe": toe}


def shoes(sole: str, thick: float, *, low: bool = False, shaft: float = 0.0) -> Piece:
    """A `low` one shows the instep, and a boot has a `shaft` up to that height."""
    x, bottom, top, half_width = SHOE.T[..., None]

    def rows(across: list[float], z: NDArray) -> Grid:
        return Grid.bound(np.stack(np.broadcast_arrays(x, 0.09 + half_width * across, z), axis=-1), _foot)

    welt = bottom + thick
    arches = rows(
        [1, 0.92, 0.58, 0, -0.58, -0.92, -1], welt + (top - welt) * [0, 0.45, 0.87, 1, 0.87, 0.45, 0]
    )
    heel, toe = arches.shrunk(0, (-0.004, 0, 0)), arches.shrunk(-1, (0.004, 0, -0.003))
    upper = heel.under(arches, toe).tube("shoes")
    if low:
        middles = upper.vertices[upper.faces].mean(axis=1)
        instep = (middles[:, 0] < 0.135) & (middles[:, 2] > 0.05)
        upper.material[instep] = MATERIAL["skin"]
    tread = rows([-1.02, 1.02, 1.05, -1.05], bottom + thick * np.array([0, 0, 1, 1]))
    pieces = [upper.welded(), tread.solid(sole)]
    if shaft:
        z = [*(z for z in LEG_ROWS if z < shaft), shaft, shaft]
        pieces.append(LEG.grid(z, LEG_ANGLES, [*(by_height(z[:-1], SLIM) + 0.003), 0]).tube("shoes"))
    return joined(*pieces).paired()


BOTTOMS: dict[str, Callable[[], Piece]] = {
    "trousers": partial(trousers, 0.075, STRAIGHT),
    "jeans": partial(trousers, 0.1, SLIM),
    "shorts": partial(trousers, 0.56, BAGGY),
    "skirt": partial(skirt, 0.57, "skin"),
    "skirt_and_tights": partial(skirt, 0.62, "trim"),
    "long_skirt": partial(skirt, 0.38, "skin"),
}
SHOES: dict[str, Callable[[], Piece]] = {
    "shoes": partial(shoes, "trim", 0.012),
    "trainers": partial(shoes, "white", 0.02),
    "pumps": partial(shoes, "trim", 0.008, low=True),
    "boots": partial(shoes, "trim", 0.016, shaft=0.35),
}
