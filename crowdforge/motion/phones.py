"""The phone that someone takes out for the action `phone`.

No skinned output can hide a part of a character, so a hero's has a joint of its own, and lies inside the
chest while it is not in use.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Character
from crowdforge.characters.holding import Grip, held
from crowdforge.characters.models.hand_props import hand_prop
from crowdforge.characters.quaternions import IDENTITY, Z, inverse, multiply, rotate
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.role import Role

JOINT = "pocket_phone"
# It goes from the pocket to the hand between these weights of its action. An instance's shows above both.
TAKEN_OUT = (0.02, 0.3)
MIDDLE = np.array([0.045, 0, -0.035])  # of the model, from the fist


def model() -> Character:
    return hand_prop("phone", 1)


@lru_cache(maxsize=128)
def in_hand(role: Role, hand: int) -> Character:
    """As a part, on the role's own skeleton."""
    return held(role.actor.character, role.grips[hand], model())


@lru_cache(maxsize=64)
def pocketed(character: Character, scale: float) -> Character:
    """As a part, on the character's skeleton with one more joint."""
    skeleton, pocket = character.skeleton, _pocket(character.skeleton, scale)
    name = JOINT + "_" * sum(each.startswith(JOINT) for each in skeleton.names)
    longer = replace(
        skeleton,
        names=(*skeleton.names, name),
        parents=(*skeleton.parents, _chest(skeleton)),
        rest=Pose(*map(np.vstack, zip(skeleton.rest, pocket, strict=True))),
    )
    return held(
        replace(character, skeleton=longer), Grip(len(skeleton.names), Pose(0 * Z, IDENTITY), scale), model()
    )


def with_phone(skeleton: Skeleton, pose: Pose, grip: Grip, weight: NDArray) -> Pose:
    """F poses, with that joint."""
    (at, turned), chest = grip.placed(skeleton, pose), skeleton.located(pose, _chest(skeleton))
    undo = inverse(chest.rotation)
    out = Pose(rotate(undo, at - chest.translation)[:, None], multiply(undo, turned)[:, None])
    inside = Pose(
        *(np.broadcast_to(part, (len(weight), 1, len(part))) for part in _pocket(skeleton, grip.scale))
    )
    own = inside.mix(out, np.interp(weight, TAKEN_OUT, (0, 1)))
    return Pose(*(np.concatenate(pair, axis=1) for pair in zip(pose, own, strict=True)))


def _chest(skeleton: Skeleton) -> int:
    return skeleton.neck[0] if skeleton.neck else skeleton.parents[skeleton.arms[0].shoulder]


def _pocket(skeleton: Skeleton, scale: float) -> Pose:
    """From the chest's joint: upright, a little below the middle of the shoulders."""
    at, turned = skeleton.world(skeleton.rest)
    shoulders, hips = (
        at[[limb[0] for limb in limbs]].mean(axis=0) for limbs in (skeleton.arms, skeleton.legs)
    )
    undo, place = inverse(turned[_chest(skeleton)]), 0.7 * shoulders + 0.3 * hips - scale * MIDDLE
    return Pose(rotate(undo, place - at[_chest(skeleton)]), undo)
