"""An actor's clips in order of effort, so that one number, the level, says which two are blended.

The rungs are: a standing clip; a still stand; stepping on the spot; then the gaits, slowest first. The
second and third are made here, so any actor can stop, turn on the spot and take short steps.
"""

import math
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.character import Actor
from crowdforge.characters.clip import Clip
from crowdforge.characters.move import MOVE_FPS, joint_speeds
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

IDLE, STILL, ON_THE_SPOT, SLOWEST = range(4)
# From one rung to the next. Within such a part, mixing angles leaves a foot about a millimetre out.
BLENDS = 4

# Stepping on the spot: the foot's lift as a share of the leg's length, the part of a cycle that a foot is
# in the air, and how much of the slowest gait's sway the body keeps.
STEP_LIFT = 0.05
STEP_SWING = 0.38
STEP_SWAY = 0.25
STEP_POSES = 48
# People break into a run between these speeds times the root of their height: 2.0 and 2.4 m/s at 1.8 m.
# Half a walk and half a run is no gait at all, so outside them one of the two plays faster or slower.
BREAK_INTO_RUN = (1.5, 1.8)
# A gait is a walk if each foot is down for this share of the cycle. Keyed walks often fall short of a half.
WALKING_STANCE = 0.44


class BlendSpace:
    def __init__(self, actor: Actor) -> None:
        self.skeleton = actor.character.skeleton
        self.gaits = sorted((clip for clip in actor.clips if clip.speed > 0), key=lambda clip: clip.speed)
        if not self.gaits:
            raise CrowdforgeError("None of the clips travels. Add a walk or a run.")
        self.standing = [clip for clip in actor.clips if clip.speed == 0]
        self.clips = (*self.standing, *self.gaits)
        stand = self.standing[0].poses.mean() if self.standing else _stand(self.skeleton, self.gaits[0])
        still = Clip("still", Pose(*(part[None] for part in stand)), 1.0, 0.0, np.ones((1, 2), bool))
        self.idles = self.standing or [still]
        self._rungs = {STILL: still, ON_THE_SPOT: _on_the_spot(self.skeleton, stand, self.gaits[0])}
        self._rungs.update(enumerate(self.gaits, SLOWEST))
        self.top = max(self._rungs)
        self.fastest_walk = max(rung for rung, clip in self._rungs.items() if rung <= SLOWEST or _walks(clip))
        self._speeds, self._levels = _levels_by_speed(self.gaits, actor.character.height)

    def level(self, speed: NDArray) -> NDArray:
        """The blend of gaits for speeds in m/s, at the character's own height."""
        return np.interp(speed, self._speeds, self._levels)

    def level_for(self, stride: NDArray) -> NDArray:
        """The lowest level that has that stride."""
        strides = np.maximum.accumulate(
            [self._rungs[rung].stride for rung in range(ON_THE_SPOT, self.top + 1)]
        )
        return np.interp(stride, strides, np.arange(ON_THE_SPOT, self.top + 1))

    def stride(self, level: NDArray) -> NDArray:
        """Metres a cycle, at the character's own height."""
        return np.interp(level, list(self._rungs), [clip.stride for clip in self._rungs.values()])

    def pose(self, level: NDArray, phase: NDArray, idle: NDArray, idle_phase: NDArray) -> Pose:
        """One pose for each element of the four equally long arrays; `idle` is an index into `idles`."""
        joints = len(self.skeleton.names)
        poses = Pose(*(np.empty((len(level), joints, size), order="F") for size in (3, 4)))
        blend = np.where(level < STILL, idle, len(self.idles) + (level - STILL) * BLENDS).astype(int)
        blend = np.minimum(blend, len(self._blends) - 1)
        for number in np.unique(blend):
            rows, (lower, upper, start, end) = np.flatnonzero(blend == number), self._blends[number]
            below = lower.sample((idle_phase if start < STILL else phase)[rows])
            mixed = below.mix(upper.sample(phase[rows]), (level[rows] - start) / (end - start))
            poses.translation.T[..., rows], poses.rotation.T[..., rows] = (part.T for part in mixed)
        return poses

    def planted(self, level: NDArray, phase: NDArray) -> NDArray:
        """… × 2: whether the left and the right foot bear weight. Those who stand have both down."""
        planted = np.ones((len(level), 2), bool)
        # However slight a step is, it frees the foot.
        stepping = np.where(level > STILL, np.maximum(level, ON_THE_SPOT), STILL)
        rung = np.minimum(stepping.astype(int), self.top - 1)
        for number in np.unique(rung):
            rows = np.flatnonzero(rung == number)
            below, above = (self._rungs[each].planted(phase[rows]) for each in (number, number + 1))
            planted[rows] = below + (stepping[rows, None] - number) * (above - below) >= 0.5
        return planted

    @cached_property
    def joint_speeds(self) -> NDArray:
        """J: the greatest in any gait, in m/s."""
        cycles = (gait.sample(np.arange(0, 1, 1 / (gait.cycle * MOVE_FPS))) for gait in self.gaits)
        return np.max([joint_speeds(self.skeleton, poses).max(axis=0) for poses in cycles], axis=0)

    @cached_property
    def _blends(self) -> list[tuple[Clip, Clip, float, float]]:
        """Pairs of clips whose angles can be mixed, and their levels: for each stand, and then upward."""
        levels = np.arange(STILL * BLENDS, self.top * BLENDS + 1) / BLENDS
        ladder = zip(pairwise(map(self._between, levels)), pairwise(levels), strict=True)
        stands = [(clip, self._rungs[STILL], float(IDLE), float(STILL)) for clip in self.idles]
        return stands + [(*clips, start, end) for clips, (start, end) in ladder]

    def _between(self, level: float) -> Clip:
        lower, upper, share = self._rungs[math.floor(level)], self._rungs[math.ceil(level)], level % 1
        if not share:
            return lower
        finer = max(lower, upper, key=lambda clip: len(clip.contacts))
        phase = np.linspace(0, 1, len(finer.contacts), endpoint=False)
        below, above = lower.sample(phase), upper.sample(phase)
        mixed = below.mix(above, share)
        if self.skeleton.legs:
            # Mixing the joints' angles alone would swing the feet through the ground.
            start, end = (legs.ankle_poses(self.skeleton, pose) for pose in (below, above))
            mixed = legs.reach(self.skeleton, mixed, *start.mix(end, share))
        return replace(finer, poses=mixed)


