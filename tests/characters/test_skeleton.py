import pytest
from scipy.spatial.transform import Rotation

from crowdforge.characters import legs, quaternions
from crowdforge.characters.mannequin import mannequin

SKELETON = mannequin().character.skeleton
WALK = next(clip for clip in mannequin().clips if clip.name == "walk")


def test_quaternions_agree_with_scipy():
    first, second = Rotation.random(20, 1), Rotation.random(20, 2)
    product = quaternions.multiply(second.as_quat(), first.as_quat())
    assert quaternions.matrix(product) == pytest.approx((second * first).as_matrix())
    assert quaternions.rotate(first.as_quat(), [1, 2, 3]) == pytest.approx(first.apply([1, 2, 3]))


def test_a_mix_goes_the_short_way_round():
    start, end = quaternions.about(quaternions.Z, [0.2, 0.4])
    assert quaternions.mix(start, -end, 0.5) == pytest.approx(quaternions.about(quaternions.Z, 0.3))


def test_world_poses_are_the_products_of_local_matrices():
    pose = WALK.sample(0.3)
    expected = pose.matrices()
    for joint, parent in enumerate(SKELETON.parents):
        if parent >= 0:
            expected[joint] = expected[parent] @ expected[joint]
    assert SKELETON.world(pose).matrices() == pytest.approx(expected)


def test_a_clip_loops_both_ways():
    for phase in (-2.004, 5.996):
        assert WALK.sample(phase).rotation == pytest.approx(WALK.sample(0.996).rotation)


def test_ankles_reach_their_targets_with_knees_forward_and_feet_level_as_they_were():
    before = legs.ankle_poses(SKELETON, WALK.poses)
    targets = before.translation * [0.6, 1.5, 1] + [0, 0, 0.1]
    pose = legs.reach(SKELETON, WALK.poses, targets)
    after = legs.ankle_poses(SKELETON, pose)
    assert after.translation == pytest.approx(targets, abs=1e-6)
    assert after.rotation == pytest.approx(before.rotation, abs=1e-6)
    hip, knee, ankle = SKELETON.world(pose).translation[:, SKELETON.legs[0][:3], 0].T
    assert (knee > (hip + ankle) / 2).all()


def test_a_straight_leg_bends_forward_and_a_far_target_only_straightens_it():
    leg = SKELETON.legs[0]
    ankles = legs.ankle_poses(SKELETON, SKELETON.rest).translation
    bent, stretched = (
        SKELETON.world(legs.reach(SKELETON, SKELETON.rest, ankles + rise * quaternions.Z)).translation
        for rise in (0.2, -3)
    )
    assert bent[leg.knee, 0] > 0.2
    assert stretched[leg.ankle] == pytest.approx(ankles[0], abs=1e-6)
