"""Boats and station-keeping, against a few lines of NumPy. One kit holds their parts, to compile once."""

import numpy as np
import pytest
from shots import shoot, write_scene

import crowdforge
from crowdforge.brain.network import Network, Node
from crowdforge.casting import recipe_wiring
from crowdforge.engine import device
from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents

SEA = """
duration: 80
step: 0.2
set: {floor: {box: [[-900, -900], [900, 900]]}}
areas: {middle: {box: [[-200, -200], [200, 200]]}}
groups:
  leaders: &boat
    {count: 2, spawn: middle, roam: true, body: boat, brain: probe, speed: {mean: 10, sd: 0},
     radius: {mean: 4, sd: 0, max: 4}}
  followers: {<<: *boat, count: 6, roam: false, station: {leader: leaders, formation: {spacing: 30}}}
  trawler: {<<: *boat, count: 1, brain: heavy}
rules: {grounding: }
brains:
  probe:
    body: boat
    period: 0.2
    senses: {three_points: {radius: 80}, relative_speed: , helm: , station: {scale: 70}, shore: {reach: 400}}
    objectives:
      one: {use: maintain, function: 1}
      two: {use: maintain, function: 2}
      three: {use: maintain, function: 3}
      scraping: {gap: 200}
  heavy: {like: probe, body: {boat: {hull: trawler}}}
"""
FOLLOWERS, TRAWLER = slice(2, 8), 8
INPUTS, STATION, SHORE = 21, slice(9, 17), slice(17, 21)
# The middle of a boat can come this far from the middle of the sea, in metres.
EDGE = 896


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    scene = load_scene(write_scene(tmp_path_factory.mktemp("sea"), SEA))
    wirings = {name: recipe_wiring(scene, scene.recipe(name)) for name in ("probe", "heavy")}
    return Model(build_stage(scene), wirings, device.start("cpu"))


def sail(model, steer, speed, seconds):
    """Every helmsman is given the same steady orders."""
    nodes = tuple(Node("linear", 1.0, bias, ()) for bias in (steer, speed))
    orders = [Network.of(INPUTS, nodes, (INPUTS, INPUTS + 1))]
    agents = agent_records(model.stage, place_agents(model.stage))
    run = Run(model, [agents], [{"probe": orders, "heavy": orders}], "episodes")
    run.advance(round(seconds / 0.2))
    return run


def plane(run, *fields):
    """Vectors as complex numbers."""
    return np.column_stack([run.read(field) for field in fields]) @ [1, 1j]


def unit(vector):
    return vector / abs(vector)


def test_a_boat_gathers_way_slowly_and_settles_at_the_wanted_speed(model):
    early, half = (abs(plane(sail(model, 0, *order), "velocity")) for order in ((1, 5), (0, 40)))
    assert 4 < early[0] < 7
    assert early[TRAWLER] < early[0] / 2
    np.testing.assert_allclose(half[[0, TRAWLER]], 5, atol=0.05)


def test_hard_over_a_boat_circles_at_its_hulls_radius_and_drifts_outward(model):
    run = sail(model, 1, 0, 40)
    velocity = (plane(run, "velocity") / plane(run, "facing"))[[0, TRAWLER]]
    radius = abs(velocity) / run.read("spin")[[0, TRAWLER]]
    assert (radius > [12, 30]).all()
    assert (radius < [22, 48]).all()
    assert (velocity.imag < -0.3).all()


def test_leaders_share_their_followers_and_carry_their_stations_along(model):
    run = sail(model, 0, 0, 20)
    leader = run.read("leader")[FOLLOWERS]
    assert np.bincount(leader).tolist() == [3, 3]
    station, position, facing = (plane(run, field) for field in ("station", "position", "facing"))
    assert (station[FOLLOWERS].real <= -30).all()
    expected = position[leader] + station[FOLLOWERS] * facing[leader]
    np.testing.assert_allclose(plane(run, "mark")[FOLLOWERS], expected, atol=0.05)


def test_the_senses_and_the_three_fitness_functions_follow_their_definitions(model):
    run = sail(model, 0.05, 0.2, 12)
    off, course = plane(run, "mark") - plane(run, "position"), plane(run, "course_x", "course_y")
    moving, helm = plane(run, "station_vx", "station_vy"), run.read("helm")
    relative = (moving - plane(run, "velocity")) / plane(run, "facing") / 10
    off, heading = off[FOLLOWERS], unit((moving + 0.15 * course)[FOLLOWERS])
    wanted = np.exp(1j * (run.read("heading") + helm))[FOLLOWERS]
    points = unit(off[:, None] + 80 * heading[:, None] * np.exp(2j * np.pi * np.arange(3) / 3))
    vectors = np.column_stack([points / wanted[:, None], relative[FOLLOWERS]])
    before = run.read("costs")

    run.advance(1)
    sensed = run.observations("probe")[FOLLOWERS]
    np.testing.assert_allclose(sensed[:, :8], vectors.view("f8"), atol=1e-3)
    np.testing.assert_allclose(sensed[:, 8], helm[FOLLOWERS], atol=1e-6)

    off = (plane(run, "mark") - plane(run, "position"))[FOLLOWERS]
    moving, course = plane(run, "station_vx", "station_vy"), plane(run, "course_x", "course_y")
    heading = unit((moving + 0.15 * course)[FOLLOWERS])
    wanted = np.exp(1j * (run.read("heading") + run.read("helm")))[FOLLOWERS]
    aim, along = (unit(off + 100 * heading) / wanted).real, (heading / wanted).real
    fitness = np.column_stack([1 + aim, abs(aim), (1 + aim) * (1 + along)]) / np.sqrt(abs(off))[:, None]
    costs = (run.read("costs") - before)[FOLLOWERS, :3] / 0.2
    np.testing.assert_allclose(costs, -fitness, atol=1e-3)


