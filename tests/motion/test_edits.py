"""Edits by id: what each does, and that it does nothing to anyone else."""

import re
from pathlib import Path

import numpy as np
import pytest
from blenders import needs_blender
from click.testing import CliRunner
from manual import blocks
from maya_reader import MayaScene
from PIL import Image
from scripted import flat_set, scripted_trace
from stages import instance_matrices, instancer_of, open_stage, value

import crowdforge
from crowdforge.commands import main
from crowdforge.exporters import export
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.opening import open_shot
from crowdforge.motion.edits import load
from crowdforge.motion.troupe import Troupe
from crowdforge.trace import Events, open_trace

TIME = np.arange(61) / 12
IDS = list(range(7000, 7010))
# One edit for each of the first seven. 7007 stays an instance, and 7008 is a hero.
EVERY_EDIT = """
hide: [7000]
retime: {7001: 1}
offset: {7002: [0, 0.5]}
turn: {7003: 5}
scale: {7004: 1.1}
recast: {7005: robot}
play: [{ids: 7006, clip: fall, at: 0.5}]
"""
SEEN = (1001, 1014, 1025)


def lanes(path, ids=IDS):
    """Agent 7000 + k walks east at 1 m/s from (2, 2 + 2k), in frames 1001 to 1061. Each shoots at 2 s."""
    lane = np.array(ids) - 7000
    position = np.stack(np.broadcast_arrays(2 + TIME[:, None], 2 + 2 * lane), axis=-1)
    events = Events(*zip(*[(2, k, "shoot", -1) for k in range(len(ids))], strict=True))
    return scripted_trace(
        path, position, fps=12, ids=ids, start_frame=1001, set=flat_set((0, -9), (20, 30)), events=events
    )


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return lanes(tmp_path_factory.mktemp("edits") / "take.h5")


def written(text):
    Path("edits.yaml").write_text(text, encoding="utf-8")
    return Path("edits.yaml")


def edited(trace, text, agent=7001):
    """The agent's frames, and the times of its events."""
    with open_shot(trace, edits=written(text), ids=[agent]) as shot:
        (block,) = shot.blocks()
        return type(block.frames)(*(part[:, 0] for part in block.frames)), shot.timeline.time.tolist()


def test_choices_may_be_typed_in_any_letter_case(trace):
    typed = (
        "{recast: {7001: {colours: {Top: Navy}, left_hand: None}}, play: [{ids: 7002, clip: Fall, at: 1}]}"
    )
    with open_trace(trace) as opened:
        one, other = (load(written(text), opened, Troupe({})) for text in (typed, typed.lower()))
    assert (one.recast, one.direction) == (other.recast, other.direction)


def differing(before, after):
    assert before.keys() >= after.keys()
    return [agent for agent in sorted(before) if before[agent] != after.get(agent)]


def exported(trace, suffix):
    for name, edits in (("before", None), ("after", written(EVERY_EDIT))):
        export(trace, name + suffix, edits=edits, hero_ids=[7006, 7008], frames=(1001, 1025))
        yield Path(name + suffix).absolute()


def usd_values(path):
    """By id: everything that the layer says of the agent."""
    stage = open_stage(path)
    found = {agent: {} for agent in IDS}
    prototypes = instancer_of(stage).GetPrototypesRel().GetTargets()
    for frame in SEEN:
        for prim in map(stage.GetPrimAtPath, ("/Crowd/Agents", "/Crowd/Cues")):
            for attribute in prim.GetAuthoredAttributes():
                if re.match(
                    "extent|invisibleIds|crowdforge:|primvars:weight_(slow|fast)", attribute.GetName()
                ):
                    continue
                for agent, own in zip(
                    prim.GetAttribute("ids").Get(), np.array(attribute.Get(frame)), strict=True
                ):
                    # Poses are listed as they come into use, so it is the mesh that must not change.
                    mesh = (
                        value(stage, f"{prototypes[own]}.points") if "proto" in attribute.GetName() else own
                    )
                    found[agent][attribute.GetPath(), frame] = mesh.tobytes()
        for agent in value(stage, "/Crowd/Agents.invisibleIds", frame):
            found[agent]["hidden", frame] = True
        for prim in stage.Traverse():
            if hero := re.search(r"Heroes/agent_(\d+)", str(prim.GetPath())):
                for attribute in prim.GetAuthoredAttributes():
                    found[int(hero[1])][attribute.GetPath(), frame] = attribute.Get(frame)
    return found


