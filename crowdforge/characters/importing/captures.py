"""Telling what unlabelled takes do, and picking a character's standing loops, gaits and moves from them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects, label

from crowdforge.characters import legs, quaternions
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing import anatomy, cycles, looping, moves
from crowdforge.characters.move import MOVE_FPS, Move
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

# Lengths are in legs. A runner's hips sink this far in a sharp turn, but stay higher for most of a take.
DEEPEST_DIP, USUAL_DIP = 0.45, 0.27
STEEPEST_TRUNK = np.radians(55)
LONGEST_FLIGHT_S = 0.45
LEVEL = 0.35  # the most that the floor may rise or fall
SHORTEST_S, SHORTEST_STAND_S = 0.4, 0.9
# One who stands strays and turns less than this, and their hands move at under this many legs a second.
STANDING_RANGE, STANDING_TURN, CALM_HANDS = 0.45, np.radians(40), 1.2
# A steady gait keeps this near its heading, and its least speed is this share of its greatest.
STRAIGHT, STEADY = np.radians(25), 0.72
SLOWEST_GAIT = 0.4  # legs a second
# Gaits nearer in speed than this ratio would blend within a single step.
DISTINCT_SPEEDS = 1.2

log = logging.getLogger(__name__)


class Kind(Enum):
    """What a take does. The values finish the sentence "These takes …"."""

    STANDS = "stand"
    STEADY = "keep to one forward gait"
    CHANGES = "start, stop, turn, sidestep, back away or change gait"
    IN_PLACE = "play in place"
    DOWN = "lie down, sit or crouch"
    LEAVES_FLOOR = "jump or climb"
    GESTURES = "gesture on the spot"
    SHORT = "are too short"


class Capture(NamedTuple):
    poses: Pose  # the take on the skeleton, as captured
    fps: float
    move: Move
    kind: Kind


def examine(name: str, skeleton: Skeleton, poses: Pose, fps: float) -> Capture:
    poses = poses.take(cycles.unbroken(skeleton.world(poses).translation, skeleton.legs))
    move = moves.make_move(name, skeleton, poses, fps)
    return Capture(poses, fps, move, _kind(skeleton, poses, move))


def pick_clips(skeleton: Skeleton, captures: Sequence[Capture], given: Sequence[Clip]) -> list[Clip]:
    """The standing loops and gaits that the captures add to those `given`."""

    def of(*kinds: Kind) -> list[Capture]:
        return [capture for capture in captures if capture.kind in kinds]

    picked = []
    if all(clip.speed for clip in given):
        picked = list(_stands(skeleton, of(Kind.STANDS)))
        picked = picked or sorted(_stands(skeleton, of(Kind.CHANGES)), key=lambda clip: -clip.cycle)[:1]
    speeds = [clip.speed for clip in given if clip.speed]
    # The longest take has the most cycles to choose from.
    for capture in sorted(of(Kind.STEADY, Kind.IN_PLACE), key=lambda each: -len(each.move.path)):
        gait = _gait(skeleton, capture, slice(None))
        if gait and all(max(gait.speed / each, each / gait.speed) > DISTINCT_SPEEDS for each in speeds):
            picked.append(gait)
            speeds.append(gait.speed)
    # With no take that only walks, or only runs, a straight stretch of another will do.
    stretches = [(each, frames) for each in of(Kind.CHANGES) for frames in _straights(skeleton, each)]
    for capture, frames in sorted(stretches, key=lambda pair: pair[1].start - pair[1].stop):
        if len(paces := {looping.is_walk(skeleton, speed) for speed in speeds}) == 2:
            break
        if (gait := _gait(skeleton, capture, frames)) and looping.is_walk(skeleton, gait.speed) not in paces:
            picked.append(gait)
            speeds.append(gait.speed)
    return sorted(picked, key=lambda clip: clip.speed)


def note_unused(captures: Sequence[Capture]) -> None:
    for kind in (Kind.DOWN, Kind.LEAVES_FLOOR, Kind.GESTURES, Kind.SHORT):
        if names := [capture.move.name for capture in captures if capture.kind is kind]:
            log.warning("These captures %s, so they are left out: %s.", kind.value, ", ".join(names))


def _kind(skeleton: Skeleton, poses: Pose, move: Move) -> Kind:
    leg = legs.mean_length(skeleton)
    points = skeleton.world(move.poses).translation
    hips = anatomy.hips(points, skeleton.legs)
    standing = anatomy.hips(skeleton.world(skeleton.rest).translation, skeleton.legs)[2]
    # From the floor, and not from the feet, which a runner tucks up.
    captured = skeleton.world(poses).translation
    floor = looping.clearance(skeleton, captured).min(1)
    dip = standing - anatomy.hips(captured, skeleton.legs)[:, 2] + np.percentile(floor, 10)
    trunk = points[:, skeleton.neck[-1]] - hips if skeleton.neck else quaternions.Z[None]
    bowed = quaternions.unit(trunk)[:, 2].min() < np.cos(STEEPEST_TRUNK)
    if bowed or dip.max() > DEEPEST_DIP * leg or np.percentile(dip, 60) > USUAL_DIP * leg:
        return Kind.DOWN
    if len(points) < SHORTEST_S * MOVE_FPS:
        return Kind.SHORT
    stays = np.ptp(move.path[:, :2], axis=0).max() < STANDING_RANGE * leg
    down = move.contacts[:, 0] | move.contacts[:, 1]
    if stays and down.mean() < 0.5:
        return Kind.IN_PLACE
    if np.ptp(floor) > LEVEL * leg:
        return Kind.LEAVES_FLOOR
    if stays and abs(move.path[-1, 2]) < STANDING_TURN:
        hands = np.linalg.norm(moves.velocity(points[:, [arm.wrist for arm in skeleton.arms]]), axis=-1)
        calm = np.percentile(hands.max(1, initial=0), 90) < CALM_HANDS * leg
        return Kind.STANDS if calm and len(points) >= SHORTEST_STAND_S * MOVE_FPS else Kind.GESTURES
    speed, forward = _progress(move)
    if forward.all() and np.ptp(move.path[:, 2]) < STRAIGHT and speed.min() > STEADY * speed.max():
        return Kind.STEADY
    flights = [spell.stop - spell.start for spell in _spells(~down)]
    return Kind.LEAVES_FLOOR if max(flights, default=0) > LONGEST_FLIGHT_S * MOVE_FPS else Kind.CHANGES


def _progress(move: Move) -> tuple[NDArray, NDArray]:
    """K speeds, and whether the root goes the way that it faces."""
    way = moves.velocity(move.path[:, :2]) @ [1, 1j] * np.exp(-1j * move.path[:, 2])
    return np.abs(way), np.abs(np.angle(way)) < STRAIGHT


def _spells(flags: NDArray) -> list[slice]:
    return [spell for (spell,) in find_objects(label(flags)[0])]


def _straights(skeleton: Skeleton, capture: Capture) -> Iterator[slice]:
    """The take's own frames in which it goes forward, with little turning or change of speed."""
    speed, forward = _progress(capture.move)
    even = np.abs(moves.velocity(speed)) < 0.5 * speed
    straight = np.abs(moves.velocity(capture.move.path[:, 2])) < STRAIGHT
    for spell in _spells(forward & even & straight & (speed > SLOWEST_GAIT * legs.mean_length(skeleton))):
        if spell.stop - spell.start > SHORTEST_S * MOVE_FPS:
            yield slice(*(int(frame * capture.fps / MOVE_FPS) for frame in (spell.start, spell.stop)))


def _gait(skeleton: Skeleton, capture: Capture, frames: slice) -> Clip | None:
    poses = capture.poses.take(frames)
    if steps := cycles.find_cycle(skeleton.world(poses).translation, skeleton.legs, capture.fps):
        # It may yet prove to go backwards or sideways, if it plays in place.
        with suppress(CrowdforgeError):
            gait = looping.loop_gait(capture.move.name, skeleton, poses, steps, capture.fps)
            # One who strafes may turn their hips the way that they go, but not their shoulders.
            left, right = (limb[0] for limb in skeleton.arms or skeleton.legs)
            at = skeleton.world(gait.poses).translation.mean(0)
            if quaternions.unit(at[left] - at[right])[1] > np.cos(STRAIGHT):
                return gait
    return None


def _stands(skeleton: Skeleton, captures: Sequence[Capture]) -> Iterator[Clip]:
    for poses, fps, move, _ in captures:
        if spell := cycles.find_standing(skeleton.world(poses).translation, skeleton.legs, fps):
            yield looping.loop_standing(move.name, skeleton, poses, spell, fps)
