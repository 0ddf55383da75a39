"""An actor as a crowd plays it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Actor
from crowdforge.characters.holding import Carry, Grip, grips
from crowdforge.characters.mirroring import mirrored
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.acting import with_body, with_upper
from crowdforge.motion.blend_space import BlendSpace
from crowdforge.motion.carrying import carried
from crowdforge.motion.cues import Acting
from crowdforge.motion.footholds import Sole
from crowdforge.motion.matching import MoveLibrary
from crowdforge.motion.pose_table import PoseTable

# Slow to make, and the same whatever is carried.
_blend_space = lru_cache(maxsize=64)(BlendSpace)


@lru_cache(maxsize=64)
def _library(actor: Actor) -> MoveLibrary:
    return MoveLibrary(_blend_space(actor), actor.moves + mirrored(actor.character.skeleton, actor.moves))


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

    def free_hands(self, body: Acting, upper: Acting) -> NDArray:
        """… × 2: how far each hand is left to carry. A fall takes both, and a gesture the one it moves."""
        if not self.hands:
            return np.zeros((*body.weight.shape, 2))
        shoulders, actions = [arm.shoulder for arm in self.skeleton.arms], self.actor.actions
        takes = [
            [each.plays == "hold"] * 2 if each.joints is None else each.joints[shoulders] for each in actions
        ]
        taken = np.array([*takes, [False, False]])
        return np.minimum(*(1 - taken[layer.action] * layer.weight[..., None] for layer in (body, upper)))

    def table_poses(self, entries: NDArray) -> Pose:
        """As the pose stage has them for one who goes steadily over level ground, and looks at nothing."""
        cues, skeleton, actions = self.table.cues(entries), self.skeleton, self.actor.actions
        pose = self.blend_space.pose(cues.level, cues.phase, cues.idle, cues.idle_phase)
        pose = with_upper(
            skeleton, actions, with_body(skeleton, actions, pose, cues.body, None), cues.upper, None
        )
        return carried(skeleton, pose, self.hands, self.free_hands(cues.body, cues.upper))
