"""All scenes here have the same parts, so that they share one compilation."""

import h5py
import numpy as np
import pytest
from scipy.spatial import KDTree
from shots import shoot, write_scene

import crowdforge
from crowdforge import CrowdforgeError

FIELD = """
fps: 10
set: {floor: {box: [[0, 0], [70, 60]]}, obstacles: [{box: [[50, 50], [50.2, 60]]}]}
rules: {melee: }
areas:
  west: {box: [[4, 8], [16, 32]]}
  east: {box: [[40, 8], [52, 32]]}
  west_edge: {box: [[0, 0], [1, 40]]}
  east_edge: {box: [[69, 18], [70, 22]]}
  bend: {circle: {centre: [34, 20], radius: 2}}
  north: {circle: {centre: [34, 46], radius: 2}}
  yard: {box: [[44, 51], [56, 59]]}
  lane: {box: [[20, 19.7], [30, 20.3]]}
  corner: {box: [[64, 0], [70, 4]]}
"""
PARKED = "movers: {car: {size: [4, 1.8, 1.5], keys: [{time: 0, at: [-9, -9]}]}}"
RANKS = "formation: {columns: 20, spacing: [1.05, 1.3], holds: true}, brain: soldier"
# Far from everything, so that there are always two sides and a formation.
SENTRY = f"  sentry: {{count: 1, spawn: corner, side: other, {RANKS.replace('20', '1')}}}"
BATTLE = f"""
duration: 60
groups:
  reds: {{count: 120, spawn: west, goal: east_edge, side: reds, speed: 2.5, {RANKS}}}
  blues: {{count: 120, spawn: east, facing: 180, side: blues, {RANKS}}}
regions:
  - {{groups: reds, when: {{event: die, groups: reds, count: 50}}, stagger: 2, goal: west_edge, speed: 3}}
"""


@pytest.fixture(scope="module")
def battle(tmp_path_factory):
    return shoot(tmp_path_factory.mktemp("battle"), FIELD, PARKED, BATTLE)


def events(shot, kind):
    """Their frames, agents and targets."""
    with h5py.File(shot.path) as file:
        own = file["events/kind"].asstr()[:] == kind
        time, agent, target = (file["events"][name][:][own] for name in ("time", "agent", "target"))
    return np.rint(time * shot.fps).astype(int), agent, target


def fallen(shot):
    return np.isin(shot.state, ["dead", "down", "getting_up"])


def test_a_blow_is_within_reach_and_meets_its_block_or_its_wound_at_the_same_moment(battle):
    frame, attacker, defender = events(battle, "blow")
    answers = [pair for kind in ("block", "wound") for pair in zip(*events(battle, kind)[:2], strict=True)]
    assert len(frame) > 500
    assert sorted(zip(frame, defender, strict=True)) == sorted(answers)
    assert (battle.group[attacker] != battle.group[defender]).all()
    way = battle.position[frame, defender, :2] - battle.position[frame, attacker, :2]
    least, usual, most = np.percentile(np.linalg.norm(way, axis=1), [1, 50, 99])
    assert 0.6 < least < most < 1.8 and usual == pytest.approx(1.25, abs=0.15)
    assert np.percentile(np.cos(battle.heading[frame, attacker] - np.arctan2(*way.T[::-1])), 2) > 0.75
    assert 0.35 < len(events(battle, "block")[0]) / len(frame) < 0.55


def test_nobody_is_in_two_acts_at_once(battle):
    frame, attacker, defender = events(battle, "blow")
    for agent in range(len(battle.id)):
        assert np.diff(np.sort(frame[(attacker == agent) | (defender == agent)])).min(initial=9) >= 5


def test_the_front_fights_while_the_rear_waits_with_room_and_fills_the_gaps(battle):
    fighting = battle.state == "fighting"
    height = fighting.sum(axis=1).argmax()
    living = battle.position[height, ~fallen(battle)[height], :2]
    assert 40 < fighting[height].sum() < 130
    assert (battle.speed[height] < 0.3)[~fighting[height] & ~fallen(battle)[height]].mean() > 0.5
    assert np.percentile(KDTree(living).query_ball_point(living, 1, return_length=True) / np.pi, 95) < 2.6
    assert fighting.any(axis=0).sum() > 1.7 * fighting[height].sum()
    assert np.median(battle.speed[fighting]) > 0.1


def test_a_side_breaks_at_its_losses_and_flees(battle):
    reds, dead = battle.group == "reds", battle.state[-1] == "dead"
    assert 50 <= dead[reds].sum() < 70
    assert battle.arrived[reds & ~dead].mean() > 0.9


def test_the_dead_slide_to_rest_and_the_floored_get_up_and_fight_on(battle):
    dead = battle.state[-30] == "dead"
    first = (battle.state == "dead").argmax(axis=0)[dead]
    slid = np.linalg.norm(battle.position[-1, dead] - battle.position[first, dead], axis=1)
    assert 0.3 < np.median(slid) < 1
    assert battle.speed[-1, dead].max() == 0
    rose = np.flatnonzero((battle.state == "getting_up").any(axis=0))
    last = len(battle.state) - (battle.state[::-1] == "getting_up").argmax(axis=0)
    assert np.mean([(battle.state[last[agent] :, agent] == "fighting").any() for agent in rose]) > 0.6


