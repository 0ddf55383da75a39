import numpy as np
import pytest
from rigs import CLIPS, FPS, SKELETON, joined, joint_error, load, performed, write_bvh

from crowdforge.characters import quaternions
from crowdforge.characters.skeleton import Pose
from crowdforge.errors import CrowdforgeError

T_POSE = Pose(SKELETON.rest.translation[None], np.tile(quaternions.IDENTITY, (1, len(SKELETON.names), 1)))
T_POSE.rotation[0, SKELETON.names.index("left_upper_arm")] = quaternions.about(quaternions.X, 1.5)
T_POSE.rotation[0, SKELETON.names.index("right_upper_arm")] = quaternions.about(quaternions.X, -1.5)


def imported(folder, poses, name="take"):
    actor = load(folder, {name: write_bvh(folder / "take.bvh", poses)})
    return actor, actor.clips[0]


def with_a_walk(folder, name, entry):
    return load(folder, {name: entry, "gait": write_bvh(folder / "gait.bvh", performed("walk"))})


def slowest_foot(actor, clip):
    """K: the ground speed of the slowest foot joint, from each pose to the next."""
    skeleton = actor.character.skeleton
    feet = skeleton.world(clip.poses).translation[:, skeleton.legs[0].foot + skeleton.legs[1].foot, :2]
    velocity = (np.roll(feet, -1, axis=0) - feet) * len(feet) / clip.cycle + [clip.speed, 0]
    return np.linalg.norm(velocity, axis=-1).min(1)


@pytest.mark.parametrize("travel", [True, False])
@pytest.mark.parametrize("name", ["start", "walk", "jog", "run"])
def test_speed_cycle_and_contacts_are_found_travelling_or_in_place(tmp_path, name, travel):
    actor, clip = imported(tmp_path, performed(name, travel=travel, course=-2.2))
    assert clip.cycle == pytest.approx(CLIPS[name].cycle, abs=0.7 / FPS)
    assert clip.speed == pytest.approx(CLIPS[name].speed, rel=0.02 if travel else 0.06)
    phase = np.arange(100) / 100
    assert np.abs(clip.planted(phase) - CLIPS[name].planted(phase)).mean() < 0.1
    # A runner's foot covers 14 cm between frames, and a nearly straight knee magnifies what that loses.
    assert joint_error(actor, clip, name) < (0.1 if name in ("jog", "run") else 0.04)


@pytest.mark.parametrize("frames", [slice(None), slice(-1)], ids=["first frame repeated", "not repeated"])
def test_a_take_of_exactly_one_cycle_is_kept_whole(tmp_path, frames):
    take = performed("walk", 1, travel=False)
    assert imported(tmp_path, take.take(frames))[1].cycle == pytest.approx(
        (len(take.rotation) - 1) / FPS, rel=1e-4
    )


def test_a_noisy_drifting_take_loops_with_no_jump_and_grips_the_floor(tmp_path):
    take = performed("walk")
    noise = np.random.default_rng(1).normal(0, 0.002, take.rotation.shape)
    drift = (
        np.linspace(0, 0.1, len(noise))[:, None, None]
        * (np.arange(len(SKELETON.names)) > 0)[:, None]
        * [0, 1, 0, 0]
    )
    actor, clip = imported(tmp_path, Pose(take.translation, quaternions.unit(take.rotation + noise + drift)))
    points = actor.character.skeleton.world(clip.poses).translation
    steps = np.linalg.norm(np.roll(points, -1, axis=0) - points, axis=-1).max(1)
    assert steps[-1] <= 1.1 * steps[:-1].max()
    assert np.median(slowest_foot(actor, clip)) < 0.01


def test_feet_grip_where_the_root_was_keyed_too_fast(tmp_path):
    take = performed("walk")
    take.translation[:, 0, 0] *= 1.4
    actor, clip = imported(tmp_path, take)
    assert clip.speed == pytest.approx(CLIPS["walk"].speed, rel=0.06)
    assert np.median(slowest_foot(actor, clip)) < 0.01


def test_a_walk_round_a_bend_is_straightened(tmp_path):
    translation, rotation = performed("walk")
    turn = quaternions.about(quaternions.Z, translation[:, 0, 0] / 5)
    translation[:, 0] = quaternions.rotate(turn, translation[:, 0] * [0, 1, 1] - [0, 5, 0])
    rotation[:, 0] = quaternions.multiply(turn, rotation[:, 0])
    actor, clip = imported(tmp_path, Pose(translation, rotation))
    assert joint_error(actor, clip, "walk") < 0.03


def test_a_t_pose_at_either_end_is_left_out(tmp_path):
    take = joined(T_POSE, T_POSE, performed("idle", 0.15), T_POSE)
    actor = with_a_walk(tmp_path, "idle", write_bvh(tmp_path / "idle.bvh", take))
    hand = actor.character.skeleton.names.index("left_hand")
    assert actor.character.skeleton.world(actor.clips[0].poses).translation[:, hand, 2].max() < 1


def test_a_take_that_stands_and_then_walks_gives_what_its_name_asks_for(tmp_path):
    stand, walk = performed("idle", 0.4), performed("walk", 3)
    ease = stand.take(-1).mix(walk.take(0), np.linspace(0, 1, 15))
    path = write_bvh(tmp_path / "take.bvh", joined(stand, ease, walk))
    idle, start = load(tmp_path, {"idle": path, "start": path}).clips
    assert idle.speed == 0 and idle.cycle >= 2 and idle.contacts.all()
    assert start.speed == pytest.approx(CLIPS["walk"].speed, rel=0.02)


def test_frames_pick_a_part_of_a_take(tmp_path):
    walk, run = performed("walk", 3), performed("run", 2)
    frames = [len(walk.rotation) + 1, len(walk.rotation) + len(run.rotation)]
    entry = {"file": write_bvh(tmp_path / "take.bvh", joined(walk, run)), "frames": frames}
    assert load(tmp_path, {"take": entry}).clips[0].speed == pytest.approx(CLIPS["run"].speed, rel=0.03)


def test_a_stop_of_one_step_is_a_move_and_no_gait(tmp_path):
    actor = with_a_walk(tmp_path, "stop", write_bvh(tmp_path / "stop.bvh", performed("walk", 0.5)))
    assert [clip.name for clip in actor.clips] == ["gait"]
    assert [move.name for move in actor.moves] == ["stop"]


def test_a_single_pose_will_do_for_standing(tmp_path):
    path = write_bvh(tmp_path / "pose.bvh", performed("idle").take(slice(1)))
    assert with_a_walk(tmp_path, "idle", path).clips[0].speed == 0


@pytest.mark.parametrize(
    ("name", "take", "message"),
    [
        ("walk", performed("walk", 0.6), "no gait cycle was found in its 21 frames"),
        ("walk", performed("walk").take(slice(1)), "no gait cycle"),
        ("walk", performed("idle", 0.5), "no gait cycle"),
        ("take", performed("walk", 0.7), "no gait cycle"),
        ("take", performed("idle", 0.5), "no clip has a gait cycle"),
        ("walk", performed("walk").take(slice(None, None, -1)), "travels backwards"),
        ("idle", performed("run"), "never stands"),
    ],
)
def test_a_take_that_cannot_be_what_it_is_called_is_refused(tmp_path, name, take, message):
    with pytest.raises(CrowdforgeError, match=message):
        imported(tmp_path, take, name)
