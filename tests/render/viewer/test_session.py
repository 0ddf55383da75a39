"""Editing, undoing and saving, with no browser."""

import shutil
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scripted import flat_set
from viewing import bench, lanes

from crowdforge import CrowdforgeError
from crowdforge.exporters.opening import open_shot
from crowdforge.render.viewer import facts
from crowdforge.render.viewer.copying import copy_offsets
from crowdforge.render.viewer.edits_file import ChangedOnDisk
from crowdforge.render.viewer.fixes import FIRST_COPY_ID, Fixes
from crowdforge.render.viewer.session import Playhead, Session

EDITS = Path("edits.yaml")


@pytest.fixture
def start():
    with ExitStack() as stack:
        trace = lanes()
        yield lambda: stack.enter_context(closing(Session(trace, EDITS)))


def fix(session, ids, change):
    session.select(ids)
    session.fix("Fix", change)


def settle(session):
    session.follow_files()
    session.follow_files()


def plan(session, agent_id):
    return session.edited.shot.trace.frames().position[:, session.edited.places[agent_id], :2]


def test_each_tool_writes_what_a_person_would_type(start):
    session = start()
    session.playhead.go(24)
    fix(session, [7000], Fixes.hide)
    fix(session, [7001], lambda f: f.move([1, 0, 0]))
    fix(session, [7001], lambda f: f.move([0.25, -0.5, 0]))
    fix(session, [7002], lambda f: f.retime(0.5, 1))
    fix(session, [7002], lambda f: f.resize(1.1))
    fix(session, [7003], lambda f: f.bend([0, 0.5, 0], 2))
    fix(session, [7003], Fixes.hero)
    fix(session, [7004], lambda f: f.recast({"colours": {"top": "#ff0000"}}))
    fix(session, [7004], lambda f: f.recast({"colours": {"hat": "#0000ff"}, "left_hand": "phone"}))
    fix(session, [7004, 7005], lambda f: f.play("wave", 1, 0.2))
    fix(session, [7005], lambda f: f.play("flinch", 1, 0))
    fix(session, [7005], lambda f: f.stop(0, 0))
    session.save()
    assert EDITS.read_text().splitlines() == [
        "hide: [7000]",
        *("offset:", "  7001: [1.25, -0.5]", "retime:", "  7002: 0.5", "scale:", "  7002: 1.1"),
        *("bend:", "  - ids: 7003", "    keys:", "      - {at: {frame: 1013}}"),
        *("      - {at: {frame: 1025}, y: 0.5}", "      - {at: {frame: 1037}}", "heroes: [7003]"),
        *("recast:", "  7004: {colours: {top: '#ff0000', hat: '#0000ff'}, left_hand: phone}", "play:"),
        "  - {ids: [7004, 7005], clip: wave, at: {frame: 1025}, until: {frame: 1037}, spread: 0.2}",
        "  - {ids: 7005, clip: flinch, at: {frame: 1025}}",
        *("stop:", "  - {ids: 7005, at: {frame: 1025}}"),
    ]
    with open_shot("take.h5", edits=EDITS) as exported:
        assert all(map(np.array_equal, exported.trace.frames(), session.edited.shot.trace.frames()))
        assert exported.ids[exported.heroes].tolist() == [7003]
    fix(session, range(7000, 7006), Fixes.reset)
    session.save()
    assert EDITS.read_text() == "hide: []\n"


def test_a_turn_and_a_bend_act_on_where_the_person_is_now(start):
    session = start()
    fix(session, [7001], lambda f: f.retime(1, 1))
    session.playhead.go(36)
    fix(session, [7001], lambda f: f.turn(90))
    assert plan(session, 7001)[[36, 48]] == pytest.approx(np.array([[4, 4], [4, 5]]), abs=2e-3)
    fix(session, [7001], lambda f: f.bend([1, 0, 0], 1))
    assert plan(session, 7001)[[30, 36, 42], 0] == pytest.approx([4, 5, 4], abs=2e-3)


def test_a_copy_walks_beside_its_edited_original_and_reset_takes_it_away(start):
    session = start()
    session.playhead.go(24)
    for change in (lambda f: f.turn(20), lambda f: f.retime(0.5, 1.2), lambda f: f.bend([0, 1, 0], 2)):
        fix(session, [7001], change)
    before = session.file.text
    session.copy(np.array([0, 0.7, 0]))
    session.copy(np.array([0, 0.7, 0]))
    assert session.selected.ids == (FIRST_COPY_ID + 1,)
    assert abs(plan(session, FIRST_COPY_ID + 1) - plan(session, 7001) - [0, 1.4]).max() < 2e-3
    fix(session, [FIRST_COPY_ID, FIRST_COPY_ID + 1], Fixes.reset)
    assert session.file.text == before and not len(session.agents)


