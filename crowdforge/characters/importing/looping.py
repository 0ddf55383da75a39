"""From a stretch of a take to a clip: in place, closed, on the floor, and timed from the left heel strike."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters import legs, quaternions
from crowdforge.characters.clip import Clip
from crowdforge.characters.footlock import lock_feet
from crowdforge.characters.importing import anatomy
from crowdforge.characters.importing.cycles import Stretch
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

GAIT_POSES = 96
STANDING_POSES_PER_S = 30
# A planted foot is within this many legs of its lowest, and skids at under this share of the body's speed.
PLANTED_HEIGHT = 0.05
PLANTED_SKID = 0.25
# Root motion is trusted while the planted feet agree with it this well.
AGREEMENT = 0.15
# Legs of any size walk, with a foot always down, below this Froude number: speed² / (g × leg).
WALKING_FROUDE = 0.5
GRAVITY = 9.81
WALKING_STANCE = 0.54  # the least share of a cycle that a walker's foot is down
TOES_UP = np.sin(np.radians(4))  # the most that a standing foot may slope


def loop_gait(name: str, skeleton: Skeleton, poses: Pose, stretch: Stretch, fps: float) -> Clip:
    cycle = (stretch.end - stretch.start) / fps
    poses, travel = _in_place(skeleton, resampled(poses, stretch, GAIT_POSES))
    clip = Clip(name, closed(poses), cycle, 0.0, np.ones((GAIT_POSES, 2), bool))

    push = _push(skeleton, clip)
    if not np.linalg.norm(push) * cycle > 0.2 * legs.mean_length(skeleton):
        raise CrowdforgeError(
            "its feet step on the spot, so it has no speed. Give a clip that walks or runs."
        )
    captured = np.linalg.norm(travel / cycle - push) < AGREEMENT * np.linalg.norm(push)
    velocity = travel / cycle if captured else push
    course = np.arctan2(velocity[1], velocity[0])
    if abs(course) > np.radians(50):
        way = "backwards" if abs(course) > np.radians(130) else "sideways"
        raise CrowdforgeError(f"it travels {way}, and agents only walk forwards. Give a forward gait.")
    clip = replace(clip, poses=moved(skeleton, clip.poses, -course, 0), speed=float(np.linalg.norm(velocity)))

    contacts = _contacts(skeleton, clip)
    if is_walk(skeleton, clip.speed):
        contacts = _overlapping(contacts)
    if not captured:
        clip = replace(clip, speed=_stance_speed(skeleton, clip, contacts))
    strike = int(np.argmax(contacts[:, 0] & ~np.roll(contacts[:, 0], 1)))
    order = np.roll(np.arange(GAIT_POSES), -strike)
    return gripping(skeleton, replace(clip, poses=clip.poses.take(order), contacts=contacts[order]))


def loop_standing(name: str, skeleton: Skeleton, poses: Pose, stretch: Stretch, fps: float) -> Clip:
    cycle = max((stretch.end - stretch.start) / fps, 0.25)
    count = round(cycle * STANDING_POSES_PER_S)
    poses = closed(resampled(poses, stretch, count))
    points = skeleton.world(poses).translation
    middle = anatomy.hips(points, skeleton.legs).mean(0) * [1, 1, 0]
    angle = np.unwrap(anatomy.facing(points, skeleton.legs)).mean()
    poses = moved(skeleton, poses, -angle, -middle)
    ankles = legs.ankle_poses(skeleton, poses).translation
    ankles[..., :2] = ankles[..., :2].mean(0)
    return Clip(name, legs.reach(skeleton, poses, ankles), cycle, 0.0, np.ones((count, 2), bool))


def gripping(skeleton: Skeleton, clip: Clip) -> Clip:
    """The gait with its planted feet held still, as a hero's are, over the middle one of three cycles."""
    count = len(clip.contacts)
    ticks = np.arange(3 * count)
    way = np.outer(ticks / count * clip.stride, quaternions.X)
    poses, contacts = clip.poses.take(ticks % count), clip.contacts[ticks % count]
    locked = lock_feet(skeleton, poses, contacts, way, np.zeros(len(ticks)), count / clip.cycle)
    return replace(clip, poses=locked.take(slice(count, 2 * count)))


