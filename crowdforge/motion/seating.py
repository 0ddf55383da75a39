"""Bring a sitter's hips to its seat. Lengths are in character space, at the character's own size."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.action import Action
from crowdforge.characters.quaternions import Z
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.cues import Acting, Cues

# A sitter's hip joints are this many legs above the seat. They are at least this many lower than a stander's.
SEAT_TO_HIPS, SITTING_DROP = 0.115, 0.2
# The hips are brought to the seat between these shares of their way down. Feet leave the floor in the second.
SETTLING, LIFTING = (0.1, 0.95), (0.55, 1)
# The hips can go this many legs up, or along, before the feet must come with them.
SLACK_UP, SLACK_ALONG = 0.07, 0.12
# The lap, as shares of hip and knee; and how many legs from it a wrist lies in it, or is free.
LAP, IN_LAP = np.array([0.4, 0.6]), (0.25, 0.4)


class Seating:
    """Where each of A actions has its hips when it sits. Each list has a last row, for no action."""

    def __init__(self, skeleton: Skeleton, actions: Sequence[Action]) -> None:
        self._skeleton, self.leg = skeleton, legs.mean_length(skeleton) if skeleton.legs else 1.0
        self.sits, self.hips = np.zeros(len(actions) + 1, bool), np.zeros((len(actions) + 1, 3))
        self.is_form = np.array([*(action.is_seated_form for action in actions), False])
        joints, curves = [leg.hip for leg in skeleton.legs], [np.array([[-2.0], [0]])]
        standing = skeleton.world(skeleton.rest).translation[joints, 2].sum() / 2
        for number, action in enumerate(actions):
            share = np.zeros(2)
            if joints and action.joints is None and action.plays != "hold":
                hips = skeleton.located(action.poses, joints).translation.mean(axis=1)
                low = standing - hips[:, 2] > SITTING_DROP * self.leg
                if low.any():
                    # A way in or out sits where it meets its loop, although it may dip lower.
                    ends = [row for row in (0, -1) if low[row]] or [hips[:, 2].argmin()]
                    self.sits[number], self.hips[number] = True, hips[ends[0]]
                    share = np.interp(
                        (standing - hips[:, 2]) / (standing - hips[ends[0], 2]), SETTLING, (0, 1)
                    )
            curves.append(np.array([2 * number + np.linspace(0, 1, len(share)), share]))
        self._curve = np.hstack(curves)

    def share(self, cues: Cues) -> NDArray:
        """How far each has gone down onto its seat, from 0 to 1."""
        over = cues.upper_weight * self.is_form[cues.upper_action]
        return self._share(cues.body) * cues.body_weight * (1 - over) + self._share(cues.upper) * over

    def fitted(self, pose: Pose, layer: Acting, cues: Cues) -> Pose:
        """One layer's poses at full weight, which are changed in place, moved onto `cues.seat`."""
        if not (rows := self.sits[layer.action] & self.sits[cues.body_action]).any():
            return pose
        shift = cues.seat[rows] + self.hips[cues.body_action[rows]] - self.hips[layer.action[rows]]
        rows[rows] = moves = abs(shift).max(axis=1) > 1e-3
        if rows.any():
            share = self._share(Acting(*(part[rows] for part in layer)))
            pose.translation[rows], pose.rotation[rows] = self._moved(
                pose.take(rows), shift[moves], share[:, None]
            )
        return pose

    def _share(self, layer: Acting) -> NDArray:
        return np.interp(2 * layer.action + layer.progress, self._curve[0], self._curve[1])

    def _moved(self, pose: Pose, shift: NDArray, share: NDArray) -> Pose:
        """Feet keep to the floor, or dangle from a seat that is too high for that."""
        skeleton, move, (at, turned) = self._skeleton, shift * share, legs.ankle_poses(self._skeleton, pose)
        lift = np.maximum(shift[:, 2:] - SLACK_UP * self.leg, 0) * np.interp(share, LIFTING, (0, 1))
        slack = np.maximum(SLACK_ALONG * self.leg - lift, 0)
        feet = (move - move.clip(-slack, slack)) * [1, 1, 0] + lift * Z
        moved = Pose(pose.translation + skeleton.roots[:, None] * move[:, None], pose.rotation)
        return _with_hands_in_lap(skeleton, pose, legs.reach(skeleton, moved, at + feet[:, None], turned))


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
