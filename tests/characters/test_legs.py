import numpy as np
import pytest

from crowdforge.characters import legs
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.quaternions import about
from crowdforge.characters.skeleton import Pose


@pytest.mark.parametrize("degrees", [20, 0, -5, -15])
def test_a_knee_bends_forward_even_from_a_leg_that_is_past_straight(degrees):
    skeleton = mannequin().character.skeleton
    knees, rotation = [leg.knee for leg in skeleton.legs], skeleton.rest.rotation.copy()
    rotation[knees] = about(np.array([0, 1.0, 0]), np.radians(degrees))
    ankles = legs.ankle_poses(skeleton, skeleton.rest).translation + np.array([0, 0, 0.15])
    bent = legs.reach(skeleton, Pose(skeleton.rest.translation, rotation), ankles)
    assert legs.ankle_poses(skeleton, bent).translation == pytest.approx(ankles, abs=1e-6)
    assert (skeleton.world(bent).translation[knees, 0] > 0.15).all()
