"""Sitting on a trace's seats, cues, and steps to the side: for heroes and for instances."""

import numpy as np
import pytest
from posed import posed_in
from rigs import performed, write_gltf
from scripted import SHARED, needs_shared, scripted_trace
from walks import FPS, TIME, journey, pulse, trace_of

from crowdforge.characters import quaternions
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.motion.cast import deal
from crowdforge.motion.troupe import Troupe
from crowdforge.trace import Events
from crowdforge.trace.records import Spots

STATES = ("moving", "waiting", "sitting")
HEIGHTS = np.array([1.1, 1.3, 1.55, 1.66, 1.74, 1.8, 1.86, 1.95])
PITCH_M, BEHIND_M = 0.52, 0.33
HIPS, HANDS, ANKLES = ([JOINT[f"left_{name}"], JOINT[f"right_{name}"]] for name in ("thigh", "hand", "foot"))
GODOT = f"""
character: {SHARED}/data/mocap/characters/AnimationLibrary_Godot_Standard.gltf
clips: {{idle: {{animation: Idle_Loop}}, walk: {{animation: Walk_Loop}}}}
actions:
  sit: {{animation: Sitting_Idle_Loop, in: {{animation: Sitting_Enter}}, out: {{animation: Sitting_Exit}}}}
  talk: {{animation: Idle_Talking_Loop, seated: {{animation: Sitting_Talking_Loop}}}}
"""


def row(path, *, seconds=8, fps=12, sits=(-1, 99), cues=(), top=0.42, heights=HEIGHTS, passer=False):
    """People along Y who face +X, before seats that have no geometry. `cues` are times and kinds, for all."""
    time, count = np.arange(seconds * fps) / fps, len(heights)
    feet = np.outer(np.arange(count) * PITCH_M, [0, 1, 0])
    position = np.tile(feet, (len(time), 1, 1))
    state = np.tile(1 + ((sits[0] <= time) & (time < sits[1]))[:, None], count)
    if passer:
        position[:, 0, :2], state[:, 0] = np.column_stack([0 * time + 0.1, 0.5 * time - 0.5]), 0
    seats = Spots(
        ("row",), ("seat",), np.zeros(count, int), np.add(feet, (-BEHIND_M, 0, top)), np.zeros(count)
    )
    events = [(at, agent, kind, -1) for at, kind in cues for agent in range(count)]
    options = {"events": Events(*zip(*events, strict=True))} if cues else {}
    return scripted_trace(
        path, position, fps=fps, heading=0, state=state, states=STATES, height=heights, spots=seats, **options
    )


def instanced(shot):
    """F × n × J × 3: the joints of the poses that instances show."""
    [(_, agents, frames, cues)] = shot.blocks()
    entries, cast = shot.cast.entries(cues, agents), shot.cast
    own = [
        cast.role_of(a).skeleton.world(cast.role_of(a).table_poses(entries[:, a])).translation for a in agents
    ]
    turned = quaternions.rotate(
        quaternions.about(quaternions.Z, frames.heading)[:, :, None], np.stack(own, axis=1)
    )
    return (frames.position + cast.seat_shifts(cues, agents, frames.heading))[
        :, :, None
    ] + turned * cast.scale[:, None, None]


def both(trace, cast=None, edits=None):
    """2 × F × n × J × 3: the joints of heroes, and of instances."""
    files = {key: trace.with_name(f"{key}.yaml") for key, text in (("clips", cast), ("edits", edits)) if text}
    for key, path in files.items():
        path.write_text(cast if key == "clips" else edits)
    with open_picture_shot(trace, heroes=10**6, **files) as shot:
        return np.array([posed_in(shot).at, instanced(shot)])


def names_played(shot, layer="upper"):
    """F × n."""
    [block] = shot.blocks()
    numbers = shot.cast.action_numbers(getattr(block.cues, layer).action, block.agents)
    return np.array([*shot.cast.action_names, ""])[numbers]


