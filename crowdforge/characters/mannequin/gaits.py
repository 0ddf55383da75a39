"""The built-in clips. Each foot's path over the ground is laid down first, and the legs are bent to it.

Angles are in degrees. Pitch is about +Y: positive tips the trunk forward and lifts a heel.
"""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters import legs
from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import posed, turn
from crowdforge.characters.mannequin.bones import HEEL, JOINT, SIDES, SKELETON
from crowdforge.characters.quaternions import X, Y, Z, multiply, rotate
from crowdforge.characters.skeleton import Pose

POSES = 96
TAU = 2 * np.pi
TOE_OUT = 6.0
BALL = SKELETON.rest.translation[JOINT["left_toe"]]  # from the ankle
# Shares of a stance: the sole is flat by the first, and the heel begins to rise at the second.
FOOT_FLAT, HEEL_OFF = 0.2, 0.5
# No leg gets longer than this share of its length, which leaves about 7° of bend in the knee.
STRETCH = 0.998
# From a cubic's two ends and the slopes there to its coefficients.
HERMITE = np.array([[2, -2, 1, 1], [-3, 3, -2, -1], [0, 0, 1, 0], [1, 0, 0, 0]])
# The two ankles of the standing figure.
STANCE = Pose(
    np.array([[-0.015, 0.105 * sign, -HEEL[2]] for sign in SIDES.values()]),
    turn(yaw=1.5 * TOE_OUT * np.array(list(SIDES.values()))),
)


@dataclass(frozen=True)
class Gait:
    """`gait_at` gives one whose every measure is an array."""

    speed: float  # m/s
    cycle: float  # s
    stance: float  # the share of a cycle that a foot is down; under a half is running
    ahead: float  # m, from the hip to the ankle as the foot lands
    track: float  # m, from the midline to each foot
    strike: float  # how far the toes are up as the heel lands
    push: float  # how far the heel is up as the toes leave
    lift: float  # m, added to the swinging foot's arc
    bob: float  # m, each way
    sway: float  # m, each way
    lean: float
    twist: float  # of the pelvis, each way; the shoulders turn against it
    arm: float  # swing, each way
    elbow: float  # mean bend

    @property
    def running(self) -> NDArray:
        """From 0 for any walk to 1 for a jog or a run."""
        return np.asarray(np.interp(self.stance, (GAITS["jog"].stance, GAITS["fast_walk"].stance), (1, 0)))


# Speeds and cycles follow measured adults: CMU subject 16 strides 1.28 m at 1.09 m/s and 2.76 m at 3.94.
# fmt: off
GAITS = {
    #                 speed cycle stance ahead track strike push  lift    bob   sway  lean twist arm elbow
    "start":     Gait(0.55, 1.36, 0.64,  0.18, 0.085,   9,   26, 0.008, 0.005, 0.020,  3,   3,    7,  14),
    "walk":      Gait(1.25, 1.10, 0.59,  0.315, 0.070, 21,   58, 0.042, 0.018, 0.020,  3,   6,   17,  20),
    "fast_walk": Gait(1.80, 0.94, 0.56,  0.365, 0.065, 24,   68, 0.072, 0.023, 0.020,  5,   8,   24,  32),
    "jog":       Gait(2.70, 0.77, 0.37,  0.25, 0.055,  10,   52, 0.120, 0.035, 0.008,  8,   6,   27,  82),
    "run":       Gait(4.20, 0.68, 0.28,  0.25, 0.045,   7,   60, 0.230, 0.038, 0.008, 12,   8,   42,  90),
}
# A step taken on the spot, under the upper body of `idle`.
ON_THE_SPOT =    Gait(0.00, 1.20, 0.66,  0.0,  0.105,   3,   16, 0.028, 0.000, 0.000,  0,   0,    0,  13)
# fmt: on
BY_SPEED = np.array([astuple(gait) for gait in (ON_THE_SPOT, *GAITS.values())]).T


def gait_at(speed: ArrayLike) -> Gait:
    """Between the two nearest gaits, at each of these speeds."""
    return Gait(*(np.interp(np.asarray(speed, float), BY_SPEED[0], measure) for measure in BY_SPEED))


