"""The built-in figure's skeleton: 1.8 m tall, arms hanging, every joint's axes along the character's."""

from dataclasses import replace

import numpy as np

from crowdforge.characters.skeleton import Arm, Leg, Skeleton

HEIGHT_M = 1.8
SIDES = {"left": 1, "right": -1}  # the sign of y

# Name: parent, and place in character space.
TRUNK = {
    "pelvis": (None, (0.0, 0.0, 0.98)),
    "spine": ("pelvis", (-0.01, 0.0, 1.10)),
    "chest": ("spine", (-0.01, 0.0, 1.27)),
    "neck": ("chest", (-0.015, 0.0, 1.51)),
    "head": ("neck", (0.0, 0.0, 1.61)),
}
LEFT_LIMBS = {
    "upper_arm": ("chest", (-0.01, 0.18, 1.425)),
    "forearm": ("upper_arm", (-0.015, 0.235, 1.155)),
    "hand": ("forearm", (-0.005, 0.262, 0.905)),
    "thigh": ("pelvis", (0.0, 0.09, 0.93)),
    "shin": ("thigh", (0.0, 0.09, 0.505)),
    "foot": ("shin", (0.0, 0.09, 0.08)),
    "toe": ("foot", (0.135, 0.09, 0.02)),
}
# Where the sole meets the ground at heel strike, from the ankle.
HEEL = np.array([-0.055, 0.0, -0.08])


def _skeleton() -> Skeleton:
    joints = dict(TRUNK)
    for side, sign in SIDES.items():
        for name, (parent, (x, y, z)) in LEFT_LIMBS.items():
            joints[f"{side}_{name}"] = (parent if parent in TRUNK else f"{side}_{parent}", (x, sign * y, z))
    names = tuple(joints)

    def leg(side: str) -> Leg:
        hip, knee, ankle, toe = (names.index(f"{side}_{name}") for name in ("thigh", "shin", "foot", "toe"))
        return Leg(hip, knee, ankle, (toe,))

    def arm(side: str) -> Arm:
        return Arm(*(names.index(f"{side}_{name}") for name in ("upper_arm", "forearm", "hand")))

    neck = tuple(map(names.index, ("chest", "neck", "head")))
    return replace(Skeleton.of(joints), legs=tuple(map(leg, SIDES)), arms=tuple(map(arm, SIDES)), neck=neck)


SKELETON = _skeleton()
JOINT = {name: index for index, name in enumerate(SKELETON.names)}
