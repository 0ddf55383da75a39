from dataclasses import replace

import numpy as np
import pytest
from rigs import load, performed, write_bvh
from studio_rigs import RIGS

from crowdforge.characters.clip_list import load_move
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mirroring import mirrored
from crowdforge.characters.skeleton import Pose


def limbs(skeleton, move):
    """K × 2 sides × 6 joints × 3."""
    joints = [[*leg[:3], *arm] for leg, arm in zip(skeleton.legs, skeleton.arms, strict=True)]
    return skeleton.located(move.poses, joints).translation


@pytest.mark.parametrize("name", RIGS)
def test_each_limb_does_what_the_other_did_whatever_the_joints_axes(tmp_path, name):
    walk = write_bvh(tmp_path / "walk.bvh", performed("walk", course=2.0))
    skeleton = load(
        tmp_path, {"walk": walk}, character=RIGS[name].write(tmp_path / "rig.glb", {})
    ).character.skeleton
    move = load_move(skeleton, walk)
    (image,) = mirrored(skeleton, (move,))
    assert limbs(skeleton, image) == pytest.approx(limbs(skeleton, move)[:, ::-1] * [1, -1, 1], abs=0.002)
    assert (image.contacts == move.contacts[:, ::-1]).all()


def test_a_lopsided_figure_has_no_mirror_images():
    skeleton, moves = mannequin().character.skeleton, mannequin().moves[:1]
    translation = np.array(skeleton.rest.translation)
    translation[skeleton.arms[0].elbow, 0] += 0.2
    assert len(mirrored(skeleton, moves)) == 1
    assert mirrored(replace(skeleton, rest=Pose(translation, skeleton.rest.rotation)), moves) == ()
