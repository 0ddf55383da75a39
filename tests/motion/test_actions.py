"""What starts an action, and how it blends with the gait."""

from dataclasses import replace

import numpy as np
import pytest
from rigs import PLAIN, SKELETON, Saved, performed, write_bvh, write_gltf, write_list
from walks import FPS, TIME, journey, trace_of

from crowdforge.characters import quaternions
from crowdforge.characters.keying import lying
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.opening import open_shot
from crowdforge.motion import cast_list, cueing
from crowdforge.motion.cues import Cues
from crowdforge.trace import Events, reader

STATES = ("moving", "talking", "calling", "dead")
ACTIONS = {action.name: action for action in mannequin().actions}
# As an artist's: getting up, backward.
RISE = next(action for action in mannequin().actions if action.name == "get_up")
FALL = replace(RISE, name="fall", plays="hold", poses=RISE.poses.take(np.s_[::-1]))
ACTIONS |= {"fall": FALL, "dead": lying(FALL)}


def acting(path, *, events=(), states=(), speed=1.3, count=1):
    """`events` are times and kinds, and `states` are spans and names. Every agent has them all."""
    state = np.zeros((len(TIME), count), int)
    for start, stop, name in states:
        state[(start <= TIME) & (stop > TIME)] = STATES.index(name)
    rows = [(time, agent, kind, -1) for time, kind in events for agent in range(count)]
    listed = Events(*zip(*rows, strict=True)) if rows else None
    return trace_of(path, [journey(speed)] * count, states=STATES, state=state, events=listed)


def cues_of(shot):
    return Cues(*map(np.concatenate, zip(*(block.cues for block in shot.blocks()), strict=True)))


def played(trace, **options):
    """The first agent's actions in turn, each with the first and last time that it shows."""
    with open_shot(trace, **options) as shot:
        found, actions = cues_of(shot), shot.cast.roles[0].actor.actions
    action, progress, _ = (part[:, 0] for part in found.acting)
    again = (np.diff(progress) < 0) & np.array([each.plays != "loop" for each in actions])[action[1:]]
    runs = np.split(np.arange(len(action)), np.flatnonzero((np.diff(action) != 0) | again) + 1)
    return [(actions[action[run[0]]].name, *TIME[run[[0, -1]]]) for run in runs if action[run[0]] >= 0]


def joints(trace, **options):
    with open_shot(trace, heroes=1, **options) as shot:
        return shot.characters[0].skeleton.world(next(shot.baked_heroes()).pose).translation


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ({"events": [(1, "wound"), (3, "hit"), (5, "arrive")]}, [("flinch", 1, 1.6), ("stumble", 3, 4.2)]),
        # The blow lands at the event.
        ({"events": [(2, "shoot")]}, [("attack", 1.58, 2.48)]),
        # Rapid fire does not keep restarting the swing.
        (
            {"events": [(2, "shoot"), (2.2, "shoot"), (3, "shoot")]},
            [("attack", 1.58, 2.58), ("attack", 2.58, 3.48)],
        ),
        ({"events": [(2, "shoot"), (2.1, "wound")]}, [("attack", 1.58, 2.1), ("flinch", 2.1, 2.7)]),
        ({"states": [(1, 2, "talking"), (2.2, 3, "talking")]}, [("talk", 1, 3)]),
        (
            {"states": [(1, 5, "calling")], "events": [(2, "wound")]},
            [("wave", 1, 2), ("flinch", 2, 2.6), ("wave", 2.6, 5)],
        ),
        (
            {"states": [(2, 9, "dead")], "events": [(1.7, "wound"), (2, "wound"), (4, "shoot")]},
            [("flinch", 1.7, 2), ("fall", 2, 6)],
        ),
    ],
)
def test_states_and_events_start_actions_one_at_a_time(tmp_path, script, expected):
    found = played(acting(tmp_path / "t.h5", **script))
    assert [name for name, *_ in found] == [name for name, *_ in expected]
    np.testing.assert_allclose([row[1:] for row in found], [row[1:] for row in expected], atol=1.1 / FPS)


def test_a_clip_list_chooses_what_starts_each_action(tmp_path, caplog):
    trace = acting(tmp_path / "t.h5", events=[(1, "wound"), (3, "arrive")], states=[(5, 9, "talking")])
    clips = tmp_path / "cast.yaml"
    clips.write_text("states: {talking: wave}\nevents:\n  wound: none\n  arrive: stumble\n  arive: wave")
    assert [name for name, *_ in played(trace, clips=clips)] == ["stumble", "wave"]
    assert 'cast.yaml:5: events.arive: never occurs in this take. Did you mean "arrive"?' in caplog.text


def test_actions_blend_in_and_out_with_no_jump_and_the_feet_keep_to_the_gait(tmp_path):
    script = {"events": [(1, "shoot"), (1.2, "wound"), (2, "hit")], "states": [(3.6, 5, "calling")]}
    plain, busy = joints(acting(tmp_path / "a.h5")), joints(acting(tmp_path / "b.h5", **script))
    feet, away = [JOINT["left_foot"], JOINT["right_foot"]], np.linalg.norm(busy - plain, axis=-1).max(axis=1)
    assert busy[:, feet] == pytest.approx(plain[:, feet], abs=0.003)
    assert busy[round(4.3 * FPS), JOINT["right_hand"], 2] > 1.6
    assert away[TIME < 0.58].max() == away[TIME > 5].max() == 0
    for edge in (0.6, 3.6, 5):
        assert away[np.abs(TIME - edge) < 1.2 / FPS].max() < 0.12
    # The attack turns into the flinch directly, and not by way of the walk.
    assert away[np.abs(TIME - 1.2) < 0.15].min() > 0.12


