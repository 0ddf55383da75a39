"""A small open-wheeled racing car, 1.7 m long, with its driver."""

from dataclasses import replace

import numpy as np

from crowdforge.characters.action import Action
from crowdforge.characters.character import Actor, Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import keyed, lying, resting, turn
from crowdforge.characters.material import Material
from crowdforge.characters.models.cycles import SPIN, WAVE, standing, travelling
from crowdforge.characters.models.kit import Kit, ball, box, loft, rig, rod
from crowdforge.characters.quaternions import Z

WHEEL_M = 0.155  # the radius
AXLES = {"front": 0.47, "rear": -0.5}
SKELETON = rig(
    {
        "chassis": (None, (0, 0, 0)),
        "shell": ("chassis", (0, 0, WHEEL_M)),
        "helmet": ("shell", (-0.12, 0, 0.42)),
        **{name: ("chassis", (x, 0, WHEEL_M)) for name, x in AXLES.items()},
    }
)
PAINT = Material("car_paint", (0.6, 0.02, 0.02), roughness=0.3, zone="top")
TRIM = Material("car_trim", (0.8, 0.8, 0.78), roughness=0.35)
BLACK = Material("car_black", (0.012, 0.012, 0.014), roughness=0.7)
PALETTES = {"top": "d81e1e f26a0c f5c211 1f9d3a 0d8fd6 1640b8 7a2bc2 e23d8f 12b5a5 30333a"}


def vehicle() -> Actor:
    car = _car()
    idle = standing(SKELETON, 4.0, {"helmet": turn(yaw=18 * np.tanh(2 * np.sin(WAVE)))}, {})
    gaits = (_drive("slow", 0.3, 0), _drive("fast", 12, 1.2))
    return Actor(car, (idle, *gaits), _actions(car), PALETTES)


def _car() -> Character:
    kit = Kit(SKELETON)
    tub = [(-0.68, 0.1, 0.1, 0.27), (-0.3, 0.17, 0.06, 0.37), (0.16, 0.16, 0.06, 0.36)]
    kit.add(loft(*tub, (0.52, 0.09, 0.08, 0.26), (0.84, 0.04, 0.09, 0.14), bevel=0.4), PAINT, "shell")
    stripe = [(0.17, 0.035, 0.3, 0.364), (0.52, 0.03, 0.2, 0.267), (0.835, 0.018, 0.11, 0.148)]
    kit.add(loft(*stripe), TRIM, "shell")
    kit.add(loft((-0.62, 0.02, 0.25, 0.3), (-0.27, 0.08, 0.3, 0.6), bevel=0.6), PAINT, "shell")
    pod = [(-0.32, 0.06, 0.06, 0.2), (-0.05, 0.11, 0.06, 0.27), (0.17, 0.1, 0.06, 0.25)]
    kit.pair(loft(*pod, y=0.24, bevel=0.5), PAINT, "shell")
    kit.pair(box((0.17, 0.178), (0.18, 0.31), (0.1, 0.2)), BLACK, "shell")
    kit.add(loft((-0.26, 0.115, 0.3, 0.385), (0.1, 0.1, 0.3, 0.372)), BLACK, "shell")
    kit.add(loft((0.65, 0.36, 0.06, 0.095), (0.8, 0.36, 0.05, 0.065)), TRIM, "shell")
    kit.pair(loft((0.64, 0.008, 0.045, 0.16), (0.81, 0.008, 0.045, 0.1), y=0.366), PAINT, "shell")
    kit.add(loft((-0.81, 0.31, 0.54, 0.57), (-0.62, 0.31, 0.49, 0.515)), TRIM, "shell")
    kit.pair(loft((-0.825, 0.008, 0.42, 0.6), (-0.6, 0.008, 0.44, 0.55), y=0.316), PAINT, "shell")
    kit.add(loft((-0.74, 0.015, 0.4, 0.53), (-0.64, 0.015, 0.22, 0.5)), BLACK, "shell")
    kit.add(ball((-0.12, 0, 0.48), (0.12, 0.105, 0.115)), TRIM, "helmet", smooth=True)
    kit.add(ball((-0.065, 0, 0.49), (0.078, 0.09, 0.04), 6), BLACK, "helmet", smooth=True)
    for (axle, x), inner in zip(AXLES.items(), (0.35, 0.31), strict=True):
        kit.add(rod((x, -0.4, WHEEL_M), (x, 0.4, WHEEL_M), 0.018, sides=3), BLACK)
        kit.pair(rod((x, inner, WHEEL_M), (x, 0.51, WHEEL_M), WHEEL_M, sides=12), BLACK, axle)
        kit.pair(rod((x, 0.5, WHEEL_M), (x, 0.518, WHEEL_M), 0.085, sides=5), TRIM, axle)
    return kit.character()


def _drive(name: str, speed: float, squat: float) -> Clip:
    turns = dict.fromkeys(AXLES, turn(pitch=SPIN)) | {"shell": turn(pitch=-squat)}
    return travelling(SKELETON, name, speed, 2 * np.pi * WHEEL_M, turns, {})


def _actions(car: Character) -> tuple[Action, ...]:
    jolt = keyed(
        SKELETON,
        "flinch",
        (0, 0.12, 0.3, 0.5),
        {"shell": [0, (6, 4, 0), (-3, -2, 0), 0], "helmet": [0, 22, -8, 0]},
        {"shell": [0 * Z, 0.03 * Z, 0 * Z, 0 * Z]},
    )
    roll = {"chassis": [0, (35, 0, 5), (120, 0, 20), (160, 8, 28), (146, 12, 30)]}
    crash = keyed(SKELETON, "fall", (0, 0.2, 0.5, 0.8, 1), roll, plays="hold", whole=True)
    crash = resting(car, crash, sink=0.08)
    return jolt, replace(jolt, name="stumble"), crash, lying(crash)
