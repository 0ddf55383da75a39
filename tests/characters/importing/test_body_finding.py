import numpy as np
import pytest
from rigs import SKELETON, Y_UP, performed

from crowdforge.characters import quaternions
from crowdforge.characters.importing.body_finding import find_body
from crowdforge.characters.importing.source import Rig
from crowdforge.errors import CrowdforgeError

NAMELESS = [f"bone{joint}" for joint in range(len(SKELETON.names))]
POINTS = SKELETON.world(performed("walk", course=1)).translation


def body(names, parents, points, given=None):
    return find_body(Rig(tuple(names), np.array(parents), np.eye(4)[None]), points, given or {})


def find_legs(*rig):
    return body(*rig).legs


@pytest.mark.parametrize("turn", [quaternions.IDENTITY, Y_UP, quaternions.about(quaternions.X, np.pi)])
@pytest.mark.parametrize("clip", ["idle", "walk", "run"])
def test_legs_are_found_by_shape_where_names_say_nothing(clip, turn):
    points = quaternions.rotate(turn, SKELETON.world(performed(clip, 1, course=2.5)).translation)
    assert find_legs(NAMELESS, SKELETON.parents, points) == SKELETON.legs


@pytest.mark.parametrize(
    "names",
    [
        ("mixamorig:LeftFoot", "mixamorig:RightFoot"),
        ("lfoot", "rfoot"),
        ("foot.L", "foot.R"),
        ("Bip01 L Foot", "Bip01 R Foot"),
        ("L_Ankle", "R_Ankle"),
    ],
)
def test_feet_are_found_by_the_usual_names(names):
    left, right = SKELETON.legs
    named = NAMELESS.copy()
    named[right.ankle], named[left.ankle] = names  # crossed, so that shape cannot give this answer
    assert find_legs(named, SKELETON.parents, POINTS) == (right, left)


def test_feet_that_the_artist_names_win():
    left, right = SKELETON.legs
    assert find_legs(
        NAMELESS, SKELETON.parents, POINTS, {"left_foot": right.ankle, "right_foot": left.ankle}
    ) == (right, left)


def test_a_twist_joint_is_not_taken_for_the_knee():
    # A pelvis, then for each leg: hip, twist, knee, twist, ankle and toe.
    chain = np.array(
        [[0, 0.1, 1], [0.05, 0.1, 0.8], [0.1, 0.1, 0.6], [0.05, 0.1, 0.35], [0, 0.1, 0.1], [0.15, 0.1, 0]]
    )
    points = np.vstack([[0, 0, 1], chain, chain * [1, -1, 1]])[None]
    legs = find_legs(NAMELESS[:13], [-1, 0, 1, 2, 3, 4, 5, 0, 7, 8, 9, 10, 11], points)
    assert legs == ((1, 3, 5, (6,)), (7, 9, 11, (12,)))


def test_a_skeleton_with_no_legs_is_refused():
    with pytest.raises(CrowdforgeError, match="no pair of legs"):
        find_legs(NAMELESS[:5], SKELETON.parents[:5], POINTS[:, :5])


def test_arms_and_neck_are_found_by_shape():
    found = body(NAMELESS, SKELETON.parents, SKELETON.world(performed("jog", travel=False)).translation)
    assert (found.arms, found.neck) == (SKELETON.arms, SKELETON.neck)
