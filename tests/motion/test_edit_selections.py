"""Edits for many at once, copies, bent paths and heroes."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from manual import blocks
from scripted import flat_set, scripted_trace
from stages import drawn, open_stage, problems

from crowdforge import CrowdforgeError, export
from crowdforge.exporters.opening import open_shot
from crowdforge.trace import Events, Frames, Gaze

TIME = np.arange(61) / 12
IDS = np.arange(7000, 7008)


def lanes(path, count=8, **header):
    """Agent 7000 + k walks east at 1 m/s from the world's (102, 2 + 2k). The last is on a floor 4 m up."""
    lane = np.arange(count)
    position = np.stack(np.broadcast_arrays(2 + TIME[:, None], 2 + 2 * lane, 4 * (lane == 7)), axis=-1)
    scene = {"areas": {"deck": {"height": [3, 5]}}}
    header = {"groups": ("men", "school party"), "origin": (100, 0, 0), "scene": json.dumps(scene)} | header
    scripted_trace(
        path,
        position,
        fps=12,
        group=lane % 2,
        set=flat_set((0, -9), (20, 30)),
        areas=dict.fromkeys(("north", "deck"), "POLYGON ((0 9, 20 9, 20 30, 0 30, 0 9))"),
        events=Events(*zip((2, 1, "shoot", 2), strict=True)),
        **header,
    )
    with h5py.File(path, "r+") as file:
        file["agents/party"] = 7000 + lane * (lane > 2)
    return path


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return lanes(tmp_path_factory.mktemp("selections") / "take.h5")


def written(text):
    Path("edits.yaml").write_text(text, encoding="utf-8")
    return "edits.yaml"


def shown(trace, text):
    with open_shot(trace, edits=written(text)) as shot:
        frames = shot.trace.frames()
        return {each: Frames(*(part[:, k] for part in frames)) for k, each in enumerate(shot.ids.tolist())}


def hidden(trace, text):
    return [each - 7000 for each, track in shown(trace, text).items() if not track.active.any()]


@pytest.mark.parametrize(
    ("selection", "lanes"),
    [
        ("[7003, 7001]", [1, 3]),
        ("{group: men}", [0, 2, 4, 6]),
        ("{party: 7001}", [0, 1, 2]),
        ("{party: 7001, groups: [men]}", [0, 2]),
        ("{area: north}", [4, 5, 6, 7]),
        ("{area: deck}", [7]),
        ("{area: {box: [[106, 0], [110, 5]]}}", [0, 1]),
        ("{area: {box: [[106, 0], [110, 5]]}, at: 1}", []),
        ("{area: {circle: {centre: [104, 7], radius: 1.1}}, at: {frame: 25}}", [2, 3]),
        ("{area: {box: [[100, 13], [110, 20]], height: [-1, 1]}}", [6]),
    ],
)
def test_a_selection_holds_those_who_meet_all_its_keys(trace, caplog, selection, lanes):
    assert hidden(trace, f"select:\n  some: {selection}\nhide: some") == lanes
    assert caplog.messages == ["edits.yaml:2: select.some: selects nobody."] * (not lanes)


def test_a_share_keeps_its_people_as_it_or_the_crowd_grows(tmp_path):
    small, large = lanes(tmp_path / "a.h5", 200), lanes(tmp_path / "b.h5", 400)
    few, more, of_more = (
        set(hidden(take, f"select: {{some: {{share: {share}}}}}\nhide: [some]"))
        for take, share in ((small, 0.3), (small, 0.6), (large, 0.3))
    )
    assert 40 < len(few) < 80 and few < more and few == {each for each in of_more if each < 200}


def test_a_groups_name_stands_for_its_people_and_an_id_wins_over_it(trace):
    tracks = shown(trace, "offset: {7002: [3, 0], men: [1, 0]}\nhide: school party, 7000")
    assert [tracks[each].position[0, 0] for each in (7002, 7003, 7004)] == [5, 2, 3]
    assert [each for each, track in tracks.items() if track.active.any()] == [7002, 7004, 7006]


@pytest.mark.parametrize("example", blocks("reference/edits.md", "yaml")[1:])
def test_the_manuals_examples_change_someone(tmp_path, example):
    trace = lanes(tmp_path / "t.h5", groups=("commuters", "others"), start_frame=1001)
    with open_shot(trace, edits=written(example)) as shot:
        assert len(shot.edited)


