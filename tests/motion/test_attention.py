"""Where heads turn."""

import numpy as np
import pytest
from posed import posed
from scripted import scripted_trace, skirmish
from shots import ROOM, write_scene
from walks import FPS, TIME, journey, pulse, trace_of

import crowdforge
from crowdforge import CrowdforgeError


def standing(path, places, heading=0.0, **options):
    return scripted_trace(path, np.tile(places, (len(TIME), 1, 1)), heading=heading, **options)


def off(degrees, wanted):
    return abs((degrees - wanted + 180) % 360 - 180)


def test_a_head_leads_a_turn(tmp_path):
    position, heading = journey(1.3, turn=0.35 * pulse(2, 5))
    yaw, _ = posed(trace_of(tmp_path / "t.h5", [(position, heading)])).gaze()
    ahead = yaw - np.degrees(heading)
    assert ahead[(TIME > 2.5) & (TIME < 4.2)].mean() > 4
    assert abs(ahead[TIME < 1.2].mean()) < 1.5


def test_some_glance_at_those_who_pass_close_and_none_at_the_far(tmp_path):
    def most_turned(apart):
        lanes = np.arange(30) * 20.0
        x = 1.3 * (TIME - 3)[:, None] + 0 * lanes
        position = np.concatenate(
            [np.dstack([x, lanes + 0 * x]), np.dstack([-x, lanes + apart + 0 * x])], axis=1
        )
        found = posed(scripted_trace(tmp_path / "t.h5", position))
        return np.array([found.gaze(agent)[0].max() for agent in range(30)])

    assert 0.15 < (most_turned(0.9) > 18).mean() < 0.7
    assert most_turned(5).max() < 8


def test_companions_turn_to_each_other_and_strangers_abreast_do_not(tmp_path):
    def share_turned(company):
        wide = ROOM.replace("12]", "300]")
        groups = f"groups: {{all: {{count: 30, spawn: west, goal: east, companions: {{pairs: {company}}}}}}}"
        found = posed(crowdforge.simulate(write_scene(tmp_path, wide, groups), duration=10).trace)
        return np.mean([abs(found.gaze(agent)[0][40:]) > 45 for agent in range(30)])

    assert share_turned(1) > 0.15
    assert share_turned(0) < 0.02


def test_each_follows_a_point_with_its_own_delay_and_error(tmp_path):
    places = [[0, 5.0 * k] for k in range(12)]
    edits = "look_at: [{groups: people, target: [1000, 1000, 400], at: 1, until: 4}]"
    found = posed(standing(tmp_path / "t.h5", places), edits=edits)
    yaw, pitch = np.transpose([found.gaze(agent) for agent in range(12)], (1, 2, 0))
    assert yaw[3 * FPS] == pytest.approx(44, abs=7)
    assert pitch[3 * FPS] == pytest.approx(16, abs=4)
    assert np.ptp(yaw[3 * FPS]) > 3
    assert np.ptp((yaw > 30).argmax(axis=0)) >= 5
    assert abs(yaw[[FPS // 2, -1]]).max() < 20
    assert abs(np.diff(yaw, axis=0)).max() * FPS < 300


@pytest.mark.parametrize(
    ("target", "degrees"), [("car", 125), ("{mover: food}", 34), ("7001", 146), ("red", 180), ("[14, 9]", 90)]
)
def test_a_target_is_a_mover_a_person_or_a_place(tmp_path, target, degrees):
    trace = skirmish(tmp_path / "t.h5", heading=np.array([0, 0, 1.8]), state=0, events=None)
    yaw, _ = posed(trace, edits=f"look_at: [{{ids: 7002, target: {target}}}]").gaze(2)
    assert off(yaw[22], degrees) < (22 if target == "car" else 7)


def test_nobody_twists_round_to_what_is_behind(tmp_path):
    yaw, _ = posed(
        standing(tmp_path / "t.h5", [[0, 0]]), edits="look_at: [{ids: 7000, target: [-9, 1]}]"
    ).gaze()
    assert abs(yaw).max() < 20


def test_a_scene_sets_gaze_by_group_and_by_region(tmp_path):
    scene = """
    groups:
      guards: {count: 3, spawn: middle, facing: 90, look_at: east}
      walkers: {count: 3, spawn: west, goal: east, variation: 0, speed: {mean: 1.4, sd: 0}, look_at: ahead}
    regions:
      - {area: middle, groups: walkers, look_at: [15, 500]}
      - {start: 6, groups: guards, look_at: west}
    """
    found = posed(crowdforge.simulate(write_scene(tmp_path, ROOM, scene), duration=17).trace)
    for guard in range(3):
        yaw, _ = found.gaze(guard)
        assert off(yaw[50], 0) < 40
        assert off(yaw[80], 180) < 40
    for walker in range(3, 6):
        (yaw, _), x = found.gaze(walker), found.joint("pelvis", walker)[:, 0] + 15
        assert off(yaw[(x > 14) & (x < 17)], 90).max() < 10
        assert off(yaw[(x > 6) & (x < 10)], 0).max() < 25


def test_an_edit_turns_nobody_elses_head(tmp_path):
    x = 1.3 * (TIME - 3)[:, None] * np.tile([1, -1], 6)
    trace = scripted_trace(tmp_path / "t.h5", np.dstack([x, np.arange(12) * 0.8 + 0 * x]))
    edited = posed(trace, edits="offset: {7001: [0, 30]}\nretime: {7003: 1}")
    others = [agent for agent in range(12) if agent not in (1, 3)]
    assert (edited.turned[:, others] == posed(trace).turned[:, others]).all()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{ids: 7000, target: carr}", r'target: no area, mover or group named "carr". Did you mean "car"'),
        ("{ids: 7000, target: 7009}", "has the id 7009"),
        ("{groups: reed, target: car}", 'no group named "reed"'),
        ("{target: car}", "is for nobody"),
    ],
)
def test_a_bad_look_at_is_explained(tmp_path, entry, message):
    with pytest.raises(CrowdforgeError, match=rf"edits\.yaml:1: look_at\[0\].*{message}"):
        posed(skirmish(tmp_path / "t.h5"), edits=f"look_at: [{entry}]")


def test_a_name_that_means_two_things_is_refused(tmp_path):
    with pytest.raises(CrowdforgeError, match=r":9: groups.east.look_at: .*names two things"):
        crowdforge.check(
            write_scene(tmp_path, ROOM, "groups: {east: {count: 1, spawn: west, look_at: east}}")
        )
