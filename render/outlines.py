"""What bodies other than people look like from above. Each faces +X, within the unit circle."""

from functools import cache
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

SAMPLES, REACH = 128, 1.5  # a table's side, and how many radii out it goes


class Outline(NamedTuple):
    """Tables, by place ahead and aside, of how many radii deep a point is inside a shape."""

    body: NDArray
    trim: NDArray  # the dark parts

    def depths(self, ahead: NDArray, aside: NDArray) -> tuple[NDArray, NDArray]:
        row, column = (
            ((part / REACH + 1) * SAMPLES / 2).astype(int).clip(0, SAMPLES - 1) for part in (ahead, aside)
        )
        return self.body[row, column], self.trim[row, column]


def _mirrored(*left: tuple[float, float]) -> shapely.Geometry:
    return shapely.Polygon([*left, *((x, -y) for x, y in reversed(left))])


def _pair(shape: shapely.Geometry) -> shapely.Geometry:
    return shape | shapely.transform(shape, lambda points: points * [1, -1])


def _disc(x: float, y: float, radius: float) -> shapely.Geometry:
    return shapely.Point(x, y).buffer(radius)


def _shapes() -> dict[str, tuple[shapely.Geometry, shapely.Geometry]]:
    wheels = _pair(shapely.box(0.3, 0.32, 0.72, 0.58) | shapely.box(-0.76, 0.34, -0.32, 0.6))
    car = _mirrored((0.97, 0.16), (0.5, 0.33), (0, 0.42), (-0.88, 0.4))
    mouse = (_disc(-0.12, 0, 0.44) | _disc(0.9, 0, 0.07)).convex_hull | _pair(_disc(0.38, 0.38, 0.22))
    tail = shapely.LineString([(-0.5, 0), (-0.72, 0.12), (-0.93, -0.05)]).buffer(0.06)
    tracks = _pair(shapely.box(-0.6, 0.5, 0.6, 0.8))
    robot = _mirrored((0.72, 0.3), (0.5, 0.55), (-0.7, 0.55))
    hull = _mirrored((1, 0.01), (0.72, 0.22), (0.3, 0.36), (-0.35, 0.39), (-0.94, 0.32))
    return {
        "vehicle": (car, wheels | _disc(-0.12, 0, 0.16)),
        "mouse": (mouse, tail | _disc(0.86, 0, 0.12)),
        "robot": (robot, tracks | shapely.box(0, -0.13, 0.98, 0.13)),
        "boat": (hull, shapely.box(-0.42, -0.15, 0.02, 0.15)),
    }


@cache
def outline(body: str) -> Outline | None:
    """None for a body that is drawn as a disc."""
    if not (shapes := _shapes().get(body)):
        return None
    x, y = ((np.indices((SAMPLES, SAMPLES)) + 0.5) * 2 / SAMPLES - 1) * REACH
    points = shapely.points(x, y)
    return Outline(
        *(
            (shapely.distance(shape.boundary, points) * (2 * shapely.contains_xy(shape, x, y) - 1)).astype(
                "f4"
            )
            for shape in (shapes[0] | shapes[1], shapes[1])
        )
    )