@pytest.mark.parametrize("top", [0.36, 0.5])
def test_hips_rest_on_the_seats_point_from_the_first_frame_whatever_the_height(tmp_path, top):
    joints = both(row(tmp_path / "t.h5", top=top))
    hips = joints[..., HIPS, :].mean(axis=-2)
    assert abs(hips[..., 0] + BEHIND_M).max() < 0.015
    assert abs(hips[..., 1] - PITCH_M * np.arange(len(HEIGHTS))).max() < 0.015
    assert abs(hips[..., 2] - top - 0.054 * HEIGHTS).max() < 0.015
    soles = joints[..., ANKLES, 2].min(axis=-1) - 0.044 * HEIGHTS
    assert abs(soles[0, :, 4:]).max() < 0.02 and soles[1].min() > -0.04
    assert soles[:, :, 0].min() > top - 0.33  # a child's dangle


def test_sitters_differ_and_keep_to_their_places_in_a_tight_row(tmp_path):
    cues = [(3, "do:cheer"), (7, "do:clap"), (10, "do:point")]
    joints = both(row(tmp_path / "t.h5", seconds=20, fps=8, heights=np.full(24, 1.86), cues=cues))
    own = joints - np.outer(PITCH_M * np.arange(24), [0, 1, 0])[:, None]
    assert abs(own[..., 1]).max() < PITCH_M / 2 + 0.05
    below_the_next_back = own[..., 2] < 0.4
    assert own[..., 0][below_the_next_back].max() < 0.6 - BEHIND_M
    assert own[..., 0].min() > -BEHIND_M - 0.11  # an elbow's thickness short of a back at 0.16 m
    for kind in own[:, 0]:
        assert len(np.unique(kind[:, [*HANDS, *ANKLES]].round(1), axis=0)) >= 8


@pytest.mark.parametrize("fps", [2, 24])
def test_sitting_down_and_rising_go_one_way_and_rising_starts_as_the_state_ends(tmp_path, fps):
    hips = both(row(tmp_path / "t.h5", fps=fps, sits=(1, 5), heights=HEIGHTS[2:]))[..., HIPS, :].mean(axis=-2)
    down, up = hips[:, : 5 * fps + 1, :, 2], hips[:, 5 * fps :, :, 2]
    assert (down - np.minimum.accumulate(down, axis=1)).max() < 0.015
    assert (np.maximum.accumulate(up, axis=1) - up).max() < 0.015
    assert abs(up[:, 0] - down[:, 3 * fps]).max() < 0.01 and (up[:, 2 * fps] - up[:, 0]).min() > 0.25
    assert np.linalg.norm(np.diff(hips, axis=1), axis=-1).max() * fps < 1.5


def test_rising_never_begins_with_a_frame_of_standing(tmp_path):
    """Its start is a frame's time, give or take a rounding."""
    state = 1 + (np.arange(400)[:, None] < np.arange(300, 380))
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((400, 80, 2)), state=state, states=STATES)
    with open_picture_shot(trace) as shot:
        [block] = shot.blocks()
    assert (block.cues.body_weight[np.roll(state == 2, 12, axis=0)] == 1).all()


def test_a_seated_cheer_leaves_the_seat_with_both_arms_high_and_comes_back(tmp_path):
    joints = both(row(tmp_path / "t.h5", fps=24, seconds=6, cues=[(2, "do:cheer")]))
    assert (joints[:, 72][..., HANDS, 2].min(axis=-1) > 0.95 * HEIGHTS).all()
    assert (joints[:, 72, :, HIPS[0], 2] > 0.45 * HEIGHTS).all()
    assert abs(joints[:, [47, 115], :, HIPS[0], 2] - 0.42 - 0.054 * HEIGHTS).max() < 0.02
    assert np.linalg.norm(np.diff(joints, axis=1), axis=-1).max() < 0.26
    # An instanced child's feet go back with its hips.
    assert np.linalg.norm(joints[0] - joints[1], axis=-1)[:, 2:].max() < 0.12


