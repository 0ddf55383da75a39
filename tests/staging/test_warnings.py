import pytest
from shots import ROOM, shoot, write_scene

import crowdforge

WALKERS = "groups: {a: {count: 4, spawn: west, goal: east, MORE}}"


def van(begins, ends, x=20, more=""):
    keys = f"{{time: {begins}, at: [{x}, 0]}}, {{time: {ends}, at: [{x}, 12]}}"
    return f"movers: {{van: {{keys: [{keys}], {more}}}}}"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (
            "arrive: 1049",
            "groups.a: arrive is at 1,049 s, after the shot has ended. For a frame, write {frame: 1049}.",
        ),
        ("delay: 40", "groups.a: delay is at 40 s"),
        ("emit: {rate: 1, start: 31}", "groups.a: start is at 31 s"),
        ("delay: [2, 240]", "groups.a: delay is at 240 s"),
        ("emit: {rate: 1, end: 240}", "groups.a: end is at 240 s, after the shot has ended. For a frame"),
        (
            "emit: {rate: 1, start: {frame: -50}}",
            "frame -50, before the shot begins. The shot is frames 1 to 301.",
        ),
        ("emit: 0.05", '2 of "a" are due after the shot has ended'),
        ("route: [{area: middle, wait: 48}]", "a wait of 48 s is longer than the shot"),
        ("arrive: 3", 'Not all of "a" can arrive on time'),
    ],
)
def test_check_notes_a_time_that_cannot_be_meant(tmp_path, more, expected):
    (note,) = crowdforge.check(write_scene(tmp_path, ROOM, WALKERS.replace("MORE", more))).notes
    assert expected in note


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("regions: [{speed: 2, end: {frame: 100}}]", "end is at frame 100, before the shot begins"),
        ("regions: [{speed: 2, start: 1049, end: 1100}]", "start is at 1,049 s, after the shot has ended"),
        (
            van("{frame: 1}", "{frame: 240}"),
            "frames 1 to 240, so it stands still. The shot is frames 1001 to",
        ),
        (van(1001, 1240), "so it stands still"),
        (van(1, 300), "mostly outside the shot"),
        (van(0, 20, x=2000), "never comes near the floor"),
        (van(-5, 60), None),
        (van(40, 60, more="loop: true"), None),
        ("regions: [{speed: 2, start: {frame: 1001}, end: {frame: 1240}}]", None),
    ],
)
def test_check_notes_a_region_or_a_mover_that_misses_the_shot(tmp_path, more, expected):
    room = ROOM.replace("duration: 30", "frames: [1001, 1240]")
    notes = crowdforge.check(write_scene(tmp_path, room, WALKERS.replace("MORE", ""), more)).notes
    assert [expected in note for note in notes] == ([True] if expected else [])


def test_running_a_shot_gives_every_note_that_checking_it_does(tmp_path):
    room, walkers = ROOM.replace("duration: 30", "duration: 1"), WALKERS.replace("MORE", "delay: 40")
    first = write_scene(tmp_path, room, walkers)
    assert crowdforge.start(first).notes == crowdforge.check(first).notes != []
    crowdforge.simulate(first, tmp_path / "take1.h5")
    wider = room.replace("[30, 12]]}\nareas", "[31, 12]]}\nareas")
    second = write_scene(tmp_path, wider, walkers.replace("{a:", "{b:"), "locked: take1.h5")
    notes = crowdforge.simulate(second).notes
    assert notes == crowdforge.check(second).notes
    assert "another set" in notes[-1]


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
