"""From poses to the kernel's bodies as they are felled, and from its record back. K counts falls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.mannequin.bones import HEIGHT_M
from crowdforge.characters.quaternions import (
    IDENTITY,
    Z,
    about,
    continuous,
    inverse,
    length,
    mix,
    multiply,
    rotate,
)
from crowdforge.characters.ragdoll import BODIES, FEET, FOREARMS, PELVIS, ragdoll_of, relative
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.cast import Cast
from crowdforge.motion.cues import Cues
from crowdforge.motion.ragdolls import tumbling
from crowdforge.motion.ragdolls.falls import TICKS_PER_S, Rows
from crowdforge.motion.ragdolls.momentum import Momentum
from crowdforge.motion.ragdolls.tumbling import PROP_BALLS, SPRAWL, Felled, Tumbled, padded

# A push carries the hips, and this share of it the feet, so the body topples; but by no more than this.
FEET_SHARE, MOST_TOPPLING_M_S = 0.15, 2.2
FASTEST_LIMB_M_S, FASTEST_SPIN_RAD_S = 4.0, 10.0
FEET_RELAX_S = 0.3


class Outset(NamedTuple):
    """K of each: what the kernel does not record."""

    extremities: NDArray  # the turns of the hands and feet
    hips: NDArray  # from the pelvis's middle
    grips: NDArray  # K × 2 × 3, from each prop's middle


def felled_as(
    cast: Cast,
    column: NDArray,
    cues: Cues,
    momentum: Momentum,
    times: NDArray,
    drops: NDArray,
    draws: NDArray,
    fps: float,
) -> tuple[Felled, Outset]:
    """For falls of one role. `times` are when each starts and ends."""
    role, scale, count = cast.role_of(column[0]), cast.scale[column], len(column)
    ragdoll, height = ragdoll_of(role.actor), role.actor.character.height * scale
    pose = role.steady_poses(Cues(*(part.reshape(2 * count, *part.shape[2:]) for part in cues)))
    hips, turns = ragdoll.read(pose)
    at, turned = ragdoll.bodies(hips, turns)
    at, turned = (
        np.pad(at, [(0, 0), (0, 2), (0, 0)]),
        np.concatenate([turned, np.tile(IDENTITY, (2 * count, 2, 1))], 1),
    )
    corners = np.zeros((count, 2, PROP_BALLS, 3))
    for hand, grip in enumerate(role.grips):
        for row in np.flatnonzero(cast.held[column, hand] >= 0):
            corners[row, hand] = grip.scale * tumbling.corners_of(
                cast.props[cast.held[column[row], hand]].model
            )
        fist, turned[:, BODIES + hand] = grip.placed(role.skeleton, pose)
        at[:, BODIES + hand] = fist + rotate(
            turned[:, BODIES + hand], np.tile(corners[:, hand].mean(axis=1), (2, 1))
        )
    corners *= scale[:, None, None, None]
    middles, facing = corners.mean(axis=2), about(Z, momentum.heading)[:, None]
    at = rotate(facing, at.reshape(2, count, -1, 3) * scale[:, None, None])
    turned = continuous(multiply(facing, turned.reshape(2, count, -1, 4)))
    own = _at_most((at[1] - at[0]) * fps, FASTEST_LIMB_M_S)
    spin = _at_most(2 * fps * multiply(turned[1], inverse(turned[0]))[..., :3], FASTEST_SPIN_RAD_S)
    at, turned = at[1], turned[1]

    toppling = (1 - FEET_SHARE) * _at_most(momentum.velocity * (1, 1, 0), MOST_TOPPLING_M_S)[:, None]
    middle = 0.55 * height[:, None, None]
    velocity = own + momentum.velocity[:, None] + toppling * (at[..., 2:] / middle - 1)
    spin = spin + np.cross(Z, toppling) / middle + momentum.twist[:, None, None] * Z
    at, size = at + (momentum.position - momentum.rest)[:, None], height / HEIGHT_M
    starts = np.stack([padded(at), turned, padded(velocity), padded(spin), tumbling.masses(size)], axis=2)
    flesh = padded(ragdoll.local(*ragdoll.balls[:2]), ragdoll.balls.radius) * scale[:, None, None]
    held = [
        tumbling.prop_balls(
            corners[:, hand] - middles[:, hand, None],
            Pose(at, turned).take(np.s_[:, BODIES + hand]),
            Pose(at, turned),
            hand,
            drops,
        )
        for hand in range(len(FOREARMS))
    ]
    balls, owners = (
        np.concatenate(each, axis=1)
        for each in zip((flesh, np.tile(ragdoll.balls.body, (count, 1))), *held, strict=True)
    )
    goal = np.column_stack([momentum.goal[:, :2] - momentum.rest[:, :2], momentum.seconds, times[:, 1]])
    ends = (
        np.sort([momentum.position, momentum.goal], axis=0)
        + np.multiply.outer([-SPRAWL, SPRAWL], height)[..., None]
    )
    joints = tumbling.jointed(ragdoll, turns[count:], scale, size, draws.reshape(count, BODIES, 3))
    falls = np.stack([padded(momentum.rest, times[:, 0]), goal], axis=1)
    outset = Outset(turns[count:, BODIES:], joints[:, PELVIS, 0, :3], -middles)
    return Felled(falls, starts, joints, balls, owners, ends.swapaxes(0, 1)), outset


def recorded_rows(tumbled: Tumbled, outset: Outset) -> Rows:
    fall = np.repeat(np.arange(len(tumbled.length)), tumbled.length)
    tick = np.arange(len(fall)) - (tumbled.length.cumsum() - tumbled.length)[fall]
    recorded = tumbled.rows[tumbled.first[fall] + tick]
    at, turned = recorded[:, :, 0, :3] + tumbled.felled.falls[fall, :1, :3], recorded[:, :, 1]
    turned = turned / length(turned)[..., None]
    turns = np.concatenate([relative(turned[:, :BODIES]), outset.extremities[fall]], axis=1)
    turns[:, FEET] = mix(turns[:, FEET], IDENTITY, (tick[:, None] / (FEET_RELAX_S * TICKS_PER_S)).clip(max=1))
    props = at[:, BODIES:] + rotate(turned[:, BODIES:], outset.grips[fall])
    return Rows(
        at[:, PELVIS] + rotate(turned[:, PELVIS], outset.hips[fall]), turns, props, turned[:, BODIES:]
    )


def _at_most(vectors: NDArray, longest: float) -> NDArray:
    return vectors * (longest / np.maximum(length(vectors), longest))[..., None]