def test_those_chosen_by_a_rule_are_saved_by_it(start):
    session = start()
    session.select_by({"groups": "guests"})
    for _ in range(2):
        session.fix("Move", lambda f: f.move([1, 0, 0]))
    session.select_by({"area": "south", "at": {"frame": 1001}})
    session.fix("Hide", Fixes.hide)
    assert session.selected.ids == (7000, 7001)
    fix(session, [7004], lambda f: f.move([-2, 0, 0]))
    assert session.file.text.splitlines() == [
        *("offset:", "  guests: [2, 0]", "  7004: [0, 0]"),
        *("select:", "  selection_1: {area: south, at: {frame: 1001}}", "hide: [selection_1]"),
    ]
    fix(session, [7000], Fixes.show)
    assert session.frames.frame(0).active.tolist() == [True, False, True, True, True, True]


def test_a_rule_is_still_saved_when_one_of_its_people_has_an_edit_of_their_own(start):
    session = start()
    fix(session, [7001], lambda f: f.retime(1, 1))
    session.select_by({"groups": "people"})
    for delay, lines in ((1, ["7001: 2", "people: 1"]), (-2, ["7001: 0", "people: -1"]), (1, ["7001: 1"])):
        session.fix("Retime", lambda f, delay=delay: f.retime(delay, 1))
        assert session.file.text == "\n  ".join(["retime:", *lines]) + "\n"


@pytest.mark.parametrize("rule", [{"groups": "guests"}, {"groups": "guests", "share": 1}])
def test_a_selection_by_rule_takes_in_the_people_of_a_new_take(start, rule):
    session = start()
    session.select_by(rule)
    name = session.selected.name
    lanes(count=7)
    settle(session)
    assert session.selected[:2] == ((7004, 7005, 7006), name)


def test_sitters_copies_take_the_nearest_seats_that_stay_free_and_face_their_way():
    with closing(Session(bench(), EDITS)) as session:
        session.select([7001, 7000])
        session.copy(copy_offsets(session.edited.shot.trace, session.agents, 0))
        assert [plan(session, each)[0].tolist() for each in session.selected.ids] == [[0, 2], [0, 2.5]]
        assert session.warnings.result() == []
        session.select([FIRST_COPY_ID + 1])
        session.copy(copy_offsets(session.edited.shot.trace, session.agents, 0))
        (warning,) = session.warnings.result()
        assert warning.message.endswith(f"agent {FIRST_COPY_ID + 2} is off its seat in frames 1-49.")


@pytest.mark.parametrize(
    ("text", "is_off"),
    [
        ("offset: {7000: [0, -1]}", True),
        ("turn: {7000: 170}", True),
        ("offset: {7000: [0, 2.1]}", False),
        ("offset: {7000: [3, 0]}", False),
    ],
)
def test_a_sitter_who_is_left_with_no_seat_or_ledge_is_reported(text, is_off):
    ledge = flat_set((2, -1), (2.9, 1)).floor
    room = replace(
        flat_set((-4, -4), (4, 4)), scenery=ledge._replace(vertices=np.add(ledge.vertices, [0, 0, 0.5]))
    )
    EDITS.write_text(text)
    with closing(Session(bench(set=room), EDITS)) as session:
        found = [each.clash.text for each in session.warnings.result()]
    assert found == ["agent 7000 is off its seat in frames 1-49."] * is_off


def test_undo_and_redo_step_through_the_edits_and_a_refused_one_leaves_no_step(start):
    EDITS.write_text("turn: {7003: 5}  # mine\n")
    session = start()
    fix(session, [7000], Fixes.hide)
    with pytest.raises(CrowdforgeError, match="less than or equal to 10"):
        fix(session, [7001], lambda f: f.resize(20))
    session.undo()
    assert session.frames.frame(0).active.all() and not session.file.is_unsaved
    with pytest.raises(CrowdforgeError, match="nothing to undo"):
        session.undo()
    session.redo()
    assert not session.frames.frame(0).active[0] and session.message == "Redid fix (7000)."


def test_an_overlap_shows_in_its_frames_and_is_listed(start):
    session = start()
    session.playhead.go(24)
    fix(session, [7001], lambda f: f.bend([0, 2, 0], 2))
    assert [session.frames.overlaps(index).tolist() for index in (5, 24)] == [[], [1, 2]]
    ((_, clash),) = session.warnings.result()
    assert clash.agent == 1 and 18 < clash.first < 24


