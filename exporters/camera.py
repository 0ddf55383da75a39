"""The shot camera, in the trace's space. Shapes use T for all of the trace's frames, handles included."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.exporters.space import Space
from crowdforge.trace import Frames, Trace

LENS_MM, FILM_MM = 35.0, (36.0, 20.25)
LENSES_MM = (8, 1000)  # the shortest and the longest that can be typed
CLIP_M = (0.1, 10_000.0)
PICTURE_WIDTH = 1280


@dataclass(frozen=True, eq=False)
class Camera:
    """As in USD, Maya and Blender, it looks along its −Z, with +Y up. A picture spans its film's width."""

    eye: NDArray  # T × 3
    axes: NDArray  # T × 3 × 3, whose rows are right, up and back
    lens: NDArray  # T, mm
    film: NDArray  # T × 2, width and height in mm
    offset: NDArray  # T × 2, mm from the lens's axis to the film's middle: right and up
    clip: tuple[float, float]  # the nearest and farthest metres that it sees
    file: Path | None = None  # the USD that it came from

    @classmethod
    def aimed(cls, eye: NDArray, target: NDArray, lens: NDArray) -> "Camera":
        """A camera with a level horizon. Looking straight down, it has north at the top."""
        distance = np.linalg.norm(eye - target, axis=1, keepdims=True)
        back = (eye - target) / distance
        right = np.cross([0, 0, 1], back)
        right[np.linalg.norm(right, axis=1) < 1e-9] = (1, 0, 0)
        right /= np.linalg.norm(right, axis=1, keepdims=True)
        axes = np.stack([right, np.cross(back, right), back], axis=1)
        film = np.tile(FILM_MM, (len(eye), 1))
        return cls(eye, axes, lens, film, 0 * film, (CLIP_M[0], max(CLIP_M[1], 10 * float(distance.max()))))

    @property
    def size(self) -> tuple[int, int]:
        """A picture of the film's shape. Its sides are even, for video."""
        width, height = self.film[0]
        return PICTURE_WIDTH, 2 * round(PICTURE_WIDTH * float(np.clip(height / width, 0.2, 4)) / 2)

    def projection(self, index: int, size: tuple[int, int]) -> NDArray:
        """3 × 4: takes (x, y, z, 1) to (column × depth, row × depth, depth).

        Depth is metres ahead of the camera, and the middle of the top left pixel is at 0, 0.
        """
        width, height = size
        pixels_per_mm = width / self.film[index, 0]
        focal, (right, up) = self.lens[index] * pixels_per_mm, self.offset[index] * pixels_per_mm
        optics = [[focal, 0, right - (width - 1) / 2], [0, -focal, -up - (height - 1) / 2], [0, 0, -1]]
        return optics @ np.column_stack([self.axes[index], -self.axes[index] @ self.eye[index]])

    def sees(self, index: int, size: tuple[int, int], centre: NDArray, radius: NDArray | float) -> NDArray:
        """Whether spheres (M × 3) reach into the picture. The set is not asked what it hides."""
        column, row, depth = self.projection(index, size)
        sides = [column + depth / 2, row + depth / 2]
        sides += [(size[0] - 0.5) * depth - column, (size[1] - 0.5) * depth - row]
        planes = np.array([*sides, depth - [0, 0, 0, self.clip[0]], [0, 0, 0, self.clip[1]] - depth])
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        return (planes[:, :3] @ centre.T + planes[:, 3:]).min(axis=0) > -radius

    def placed(self, space: Space, indices: range) -> tuple[NDArray, NDArray]:
        """In an export's space: F × 3 places, and F × 3 turns in degrees, about X, then Y, then Z."""
        rows = slice(indices.start, indices.stop)
        return space.points(self.eye[rows]), _turns(space.directions(self.axes[rows]))

    def by_nearness(self, trace: Trace, agents: NDArray, indices: range) -> NDArray:
        """Places along `agents`, from the one who comes nearest while in view. The never seen come last."""
        in_view, anywhere = np.full((2, len(agents)), np.inf)
        for index, who, middle, seen in self._sightings(trace, agents, indices):
            away = np.linalg.norm(middle - self.eye[index], axis=1)
            in_view[who] = np.fmin(in_view[who], np.where(seen, away, np.inf))
            anywhere[who] = np.fmin(anywhere[who], away)
        return np.lexsort((trace.header.agents.id[agents], anywhere, in_view))

    def largest(self, trace: Trace, agents: NDArray) -> NDArray:
        """The greatest share of the picture's height that each of `agents` ever spans while in view."""
        share, size = np.zeros(len(agents)), 2 * _reach(trace, agents)
        for index, who, middle, seen in self._sightings(trace, agents, range(trace.header.frame_count)):
            depth = np.maximum((self.eye[index] - middle) @ self.axes[index, 2], self.clip[0])
            spans = size[who] / depth * self.lens[index] / self.film[index, 1]
            share[who] = np.maximum(share[who], spans * seen)
        return share

    def _sightings(
        self, trace: Trace, agents: NDArray, indices: range
    ) -> Iterator[tuple[int, NDArray, NDArray, NDArray]]:
        """Each index, who is on stage as places along `agents`, their middles, and which are in view."""
        reach, rise = _reach(trace, agents), np.outer(trace.header.agents.height[agents], [0, 0, 0.5])
        for first, shown, block in trace.present_blocks(indices.start, indices.stop):
            _, columns, chosen = np.intersect1d(shown, agents, return_indices=True)
            for index, frame in enumerate(map(Frames._make, zip(*block, strict=True)), first):
                present = frame.active[columns]
                who = chosen[present]
                middle = frame.position[columns[present]] + rise[who]
                yield index, who, middle, self.sees(index, self.size, middle, reach[who])


def _reach(trace: Trace, agents: NDArray) -> NDArray:
    """From each one's middle, in metres."""
    return np.maximum(trace.header.agents.height[agents] / 2, trace.header.agents.radius[agents])


def _turns(axes: NDArray) -> NDArray:
    """A turn has two sets of angles. The one nearest the last keeps a host from spinning between keys."""
    with warnings.catch_warnings(action="ignore"):  # in gimbal lock the angles are still right
        angles = Rotation.from_matrix(axes.swapaxes(1, 2)).as_euler("xyz", degrees=True)
    for last, now in pairwise(angles):
        both = np.array([now, now * [1, -1, 1] + 180])
        both -= 360 * np.round((both - last) / 360)
        now[:] = both[np.abs(both - last).sum(axis=1).argmin()]
    return angles