def test_in_usd_an_edit_changes_its_agent_and_no_other(trace):
    approved = trace.read_bytes()
    assert differing(*map(usd_values, exported(trace, ".usd"))) == IDS[:7]
    assert trace.read_bytes() == approved


def test_in_maya_an_edit_changes_its_agent_and_no_other(trace):
    def statements(path):
        text = path.read_text(encoding="utf-8")
        MayaScene(text)
        # Another character's clips are further weights, which are 0 for everyone else.
        text = re.sub(r'\t(addAttr|setAttr) .*weight_(slow|fast)".*\n', "", text)
        nodes = re.split(r"\n(?=createNode|connectAttr|relationship)", text)
        nodes = [node for node in nodes if not re.search("weight_(slow|fast)", node)]
        return {agent: [node for node in nodes if f"_{agent}" in node.partition("\n")[0]] for agent in IDS}

    assert differing(*map(statements, exported(trace, ".ma"))) == IDS[:7]


@needs_blender
def test_in_blender_an_edit_changes_its_agent_and_no_other(trace):
    probe = Path(__file__).parents[1] / "exporters/blender/probe_usd.py"
    seen = find_blender().run(probe, files=[str(path) for path in exported(trace, ".usd")], frames=SEEN)
    assert differing(*({int(agent): values for agent, values in each.items()} for each in seen)) == IDS[:7]


def test_edits_hold_when_the_take_has_more_agents(trace, tmp_path):
    def placed(take):
        export(take, f"{take.stem}.usd", edits=written(EVERY_EDIT), ids=IDS, frames=(1025, 1025))
        stage = open_stage(Path(f"{take.stem}.usd").absolute())
        order = np.argsort(value(stage, "/Crowd/Agents.ids"))
        poses = np.array(instancer_of(stage).GetPrototypesRel().GetTargets())
        poses = poses[value(stage, "/Crowd/Agents.protoIndices", 1025)]
        return instance_matrices(stage, 1025)[order].tolist(), poses[order].tolist()

    assert placed(lanes(tmp_path / "more.h5", [7011, 6998, *IDS[::-1], 6999])) == placed(trace)


@pytest.mark.parametrize(
    ("text", "x", "y", "heading", "shoots"),
    [
        ("retime: {7001: 1.5}", 2 + (TIME - 1.5).clip(0), 4, 0, [3.5]),
        ("retime: {7001: {delay: -1, speed: 0.5}}", 2 + (TIME + 1) / 2, 4, 0, [3]),
        ("offset: {7001: [1, -0.5]}", 3 + TIME, 3.5, 0, [2]),
        ("turn: {7001: -90}", 2, 4 - TIME, -np.pi / 2, [2]),
        (
            "turn: {7001: 90}\noffset: {7001: {x: 8}}\nretime: {7001: 1}",
            10,
            4 + (TIME - 1).clip(0),
            np.pi / 2,
            [3],
        ),
    ],
)
def test_a_path_is_retimed_turned_and_moved_with_its_events(trace, text, x, y, heading, shoots):
    frames, times = edited(trace, text)
    # One who is held back takes a moment to get up to speed.
    error = abs(np.array([x + 0 * TIME, y + 0 * TIME]) - frames.position[:, :2].T).max(axis=0)
    assert error.max() < 0.1 and error[(TIME < 0.5) | (TIME > 2)].max() < 1e-5
    assert frames.heading == pytest.approx(heading)
    assert frames.velocity[30:40] == pytest.approx(12 * np.diff(frames.position, axis=0)[30:40], abs=1e-4)
    assert times == shoots