def test_actions_looks_and_gazes_take_names_too(trace):
    text = "play: [{ids: men, clip: wave}]\nrecast: {men: {colours: {top: red}}}\n"
    text += "look_at: [{ids: men, target: 7001}]"
    with open_shot(trace, edits=written(text)) as shot:
        assert [call.agent for call in shot.direction.calls] == [0, 2, 4, 6]
        assert (shot.colours["top"] == [1, 0, 0]).all(axis=1).tolist() == [True, False] * 4
        assert shot.direction.gazes[0].ids == tuple(IDS[::2])


BEND = "bend: [{ids: 7001, keys: [{at: 1}, {at: {frame: 31}, y: 1}, {at: 4}]}]\n"


def test_a_bend_passes_through_its_keys_and_the_walker_faces_along_it(trace):
    track = shown(trace, BEND)[7001]
    aside = track.position[:, 1] - 4
    assert aside[30] == pytest.approx(1) and not aside[:13].any() and abs(aside[48:]).max() < 1e-6
    assert track.position[:, 0] == pytest.approx(2 + TIME)
    travel = np.gradient(track.position, axis=0) * 12
    assert abs(track.velocity - travel).max() < 0.07
    assert track.heading == pytest.approx(np.arctan2(travel[:, 1], travel[:, 0]), abs=0.07)
    assert track.heading.max() > 0.7


def test_the_steps_follow_a_bend(trace):
    with open_shot(trace, edits=written(BEND), hero_ids=[7001], up="z") as shot:
        ((track, pose),) = shot.performance.poses(shot.heroes, shot.frames)
        skeleton, scale = shot.cast.role_of(1).skeleton, shot.scale[1]
    local = skeleton.located(pose, [leg.ankle for leg in skeleton.legs]).translation * scale
    plan = (local[..., 0] + 1j * local[..., 1]) * np.exp(1j * track.frames.heading[:, None])
    feet = plan + (track.frames.position[:, :2] @ [1, 1j])[:, None]
    assert np.median(abs(np.diff(feet, axis=0)).min(axis=1)[13:48]) * 12 < 0.15


def test_a_bend_keeps_its_place_when_retimed_its_axes_when_turned_and_ends_with_a_fall(trace):
    assert shown(trace, BEND + "retime: {7001: 1}")[7001].position[42, :2] == pytest.approx([4.5, 5])
    assert shown(trace, BEND + "turn: {7001: 90}")[7001].position[30, :2] == pytest.approx([2, 7.5])
    fallen = shown(trace, BEND + "play: [{ids: 7001, clip: fall, at: 1.5}]")[7001].position
    assert not np.ptp(fallen[25:], axis=0).any()


def test_a_bend_into_someone_or_off_the_floor_is_reported(trace, caplog):
    shown(trace, BEND.replace("y: 1", "y: 2") + "copies: {5: 7003}")
    shown(trace, BEND.replace("y: 1", "x: -20"))
    assert [re.sub(r" in frames.*", "", each) for each in caplog.messages] == [
        "edits.yaml:2: copies[5]: agent 5 now overlaps agent 7003",
        "edits.yaml:1: bend[0]: agent 7001 now overlaps agent 7002",
        "edits.yaml:1: bend[0]: agent 7001 is off the floor",
    ]


def test_a_copy_takes_the_recorded_path_and_events_and_has_its_own_edits(trace):
    text = "copies: {5: 7001}\nhide: [7001]\noffset: {5: [0, -3]}\nretime: {5: 1}"
    tracks = shown(trace, text)
    assert tracks[5].active.all() and tracks[5].position[36, :2] == pytest.approx([4, 1])
    with open_shot(trace, edits=written(text), groups=["school party"]) as shot:
        assert shot.ids.tolist() == [7001, 7003, 7005, 7007, 5]
        assert (shot.ids_of(shot.timeline.agent).tolist(), shot.timeline.time.tolist()) == ([5], [3])


def test_a_copy_leaves_the_steps_of_a_locked_take_as_they_were(tmp_path):
    with h5py.File(trace := lanes(tmp_path / "t.h5"), "r+") as file:
        file.create_group("trimmed").attrs["size"] = (12, 0, 2)
        for name in Frames._fields:
            file["trimmed"][name] = file["frames"][name][:12, -2:]
        file["trimmed/position"][..., 0] -= 1

    def poses(text):
        with open_shot(trace, edits=written(text), hero_ids=[7006, 7007]) as shot:
            return [hero.pose.rotation for hero in shot.baked_heroes()]

    assert np.array_equal(poses("hide: []"), poses("copies: {5: 7006}\noffset: {5: [0, -20]}"))


