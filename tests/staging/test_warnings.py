import pytest
from shots import ROOM, shoot, write_scene

import crowdforge

WALKERS = "groups: {a: {count: 4, spawn: west, goal: east, MORE}}"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (
            "arrive: 1049",
            "groups.a: arrive is at 1,049 s, after the shot has ended. For a frame, write {frame: 1049}.",
        ),
        ("delay: 40", "groups.a: delay is at 40 s"),
        ("emit: {rate: 1, start: 31}", "groups.a: start is at 31 s"),
        ("arrive: 3", 'Not all of "a" can arrive on time'),
    ],
)
def test_check_notes_a_time_that_cannot_be_meant(tmp_path, more, expected):
    (note,) = crowdforge.check(write_scene(tmp_path, ROOM, WALKERS.replace("MORE", more))).notes
    assert expected in note


def test_a_sound_scene_has_no_notes(tmp_path):
    assert crowdforge.check(write_scene(tmp_path, ROOM, WALKERS.replace("MORE", "arrive: 20"))).notes == []


def test_simulate_says_when_a_group_is_left_empty(tmp_path):
    scene = write_scene(tmp_path, ROOM, "groups: {a: {count: 40, spawn: west}, b: {count: 1, spawn: east}}")
    assert crowdforge.simulate(scene, agents=3, duration=0).notes == ['--agents leaves nobody in "b".']


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("formation: {columns: 20}", '"west" is wide enough for 12, not 20'),
        ("delay: {frame: 3}", "should be seconds, as in 3"),
        ("arrive: 10s", '"10s" should be a bare number'),
        ("speed: [1, 2]", "should be a mean, or a spread"),
        ("route: [{area: middle, wait: -1}]", "cannot be negative"),
        ("route: [MIDDLE]", 'Did you mean "middle"'),
    ],
)
def test_a_slip_is_named(tmp_path, more, expected):
    with pytest.raises(crowdforge.CrowdforgeError, match=expected):
        crowdforge.check(write_scene(tmp_path, ROOM, WALKERS.replace("MORE", more)))


def test_a_quoted_speed_is_the_same_as_a_bare_one(tmp_path):
    bare, quoted = (
        shoot(tmp_path, ROOM, WALKERS.replace("MORE", f"speed: {speed}"), duration=2)
        for speed in ("2.5", '"2.5"')
    )
    assert (bare.position == quoted.position).all()


def test_the_report_counts_arrivals_at_a_regions_goal(tmp_path):
    shot = shoot(
        tmp_path, ROOM, "groups: {a: {count: 4, spawn: middle}}", "regions: [{start: 1, goal: east}]"
    )
    assert crowdforge.report(shot.path)["overall"]["arrived"] == 1
