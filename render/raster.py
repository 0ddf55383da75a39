"""Draw shaded models in perspective, each pixel showing the nearest. Colours are sRGB, from 0 to 1.

Shapes use V for vertices, T for triangles, K for ellipsoids, J for joints, Z for zones and n for copies.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.exporters.camera import Camera
from crowdforge.render import kernels
from crowdforge.trace import Mesh

UP = np.array([0.0, 0.0, 1.0])
SUN = np.array([-0.36, -0.48, 0.8])  # from the south-west, and square on to no wall that follows the axes
SLIT = 0xECE6DF  # blue, green and red of background that shows through too narrow a gap to be dressed
AT_REST = np.eye(3, 4, dtype="f4")[None, None]


class PaintedMesh(NamedTuple):
    """A skinned mesh, in single precision."""

    vertices: NDArray  # V × 3
    joints: NDArray  # V × I
    weights: NDArray  # V × I
    faces: NDArray  # T × 4: three corners, and the zone whose colour multiplies the face's own
    colours: NDArray  # T × 3

    @classmethod
    def rigid(cls, mesh: Mesh, colour: ArrayLike = 1.0) -> "PaintedMesh":
        bound = np.ones((len(mesh.vertices), 1), int)
        faces, colours = np.pad(mesh.faces, [(0, 0), (0, 1)]), np.broadcast_to(colour, mesh.faces.shape)
        return cls(*single(mesh.vertices.astype(float), 0 * bound, 1.0 * bound, faces, colours))


class Blobs(NamedTuple):
    """Ellipsoids that stand in for a model, in single precision."""

    shapes: NDArray  # K × 3 × 4: takes the unit ball to each, at rest
    joint: NDArray  # K
    zone: NDArray  # K
    colours: NDArray  # K × 3


class Copies(NamedTuple):
    """Where and how a model is drawn."""

    position: NDArray  # n × 3
    turn: NDArray  # n × 3 × 3, for column vectors
    scale: NDArray  # n × 3, along the model's own axes
    colours: NDArray  # n × Z × 3
    label: NDArray  # n, what its cells will say that they show
    pose: NDArray  # n, index into the poses that the model is drawn with

    @classmethod
    def of(
        cls,
        position: NDArray,
        turn: NDArray | None = None,
        scale: ArrayLike = 1.0,
        colours: ArrayLike = 1.0,
        label: int = kernels.THING,
    ) -> "Copies":
        """Of a rigid model."""
        count = len(position)
        return cls(
            position,
            np.broadcast_to(np.eye(3) if turn is None else turn, (count, 3, 3)),
            np.broadcast_to(scale, (count, 3)),
            np.broadcast_to(colours, (count, 3))[:, None],
            np.full(count, label),
            np.zeros(count, int),
        )

    def take(self, rows: NDArray) -> "Copies":
        return Copies(*(values[rows] for values in self))


def single(*arrays: NDArray) -> list[NDArray]:
    """As the kernels take them."""
    return [np.ascontiguousarray(values, "f4" if values.dtype.kind == "f" else "i4") for values in arrays]


def turns(yaw: NDArray, pitch: NDArray | float = 0.0) -> NDArray:
    """n × 3 × 3: raise +X by `pitch`, and then turn about the vertical."""
    cos, sin, level, rise = np.broadcast_arrays(np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch))
    rows = [cos * level, -sin, -cos * rise, sin * level, cos, -sin * rise, rise, 0 * cos, level]
    return np.stack(rows, axis=-1).reshape(-1, 3, 3)


class Raster:
    """What a camera sees. Poses are P × J × 3 × 4: how each joint has moved from rest."""

    def __init__(self, camera: Camera, size: tuple[int, int]) -> None:
        kernels.start()
        self._camera, self.size, self._near = camera, size, camera.clip[0]
        # Every frame uses these, since fresh memory costs as much as drawing the set.
        self.cells = np.empty(size[::-1], np.int64)
        self._paint = self.cells.view(np.uint32)[:, ::2]  # the low halves
        self.begin(0)

    def begin(self, index: int) -> None:
        """Start an empty picture from where the camera is in this frame."""
        camera = self._camera
        self.projection, self._eye = camera.projection(index, self.size), camera.eye[index]
        self.focal = self.size[0] * camera.lens[index] / camera.film[index, 0]  # pixels across 1 m, at 1 m
        self.sees = partial(camera.sees, index, self.size)
        self.cells[:] = int(np.float32(1 / camera.clip[1]).view("i4")) << 32 | kernels.BACKGROUND | SLIT

    def pixels(self) -> NDArray:
        """Height × width × RGBA."""
        return (self._paint | np.uint32(0xFF000000)).view(np.uint8).reshape(*self.cells.shape, 4)

    def showing(self, kind: int) -> tuple[NDArray, NDArray]:
        """The pixels, counted row by row, that show one of the kernels' kinds of thing, and their colours."""
        pixels = np.flatnonzero(self._paint & kernels.KIND == kind)
        return pixels, self.cells.take(pixels) & kernels.COLOUR

    def depth(self, points: NDArray) -> NDArray:
        """Metres ahead of the camera, and no less than its near limit."""
        return np.maximum(points @ self.projection[2, :3] + self.projection[2, 3], self._near)

    def draw(
        self, model: PaintedMesh, copies: Copies, poses: NDArray = AT_REST, mode: int = kernels.BOTH_SIDES
    ) -> None:
        if len(copies.position) and len(model.faces):
            pose, colours, label, lights = single(
                copies.pose, copies.colours, copies.label, [UP, SUN] @ copies.turn
            )
            placed = (pose, self._projections(copies), colours, label, lights, mode)
            scratch = np.empty_like(model.vertices), np.empty(model.vertices.shape)
            kernels.fill(*model, poses, *placed, *scratch, *self._buffers(), self._near)

    def splat(self, blobs: Blobs, copies: Copies, poses: NDArray, *, shadows: bool = False) -> None:
        """With `shadows`, draw only those, at the height of each copy's origin."""
        if len(copies.position):
            if shadows:
                copies = copies._replace(turn=copies.turn - SUN[:, None] / SUN[2] * copies.turn[:, 2:])
            placed = single(copies.pose, self._projections(copies), copies.colours, copies.label)
            kernels.splat(*blobs, poses, *placed, shadows, *self._buffers(), self._near)

    def dress(self, tile: float, background: NDArray) -> None:
        """Add edges, tiles `tile` metres wide, and packed colours for the void, from below to above."""
        rays = np.linalg.inv(self.projection[:, :3])
        kernels.dress(self._eye / tile, rays, tile, background.view("i4"), *self._buffers())

    def _projections(self, copies: Copies) -> NDArray:
        """n × 3 × 4, as `Camera.projection` but from each copy's own space."""
        placed = np.concatenate([copies.turn * copies.scale[:, None], copies.position[..., None]], axis=2)
        projections = self.projection[:, :3] @ placed
        projections[..., 3] += self.projection[:, 3]
        return projections

    def _buffers(self) -> tuple[NDArray | int, ...]:
        return self.cells.ravel(), *self.size