@pytest.mark.parametrize(
    ("cues", "sits", "expected"),
    [
        ([(1, "do:clap")], (99, 99), {0.5: "", 2: "clap", 3.5: ""}),
        ([(1, "do:CLAP")], (-1, 99), {2: "clap_seated"}),
        ([(-5, "do:cheer"), (4, "done:cheer")], (-1, 99), {0: "cheer_seated", 3.5: "cheer_seated_out"}),
        ([(1, "do:flinch"), (50, "done:flinch")], (99, 99), {0.5: "", 1.25: "flinch", 7.25: "flinch"}),
        ([(0.5, "do:wave"), (4, "do:wave"), (7, "done:wave")], (99, 99), {3: "", 6.5: "wave", 7.5: ""}),
        (
            [(0, "do:phone"), (2, "do:cheer"), (9, "done:phone")],
            (99, 99),
            {1: "phone", 3: "cheer", 5: "phone"},
        ),
        ([(0, "do:point"), (9, "done:point")], (2, 99), {1: "point", 3: "", 5: "point_seated"}),
    ],
)
def test_a_cue_plays_once_or_until_it_is_done_in_the_form_that_suits(tmp_path, cues, sits, expected):
    (tmp_path / "cast.yaml").write_text("fidget: 0")
    trace = row(tmp_path / "t.h5", cues=cues, sits=sits, heights=HEIGHTS[5:6])
    with open_picture_shot(trace, clips=tmp_path / "cast.yaml") as shot:
        found = names_played(shot)[:, 0]
        assert not shot.timeline.marked.any()
    assert {time: found[round(12 * time)] for time in expected} == expected


def test_a_cue_that_a_character_cannot_play_is_named(tmp_path, caplog):
    trace, cast = row(tmp_path / "t.h5", cues=[(1, "do:chear"), (2, "do:clap")]), tmp_path / "cast.yaml"
    cast.write_text("groups: {people: {characters: [pedestrian, robot]}}")
    with open_picture_shot(trace, clips=cast):
        pass
    assert (
        'to do "chear", but their character "pedestrian" has no such action. Did you mean "cheer"?'
        in caplog.text
    )
    assert '"people" are cued to do "clap", but their character "robot"' in caplog.text
    assert len(caplog.messages) == 3
    caplog.clear()
    cast.write_text('events: {"do:chear": wave, "do:clap": none}')
    with open_picture_shot(trace, clips=cast) as shot:
        played = set(names_played(shot).ravel())
    assert "wave" in played and "clap_seated" not in played and not caplog.messages


def test_an_edit_plays_the_seated_form_for_a_sitter(tmp_path):
    edits = "play: [{ids: 7005, clip: cheer, at: 1, until: 6}]"
    highest = both(row(tmp_path / "t.h5"), edits=edits)[:, 48][..., HANDS, 2].min(axis=-1)
    assert (highest[:, 5] > 1.7).all() and np.delete(highest, 5, axis=1).max() < 1


def test_sitters_swing_their_knees_away_from_one_who_edges_past(tmp_path):
    joints = both(row(tmp_path / "t.h5", heights=np.full(6, 1.8), passer=True))
    knees = joints[:, :, 3][..., [JOINT["left_shin"], JOINT["right_shin"]], :]
    abreast = round(12 * (3 * PITCH_M + 0.5) / 0.5)
    assert knees[:, abreast, :, 0].max() < knees[:, 0, :, 0].min() - 0.08
    assert knees[:, abreast, :, 1].min() > 3 * PITCH_M + 0.1


@pytest.mark.parametrize(("prop", "lowest"), [("trolley", 0), ("briefcase", 0.57)])
def test_a_sitters_luggage_is_on_the_floor_or_the_lap_and_not_in_the_seat(tmp_path, prop, lowest):
    (cast := tmp_path / "cast.yaml").write_text(f"groups: {{people: {{right_hand: {prop}}}}}")
    with open_picture_shot(row(tmp_path / "t.h5", heights=HEIGHTS[3:6]), clips=cast, heroes=3) as shot:
        for hero in shot.baked_heroes():
            character = shot.character_of(hero.agent)
            points = character.skin(character.meshes[-1], hero.pose) * shot.scale[hero.agent]
            assert points[..., 2].min(axis=1) == pytest.approx(lowest, abs=0.08)
            assert not ((points[..., 0] < 0.15 - BEHIND_M) & (points[..., 2] < 0.42)).any()


def test_an_export_names_the_seated_form(tmp_path):
    with open_picture_shot(row(tmp_path / "t.h5", cues=[(2, "do:cheer")])) as shot:
        [block] = shot.blocks()
        names = np.array(shot.cast.action_names)[shot.cast.named(block.cues, block.agents).action]
    assert (names[23] == "sit").all() and (names[36] == "cheer_seated").all()


