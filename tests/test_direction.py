"""A director's controls, each checked in the trace that it makes."""

import numpy as np
import pytest
import shapely
from shots import ROOM, shoot

from crowdforge import CrowdforgeError

YARD = """
duration: 60
fps: 10
set:
  floor: {box: [[0, 0], [40, 40]]}
areas:
  all: {box: [[0, 0], [40, 40]]}
  sw: {box: [[2, 2], [8, 8]]}
  se: {box: [[32, 2], [38, 8]]}
  ne: {box: [[32, 32], [38, 38]]}
  nw: {box: [[2, 32], [8, 38]]}
  centre: {circle: {centre: [20, 20], radius: 4}}
"""
CORNERS = {"sw": (5, 5), "se": (35, 5), "ne": (35, 35), "nw": (5, 35)}


def within(shot, corner):
    return (abs(shot.position[..., :2] - CORNERS[corner]) <= 3).all(axis=2) & shot.active


def visits(shot, agent):
    """The corners that an agent enters, in order."""
    seen = [
        name
        for frame in range(len(shot.x))
        for name in CORNERS
        if abs(shot.position[frame, agent, :2] - CORNERS[name]).max() <= 3
    ]
    return [name for name, last in zip(seen, [None, *seen], strict=False) if name != last]


def points(folder, rows):
    (folder / "points.csv").write_text("x,y\n" + "\n".join(f"{x},{y}" for x, y in rows))


def test_those_with_no_goal_stand_quite_still(tmp_path):
    shot = shoot(
        tmp_path, YARD, "groups: {audience: {density: 3, spawn: centre, facing: [20, 40]}}", duration=5
    )
    assert (shot.position == shot.position[0]).all()
    np.testing.assert_allclose(shot.heading[-1], np.arctan2(40 - shot.y[0], 20 - shot.x[0]), atol=1e-5)


def test_those_who_stay_fill_the_goal_and_come_to_rest(tmp_path):
    shot = shoot(tmp_path, YARD, "groups: {a: {count: 40, spawn: sw, goal: centre, on_arrival: stay}}")
    assert shot.arrived.all()
    assert shot.active.all()
    assert np.linalg.norm(shot.position[-1, :, :2].mean(axis=0) - 20) < 1.5
    assert shot.speed[-1].max() < 0.05


def test_a_route_passes_each_stop_and_waits_where_told(tmp_path):
    group = "groups: {a: {count: 8, spawn: sw, route: [se, {area: ne, wait: [8, 10]}], goal: nw}}"
    shot = shoot(tmp_path, YARD, group, duration=130)
    assert [visits(shot, agent) for agent in range(8)] == [["sw", "se", "ne", "nw"]] * 8
    assert (within(shot, "ne").sum(axis=0) >= 80).all()
    assert ((within(shot, "ne") & (shot.speed < 0.2)).sum(axis=0) > 10).all()
    assert shot.arrived.all()


def test_a_loop_goes_round_for_ever(tmp_path):
    shot = shoot(
        tmp_path,
        YARD,
        "groups: {a: {count: 3, spawn: sw, speed: 2.2, route: [se, sw], loop: true}}",
        duration=90,
    )
    assert all(visits(shot, agent)[:5] == ["sw", "se", "sw", "se", "sw"] for agent in range(3))
    assert not shot.arrived.any()


def test_wanderers_each_choose_their_own_stops(tmp_path):
    group = "groups: {a: {count: 12, spawn: centre, wander: {among: [sw, se, ne, nw], wait: 3}}}"
    shot = shoot(tmp_path, YARD, group, duration=150)
    tours = [tuple(visits(shot, agent)) for agent in range(12)]
    assert min(map(len, tours)) >= 3
    assert len({tour[:3] for tour in tours}) >= 8


@pytest.mark.parametrize("source", ["points", "obj"])
def test_a_guide_is_followed_in_a_band_even_where_it_crosses_itself(tmp_path, source):
    turn = np.linspace(-np.pi / 2, 1.5 * np.pi, 25)
    curve = [
        (8, 10),
        *zip((20 + 9 * np.cos(turn)).round(2), (19 + 9 * np.sin(turn)).round(2), strict=True),
        (33, 10),
    ]
    guide = f"points: {np.array(curve).tolist()}"
    if source == "obj":
        lines = [*(f"v {x} 0 {-y}" for x, y in curve), "l " + " ".join(map(str, range(1, len(curve) + 1)))]
        (tmp_path / "curve.obj").write_text("\n".join(lines))
        guide = "file: curve.obj"
    group = f"groups: {{a: {{count: 15, spawn: sw, route: [{{guide: {{{guide}, width: 4}}}}], goal: se}}}}"
    shot = shoot(tmp_path, YARD, group, duration=120)
    off = shapely.distance(shapely.points(shot.position[..., :2]), shapely.LineString(curve))
    assert off[shot.active & (shot.x > 10) & (shot.x < 31)].max() < 2.8
    assert (shot.y.max(axis=0) > 25).all()
    assert shot.arrived.all()


