import h5py
import numpy as np
import pytest
from scripted import skirmish
from shots import CROSSING, ROOM, Shot, shoot, write_charger, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.exporters.opening import open_shot
from crowdforge.motion.cues import Cues
from crowdforge.render.colouring import Colouring
from crowdforge.trace import open_trace

REDO = "groups: {westbound: {count: 30, spawn: east, goal: west, speed: 1.1}}\nlocked: take1.h5"


@pytest.fixture
def approved(tmp_path):
    return shoot(tmp_path, CROSSING, output="take1.h5")


def test_the_locked_count_among_those_who_arrived(tmp_path, approved):
    made = crowdforge.simulate(write_scene(tmp_path, ROOM, REDO), output=tmp_path / "take2.h5")
    assert made.arrived == Shot(made.trace).arrived.sum() > 30


def test_one_group_is_redone_and_the_other_is_untouched(tmp_path, approved):
    redone = shoot(tmp_path, ROOM, REDO)
    kept, was = redone.group == "eastbound", approved.group == "eastbound"
    assert (~kept).sum() == 30
    for name in ("position", "velocity", "heading", "active", "brain"):
        np.testing.assert_array_equal(getattr(redone, name)[:, kept], getattr(approved, name)[:, was])
    np.testing.assert_array_equal(redone.id[kept], approved.id[was])
    np.testing.assert_array_equal(redone.times()[kept], approved.times()[was])

    apart = np.linalg.norm(redone.position[:, kept, None] - redone.position[:, None, ~kept], axis=3)
    together = redone.active[:, kept, None] & redone.active[:, None, ~kept]
    assert apart[together].min() > 0.25
    assert (apart[together] < 1).sum() > 100


@pytest.mark.parametrize(
    "timing", ["duration: 20\npreroll: 3", "frames: [41, 240]", "frames: [61, 240]\nhandles: 20"]
)
def test_the_locked_are_met_where_they_are_wherever_the_shot_is_cut(tmp_path, approved, timing):
    spacing = shoot(tmp_path, ROOM.replace("duration: 30", timing), REDO).spacing()
    assert spacing.min() > 0.5
    assert (spacing < 0.8).mean() < 0.002


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"fps": 24}, "has 10 fps, not 24"),
        ({"duration": 40}, "has only frames"),
        ({"output": "take1.h5"}, "locked take"),
    ],
)
def test_a_take_that_does_not_fit_is_refused(tmp_path, approved, options, expected):
    with pytest.raises(CrowdforgeError, match=expected):
        shoot(tmp_path, ROOM, REDO, **options)


def performance(path, groups, frames, clips):
    """All that is seen of these groups in these frames."""
    with open_shot(path, groups=groups, frames=frames, heroes=3, clips=clips) as shot:
        cast, (block,) = shot.cast, shot.blocks()
        names = [
            [cast.role_of(agent).name, *(cast.props[p].name for p in held if p >= 0)]
            for agent, held in enumerate(cast.held)
        ]
        numbers = {
            **cast.colours,
            **{name: getattr(block.cues, name) for name in Cues._fields if name != "weights"},
            "position": block.frames.position + shot.header.origin,
            "take": cast.take,
            "poses": np.concatenate(
                [np.concatenate(hero.pose, axis=2) for hero in sorted(shot.baked_heroes())], axis=1
            ),
        }
        return names, numbers


def assert_same_performance(old, new, groups, frames, clips=None):
    (names, numbers), (new_names, new_numbers) = (
        performance(path, groups, frames, clips) for path in (old, new)
    )
    assert new_names == names
    for name, values in numbers.items():
        np.testing.assert_allclose(new_numbers[name], values, atol=1e-5, err_msg=name)


def later_take(folder, number, timing, **options):
    """Adds the group `late<number>` to the take before it."""
    scene = f"groups: {{late{number}: {{count: 3, spawn: middle, goal: west}}}}\nlocked: take{number - 1}.h5"
    room = ROOM.replace("duration: 30", timing)
    return shoot(folder, room, scene, output=f"take{number}.h5", seed=number, **options)


def test_looks_and_steps_outlast_other_seeds_frames_and_handles(tmp_path, approved):
    clips = tmp_path / "cast.yaml"
    clips.write_text("groups: {westbound: {characters: [pedestrian, robot], right_hand: [sword, none]}}")
    second = later_take(tmp_path, 2, "frames: [41, 120]\nhandles: 5")
    third = later_take(tmp_path, 3, "frames: [70, 90]\nhandles: 2")
    assert_same_performance(approved.path, second.path, ["eastbound", "westbound"], (36, 125), clips)
    assert_same_performance(approved.path, third.path, ["eastbound", "westbound"], (68, 92), clips)
    assert_same_performance(second.path, third.path, ["late2"], (68, 92))
    with open_trace(approved.path) as old, open_trace(third.path) as new:
        was, key = (dict(Colouring(trace.header, "group").legend) for trace in (old, new))
    assert was.items() <= key.items()
    assert len(set(key.values())) == 4
    with h5py.File(third.path) as file:
        seeds = dict(zip(third.group, file["agents/seed"][:], strict=True))
    assert seeds == {"eastbound": 1, "westbound": 1, "late2": 2, "late3": 3}


def test_actions_under_way_go_on_in_a_take_that_starts_later(tmp_path):
    first = skirmish(tmp_path / "take1.h5", fps=10)
    second = later_take(tmp_path, 2, "frames: [5, 40]")
    assert_same_performance(first, second.path, ["red", "blue"], (5, 40))


def test_a_locked_brain_is_told_from_a_new_one_of_its_name(tmp_path, approved):
    write_charger(tmp_path / "walker.json")
    second = later_take(tmp_path, 2, "duration: 1", brains=tmp_path)
    third = later_take(tmp_path, 3, "duration: 1")

    def hashes(take):
        with h5py.File(take.path) as file:
            by_name = dict(zip(*(file["brains"][name].asstr() for name in ("name", "sha256")), strict=True))
        return {group: by_name[brain] for group, brain in zip(take.group, take.brain[0], strict=True)}

    walker, charger = hashes(approved)["eastbound"], hashes(second)["late2"]
    assert walker != charger
    assert set(second.brain.ravel()) == {"walker", "walker (locked)"}
    assert hashes(third) == {"eastbound": walker, "westbound": walker, "late2": charger, "late3": walker}


def test_a_take_that_is_held_a_few_frames_at_a_time_steers_others_just_the_same(
    tmp_path, approved, monkeypatch
):
    whole = shoot(tmp_path, ROOM, REDO, "preroll: 1", duration=12)
    monkeypatch.setattr("crowdforge.planners.locked.HELD_AGENT_FRAMES", 1)
    assert (shoot(tmp_path, ROOM, REDO, "preroll: 1", duration=12).position == whole.position).all()