def grounded(skeleton: Skeleton, clip: Clip) -> Clip:
    """The clip raised or lowered so that planted feet are as high as at rest, and none is lower."""
    if not clip.speed:
        clip = replace(clip, poses=_toes_down(skeleton, clip.poses))
    floor = np.median(clearance(skeleton, skeleton.world(clip.poses).translation)[clip.contacts])
    return replace(clip, poses=above_floor(skeleton, legs.raised(skeleton, clip.poses, -floor)))


def clearance(skeleton: Skeleton, points: NDArray) -> NDArray:
    """K × 2: how far each foot is above where it rests."""
    rise = points[..., 2] - skeleton.world(skeleton.rest).translation[:, 2]
    return np.column_stack([rise[:, leg.foot].min(1) for leg in skeleton.legs])


def above_floor(skeleton: Skeleton, poses: Pose) -> Pose:
    """With any foot that is in the floor lifted out."""
    sunk = np.maximum(-clearance(skeleton, skeleton.world(poses).translation), 0)[..., None] * quaternions.Z
    return legs.reach(skeleton, poses, legs.ankle_poses(skeleton, poses).translation + sunk)


def _toes_down(skeleton: Skeleton, poses: Pose) -> Pose:
    """Nobody stands on their heels, but a stand captured from another performer may seem to."""
    at, turned = legs.ankle_poses(skeleton, poses)
    change = quaternions.multiply(
        turned, quaternions.inverse(legs.ankle_poses(skeleton, skeleton.rest).rotation)
    )
    ahead = quaternions.rotate(change, quaternions.X).mean(0)
    lowered = quaternions.between(ahead, np.minimum(ahead, [np.inf, np.inf, TOES_UP]))
    return legs.reach(skeleton, poses, at, quaternions.multiply(lowered, turned))


def resampled(poses: Pose, stretch: Stretch, count: int) -> Pose:
    """`count` + 1 poses from the stretch's start to its end. Past the last frame, motion carries on."""
    frames = np.linspace(*stretch, count + 1)
    last = len(poses.rotation) - 1
    before = np.clip(frames.astype(int), 0, max(last - 1, 0))
    return poses.take(before).mix(poses.take(np.minimum(before + 1, last)), frames - before)


def moved(skeleton: Skeleton, poses: Pose, angle: NDArray | float, shift: NDArray | float) -> Pose:
    """The whole figure shifted, then turned about Z. There may be a shift and an angle for each pose."""
    roots = skeleton.roots
    turn = quaternions.about(quaternions.Z, angle)[..., None, :]
    translation, rotation = poses.translation.copy(), poses.rotation.copy()
    translation[:, roots] = quaternions.rotate(
        turn, translation[:, roots] + np.atleast_1d(shift)[..., None, :]
    )
    rotation[:, roots] = quaternions.multiply(turn, rotation[:, roots])
    return Pose(translation, rotation)


def _in_place(skeleton: Skeleton, poses: Pose) -> tuple[Pose, NDArray]:
    """The poses without their steady travel along an arc, and that travel as the hips see it."""
    points = skeleton.world(poses).translation
    path = anatomy.hips(points, skeleton.legs) @ [1, 1j, 0]
    angle = np.unwrap(anatomy.facing(points, skeleton.legs))
    heading = np.linspace(angle[0], angle[-1], len(angle))
    heading += (angle - heading).mean()
    steps = np.exp(1j * (heading[1:] + heading[:-1]) / 2) / (len(angle) - 1)
    travel = (path[-1] - path[0]) / steps.sum()
    arc = np.concatenate([[0], np.cumsum(steps)]) * travel
    arc += (path - arc).mean()
    shift = -np.column_stack([arc.real, arc.imag, np.zeros(len(arc))])
    return moved(skeleton, poses, -heading, shift), np.array([travel.real, travel.imag])