def test_a_delay_holds_each_agent_until_its_own_time(tmp_path):
    shot = shoot(tmp_path, YARD, "groups: {a: {count: 12, spawn: sw, goal: ne, delay: [3, 9]}}", duration=12)
    sets_off = (shot.speed > 0.3).argmax(axis=0) / 10
    assert 3 < sets_off.min() < 5.5
    assert 7 < sets_off.max() < 10.5


@pytest.mark.parametrize("due", [26, 55])
def test_a_group_arrives_when_told(tmp_path, due):
    speed = "speed: {mean: 1.34, sd: 0.1}"
    shot = shoot(tmp_path, YARD, f"groups: {{a: {{count: 10, spawn: sw, goal: ne, {speed}, arrive: {due}}}}}")
    assert abs(np.median(shot.times()) - due) < 0.6
    assert abs(shot.times() - due).max() < 2


def test_companions_walk_side_by_side_through_a_crowd(tmp_path):
    groups = """
    groups:
      couples: {count: 16, spawn: west, goal: east, companions: {pairs: 1}}
      others: {count: 16, spawn: east, goal: west}
    """
    shot = shoot(tmp_path, ROOM, groups, duration=40)
    both = shot.active[:, 0:16:2] & shot.active[:, 1:16:2]
    apart = abs(shot.position[:, 0:16:2] - shot.position[:, 1:16:2])[both]
    assert np.median(apart[:, 0]) < 0.5 * np.median(apart[:, 1])
    assert 0.45 < np.median(apart[:, 1]) < 1.0
    assert np.percentile(np.linalg.norm(apart, axis=1), 95) < 1.8
    assert shot.arrived.all()


def test_a_region_is_limited_to_its_groups_and_times_and_later_ones_win_key_by_key(tmp_path):
    orders = """
    groups:
      a: {count: 5, spawn: sw, goal: ne, speed: {mean: 1.2, sd: 0}}
      b: {count: 5, spawn: se, goal: ne, speed: {mean: 1.2, sd: 0}}
    regions:
      - {groups: a, start: 3, end: {frame: 91}, brain: runner, speed: {mean: 3, sd: 0}}
      - {start: 6, end: 12, speed: {mean: 0.6, sd: 0}}
    """
    shot = shoot(tmp_path, YARD, orders, duration=15)
    expected = {
        2.8: ("walker", 1.2, 1.2),
        5.8: ("runner", 3, 1.2),
        8.8: ("runner", 0.6, 0.6),
        14.8: ("walker", 1.2, 1.2),
    }
    for seconds, (brain, *speeds) in expected.items():
        assert shot.brain[shot.frame(seconds)].tolist() == [brain] * 5 + ["walker"] * 5
        np.testing.assert_allclose(
            shot.speed[shot.frame(seconds)].reshape(2, 5).mean(axis=1), speeds, rtol=0.15
        )


def test_a_latched_region_holds_after_leaving_it(tmp_path):
    region = "regions: [{area: middle, brain: runner, latch: true}]"
    shot = shoot(tmp_path, ROOM, "groups: {a: {count: 6, spawn: west, goal: east}}", region)
    assert ((shot.brain == "runner") == (shot.x >= 12)).mean() > 0.99
    assert (shot.brain[-1] == "runner").all()


def test_panic_ripples_out_and_everyone_runs_for_the_nearest_exit(tmp_path):
    orders = """
    groups: {crowd: {count: 150, spawn: all}}
    regions:
      - start: {frame: 21}
        stagger: {source: centre, speed: 5, reaction: 0.5}
        brain: runner
        speed: 3
        goal: [sw, ne]
    """
    shot = shoot(tmp_path, YARD, orders, duration=35)
    reacts = (shot.brain == "runner").argmax(axis=0) / 10
    late = reacts - 2 - np.linalg.norm(shot.position[0, :, :2] - 20, axis=1) / 5
    assert -0.01 < late.min() < late.max() < 0.75
    assert late.std() > 0.1
    assert shot.arrived.all()
    clear = abs(side := shot.x[0] + shot.y[0] - 40) > 6
    assert ((shot.x[-1] > 20) == (side > 0))[clear].all()


