from collections import Counter

import numpy as np
import pytest

from crowdforge.characters import legs
from crowdforge.characters.character import ZONES
from crowdforge.characters.mannequin import mannequin

FIGURE = mannequin().character
SKELETON, MESH = FIGURE.skeleton, FIGURE.merged()
CLIPS = {clip.name: clip for clip in mannequin().clips}
ACTIONS = {action.name: action for action in mannequin().actions}
gaits = pytest.mark.parametrize("name", ["start", "walk", "fast_walk", "jog", "run"])


def place(clip, joint, phase):
    return SKELETON.world(clip.sample(phase)).translation[..., SKELETON.names.index(joint), :]


def test_the_figure_stands_on_the_ground_at_its_stated_height():
    assert (MESH.vertices[:, 2].min(), MESH.vertices[:, 2].max()) == pytest.approx((0, FIGURE.height))
    idling = FIGURE.skin(MESH, CLIPS["idle"].poses)[..., 2]
    assert idling.max(axis=1) == pytest.approx(1.8, abs=0.005)


def test_the_skin_is_wound_outward_weighted_and_zoned():
    edges = Counter(zip(MESH.faces.ravel(), np.roll(MESH.faces, 1, axis=1).ravel(), strict=True))
    assert max(edges.values()) == 1
    litres = np.linalg.det(MESH.vertices[MESH.faces]).sum() / 6 * 1000
    assert 65 < litres < 90
    assert MESH.weights.sum(axis=1) == pytest.approx(1)
    assert {FIGURE.materials[index].zone for index in MESH.face_material} == set(ZONES)


@gaits
def test_a_planted_foot_touches_the_ground_and_none_goes_through_it(name):
    clip = CLIPS[name]
    left_sole = FIGURE.skin(MESH, clip.poses)[:, MESH.vertices[:, 1] > 0, 2].min(axis=1)
    assert left_sole.min() > -0.003
    assert left_sole[clip.contacts[:, 0]].max() < 0.005
    assert left_sole.max() > 0.03


@gaits
def test_the_left_heel_strikes_at_phase_zero_and_the_toe_leaves_last(name):
    clip = CLIPS[name]
    assert clip.contacts[0, 0] and not clip.contacts[-1, 0]
    leaving = clip.contacts[:, 0].mean()
    striking, flat, pushing = (
        place(clip, "left_toe", p) - place(clip, "left_foot", p) for p in (0, 0.1, leaving)
    )
    assert striking[2] > flat[2] + 0.01 > pushing[2] + 0.04


@gaits
def test_arms_swing_against_the_legs(name):
    hand, foot = (place(CLIPS[name], joint, np.arange(24) / 24)[:, 0] for joint in ("left_hand", "left_foot"))
    assert np.corrcoef(hand, foot)[0, 1] < -0.7


def test_runners_lean_and_fly_and_walkers_do_neither():
    lean = {name: (place(clip, "neck", 0) - place(clip, "pelvis", 0))[0] for name, clip in CLIPS.items()}
    assert lean["run"] > lean["jog"] > lean["walk"] + 0.03
    assert [name for name, clip in CLIPS.items() if not clip.contacts.any(axis=1).all()] == ["jog", "run"]


@pytest.mark.parametrize(("speed", "stride"), [(1.09, 1.28), (1.69, 1.63), (2.76, 2.23), (3.94, 2.76)])
def test_strides_are_those_of_cmu_subject_16(speed, stride):
    speeds, strides = zip(*((clip.speed, clip.stride) for clip in CLIPS.values()), strict=True)
    assert np.interp(speed, speeds, strides) == pytest.approx(stride, rel=0.06)


def test_sitting_down_sitting_and_rising_join_each_other_and_the_stand():
    down, sit, up = (SKELETON.world(ACTIONS[name].poses).translation for name in ("sit_in", "sit", "sit_out"))
    for seated in (down[-1], sit[-1], up[0]):
        assert seated == pytest.approx(sit[0], abs=1e-6)
    for standing in (down[0], up[-1]):
        assert standing == pytest.approx(SKELETON.world(CLIPS["idle"].poses.mean()).translation, abs=0.01)


@pytest.mark.parametrize("name", ["sit_in", "sit", "sit_out"])
def test_a_sitter_keeps_the_feet_still_and_the_hips_out_of_the_seat(name):
    poses = ACTIONS[name].poses
    for part in legs.ankle_poses(SKELETON, poses):
        assert np.ptp(part, axis=0).max() < 1e-3
    joints = SKELETON.world(poses).translation
    assert joints[:, [leg.hip for leg in SKELETON.legs], 2].min() == pytest.approx(0.55, abs=0.003)
    assert np.abs(np.diff(joints, 2, axis=0)).max() < 0.008
