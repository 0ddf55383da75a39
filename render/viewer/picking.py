"""What lies under the pointer."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace import Mesh

# A click may miss by this angle, so that a far figure or a thin path can be hit.
SLACK_RAD = 0.006


class Ray(NamedTuple):
    origin: NDArray
    direction: NDArray  # of length 1

    def at(self, distance: float) -> NDArray:
        return self.origin + distance * self.direction


class Lens(NamedTuple):
    """The browser's camera."""

    eye: NDArray
    axes: NDArray  # 3 × 3, whose rows are right, down and ahead
    fov: float  # from top to bottom, radians
    aspect: float

    def project(self, points: NDArray) -> NDArray:
        """n × 2, from 0, 0 at the top left to 1, 1; NaN behind the eye."""
        local = (points - self.eye) @ self.axes.T
        depth = np.where(local[:, 2:] > 0, local[:, 2:], np.nan) * math.tan(self.fov / 2)
        return 0.5 + local[:, :2] / depth / [2 * self.aspect, 2]


def surface_distance(ray: Ray, meshes: Iterable[Mesh]) -> float:
    """Infinite for a miss."""
    nearest = math.inf
    for mesh in meshes:
        a, b, c = mesh.vertices.astype(float)[mesh.faces.T]
        normal, swept = np.cross(b - a, c - a), np.cross(ray.origin - a, ray.direction)
        with np.errstate(divide="ignore", invalid="ignore"):
            facing = -normal @ ray.direction
            u, v = np.vecdot(c - a, swept) / facing, np.vecdot(a - b, swept) / facing
            distance = np.vecdot(ray.origin - a, normal) / facing
            hit = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9) & (distance > 0)
        nearest = min(nearest, distance[hit].min(initial=math.inf))
    return nearest


def clear_view(target: NDArray, back: NDArray, distance: float, meshes: Sequence[Mesh]) -> NDArray:
    """An eye in the direction `back`, or if the set is in the way there, round to a side or above."""
    plan, eyes = complex(*back[:2]), []
    for turn, rise in [(1, back[2]), (1j, back[2]), (-1j, back[2]), (-1, back[2]), (0.2, 1)]:
        way = np.array([(plan * turn).real, (plan * turn).imag, rise])
        ray = Ray(target, way / np.linalg.norm(way))
        eyes.append((free := min(0.9 * surface_distance(ray, meshes), distance), ray.at(free)))
        if free == distance:
            break
    return max(eyes, key=lambda each: each[0])[1]


def person_at(ray: Ray, feet: NDArray, height: NDArray, radius: NDArray, within: float) -> int | None:
    """The first of these upright capsules that the ray meets, or else the one that it nearly does."""
    offset, rise = feet - ray.origin, ray.direction[2]
    along = offset @ ray.direction
    # The height on each one's axis that is nearest to the ray.
    up = np.clip(
        (along * rise - offset[:, 2]) / max(1 - rise**2, 1e-9), 0, np.maximum(height - radius / 2, 0)
    )
    offset[:, 2] += up
    distance = offset @ ray.direction
    miss = np.linalg.norm(offset - np.outer(distance, ray.direction), axis=1) - radius
    seen = (distance > 0) & (distance < within + radius)
    if len(hits := np.flatnonzero(seen & (miss <= 0))):
        return int(hits[distance[hits].argmin()])
    near = np.flatnonzero(seen & (miss <= SLACK_RAD * distance))
    return int(near[(miss[near] / distance[near]).argmin()]) if len(near) else None


def point_at(ray: Ray, points: NDArray) -> int | None:
    """The one that the ray passes nearest, if it is near."""
    offset = points - ray.origin
    cosine = offset @ ray.direction / np.linalg.norm(offset, axis=1).clip(1e-9)
    return int(cosine.argmax()) if len(points) and cosine.max() > math.cos(2 * SLACK_RAD) else None


def within_box(lens: Lens, points: NDArray, low: tuple[float, float], high: tuple[float, float]) -> NDArray:
    screen = lens.project(points)
    return np.all((low <= screen) & (screen <= high), axis=1)
