"""The scene's camera: the shot's own, or one found by trying many and casting rays at the set."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree
from numpy.typing import NDArray

from .crowd import Crowd
from .figures import frames_of
from .scene import key
from .usd import UsdGeom

LENS_MM = 35.0
FILM_MM = 36.0  # along the picture's longer side
CHEST, HEAD = np.array([0, 0, 1.1]), np.array([0, 0, 2.0])
# Bearings from the south-west round, none of them square on to a set that follows the axes.
BEARINGS = np.radians(np.arange(55, 415, 22.5))
WIDE_PITCHES = np.radians([22, 30, 40, 55, 75])
WIDE_MARGIN = 0.04  # of the picture's half-size
# A wide view may crop this share of a large crowd at each side, as a photographer would.
CROPPED_SHARE = 0.02
LARGE_CROWD = 300
# If even the best wide view shows less of the crowd than this, it is indoors.
LEAST_SEEN_SHARE = 0.25
WALL_M = 4.0  # what is taller, and in front of the crowd, spoils a wide view
RAYS = 150  # for each camera that is tried
GATHERING_M = 5.0


class View(NamedTuple):
    eye: NDArray
    target: NDArray
    lens: float = LENS_MM


class Stand(NamedTuple):
    """Where a near view's camera is, from the feet of the person it looks at. Metres."""

    back: float
    up: float


# The later ones are for rooms where the first is inside a wall or above the ceiling.
STANDS = {
    "medium": (Stand(17, 7.5), Stand(11, 5), Stand(7, 2.4)),
    "close": (Stand(7, 2.6), Stand(4.5, 2.2)),
}


class Sightlines:
    """What the set hides."""

    def __init__(self, meshes: Iterable[tuple[NDArray, NDArray]]) -> None:
        self._trees = [BVHTree.FromPolygons(vertices.tolist(), faces.tolist()) for vertices, faces in meshes]

    def clear(self, starts: NDArray, ends: NDArray) -> NDArray:
        starts, rays = np.broadcast_arrays(starts, ends - starts)
        return np.array(
            [
                all(tree.ray_cast(start, ray, Vector(ray).length)[0] is None for tree in self._trees)
                for start, ray in zip(starts.tolist(), rays.tolist(), strict=True)
            ],
            bool,
        )


def wide_view(sightlines: Sightlines, places: NDArray, agents: int, lens: float = LENS_MM) -> View:
    """The view that shows the most of `places` (M × 3) of so many agents, and shows them largest."""
    chests = thinned(places, RAYS) + CHEST
    cropped = CROPPED_SHARE if agents > LARGE_CROWD else 0
    bodies = np.concatenate([places, places + HEAD])
    best, best_score, best_seen = None, -1.0, 0.0
    for pitch, bearing in product(WIDE_PITCHES, BEARINGS):
        forward = np.array([np.cos(bearing) * np.cos(pitch), np.sin(bearing) * np.cos(pitch), -np.sin(pitch)])
        eye = _fitted_eye(bodies, forward, _half_frame(lens), cropped)
        seen, depth = sightlines.clear(eye, chests).mean(), np.median((chests - eye) @ forward)
        unblocked = sightlines.clear(eye, _foreground(eye, forward, lens, places[:, 2].max())).mean()
        score = seen**2 * unblocked**4 * np.cos(pitch) ** 3 / depth  # from above, people are foreshortened
        if score > best_score * 1.02:  # rounding must not choose among equals
            best, best_score, best_seen = View(eye, eye + forward * depth, lens), score, seen
    if best and best_seen >= LEAST_SEEN_SHARE:
        return best
    return near_view(sightlines, "medium", places, None, lens)


def near_view(
    sightlines: Sightlines, kind: str, places: NDArray, headings: NDArray | None, lens: float = LENS_MM
) -> View:
    """A view into the thick of the crowd, from the side that shows the most people and the most faces."""
    subject = _most_surrounded(places)
    nearest = thinned(np.argsort(np.linalg.norm(places - subject, axis=1), kind="stable")[: 10 * RAYS], RAYS)
    chests, target = places[nearest] + CHEST, subject + CHEST

    def worth(rank: int, eye: NDArray) -> float:
        right, up, forward = _axes(target - eye)
        rays = chests - eye
        framed = (np.abs(rays @ np.array([right, up]).T) < np.outer(rays @ forward, _half_frame(lens))).all(1)
        weights = (
            framed * sightlines.clear(eye, chests) / np.linalg.norm(rays, axis=1).clip(STANDS[kind][0].back)
        )
        if headings is not None:
            weights *= 2 - np.cos(headings[nearest] - np.arctan2(forward[1], forward[0]))
        return weights.sum() * (1 if sightlines.clear(eye, target[None])[0] else 0.1) * 0.6**rank

    eyes = [
        (rank, subject + np.array([-back * np.cos(bearing), -back * np.sin(bearing), up]))
        for (rank, (back, up)), bearing in product(enumerate(STANDS[kind]), BEARINGS)
    ]
    return View(max(eyes, key=lambda option: worth(*option))[1], target, lens)


def add_first_camera(crowd: Crowd, places: NDArray) -> Any:
    """The shot's, or else a wide view of `places`."""
    agents = len(crowd.part("Cues").data.points)
    return add_shot_camera(crowd) or add_camera(
        crowd, wide_view(Sightlines(crowd.set_meshes), places, agents)
    )


