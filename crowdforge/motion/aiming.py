"""A hero turns toward the foe that it strikes or blocks, and lunges and aims so that its weapon lands."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.character import Character
from crowdforge.characters.holding import Grip
from crowdforge.characters.quaternions import (
    IDENTITY,
    Z,
    about,
    between,
    inverse,
    length,
    multiply,
    rotate,
    unit,
)
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.motion.cast import Cast
from crowdforge.motion.fighting import BLOW, WOUND, Exchanges

# The aim comes on for this long before the moment, and wears off for this long after.
BEFORE_S, AFTER_S = 0.3, 0.4
MOST_TURN = np.radians(75)
# As shares of a leg: how far the hips may go back, and forward.
LUNGE = (-0.15, 0.35)
# As shares of the foe's height: how far from its middle a blow meets its body, and its shield; and how high.
BODY, SHIELD, HEIGHTS = 0.07, 0.22, (0.58, 0.85)
# A weapon strikes with the point that is this share of the way from the fist to its far end.
SWEET_SPOT = 0.85
# A foe further off than this, in the fighter's heights, is not aimed at.
FARTHEST = 1.6


class Aims(NamedTuple):
    """M moments among F × n. Lengths are in character space."""

    frame: NDArray  # with a fraction
    column: NDArray
    foe: NDArray  # M × 3, its feet
    foe_height: NDArray
    is_blocked: NDArray
    strikes: NDArray
    weapon: NDArray  # M × 3, its striking point from the right fist


def aims_of(
    exchanges: Exchanges, agents: NDArray, cast: Cast, columns: NDArray, start: float, fps: float
) -> Aims:
    """For these places along N, which rise, and are these along n. Frame 0 is at the time `start`."""
    own = exchanges.take_rows(np.isin(exchanges.agent, agents) & (exchanges.kind != WOUND))
    column = np.searchsorted(agents, own.agent)
    grips, scale = cast.role_of(columns[0]).grips, cast.scale[columns[column]]
    points = np.array([*(striking_point(prop.model) for prop in cast.props), 0 * Z]) * (
        grips[1].scale if grips else 0
    )
    foe = own.foe / scale[:, None], own.foe_height / scale
    return Aims(
        (own.time - start) * fps,
        column,
        *foe,
        own.is_blocked,
        own.kind == BLOW,
        points[cast.held[columns[column], 1]],
    )


@lru_cache(maxsize=64)
def striking_point(prop: Character) -> NDArray:
    points = prop.merged().vertices
    return SWEET_SPOT * points[length(points).argmax()]


def aimed(skeleton: Skeleton, grip: Grip, pose: Pose, aims: Aims, fights: NDArray, fps: float) -> Pose:
    """F × n poses, which are changed in place. `fights` is where a blow or a block is played."""
    last = len(pose.rotation) - 1
    near = (length(aims.foe) < FARTHEST * aims.foe_height) & (aims.frame > -0.5) & (aims.frame < last + 0.5)
    near &= fights[np.rint(aims.frame).astype(int).clip(0, last), aims.column]
    aims = Aims(*(part[near] for part in aims))
    if not len(aims.frame):
        return pose
    moment = np.rint(aims.frame).astype(int)
    rows = moment[:, None] + np.arange(-int(BEFORE_S * fps), int(AFTER_S * fps) + 1)
    since = (rows - moment[:, None]) / fps
    share = (1 - np.maximum(-since / BEFORE_S, since / AFTER_S)) * ((rows >= 0) & (rows <= last))
    aim, offset = np.nonzero(share > 0)
    weight = (share**2 * (3 - 2 * share))[aim, offset]
    cells, cell = np.unique(
        rows[aim, offset] * pose.rotation.shape[1] + aims.column[aim], return_inverse=True
    )
    where = np.divmod(cells, pose.rotation.shape[1])
    # Where two overlap, the nearer moment has nearly all the say.
    say = weight / (1.001 - weight)
    weight = weight * say / np.bincount(cell, say)[cell]

    def blended(values: NDArray) -> NDArray:
        return np.column_stack([np.bincount(cell, weight * part[aim]) for part in values.T])

    then, strikes = pose.take((moment, aims.column)), aims.strikes[:, None]
    yaw = np.arctan2(aims.foe[:, 1], aims.foe[:, 0]).clip(-MOST_TURN, MOST_TURN)[:, None]
    way = unit(aims.foe * (1, 1, 0))
    fist, turned = grip.placed(skeleton, then)
    target = aims.foe - way * (np.where(aims.is_blocked, SHIELD, BODY) * aims.foe_height)[:, None]
    high = fist[:, 2] + rotate(turned, aims.weapon)[:, 2] - aims.foe[:, 2]
    target[:, 2] += np.clip(high, *np.multiply.outer(HEIGHTS, aims.foe_height))
    fist = grip.placed(skeleton, _lunged(skeleton, then, yaw, 0 * way)).translation
    short = length(target - fist) - length(aims.weapon)
    lunge = way * np.clip(0.6 * short, *np.multiply(LUNGE, legs.mean_length(skeleton)))[:, None] * strikes

    then = _lunged(skeleton, then, yaw, lunge)
    (fist, turned), wrist = grip.placed(skeleton, then), skeleton.located(then, grip.joint).translation
    point = fist + rotate(turned, aims.weapon) - wrist
    # An empty hand has nothing to point.
    pointing = np.where(length(aims.weapon)[:, None] > 0, between(point, target - wrist), IDENTITY)
    reach = target - wrist - rotate(pointing, point)

    own = _lunged(skeleton, pose.take(where), blended(yaw), blended(lunge))
    at, turned = skeleton.located(own, [grip.joint])
    pointing = unit(IDENTITY + blended((pointing - IDENTITY) * strikes))[:, None]
    ends, arm = at + blended(reach * strikes)[:, None], np.array([skeleton.arms[1]])
    pose.translation[where], pose.rotation[where] = legs.reach_with(
        skeleton, own, arm, ends, multiply(pointing, turned), -Z
    )
    return pose


def _lunged(skeleton: Skeleton, pose: Pose, yaw: NDArray, lunge: NDArray) -> Pose:
    """The hips take a third of the turn and the chest the rest, and both lean into the lunge."""
    feet, roots, leg = legs.ankle_poses(skeleton, pose), skeleton.roots, legs.mean_length(skeleton)
    translation, rotation = np.array(pose.translation, float), np.array(pose.rotation, float)
    turn = about(Z, yaw / 3)
    translation[:, roots] = rotate(turn, translation[:, roots]) + lunge[:, None]
    rotation[:, roots] = multiply(turn, rotation[:, roots])
    if skeleton.neck:
        chest = skeleton.neck[0]
        was = skeleton.located(Pose(translation, rotation), chest).rotation
        turn = multiply(between(Z, Z + lunge / leg), about(Z, yaw[:, 0] * 2 / 3))
        rotation[:, chest] = multiply(rotation[:, chest], multiply(inverse(was), multiply(turn, was)))
    own = Pose(translation, rotation)
    before, after = (
        np.minimum(legs.headroom(skeleton, each, feet.translation, stretch=0.999), 0) for each in (pose, own)
    )
    return legs.reach(skeleton, legs.raised(skeleton, own, np.minimum(after - before, 0)), *feet)
