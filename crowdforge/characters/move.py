"""A stretch of motion that keeps its travel: a start, a stop, a turn, a sidestep."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.quaternions import length
from crowdforge.characters.skeleton import Pose, Skeleton

MOVE_FPS = 30


@dataclass(frozen=True, eq=False)
class Move:
    """K poses, `MOVE_FPS` to the second, at the character's own size.

    Its root is what a trace gives of an agent: a point on the floor that goes smoothly along under the hips,
    without their sway, and the way that the body faces, without the twist of each step.
    """

    name: str
    poses: Pose  # K × J, each in the space of the root at that moment
    path: NDArray  # K × 3: the root's x and y in metres, and its heading in radians, unwrapped
    contacts: NDArray  # K × 2, true while the left and the right foot are planted


def joint_speeds(skeleton: Skeleton, poses: Pose) -> NDArray:
    """K × J, in m/s about the root, of poses that are `MOVE_FPS` to the second."""
    return length(np.gradient(skeleton.world(poses).translation, axis=0)) * MOVE_FPS
