"""Props that leave the hand. A skinned character has two more joints for them, under its wrists."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Character
from crowdforge.characters.holding import Grip, held
from crowdforge.characters.quaternions import IDENTITY, Z, inverse, multiply, rotate
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.cast import HANDS, Cast
from crowdforge.motion.ragdolls.falls import Rows
from crowdforge.motion.role import Role


@lru_cache(maxsize=128)
def with_prop_joints(role: Role) -> Character:
    character, skeleton = role.actor.character, role.skeleton
    if not role.grips:
        return character
    names = (f"{hand}_prop" for hand in HANDS)
    longer = replace(
        skeleton,
        names=(
            *skeleton.names,
            *(name + "_" * sum(each.startswith(name) for each in skeleton.names) for name in names),
        ),
        parents=(*skeleton.parents, *(grip.joint for grip in role.grips)),
        rest=in_hands(role, skeleton.rest),
    )
    return replace(character, skeleton=longer)


def loose_props(cast: Cast, agent: int) -> tuple[Character, ...]:
    """Like `Cast.props_of`, but on those joints."""
    role = cast.role_of(agent)
    return tuple(
        _loose(role, hand, cast.props[prop].model) for hand, prop in enumerate(cast.held[agent]) if prop >= 0
    )


@lru_cache(maxsize=256)
def _loose(role: Role, hand: int, model: Character) -> Character:
    grip = Grip(len(role.skeleton.names) + hand, Pose(0 * Z, IDENTITY), role.grips[hand].scale)
    return held(with_prop_joints(role), grip, model)


def in_hands(role: Role, pose: Pose) -> Pose:
    """The poses with those joints, if the role has hands."""
    if not role.grips:
        return pose
    offsets = map(np.array, zip(*(grip.offset for grip in role.grips), strict=True))
    return Pose(
        *(
            np.concatenate([part, np.broadcast_to(own, (*part.shape[:-2], *own.shape))], axis=-2)
            for part, own in zip(pose, offsets, strict=True)
        )
    )


def dropped(
    role: Role,
    pose: Pose,
    rows: NDArray,
    now: Rows,
    placed: Pose,
    scale: NDArray,
    weight: NDArray | float = 1.0,
) -> Pose:
    """Likewise, but in these M rows the props are as `now`, for a character that is so placed and scaled."""
    undo = inverse(placed.rotation)[:, None]
    props = Pose(
        rotate(undo, now.prop_at - placed.translation[:, None]) / scale[..., None],
        multiply(undo, now.prop_turn),
    )
    at, turned = role.skeleton.located(pose.take(rows), [grip.joint for grip in role.grips])
    own = Pose(rotate(inverse(turned), props.translation - at), multiply(inverse(turned), props.rotation))
    pose = in_hands(role, pose)
    pose.translation[rows, -2:], pose.rotation[rows, -2:] = pose.take(np.s_[rows, -2:]).mix(own, weight)
    return pose
