import subprocess
import sys

import numpy as np
import pytest
import shapely
from halls import HallShot, shoot_hall, write_hall

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents


def bench(x, y, degrees, seats, spacing=0.6):
    """Its seats' rows, and its outline."""
    ahead = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    along = np.array([-ahead[1], ahead[0]])
    points = [(x, y) + along * spacing * (k - (seats - 1) / 2) for k in range(seats)]
    corners = [
        (x, y) + ahead * a + along * b * spacing * seats / 2
        for a, b in ((0.2, 1), (-0.2, 1), (-0.2, -1), (0.2, -1))
    ]
    return [(*point, degrees) for point in points], {"polygon": np.round(corners, 3).tolist()}


def furnished(*benches, more=()):
    obstacles = [*(outline for _, outline in benches), *more]
    text = f"""
set: {{floor: {{box: [[0, 0], [30, 16]]}}, obstacles: {obstacles}}}
spots: {{seats: {{kind: seat, points: seats.csv}}}}
"""
    return text, [row for rows, _ in benches for row in rows]


ANGLED, ANGLED_SEATS = furnished(bench(12, 11, -60, 4), bench(17, 11.5, -125, 3), bench(15, 5, 100, 5))
# Six rows, 0.86 m deep, which leaves 0.46 m to walk in.
THEATRE, THEATRE_SEATS = furnished(*(bench(15, 5 + 0.86 * row, -90, 16, 0.55) for row in range(6)))
CROWDED = f"""{ANGLED}
duration: 150
groups:
  tired: {{count: 40, spawn: west, companions: {{pairs: 0.4}},
    route: [{{use: seats, wait: [10, 15]}}], goal: east}}
"""


def test_more_people_than_seats_all_sit_in_turn_and_keep_out_of_the_furniture(tmp_path):
    shot = shoot_hall(tmp_path, CROWDED, seats=ANGLED_SEATS)
    tired = shot.group == "tired"
    shot.check_use("sitting")
    assert shot.arrived[tired].all()
    sat = shot.doing("sitting").sum(axis=0)[tired] / shot.fps
    assert sat.min() >= 10
    # A party's time runs from when its last has sat.
    together = [shot.doing("sitting")[:, party].all(axis=1).sum() for party in shot.parties("tired")]
    assert max(together) / shot.fps < 17
    assert shot.doing("waiting_for_seat").any(axis=0).sum() > 15
    outlines = shapely.union_all(
        [shapely.Polygon(bench(*each)[1]["polygon"]) for each in ((12, 11, -60, 4), (15, 5, 100, 5))]
    )
    assert shapely.distance(outlines, shapely.points(shot.plan[::5][shot.active[::5]])).min() > 0.15


def test_threads_change_no_trace(tmp_path):
    scene = write_hall(
        tmp_path,
        CROWDED.replace("count: 40", "count: 300").replace("spawn: west", "spawn: middle"),
        seats=ANGLED_SEATS,
    )
    for threads in "12":
        command = ["simulate", scene, "-o", f"{threads}.h5", "--threads", threads, "--duration", "40"]
        subprocess.run([sys.executable, "-m", "crowdforge", *command], check=True, capture_output=True)
    one, two = HallShot("1.h5"), HallShot("2.h5")
    assert one.doing("sitting").any()
    np.testing.assert_array_equal(one.position, two.position)
    np.testing.assert_array_equal(one.state, two.state)


def test_strangers_leave_gaps_and_a_family_sits_together_with_the_children_between(tmp_path):
    groups = """
groups:
  lone: {count: 8, spawn: west, route: [{use: seats}]}
  families: {count: 12, spawn: east, party: {woman: 1, man: 1, child: 2}, route: [{use: seats}]}
"""
    shot = shoot_hall(tmp_path, THEATRE + groups, seats=THEATRE_SEATS)
    shot.check_use("sitting")
    sitters = np.flatnonzero(shot.group != "extra")
    assert shot.doing("sitting")[-1, sitters].all()
    assert shot.arrived[sitters].all()
    apart = np.linalg.norm(shot.plan[-1, sitters, None] - shot.plan[-1, sitters], axis=2)
    assert apart[shot.party[sitters, None] != shot.party[sitters]].min() > 0.8
    for family in shot.parties("families"):
        in_order = family[np.argsort(shot.x[-1, family])]
        np.testing.assert_allclose(np.diff(shot.x[-1, in_order]), 0.55, atol=0.01)
        assert shot.person[in_order[1:3]].tolist() == [2, 2]
        assert shot.height[in_order[1:3]].max() < 1.5 < shot.height[in_order[[0, 3]]].min()