def gait_clip(name: str, gait: Gait) -> Clip:
    phase = np.arange(POSES) / POSES
    pose = upper_body(gait, phase)
    ankles, feet = np.empty((POSES, 2, 3)), np.empty((POSES, 2, 4))
    own_phase = (phase[:, None] + [0, 0.5]) % 1
    for index, (side, sign) in enumerate(SIDES.items()):
        ankle, pitch, toe_bend = _foot(gait, own_phase[:, index])
        ankles[:, index] = ankle * [1, sign, 1]
        feet[:, index] = turn(pitch=pitch, yaw=sign * TOE_OUT)
        pose.rotation[:, JOINT[f"{side}_toe"]] = turn(pitch=-toe_bend)
    pose = legs.raised(SKELETON, pose, legs.headroom(SKELETON, pose, ankles, stretch=STRETCH).min())
    return Clip(
        name, legs.reach(SKELETON, pose, ankles, feet), gait.cycle, gait.speed, own_phase <= gait.stance
    )


def idle_clip() -> Clip:
    """Eight seconds of standing: a shift of weight, two breaths and a look about."""
    wave = TAU * np.arange(POSES) / POSES
    shift, breath = np.sin(wave), np.sin(2 * wave)
    turns = {
        "pelvis": turn(roll=1.5 * shift, yaw=2 * np.cos(wave)),
        "spine": turn(roll=-1.2 * shift),
        "chest": turn(roll=-0.8 * shift, pitch=0.7 * breath, yaw=2 * np.sin(wave + 1)),
        "head": turn(pitch=1.5 * np.cos(2 * wave), yaw=14 * np.tanh(2 * np.sin(wave + 1))),
    }
    for side, sign in SIDES.items():
        turns[f"{side}_upper_arm"] = turn(roll=-2.5 * sign, pitch=2 + sign * np.cos(wave))
        turns[f"{side}_forearm"] = turn(pitch=-13 - breath)
    pose = _posed(turns, 0.018 * shift[:, None] * Y)
    pose = legs.raised(SKELETON, pose, legs.headroom(SKELETON, pose, STANCE.translation, stretch=0.999))
    return Clip("idle", legs.reach(SKELETON, pose, *STANCE), 8.0, 0.0, np.ones((POSES, 2), bool))


def upper_body(gait: Gait, phase: NDArray) -> Pose:
    """At each phase, with the legs still at rest."""
    running = gait.running
    left_loaded = np.cos(TAU * (phase - gait.stance / 2))
    # A runner's thigh is furthest forward well before the foot lands.
    left_ahead = np.cos(TAU * (phase + 0.1 * running))
    # A walker vaults over the planted leg, and a runner sinks into it.
    bob = gait.bob * np.cos(2 * TAU * (phase - gait.stance * 0.46 - 0.25 * running))
    sway = gait.sway * left_loaded
    hip_drop = 0.5 * gait.twist * np.cos(TAU * (phase - 0.17))
    twist = gait.twist * left_ahead
    turns = {
        "pelvis": turn(roll=hip_drop, pitch=0.6 * gait.lean, yaw=-twist),
        "spine": turn(roll=-0.8 * hip_drop, pitch=0.4 * gait.lean, yaw=0.9 * twist),
        "chest": turn(roll=-0.4 * hip_drop, pitch=-25 * bob, yaw=(0.8 + 0.7 * running) * twist),
        "neck": turn(pitch=-0.2 * gait.lean, yaw=-(0.6 + 0.6 * running) * twist),
        "head": turn(pitch=-0.4 * gait.lean + 25 * bob),
    }
    for side, sign in SIDES.items():
        forward = -sign * left_ahead
        trailing = -sign * np.cos(TAU * (phase - 0.07 + 0.11 * running))  # the forearm lags
        carried_back = 0.16 * gait.elbow
        turns[f"{side}_upper_arm"] = multiply(
            turn(roll=sign * (0.04 * gait.elbow - 3), pitch=carried_back - gait.arm * forward),
            turn(yaw=-sign * gait.elbow * (0.16 + 0.12 * forward)),
        )
        turns[f"{side}_forearm"] = turn(pitch=-gait.elbow - np.minimum(0.6 * gait.arm, 14) * trailing)
        turns[f"{side}_hand"] = turn(pitch=-np.minimum(0.6 * gait.arm, 4) * trailing)
    return _posed(turns, sway[:, None] * Y + bob[:, None] * Z)


