"""The forms of the built-in figure's bare body, and the joints that move each place on them.

Weights depend only on where a point is. So layers of cloth bend as one, and stay one within another.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.mannequin.lofting import Form, ramp, rigid

# The columns of a top or a skirt. Layers that have the same ones bend alike between them too.
_HALF = np.array([0, 9, 26, 46, 68, 90, 112, 134, 154, 171])
ANGLES = np.concatenate([_HALF, _HALF + 180])
# Within this of the midline, cloth that hangs round both legs is shared between them.
SHARED_M = 0.03


def _trunk_and_legs(points: NDArray, z: NDArray, shared: float = SHARED_M) -> dict[str, ArrayLike]:
    left, leg = ramp(points[..., 1], -shared, shared), ramp(z, 1.0, 0.79)
    shin, foot = ramp(z, 0.565, 0.445), 0.6 * ramp(z, 0.14, 0.06)
    spine, chest, neck, head = (
        ramp(z, *ends) for ends in ((1, 1.13), (1.13, 1.3), (1.5, 1.56), (1.55, 1.62))
    )
    shares: dict[str, ArrayLike] = {"pelvis": 1 - leg - spine, "spine": spine - chest, "chest": chest - neck}
    shares |= {"neck": neck - head, "head": head}
    for side, own in (("left", left), ("right", 1 - left)):
        shares |= {f"{side}_thigh": own * (leg - shin), f"{side}_shin": own * (shin - foot)}
        shares[f"{side}_foot"] = own * foot
    return shares


def _arm(_: NDArray, z: NDArray) -> dict[str, ArrayLike]:
    arm = np.interp(z, (1.345, 1.39, 1.41, 1.42), (1, 0.85, 0.45, 0))
    forearm, hand = ramp(z, 1.205, 1.105), ramp(z, 0.935, 0.875)
    return {
        "chest": 1 - arm,
        "left_upper_arm": arm - forearm,
        "left_forearm": forearm - hand,
        "left_hand": hand,
    }


# fmt: off
# Below the hips, it is what a skirt hangs on.
TRUNK = Form([
    # z     back    front  y  half width, squareness, tilt
    (0.380, -0.135, 0.112, 0, 0.200, 2.6, 0),
    (0.560, -0.122, 0.116, 0, 0.194, 2.6, 0),
    (0.680, -0.118, 0.112, 0, 0.190, 2.7, 0),
    (0.790, -0.118, 0.102, 0, 0.184, 2.8, 0),
    (0.870, -0.120, 0.092, 0, 0.175, 2.6, 0),
    (0.930, -0.122, 0.094, 0, 0.170, 2.5, 0),
    (1.000, -0.108, 0.099, 0, 0.159, 2.4, 0),
    (1.060, -0.096, 0.102, 0, 0.150, 2.4, 0),
    (1.130, -0.092, 0.104, 0, 0.146, 2.4, 0),
    (1.220, -0.102, 0.111, 0, 0.151, 2.4, 0),
    (1.310, -0.115, 0.117, 0, 0.160, 2.5, 0),
    (1.390, -0.117, 0.102, 0, 0.168, 2.5, 0),
    (1.445, -0.105, 0.074, 0, 0.172, 2.3, 0),
    (1.478, -0.091, 0.053, 0, 0.150, 2.1, 0),
    (1.505, -0.079, 0.042, 0, 0.098, 2.0, 0),
    (1.530, -0.068, 0.042, 0, 0.060, 2.0, 0),
    (1.570, -0.061, 0.047, 0, 0.053, 2.0, 0),
    (1.640, -0.060, 0.054, 0, 0.054, 2.0, 0),
], _trunk_and_legs)
LEG = Form([
    (0.060, -0.042, 0.038, 0.090, 0.031, 2, 0),
    (0.140, -0.036, 0.028, 0.090, 0.028, 2, 0),
    (0.260, -0.056, 0.033, 0.090, 0.041, 2, 0),
    (0.370, -0.072, 0.040, 0.091, 0.053, 2, 0),
    (0.450, -0.058, 0.046, 0.090, 0.049, 2, 0),
    (0.505, -0.049, 0.058, 0.090, 0.051, 2, 0),
    (0.570, -0.056, 0.066, 0.091, 0.058, 2, 0),
    (0.680, -0.074, 0.082, 0.092, 0.073, 2, 0),
    (0.790, -0.094, 0.087, 0.091, 0.082, 2, 0),
], partial(_trunk_and_legs, shared=0.001))
ARM = Form([
    (0.742, -0.016, 0.026, 0.240, 0.008, 2.4, -40),
    (0.772, -0.030, 0.036, 0.256, 0.011, 2.6, -22),
    (0.815, -0.037, 0.041, 0.266, 0.014, 2.6, -6),
    (0.860, -0.035, 0.040, 0.265, 0.018, 2.4, 0),
    (0.905, -0.031, 0.022, 0.262, 0.019, 2, 4),
    (1.000, -0.042, 0.024, 0.252, 0.028, 2, 6),
    (1.100, -0.055, 0.030, 0.241, 0.038, 2, 6),
    (1.155, -0.057, 0.024, 0.235, 0.037, 2, 7),
    (1.210, -0.057, 0.030, 0.225, 0.038, 2, 8),
    (1.280, -0.062, 0.037, 0.212, 0.042, 2, 10),
    (1.345, -0.067, 0.042, 0.200, 0.047, 2, 16),
    (1.390, -0.071, 0.046, 0.184, 0.049, 2, 36),
    (1.410, -0.074, 0.046, 0.160, 0.051, 2, 64),
    (1.420, -0.076, 0.044, 0.115, 0.058, 2, 86),
], _arm)
THUMB = Form([
    (0.808, 0.040, 0.055, 0.243, 0.007, 2, -10),
    (0.842, 0.032, 0.056, 0.248, 0.011, 2, -10),
    (0.888, 0.000, 0.030, 0.258, 0.014, 2, 0),
], rigid("left_hand"))
HEAD = Form([
    (1.562,  0.040, 0.084, 0, 0.018, 2.0, 0),
    (1.574,  0.005, 0.098, 0, 0.040, 2.0, 0),
    (1.596, -0.035, 0.100, 0, 0.058, 2.0, 0),
    (1.622, -0.060, 0.104, 0, 0.066, 2.1, 0),
    (1.652, -0.078, 0.101, 0, 0.072, 2.3, 0),
    (1.680, -0.089, 0.095, 0, 0.074, 2.4, 0),
    (1.703, -0.093, 0.101, 0, 0.075, 2.4, 0),
    (1.735, -0.090, 0.096, 0, 0.073, 2.3, 0),
    (1.762, -0.076, 0.080, 0, 0.062, 2.2, 0),
    (1.780, -0.052, 0.054, 0, 0.042, 2.0, 0),
    (1.788, -0.024, 0.024, 0, 0.019, 2.0, 0),
], rigid("head"))
# fmt: on
