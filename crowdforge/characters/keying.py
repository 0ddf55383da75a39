"""Built-in animation from a few keys. Angles are in degrees, about the character's axes.

Roll is about +X, pitch about +Y and yaw about +Z. A positive pitch tips the trunk forward, and swings a
hanging limb back.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters import legs
from crowdforge.characters.action import Action, Playing
from crowdforge.characters.character import Character
from crowdforge.characters.quaternions import X, Y, Z, about, multiply
from crowdforge.characters.skeleton import Pose, Skeleton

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

    rows = [[key if np.ndim(key) else (0, key, 0) for key in keys] for keys in turns.values()]
    curves = eased(np.array(times), np.array([*rows, *(moves or {}).values()], float), at)
    roll, pitch, yaw = np.moveaxis(curves[: len(turns)], -1, 0)
    rotations = dict(zip(turns, turn(roll=roll, pitch=pitch, yaw=yaw), strict=True))
    shifts = dict(zip(moves or {}, curves[len(turns) :], strict=True))
    joints = None if whole else np.isin(skeleton.names, [*rotations, *shifts])
    return Action(name, posed(skeleton, len(at), rotations, shifts), times[-1], plays, joints, lead)


def eased(times: NDArray, keys: NDArray, at: NDArray) -> NDArray:
    """Curves through C × K × 3 keys, flat at their ends and peaks as an animator's auto tangents are."""
    spans = np.diff(times)[:, None]
    slopes = np.pad(np.diff(keys, axis=1) / spans, [(0, 0), (1, 1), (0, 0)])
    agreeing = np.maximum(slopes[:, :-1] * slopes[:, 1:], 0)
    tangents = 2 * agreeing / np.where(agreeing > 0, slopes[:, :-1] + slopes[:, 1:], 1)
    key = np.clip(np.searchsorted(times, at) - 1, 0, len(spans) - 1)
    share = (at - times[key])[:, None] / spans[key]
    level = keys[:, key] + share**2 * (3 - 2 * share) * (keys[:, key + 1] - keys[:, key])
    return level + spans[key] * share * (1 - share) * (
        (1 - share) * tangents[:, key] - share * tangents[:, key + 1]
    )


def resting(character: Character, fall: Action, *, sink: float) -> Action:
    """Each pose raised or lowered until the skin touches the floor. By the last it is `sink` metres in."""
    lowest = character.skin(character.merged(), fall.poses)[..., 2].min(axis=1)
    rise = -lowest - np.linspace(0, sink, len(lowest))
    return replace(fall, poses=legs.raised(character.skeleton, fall.poses, rise))


def lying(fall: Action) -> Action:
    """The action `dead`: where a fall ends."""
    return Action("dead", fall.poses.take(np.array([-1, -1])), 1.0, "hold", fall.joints)
