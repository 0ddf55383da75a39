"""What people do unasked: fidget, talk in turns and work a machine."""

import json
from dataclasses import replace

import numpy as np
import pytest
from posed import posed_in
from pxr import Usd, UsdGeom, UsdSkel
from scripted import scripted_trace

from crowdforge import export
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.trace import Events, Gaze, open_trace, write_trace

STATES = ("moving", "waiting", "queueing", "waiting_for_seat", "watching", "sitting", "talking", "served")
FPS = 4


def idlers(path, state, count=40, seconds=60, **options):
    position = np.tile(np.outer(np.arange(count), [0, 5]), (seconds * FPS, 1, 1))
    options = {"heading": 0, "states": STATES, "state": STATES.index(state)} | options
    return scripted_trace(path, position, fps=FPS, **options)


def played(trace, cast=None, **options):
    """F × n names."""
    if cast:
        options["clips"] = trace.with_name("cast.yaml")
        options["clips"].write_text(cast)
    with open_picture_shot(trace, **options) as shot:
        numbers = [shot.cast.action_numbers(b.cues.upper_action, b.agents) for b in shot.blocks()]
        return np.array([*shot.cast.action_names, ""])[np.vstack(numbers)]


def party(path, state, size):
    """In a ring, facing its middle."""
    angle = 2 * np.pi * np.arange(size) / size
    position = np.tile(0.7 * np.column_stack([np.cos(angle), np.sin(angle)]), (120 * FPS, 1, 1))
    alone = scripted_trace(
        path.with_stem("alone"),
        position,
        fps=FPS,
        heading=angle + np.pi,
        states=STATES,
        state=STATES.index(state),
    )
    with open_trace(alone) as trace:
        agents = trace.header.agents._replace(party=np.full(size, 7000))
        with write_trace(path, replace(trace.header, agents=agents)) as writer:
            writer.add_frames(trace.frames())
    return path


@pytest.mark.parametrize("state", ["waiting", "queueing", "waiting_for_seat", "sitting"])
def test_idle_people_fidget_each_in_their_own_way(tmp_path, state):
    found = played(idlers(tmp_path / "t.h5", state))
    assert {name.removesuffix("_seated") for name in found.ravel()} == {
        "",
        "shift",
        "glance",
        "fold",
        "phone",
    }
    assert 0.4 < (found != "").mean() < 0.9 and 0.07 < np.char.startswith(found, "phone").mean() < 0.25
    assert (found[0] != "").mean() > 0.3 and len(np.unique(found, axis=1).T) == 40


def test_fidgets_are_the_same_in_any_range_and_company_and_change_with_the_seed(tmp_path):
    whole = played(trace := idlers(tmp_path / "t.h5", "waiting"))
    assert (played(trace, frames=(101, 140), ids=[7003, 7020]) == whole[100:140, [3, 20]]).all()
    assert (played(idlers(tmp_path / "u.h5", "waiting", seed=2)) != whole).mean() > 0.5


def test_an_audience_mostly_keeps_watching(tmp_path):
    found = played(idlers(tmp_path / "t.h5", "watching"))
    assert 0 < np.isin(found, ["phone", "glance"]).mean() < 0.08 < (found == "fold").mean()


def test_the_cast_turns_fidgeting_down_or_off(tmp_path):
    trace = idlers(tmp_path / "t.h5", "waiting", group=np.arange(40) % 2, groups=("a", "b"))
    usual, found = played(trace), played(trace, "fidget: 0\ngroups: {b: {fidget: 0.4}}")
    assert (found[:, ::2] == "").all()
    assert (found[:, 1::2] != "").mean() == pytest.approx(0.4 * (usual[:, 1::2] != "").mean(), rel=0.3)
    assert set(played(idlers(tmp_path / "s.h5", "sitting"), "fidget: 0").ravel()) == {"shift_seated"}
    assert set(played(trace, "groups: {a: {right_hand: spear}}")[:, ::2].ravel()) == {"", "shift", "glance"}
    with pytest.raises(CrowdforgeError, match=r"cast.yaml:1: fidget"):
        played(trace, "fidget: 3")


