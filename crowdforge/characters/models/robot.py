"""A war robot on tracks, 1.8 m tall, whose right forearm is a gun."""

import numpy as np

from crowdforge.characters.action import Action
from crowdforge.characters.character import TEAMS, Actor, Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import keyed, lying, resting, turn
from crowdforge.characters.material import Material
from crowdforge.characters.models.cycles import SPIN, WAVE, standing, travelling
from crowdforge.characters.models.kit import Kit, ball, box, loft, rig, rod
from crowdforge.characters.quaternions import X, Y, Z

WHEEL_M = 0.11  # the radius
AXLES = {"front": 0.23, "rear": -0.23}
MUZZLE = np.array([0.42, -0.24, 1.08])
# The muzzle flash lies folded in the barrel. Each of its corners has a joint, which flies out this far.
FLASH = {
    "flash_tip": 0.75 * X,
    "flash_up": 0.18 * X + 0.15 * Z,
    "flash_in": 0.18 * X + 0.13 * Y - 0.075 * Z,
    "flash_out": 0.18 * X - 0.13 * Y - 0.075 * Z,
}
SKELETON = rig(
    {
        "base": (None, (0, 0, 0)),
        **{name: ("base", (x, 0, 0.15)) for name, x in AXLES.items()},
        "trunk": ("base", (-0.04, 0, 0.62)),
        "head": ("trunk", (0, 0, 1.48)),
        "left_arm": ("trunk", (-0.04, 0.33, 1.36)),
        "claw": ("left_arm", (-0.06, 0.37, 1.04)),
        "gun": ("right_arm", (-0.08, -0.24, 1.08)),
        **dict.fromkeys(FLASH, ("gun", (MUZZLE[0], MUZZLE[1], MUZZLE[2]))),
    }
)
ARMOUR = Material("robot_armour", (0.1, 0.2, 0.5), roughness=0.45, zone="top")
STEEL = Material("robot_steel", (0.3, 0.31, 0.33), roughness=0.4, metallic=0.6)
BLACK = Material("robot_black", (0.02, 0.02, 0.023), roughness=0.7)
LIGHT = Material("robot_light", (1.0, 0.62, 0.08), glows=True)


def robot() -> Actor:
    figure = _robot()
    scan = {"head": turn(yaw=35 * np.tanh(3 * np.sin(WAVE))), "trunk": turn(yaw=4 * np.sin(WAVE))}
    gaits = (_roll("slow", 0.3, 0), _roll("fast", 6, 9))
    falls = [_topple(figure, -1), _slump(), _topple(figure, 1), _topple(figure, 0)]
    actions = (*_upright_actions(), *falls, *map(lying, falls))
    return Actor(figure, (standing(SKELETON, 5.0, scan, {}), *gaits), actions, {"top": TEAMS})


def _robot() -> Character:
    kit = Kit(SKELETON)
    track = [
        (-0.39, 0.08, 0.1, 0.24),
        (-0.29, 0.08, 0, 0.32),
        (0.27, 0.08, 0, 0.32),
        (0.39, 0.08, 0.14, 0.26),
    ]
    kit.pair(loft(*track, y=0.225), BLACK)
    guard = [
        (-0.33, 0.09, 0.32, 0.34),
        (-0.22, 0.09, 0.32, 0.39),
        (0.2, 0.09, 0.32, 0.39),
        (0.36, 0.09, 0.3, 0.32),
    ]
    kit.pair(loft(*guard, y=0.23), ARMOUR)
    for axle, x in AXLES.items():
        kit.pair(rod((x, 0.3, 0.15), (x, 0.325, 0.15), WHEEL_M), STEEL, axle)
    kit.add(
        loft(
            (-0.32, 0.15, 0.14, 0.42),
            (-0.16, 0.15, 0.12, 0.54),
            (0.1, 0.15, 0.12, 0.54),
            (0.35, 0.15, 0.16, 0.28),
        ),
        ARMOUR,
    )
    kit.add(rod((-0.04, 0, 0.5), (-0.04, 0, 0.68), 0.14, 0.11), STEEL)
    kit.add(rod((-0.04, 0, 0.6), (-0.04, 0, 0.98), 0.085), BLACK, "trunk")

    waist, chest = (
        box((-0.15, 0.08), (-0.11, 0.11), (0.88, 0.88)),
        box((-0.2, 0.19), (-0.24, 0.24), (1.3, 1.3)),
    )
    kit.add(np.vstack([waist, chest, box((-0.17, 0.1), (-0.21, 0.21), (1.46, 1.46))]), ARMOUR, "trunk")
    kit.add(loft((0.1, 0.11, 1.1, 1.36), (0.205, 0.09, 1.2, 1.31)), STEEL, "trunk")
    kit.add(box((-0.32, -0.16), (-0.15, 0.15), (1.04, 1.42)), STEEL, "trunk")
    kit.add(rod((-0.26, 0.1, 1.42), (-0.29, 0.1, 1.8), 0.012, 0.005, 3), BLACK, "trunk")
    kit.add(rod((-0.01, 0, 1.44), (-0.01, 0, 1.54), 0.055, sides=4), BLACK, "head")
    kit.add(
        loft((-0.12, 0.1, 1.52, 1.68), (0.06, 0.115, 1.5, 1.7), (0.14, 0.09, 1.52, 1.65), bevel=0.35),
        STEEL,
        "head",
    )
    kit.add(box((0.1, 0.148), (-0.08, 0.08), (1.575, 1.61)), LIGHT, "head")

    kit.pair(loft((-0.17, 0.09, 1.28, 1.45), (0.09, 0.09, 1.28, 1.48), y=0.34, bevel=0.5), ARMOUR, "left_arm")
    kit.add(rod((-0.04, 0.35, 1.3), (-0.06, 0.37, 1.02), 0.045, sides=4), BLACK, "left_arm")
    kit.add(loft((-0.12, 0.055, 0.97, 1.1), (0.16, 0.045, 0.96, 1.06), y=0.37), ARMOUR, "claw")
    for z in (0.975, 1.045):
        kit.add(rod((0.16, 0.37, z), (0.29, 0.36, z), 0.028, 0.008, 3), STEEL, "claw")
    kit.add(rod((-0.04, -0.35, 1.3), (-0.08, -0.29, 1.08), 0.045, sides=4), BLACK, "right_arm")
    kit.add(loft((-0.24, 0.07, 1.0, 1.15), (0.1, 0.075, 0.98, 1.17), y=-0.255, bevel=0.4), STEEL, "gun")
    kit.add(rod(MUZZLE - 0.34 * X, MUZZLE - 0.05 * X, 0.04), BLACK, "gun")
    kit.add(rod(MUZZLE - 0.08 * X, MUZZLE, 0.056), BLACK, "gun")
    folded = MUZZLE - 0.04 * X + 0.03 * np.array([-0.3 * X, *FLASH.values()])
    kit.add(folded, LIGHT, ["gun", *FLASH], smooth=True)
    kit.add(ball((0.2, 0, 1.255), 0.03, 4), LIGHT, "trunk", smooth=True)
    return kit.character()


