"""Choosing the stretch of a take that loops best: one gait cycle, or a spell of standing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from crowdforge.characters import quaternions
from crowdforge.characters.importing import anatomy
from crowdforge.characters.skeleton import Leg

# Lengths are in legs, so that they suit a child, a giant and a cartoon alike.
CYCLE_S = (0.25, 4.0)
STANDING_S = (2.0, 6.0)
SHORTEST_STEP = 0.12  # each foot must get this far ahead of the other
LOOSEST_LOOP = 0.6  # the ends of a cycle may differ by this share of the movement within it
STILL_FEET = 0.15  # how far the feet may wander while standing
SAME_POSE = 0.002
LOOKAHEAD_S = 0.05  # weighs velocities against positions


class Stretch(NamedTuple):
    """Frames `start` to `end`, where `end` repeats `start`. It may be one past the take's last frame."""

    start: int
    end: float


def unbroken(points: NDArray, legs: Sequence[Leg]) -> slice:
    """The longest run of frames with no jump in it, which leaves out a T-pose at either end."""
    shape = points - anatomy.hips(points, legs)[:, None]
    # A cartoon's legs may be far shorter than the rest of it.
    shape /= max(anatomy.leg_length(points, legs), 1.5 * np.linalg.norm(shape, axis=-1).mean())
    steps = np.linalg.norm(np.diff(shape, axis=0), axis=-1).mean(-1)
    if len(steps) < 3:
        return slice(None)
    jumps = (steps > 0.08) & (steps > 4 * np.percentile(steps, 90, method="lower"))
    edges = np.concatenate([[0], np.flatnonzero(jumps) + 1, [len(points)]])
    longest = np.argmax(np.diff(edges))
    return slice(edges[longest], edges[longest + 1])


def find_cycle(points: NDArray, legs: Sequence[Leg], fps: float) -> Stretch | None:
    """The two steps whose ends match best, on the straightest part of the way."""
    shape, features, angle = _describe(points, legs, fps)
    lead = shape[:, legs[0].ankle, 0] - shape[:, legs[1].ankle, 0]  # how far the left foot is ahead
    swept = np.concatenate([[0], np.cumsum(np.abs(np.diff(lead)))])
    in_legs = [joint for leg in legs for joint in (leg.knee, *leg.foot)]
    whole_body = _summed(features)
    stepping = _summed(features.reshape(len(features), 2, -1, 3)[:, :, in_legs].reshape(len(features), -1))
    best, found = np.inf, None
    for lag in range(max(4, round(CYCLE_S[0] * fps)), min(len(lead), round(CYCLE_S[1] * fps) + 1)):
        ahead, behind = (sign * _running_max(sign * lead, lag) for sign in (1, -1))
        # One cycle sweeps its range there and back, once.
        sweeps = (swept[lag:] - swept[:-lag]) / np.maximum(ahead - behind, 1e-9)
        step = np.minimum(ahead, -behind)
        whole = (step > np.maximum(SHORTEST_STEP, 0.3 * (ahead - behind))) & (sweeps > 1.8) & (sweeps < 2.8)
        start = np.flatnonzero(whole)
        if not len(start):
            continue
        end = start + lag
        gap = _gaps(whole_body, start, lag)
        # An animator's loop repeats a pose exactly, though its velocities may have a kink there.
        gap[np.abs(shape[end] - shape[start]).max((1, 2)) < SAME_POSE] = 0
        # The trunk may straighten up meanwhile, which closing the loop will hide. The legs must match.
        loose = np.minimum(gap, _gaps(stepping, start, lag))
        cost = np.where(loose < LOOSEST_LOOP, gap + np.abs(angle[end] - angle[start]), np.inf)
        if cost.min() < best:
            best, found = cost.min(), Stretch(int(start[cost.argmin()]), int(end[cost.argmin()]))
    return found and _between_frames(found, shape)