@pytest.mark.parametrize("text", ["hide: 7001", "hide: 7003, 7001", "hide:\n  - '7001'\nplay:\nturn:"])
def test_a_hidden_agent_takes_its_events_with_it(trace, text):
    frames, times = edited(trace, text)
    assert not frames.active.any() and times == []


@pytest.mark.parametrize("at", ["1", "{frame: 1013}"])
def test_one_who_falls_comes_to_a_stop_and_stays_down(trace, at):
    text = f"play: [{{id: 7001, clip: fall, at: {at}}}]"
    frames, times = edited(trace, text)
    assert frames.position[:13, 0] == pytest.approx(2 + TIME[:13])
    assert frames.position[18:, 0] == pytest.approx(3.25) and times == []
    assert frames.state.tolist() == [0] * 12 + [1] * 49
    with open_shot(trace, edits=written(text), hero_ids=[7001]) as shot:
        height = shot.characters[0].skeleton.world(next(shot.baked_heroes()).pose).translation[..., 2].max(1)
    assert height[12] > 1.5 and height[30:].max() < 0.45


def test_an_edit_outranks_an_event_and_a_spread_staggers_its_agents(trace):
    text = "play: [{ids: [7001, 7002], clip: wave, at: 1, until: 3, spread: 0.5}]"
    with open_shot(trace, edits=written(text), ids=[7001, 7002, 7003]) as shot:
        (block,) = shot.blocks()
        names = np.array([*shot.cast.action_names, ""])[
            shot.cast.action_numbers(block.cues.acting.action, np.arange(3))
        ]
    assert names[24].tolist() == ["wave", "wave", "attack"] and set(names[:13].ravel()) == set(
        names[43:].ravel()
    ) == {""}
    assert (block.cues.acting.weight[:, 0] != block.cues.acting.weight[:, 1]).any()


def test_a_recast_changes_only_what_it_names(trace):
    text = "recast: {7001: {colours: {top: red}, left_hand: briefcase}}\nscale: {7001: 0.5}"
    with open_shot(trace, ids=[7001]) as plain, open_shot(trace, ids=[7001], edits=written(text)) as shot:
        assert shot.colours["top"].tolist() == [[1, 0, 0]]
        assert (shot.colours["hair"] == plain.colours["hair"]).all()
        assert [prop[:2] for prop in shot.cast.props] == [("briefcase", 0)]
        assert shot.scale == plain.scale / 2


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (EVERY_EDIT, []),
        ("hide: 7002\noffset: {7001: [0, 2]}", []),
        (
            "\noffset: {7001: [0, 1.9]}",
            [":2: offset[7001]: agent 7001 now overlaps agent 7002 in frames 1001-1061."],
        ),
        (
            "offset: {7001: [14.05, 0]}",
            [":1: offset[7001]: agent 7001 is off the floor in frames 1049-1061."],
        ),
        ("offset: {7001: {z: 0.2}}", [":1: offset[7001]: agent 7001 is off the floor in frames 1001-1061."]),
        (
            "offset: {7001: [-1, 2]}\nplay:\n  - {ids: 7002, clip: dead}",
            [
                ":1: offset[7001]: agent 7001 now overlaps agent 7002 in frames 1012-1017.",
                ":3: play[0]: agent 7002 now overlaps agent 7001 in frames 1012-1017.",
            ],
        ),
    ],
)
def test_an_edit_that_makes_an_overlap_or_leaves_the_floor_is_reported(trace, caplog, text, notes):
    edited(trace, text)
    assert sorted(caplog.messages) == [f"edits.yaml{note}" for note in notes]


def test_an_overlap_that_the_take_already_had_is_not_blamed_on_an_edit(tmp_path, caplog):
    edited(scripted_trace(tmp_path / "t.h5", [[[0, 0], [0.1, 0]]]), "turn: {7001: 90}")
    assert caplog.messages == []


