"""Lay actions over poses. Poses may have any axes before J, and the layers then have the same."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.action import Action
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.cues import NO_ACTION, Acting
from crowdforge.motion.joining import joined

# A leg may be stretched to this share of its length before the hips sink for it.
STRETCH = 0.999
# A sitter's hip joints are this many legs above the seat. They are at least this many lower than a stander's.
SEAT_TO_HIPS, SITTING_DROP = 0.115, 0.2
# The hips are brought to the seat between these shares of their way down.
SETTLING = (0.1, 0.97)
# The lap, as shares of hip and knee; and how many legs from it a wrist lies in it, or is free.
LAP, IN_LAP = np.array([0.4, 0.6]), (0.25, 0.4)

# From frames, agents and the place of the hips in character space, to the height of the seat there, or NaN.
SeatFinder = Callable[[NDArray, NDArray, NDArray], NDArray]


def with_body(
    skeleton: Skeleton, actions: Sequence[Action], pose: Pose, layer: Acting, fps: float | None
) -> Pose:
    """With `fps`, the first axis is frames, and one action joins the next."""
    if not (rows := layer.action != NO_ACTION).any():
        return pose
    acted = _played(skeleton, actions, pose, layer)
    if fps:
        acted = joined(acted, _switches(actions, layer), fps)
    return _replaced(pose, rows, pose.take(rows).mix(acted.take(rows), layer.weight[rows]))


def with_upper(
    skeleton: Skeleton, actions: Sequence[Action], pose: Pose, layer: Acting, fps: float | None
) -> Pose:
    """Likewise, while the feet stay where they are."""
    if not (rows := layer.action != NO_ACTION).any():
        return pose
    acted, under = _played(skeleton, actions, pose, layer), pose.take(rows)
    if fps:
        acted = joined(acted, _switches(actions, layer), fps, under=pose)
    mixed = under.mix(acted.take(rows), layer.weight[rows])
    if skeleton.legs:
        ankles = legs.ankle_poses(skeleton, under)
        before, after = (
            np.minimum(legs.headroom(skeleton, each, ankles.translation, stretch=STRETCH), 0)
            for each in (under, mixed)
        )
        mixed = legs.reach(skeleton, legs.raised(skeleton, mixed, np.minimum(after - before, 0)), *ankles)
    return _replaced(pose, rows, mixed)


def seated(
    skeleton: Skeleton, actions: Sequence[Action], pose: Pose, layer: Acting, find_seat: SeatFinder
) -> Pose:
    """F × n poses, with the hips of those who sit on whatever seat is under them. Feet keep to the floor."""
    sits = np.array([action.plays != "hold" for action in actions] + [False])[layer.action]
    if not (skeleton.legs and sits.any()):
        return pose
    frame, agent = np.nonzero(sits.T)[::-1]
    own, hip_joints, leg = (
        pose.take((frame, agent)),
        [each.hip for each in skeleton.legs],
        legs.mean_length(skeleton),
    )
    hips = skeleton.located(own, hip_joints).translation.mean(axis=1)
    standing = skeleton.located(skeleton.rest, hip_joints).translation[:, 2].mean()
    # A spell is a run of frames of one agent, and it sits where its hips are lowest.
    spell = np.cumsum((np.diff(agent, prepend=-1) != 0) | (np.diff(frame, prepend=-2) != 1)) - 1
    order = np.lexsort((hips[:, 2], spell))
    lowest = order[np.diff(spell[order], prepend=-1) != 0]
    drop = standing - hips[lowest, 2]
    seat = np.where(drop > SITTING_DROP * leg, find_seat(frame[lowest], agent[lowest], hips[lowest]), np.nan)
    if not (on_one := np.isfinite(seat)[spell]).any():
        return pose
    share = np.interp((standing - hips[:, 2]) / np.maximum(drop[spell], 1e-6), SETTLING, (0, 1))
    rise = ((seat + SEAT_TO_HIPS * leg - hips[lowest, 2])[spell] * share)[on_one]
    own = own.take(on_one)
    lifted = legs.reach(skeleton, legs.raised(skeleton, own, rise), *legs.ankle_poses(skeleton, own))
    return _replaced(pose, (frame[on_one], agent[on_one]), _with_hands_in_lap(skeleton, own, lifted))


def _with_hands_in_lap(skeleton: Skeleton, before: Pose, after: Pose) -> Pose:
    """A hand that lay on a thigh goes with it."""
    if not skeleton.arms:
        return after
    arms, thighs = np.array(skeleton.arms), [leg[:2] for leg in skeleton.legs]
    was, lap = (
        np.moveaxis(skeleton.located(each, thighs).translation, -2, -1) @ LAP for each in (before, after)
    )
    old, new = (skeleton.located(each, arms[:, 2]).translation for each in (before, after))
    lies = np.interp(quaternions.length(old - was) / legs.mean_length(skeleton), IN_LAP, (1, 0))[..., None]
    return legs.reach_with(skeleton, after, arms, new + lies * (old + lap - was - new), None, -quaternions.X)


def _played(skeleton: Skeleton, actions: Sequence[Action], pose: Pose, layer: Acting) -> Pose:
    """At full weight."""
    played = Pose(pose.translation.copy(), pose.rotation.copy())
    for number in np.unique(layer.action[layer.action != NO_ACTION]):
        rows, action = layer.action == number, actions[number]
        own = action.sample(layer.progress[rows])
        if action.joints is not None:
            own = _over(skeleton, action, own, pose.take(rows))
        played.translation[rows], played.rotation[rows] = own
    return played


def _over(skeleton: Skeleton, action: Action, own: Pose, under: Pose) -> Pose:
    """The hips add the action's movement to their own, and so keep a gait's bob and sway."""
    assert action.joints is not None
    translation, rotation = (np.where(action.joints[:, None], *pair) for pair in zip(own, under, strict=True))
    roots, start = skeleton.roots, action.poses.take(0)
    turn = quaternions.multiply(own.rotation[:, roots], quaternions.inverse(skeleton.rest.rotation[roots]))
    translation[:, roots] = (under.translation + own.translation - start.translation)[:, roots]
    rotation[:, roots] = quaternions.multiply(turn, under.rotation[:, roots])
    return Pose(translation, rotation)


def _switches(actions: Sequence[Action], layer: Acting) -> NDArray:
    """Where one action follows straight on another, or on itself."""
    loops = np.array([action.plays == "loop" for action in actions] + [True])[layer.action[1:]]
    both = (layer.action[1:] != NO_ACTION) & (layer.action[:-1] != NO_ACTION)
    afresh = (np.diff(layer.action, axis=0) != 0) | ((np.diff(layer.progress, axis=0) < 0) & ~loops)
    return np.pad(both & afresh, [(1, 0), (0, 0)])


def _replaced(pose: Pose, rows: NDArray | tuple[NDArray, ...], others: Pose) -> Pose:
    pose = Pose(pose.translation.copy(), pose.rotation.copy())
    pose.translation[rows], pose.rotation[rows] = others
    return pose