def test_those_who_flee_stop_at_a_safe_distance(tmp_path):
    shot = shoot(
        tmp_path, YARD, "groups: {a: {count: 30, spawn: centre, goal: {flee: [20, 20], distance: 12}}}"
    )
    away = np.linalg.norm(shot.position[-1, :, :2] - 20, axis=1)
    assert shot.active.all()
    assert 11.5 < away.min() < away.max() < 19.5
    assert shot.speed[-1].max() < 0.05


def test_chasers_catch_a_moving_group_round_a_wall(tmp_path):
    groups = """
    groups:
      hares: {count: 2, spawn: se, goal: ne, speed: 0.9, on_arrival: stay}
      hounds: {count: 4, spawn: sw, goal: {group: hares}, speed: 2.2}
    """
    shot = shoot(
        tmp_path, YARD.replace("areas:", "  obstacles: [{box: [[26, 0], [27, 15]]}]\nareas:"), groups
    )
    assert shot.arrived[2:].all()
    for hound, time in enumerate(shot.times()[2:], 2):
        frame = shot.position[shot.frame(time)]
        assert np.linalg.norm(frame[:2] - frame[hound], axis=1).min() < 1.2
        assert frame[hound, 1] > 12


def test_an_exactly_symmetric_head_on_meeting_does_not_freeze(tmp_path):
    for name, x in (("a", 10), ("b", 20)):
        (tmp_path / f"{name}.csv").write_text(f"x,y,heading\n{x},6,{0 if x < 15 else 180}")
    alike = "speed: {mean: 1.3, sd: 0}, radius: {mean: 0.17, sd: 0}"
    groups = (
        f"groups: {{a: {{points: a.csv, goal: east, {alike}}}, b: {{points: b.csv, goal: west, {alike}}}}}"
    )
    shot = shoot(tmp_path, ROOM, groups)
    assert shot.times().max() < 17
    assert shot.spacing().min() > 0.9


def test_two_who_meet_along_a_wall_get_past(tmp_path):
    for name, xs in (("a", (8, 9, 10)), ("b", (20, 21, 22))):
        (tmp_path / f"{name}.csv").write_text("x,y\n" + "\n".join(f"{x},0.25" for x in xs))
    shot = shoot(tmp_path, ROOM, "groups: {a: {points: a.csv, goal: east}, b: {points: b.csv, goal: west}}")
    assert shot.arrived.all()


def test_a_symmetric_circle_swap_does_not_freeze(tmp_path):
    ring = [(20 + 10 * np.cos(a), 20 + 10 * np.sin(a)) for a in np.arange(12) * np.pi / 6]
    areas, groups = "", "groups:\n"
    for n, (x, y) in enumerate(ring):
        (tmp_path / f"{n}.csv").write_text(f"x,y\n{x},{y}")
        areas += f"  to_{n}: {{circle: {{centre: [{40 - x}, {40 - y}], radius: 0.5}}}}\n"
        groups += f"  g{n}: {{points: {n}.csv, goal: to_{n}, speed: {{mean: 1.3, sd: 0}}}}\n"
    assert shoot(tmp_path, YARD + areas, groups).times().max() < 35


def test_two_agents_on_one_point_part(tmp_path):
    points(tmp_path, [(15, 6)])
    shot = shoot(tmp_path, ROOM, "groups: {a: {points: points.csv}, b: {points: points.csv}}", duration=3)
    assert np.linalg.norm(shot.position[-1, 0] - shot.position[-1, 1]) > 0.3


@pytest.mark.parametrize("hair", [-0.02, -0.001, 0, 0.001, 0.02])
def test_nobody_sticks_at_a_corner_when_the_goal_moves_a_hair(tmp_path, hair):
    points(tmp_path, [(10, 10), (14.5, 14.5), (12, 15), (15, 12)])
    scene = YARD.replace("areas:", "  obstacles: [{box: [[15, 15], [25, 25]]}]\nareas:")
    scene += f"  behind: {{circle: {{centre: [{26 + hair}, 26], radius: 0.3}}}}"
    assert shoot(
        tmp_path, scene, "groups: {a: {points: points.csv, goal: behind}}", duration=45
    ).arrived.all()


