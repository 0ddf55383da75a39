"""The built-in people's bodies, gaits and clothes."""

import numpy as np
import pytest

from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.characters.mannequin.people import person
from crowdforge.characters.skeleton import Pose
from crowdforge.scene.people import KINDS

LOWER = [joint for name, joint in JOINT.items() if name.endswith(("pelvis", "spine", "thigh", "shin"))]


def part(kind, name):
    return person(kind).wardrobe.parts[f"{kind}_{name}"]()


def played(kind, name):
    return next(each for each in (*person(kind).clips, *person(kind).actions) if each.name == name)


def place(kind, joint):
    skeleton = person(kind).character.skeleton
    return skeleton.world(skeleton.rest).translation[JOINT[joint]] / person(kind).character.height


def test_each_kind_has_its_own_proportions():
    heads = {kind: person(kind).wardrobe.parts["head"]() for kind in KINDS}
    tall = {kind: head.height / np.ptp(head.merged().vertices[:, 2]) for kind, head in heads.items()}
    assert 5.8 < tall["child"] < 6.5 and 7.3 < tall["woman"] < tall["man"] < 8
    assert place("child", "left_thigh")[2] < place("man", "left_thigh")[2] - 0.025
    assert place("woman", "left_upper_arm")[1] < 0.9 * place("man", "left_upper_arm")[1]
    assert place("old_man", "head")[0] > place("man", "head")[0] + 0.05
    girths = [np.ptp(part("man", f"{build}_t_shirt").merged().vertices[:, 0]) for build in ("slim", "heavy")]
    assert girths[1] > 1.25 * girths[0]


def test_the_old_take_shorter_steps_and_children_swing_their_arms_further():
    def swing(kind):
        poses = played(kind, "walk").poses
        return np.ptp(person(kind).character.skeleton.world(poses).translation[:, JOINT["left_hand"], 0])

    assert played("old_man", "walk").stride < played("woman", "walk").stride < played("man", "walk").stride
    assert 1.5 * swing("old_woman") < swing("man") < swing("child") / 1.15


@pytest.mark.parametrize("kind", KINDS)
def test_everyone_walks_on_the_floor_and_lies_on_it(kind):
    figure = person(kind).character
    mesh = figure.merged()
    for clip in person(kind).clips[1:]:
        lowest = figure.skin(mesh, clip.poses.take(np.s_[::4]))[..., 2].min(axis=1)
        assert lowest.min() > -0.005 and lowest[clip.contacts[::4].any(axis=1)].max() < 0.008
    lying = figure.skin(mesh, played(kind, "dead").poses)[..., 2]
    assert lying.min() > -0.05 and lying.max() < 0.45


def winding(points, triangles):
    """P: about 1 for a point within the sheet of T × 3 × 3 triangles, and about 0 for one outside."""
    a, b, c = np.moveaxis(triangles[None] - points[:, None, None], 2, 0)
    la, lb, lc = (np.linalg.norm(each, axis=-1) for each in (a, b, c))
    below = la * lb * lc + np.vecdot(a, b) * lc + np.vecdot(b, c) * la + np.vecdot(c, a) * lb
    return np.arctan2(np.vecdot(a, np.cross(b, c)), below).sum(axis=1) / (2 * np.pi)


@pytest.mark.parametrize(
    ("kind", "build", "outer", "inner"),
    [
        ("woman", "heavy", "skirt", "skirt"),
        ("woman", "slim", "coat", "skirt"),
        ("old_woman", "average", "long_skirt", "long_skirt"),
        ("old_woman", "heavy", "raincoat", "long_skirt"),
        ("man", "average", "coat", "trousers"),
        ("child", "slim", "dress", "dress"),
    ],
)
def test_nothing_pokes_through_a_skirt_or_a_coat(kind, build, outer, inner):
    cloth, under = (part(kind, f"{build}_{name}") for name in (outer, inner))
    outside, inside = cloth.merged(), under.merged()
    corners = outside.vertices[outside.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_skin = np.array([each.zone == "skin" for each in cloth.materials])[outside.face_material]
    # Not its lining, nor the sleeves.
    hanging = (normals[:, 2] > -0.4 * np.linalg.norm(normals, axis=1)) & (corners[..., 2].max(axis=1) < 1.07)
    hanging &= ~is_skin & np.isin(outside.joints[outside.faces[:, 0], 0], LOWER)
    hem, legs = corners[hanging][..., 2].min(), np.unique(inside.faces[is_skin if outer == inner else ...])
    covered = legs[(inside.vertices[legs, 2] > hem + 0.04) & (inside.vertices[legs, 2] < 0.8)]
    # Nor the lining of the one within, which ends on the plane x = 0.
    covered = covered[
        np.isin(inside.joints[covered, 0], LOWER) & (np.abs(inside.vertices[covered, 0]) > 0.005)
    ]
    assert len(covered) >= 12
    for name in ("fast_walk", "run", "sit_in", "fall"):
        poses = played(kind, name).sample(np.linspace(0, 1, 9))
        for pose in map(Pose, *poses):
            within = winding(
                under.skin(inside, pose)[covered], cloth.skin(outside, pose)[outside.faces[hanging]]
            )
            assert within.min() > 0.25, name