def add_camera(crowd: Crowd, view: View) -> Any:
    camera = bpy.data.objects.new("Crowd camera", bpy.data.cameras.new("Crowd camera"))
    ray = Vector(view.target - view.eye)
    camera.location = view.eye
    camera.rotation_euler = ray.to_track_quat("-Z", "Y").to_euler()
    camera.data.lens, camera.data.sensor_width = view.lens, FILM_MM
    camera.data.clip_start = max(0.1, ray.length / 1000)
    camera.data.clip_end = max(10_000, ray.length * 100)
    crowd.collection.objects.link(camera)
    bpy.context.scene.camera = camera
    return camera


def add_shot_camera(crowd: Crowd) -> Any:
    """The camera that the crowd was exported with, keyed on each frame where it changes; else None."""
    stage, scene = crowd.stage, bpy.context.scene
    if not (source := UsdGeom.Camera(stage.GetPrimAtPath("/Crowd/Camera"))):
        return None
    frames = frames_of(stage)
    shots = [source.GetCamera(frame) for frame in frames]
    unit, root = UsdGeom.GetStageMetersPerUnit(stage), crowd.root.matrix_world
    places: list[Any] = []
    turns: list[Any] = []
    for frame in frames:
        matrix = root @ Matrix(np.transpose(source.GetLocalTransformation(frame)))
        places.append(matrix.translation)
        turns.append(matrix.normalized().to_euler("XYZ", *turns[-1:]))

    camera = bpy.data.objects.new("Shot camera", bpy.data.cameras.new("Shot camera"))
    camera.parent, camera.matrix_parent_inverse = crowd.root, root.inverted()
    camera.data.sensor_fit = "HORIZONTAL"
    camera.data.clip_start, camera.data.clip_end = np.multiply(source.GetClippingRangeAttr().Get(), unit)
    millimetres = 100 * unit  # USD measures optics in tenths of its unit
    for owner, name, values in (
        (camera, "location", places),
        (camera, "rotation_euler", turns),
        (camera.data, "lens", [shot.focalLength * millimetres for shot in shots]),
        (camera.data, "sensor_width", [shot.horizontalAperture * millimetres for shot in shots]),
        (camera.data, "sensor_height", [shot.verticalAperture * millimetres for shot in shots]),
        (camera.data, "shift_x", [shot.horizontalApertureOffset / shot.horizontalAperture for shot in shots]),
        (camera.data, "shift_y", [shot.verticalApertureOffset / shot.horizontalAperture for shot in shots]),
    ):
        if any(value != values[0] for value in values):
            key(owner, name, frames, values)
        setattr(owner, name, values[0])
    scene.render.resolution_y = 2 * round(scene.render.resolution_x / shots[0].aspectRatio / 2)
    crowd.collection.objects.link(camera)
    scene.camera = camera
    return camera


def bearing_of(camera: Any) -> float:
    """Radians from +X to the camera's right."""
    x, y, _ = camera.rotation_euler.to_matrix().col[0]
    return float(np.arctan2(y, x))


def thinned(values: NDArray, most: int) -> NDArray:
    return values[:: -(-len(values) // most)]


def _half_frame(lens: float) -> NDArray:
    """Half the picture's width and height, a metre in front of the camera."""
    size = np.array([bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y])
    return size / size.max() * FILM_MM / 2 / lens


def _axes(forward: NDArray) -> NDArray:
    """Right, up and forward of a level camera."""
    right = np.cross(forward, [0, 0, 1])
    axes = np.array([right, np.cross(right, forward), forward])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def _fitted_eye(points: NDArray, forward: NDArray, half_frame: NDArray, cropped: float) -> NDArray:
    """The nearest place from which, looking along `forward`, the points fit the picture."""
    axes, slope = _axes(forward), half_frame * (1 - WIDE_MARGIN)
    local = points @ axes.T
    across, reach = local[:, :2], local[:, 2:] * slope
    # Each of the frustum's four sides is slid in until it touches the points.
    high = np.quantile(across - reach, 1 - cropped, axis=0)
    high[1] = np.quantile((across - reach)[:, 1], 1 - cropped / 4)  # the far edge costs little room
    low = np.quantile(across + reach, cropped, axis=0)
    depth = min(((low - high) / (2 * slope)).min(), local[:, 2].min() - 3)
    return np.array([*(high + low) / 2, depth]) @ axes


def _foreground(eye: NDArray, forward: NDArray, lens: float, ground: float) -> NDArray:
    """Where rays through the lower half of the picture come down to the height of a wall."""
    right, up, _ = _axes(forward)
    across, down = (
        np.array(list(product(np.linspace(-1, 1, 9), np.linspace(0, 1, 5)))).T * _half_frame(lens)[:, None]
    )
    rays = forward + np.outer(across, right) - np.outer(down, up)
    return eye - rays / rays[:, 2:] * max(eye[2] - ground - WALL_M, 0.1)


def _most_surrounded(places: NDArray) -> NDArray:
    candidates = thinned(places, 300)
    distances = np.linalg.norm(candidates[:, None] - thinned(places, 10_000), axis=-1)
    # In an even crowd, the broader term prefers its middle, which fills the background.
    company = sum(np.exp(-((distances / (GATHERING_M * k)) ** 2)).sum(axis=1) / k**2 for k in (1, 5))
    return candidates[np.argmax(company)]