def squash(value):
    return value / (1 + abs(value))


def to_shore(run, ways):
    """Boats × ways, in metres."""
    here = plane(run, "position")[:, None]
    across = [(EDGE - np.sign(of(ways)) * of(here)) / (abs(of(ways)) + 1e-9) for of in (np.real, np.imag)]
    return np.minimum(*across)


def test_the_station_sense_tells_where_the_station_is_and_how_its_motion_changes(model):
    def motion():
        moving = plane(run, "station_vx", "station_vy")[FOLLOWERS]
        return unit(moving + 0.15 * plane(run, "course_x", "course_y")[FOLLOWERS]), abs(moving)

    run = sail(model, 0.1, 0.2, 6)
    heading_before, speed_before = motion()
    run.advance(1)
    heading, speed = motion()
    off = (plane(run, "mark") - plane(run, "position"))[FOLLOWERS]
    facing, own_speed = plane(run, "facing")[FOLLOWERS], abs(plane(run, "velocity"))[FOLLOWERS]
    wanted, way = facing * np.exp(1j * run.read("helm")[FOLLOWERS]), unit(off + 70 * heading)
    place = off / wanted / np.hypot(abs(off), 70)
    expected = [
        *(place.real, place.imag, np.angle(way / wanted).clip(-1, 1), (1 - (way / facing).real) / 2),
        *(speed / 5 - 1, squash((speed - own_speed) / 2.5)),
        *(squash((heading / heading_before).imag * 20), squash((speed - speed_before) / 2.5 * 20)),
    ]
    run.advance(1)
    sensed = run.observations("probe")[FOLLOWERS, STATION]
    assert (abs(sensed).max(axis=0) > 0.03).all()
    np.testing.assert_allclose(sensed, np.transpose(expected), atol=2e-3)


def test_the_shore_sense_and_the_price_of_nearing_land_follow_their_definitions(model):
    run = sail(model, 0.004, 1, 79)
    rays = np.exp(1j * np.radians([-70, -45, -25, -10, 0, 10, 25, 45, 70]))
    far = to_shore(run, np.exp(1j * (run.read("heading") + run.read("helm")))[:, None] * rays).clip(max=400)
    near, close, side = 1 - far / 400, (1 - far / 60).clip(0) ** 2, np.sign(rays.imag)
    blocked = (near * (1 - (far * rays.imag / 30) ** 2).clip(0)).max(axis=1)
    left = blocked * squash(near @ (side * rays.real) / 0.1)
    expected = np.column_stack([blocked, left, squash(close.sum(axis=1)), squash(close @ side)])
    before = run.read("costs")
    run.advance(1)
    assert (abs(expected[:TRAWLER]).max(axis=0) > 0.03).all()
    np.testing.assert_allclose(run.observations("probe")[:TRAWLER, SHORE], expected[:TRAWLER], atol=2e-3)

    feelers = plane(run, "facing")[:, None] * np.exp(2j * np.pi * np.arange(6) / 6)
    price = (1 - to_shore(run, feelers).min(axis=1) / 200).clip(0) ** 2
    np.testing.assert_allclose((run.read("costs") - before)[:, 3] / 0.2, price, atol=2e-3)


def test_a_boat_is_aground_once_when_it_meets_the_shore_and_not_before(model):
    run = sail(model, 0, 1, 100)
    ashore = abs(run.read("position")).max(axis=1) > EDGE - 0.5
    assert 0 < ashore.sum() < len(ashore)
    np.testing.assert_array_equal(run.read("aground"), ashore)


def test_boats_that_sail_their_own_way_do_not_count_as_following(model):
    run = sail(model, 0, 0, 80)
    assert (run.read("off_station")[FOLLOWERS] > 30).all()
    assert not run.read("follows").any()
    assert not run.read("steady").any()


TOUR = """
duration: 62
fps: 5
set:
  floor: {box: [[0, 0], [80, 40]]}
  obstacles: [{box: [[30, 0], [32, 18]]}, {box: [[30, 22], [32, 40]]}]
areas:
  front: {box: [[8, 18], [10, 22]]}
  yard: {box: [[0, 8], [12, 32]]}
  statue: {box: [[76, 36], [79, 39]]}
groups:
  guide: {count: 1, spawn: front, goal: statue, speed: {mean: 0.9, sd: 0}}
  tour: {count: 9, spawn: yard, station: {leader: guide, formation: {columns: 3, spacing: 1.4}}}
"""


def test_walkers_follow_a_guide_through_a_gate_and_form_up_again(tmp_path):
    shot = shoot(tmp_path, TOUR)
    plan = shot.position[-1, :, :2] @ [1, 1j]
    around = (plan[1:] - plan[0]) / np.exp(1j * shot.heading[-1, 0])
    places = 1.4 * (np.array([-1, -2, -3])[:, None] + [-1j, 0, 1j]).ravel()
    assert plan[0].real > 50
    assert abs(around[:, None] - places).min(axis=0).max() < 0.7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("leader: guide", "leader: gide"), r'scene.yaml:\d+: .*"gide".*"guide"'),
        (("leader: guide", "leader: tour"), r"scene.yaml:\d+: groups.tour.station"),
        (("spacing: 1.4", "spacing: 0.2"), r"scene.yaml:\d+: groups.tour.station"),
    ],
)
def test_a_station_that_cannot_be_kept_is_refused(tmp_path, change, message):
    with pytest.raises(crowdforge.CrowdforgeError, match=message):
        crowdforge.check(write_scene(tmp_path, TOUR.replace(*change)))
