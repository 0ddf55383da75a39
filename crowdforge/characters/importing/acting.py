"""From a take to an action: over the origin, facing +X and on the floor."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.action import Action, Playing
from crowdforge.characters.character import Character
from crowdforge.characters.importing import anatomy, cycles, looping
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

USUAL_PLAYING: dict[str, Playing] = {
    "fall": "hold",
    "dead": "hold",
    "talk": "loop",
    "wave": "loop",
    "sit": "loop",
    "listen": "loop",
    "fold": "loop",
    "guard": "loop",
    "ready": "loop",
}
# The crowd needs a set of poses for each moment of an action.
LONGEST_S = 30.0
# A shorter take is a single pose, which can be held but not played once.
SHORTEST_S = 0.2
POSES_PER_S = 48
T_POSE_FRAMES = 2
# Over feet that keep to the gait, the hips stray at most this share of a leg's length.
LEASH = 0.2
SETTLE_S = 0.4
FOLLOW_THROUGH_S = 0.2  # a blow lands within this of its fastest moment
SINK = 0.05  # legs, that a body flattens where it lies


def make_action(
    name: str,
    character: Character,
    poses: Pose,
    fps: float,
    *,
    plays: Playing,
    whole: bool,
    lead: float | None,
    keyed: bool,
    foreign: bool,
    returns: bool,
) -> Action:
    """`keyed` is for an animator's take, which faces along one of its file's axes whatever the hips do.

    A `foreign` one was made for another body. One that `returns` is brought back over the agent by its end.
    """
    skeleton = character.skeleton
    count = len(poses.rotation)
    kept = range(count)[cycles.unbroken(skeleton.world(poses).translation, skeleton.legs)]
    first, last = (kept[0], kept[-1]) if len(kept) >= count - T_POSE_FRAMES else (0, count - 1)
    if (duration := (last - first) / fps) > LONGEST_S:
        raise CrowdforgeError(
            f"it lasts {duration:.0f} s, and an action at most {LONGEST_S:g}. Give `frames`."
        )
    if plays == "once" and duration < SHORTEST_S:
        raise CrowdforgeError(f"it lasts only {duration:.2f} s. Give a longer take, or `plays: hold`.")
    duration = duration if duration >= SHORTEST_S else 1.0
    poses = looping.resampled(poses, cycles.Stretch(first, last), round(duration * POSES_PER_S))

    points = skeleton.world(poses).translation
    standing = -1 if name == "get_up" else 0  # the pose that is over the agent
    facing = anatomy.facing(points[standing], skeleton.legs)
    way = anatomy.hips(points, skeleton.legs) * [1, 1, 0]
    travel = way - way[standing]
    if (returns and not standing) or plays == "loop":
        travel -= np.linspace(0, 1, len(way))[:, None] * travel[-1]
    if not whole:
        leash = LEASH * legs.mean_length(skeleton)
        travel *= leash / np.maximum(np.linalg.norm(travel, axis=1, keepdims=True), leash)
    angle = np.round(facing / (np.pi / 2)) * np.pi / 2 if keyed else facing
    poses = looping.moved(skeleton, poses, -angle, travel - way)
    # An animator lets a lying body sink into the floor on purpose.
    if foreign or not (keyed and name == "dead"):
        poses = legs.raised(skeleton, poses, -_heights(character, poses.take(standing)).min())
    if foreign and whole:  # a stouter body lies higher than the performer did
        # Not on the tip of a cloak.
        lowest = np.percentile(_heights(character, poses), 2, axis=-1)
        poses = legs.raised(skeleton, poses, np.maximum(-lowest - SINK * legs.mean_length(skeleton), 0))
    if plays == "loop":
        poses = looping.closed(poses).take(np.arange(len(way)) % (len(way) - 1))

    if lead is None:
        lead = duration * _meeting(name, skeleton.world(poses).translation)
    in_legs = [joint for leg in skeleton.legs for joint in anatomy.below(skeleton.parents, leg.hip)]
    upper = None if whole else ~np.isin(np.arange(len(skeleton.names)), in_legs)
    return Action(name, poses, duration, plays, upper, min(lead, duration))


def _meeting(name: str, points: NDArray) -> float:
    """The share of an action that is over when it meets its foe.

    A block does so at its fastest. A swing is fastest out at the side, and lands when it is furthest forward.
    """
    if name not in ("attack", "strike", "block"):
        return 0.0
    speeds = np.linalg.norm(np.diff(points, axis=0), axis=-1)
    fastest, joint = np.unravel_index(speeds.argmax(), speeds.shape)
    after = points[fastest + 1 :, joint, 0][: 1 if name == "block" else round(FOLLOW_THROUGH_S * POSES_PER_S)]
    return float(fastest + 1 + after.argmax()) / (len(points) - 1)


def _heights(character: Character, poses: Pose) -> NDArray:
    """… × V, of the skin, but for the hands: what they hold may reach through the floor."""
    skeleton, mesh = character.skeleton, character.merged()
    hands = [joint for arm in skeleton.arms for joint in anatomy.below(skeleton.parents, arm.wrist)]
    body = (mesh.weights * np.isin(mesh.joints, hands)).sum(1) < 0.5
    mesh = replace(mesh, vertices=mesh.vertices[body], joints=mesh.joints[body], weights=mesh.weights[body])
    return character.skin(mesh, poses)[..., 2]


def changes_height(skeleton: Skeleton, poses: Pose) -> bool:
    """Whether the hips end far above or below where they began, which the upper body cannot do alone."""
    ends = anatomy.hips(skeleton.world(poses.take(np.array([0, -1]))).translation, skeleton.legs)
    return bool(np.ptp(ends[:, 2]) > LEASH * legs.mean_length(skeleton))


def settling(character: Character, fall: Action, dead: Action) -> Action:
    """The fall, carried on into the pose of `dead` where it has landed."""
    skeleton, count = character.skeleton, round(SETTLE_S / fall.duration * (len(fall.poses.rotation) - 1)) + 1
    start, end = fall.poses.take(np.full(count, -1)), dead.poses.take(np.full(count, -1))
    here, there = (anatomy.hips(skeleton.world(each).translation, skeleton.legs) for each in (start, end))
    more = start.mix(
        looping.moved(skeleton, end, 0.0, (here - there) * [1, 1, 0]), np.arange(1, count + 1) / count
    )
    poses = Pose(*map(np.concatenate, zip(fall.poses, more, strict=True)))
    step = fall.duration / (len(fall.poses.rotation) - 1)
    return replace(fall, poses=poses, duration=fall.duration + count * step)