def test_threads_change_no_battle(battle, tmp_path):
    other = shoot(tmp_path, FIELD, PARKED, BATTLE, threads=1)
    np.testing.assert_array_equal(other.position, battle.position)


def test_a_formation_holds_as_it_wheels_through_a_right_angle_and_charges(tmp_path):
    text = f"""
duration: 55
groups:
  band: {{count: 100, spawn: west, route: [bend], goal: north, on_arrival: stay, {RANKS}}}
{SENTRY}
regions: [{{groups: band, start: 3, end: 9, speed: 3.2}}]
"""
    shot = shoot(tmp_path, FIELD, PARKED, text)
    places = shot.position[:, shot.group == "band", :2] @ [1, 1j]
    arms = places - places.mean(axis=1, keepdims=True)
    turn = np.exp(1j * np.angle((arms * arms[0].conj()).sum(axis=1)))
    assert np.percentile(abs(arms - turn[:, None] * arms[0]), 95, axis=1).max() < 0.6
    assert np.degrees(np.angle(turn[-1])) == pytest.approx(95, abs=20)
    assert abs(places[-1].mean() - (34 + 46j)) < 3
    assert shot.speed[shot.frame(8), shot.group == "band"].mean() > 2.8


def test_a_blast_kills_the_nearest_floors_the_near_and_spares_those_behind_a_wall(tmp_path):
    text = f"""
duration: 14
groups:
  crowd: {{count: 110, spawn: yard, brain: soldier}}
{SENTRY}
regions: [{{start: 1, blast: {{at: [48, 55], radius: 4, kills: 1.5}}}}]
"""
    shot = shoot(tmp_path, FIELD, PARKED, text)
    away = np.linalg.norm(shot.position[..., :2] - (48, 55), axis=2)
    before, exposed = away[shot.frame(1)], shot.x[0] < 50
    np.testing.assert_array_equal(shot.count("thrown") == 1, (before < 4) & exposed)
    np.testing.assert_array_equal(shot.state[-1] == "dead", before < 1.5)
    assert ((before < 4) & ~exposed).sum() > 5
    thrown = shot.count("thrown") == 1
    assert np.median((away[shot.frame(3)] - before)[thrown]) > 1
    assert (shot.state[shot.frame(2), thrown & (before >= 1.5)] == "down").all()
    assert not fallen(shot)[-1, before >= 1.5].any()


@pytest.mark.parametrize(("speed", "state"), [(1.5, None), (5, "down"), (12, "dead")])
def test_a_mover_shoves_floors_or_kills_by_its_speed(tmp_path, speed, state):
    keys = [{"time": metres / speed, "at": [10 + metres, 20]} for metres in (-10, 0, 20, 30)]
    car = f"movers: {{car: {{size: [4, 1.8, 1.5], keys: {keys}}}}}"
    shot = shoot(
        tmp_path,
        FIELD,
        car,
        f"duration: 14\ngroups:\n  few: {{count: 4, spawn: lane, brain: soldier}}\n{SENTRY}",
    )
    states = set(shot.state[:, shot.group == "few"].flat) & {"down", "dead"}
    assert states == ({state} if state else set())


def test_walkers_go_round_the_fallen(tmp_path):
    text = f"""
duration: 60
groups:
  bodies: {{count: 25, spawn: east, brain: soldier}}
  walkers: {{count: 60, spawn: west, goal: east_edge, brain: soldier, speed: 1.6}}
{SENTRY}
regions: [{{start: 0, groups: bodies, blast: {{at: east, radius: 20, kills: 20, push: 1.5}}}}]
"""
    shot = shoot(tmp_path, FIELD, PARKED, text)
    bodies = shot.position[-1, shot.group == "bodies", :2]
    steps = shot.position[:, shot.group == "walkers", :2].reshape(-1, 2)
    # Beside the same bodies a stride to one side, where nobody knows of them.
    on, beside = ((KDTree(bodies + aside).query(steps)[0] < 0.25).sum() for aside in ((0, 0), (1.7, 1.3)))
    assert beside > 50
    assert on < 0.35 * beside


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("groups: {a: {count: 2, spawn: west}}", "has nobody to fight"),
        (f"groups:\n{SENTRY}\nregions: [{{blast: west}}]", "blast: needs a time"),
        (f"groups:\n{SENTRY}\nregions: [{{start: 1, blast: {{at: west, kills: 9}}}}]", "within the radius"),
        (
            f"groups:\n{SENTRY}\n  foe: {{count: 1, spawn: west}}\n"
            "regions: [{start: 1, blast: {at: [250, 17]}}]",
            "no walkable floor",
        ),
        (f"groups: {{a: {{count: 2, spawn: west, delay: [1, 3], {RANKS}}}}}", "all to have the same orders"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(CrowdforgeError, match=message):
        crowdforge.check(write_scene(tmp_path, "duration: 5", FIELD, text))
