"""Built-in animation from a few keys. Angles are in degrees, about the character's axes.

Roll is about +X, pitch about +Y and yaw about +Z. A positive pitch tips the trunk forward, and swings a
hanging limb back.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import PchipInterpolator

from crowdforge.motion import legs
from crowdforge.motion.action import Action, Playing
from crowdforge.motion.character import Character
from crowdforge.motion.quaternions import X, Y, Z, about, multiply
from crowdforge.motion.skeleton import Pose, Skeleton

POSES_PER_S = 48

# For each joint, a value at each key: three numbers, or for a turn a bare pitch.
Keys = Mapping[str, Any]


def turn(*, roll: ArrayLike = 0, pitch: ArrayLike = 0, yaw: ArrayLike = 0) -> NDArray:
    return multiply(
        about(Z, np.radians(yaw)), multiply(about(Y, np.radians(pitch)), about(X, np.radians(roll)))
    )


def posed(
    skeleton: Skeleton, count: int, turns: Mapping[str, NDArray], moves: Mapping[str, ArrayLike]
) -> Pose:
    """`count` poses at rest, but for these joints' rotations, and shifts in metres."""
    pose = Pose(*(np.repeat(part[None], count, axis=0) for part in skeleton.rest))
    for name, rotation in turns.items():
        pose.rotation[:, skeleton.names.index(name)] = rotation
    for name, shift in moves.items():
        pose.translation[:, skeleton.names.index(name)] += shift
    return pose


def keyed(
    skeleton: Skeleton,
    name: str,
    times: Sequence[float],
    turns: Keys,
    moves: Keys | None = None,
    *,
    plays: Playing = "once",
    lead: float = 0.0,
    whole: bool = False,
) -> Action:
    """An action through these keys, with no overshoot. Unless `whole`, it takes only the keyed joints."""
    at = np.linspace(0, times[-1], round(times[-1] * POSES_PER_S) + 1)

    def curve(values: Sequence[Any]) -> NDArray:
        rows = [value if np.ndim(value) else (0, value, 0) for value in values]
        return PchipInterpolator(times, np.array(rows, float))(at)

    angles = {joint: curve(values).T for joint, values in turns.items()}
    rotations = {joint: turn(roll=roll, pitch=pitch, yaw=yaw) for joint, (roll, pitch, yaw) in angles.items()}
    shifts = {joint: curve(values) for joint, values in (moves or {}).items()}
    joints = None if whole else np.isin(skeleton.names, [*rotations, *shifts])
    return Action(name, posed(skeleton, len(at), rotations, shifts), times[-1], plays, joints, lead)


def resting(character: Character, poses: Pose, *, sink: float = 0.0) -> Pose:
    """The poses raised or lowered until the skin touches the floor. By the last it is `sink` metres in."""
    lowest = character.skin(character.merged(), poses)[..., 2].min(axis=1)
    return legs.raised(character.skeleton, poses, -lowest - np.linspace(0, sink, len(lowest)))


def lying(fall: Action) -> Action:
    """The action `dead`: where a fall ends."""
    return Action("dead", fall.poses.take(np.array([-1, -1])), 1.0, "hold", fall.joints)
