"""An artist's glTF model with no skeleton: a thing to hold, or an agent that moves as one piece."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Actor, Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing.fitting import Fit, fit_character
from crowdforge.characters.importing.source import ShadedMesh
from crowdforge.characters.keying import keyed, lying, posed, resting
from crowdforge.characters.models.kit import rig
from crowdforge.errors import CrowdforgeError

SKELETON = rig({"root": (None, (0, 0, 0))})
# From glTF's axes, where +Y is up and +Z the front.
AS_AGENT = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
AS_HAND_PROP = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])


def rigid_prop(parts: list[ShadedMesh], scale: float) -> Character:
    return _character(parts, AS_HAND_PROP * scale, np.zeros(3))


def rigid_actor(parts: list[ShadedMesh]) -> Actor:
    """Centred in plan. Heights are kept, so that a hull stays in the water."""
    points = np.vstack([part.mesh.vertices for part in parts]) @ AS_AGENT.T
    figure = _character(parts, AS_AGENT, -(points.min(axis=0) + points.max(axis=0)) / 2 * [1, 1, 0])
    radius = float(np.linalg.norm(figure.merged().vertices[:, :2], axis=1).max())
    if min(radius, figure.height) <= 0:
        raise CrowdforgeError("nothing of it is above its origin. Stand it there, and export it with +Y up.")
    figure = replace(figure, radius=radius)
    still = Clip("idle", posed(SKELETON, 1, {}, {}), 1.0, 0.0, np.ones((1, 2), bool))
    jolt = keyed(SKELETON, "flinch", (0, 0.12, 0.3, 0.5), {"root": [0, (6, 0, 0), (-3, 0, 0), 0]})
    over = {"root": [0, (25, 0, 0), (90, 0, 10)]}
    fall = keyed(SKELETON, "fall", (0, 0.35, 0.75), over, plays="hold", whole=True)
    fall = resting(figure, fall, sink=max(0, -points[:, 2].min()))
    actions = (jolt, replace(jolt, name="stumble"), fall, lying(fall))
    return Actor(figure, (still, replace(still, name="slow", speed=1.0)), actions)


def _character(parts: list[ShadedMesh], turn: NDArray, shift: NDArray) -> Character:
    placing = np.eye(4)
    placing[:3] = np.column_stack([turn, shift])
    bound = [
        ShadedMesh(
            replace(mesh, joints=0 * mesh.joints[:, :1], weights=np.ones((len(mesh.vertices), 1))), materials
        )
        for mesh, materials in parts
    ]
    return fit_character(Fit(SKELETON, [0], placing), bound)