def test_an_action_for_one_who_has_left_is_reported(tmp_path, caplog):
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((48, 1, 2)), active=np.arange(48)[:, None] < 9)
    edited(trace, "play: [{ids: 7000, clip: flinch, at: 1}]", 7000)
    assert caplog.messages == ["edits.yaml:1: play[0]: agent 7000 is not in the shot at frame 25."]


def test_the_manuals_edits_apply_to_a_table_too(trace):
    export(trace, "shot.csv", edits=written(blocks("reference/edits.md", "yaml")[0]), frames=(1037, 1037))
    x = dict(np.loadtxt("shot.csv", delimiter=",", skiprows=1, usecols=(2, 6)))
    assert sorted(x) == IDS[1:-1] and (x[7001], x[7004]) == (3.5, 5)


def test_a_preview_shows_edits(trace):
    def picture(name, **options):
        crowdforge.preview(trace, name, frames=(1010, 1010), **options)
        return np.array(Image.open(name))[60:]  # below the legend, which counts the agents

    before, after = picture("a.png"), picture("b.png", edits=written("hide: 7001"))
    rows, _ = np.nonzero((before != after).any(axis=-1))
    assert len(rows) and np.ptp(rows) < len(before) / 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hide: [70011]", ":1: hide[0]: no agent in take.h5 has the id 70011. Did you mean 7001?"),
        ("hide:\n  - 7001\n  - 17", ":3: hide[1]: no agent in take.h5 has the id 17."),
        ("turn:\n  7001: 5\n  99999999999999999999: 5", ":3: turn[99999999999999999999]: no agent"),
        (
            "play:\n  - {ids: [7001, 17], clip: fall}",
            ":2: play[0].ids[1]: no agent in take.h5 has the id 17.",
        ),
        (
            "play:\n  - {ids: 7001, clip: stumbel, at: 1}",
            'no action named "stumbel". Did you mean "stumble"?',
        ),
        (
            "recast: {7001: boat}\nplay: [{ids: 7001, clip: wave}]",
            'agent 7001, a "boat", has no action named',
        ),
        ("recast:\n  7001: robbot", ':2: recast[7001].characters: no character named "robbot". Did you mean'),
        ("play: [{ids: 7001, clip: flinch}]", "needs a time"),
        ("play: [{ids: 7001, clip: fall, at: 1020}]", "0 to 5 s, or {frame: 1001} to {frame: 1061}"),
        ("play: [{ids: 7001, clip: fall, at: {frame: 20}}]", "is outside the shot"),
        ("play: [{ids: 7001, clip: fall, at: 1, until: 2}]", "is for loops"),
        ("play: [{ids: 7001, clip: wave, at: 2, until: 1}]", "after `at`"),
        ("offset: {7001: [0,5,1]}", "Decimals take a point"),
        ("turn: {7001: 10,5}", '"10,5" has a comma'),
        ("turn: {7001: 10, '7001': 20}", '"7001" is repeated'),
        ("recast: {7001: [robot, Robot]}", '"robot" is listed twice'),
        ("scale: {7001: 0}", "greater than or equal to 0.1"),
        ("scale: {7001: true}", "should be a number"),
        ("retime: {7001: .nan}", "finite number"),
        ("hide: [7001]\nhide: [7002]", ":2: the key"),
        ("hid: [7001]", 'Did you mean "hide"?'),
    ],
)
def test_a_mistake_is_named_with_its_line_and_the_earlier_export_survives(trace, text, message):
    Path("shot.usd").write_text("approved")
    result = CliRunner().invoke(main, ["export", str(trace), "-o", "shot.usd", "--edits", str(written(text))])
    assert result.exit_code == 1 and re.match(r"edits.yaml:\d: ", result.stderr) and message in result.stderr
    assert Path("shot.usd").read_text() == "approved"
