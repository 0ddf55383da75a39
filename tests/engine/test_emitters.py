import numpy as np
from shots import ROOM, Shot, shoot, write_scene

import crowdforge

DOOR = f"{ROOM}  door: {{box: [[0.5, 5.5], [1.5, 6.5]]}}"


def test_an_emitter_keeps_its_rate_within_its_window(tmp_path):
    shot = shoot(tmp_path, ROOM, "groups: {a: {spawn: west, goal: east, emit: {rate: 2, start: 4, end: 19}}}")
    entered = shot.times("enter")
    assert len(entered) == 30
    due = 4.25 + np.arange(30) / 2
    assert np.median(abs(entered - due)) < 0.15
    assert (entered > due - 0.3).all()
    # One is late only for as long as someone is walking over its place.
    for agent in np.flatnonzero(entered > due + 0.4):
        waiting = slice(shot.frame(due[agent] + 0.3), shot.frame(entered[agent]))
        near = np.linalg.norm(shot.position[waiting] - shot.position[0, agent], axis=2) < 0.8
        assert (near & shot.active[waiting]).any(axis=1).all()
    np.testing.assert_allclose(shot.active.argmax(axis=0) / 10, entered, atol=1e-6)
    assert (shot.position[shot.active.argmax(axis=0), np.arange(30)] == shot.position[0]).all()
    assert shot.speed[shot.active.argmax(axis=0), np.arange(30)].min() > 0.7


def test_a_blocked_emitter_waits_and_loses_nobody(tmp_path):
    shot = shoot(tmp_path, DOOR, "groups: {a: {count: 40, spawn: door, goal: east, emit: 50}}", duration=90)
    assert shot.arrived.all()
    assert shot.times("enter").max() > 8
    assert shot.spacing().min() > 0.9


def test_those_who_never_found_room_are_counted(tmp_path):
    scene = write_scene(tmp_path, DOOR, "groups: {a: {count: 40, spawn: door, emit: 50}}")
    made = crowdforge.simulate(scene, duration=5)
    assert made.blocked == (~Shot(made.trace).active[-1]).sum() > 30


def test_nobody_is_long_overdue_where_none_walks_over_anothers_place(tmp_path):
    line = ROOM.replace("[4, 12]", "[0.8, 12]")
    shot = shoot(tmp_path, line, "groups: {a: {spawn: west, goal: east, emit: {rate: 2, start: 4, end: 19}}}")
    assert (abs(shot.times("enter") - 4.25 - np.arange(30) / 2) < 1.2).all()


def test_a_door_that_is_blocked_for_good_holds_up_no_other(tmp_path):
    (tmp_path / "post.csv").write_text("x,y\n1,6\n")
    groups = """
    groups:
      guard: {points: post.csv}
      stuck: {count: 3, points: post.csv, emit: 10}
      free: {count: 700, spawn: middle, goal: east, emit: 25}
    """
    shot = shoot(tmp_path, ROOM, groups, duration=120, fps=1)
    assert np.isfinite(shot.times("enter")[shot.group == "free"]).all()
