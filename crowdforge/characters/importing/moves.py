"""From a take to a move: its root's path, its poses about that root, and its feet on the floor."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, median_filter

from crowdforge.characters import legs, quaternions
from crowdforge.characters.importing import anatomy, cycles, looping
from crowdforge.characters.move import MOVE_FPS, Move
from crowdforge.characters.skeleton import Pose, Skeleton

# The root is smoothed over about a quarter of a gait cycle, which is shorter in a run. More cuts corners.
SMOOTHING_S = {"walk": 0.25, "run": 0.15}
# A planted foot moves at under this many legs a second, plus this share of the body's speed.
PLANTED_SPEED, PLANTED_SKID = 0.35, 0.22
PLANTED_HEIGHT = 0.07  # legs
# A capture's floor is seldom level, so it is followed over about this long.
FLOOR_S = 0.5


def make_move(name: str, skeleton: Skeleton, poses: Pose, fps: float) -> Move:
    """The whole take, less any T-pose at its ends. Its path starts at the origin, heading along +X."""
    poses = poses.take(cycles.unbroken(skeleton.world(poses).translation, skeleton.legs))
    count = max(int((len(poses.rotation) - 1) / fps * MOVE_FPS + 0.01), 1)
    poses = looping.resampled(poses, cycles.Stretch(0, count * fps / MOVE_FPS), count)
    points = skeleton.world(poses).translation
    place, heading = _root(skeleton, points)
    contacts, floor = _footing(skeleton, points, np.linalg.norm(velocity(place), axis=1))

    poses = looping.moved(skeleton, poses, -heading, -np.column_stack([place[:, :2], floor]))
    poses = looping.above_floor(skeleton, poses)
    place = quaternions.rotate(quaternions.about(quaternions.Z, -heading[0]), place - place[0])
    path = np.column_stack([place[:, :2], heading - heading[0]])
    return Move(name, Pose(poses.translation, quaternions.continuous(poses.rotation)), path, contacts)


def velocity(values: NDArray) -> NDArray:
    """Change a second, along the first axis."""
    return np.gradient(values, axis=0) * MOVE_FPS


def _root(skeleton: Skeleton, points: NDArray) -> tuple[NDArray, NDArray]:
    """K × 3 on the floor, and K headings."""
    hips = anatomy.hips(points, skeleton.legs) * [1, 1, 0]
    usual = np.percentile(np.linalg.norm(velocity(hips), axis=1), 75)
    sigma = SMOOTHING_S["walk" if looping.is_walk(skeleton, usual) else "run"] * MOVE_FPS
    # Carried on past each end, so that a take which is cut in mid-stride keeps its speed there.
    margin = int(4 * sigma) + 1
    longer = np.pad(hips, [(margin, margin), (0, 0)], "reflect", reflect_type="odd")
    place = gaussian_filter1d(longer, sigma, axis=0)[margin:-margin]
    # Hips and shoulders twist against each other with each step.
    pairs = [skeleton.legs, skeleton.arms] if skeleton.arms else [skeleton.legs]
    left = sum(quaternions.unit(points[:, one[0]] - points[:, other[0]]) for one, other in pairs)
    heading = np.unwrap(np.arctan2(-np.asarray(left)[:, 0], np.asarray(left)[:, 1]))
    return place, gaussian_filter1d(heading, sigma, mode="mirror")


def _footing(skeleton: Skeleton, points: NDArray, speed: NDArray) -> tuple[NDArray, NDArray]:
    """K × 2 contacts, and K heights of the floor."""
    leg_length = legs.mean_length(skeleton)
    pace = np.linalg.norm(velocity(points), axis=-1)
    slowest = np.column_stack([pace[:, leg.foot].min(1) for leg in skeleton.legs])
    height = looping.clearance(skeleton, points)
    still = slowest < PLANTED_SPEED * leg_length + PLANTED_SKID * speed[:, None]
    # A foot may also pause in the air.
    still &= height < height.min(1, keepdims=True) + PLANTED_HEIGHT * leg_length
    if not (down := still.any(1)).any():
        return still, np.full(len(points), height.min())
    frames = np.arange(len(points))
    floor = np.interp(frames, frames[down], np.where(still, height, np.inf).min(1)[down])
    floor = gaussian_filter1d(floor, FLOOR_S * MOVE_FPS, mode="mirror")
    planted = still & (height - floor[:, None] < PLANTED_HEIGHT * leg_length)
    return median_filter(planted, (3, 1), mode="nearest"), floor
