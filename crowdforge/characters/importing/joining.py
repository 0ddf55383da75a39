"""Placing an action's way in, the action and its way out, so that each begins where the last one ends."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import quaternions
from crowdforge.characters.action import WAY_IN, WAY_OUT, Action
from crowdforge.characters.importing import anatomy, looping
from crowdforge.characters.skeleton import Pose, Skeleton

# Hips that face less than this apart are only posed differently, and the takes face the same way.
SAME_FACING = np.radians(25)


def joined(skeleton: Skeleton, actions: Sequence[Action], own_forms: Collection[str]) -> list[Action]:
    """Each way in must already start over the agent. Upper-body actions stay over it, and are left alone.

    The seated forms that are named go where the first `sit` has its feet.
    """
    placed = list(actions)

    def named(name: str) -> list[int]:
        return [n for n, action in enumerate(placed) if action.name == name and action.joints is None]

    def place(number: int, poses: Pose) -> None:
        placed[number] = replace(placed[number], poses=poses)

    for name in dict.fromkeys(action.stem for action in actions):
        ins, middles, outs = named(name + WAY_IN), named(name), named(name + WAY_OUT)
        if not middles or not (ins or outs):
            continue
        # Agents draw each of the three apart, so all alternatives meet at the first one's ends.
        if ins:
            for number in middles:
                place(number, _meeting(skeleton, placed[number].poses, 0, placed[ins[0]].poses.take(-1)))
        else:
            way_out = placed[outs[0]].poses
            start = _home(skeleton, way_out, np.ones(len(way_out.rotation))).take(0)
            for number in middles:
                place(number, _meeting(skeleton, placed[number].poses, -1, start))
        for number in outs:
            poses = _meeting(skeleton, placed[number].poses, 0, placed[middles[0]].poses.take(-1))
            share = np.linspace(0, 1, len(poses.rotation))
            place(number, _home(skeleton, poses, share**2 * (3 - 2 * share)))
    for number, action in enumerate(placed):
        if action.name in own_forms and (sits := named("sit")):
            place(number, _meeting(skeleton, action.poses, 0, placed[sits[0]].poses.take(0)))
    return placed


def _meeting(skeleton: Skeleton, poses: Pose, frame: int, other: Pose) -> Pose:
    """Turned and moved so that in this frame its feet are where the other pose's are."""
    theirs = skeleton.world(other).translation
    poses = looping.moved(
        skeleton, poses, _turn(skeleton, poses.take(frame), anatomy.facing(theirs, skeleton.legs)), 0
    )
    own = skeleton.world(poses.take(frame)).translation
    return looping.moved(skeleton, poses, 0, (theirs - own)[[leg.ankle for leg in skeleton.legs]].mean(0))


def _home(skeleton: Skeleton, poses: Pose, share: NDArray) -> Pose:
    """Moved, by a share in each frame, so that it ends standing over the agent and facing +X."""
    end = skeleton.world(poses.take(-1)).translation
    gap = (
        anatomy.hips(end, skeleton.legs) * [1, 1, 0]
        + looping.clearance(skeleton, end[None]).min() * quaternions.Z
    )
    return looping.moved(skeleton, poses, share * _turn(skeleton, poses.take(-1), 0), -share[:, None] * gap)


def _turn(skeleton: Skeleton, pose: Pose, wanted: NDArray | float) -> float:
    own = anatomy.facing(skeleton.world(pose).translation, skeleton.legs)
    angle = float(np.angle(np.exp(1j * (wanted - own))))
    return angle if abs(angle) > SAME_FACING else 0.0