def find_standing(points: NDArray, legs: Sequence[Leg], fps: float) -> Stretch | None:
    """The spell with both feet still whose ends match best, for its length."""
    _, features, _ = _describe(points, legs, fps)
    feet = _extended(points[:, [leg.ankle for leg in legs], :2]) / anatomy.leg_length(points, legs)
    feet = feet.reshape(len(feet), -1)
    last = len(points) - 1
    if last < 2:
        return Stretch(0, 1)
    if np.ptp(feet, axis=0).max() < STILL_FEET:
        # An animator's loop is kept whole, however long.
        usual = np.linalg.norm(np.diff(features, axis=0), axis=-1).max()
        gaps = np.linalg.norm(features[last:] - features[0], axis=-1)
        if gaps.min() <= usual or last < STANDING_S[0] * fps:
            return Stretch(0, last + int(gaps.argmin()))
    shortest, longest = (round(seconds * fps) for seconds in STANDING_S)
    # A start or a stop may stand for only a moment.
    for lags in (range(shortest, longest, 1 + int(fps / 15)), *([max(1, shortest // n)] for n in (2, 4))):
        best, found = np.inf, None
        for lag in (lag for lag in lags if lag <= last):
            wander = (_running_max(feet, lag) + _running_max(-feet, lag)).max(-1)
            gap = np.linalg.norm(features[lag:] - features[:-lag], axis=-1) / np.sqrt(points.shape[1])
            cost = np.where(wander < STILL_FEET, (gap + wander) / lag, np.inf)
            if cost.min() < best:
                best, found = cost.min(), Stretch(int(cost.argmin()), int(cost.argmin()) + lag)
        if found:
            return found
    return None


def _summed(features: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    return features, np.cumsum(features, axis=0), np.cumsum(np.vecdot(features, features))


def _gaps(summed: tuple[NDArray, NDArray, NDArray], start: NDArray, lag: int) -> NDArray:
    """How far apart the ends of each stretch are, as a share of the movement within it."""
    (features, sums, squares), end = summed, start + lag
    mean = (sums[end] - sums[start]) / lag
    movement = np.sqrt((squares[end] - squares[start]) / lag - np.vecdot(mean, mean))
    return np.linalg.norm(features[end] - features[start], axis=-1) / movement


def _between_frames(stretch: Stretch, shape: NDArray) -> Stretch:
    """A captured cycle is seldom a whole number of frames, and a runner's foot covers 20 cm in one."""
    start, end = stretch.start, int(stretch.end)
    if end + 1 >= len(shape):
        return stretch
    step = (shape[end + 1] - shape[end - 1]) / 2
    share = np.vdot(shape[start] - shape[end], step) / (np.vdot(step, step) + 1e-12)
    return Stretch(start, end + float(np.clip(share, -0.5, 0.5)))


def _describe(points: NDArray, legs: Sequence[Leg], fps: float) -> tuple[NDArray, NDArray, NDArray]:
    """For each frame and one more: joints as the hips see them, the same with velocities, and the facing."""
    points = _extended(points) / anatomy.leg_length(points, legs)
    angle = np.unwrap(anatomy.facing(points, legs))
    turn = quaternions.about(quaternions.Z, -angle)[:, None]
    shape = quaternions.rotate(turn, points - anatomy.hips(points, legs)[:, None])
    smooth = gaussian_filter1d(shape, 0.01 * fps, axis=0, mode="nearest") if fps > 60 else shape
    velocity = np.gradient(smooth, axis=0, edge_order=2 if len(shape) > 2 else 1) * fps
    return shape, np.hstack([shape, LOOKAHEAD_S * velocity]).reshape(len(shape), -1), angle


def _extended(values: NDArray) -> NDArray:
    """One frame more, for a loop that was saved without repeating its first frame."""
    return np.pad(values, [(0, 1)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")


def _running_max(values: NDArray, lag: int) -> NDArray:
    """The greatest value in frames i to i + lag, for every i that has them."""
    return maximum_filter1d(values, lag + 1, axis=0, origin=-((lag + 1) // 2))[:-lag]
