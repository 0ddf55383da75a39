from dataclasses import replace

import numpy as np
import pytest
from rigs import CLIPS, FIGURE, MESH, SKELETON, Saved, load, performed, write_bvh

from crowdforge.characters.character import ZONES
from crowdforge.characters.importing.clothing import clothe
from crowdforge.characters.skeleton import Leg, Pose, Skeleton


def test_the_figures_own_skeleton_gets_its_body_back_whatever_its_joints_are_called(tmp_path):
    nameless = Saved(tuple(f"bone{joint}" for joint in range(len(SKELETON.names))))
    actor = load(tmp_path, {"walk": write_bvh(tmp_path / "walk.bvh", performed("walk"), nameless)})
    character = actor.character
    assert {material.zone for material in character.materials} == {*ZONES[:5], None}
    assert character.height == pytest.approx(FIGURE.height, abs=0.01)
    phase = np.arange(8) / 8
    walking = character.skin(character.meshes[0], actor.clips[0].sample(phase))
    assert np.median(np.linalg.norm(walking - FIGURE.skin(MESH, CLIPS["walk"].sample(phase)), axis=-1)) < 0.02
    assert np.abs(walking[..., 2].min(1)).max() < 0.02


def test_long_arms_get_long_sleeves():
    longer = np.array([1.3 if name.endswith(("forearm", "hand")) else 1 for name in SKELETON.names])[:, None]
    walk = CLIPS["walk"]
    walk = replace(walk, poses=Pose(walk.poses.translation * longer, walk.poses.rotation))
    character = clothe(
        replace(SKELETON, rest=Pose(SKELETON.rest.translation * longer, SKELETON.rest.rotation))
    )
    hand = SKELETON.names.index("left_hand")
    on_hand = (MESH.weights * (MESH.joints == hand)).sum(1) == 1
    flesh = character.skin(character.meshes[0], walk.poses)[:, on_hand]
    wrist = SKELETON.world(walk.poses).translation[:, [hand]]
    reach = MESH.vertices[on_hand] - SKELETON.world(SKELETON.rest).translation[hand]
    np.testing.assert_allclose(
        np.linalg.norm(flesh - wrist, axis=-1)[0], np.linalg.norm(reach, axis=-1), atol=0.005
    )


def test_a_skeleton_of_nothing_but_legs_gets_a_whole_body():
    kept = [0, *SKELETON.legs[0][:3], *SKELETON.legs[1][:3]]
    rest = SKELETON.rest.take(np.array(kept))
    skeleton = Skeleton(tuple("abcdefg"), (-1, 0, 1, 2, 0, 4, 5), rest, (Leg(1, 2, 3), Leg(4, 5, 6)))
    character = clothe(skeleton)
    assert np.linalg.norm(character.meshes[0].vertices - MESH.vertices, axis=-1).max() < 0.05
