"""The whole figure as it steps along a plan. Angles are in degrees, as in `keying`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import turn
from crowdforge.characters.mannequin.bones import JOINT, SIDES, SKELETON
from crowdforge.characters.mannequin.feet import PITCH, TOE_BEND, YAW, feet
from crowdforge.characters.mannequin.footsteps import footsteps
from crowdforge.characters.mannequin.gaits import STRETCH, TOE_OUT, gait_at, upper_body
from crowdforge.characters.mannequin.paths import Plan, RootPath
from crowdforge.characters.move import MOVE_FPS, Move
from crowdforge.characters.quaternions import inverse, multiply
from crowdforge.characters.skeleton import Pose

# A move ends this long after its last step or its path's last change, which leaves 0.5 s that is steady.
SETTLE_S = 0.75
# Frames each way over which the hips sink to let a leg reach, so that the knee does not snap.
SINK_FRAMES = 5
# Frames at each end of a move that only feed the smoothing, and are then cut.
MARGIN = 2 * SINK_FRAMES
# The head faces where the body will, this much later.
LOOK_AHEAD_S = 0.3
# For each m/s² of acceleration: the trunk's lean, and the hips' shift in metres.
LEAN, SHIFT_M = 2.4, 0.012
# The share of the way that the hips go toward a foot that stands alone, when there is no speed to carry them.
WEIGHT_SHIFT = 0.5
# Metres that the hips drop for each m/s sideways, since nobody sidesteps on straight legs.
CROUCH_S = 0.025


class Frames(NamedTuple):
    """What poses the figure on each of K frames. Complex numbers are forward and to the left."""

    path: NDArray  # K × 3, as in a `Move`
    velocity: NDArray  # K, complex
    acceleration: NDArray  # K, complex
    coming_turn: NDArray  # K
    phase: NDArray  # K, as in a gait
    feet: NDArray  # K × 2 × 6, as in `feet`
    contacts: NDArray  # K × 2


def stepped(plans: Mapping[str, Plan], clips: Sequence[Clip]) -> list[Move]:
    """`clips` are the stand and the gaits, by rising speed."""
    each = [_frames(plan) for plan in plans.values()]
    # Posing costs by the call more than by the frame, so all the moves are posed end to end.
    poses = _poses(Frames(*map(np.concatenate, zip(*each, strict=True))), clips)
    moves, first, kept = [], 0, slice(MARGIN, -MARGIN)
    for name, frames in zip(plans, each, strict=True):
        own = poses.take(slice(first, first := first + len(frames.path)))
        moves.append(Move(name, own.take(kept), frames.path[kept], frames.contacts[kept]))
    return moves


def _frames(plan: Plan) -> Frames:
    path = RootPath(plan)
    changes = [*plan.changes, plan.turn] if plan.turn else plan.changes
    # A steady plan lasts three cycles.
    end = max((change.start + change.lasts for change in changes), default=6 * plan.step_s - SETTLE_S)
    steps = footsteps(plan, path, end + SETTLE_S)
    lands = np.array([step.lands for step in steps[2:]])
    if abs(path.velocity(end)) < 1e-6:
        end = max(end - 0.2, lands[-1])
    time = np.arange(-MARGIN, round((end + SETTLE_S) * MOVE_FPS) + MARGIN + 1) / MOVE_FPS
    # The rhythm runs on through a stand, where nothing swings to it.
    beats = [lands[0] - 20 * plan.step_s, *lands, lands[-1] + 20 * plan.step_s]
    phase = np.interp(time, beats, np.array([-20, *range(len(lands)), len(lands) + 19]) / 2)
    place, heading = path.place(time), path.heading(time)
    return Frames(
        np.column_stack([place.real, place.imag, heading]),
        path.velocity(time),
        path.acceleration(time),
        np.degrees(path.heading(time + LOOK_AHEAD_S) - heading),
        _smoothed(phase, 3),
        *feet(path, steps, time),
    )


def _poses(frames: Frames, clips: Sequence[Clip]) -> Pose:
    speed = _smoothed(np.abs(frames.velocity), 3)
    gait, forward = gait_at(speed), frames.velocity.real / np.maximum(np.abs(frames.velocity), 1e-6)
    # Arms swing the other way when backing, and not at all in a sidestep.
    gait = replace(gait, arm=gait.arm * forward, twist=gait.twist * np.maximum(forward, 0))
    pose = upper_body(gait, frames.phase)
    _balance(pose, frames, speed)

    pelvis, ankles = JOINT["pelvis"], frames.feet[..., :3]
    for index, (side, sign) in enumerate(SIDES.items()):
        # A bend to begin with points each knee over its foot.
        knee = turn(pitch=-15, yaw=0.8 * (frames.feet[:, index, YAW] - sign * TOE_OUT))
        pose.rotation[:, JOINT[f"{side}_thigh"]] = multiply(inverse(pose.rotation[:, pelvis]), knee)
        pose.rotation[:, JOINT[f"{side}_shin"]] = turn(pitch=30)
        pose.rotation[:, JOINT[f"{side}_toe"]] = turn(pitch=-frames.feet[:, index, TOE_BEND])

    heights = [clip.poses.translation[:, pelvis, 2].mean() for clip in clips]
    usual = np.interp(speed, [clip.speed for clip in clips], heights) - SKELETON.rest.translation[pelvis, 2]
    usual -= CROUCH_S * np.abs(frames.velocity.imag)
    stretch = np.interp(speed, (0, 0.3), (0.999, STRETCH))[:, None]
    sink = np.minimum(legs.headroom(SKELETON, pose, ankles, stretch=stretch) - usual, 0)
    # The lowest nearby, smoothed no more widely, is never above what any frame needs.
    lowest = sliding_window_view(np.pad(sink, SINK_FRAMES, "edge"), 2 * SINK_FRAMES + 1).min(axis=1)
    pose = legs.raised(SKELETON, pose, usual + _smoothed(lowest, SINK_FRAMES))
    return legs.reach(SKELETON, pose, ankles, turn(pitch=frames.feet[..., PITCH], yaw=frames.feet[..., YAW]))


def _balance(pose: Pose, frames: Frames, speed: NDArray) -> None:
    """Shift the weight over the planted foot, lean into acceleration, and lead a turn from the head down."""
    # The weight has to move before the other foot can leave.
    alone = np.roll(frames.contacts & ~frames.contacts[:, ::-1], -2, axis=0)
    toward = _smoothed((alone * frames.feet[..., 1]).sum(axis=1), MARGIN - 2)
    toward *= np.interp(speed, (0.2, 1.0), (WEIGHT_SHIFT, 0))
    acceleration = _smoothed(frames.acceleration, 6)
    pose.translation[:, JOINT["pelvis"], 0] += SHIFT_M * acceleration.real
    pose.translation[:, JOINT["pelvis"], 1] += SHIFT_M * acceleration.imag + toward

    # A body throws itself into a start more than it sits back in a stop.
    pitch = LEAN * acceleration.real * np.where(acceleration.real > 0, 1.5, 0.8)
    roll = -LEAN * acceleration.imag
    # The hips are held back by the feet, and the chest makes up for it.
    hips, ahead = 0.5 * _smoothed(frames.feet[..., YAW].mean(axis=1), 5), _smoothed(frames.coming_turn, 3)
    tilt = 35 * toward  # degrees: the loaded hip rises
    for joint, extra in {
        "pelvis": turn(roll=0.6 * roll + tilt, pitch=0.6 * pitch, yaw=hips),
        "spine": turn(roll=0.4 * roll - 1.2 * tilt, pitch=0.4 * pitch, yaw=0.12 * ahead - 0.5 * hips),
        "chest": turn(yaw=0.18 * ahead - 0.5 * hips),
        "neck": turn(roll=-0.3 * roll, pitch=-0.3 * pitch, yaw=0.3 * ahead),
        "head": turn(roll=-0.3 * roll, pitch=-0.3 * pitch, yaw=0.4 * ahead),
    }.items():
        pose.rotation[:, JOINT[joint]] = multiply(extra, pose.rotation[:, JOINT[joint]])


def _smoothed(values: NDArray, frames: int) -> NDArray:
    """Over this many frames each way."""
    window = np.hanning(2 * frames + 3)[1:-1]
    return np.convolve(np.pad(values, frames, "edge"), window / window.sum(), "valid")
