"""What a picture is made of. Colours are sRGB bytes, rotations are x, y, z, w, and n counts copies."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike, NDArray
from trimesh.creation import icosphere

from crowdforge.trace import Mesh


class Batch(NamedTuple):
    """Copies of one mesh."""

    mesh: Mesh
    position: NDArray  # n × 3
    rotation: NDArray  # n × 4
    scale: NDArray  # n, or n × 3
    colour: NDArray  # n × 3, or 3


class Lines(NamedTuple):
    ends: NDArray  # n × 2 × 3
    colour: NDArray  # n × 2 × 3, or 3
    pixels: float = 2.0


class Label(NamedTuple):
    text: str
    position: NDArray


@dataclass
class Picture:
    """Each thing keeps its name from frame to frame, and a batch its mesh."""

    batches: dict[str, Batch] = field(default_factory=dict)
    lines: dict[str, Lines] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)

    def __or__(self, other: "Picture") -> "Picture":
        return Picture(self.batches | other.batches, self.lines | other.lines, self.labels | other.labels)


def rgb(colours: ArrayLike) -> NDArray:
    """From one of matplotlib's colours, or a list."""
    found = (to_rgba_array(colours)[:, :3] * 255).round().astype("u1")
    return found[0] if isinstance(colours, str) else found


def yaws(heading: NDArray) -> NDArray:
    rotation = np.zeros((len(heading), 4), "f4")
    rotation[:, 2], rotation[:, 3] = np.sin(heading / 2), np.cos(heading / 2)
    return rotation


def placed(mesh: Mesh, position: NDArray, scale: ArrayLike, colour: NDArray) -> Batch:
    """With none turned."""
    return Batch(mesh, position, yaws(np.zeros(len(position))), np.broadcast_to(scale, len(position)), colour)


def strung(points: NDArray) -> NDArray:
    """The ends of the segments through these points."""
    return np.stack([points[:-1], points[1:]], axis=1)


def circle(sides: int) -> NDArray:
    angles = 2 * np.pi * np.arange(sides) / sides
    return np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def _ring(sides: int = 20) -> Mesh:
    here, after = np.arange(sides), (np.arange(sides) + 1) % sides
    faces = np.array([[here, after, after + sides], [here, after + sides, here + sides]])
    return Mesh(np.vstack([circle(sides), 0.72 * circle(sides)]), np.vstack(list(faces.swapaxes(1, 2))))


def _pointer() -> Mesh:
    sides = [[(side + 1) % 4, side, 4] for side in range(4)]
    return Mesh(np.vstack([circle(4) * 0.6 + [0, 0, 1], [0, 0, 0]]), np.array([*sides, [0, 1, 2], [0, 2, 3]]))


_ball = icosphere(1)
BALL = Mesh(np.array(_ball.vertices), np.array(_ball.faces))  # of radius 1
RING = _ring()  # flat, of radius 1
POINTER = _pointer()  # 1 tall, with its tip down at the origin
