"""The bundled walker against measured people and the RiMEA guideline. See docs/results/validation.md."""

import json
import subprocess
import sys

import numpy as np
import pytest
import shapely
from scripted import SHARED, needs_shared
from shots import Shot, shoot

import crowdforge


def test_forty_metres_at_the_set_speed_take_26_to_34_seconds(tmp_path):
    scene = """
    duration: 40
    set: {floor: {box: [[-1, 0], [42, 2]]}}
    areas: {start: {box: [[-0.2, 0.8], [0, 1.2]]}, end: {box: [[40, 0], [42, 2]]}}
    groups: {one: {count: 1, spawn: start, goal: end, speed: {mean: 1.33, sd: 0}}}
    """
    assert 26 <= shoot(tmp_path, scene).times()[0] <= 34


def test_twenty_people_round_a_corner_and_none_crosses_a_wall(tmp_path):
    corners = [[0, 0], [12, 0], [12, 12], [10, 12], [10, 2], [0, 2]]
    scene = f"""
    duration: 50
    set: {{floor: {{polygon: {corners}}}}}
    areas: {{start: {{box: [[0, 0], [6, 2]]}}, end: {{box: [[10, 11], [12, 12]]}}}}
    groups: {{all: {{count: 20, spawn: start, goal: end}}}}
    """
    shot = shoot(tmp_path, scene)
    assert shot.arrived.all()
    assert shapely.Polygon(corners).contains(shapely.linestrings(shot.position[..., :2].swapaxes(0, 1))).all()


def evacuate(folder, sides):
    """1,000 people in a 30 × 20 m room, with two 1 m doors in each of those walls."""
    walls = {"south": (-3, 0, -3, -2), "north": (20, 23, 22, 23)}
    floor, areas = shapely.box(0, 0, 30, 20), {"room": {"box": [[0, 0], [30, 20]]}}
    for side, x in ((side, x) for side in sides for x in (7, 22)):
        low, high, *far = walls[side]
        door = shapely.box(x, low, x + 1, high)
        floor |= door | (door.buffer(2, join_style="mitre") - shapely.box(-9, -0.2, 39, 20.2))
        areas[f"{side}_{x}"] = {"box": [[x - 1, far[0]], [x + 2, far[1]]]}
    groups = {"all": {"count": 1000, "spawn": "room", "goal": list(areas)[1:]}}
    scene = {"duration": 400, "fps": 1, "set": {"floor": {"polygon": floor.exterior.coords[:-1]}}}
    return shoot(folder, json.dumps(scene | {"areas": areas, "groups": groups}))


def test_two_doors_empty_a_room_in_about_twice_the_time_of_four(tmp_path):
    two, four = evacuate(tmp_path, ["south"]), evacuate(tmp_path, ["south", "north"])
    assert 1.5 <= two.times().max() / four.times().max() <= 2.5
    # No queue is sent from door to door: with no rerouting at all, people walk 9.7 m.
    assert (four.speed * four.active).sum(axis=0).mean() < 10.5


TEMPERAMENTS = ["strolling", "commuting", "hurrying", "panicking"]
FROM_THE_GALLERY = ["avoider", "crosser", "pupil", "passer", "dodger"]


@pytest.mark.parametrize("brain", ["walker", "runner", *TEMPERAMENTS, *FROM_THE_GALLERY])
def test_no_brain_that_heads_for_a_goal_pours_through_a_door(tmp_path, brain):
    scene = f"""
    duration: 30
    fps: 2
    set:
      floor: {{box: [[0, 0], [16, 10]]}}
      obstacles: [{{box: [[10, 0], [10.2, 4.5]]}}, {{box: [[10, 5.5], [10.2, 10]]}}]
    areas: {{room: {{box: [[0, 0], [9.7, 10]]}}, out: {{box: [[14, 0], [16, 10]]}}}}
    groups: {{all: {{count: 150, spawn: room, goal: out, brain: {brain}}}}}
    """
    shot = shoot(tmp_path, scene)
    through = (shot.x > 10.2).sum(axis=1)
    assert 0 < (through[-1] - through[shot.frame(5)]) / 25 <= 4


TWO_WAY = """
duration: 300
fps: 10
set: {floor: {box: [[-20, 0], [20, 4.1]]}}
areas:
  west_end: {box: [[-20, 0], [-19, 4.1]]}
  east_end: {box: [[19, 0], [20, 4.1]]}
  west: {box: [[-18, 0], [-14, 4.1]]}
  east: {box: [[14, 0], [18, 4.1]]}
groups:
  eastbound: {count: 680, spawn: west, goal: east_end, emit: 2.25}
  westbound: {count: 680, spawn: east, goal: west_end, emit: 2.25}
"""


def test_two_way_flow_forms_lanes_and_never_locks(tmp_path):
    shot = shoot(tmp_path, TWO_WAY)
    middle = shot.active & (abs(shot.x) < 5)
    for start in range(30, 300, 30):
        span = slice(shot.frame(start), shot.frame(start + 30))
        assert 0.85 <= shot.speed[span][middle[span]].mean() <= 1.3  # people: 1.01
    assert middle[shot.frame(30) :].sum(axis=1).mean() / 41 == pytest.approx(1, abs=0.1)

    # Of two who are in line within 3 m, half would be going opposite ways if there were no lanes.
    alike = []
    for frame in range(shot.frame(30), len(middle), 50):
        x, y, east = (
            each[middle[frame]] for each in (shot.x[frame], shot.y[frame], shot.group == "eastbound")
        )
        in_line = np.triu((abs(x - x[:, None]) < 3) & (abs(y - y[:, None]) < 0.25), 1)
        alike += list((east == east[:, None])[in_line])
    assert np.mean(alike) > 0.72

    figures = crowdforge.report(shot.path)["overall"]
    assert figures["accel_p95"] < 0.7
    assert figures["turn_p95"] < 30


def run_tool(name, *arguments):
    result = subprocess.run(
        [sys.executable, SHARED / "tools" / name, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout[result.stdout.index("{") :])


@needs_shared
@pytest.mark.parametrize(
    ("run", "flow", "speed"),
    [
        ("uo-100-180-180", 2.40, 1.19),
        ("uo-180-180-180", 2.87, 0.99),
        ("uo-180-180-120", 2.37, 0.65),
        ("uo-180-180-070", 1.64, 0.34),
    ],
)
def test_corridors_pass_as_many_people_as_were_measured_and_about_as_fast(run, flow, speed):
    scene, figures = SHARED / "scenes" / f"{run}.yaml", []
    for seed in (1, 2, 3):
        shot = Shot(crowdforge.simulate(scene, seed=seed).trace)
        run_tool("audit_trace.py", scene, shot.path, "arrived>=1", "through_wall<=0", "sunk<=0.02")
        waiting = shot.active & (shot.y > 8.7)
        figures.append(run_tool("corridor_figures.py", shot.path) | {"middle": shot.x[waiting].mean()})
    mean = {name: np.mean([each[name] for each in figures]) for name in figures[0]}
    assert mean["flow"] == pytest.approx(flow, rel=0.15)
    assert mean["speed"] == pytest.approx(speed, abs=0.15)
    assert mean["middle"] == pytest.approx(0.9, abs=0.5)


@needs_shared
def test_people_cross_a_square_calmly(tmp_path):
    scene = tmp_path / "square.yaml"
    scene.write_text((SHARED / "scenes" / "square.yaml").read_text().partition("regions:")[0])
    run_tool("audit_trace.py", scene, crowdforge.simulate(scene).trace, "accel_p95<=0.5", "turn_p95<=20")
