"""The senses and rules of tasks, against NumPy and Shapely. One kit holds them all, to compile it once."""

import numpy as np
import pytest
import shapely
from shots import write_scene

from crowdforge.brain.network import Edge, Network, Node
from crowdforge.casting import recipe_wiring
from crowdforge.engine import device
from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.catalogue import catalogue
from crowdforge.engine.kit import RECORDS
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ALIVE, FALLEN
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents

SCENE = """
duration: 40
set:
  floor: {box: [[-30, -30], [30, 30]]}
  scatter: {over: {box: [[-25, -25], [25, 10]]}, density: 2}
areas:
  all: {box: [[-30, -30], [30, 30]]}
  well: {circle: {centre: [20, 27], radius: 1.5}}
groups:
  reds: {count: 200, spawn: all, goal: well, brain: probe}
  blues: {count: 60, spawn: all, roam: true, side: blue, brain: probe}
movers:
  bar: {size: [8, 0.4, 1], keys: [{time: 0, at: [-15, 25]}], spin: 30}
roads:
  high: {line: [[-50, 16], [50, 16]], speed: [5, 9]}
items:
  fruit: {count: 25, area: all, needs: 2, within: 2, energy: 7}
rules:
  hunger: {groups: blues, energy: 0.95}
  catch: {groups: reds, reach: 1.5}
brains:
  probe:
    body: pedestrian
    senses:
      noise: {hold: 1}
      rays: {count: 4, angle: 90, reach: 6}
      feelers: {use: rays, count: 1, reach: 10, movers: true}
      foes: {use: sight, of: foes, angle: 100, reach: 15}
      food: {use: sight, of: items, angle: 360, reach: 100, through_walls: true}
      hearing:
      nearby: {reach: 3, angle: 180, full: 4}
      target:
      clock: {scale: 20}
      distance:
      slack:
      energy: {scale: 10}
      mover:
      road:
    actions: {call: }
    objectives: {collect: -1}
"""
both_drivers = pytest.mark.parametrize("driver", ["crowd", "episodes"])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    scene = load_scene(write_scene(tmp_path_factory.mktemp("probe"), SCENE))
    return Model(
        build_stage(scene), {"probe": recipe_wiring(scene, scene.recipe("probe"))}, device.start("cpu")
    )


def standing(model, driver, calls_above=0.9):
    """Nobody pushes, and those call whose noise is high."""
    inputs = model.wirings["probe"].inputs
    nodes = (*[Node("linear", 1.0, 0.0, ())] * 3, Node("linear", 1.0, -calls_above, (Edge(0, 1.0),)))
    agents = agent_records(model.stage, place_agents(model.stage))
    turn = np.random.default_rng(0).uniform(-np.pi, np.pi, len(agents))
    agents["heading"], agents["facing"] = turn, np.column_stack([np.cos(turn), np.sin(turn)])
    return Run(
        model, [agents], [{"probe": [Network.of(inputs, nodes, tuple(range(inputs, inputs + 4)))]}], driver
    )


class Moment:
    """The state before a step, and what was sensed in it."""

    def __init__(self, run):
        self.run, self.there = run, run.read("presence") == ALIVE
        self.position, self.facing, self.calling = (run.read(f) for f in ("position", "facing", "calling"))
        self.items = run.state.read("items")["position"].copy()
        run.advance()

    def sensed(self, name):
        wiring = self.run.model.wirings["probe"]
        places = {name: place for place, name in enumerate(wiring.input_names)}
        own = [place for each, place in places.items() if each.startswith(f"{name}.")]
        return self.run.observations("probe")[self.there][:, own]

    def local(self, points):
        """Those there × points, as complex numbers: ahead, and to the left."""
        offsets = (points[None] - self.position[self.there, None]) @ [1, 1j]
        return offsets / (self.facing[self.there] @ [1, 1j])[:, None]


def nearest(offsets, allowed):
    distance = np.where(allowed & (offsets != 0), abs(offsets), np.inf)
    way, far = offsets[np.arange(len(offsets)), distance.argmin(axis=1)], distance.min(axis=1)
    unit = way / np.maximum(abs(way), 1e-9)
    return (
        np.column_stack([np.ones(len(far)), 4 / (4 + far), unit.real, unit.imag]) * np.isfinite(far)[:, None]
    )


