"""Lay actions over poses. Poses may have any axes before J, and the layers then have the same."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from crowdforge.characters import legs, quaternions
from crowdforge.characters.action import FIGHTING, Action
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.cues import NO_ACTION, Acting
from crowdforge.motion.joining import joined

# A leg may be stretched to this share of its length before the hips sink for it.
STRETCH = 0.999
# A fighter has its left foot forward and its knees bent. These are in legs.
STANCE, CROUCH = np.array([[0.2, 0.04, 0], [-0.2, -0.08, 0]]), 0.08
STANCE_S = 0.35  # to take it up

# From a layer's poses at full weight, and the layer, to those poses on their seats.
Fit = Callable[[Pose, Acting], Pose]


def with_body(
    skeleton: Skeleton,
    actions: Sequence[Action],
    pose: Pose,
    layer: Acting,
    fps: float | None,
    fit: Fit | None = None,
) -> Pose:
    """With `fps`, the first axis is frames, and one action joins the next."""
    if not (rows := layer.action != NO_ACTION).any():
        return pose
    acted = _played(skeleton, actions, pose, layer, fit)
    if fps:
        acted = joined(acted, _switches(actions, layer, fps), fps)
    return _faded(acted, pose, rows, layer)


def with_upper(
    skeleton: Skeleton,
    actions: Sequence[Action],
    pose: Pose,
    layer: Acting,
    fps: float | None,
    fit: Fit | None = None,
) -> Pose:
    """Likewise, while the feet stay where they are. Only a seated form or a fighter's stance moves them."""
    if not (rows := layer.action != NO_ACTION).any():
        return pose
    acted = _played(skeleton, actions, pose, layer, fit)
    if fps:
        sudden = np.array([action.name == "reel" for action in actions] + [False])[layer.action]
        acted = joined(acted, _switches(actions, layer, fps), fps, under=pose, sudden=sudden)
    acted = _faded(acted, pose, rows, layer)
    rows = np.array([not action.is_seated_form for action in actions] + [False])[layer.action]
    if skeleton.legs and rows.any():
        under, mixed = pose.take(rows), acted.take(rows)
        ankles = legs.ankle_poses(skeleton, under)
        before = np.minimum(legs.headroom(skeleton, under, ankles.translation, stretch=STRETCH), 0)
        if (stance := _stance(actions, layer, fps)[rows] * legs.mean_length(skeleton)).any():
            ankles = ankles._replace(translation=ankles.translation + stance[:, None, None] * STANCE)
            mixed = legs.raised(skeleton, mixed, -CROUCH * stance)
        after = np.minimum(legs.headroom(skeleton, mixed, ankles.translation, stretch=STRETCH), 0)
        mixed = legs.raised(skeleton, mixed, np.minimum(after - before, 0))
        acted.translation[rows], acted.rotation[rows] = legs.reach(skeleton, mixed, *ankles)
    return acted


def _stance(actions: Sequence[Action], layer: Acting, fps: float | None) -> NDArray:
    """How far the legs are a fighter's."""
    weight = np.array([action.stem in FIGHTING for action in actions] + [False])[layer.action] * layer.weight
    if not (fps and weight.any()):
        return weight
    size = 2 * round(STANCE_S * fps / 2) + 1
    return np.minimum(weight, uniform_filter1d(minimum_filter1d(weight, size, axis=0), size, axis=0).round(9))


def _played(
    skeleton: Skeleton, actions: Sequence[Action], pose: Pose, layer: Acting, fit: Fit | None
) -> Pose:
    """At full weight."""
    played = Pose(pose.translation.copy(), pose.rotation.copy())
    for number in np.unique(layer.action[layer.action != NO_ACTION]):
        rows, action = layer.action == number, actions[number]
        if action.limp:
            continue
        own = action.sample(layer.progress[rows])
        if action.joints is not None:
            own = _over(skeleton, action, own, pose.take(rows))
        played.translation[rows], played.rotation[rows] = own
    return fit(played, layer) if fit else played


def _over(skeleton: Skeleton, action: Action, own: Pose, under: Pose) -> Pose:
    """The hips add the action's movement to their own, and so keep a gait's bob and sway."""
    assert action.joints is not None
    translation, rotation = (np.where(action.joints[:, None], *pair) for pair in zip(own, under, strict=True))
    roots, start = skeleton.roots, action.poses.take(0)
    turn = quaternions.multiply(own.rotation[:, roots], quaternions.inverse(skeleton.rest.rotation[roots]))
    translation[:, roots] = (under.translation + own.translation - start.translation)[:, roots]
    rotation[:, roots] = quaternions.multiply(turn, under.rotation[:, roots])
    return Pose(translation, rotation)


def _switches(actions: Sequence[Action], layer: Acting, fps: float) -> NDArray:
    """Where one action follows straight on another, or on itself, and does not begin as that ends."""
    loops = np.array([action.plays == "loop" for action in actions] + [True])[layer.action[1:]]
    both = (layer.action[1:] != NO_ACTION) & (layer.action[:-1] != NO_ACTION)
    switches = both & (
        (np.diff(layer.action, axis=0) != 0) | ((np.diff(layer.progress, axis=0) < 0) & ~loops)
    )
    for row, column in np.argwhere(switches):
        (old, new), (done, begun) = (part[row : row + 2, column] for part in layer[:2])
        if (1 - done) * actions[old].duration + begun * actions[new].duration < 1.5 / fps:
            switches[row, column] = not _meets(actions[old], actions[new])
    return np.pad(switches, [(1, 0), (0, 0)])


@lru_cache(maxsize=256)
def _meets(old: Action, new: Action) -> bool:
    end, start = old.poses.take(-1), new.poses.take(0)
    turned, moved = (
        1 - abs(quaternions.dot(end.rotation, start.rotation)),
        abs(end.translation - start.translation),
    )
    return old.stem == new.stem and old is not new and bool(turned.max() < 1e-5 and moved.max() < 2e-3)


def _faded(acted: Pose, under: Pose, rows: NDArray, layer: Acting) -> Pose:
    """`acted`, which is changed in place, at the layer's weight."""
    fading = rows & (layer.weight < 1)
    acted.translation[fading], acted.rotation[fading] = under.take(fading).mix(
        acted.take(fading), layer.weight[fading]
    )
    acted.translation[~rows], acted.rotation[~rows] = under.take(~rows)
    return acted