def test_latecomers_edge_past_those_who_sit_and_later_all_leave(tmp_path):
    groups = """
duration: 130
groups:
  early: {seated: seats, fill: 0.75}
  late: {count: 20, spawn: west, route: [{use: seats}]}
regions: [{start: 80, stagger: 6, groups: [early, late], goal: east}]
"""
    shot = shoot_hall(tmp_path, THEATRE + groups, seats=THEATRE_SEATS)
    shot.check_use("sitting")
    early, late = shot.group == "early", shot.group == "late"
    assert early.sum() == 72
    assert shot.doing("sitting")[: shot.frame(80), early].all()
    assert shot.doing("sitting")[shot.frame(79), late].all()
    between = (abs(shot.x - 15) < 3) & (shot.y > 5.2) & (shot.y < 9) & (shot.speed > 0.2) & late
    between[shot.frame(80) :] = False
    assert between.sum() > 200
    assert np.mean(np.sin(shot.heading[between]) < -0.8) > 0.9
    assert not shot.active[-1, early | late].any()


def test_a_chair_at_a_table_is_entered_from_its_side(tmp_path):
    text, seats = furnished(
        bench(15, 8.7, -90, 1, 0.45),
        bench(15, 7.3, 90, 1, 0.45),
        more=[{"circle": {"centre": [15, 8], "radius": 0.45}}],
    )
    groups = """groups:
  pair: {count: 2, spawn: west, companions: {pairs: 1}, route: [{use: seats, wait: 5}], goal: east}"""
    shot = shoot_hall(tmp_path, text + groups, seats=seats)
    shot.check_use("sitting")
    assert shot.doing("sitting").sum(axis=1).max() == 2
    assert shot.arrived[shot.group == "pair"].all()


def test_a_party_that_is_larger_than_the_bench_takes_turns_on_it(tmp_path):
    text, seats = furnished(bench(15, 8, -90, 3))
    groups = """groups:
  five: {count: 5, spawn: west, companions: {fives: 1}, route: [{use: seats, wait: 4}], goal: east}"""
    shot = shoot_hall(tmp_path, text + groups, seats=seats)
    assert shot.doing("sitting").any(axis=0).sum() == 5
    assert shot.arrived[shot.group == "five"].all()


def test_a_share_of_parties_makes_a_stop_that_is_left_to_chance(tmp_path):
    groups = """groups:
  some: {count: 120, spawn: middle, companions: {pairs: 1},
    route: [{use: seats, wait: 1, chance: 0.3}], goal: east}"""
    shot = shoot_hall(tmp_path, THEATRE + groups, seats=THEATRE_SEATS)
    sat = np.array([np.isfinite(shot.began("sitting"))[pair] for pair in shot.parties("some")])
    assert (sat[:, 0] == sat[:, 1]).all()
    assert 0.15 < sat.mean() < 0.45


def test_nobody_makes_for_a_seat_that_is_closed(tmp_path):
    text = """
areas: {reserved: {box: [[10, 8], [20, 14]]}}
groups: {tired: {count: 4, spawn: west, route: [{use: seats}]}}
regions: [{area: reserved, closed: true}]
"""
    shot = shoot_hall(tmp_path, ANGLED + text, seats=ANGLED_SEATS)
    assert shot.doing("sitting")[-1].sum() == 4
    assert shot.y[-1, shot.group == "tired"].max() < 8


def seated(folder, groups):
    stage = build_stage(load_scene(write_hall(folder, f"{THEATRE}groups: {groups}", seats=THEATRE_SEATS)))
    starts = place_agents(stage)
    return starts.take(starts.seat >= 0)


