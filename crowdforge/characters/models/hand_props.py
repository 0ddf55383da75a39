"""Things to hold, sized for someone 1.8 m tall.

The fist is at the origin. As the arm hangs, +X is forward, out of the thumb's side, and +Z is up the arm.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from crowdforge.characters.character import Character
from crowdforge.characters.material import Material
from crowdforge.characters.models.kit import Kit, ball, box, rig, rod
from crowdforge.characters.quaternions import X, Y, Z

GRIP = rig({"grip": (None, (0, 0, 0))})
STEEL = Material("prop_steel", (0.62, 0.64, 0.67), roughness=0.35, metallic=0.7)
WOOD = Material("prop_wood", (0.2, 0.1, 0.04))
LEATHER = Material("prop_leather", (0.06, 0.028, 0.015), roughness=0.5)
PAINT = Material("prop_paint", (0.4, 0.04, 0.03), roughness=0.5, zone="top")
PLASTIC = Material("prop_plastic", (0.015, 0.015, 0.017), roughness=0.4)
SHELL = Material("prop_shell", (0.03, 0.06, 0.11), roughness=0.45)
SCREEN = Material("prop_screen", (0.45, 0.6, 0.8), roughness=0.2, glows=True)
# From a trolley's handle straight down to where its wheels touch the floor.
TROLLEY_M = 1.05
WHEEL_RADIUS_M = 0.035
# A slack wrist lets a shaft droop, and a spear is carried point up.
BLADE, SHAFT = np.array([0.94, 0, -0.34]), np.array([0.94, 0, 0.34])


def _sword(kit: Kit, outward: int) -> None:
    edge = np.cross(BLADE, Y)
    section = np.array([0.028 * edge, -0.028 * edge, 0.007 * Y, -0.007 * Y])
    kit.add(np.vstack([section + 0.08 * BLADE, section + 0.7 * BLADE, 0.8 * BLADE]), STEEL)
    kit.add(rod(0.07 * BLADE - 0.09 * edge, 0.07 * BLADE + 0.09 * edge, 0.014, sides=4), STEEL)
    kit.add(rod(-0.09 * BLADE, 0.07 * BLADE, 0.016), LEATHER)


def _spear(kit: Kit, outward: int) -> None:
    kit.add(rod(-0.8 * SHAFT, 1.1 * SHAFT, 0.015), WOOD, smooth=True)
    waist = 1.14 * SHAFT + np.array([0.04 * Z, -0.04 * Z, 0.012 * Y, -0.012 * Y])
    kit.add(np.vstack([1.06 * SHAFT, waist, 1.36 * SHAFT]), STEEL)


def _shield(kit: Kit, outward: int) -> None:
    centre, out = 0.1 * Z, outward * Y
    kit.add(rod(centre + 0.035 * out, centre + 0.05 * out, 0.3, sides=12), WOOD)
    kit.add(rod(centre + 0.05 * out, centre + 0.08 * out, 0.28, 0.12, 12), PAINT)
    kit.add(ball(centre + 0.075 * out, (0.07, 0.045, 0.07), 6), STEEL, smooth=True)


def _briefcase(kit: Kit, outward: int) -> None:
    kit.add(box((-0.21, 0.21), (-0.04, 0.04), (-0.37, -0.06)), LEATHER)
    kit.add(rod(-0.06 * X, 0.06 * X, 0.012, sides=4), LEATHER)
    for x in (-0.055, 0.055):
        kit.add(rod((x, 0, 0), (x, 0, -0.06), 0.008, sides=4), STEEL)


def _phone(kit: Kit, outward: int) -> None:
    # It stands clear of the thumb and past the fingertips, or the hand would hide it.
    kit.add(box((0.04, 0.049), (-0.036, 0.036), (-0.11, 0.04)), PLASTIC)
    kit.add(box((0.049, 0.05), (-0.032, 0.032), (-0.104, 0.034)), SCREEN)


def _trolley(kit: Kit, outward: int) -> None:
    """Upright. It is pulled with its foot swung toward −X, so that the case rides on top of the rods."""
    axle, top = (WHEEL_RADIUS_M - TROLLEY_M) * Z, 0.6 - TROLLEY_M
    kit.add(rod(-0.085 * Y, 0.085 * Y, 0.014), PLASTIC)
    kit.pair(rod(0.075 * Y, (0, 0.075, axle[2]), 0.008, sides=4), STEEL)
    # Two boxes in one hull cut the case's corners.
    inner, outer = (axle[2] + 0.025, top - 0.025), (axle[2], top)
    case = box((-0.23, -0.005), (-0.18, 0.18), inner), box((-0.21, -0.005), (-0.155, 0.155), outer)
    kit.add(np.vstack(case), SHELL)
    angles = 2 * np.pi * np.arange(12)[:, None] / 12
    rim = axle + WHEEL_RADIUS_M * (np.sin(angles) * X - np.cos(angles) * Z)
    kit.pair(np.vstack([rim + 0.16 * Y, rim + 0.19 * Y]), PLASTIC)


HAND_PROPS: dict[str, Callable[[Kit, int], None]] = {
    "briefcase": _briefcase,
    "phone": _phone,
    "shield": _shield,
    "spear": _spear,
    "sword": _sword,
    "trolley": _trolley,
}


@cache
def hand_prop(name: str, hand: int) -> Character:
    """For the left hand, 0, or the right, 1."""
    kit = Kit(GRIP)
    HAND_PROPS[name](kit, 1 - 2 * hand)
    return kit.character()