def walls_of(model):
    return shapely.multilinestrings(model.stage.ground.vertices[model.stage.ground.walls, :2])


def ray_lengths(moment, obstacles, degrees, reach):
    start = moment.position[moment.there]
    way = (moment.facing[moment.there] @ [1, 1j]) * np.exp(1j * np.radians(degrees)) * reach
    rays = shapely.linestrings(np.stack([start, start + np.column_stack([way.real, way.imag])], axis=1))
    return np.fmin(shapely.distance(shapely.points(start), shapely.intersection(rays, obstacles)), reach)


def test_rays_measure_the_way_to_walls_and_movers(model):
    moment = Moment(standing(model, "crowd"))
    expected = [1 - ray_lengths(moment, walls_of(model), turn, 6) / 6 for turn in (-45, -15, 15, 45)]
    np.testing.assert_allclose(moment.sensed("rays"), np.transpose(expected), atol=2e-3)

    boxes = []
    for track in model.stage.movers:
        (x, y, _, turn), half = track.at(np.zeros(1))[0], np.divide(track.size[:2], 2) + 0.17
        box = shapely.affinity.rotate(shapely.box(*-half, *half), turn, use_radians=True)
        boxes.append(shapely.affinity.translate(box, x, y))
    to_walls, to_movers = (
        ray_lengths(moment, each, 0, 10) for each in (walls_of(model), shapely.union_all(boxes))
    )
    assert (to_movers < to_walls).sum() > 5
    errors = abs(moment.sensed("feelers")[:, 0] - (1 - np.minimum(to_walls, to_movers) / 10))
    assert np.percentile(errors, 99) < 0.01


@both_drivers
@pytest.mark.parametrize("calls_above", [0.0, 0.97, 2.0])
def test_the_nearest_caller_is_heard_at_any_range(model, driver, calls_above):
    run = standing(model, driver, calls_above)
    run.advance()
    moment = Moment(run)
    callers = (moment.calling > 0) & moment.there
    assert callers.any() == (calls_above < 1)
    np.testing.assert_allclose(
        moment.sensed("hearing"), nearest(moment.local(moment.position), callers), atol=1e-3
    )


@both_drivers
def test_sight_finds_the_nearest_in_its_cone_that_no_wall_hides(model, driver):
    moment = Moment(standing(model, driver))
    offsets, side = moment.local(moment.position), moment.run.read("side")
    in_cone = (side != side[:, None]) & (abs(np.angle(offsets)) < np.radians(50)) & (abs(offsets) < 15)
    lines = shapely.linestrings(moment.position[np.argwhere(in_cone)])
    visible = in_cone.copy()
    visible[in_cone] = ~shapely.intersects(lines, walls_of(model))
    assert (nearest(offsets, in_cone) != nearest(offsets, visible)).any(axis=1).sum() > 10
    np.testing.assert_allclose(moment.sensed("foes"), nearest(offsets, visible), atol=1e-3)
    np.testing.assert_allclose(moment.sensed("food"), nearest(moment.local(moment.items), True), atol=1e-3)
    near = (abs(offsets) < 3) & (offsets.real > 0)
    np.testing.assert_allclose(moment.sensed("nearby")[:, 0], np.minimum(near.sum(axis=1) / 4, 2))


def test_the_target_the_clock_and_the_time_to_spare(model):
    run = standing(model, "crowd")
    run.advance(4)
    moment = Moment(run)
    reds = (run.read("group") == 0)[moment.there]
    well = moment.local(np.array([[20, 27]]))[reds, 0]
    np.testing.assert_allclose(moment.sensed("target")[reds, 0], well.real / abs(well), atol=1e-4)
    np.testing.assert_allclose(moment.sensed("target")[reds, 2], 4 / (4 + abs(well)), atol=1e-4)
    np.testing.assert_allclose(moment.sensed("clock"), 39.6 / 20, atol=1e-5)
    walk = moment.sensed("distance")[reds, 0] * 30
    assert np.median(walk * run.read("pace")[moment.there][reds] / (abs(well) - 1.5)) == pytest.approx(
        1, abs=0.05
    )
    spare = (39.6 - walk) / 15
    np.testing.assert_allclose(moment.sensed("slack")[reds, 0], spare / (1 + abs(spare)), atol=1e-4)


