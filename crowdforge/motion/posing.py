"""The pose stage: choose clips, join them, plant the feet, and layer the rest of the body over that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from crowdforge.characters.action import Action
from crowdforge.characters.ragdoll import ragdoll_of
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.aiming import Aims, aimed
from crowdforge.motion.attention import Attention
from crowdforge.motion.cues import Acting, Cues
from crowdforge.motion.footholds import Path
from crowdforge.motion.gaze import lead_of, looking
from crowdforge.motion.joining import DECAY_S, joined
from crowdforge.motion.matching import GAIT
from crowdforge.motion.planting import planted_on
from crowdforge.motion.ragdolls.falls import Down, overlaid
from crowdforge.motion.role import Role
from crowdforge.motion.sidestepping import kept_up, sidestepped
from crowdforge.motion.travel import Travel, travel_of
from crowdforge.motion.treads import Treads
from crowdforge.trace import Frames

# These leave the head free to look about, as loops and their ways do.
ABSENT_MINDED = ("shift", "glance", "tap")
SHORTEST_SWING_S = 0.09


class Takes(NamedTuple):
    """F frames of n agents who have one role, from before each comes on until after it has gone."""

    frames: Frames
    cues: Cues
    scale: NDArray  # n
    clock: NDArray  # n: the row of a frame by which each counts its time
    attention: Attention
    afoot: NDArray  # F × n
    aims: Aims
    down: Down | None


def posed(role: Role, takes: Takes, treads: Treads, fps: float) -> Pose:
    """F × n × J, in character space."""
    frames, cues, skeleton, actions = takes.frames, takes.cues, role.skeleton, role.actor.actions
    position, heading = frames.position.astype(float), frames.heading.astype(float)
    travel = travel_of(position, heading, takes.afoot, takes.scale, fps)
    path = Path(position, heading, travel.uphill, takes.scale)

    pose, planted, in_gait = _moving(role, takes, travel, fps)
    if skeleton.legs:
        pose = planted_on(
            treads, role, pose, planted & takes.afoot[..., None], path, travel, fps, kept_up(cues.side, fps)
        )
    pose = role.acted(pose, cues, fps)
    freedom = 1 - np.maximum(*(_insistence(actions, layer) for layer in (cues.body, cues.upper)))
    pose = looking(skeleton, pose, lead_of(heading, fps) * in_gait, takes.attention, freedom)
    pose = role.carrying(pose, cues, travel.slope)
    if skeleton.legs and role.grips and len(takes.aims.frame):
        fights = np.array([action.stem in ("strike", "block") for action in actions] + [False])
        pose = aimed(skeleton, role.grips[1], pose, takes.aims, fights[cues.acting.action], fps)
    return overlaid(ragdoll_of(role.actor), pose, takes.down, frames, takes.scale) if takes.down else pose


def _moving(role: Role, takes: Takes, travel: Travel, fps: float) -> tuple[Pose, NDArray, NDArray]:
    """Gaits and moves, joined; which feet are planted; and how far it is a gait, which turns no head."""
    cues, gaits, shape = takes.cues, role.blend_space, takes.cues.level.shape
    choice = None
    if role.moves:
        free = (cues.body_weight < 1) & (role.moves.sidles | ~kept_up(cues.side, fps))
        choice = role.moves.choose(travel, cues.phase, takes.afoot, free, takes.clock, fps)
    phase = cues.phase + (choice.offset if choice else 0)
    listed = [each.ravel("F") for each in (cues.level, phase, cues.idle, cues.idle_phase)]
    pose = Pose(*(part.reshape(*shape, *part.shape[1:], order="F") for part in gaits.pose(*listed)))
    pose = sidestepped(role.skeleton, pose, phase, cues.side)
    planted = gaits.planted(*listed[:2]).reshape(*shape, 2, order="F")
    if not (role.moves and choice and (in_move := choice.place != GAIT).any()):
        return pose, planted, np.ones(shape)
    (pose.translation[in_move], pose.rotation[in_move]), planted[in_move] = role.moves.sample(
        choice.place[in_move]
    )
    in_gait = uniform_filter1d(1.0 - in_move, 2 * round(DECAY_S[0] * fps / 2) + 1, axis=0, mode="nearest")
    return joined(pose, choice.switches, fps), _steadied(planted, fps), in_gait


def _steadied(planted: NDArray, fps: float) -> NDArray:
    """Without the stances and swings of a frame or two that a switch of clips leaves."""
    return median_filter(planted, size=2 * int(SHORTEST_SWING_S * fps) + 1, axes=0, mode="nearest")


def _insistence(actions: Sequence[Action], layer: Acting) -> NDArray:
    """How far an action keeps the head to itself."""
    free = {*ABSENT_MINDED, *(action.stem for action in actions if action.plays == "loop")}
    return np.array([action.stem not in free for action in actions] + [False])[layer.action] * layer.weight