def test_a_wave_leaves_the_other_arm_swinging_and_no_two_wave_in_step(tmp_path):
    trace = acting(tmp_path / "t.h5", states=[(0, 9, "calling")], count=4)
    assert np.ptp(joints(trace)[:, JOINT["left_hand"], 0]) > 0.25
    with open_shot(trace) as shot:
        assert len(set(cues_of(shot).acting.progress[0].round(3))) == 4


def test_one_who_is_dead_in_the_first_frame_is_already_down(tmp_path):
    assert joints(acting(tmp_path / "t.h5", states=[(0, 9, "dead")], speed=0))[..., 2].max() < 0.45


def test_an_instance_acts_as_a_hero_does_in_any_range(tmp_path, monkeypatch):
    trace = acting(tmp_path / "t.h5", events=[(1, "shoot"), (2, "hit")], states=[(4, 9, "calling")])
    exact = joints(trace)[20:]
    monkeypatch.setattr(cueing, "BLOCK_AGENT_FRAMES", 30)
    with open_shot(trace, frames=(21, len(TIME))) as shot:
        poses = shot.cast.roles[0].table_poses(shot.cast.entries(cues_of(shot), np.arange(1))[:, 0])
    error = np.linalg.norm(SKELETON.world(poses).translation - exact, axis=-1).max(axis=1)
    assert np.median(error) < 0.05 and error.max() < 0.2


def take_of(name, course=0.0):
    action = ACTIONS[name]
    poses = action.sample(np.linspace(0, 1, round(30 * action.duration) + 1))
    poses.translation[:, 0, :2] += [3, -2]
    return Saved(turn=quaternions.about(quaternions.Z, course)).pose(poses)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A capture of the built-in walk, attack and fall, made off the origin and facing any way."""
    folder = tmp_path_factory.mktemp("actions")
    files = {
        name: write_bvh(folder / f"{name}.bvh", take, PLAIN)
        for name, take in {
            "walk": performed("walk"),
            "chop": take_of("attack", 2.0),
            "fall": take_of("fall", -1),
        }.items()
    }
    actions = {
        "attack": files["chop"],
        "fall": files["fall"],
        "cheer": {"file": files["chop"], "plays": "loop"},
    }
    return cast_list.load(write_list(folder, {"walk": files["walk"]}, actions=actions)).actor("pedestrian", 0)


@pytest.mark.parametrize("name", ["attack", "fall", "dead", "flinch", "stumble", "wave"])
def test_an_artists_character_plays_its_own_actions_and_borrows_the_rest(own, name):
    (action,), skeleton = (each for each in own.actions if each.name == name), own.character.skeleton
    progress, order = np.linspace(0, 1, 9), [JOINT[joint] for joint in skeleton.names]
    found = skeleton.world(action.sample(progress)).translation
    wanted = SKELETON.world(ACTIONS[name].sample(progress)).translation[:, order]
    assert np.linalg.norm(found - wanted, axis=-1).max() < 0.08
    assert (action.plays, action.joints is None) == (ACTIONS[name].plays, ACTIONS[name].joints is None)
    assert action.lead == pytest.approx(ACTIONS[name].lead, abs=0.1)


@pytest.mark.parametrize("own_fall", [False, True])
def test_a_fall_ends_in_the_artists_own_dead_pose(tmp_path, own_fall):
    on_the_back = next(action for action in mannequin().actions if action.name == "dead")
    takes = {"walk": performed("walk"), "dead": on_the_back.poses, "fall": take_of("fall")}
    figure = write_gltf(tmp_path / "a.glb", takes)
    actions = {name: {"file": figure, "animation": name} for name in ["dead", "fall"][: 1 + own_fall]}
    clips = write_list(tmp_path, {"walk": {"file": figure, "animation": "walk"}}, actions=actions)
    found = joints(acting(tmp_path / "t.h5", states=[(0.5, 9, "dead")], speed=0), clips=clips)[..., 2]
    wanted = SKELETON.world(on_the_back.sample(1.0)).translation[:, 2]
    assert np.sort(found[-1]) == pytest.approx(np.sort(wanted), abs=0.03)
    assert found[0].max() > 1.5 and abs(np.diff(found, axis=0)).max() < 0.25


def test_a_single_frame_cannot_play_once(tmp_path):
    walk = write_bvh(tmp_path / "walk.bvh", performed("walk"))
    with pytest.raises(CrowdforgeError, match=r":\d+: actions.jab: walk.bvh: it lasts only 0.00 s"):
        cast_list.load(
            write_list(tmp_path, {"walk": walk}, actions={"jab": {"file": walk, "frames": [3, 3]}})
        )


def test_states_start_the_same_actions_however_the_trace_is_split_for_reading(tmp_path, monkeypatch):
    trace = acting(tmp_path / "t.h5", states=[(0, 1, "talking"), (2, 3, "calling"), (3, 99, "dead")], count=2)
    with open_shot(trace) as shot:
        whole = cues_of(shot)
    assert len(np.unique(whole.acting.action)) >= 4
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", 2 * 12)
    with open_shot(trace) as shot:
        assert (cues_of(shot).acting.progress == whole.acting.progress).all()