def _roll(name: str, speed: float, lean: float) -> Clip:
    turns = dict.fromkeys(AXLES, turn(pitch=SPIN))
    turns |= {"trunk": turn(pitch=lean), "head": turn(pitch=-lean), "right_arm": turn(pitch=-lean)}
    return travelling(SKELETON, name, speed, 2 * np.pi * WHEEL_M, turns, {})


def _upright_actions() -> list[Action]:
    flash = {joint: np.outer([0, 0, 1, 0.6, 0, 0], reach) for joint, reach in FLASH.items()}
    fire = keyed(
        SKELETON,
        "attack",
        (0, 0.04, 0.083, 0.125, 0.167, 0.4),
        {"trunk": [0, 0, (0, -2, -4), (0, -6, -9), (0, -6, -8), 0], "right_arm": [0, 0, 0, 3, 2, 0]},
        flash | {"gun": np.outer([0, 0, -0.04, -0.13, -0.11, 0], X)},
        lead=0.083,
    )
    flinch = {
        "trunk": [0, (6, -22, 18), (-3, 6, -5), 0],
        "head": [0, -22, 12, 0],
        "left_arm": [0, (30, -25, 0), (10, 5, 0), 0],
    }
    lurch = {
        "base": [0, (7, 0, 8), (-6, 0, -6), (2, 0, 2), 0],
        "trunk": [0, (10, 26, 0), (-12, 10, 0), (4, -5, 0), 0],
        "left_arm": [0, (50, -20, 0), (30, 10, 0), (10, 0, 0), 0],
    }
    talk = {"head": [0, 12, (0, -4, 12), 10, (0, 0, -10), 0], "claw": [-10, -45, -15, -35, -5, -10]}
    wave = {"left_arm": [(115, 0, 0), (150, 0, 0), (115, 0, 0)], "claw": [80, 80, 80]}
    return [
        fire,
        keyed(SKELETON, "flinch", (0, 0.1, 0.3, 0.5), flinch),
        keyed(SKELETON, "stumble", (0, 0.25, 0.55, 0.8, 1), lurch),
        keyed(SKELETON, "talk", (0, 0.4, 0.8, 1.2, 1.6, 2), talk, plays="loop"),
        keyed(SKELETON, "wave", (0, 0.4, 0.8), wave, plays="loop"),
    ]


def _topple(figure: Character, side: int) -> Action:
    """Onto one side, or for side 0 onto its back."""
    tips = [(side * angle, (abs(side) - 1) * angle, 0.3 * side * angle) for angle in (0, 14, 88, 79, 86)]
    turns = {
        "base": tips,
        "trunk": [0, -20, (0, -5, 25 * side), (0, 6, 45 * side), (0, 4, 50 * side)],
        "head": [0, -25, 10, (0, 20, 30), (0, 25, 40)],
        "left_arm": [0, (35, -30, 0), (60, -50, 0), (30, 0, 0), (25 - 20 * abs(side), 10, 0)],
        "right_arm": [0, (-20, -40, 0), (-40, -30, 0), (-15, 20, 0), (20 * abs(side) - 25, 45, 0)],
    }
    fall = keyed(SKELETON, "fall", (0, 0.25, 0.7, 0.83, 1), turns, plays="hold", whole=True)
    return resting(figure, fall, sink=0.06)


def _slump() -> Action:
    turns = {
        "base": [0, -4, (0, 4, 8), (0, 2, 10), (0, 3, 10)],
        "trunk": [0, -20, (12, 108, 0), (12, 96, 0), (14, 104, 0)],
        "head": [0, -25, 20, 40, (20, 35, 0)],
        "left_arm": [0, (35, -30, 0), (50, -60, 0), (60, -50, 0), (65, -55, 0)],
        "right_arm": [0, (-20, -40, 0), (-40, -60, 0), (-50, -55, 0), (-55, -60, 0)],
    }
    sag = {"trunk": np.outer([0, 0, 1, 1, 1], [0.08, 0, -0.1])}
    return keyed(SKELETON, "fall", (0, 0.25, 0.7, 0.83, 1), turns, sag, plays="hold", whole=True)