@pytest.mark.parametrize(
    "options",
    [
        {"scene": json.dumps({"groups": {"people": {"formation": {"rows": 2}}}})},
        {"gazes": (Gaze(groups=("people",)),)},
        {"states": (*STATES, "dead")},
    ],
)
def test_those_on_parade_or_in_a_fight_fidget_only_if_the_cast_says(tmp_path, options):
    trace = idlers(tmp_path / "t.h5", "waiting", count=6, **options)
    assert (played(trace) == "").all() and (played(trace, "fidget: 1") != "").any()


@pytest.mark.parametrize("size", [2, 4])
def test_a_party_talks_in_turns_and_the_others_look_at_the_speaker(tmp_path, size):
    found = played(trace := party(tmp_path / "t.h5", "talking", size))
    speaks = found == "talk"
    assert speaks.sum(axis=1).max() == 1 and speaks.any(axis=1).mean() > 0.8
    assert speaks.mean(axis=0).min() > 0.4 / size and (found == "listen").mean() > 0.7 * (1 - 1 / size)
    edges = np.flatnonzero(np.diff(np.pad(speaks.T, [(0, 0), (1, 1)]).ravel()))
    seconds = (edges[1::2] - edges[::2]) / FPS
    assert 3 < np.median(seconds) < 5.5 and seconds.std() > 0.6 and seconds.max() < 7.5
    with open_picture_shot(trace, heroes=size) as shot:
        joints = posed_in(shot)
    rows = np.flatnonzero(speaks[:, 1:].any(axis=1))
    way = joints.at[rows, speaks[rows].argmax(axis=1), 0] - joints.at[rows, 0, 0]
    error = (np.degrees(np.arctan2(way[:, 1], way[:, 0])) - joints.gaze()[0][rows] + 180) % 360 - 180
    assert np.percentile(abs(error), 75) < 10


def test_a_seated_party_talks_now_and_then(tmp_path):
    speaks = played(party(tmp_path / "t.h5", "sitting", 3)) == "talk_seated"
    assert speaks.sum(axis=1).max() == 1 and 0.1 < speaks.any(axis=1).mean() < 0.7


def test_someone_served_reaches_now_and_then_and_at_a_turnstile_only_taps(tmp_path):
    time = np.arange(20 * FPS)[:, None] / FPS
    state = STATES.index("served") * ((time >= 2) & (time < [16, 3]))
    found = played(
        scripted_trace(tmp_path / "t.h5", np.zeros((len(time), 2, 2)), fps=FPS, states=STATES, state=state)
    )
    assert 2 <= np.diff(found[:, 0] == "reach").sum() / 2 <= 4
    assert set(found[:, 1]) == {"", "tap"} and (found[:, 1] == "tap").sum() <= FPS


def test_a_phone_is_in_the_hand_only_while_it_is_used(tmp_path):
    events = Events([2.0] * 3, range(3), ["do:phone"] * 3, [-1] * 3)
    trace = idlers(tmp_path / "t.h5", "moving", 4, 8, events=events)
    with open_picture_shot(trace, heroes=4) as shot:
        for hero in shot.baked_heroes():
            character = shot.character_of(hero.agent)
            assert len(character.skeleton.names) == 19 + (hero.agent < 3)
            if hero.agent < 3:
                phone = character.skin(character.meshes[-1], hero.pose).mean(axis=1)
                wrists = character.skeleton.located(hero.pose, [arm.wrist for arm in character.skeleton.arms])
                assert np.linalg.norm(wrists.translation[4 * FPS] - phone[4 * FPS], axis=1).min() < 0.14
                assert abs(phone[[0, -1]] - (0, 0, 1.27)).max() < 0.07

    export(trace, tmp_path / "out.usd", hero_ids=[7000])
    stage = Usd.Stage.Open(str(tmp_path / "out.usd"))
    phones = UsdGeom.PointInstancer.Get(stage, "/Crowd/Phones")
    assert [len(phones.ComputeInstanceTransformsAtTime(t, t)) for t in (2, 4 * FPS, 7 * FPS)] == [0, 2, 0]
    skeleton = UsdSkel.Skeleton.Get(stage, "/Crowd/Heroes/agent_7000/Skeleton")
    assert len(UsdSkel.Cache().GetSkelQuery(skeleton).ComputeSkinningTransforms(4 * FPS)) == 20
