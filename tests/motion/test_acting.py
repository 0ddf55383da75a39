"""Sitting, actions in sequence, and things that are carried."""

from dataclasses import replace

import numpy as np
import pytest
from posed import posed, posed_in
from scripted import flat_set, played_by
from walks import FPS, TIME, journey, pulse, trace_of

from crowdforge.characters.mannequin import mannequin
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.trace import Events, Mesh

SIT = "play: [{ids: 7000, clip: sit, at: 0.3, until: 5.7}]"


def before_a_bench(path, top, **options):
    corners = np.array([[-0.7, -1, top], [-0.2, -1, top], [-0.2, 1, top], [-0.7, 1, top]])
    bench = replace(flat_set((-2, -2), (2, 2)), scenery=Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])))
    return trace_of(path, [journey()], set=bench, **options)


@pytest.mark.parametrize("height", [1.5, 1.9])
@pytest.mark.parametrize("top", [0.3, 0.45, 0.62])
def test_a_sitter_goes_straight_down_to_the_seat_and_straight_up(tmp_path, top, height):
    found = posed(before_a_bench(tmp_path / "t.h5", top, height=height), edits=SIT)
    hips = found.joint("left_thigh")[:, 2]
    assert hips[3 * FPS] - top == pytest.approx(0.055 * height, abs=0.015)
    down, up = hips[: 3 * FPS], hips[3 * FPS :]
    assert (down - np.minimum.accumulate(down)).max() < 0.02
    assert (np.maximum.accumulate(up) - up).max() < 0.02
    assert hips[-1] == pytest.approx(hips[0], abs=0.01)
    lap = (found.joint("left_thigh") + found.joint("left_shin"))[3 * FPS] / 2
    assert found.joint("left_hand")[3 * FPS, 2] - lap[2] < 0.1 * height
    if top < 0.3 * height:
        assert np.ptp(found.joint("left_toe"), axis=0).max() < 0.02


def test_one_whose_state_seats_it_does_not_slide_along_the_seat(tmp_path):
    trace = trace_of(
        tmp_path / "t.h5", [journey(aside=0.4 * pulse(2.5, 3.5))], states=("moving", "sitting"), state=1
    )
    hips = posed(trace).joint("pelvis")
    assert hips[[0, -1], 2].max() < 0.7
    assert hips[abs(TIME - 3) < 0.4, 2].min() > 0.85


def test_a_wave_plays_over_sitting_for_heroes_and_instances(tmp_path):
    trace = before_a_bench(tmp_path / "t.h5", 0.45)
    waving = posed(trace, edits="play: [{ids: 7000, clip: sit}, {ids: 7000, clip: wave, at: 2, until: 4}]")
    assert np.ptp(waving.joint("pelvis")[:, 2]) < 0.02
    assert waving.joint("right_hand")[[FPS, 3 * FPS], 2] == pytest.approx([0.65, 1.35], abs=0.2)
    with open_picture_shot(trace, edits=tmp_path / "edits.yaml") as shot:
        role, [block] = shot.cast.roles[0], shot.blocks()
        far = role.skeleton.world(role.table_poses(role.table.entries(block.cues)[:, 0])).translation
    assert np.linalg.norm(far - waving.at[:, 0], axis=-1)[[FPS, 3 * FPS]].max() < 0.1


def test_one_who_is_told_to_sit_stops_first_and_walks_on_afterwards(tmp_path):
    found = posed(
        trace_of(tmp_path / "t.h5", [journey(1.3)]),
        edits="play: [{ids: 7000, clip: sit, at: 1.2, until: 4.8}]",
    )
    assert np.ptp(found.joint("left_toe")[(TIME > 1.7) & (TIME < 4.3)], axis=0).max() < 0.02
    assert np.diff(found.joint("pelvis")[[0, 3, -4, -1], 0])[[0, 2]] * FPS / 3 == pytest.approx(1.3, abs=0.15)


