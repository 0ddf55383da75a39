"""Bodies and movers are solid."""

import re

import numpy as np
import pytest
from shots import ROOM, Shot, shoot, write_charger, write_scene

import crowdforge

HALL = """
duration: 40
set:
  floor: {{box: [[0, 0], [36, 30]]}}
  obstacles: [{{box: [[30, 0], [30.3, {low}]]}}, {{box: [[30, {high}], [30.3, 30]]}}]
areas: {{room: {{box: [[{back}, 0], [29, 30]]}}, out: {{box: [[35, 0], [36, 30]]}}}}
groups: {{crowd: {{count: {count}, spawn: room, goal: out, brain: charger.json, speed: {speed}}}}}
"""


def depth_inside(shot, half):
    """Frames × agents: how far each body reaches into a mover that lies along x."""
    beyond = abs(shot.position[..., :2] - shot.props[:, :1, :2]) - half
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=2) + np.minimum(beyond.max(axis=2), 0)
    return (shot.radius - outside) * shot.active


@pytest.mark.parametrize(("count", "door", "speed"), [(1200, 0.8, 3.2), (200, 0.6, 3.2), (200, 0.6, 2)])
def test_a_crush_at_a_door_neither_sinks_nor_arches(tmp_path, count, door, speed):
    write_charger(tmp_path / "charger.json")
    back = 0 if count > 200 else 22
    shot = shoot(
        tmp_path, HALL.format(low=15 - door / 2, high=15 + door / 2, back=back, count=count, speed=speed)
    )
    spacing = shot.spacing()
    assert (spacing < 1).mean() > 0.4
    assert (spacing < 0.75).mean() < 0.01
    assert spacing.min() > 0.5
    assert np.diff((shot.x > 30.3).sum(axis=1)[::240]).min() >= 10


def head_on(tmp_path, speed, apart):
    write_charger(tmp_path / "charger.json")
    (tmp_path / "a.csv").write_text("x,y\n5,6\n")
    (tmp_path / "b.csv").write_text(f"x,y\n195,{6 + apart}\n")
    both = f"brain: charger.json, variation: 0, speed: {{mean: {speed}, sd: 0}}"
    both += ", radius: {mean: 0.2, sd: 0, max: 0.2}"
    scene = f"""
    duration: 40
    fps: 100
    step: 0.2
    reroute: false
    set: {{floor: {{box: [[0, 0], [200, 12]]}}}}
    areas: {{west: {{box: [[0, 0], [2, 12]]}}, east: {{box: [[198, 0], [200, 12]]}}}}
    groups: {{a: {{points: a.csv, goal: east, {both}}}, b: {{points: b.csv, goal: west, {both}}}}}
    """
    return shoot(tmp_path, scene)


@pytest.mark.parametrize("speed", [3, 15])
def test_two_who_would_swap_places_within_a_step_meet(tmp_path, speed):
    assert 0.75 < head_on(tmp_path, speed, 0.0).spacing().min() < 1.2


def test_two_who_pass_by_a_hands_breadth_at_speed_are_not_hindered(tmp_path):
    shot = head_on(tmp_path, 6, 0.6)
    assert shot.spacing().min() < 2
    assert shot.speed[shot.frame(5) : shot.frame(25)].min() > 0.99 * shot.speed.max()


def test_a_thin_gate_holds_a_stampede(tmp_path):
    gate = "movers: {gate: {size: [0.05, 13, 2], shape: box, keys: [{time: 0, at: [22, 6]}]}}"
    write_charger(tmp_path / "charger.json")
    crowd = "groups: {a: {count: 200, spawn: middle, goal: east, speed: 5, brain: charger.json}}"
    made = crowdforge.simulate(write_scene(tmp_path, ROOM, crowd, gate), duration=15)
    shot = Shot(made.trace)
    assert 21.7 < shot.x.max() < 21.9
    assert shot.spacing().min() > 0.5
    assert not [note for note in made.notes if "no room" in note]


def test_a_van_parts_a_packed_crowd_that_does_not_see_it(tmp_path):
    van = "movers: {van: {size: [4, 2, 2], keys: [{time: 0, at: [8, 6]}, {time: 5, at: [24, 6]}]}}"
    write_charger(tmp_path / "charger.json")
    crowd = "groups: {a: {count: 220, spawn: middle, brain: charger.json}}"
    made = crowdforge.simulate(write_scene(tmp_path, ROOM, crowd, van), duration=6)
    shot = Shot(made.trace)
    assert (depth_inside(shot, (2, 1)) > -0.01).any(axis=0).sum() > 30
    assert depth_inside(shot, (2, 1)).max() < 0.06
    assert shot.spacing().min() > 0.7
    assert not [note for note in made.notes if "no room" in note]


def test_a_mover_that_leaves_no_room_is_named_with_who_and_when(tmp_path):
    keys = "[{time: 0, at: [20, 6], heading: 0}, {time: 5, at: [29.2, 6]}]"
    press = f"movers: {{press: {{size: [2, 13, 2], keys: {keys}}}}}"
    made = crowdforge.simulate(
        write_scene(tmp_path, ROOM, "groups: {a: {count: 5, spawn: east}}", press), duration=6
    )
    shot, [note] = Shot(made.trace), made.notes
    assert note.startswith('"press" leaves no room for 5 of the agents')
    named = {int(who): int(frame) for who, frame in re.findall(r"(\d+) at frame (\d+)", note)}
    inside = depth_inside(shot, (1, 6.5)) > 0.25 * shot.radius
    np.testing.assert_allclose([named[each] for each in shot.id], inside.argmax(axis=0) + 1, atol=1)


def test_threads_change_nothing_in_a_crush_with_a_mover_and_an_emitter(tmp_path):
    write_charger(tmp_path / "charger.json")
    hall = HALL.format(low=14, high=16, back=0, count=2100, speed=3.2)
    hall = hall.replace("3.2}", "3.2}, late: {spawn: room, goal: out, emit: 20}")
    van = "movers: {van: {size: [4, 2, 2], keys: [{time: 0, at: [26, -3]}, {time: 12, at: [26, 33]}]}}"
    one, two = (shoot(tmp_path, hall, van, duration=12, fps=2, threads=threads) for threads in (1, 2))
    assert (one.position == two.position).all()
    assert (one.active == two.active).all()