def test_noise_is_even_and_each_agents_own_and_holds_for_its_time(model):
    run = standing(model, "crowd")
    run.advance(12)
    before, soon = (Moment(run).sensed("noise")[:, 0] for _ in range(2))
    run.advance(9)
    later = Moment(run).sensed("noise")[:, 0]
    assert np.histogram(before, 4, (-1, 1))[0].min() > len(before) / 7
    assert 0.8 < (before == soon).mean() < 0.98
    assert abs(np.corrcoef(before, later)[0, 1]) < 0.25


def test_a_spinning_bar_is_felt_to_move_faster_toward_its_tips(model):
    run = standing(model, "crowd")
    run.write("position", np.arange(3), [[-15 + 1, 26], [-15 + 3, 26], [-15 - 3, 26]])
    near, *_, closing = Moment(run).sensed("mover")[:3].T
    np.testing.assert_allclose(near, 1 - 0.8 / 8, atol=1e-4)
    speed = np.radians(30) * np.array([1, 3, -3])
    np.testing.assert_allclose(closing / near, speed / (1 + abs(speed)), atol=1e-4)


def test_the_road_sense_tells_how_soon_a_car_comes(model):
    run = standing(model, "crowd")
    northward = run.read("way")[:, 1] > 0
    moment = Moment(run)
    x, y = moment.position.T
    lane, radius, times = model.stage.lanes[0], run.read("radius"), np.arange(0, 4, 0.005)
    cars = np.array([car.at(times)[:, 0] for car in lane.cars])
    passing = (abs(cars[None] - x[:, None, None]) < 2.35 + radius[:, None, None]).any(axis=1)
    soon = np.where(passing.any(axis=1), 1 - times[passing.argmax(axis=1)] / 4, 0)
    edge = lane.start[1] - 0.9 - radius - y
    inside, before = abs(y - lane.start[1]) < 1, northward & (edge > 0.2) & (edge < 5)
    assert min((soon[inside] > 0).sum(), (soon[before] > 0).sum()) > 1
    in_lane, car, near, next_car, _ = moment.sensed("road").T
    assert in_lane[inside].all() and not in_lane[before].any()
    np.testing.assert_allclose(car[inside], soon[inside], atol=0.01)
    np.testing.assert_allclose(near[before], 1 - edge[before] / 5, atol=1e-4)
    np.testing.assert_allclose(next_car[before], (soon * near)[before], atol=0.01)


@both_drivers
def test_items_need_enough_agents_and_feed_them_and_the_hungry_and_the_caught_fall(model, driver):
    run = standing(model, driver)
    first, reds = Moment(run), run.read("group") == 0
    apart = abs(first.local(first.position))
    caught = reds & (apart[:, ~reds].min(axis=1) < 1.5)
    assert caught.sum() > 5
    assert (run.read("caught") == caught).all()

    within = (abs(first.local(first.items)) < 2) & ~caught[:, None]
    taken = within.sum(axis=0) >= 2
    assert taken.any() and (within.sum(axis=0) == 1).any()
    assert ((run.state.read("items")["position"] != first.items).any(axis=1) == taken).all()
    run.advance()
    assert (run.read("collect") == within[:, taken].sum(axis=1)).all()
    run.advance(8)
    fed = run.read("collect")[~reds]
    assert fed.any()
    np.testing.assert_allclose(run.read("energy")[~reds], 7 * fed - 0.05, atol=1e-4)
    assert ((run.read("presence")[~reds] == FALLEN) == (fed == 0)).all()


def test_no_built_in_part_keeps_a_number_under_the_name_of_an_engines_field():
    """Only a plugin's are renamed, so such a part would not compile."""
    parts = [part for kind in catalogue().values() for part in kind.values()]
    kept = {name for part in parts for name in (*part.keeps, *part.events, *part.shows)}
    assert "hand" in kept
    assert not kept & {name for record in RECORDS for name in record.names}