def closed(poses: Pose) -> Pose:
    """Spread the difference between the last pose and the first over the whole loop, and drop the last."""
    share = np.linspace(-0.5, 0.5, len(poses.rotation))[:, None, None]
    gap = quaternions.multiply(poses.rotation[0], quaternions.inverse(poses.rotation[-1]))
    turns = share * Rotation.from_quat(gap).as_rotvec()
    mend = quaternions.about(quaternions.unit(turns), np.linalg.norm(turns, axis=-1))
    translation = poses.translation + share * (poses.translation[0] - poses.translation[-1])
    return Pose(translation, quaternions.multiply(mend, poses.rotation)).take(slice(-1))


def _feet(skeleton: Skeleton, clip: Clip) -> list[tuple[NDArray, NDArray]]:
    """For each foot, its joints' heights above their lowest, K × n, and their level velocities, K × n × 2."""
    points = skeleton.world(clip.poses).translation
    velocity = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) * len(points) / clip.cycle / 2
    # An ankle's level is where it rests, which a brief dip must not set.
    height = points[..., 2] - np.percentile(points[..., 2], 10, axis=0)
    return [(height[:, leg.foot], velocity[:, leg.foot, :2]) for leg in skeleton.legs]


def _push(skeleton: Skeleton, clip: Clip) -> NDArray:
    """The velocity that the feet, while they are low, would give the body."""
    samples = []
    for height, velocity in _feet(skeleton, clip):
        low = height.max(1) <= np.percentile(height.max(1), 20)
        samples.append(velocity[low].mean(1))
    return -np.median(np.vstack(samples), axis=0)


def _contacts(skeleton: Skeleton, clip: Clip) -> NDArray:
    """K × 2: each foot's one spell on the ground."""
    leg = legs.mean_length(skeleton)
    feet = _feet(skeleton, clip)
    lower = np.argmin([height.min(1) for height, _ in feet], axis=0)
    spells = []
    for side, (height, velocity) in enumerate(feet):
        skid = np.linalg.norm(velocity + np.array([clip.speed, 0]), axis=-1) / clip.speed
        doubt = np.maximum(height / (PLANTED_HEIGHT * leg), skid / PLANTED_SKID).min(1)
        # Hand-keyed feet skid and float, but a walker's lower foot carries it while it goes backwards.
        carrying = is_walk(skeleton, clip.speed) & (lower == side) & (velocity[..., 0].min(1) < 0)
        spells.append(_best_spell(np.maximum(1 - doubt, np.where(carrying, 0.1, -1))))
    return np.column_stack(spells)


def is_walk(skeleton: Skeleton, speed: float) -> bool:
    return speed**2 < WALKING_FROUDE * GRAVITY * legs.mean_length(skeleton)


def _overlapping(contacts: NDArray) -> NDArray:
    """A walk's contacts, lengthened until one foot has landed before the other leaves."""

    def longer() -> NDArray:
        return contacts | np.roll(contacts, 1, axis=0) | np.roll(contacts, -1, axis=0)

    while (airborne := ~contacts.any(1, keepdims=True)).any():
        contacts = np.where(airborne, longer(), contacts)
    while contacts.mean() < WALKING_STANCE:
        contacts = longer()
    return contacts


def _stance_speed(skeleton: Skeleton, clip: Clip, contacts: NDArray) -> float:
    """The speed at which the feet, skidding a little each way, end each stance where they began it."""
    backward = []
    for (_, velocity), planted in zip(_feet(skeleton, clip), contacts.T, strict=True):
        along = -velocity[planted, :, 0]
        backward.append(along[np.arange(len(along)), np.abs(along - clip.speed).argmin(1)])
    return max(float(np.concatenate(backward).mean()), clip.speed / 2)


def _best_spell(score: NDArray) -> NDArray:
    """The run of a loop's poses with the greatest total score, which bridges a noisy frame or two."""
    count = len(score)
    total = np.concatenate([[0], np.cumsum(np.tile(score, 2))])
    start, length = np.arange(count)[:, None], np.arange(1, count)
    first, extra = np.unravel_index(np.argmax(total[start + length] - total[start]), (count, count - 1))
    return (np.arange(count) - first) % count <= extra