def test_only_saving_writes_beside_the_take_and_line_ends_are_kept(start):
    EDITS.write_bytes(b"# mine\r\nhide: [7000]\r\n")
    session, before = start(), {path: path.read_bytes() for path in Path().iterdir()}
    fix(session, [7001], Fixes.hide)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    session.save()
    saved = {EDITS: b"# mine\r\nhide: [7000, 7001]\r\n"}
    assert {path: path.read_bytes() for path in Path().iterdir()} == before | saved
    assert not start().file.done


@pytest.mark.parametrize("choice", ["mine", "theirs"])
def test_a_file_that_changed_on_disk_is_not_saved_over_and_neither_version_is_lost(start, choice):
    session, versions = start(), {"mine": "hide: [7000]\n", "theirs": "hide: [7005]\n"}
    fix(session, [7000], Fixes.hide)
    EDITS.write_text(versions["theirs"])
    settle(session)
    with pytest.raises(ChangedOnDisk, match="has changed on disk"):
        session.save()
    assert (session.file.text, EDITS.read_text()) == tuple(versions.values())
    session.save(overwrite=True) if choice == "mine" else session.load()
    (kept,) = Path("previous").iterdir()
    assert session.edited.text == EDITS.read_text() == versions.pop(choice)
    assert [kept.read_text()] == list(versions.values()) and str(kept) in session.message


def test_unsaved_edits_come_back_and_still_know_that_the_file_has_changed(start):
    fix(start(), [7000], Fixes.hide)
    EDITS.write_text("hide: [7005]\n")
    session = start()
    assert session.edited.text == "hide: [7000]\n" and "left unsaved" in session.message
    with pytest.raises(ChangedOnDisk):
        session.save()
    session.undo()
    assert session.edited.text == "hide: [7005]\n"


def test_two_viewers_on_one_file_keep_their_own_unsaved_edits(start):
    one, other = start(), start()
    fix(one, [7000], Fixes.hide)
    fix(other, [7001], Fixes.hide)
    other.save()
    assert start().file.text == "hide: [7000]\n"


def test_it_follows_the_file_while_nothing_is_unsaved_even_through_a_mistake(start):
    session = start()
    EDITS.write_text("hide: [7000\n")
    settle(session)
    assert session.misfit.startswith("edits.yaml:2: not valid YAML")
    with pytest.raises(CrowdforgeError, match="Mend the edits file"):
        fix(session, [7001], Fixes.hide)
    EDITS.write_text("hide: [7000]\n")
    settle(session)
    assert not session.misfit and not session.frames.frame(0).active[0]


def test_it_follows_the_trace_and_keeps_the_edits_through_a_broken_or_smaller_one(start):
    session = start()
    session.playhead.go(12)
    fix(session, [7005], lambda f: f.move([0, 1, 0]))
    lanes(speed=2)
    settle(session)
    assert plan(session, 7005)[session.playhead.index].tolist() == [4, 13] and session.selected.ids == (7005,)
    session.warnings.result()
    Path("take.h5").write_bytes(Path("take.h5").read_bytes()[:3000])
    settle(session)
    assert "truncated or damaged" in session.lost
    shutil.copyfile(lanes("few.h5", count=3), "take.h5")
    settle(session)
    assert not session.lost and "no agent in take.h5 has the id 7005" in session.misfit
    lanes()
    settle(session)
    assert not session.misfit and plan(session, 7005)[0].tolist() == [2, 13]


def test_a_person_is_described(start):
    session = start()
    fix(session, [7004], lambda f: f.move([0, 0.5, 0]))
    rows = dict(facts.about_one(session.edited, 4, session.frames.frame(12), session.tracks[0]))
    assert rows.pop("").startswith("Walks to its goal")
    assert rows == {
        **{"Id": "7004", "Group": "guests", "Brain": "walker", "State": "moving", "Speed": "1.00 m/s"},
        **{"At": "3.00, 10.50, 0.00", "Path": "4.0 m, in frames 1001 to 1049", "Edits": "moved 0.50 m"},
    }


def test_playing_keeps_to_the_clock_and_loops_or_ends(start):
    playhead = Playhead(start().header)
    playhead.play(100)
    seen = [playhead.advance(now) or playhead.index for now in (100.05, 100.1, 102.01, 104.51)]
    assert seen == [0, 1, 24, 5]
    playhead.loops, playhead.span = False, (0, 30)
    playhead.advance(110)
    assert (playhead.index, playhead.playing) == (30, False)
