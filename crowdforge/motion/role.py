"""An actor as a crowd plays it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.action import IN_A_FIGHT, Action
from crowdforge.characters.character import Actor
from crowdforge.characters.holding import Carry, Grip, grips
from crowdforge.characters.mirroring import mirrored
from crowdforge.characters.quaternions import X, rotate
from crowdforge.characters.ragdoll import PELVIS, ragdoll_of
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.acting import with_body, with_upper
from crowdforge.motion.blend_space import BlendSpace
from crowdforge.motion.carrying import carried
from crowdforge.motion.cues import Acting, Cues
from crowdforge.motion.footholds import Sole
from crowdforge.motion.matching import MoveLibrary
from crowdforge.motion.pose_table import PoseTable
from crowdforge.motion.seating import Seating
from crowdforge.motion.sidestepping import sidestepped

# These are done with whichever hand is free, or else not at all.
CASUAL = ("talk", "listen", "reach", "tap")

# Slow to make, and the same whatever is carried.
_blend_space = lru_cache(maxsize=64)(BlendSpace)


@lru_cache(maxsize=64)
def _library(actor: Actor) -> MoveLibrary:
    return MoveLibrary(_blend_space(actor), actor.moves + mirrored(actor.character.skeleton, actor.moves))


@lru_cache(maxsize=64)
def _likeliest_rise(actor: Actor, fall: Action, rises: tuple[Action, ...]) -> int:
    def front(pose: Pose) -> float:
        return float(rotate(ragdoll_of(actor).read(pose)[1][PELVIS], X)[2])

    return int(np.argmax([front(fall.poses.take(-1)) * front(each.poses.take(0)) for each in rises]))


@dataclass(frozen=True, eq=False)
class Role:
    """All who have one role share its table of poses."""

    name: str  # the character's
    actor: Actor
    variant: int = 0  # which of its choices of gaits
    carries: tuple[Carry | None, ...] = (None, None)  # in the left hand and the right

    @property
    def skeleton(self) -> Skeleton:
        return self.actor.character.skeleton

    @cached_property
    def blend_space(self) -> BlendSpace:
        return _blend_space(self.actor)

    @cached_property
    def moves(self) -> MoveLibrary | None:
        if lender := self.actor.moves_of:
            return _library(lender).played_on(self.skeleton)
        return _library(self.actor) if self.actor.moves else None

    @cached_property
    def table(self) -> PoseTable:
        return PoseTable(self.blend_space, self.actor.character.height, self.actor.actions)

    @cached_property
    def sole(self) -> Sole:
        return Sole.of(self.actor.character)

    @cached_property
    def grips(self) -> tuple[Grip, ...]:
        """Left and right, or none for an actor without arms."""
        return grips(self.actor)

    @property
    def hands(self) -> list[tuple[Grip, Carry | None]]:
        return list(zip(self.grips, self.carries, strict=False)) if any(self.carries) else []

    @cached_property
    def seating(self) -> Seating:
        return Seating(self.skeleton, self.actor.actions)

    @cached_property
    def takes(self) -> dict[str, list[int]]:
        """By name, the numbers of an action's alternatives."""
        takes: dict[str, list[int]] = {}
        for number, action in enumerate(self.actor.actions):
            takes.setdefault(action.name, []).append(number)
        return {name: takes[usual] for name, usual in IN_A_FIGHT.items() if usual in takes} | takes

    def rise_from(self, fall: int) -> int:
        """The `get_up` that starts most as this action ends."""
        actions, rises = self.actor.actions, self.takes["get_up"]
        if actions[fall].limp or len(rises) == 1:
            return rises[0]
        return rises[_likeliest_rise(self.actor, actions[fall], tuple(actions[each] for each in rises))]

    @property
    def main_actions(self) -> set[str]:
        """The names of those that are no other's way or form."""
        return {action.name for action in self.actor.actions if action.name == action.stem}

    @cached_property
    def is_phoning(self) -> NDArray:
        """For each action, and last for none."""
        return np.array([*(bool(self.grips) and each.stem == "phone" for each in self.actor.actions), False])

    @cached_property
    def phone_hands(self) -> list[int]:
        """For each alternative of `phone`, the hand that it holds higher."""
        wrists, actions = [arm.wrist for arm in self.skeleton.arms], self.actor.actions
        takes = (actions[number].poses for number in self.takes.get("phone", ()) if wrists)
        return [
            int(self.skeleton.located(each, wrists).translation[..., 2].mean(axis=0).argmax())
            for each in takes
        ]

    def named(self, cues: Cues) -> Acting:
        """The one action that an export names: a seated form that hides `sit`, or else `Cues.acting`."""
        hides = self.seating.is_form[cues.upper_action] & (cues.upper_weight == 1)
        return Acting(*(np.where(hides, *pair) for pair in zip(cues.upper, cues.acting, strict=True)))

    def carrying(self, pose: Pose, cues: Cues, slope: ArrayLike = 0.0) -> Pose:
        if not self.hands:
            return pose
        free = np.minimum(
            *(1 - self._hands_taken[own.action] * own.weight[..., None] for own in (cues.body, cues.upper))
        )
        return carried(self.skeleton, pose, self.hands, free, slope, self.seating.share(cues))

    def phoning(self, cues: Cues) -> NDArray:
        """The weight of the action `phone`."""
        return np.maximum(
            *(self.is_phoning[layer.action] * layer.weight for layer in (cues.body, cues.upper))
        )

    @cached_property
    def _hands_taken(self) -> NDArray:
        """By action, left and right. A fall takes both from carrying, and a gesture the one that it moves."""
        shoulders, actions = [arm.shoulder for arm in self.skeleton.arms], self.actor.actions
        taken = np.zeros((len(actions) + 1, 2), bool)
        for numbers in self.takes.values():
            first = actions[numbers[0]]
            # A seated form takes the hands that its standing one does.
            like = self.takes.get(first.stem, numbers) if first.is_seated_form else numbers
            for number, own in zip(numbers, cycle(actions[each] for each in like), strict=False):
                uses = own.plays == "hold" if own.joints is None else own.joints[shoulders]
                taken[number] = uses & (own.stem not in CASUAL)
        return taken

    def acted(self, pose: Pose, cues: Cues, fps: float | None) -> Pose:
        """With both layers of actions, and on a seat. With `fps`, the first axis is frames."""
        skeleton, actions, fit = self.skeleton, self.actor.actions, partial(self.seating.fitted, cues=cues)
        return with_upper(
            skeleton, actions, with_body(skeleton, actions, pose, cues.body, fps, fit), cues.upper, fps, fit
        )

    def table_poses(self, entries: NDArray) -> Pose:
        """As the pose stage has them for one who goes steadily over level ground, and looks at nothing."""
        return self.steady_poses(self.table.cues(entries))

    def steady_poses(self, cues: Cues) -> Pose:
        """Likewise, for cues with one axis."""
        pose = self.blend_space.pose(cues.level, cues.phase, cues.idle, cues.idle_phase)
        pose = self.acted(sidestepped(self.skeleton, pose, cues.phase, cues.side), cues, None)
        return self.carrying(pose, cues)