def _foot(gait: Gait, phase: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The left ankle's place, the foot's pitch and the toes' bend."""
    # The swing leaves and rejoins the stance at the same place and speed.
    ends, tick = np.array([gait.stance, 0.0]), 1e-4
    inward = np.array([-tick, tick])
    slopes = (_planted(gait, ends + inward) - _planted(gait, ends)) / inward[:, None]
    swing = np.clip((phase - gait.stance) / (1 - gait.stance), 0, 1)
    controls = np.vstack([_planted(gait, ends), slopes * (1 - gait.stance)])
    in_the_air = swinging(np.tile(controls, (len(swing), 1, 1)), swing, gait.lift, gait.running)
    foot = np.where(swing[:, None] > 0, in_the_air, _planted(gait, np.minimum(phase, gait.stance)))
    toe_bend = np.where(swing > 0, gait.push * still_bent(swing), np.maximum(foot[:, 3], 0))
    return foot[:, :3], foot[:, 3], toe_bend


def swinging(controls: NDArray, swing: NDArray, lift: float | NDArray, running: NDArray) -> NDArray:
    """K × C: a foot at these shares of its swing. C begins with the ankle's place and the pitch.

    `controls` is K × 4 × C: the foot as it leaves and as it lands, and then its slopes there.
    """
    controls = controls.copy()
    # A runner's foot lands while still moving forward; stopping it in the air would overextend the leg.
    controls[:, 3, 0] *= 0.8 - 0.45 * running
    controls[:, 2, 3] *= 0.4  # the ankle stops pushing as the toes leave
    foot = np.einsum("kp,kpc->kc", np.vander(swing, 4) @ HERMITE, controls)
    # A runner carries the foot high for longer; a walker's is highest just after it leaves.
    # Without a raised heel to begin from, so early a rise would jerk the knee.
    early = (0.45 - 0.25 * running) * np.clip(controls[:, 0, 3] / GAITS["start"].push, 0, 1)
    foot[:, 2] += lift * np.sin(np.pi * swing ** (1 - early)) ** 2
    foot[:, 3] += 110 * lift * np.sin(np.pi * swing**0.7) ** 2  # a lifted foot hangs from its shin
    return foot


def still_bent(swing: NDArray) -> NDArray:
    """The share of their bend that the toes keep, this far into a swing."""
    return np.maximum(1 - (2.5 * swing) ** 2, 0) ** 2


def heel_lift(strike: float | NDArray, push: float | NDArray, since: NDArray, until: NDArray) -> NDArray:
    """A planted foot's pitch, at these shares of a stance since it landed and until it leaves."""
    rising, falling = np.maximum(1 - until / (1 - HEEL_OFF), 0), np.maximum(1 - since / FOOT_FLAT, 0)
    return push * rising**2.6 - strike * falling**2


def _planted(gait: Gait, phase: NDArray) -> NDArray:
    """K × 4: the ankle's place and the pitch, as the foot rolls over its heel and then its ball."""
    share = phase / gait.stance
    pitch = heel_lift(gait.strike, gait.push, share, 1 - share)
    pivot = np.where(pitch[:, None] < 0, HEEL, BALL)
    flat = np.array([gait.ahead, gait.track, -HEEL[2]]) - (gait.speed * gait.cycle * phase)[:, None] * X
    ankle = flat + rotate(turn(yaw=TOE_OUT), pivot) - rotate(turn(pitch=pitch, yaw=TOE_OUT), pivot)
    return np.column_stack([ankle, pitch])


def _posed(turns: dict[str, NDArray], pelvis_shift: NDArray) -> Pose:
    return posed(SKELETON, len(pelvis_shift), turns, {"pelvis": pelvis_shift})
