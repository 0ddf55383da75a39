from collections import Counter

import numpy as np
import pytest

from crowdforge.characters import legs, quaternions
from crowdforge.characters.character import ZONES
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import HEEL
from crowdforge.characters.mannequin.gaits import BALL
from crowdforge.characters.move import MOVE_FPS

FIGURE = mannequin().character
SKELETON, MESH = FIGURE.skeleton, FIGURE.merged()
CLIPS = {clip.name: clip for clip in mannequin().clips}
ACTIONS = {action.name: action for action in mannequin().actions}
MOVES = {move.name: move for move in mannequin().moves}
moves = pytest.mark.parametrize("name", MOVES)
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
    # Of shells that overlap, with their clothes.
    litres = np.linalg.det(MESH.vertices[MESH.faces]).sum() / 6 * 1000
    assert 85 < litres < 110
    assert MESH.weights.sum(axis=1) == pytest.approx(1)
    assert {FIGURE.materials[index].zone for index in MESH.face_material} == {*ZONES[:5], None}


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


def travelling(move, points):
    """K × N × 3, from the root's space to the world."""
    turned = quaternions.rotate(quaternions.about(quaternions.Z, move.path[:, 2:]), points)
    return turned + (move.path * [1, 1, 0])[:, None]


def joints(poses, *names):
    return SKELETON.world(poses).translation[:, [SKELETON.names.index(name) for name in names]]


@moves
def test_a_planted_foot_holds_its_place_on_the_floor_as_the_root_travels(name):
    move = MOVES[name]
    for side, leg in enumerate(SKELETON.legs):
        at, turned = legs.ankle_poses(SKELETON, move.poses)
        heel_and_ball = at[:, [side]] + quaternions.rotate(turned[:, [side]], [HEEL, BALL])
        slide = np.linalg.norm(np.diff(travelling(move, heel_and_ball), axis=0), axis=-1).min(axis=1)
        planted = move.contacts[:, side]
        assert slide[planted[1:] & planted[:-1]].max() * MOVE_FPS < 0.01
        shoe = np.isin(MESH.joints[:, 0], leg.foot)
        sole = FIGURE.skin(MESH, move.poses)[:, shoe, 2].min(axis=1)
        assert sole.min() > -0.005 and sole[planted].max() < 0.005


@moves
def test_legs_keep_clear_of_each_other(name):
    left, right = (
        joints(MOVES[name].poses, *(f"{side}_{joint}" for joint in ("shin", "foot", "toe")))
        for side in ("left", "right")
    )
    left, right = (np.concatenate(np.linspace(leg[:, :-1], leg[:, 1:], 6), axis=1) for leg in (left, right))
    assert np.linalg.norm(left[:, :, None] - right[:, None], axis=-1).min() > 0.11


@moves
def test_no_joint_jerks_much_more_than_in_the_gaits(name):
    def jerk(poses):
        return np.linalg.norm(np.diff(SKELETON.world(poses).translation, 2, axis=0), axis=-1).max()

    move = MOVES[name]
    gait = CLIPS[name[:3] if name[:3] in ("jog", "run") else "walk"]
    assert jerk(move.poses) < 1.3 * jerk(gait.sample(np.arange(90) / MOVE_FPS / gait.cycle))
    assert name[:3] in ("jog", "run") or move.contacts.any(axis=1).all()


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("walk_start", "idle", "walk"),
        ("walk_stop", "walk", "idle"),
        ("run_start", "idle", "run"),
        ("run_stop", "run", "idle"),
        ("turn_180", "idle", "idle"),
        ("step_aside", "idle", "idle"),
        ("walk_start_180", "idle", "walk"),
        ("walk_turn_90_outer", "walk", "walk"),
    ],
)
def test_a_move_begins_and_ends_with_half_a_second_like_a_clip(name, first, last):
    move, half = MOVES[name], MOVE_FPS // 2
    for frames, clip in ((slice(half), CLIPS[first]), (slice(-half, None), CLIPS[last])):
        own, clips = (SKELETON.world(poses).translation for poses in (move.poses.take(frames), clip.poses))
        assert np.linalg.norm(own[:, None] - clips, axis=-1).max(axis=2).min(axis=1).max() < 0.03
        speed = np.linalg.norm(np.diff(move.path[frames, :2], axis=0), axis=1) * MOVE_FPS
        assert speed == pytest.approx(clip.speed, abs=0.02)


@pytest.mark.parametrize(
    ("name", "degrees"), [("turn_90", 90), ("turn_180", 180), ("walk_turn_180_inner", 180)]
)
def test_a_turn_is_led_by_the_head_and_is_no_faster_than_an_agent(name, degrees):
    move = MOVES[name]
    turning = np.gradient(move.path[:, 2]) * MOVE_FPS
    assert np.degrees(move.path[-1, 2]) == pytest.approx(degrees) and np.abs(turning).max() < 2.5
    turned = SKELETON.world(move.poses).rotation[np.abs(turning).argmax(), list(SKELETON.neck)]
    chest, _, head = quaternions.rotate(turned, quaternions.X)[:, 1] * np.sign(degrees)
    assert head > chest + 0.2 and chest > 0


@pytest.mark.parametrize("name", ["turn_45", "step_aside", "step_back", "step_forward"])
def test_the_weight_is_on_the_right_foot_as_the_left_takes_a_first_step(name):
    move = MOVES[name]
    lifting = move.contacts[:, 0].argmin()
    assert move.contacts[lifting, 1] and joints(move.poses, "pelvis")[lifting + 3, 0, 1] < -0.02