@pytest.mark.parametrize(
    "edit",
    [
        "retime: {7000: 2}",
        "retime: {7000: -2}",
        "retime: {7000: {speed: 2}}",
        "stop: [{ids: 7000, at: 2, until: 4}]",
    ],
)
def test_an_edited_agent_slows_and_starts_as_a_person_does(tmp_path, edit):
    (tmp_path / "edits.yaml").write_text(edit)
    with open_picture_shot(
        trace_of(tmp_path / "t.h5", [journey(1.3)]), edits=tmp_path / "edits.yaml"
    ) as shot:
        frames = shot.trace.frames()
    speed = np.diff(frames.position[:, 0, 0]) * FPS
    assert speed.min() == pytest.approx(0, abs=1e-4)
    assert speed.max() > 1.25
    assert abs(np.diff(speed)).max() * FPS < 1.5
    assert frames.velocity[1:, 0, 0] == pytest.approx(speed, abs=0.05)


def test_an_action_is_followed_by_the_one_that_it_names(tmp_path):
    actions = tuple(
        replace(each, then="wave") if each.name == "flinch" else each for each in mannequin().actions
    )
    trace = trace_of(tmp_path / "t.h5", [journey()], events=Events([1.0], [0], ["wound"], [-1]))
    with open_picture_shot(trace, heroes=1) as shot:
        shot = played_by(shot, replace(mannequin(), actions=actions))
        [block], hand = shot.blocks(), posed_in(shot).joint("right_hand")
    assert [actions[block.cues.upper_action[round(at * FPS), 0]].name for at in (1.3, 2.5)] == [
        "flinch",
        "wave",
    ]
    assert (block.cues.upper_weight[(TIME > 1.3) & (TIME < 3)] == 1).all()
    assert np.linalg.norm(np.diff(hand[TIME > 1.5], axis=0), axis=1).max() < 0.2


def test_a_group_has_its_own_action_for_a_state(tmp_path):
    options = {"group": [0, 1], "groups": ("calm", "rowdy"), "states": ("moving", "talking"), "state": 1}
    trace = trace_of(tmp_path / "t.h5", [journey()] * 2, **options)
    found = posed(trace, cast="groups: {rowdy: {states: {talking: wave}}}")
    assert found.joint("right_hand", 0)[:, 2].max() < 1.4 < found.joint("right_hand", 1)[:, 2].min()


def carrying(tmp_path, prop, motion, height=1.8):
    """F × V × 3: the prop's vertices in the world; and the joints."""
    trace = trace_of(tmp_path / "t.h5", [motion], height=height)
    found = posed(trace, cast=f"groups: {{people: {{right_hand: {prop}}}}}")
    with open_picture_shot(trace, heroes=1, clips=tmp_path / "clips.yaml") as shot:
        character, [hero] = shot.character_of(0), shot.baked_heroes()
        return character.skin(character.meshes[-1], hero.pose) * shot.scale + hero.position[:, None], found


def test_a_case_hangs_upright_and_its_arm_swings_little(tmp_path):
    case, found = carrying(tmp_path, "briefcase", journey(1.5))
    assert np.ptp(case[..., 2], axis=1) == pytest.approx(0.38, abs=0.01)
    left, right = (
        np.ptp((found.joint(f"{side}_hand") - found.joint("pelvis"))[:, 0]) for side in ("left", "right")
    )
    assert right < 0.5 * left


@pytest.mark.parametrize("height", [1.5, 1.95])
@pytest.mark.parametrize("slope", [0, 0.1, -0.1])
def test_a_trolley_rolls_on_the_floor_behind(tmp_path, slope, height):
    position, heading = journey(1.3 if slope else 1.3 * pulse(1, 5))
    position[:, 2] = slope * position[:, 0]
    trolley, _ = carrying(tmp_path, "trolley", (position, heading), height)
    assert abs((trolley[..., 2] - slope * trolley[..., 0]).min(axis=1)).max() < 0.025
    assert (trolley[..., 0].min(axis=1) < position[:, 0] - 0.6).all()


def test_a_phone_is_held_up_and_looked_at(tmp_path):
    phone, found = carrying(tmp_path, "phone", journey(1.1))
    assert (phone.mean(axis=1) - found.joint("head"))[:, [0, 2]] == pytest.approx(
        np.tile([0.35, -0.35], (len(TIME), 1)), abs=0.12
    )
    assert found.gaze()[1].max() < -20
