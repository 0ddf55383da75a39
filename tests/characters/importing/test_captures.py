import numpy as np
import pytest
from rigs import CLIPS, SKELETON, joined, load, performed, write_bvh, write_gltf
from scripted import SHARED, needs_shared

from crowdforge.characters import quaternions
from crowdforge.characters.move import MOVE_FPS
from crowdforge.characters.skeleton import Pose
from crowdforge.errors import CrowdforgeError

ACCAD = SHARED / "data" / "mocap" / "accad"
RADIUS = 2.5


def turning():
    translation, rotation = performed("walk", 3)
    turn = quaternions.about(quaternions.Z, translation[:, 0, 0] / RADIUS)
    translation[:, 0] = quaternions.rotate(turn, translation[:, 0] * [0, 1, 1] - [0, RADIUS, 0])
    rotation[:, 0] = quaternions.multiply(turn, rotation[:, 0])
    return Pose(translation, rotation)


def starting():
    stand, walk = performed("idle", 0.4), performed("walk", 4)
    return joined(stand, stand.take(-1).mix(walk.take(0), np.linspace(0, 1, 15)), walk)


def lying_down():
    translation, rotation = performed("idle", 0.4)
    rotation[:, 0] = quaternions.about(quaternions.Y, np.linspace(0, 1.5, len(rotation)))
    return Pose(translation, rotation)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    backing = performed("walk", 4, course=1).take(slice(None, None, -1))
    takes = performed("idle", 0.5), backing, performed("walk"), performed("run", 3), turning(), starting()
    for name, take in zip("abcdefg", (*takes, lying_down()), strict=True):
        write_bvh(folder / f"{name}.bvh", take)
    (folder / "notes.txt").write_text("Shot on Tuesday.")
    return folder


@pytest.fixture(scope="module")
def actor(folder):
    return load(folder, None, captures=".")


def travel(move):
    """K: the root's velocity as it sees it, forward + left × i."""
    return np.gradient(move.path[:, :2] @ [1, 1j]) * MOVE_FPS * np.exp(-1j * move.path[:, 2])


def test_unlabelled_takes_are_sorted_into_a_stand_gaits_and_moves(actor):
    speeds = {"a": 0, "c": CLIPS["walk"].speed, "d": CLIPS["run"].speed}
    assert {clip.name: clip.speed for clip in actor.clips} == pytest.approx(speeds, rel=0.03)
    assert [move.name for move in actor.moves] == ["b", "e", "f"]


def test_an_imported_skeleton_knows_its_arms_and_neck(actor):
    def named(skeleton):
        return [skeleton.names[joint] for part in (*skeleton.arms, skeleton.neck) for joint in part]

    assert named(actor.character.skeleton) == named(SKELETON)


def test_one_who_backs_away_heads_the_way_that_they_face(actor):
    assert np.median(travel(actor.moves[0]).real) == pytest.approx(-CLIPS["walk"].speed, rel=0.03)


def test_a_moves_root_follows_the_bend_without_the_sway(actor):
    move = actor.moves[1]
    turn_rate = np.gradient(move.path[:, 2])[20:-20] * MOVE_FPS
    np.testing.assert_allclose(turn_rate, CLIPS["walk"].speed / RADIUS, rtol=0.2)
    assert np.abs(travel(move).imag[15:-15]).max() < 0.08


def test_a_moves_planted_feet_are_still_and_on_the_floor(actor):
    move, skeleton = actor.moves[1], actor.character.skeleton
    at, rest = (skeleton.world(each).translation for each in (move.poses, skeleton.rest))
    plan = at @ [1, 1j, 0] * np.exp(1j * move.path[:, 2:]) + (move.path[:, :2] @ [1, 1j])[:, None]
    assert move.contacts.any(1).all() and 0.5 < move.contacts.mean() < 0.7
    for leg, planted in zip(skeleton.legs, move.contacts.T, strict=True):
        assert np.median(np.abs(np.gradient(plan[:, leg.foot], axis=0)).min(1)[planted]) * MOVE_FPS < 0.1
        assert np.abs(np.median((at - rest)[planted][:, leg.foot, 2].min(1))) < 0.01


def test_a_take_that_lies_down_is_left_out_with_a_note(folder, caplog):
    assert not load(folder, None, captures=["c.bvh", "g.bvh"]).moves
    assert "lie down, sit or crouch, so they are left out: g." in caplog.text


def test_a_run_in_place_with_the_shoulders_turned_aside_is_no_gait(folder, tmp_path):
    strafe = performed("run", 3, travel=False)
    strafe.rotation[:, SKELETON.neck[0]] = quaternions.about(quaternions.Z, 1.0)
    path = write_bvh(tmp_path / "strafe.bvh", strafe)
    clips = load(folder, None, captures=["c.bvh", path]).clips
    assert [clip.name for clip in clips] == ["c"]


def test_a_start_alone_gives_a_stand_and_a_walk(folder):
    stand, walk = load(folder, None, captures="f.*").clips
    assert (stand.speed, walk.speed) == pytest.approx((0, CLIPS["walk"].speed), rel=0.03)


def test_named_clips_come_first_and_captures_add_what_they_lack(folder):
    actor = load(folder, {"walk": "c.bvh", "bend": "e.bvh", "walk_back": "b.bvh"}, captures="[acd].bvh")
    assert [clip.name for clip in actor.clips] == ["a", "walk", "bend", "d"]
    assert [move.name for move in actor.moves] == ["bend", "walk_back"]


def test_every_animation_of_a_file_is_a_capture_even_in_place(tmp_path):
    takes = {"one": performed("walk", travel=False), "two": turning()}
    actor = load(tmp_path, None, captures=write_gltf(tmp_path / "all.glb", takes))
    assert ([clip.name for clip in actor.clips], [move.name for move in actor.moves]) == (["one"], ["two"])


@pytest.mark.parametrize(
    ("captures", "message"),
    [
        ("*.glb", r'captures: no BVH, .* file was found at "\*.glb"'),
        (["c.bvh", "gone"], r"captures.*gone"),
        ("b.bvh", "no clip has a gait cycle"),
    ],
)
def test_captures_that_give_nothing_are_refused(folder, captures, message):
    with pytest.raises(CrowdforgeError, match=message):
        load(folder, None, captures=captures)


@needs_shared
def test_a_public_session_gives_its_gaits_starts_stops_turns_and_sidesteps(tmp_path):
    actor = load(tmp_path, None, captures=ACCAD)
    assert [clip.name for clip in actor.clips if clip.speed] == ["Male1_B3_Walk", "Male1_C03_Run"]
    moves = {move.name.split("_")[1]: move for move in actor.moves}
    assert {"B1", "B2", "B6", "B15", "C01", "C05", "C14"} <= set(moves) and not {"A8", "A10"} & set(moves)
    assert np.degrees(moves["B12"].path[-1, 2]) == pytest.approx(-90, abs=10)
    assert travel(moves["B22"]).imag.max() > 0.6 and travel(moves["B6"]).real.max() < -0.7