def test_copies_and_new_heroes_change_nobody_else_in_an_export(tmp_path):
    trace = lanes(tmp_path / "t.h5", gazes=(Gaze(group="school party", groups=("men",)),))
    options = {"heroes": 3, "frames": (20, 22)}
    export(trace, "before.usd", **options)
    text = "copies: {5: 7001, 6: 7002}\noffset: {5: [0, -4], 6: [0, -8]}\nheroes: [7005, 6]"
    assert export(trace, "after.usd", edits=written(text), **options)[:2] == (10, 5)
    stages = [open_stage(tmp_path / name) for name in ("before.usd", "after.usd")]
    assert problems(stages[1]) == [] and stages[1].GetPrimAtPath("/Crowd/Heroes/agent_7005")
    before, after = (drawn(stage, 21) for stage in stages)
    assert after.keys() - before.keys() == {5, 6}
    for agent in before.keys() - {7005}:
        assert all(np.array_equal(points, after[agent][name]) for name, points in before[agent].items())


@pytest.mark.usefixtures("one_figure")
def test_a_layer_adds_its_copies_and_takes_away_those_of_the_export_under_it(trace):
    export(trace, "shot.usd", edits=written("copies: {5: 7001, 6: 7002}\nheroes: 6"), frames=(20, 21))
    edits = written("copies: {8: 7001}\noffset: {8: [0, -4]}")
    export(trace, "notes.usd", edits=edits, over="shot.usd", frames=(20, 21))
    assert set(drawn(open_stage(Path("notes.usd").absolute()), 20)) == {*IDS, 8}
    with pytest.raises(CrowdforgeError, match="the edits' `heroes`"):
        export(trace, "notes.usd", edits=written("heroes: 7001"), over="shot.usd", frames=(20, 21))


@pytest.mark.parametrize("suffix", [".csv", ".ma"])
def test_other_formats_have_the_copy(trace, suffix):
    export(trace, "shot" + suffix, edits=written("copies: {424242: 7001}"), frames=(1, 2))
    assert "424242" in Path("shot" + suffix).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hide: [mem]", ':1: hide[0]: "mem" is not an id, a selection or a group. Did you mean "men"?'),
        ("hide: [7001.5]", "should be a whole number"),
        ("select:\n  men: {share: 0.5}", ":2: select.men: is a group's name"),
        ("select:\n  12: {share: 0.5}", "is a number"),
        ("select:\n  a: {}", "selects by nothing"),
        ("select:\n  a: {share: 30}", "less than or equal to 1"),
        ("select:\n  a: {group: women}", 'no group named "women"'),
        ("select:\n  a: {area: nort}", 'no area named "nort". Did you mean "north"?'),
        ("select:\n  a:\n    area:\n      box: [[0, 0], [0, 5]]", ":4: select.a.area.box: has no area"),
        ("select:\n  a: {area: {object: door}}", "a take has no objects"),
        ("select:\n  a: {group: men, at: 1}", "is when they are in the `area`"),
        ("select:\n  a: {area: north, at: 9}", "is outside the shot"),
        ("select:\n  a: {party: 12}", "no agent in take.h5 has the id 12"),
        ("copies:\n  7001: 7002", ":2: copies[7001]: take.h5 has an agent with that id"),
        ("copies: {5: 7001, 6: 5}", "5 is a copy itself"),
        ("copies: {5: 6}", "no agent in take.h5 has the id 6"),
        ("copies: {3000000000: 7001}", "less than"),
        ("bend: [{ids: 7001, keys: [{at: 1}]}]", "at least 2"),
        ("bend:\n- ids: 7001\n  keys:\n  - at: 2\n  - at: 1", ":5: bend[0].keys[1].at: should come after"),
        ("offset: {7001: {keys: []}}", "goes under `bend`"),
    ],
)
def test_a_mistake_is_named_with_its_line(trace, text, message):
    with pytest.raises(CrowdforgeError, match=r"^edits.yaml:\d: ") as error:
        shown(trace, text)
    assert message in str(error.value)