def test_raising_a_seated_count_moves_nobody(tmp_path):
    few, more = (seated(tmp_path, f"{{fans: {{seated: seats, count: {count}}}}}") for count in (20, 70))
    np.testing.assert_array_equal(few.seat, more.seat[:20])
    assert np.diff(np.sort(few.locations.position @ [1, 100, 0])).min() > 1
    assert len(np.unique(more.seat)) == 70


def test_groups_with_no_count_share_the_seats_that_are_left_and_a_full_house_splits_few_parties(tmp_path):
    starts = seated(
        tmp_path,
        "{a: {seated: seats, count: 16}, b: {seated: seats, party: {man: [1, 3]}}, c: {seated: seats}}",
    )
    assert np.bincount(starts.group).tolist() == [16, 40, 40]
    assert len(np.unique(starts.seat)) == 96
    steps = np.linalg.norm(np.diff(starts.locations.position, axis=0), axis=1)[starts.rank[1:] > 0]
    assert steps.max() < 0.6


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (
            "{fans: {seated: seats, count: 13}}",
            r'scene.yaml:\d+: groups.fans.count: "seats" has 12 seats, for 13 sitters',
        ),
        ("{fans: {seated: seets}}", 'no spots named "seets". Did you mean "seats"'),
        ("{fans: {count: 1, spawn: west, route: [{use: seats, wait: 3}]}}", "has nowhere to go afterwards"),
        (
            "{fans: {count: 1, spawn: west, route: [{use: seats, chance: 0.5}]}}",
            "leaves the rest with nowhere to go",
        ),
        ("{fans: {count: 1, spawn: west, fill: 0.5}}", "cannot go with count"),
        ("{fans: {count: 9, spawn: west, party: {adult: 2, child: [1, 4]}}}", "makes parties of 3 to 6"),
        ("{fans: {count: 9, spawn: west, party: {adult: 2, kid: 1}}}", 'no kind of person is called "kid"'),
    ],
)
def test_mistakes_are_named(tmp_path, groups, message):
    with pytest.raises(CrowdforgeError, match=message):
        crowdforge.check(write_hall(tmp_path, f"{ANGLED}groups: {groups}", seats=ANGLED_SEATS))


def test_a_seat_that_nobody_can_reach_is_named_by_its_line(tmp_path):
    walls = [{"box": box} for box in ([[22, 0], [22.1, 3]], [[22, 3], [30, 3.1]])]
    text, seats = furnished(bench(15, 5, 90, 2), bench(25, 2.75, -90, 1), more=walls)
    groups = "groups: {tired: {count: 1, spawn: west, route: [{use: seats}]}}"
    with pytest.raises(CrowdforgeError, match=r"seats.csv:4: nobody can reach this seat"):
        crowdforge.check(write_hall(tmp_path, text + groups, seats=seats))
    with pytest.raises(CrowdforgeError, match=r"seats.csv:4: is within 0.25 m of an earlier one"):
        crowdforge.check(write_hall(tmp_path, text + groups, seats=seats[:2] + seats[:1]))


def test_those_who_will_never_get_a_seat_are_counted(tmp_path):
    groups = "groups: {tired: {count: 15, spawn: west, route: [{use: seats}]}}"
    notes = crowdforge.check(
        write_hall(tmp_path, ANGLED + groups, seats=ANGLED_SEATS), output="plan.png"
    ).notes
    assert any("groups.tired.route[0]" in note and "3 will wait for ever" in note for note in notes)


def test_those_who_never_get_up_need_no_floor(tmp_path):
    (tmp_path / "high.csv").write_text("x,y,z,heading\n40,8,6.45,180\n40,9,6.45,180\n")
    shot = shoot_hall(
        tmp_path, "duration: 2\nspots: {box: {kind: seat, points: high.csv}}\ngroups: {royals: {seated: box}}"
    )
    shot.check_use("sitting")
    np.testing.assert_allclose(shot.position[:, shot.group == "royals", 2], 6, atol=1e-3)