def test_one_who_sits_wears_no_backpack_and_is_otherwise_the_same(tmp_path):
    outfits = []
    for sits in ((99, 99), (3, 5)):
        with open_picture_shot(row(tmp_path / "t.h5", sits=sits, heights=np.full(20, 1.75))) as shot:
            cast = deal(shot.trace, shot.agents, Troupe())
        outfits.append([{part.meshes[0].name for part in cast.parts_of(agent)} for agent in range(20)])
    removed = [name for standing, seated in zip(*outfits, strict=True) for name in standing ^ seated]
    assert removed and all(name.endswith("backpack") for name in removed)
    assert not any("backpack" in name for outfit in outfits[1] for name in outfit)


def test_an_artists_character_has_its_own_seated_form_and_borrows_the_others(tmp_path):
    takes = {
        each.name: each.sample(np.linspace(0, 1, round(30 * each.duration) + 1))
        for each in mannequin().actions
    }
    write_gltf(
        tmp_path / "a.glb", {"walk": performed("walk"), "hail": takes["wave"], "low": takes["point_seated"]}
    )
    cast = """
        character: a.glb
        clips: {walk: {animation: walk}}
        actions: {hail: {animation: hail, plays: loop, seated: {animation: low}}}
    """
    trace = row(tmp_path / "t.h5", cues=[(1, "do:hail"), (4, "do:cheer")], heights=HEIGHTS[4:6])
    joints = both(trace, cast)
    with open_picture_shot(trace, clips=tmp_path / "clips.yaml") as shot:
        skeleton = shot.cast.roles[0].skeleton
        assert list(names_played(shot)[[24, 60], 0]) == ["hail_seated", "cheer_seated"]
    hips = joints[:, 24][..., [leg.hip for leg in skeleton.legs], :].mean(axis=-2)
    assert abs(hips[..., [0, 2]] - (-BEHIND_M, 0.515)).max() < 0.02
    assert joints[:, 24, :, skeleton.arms[1].wrist, 0].min() > -0.05
    assert joints[:, 60][..., [arm.wrist for arm in skeleton.arms], 2].min() > 1.65


@needs_shared
def test_a_public_characters_sitting_clips_rest_on_the_seat(tmp_path):
    trace = row(tmp_path / "t.h5", seconds=12, sits=(1, 10), cues=[(4, "do:talk")], heights=HEIGHTS[[2, 7]])
    joints = both(trace, GODOT)
    with open_picture_shot(trace, clips=tmp_path / "clips.yaml") as shot:
        hips = joints[..., [leg.hip for leg in shot.cast.roles[0].skeleton.legs], :].mean(axis=-2)
        assert (names_played(shot)[60] == "talk_seated").all()
    assert abs(hips[:, 36:118, :, 0] + BEHIND_M).max() < 0.03
    assert abs(hips[:, 36:118, :, 2] - 0.42 - 0.054 * HEIGHTS[[2, 7]]).max() < 0.03
    assert np.linalg.norm(np.diff(hips, axis=1), axis=-1).max() * 12 < 2


@pytest.mark.parametrize("moves", [True, False])
def test_sidesteps_and_a_shuffle_forward_grip_and_never_cross_the_feet(tmp_path, moves):
    ways = [journey(aside=side * pulse(0.5, 5.5)) for side in (0.5, -0.5)] + [journey(0.6 * pulse(2, 3.75))]
    cast = None
    if not moves:
        write_gltf(tmp_path / "a.glb", {"walk": performed("walk")})
        cast = "{character: a.glb, clips: {walk: a.glb}}"
    joints = both(trace := trace_of(tmp_path / "t.h5", ways, height=[1.8, 1.6, 1.7]), cast)
    with open_picture_shot(trace, clips=cast and tmp_path / "clips.yaml") as shot:
        feet = joints[..., [leg.foot[:2] for leg in shot.cast.roles[0].skeleton.legs], :2]
    slide = (np.linalg.norm(np.diff(feet, axis=1), axis=-1) * FPS).min(axis=(-2, -1))
    hero, instance = slide[:, (TIME[1:] > 2.2) & (TIME[1:] < 3.6)].mean(axis=1)
    assert hero.max() < 0.03 and instance.max() < 0.15
    assert (feet[..., 0, 0, 1] - feet[..., 1, 0, 1]).min() > 0.07