def _walks(gait: Clip) -> bool:
    return bool(gait.contacts.mean() >= WALKING_STANCE)


def _levels_by_speed(gaits: list[Clip], height: float) -> tuple[list[float], list[int]]:
    speeds, levels = [gaits[0].speed], [SLOWEST]
    for level, (slower, faster) in enumerate(pairwise(gaits), SLOWEST):
        if _walks(slower) and not _walks(faster):
            walk_until, run_from = (height**0.5 * speed for speed in BREAK_INTO_RUN)
            start = max(slower.speed, min(walk_until, faster.speed - (run_from - walk_until)))
            speeds += [start, min(start + run_from - walk_until, faster.speed)]
            levels += [level, level + 1]
        speeds.append(faster.speed)
        levels.append(level + 1)
    return speeds, levels


def _stand(skeleton: Skeleton, gait: Clip) -> Pose:
    """A stand for an actor that has none: the gait's mean pose, on its feet as they are in mid-stance."""
    body = gait.poses.mean()
    hips = skeleton.world(body).translation[[leg.hip for leg in skeleton.legs]]
    at, turned = legs.ankle_poses(skeleton, gait.poses)
    off_centre = np.abs(at[..., 0] - hips[:, 0]) + ~gait.contacts
    under_hip = off_centre.argmin(axis=0), [0, 1]
    ankles = np.column_stack([hips[:, :2], at[under_hip][:, 2]])
    body = legs.raised(skeleton, body, legs.headroom(skeleton, body, ankles, stretch=0.995))
    return legs.reach(skeleton, body, ankles, turned[under_hip])


def _on_the_spot(skeleton: Skeleton, stand: Pose, gait: Clip) -> Clip:
    if not skeleton.legs:
        return replace(gait, speed=0.0)
    phase = np.arange(STEP_POSES) / STEP_POSES
    swing = np.clip(((phase[:, None] + [0, 0.5]) % 1 - (1 - STEP_SWING)) / STEP_SWING, 0, 1)
    at, turned = legs.ankle_poses(skeleton, stand)
    lift = STEP_LIFT * legs.leg_lengths(skeleton) * np.sin(np.pi * swing) ** 2
    ankles = at + lift[..., None] * quaternions.Z
    body = stand.mix(gait.sample(phase), np.full(STEP_POSES, STEP_SWAY))
    body = legs.raised(skeleton, body, min(0, legs.headroom(skeleton, body, ankles, stretch=0.998).min()))
    return Clip("on the spot", legs.reach(skeleton, body, ankles, turned), gait.cycle, 0.0, swing == 0)