def test_either_polygon_winding_gives_the_same_shot(tmp_path):
    def wound(way):
        floor, block, goal = (
            [[0, 0], [20, 0], [20, 9], [0, 9]],
            [[9, 3], [12, 4], [10, 7]],
            [[17, 1], [19, 1], [18, 8]],
        )
        scene = f"set: {{floor: {{polygon: {floor[::way]}}}, obstacles: [{{polygon: {block[::way]}}}]}}\n"
        scene += f"areas: {{a: {{box: [[0, 0], [4, 9]]}}, b: {{polygon: {goal[::way]}}}}}\n"
        return shoot(tmp_path, scene, "duration: 25", "groups: {g: {count: 6, spawn: a, goal: b}}")

    one, other = wound(1), wound(-1)
    assert one.arrived.all()
    np.testing.assert_allclose(one.times(), other.times(), atol=0.5)


def test_one_who_has_left_blocks_nobody(tmp_path):
    corridor = """
    duration: 25
    set: {floor: {box: [[0, 0], [20, 0.6]]}}
    areas: {near: {box: [[8, 0], [9, 1]]}, far: {box: [[19, 0], [20, 1]]}, start: {box: [[0, 0], [2, 1]]}}
    """
    walker = "walker: {count: 1, spawn: start, goal: far}"
    alone = shoot(tmp_path, corridor, f"groups: {{{walker}}}")
    following = shoot(
        tmp_path, corridor, f"groups: {{{walker}, gone: {{count: 1, spawn: near, goal: near}}}}"
    )
    assert alone.arrived.all()
    np.testing.assert_allclose(following.position[:, 0], alone.position[:, 0], atol=0.05)


@pytest.mark.parametrize("speed", [1.3, 3.5])
def test_those_whose_orders_end_in_mid_stride_just_stop(tmp_path, speed):
    orders = f"groups: {{a: {{count: 6, spawn: sw}}}}\nregions: [{{end: 5, goal: ne, speed: {speed}}}]"
    shot = shoot(tmp_path, YARD, orders, duration=15)
    assert shot.speed[shot.frame(4.9)].mean() > 0.7 * speed
    assert shot.speed[shot.frame(9) :].max() < 0.05
    assert np.ptp(shot.heading[shot.frame(5) :], axis=0).max() < 1


@pytest.mark.parametrize("speed", [1.3, 3.5])
def test_those_who_wait_do_not_circle_their_places(tmp_path, speed):
    group = f"groups: {{a: {{count: 12, spawn: sw, goal: centre, on_arrival: stay, speed: {speed}}}}}"
    shot = shoot(tmp_path, YARD, group, duration=45)
    assert np.ptp(shot.heading, axis=0).max() < 1.5 * np.pi
    assert shot.speed[-50:].max() < 0.05


@pytest.mark.parametrize("speed", [1.3, 3.5])
def test_a_tiny_goal_beside_the_start_is_reached_and_not_circled(tmp_path, speed):
    scene = YARD + "  location: {circle: {centre: [20, 20], radius: 0.1}}"
    for start in ("20,21,0", "19,20,180", "20,18,20", "17,17,-30"):
        (tmp_path / "one.csv").write_text(f"x,y,heading\n{start}")
        group = f"groups: {{a: {{points: one.csv, goal: location, speed: {speed}}}}}"
        shot = shoot(tmp_path, scene, group, duration=12)
        assert shot.arrived.all()
        assert np.ptp(shot.heading) < 2 * np.pi


def test_a_narrow_guide_with_sharp_bends_is_walked_to_its_end(tmp_path):
    guide = "{points: [[10, 10], [16, 10], [11, 12], [18, 14], [18, 8]], width: 1}"
    group = f"groups: {{a: {{count: 6, spawn: sw, route: [{{guide: {guide}}}], goal: se}}}}"
    assert shoot(tmp_path, YARD, group, duration=90).arrived.all()


@pytest.mark.parametrize(
    "orders", ["wander: {among: [sw, ne], wait: -1}", "route: [{area: ne, wait: [-1, 2]}]"]
)
def test_a_negative_wait_is_refused(tmp_path, orders):
    with pytest.raises(CrowdforgeError, match="wait: cannot be negative"):
        shoot(tmp_path, YARD, f"groups: {{a: {{count: 1, spawn: sw, {orders}}}}}")
