"""Robots, their rays and their guns, in the bundled battle's kernel."""

import numpy as np
import pytest
import shapely
from shots import Shot

import crowdforge
from crowdforge.brain.network import Network, Node
from crowdforge.casting import recipe_wiring
from crowdforge.engine import device
from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.engine.senses.rays import Rays
from crowdforge.engine.tables import FALLEN
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents
from crowdforge.trace import open_trace

both_drivers = pytest.mark.parametrize("driver", ["crowd", "episodes"])


@pytest.fixture(scope="module")
def model():
    scene = load_scene("battle", agents=400)
    wirings = {name: recipe_wiring(scene, scene.recipe(name)) for name in ("attacker", "defender")}
    return Model(build_stage(scene), wirings, device.start("cpu"))


def run_of(model, agents, driver="episodes", push=0.0, turn=0.0):
    network = Network.of(20, (Node("linear", 1.0, push, ()), Node("linear", 1.0, turn, ())), (20, 21))
    return Run(model, [agents], [dict.fromkeys(model.wirings, (network,))], driver)


def posed(model, places, degrees, sides):
    """Robots at places in the scene's own coordinates."""
    everyone = agent_records(model.stage, place_agents(model.stage))
    agents = everyone[[k if side == 0 else -1 - k for k, side in enumerate(sides)]]
    _, locations = model.stage.ground.locate(model.stage.set.typing.plan(np.array(places, float)))
    turn = np.radians(degrees)
    agents["position"], agents["patch"] = locations.position[:, :2], locations.patch
    agents["heading"], agents["facing"] = turn, np.column_stack([np.cos(turn), np.sin(turn)])
    return agents


@both_drivers
def test_rays_stop_at_the_first_wall_or_body_and_tell_which(model, driver):
    random, ground = np.random.default_rng(0), model.stage.ground
    agents = agent_records(model.stage, place_agents(model.stage))
    agents["heading"] = turn = random.uniform(-np.pi, np.pi, len(agents))
    agents["facing"], agents["side"] = (
        np.column_stack([np.cos(turn), np.sin(turn)]),
        random.integers(2, size=400),
    )
    run = run_of(model, agents, driver)
    run.advance()
    nearness, kinds = np.split(run.observations("attacker")[:, :16], 2, axis=1)

    reach, at = dict(model.wirings["attacker"].senses)["rays"].reach, agents["position"] @ [1, 1j]
    ways = np.exp(1j * (turn[:, None] + np.radians(np.arange(-135, 181, 45))))
    local = (at[None, None] - at[:, None, None]) / ways[..., None]
    inside = 0.7**2 - local.imag**2
    hits = (local.real > 0) & (inside > 0) & (abs(local) < reach)
    along = np.where(hits, local.real - np.sqrt(inside.clip(0)), reach)
    ends = np.stack([np.broadcast_to(at[:, None], ways.shape), at[:, None] + reach * ways], axis=-1)
    lines = shapely.linestrings(np.stack([ends.real, ends.imag], axis=-1).reshape(-1, 2, 2))
    walls = shapely.line_merge(shapely.multilinestrings(ground.vertices[ground.walls, :2]))
    to_wall = shapely.distance(shapely.get_point(lines, 0), shapely.intersection(lines, walls))
    to_wall = np.nan_to_num(to_wall, nan=reach).reshape(ways.shape)

    expected = 1 - np.minimum(along.min(axis=2), to_wall) / reach
    # A ray that grazes something may go either way.
    assert (abs(nearness - expected) < 2e-3).mean() > 0.998
    friend = np.where(agents["side"][along.argmin(axis=2)] == agents["side"][:, None], 1, -1)
    assert (kinds == friend * (along.min(axis=2) < to_wall)).mean() > 0.998
    assert min((kinds == kind).sum() for kind in (-1, 0, 1)) > 300


def test_each_ray_has_its_mirror_image():
    assert Rays(count=4, angle=90).twins() == [3, 2, 1, 0]
    assert Rays(count=4, angle=360, agents=True, kinds=True).twins() == [2, 1, 0, 3, 6, 5, 4, 7]


def test_a_robot_goes_where_it_points_within_its_limits_and_never_backward(model):
    lone = posed(model, [(8, 10)], [90], [0])
    forward, backward = run_of(model, lone, push=1.0), run_of(model, lone, push=-1.0, turn=1.0)
    forward.advance(15)
    np.testing.assert_allclose(forward.read("velocity"), [[0, 3]], atol=1e-3)
    forward.advance(30)
    np.testing.assert_allclose(forward.read("velocity"), [[0, 4]], atol=1e-3)
    backward.advance(600)
    assert (backward.read("position") == lone["position"]).all()
    assert backward.read("spin") == pytest.approx(2)
    heading = float(backward.read("heading")[0])
    np.testing.assert_allclose(backward.read("facing"), [[np.cos(heading), np.sin(heading)]], atol=2e-5)


@both_drivers
def test_two_who_face_each_other_fall_together(model, driver):
    run = run_of(model, posed(model, [(5, 5), (13, 5)], [0, 180], [0, 1]), driver)
    run.advance(45)
    assert run.read("health").tolist() == [25, 25]
    run.advance(45)
    assert (run.read("presence") == FALLEN).all()
    assert run.read("shoot").tolist() == run.read("wound").tolist() == [4, 4]


@pytest.mark.parametrize(
    ("place", "side"),
    [((19, 14), 1), ((7, 10), 1), ((29, 10), 1), ((23, 10), 0)],
    ids=["beside", "behind", "hidden by a house", "a friend"],
)
def test_only_a_foe_in_front_and_in_view_is_shot(model, place, side):
    run = run_of(model, posed(model, [(19, 10), place], [0, 90], [0, side]))
    run.advance(60)
    assert not run.read("shoot").any()


def test_a_collision_counts_once_for_each_agent_and_step(model):
    run, touching = run_of(model, posed(model, [(5, 5), (12, 5)], [0, 180], [0, 0]), push=1.0), 0
    for _ in range(50):
        run.advance()
        touching += (run.read("squeeze") > 0).sum()
        assert np.linalg.norm(np.diff(run.read("position"), axis=0)) > 0.5
    assert run.totals()[0][..., 0].sum() == pytest.approx(touching, abs=0.01)
    assert touching > 2


def test_a_battle_of_2000_records_who_shot_whom():
    made = crowdforge.simulate("battle", agents=2000, duration=4, fps=10)
    shot = Shot(made.trace)
    with open_trace(made.trace) as trace:
        events = trace.events()
    shots = events.kind == "shoot"
    assert (shot.group[events.agent[shots]] != shot.group[events.target[shots]]).all()
    dead = shot.state[-1] == "dead"
    assert dead.sum() == shot.count("die").sum() > 50
    assert (np.bincount(events.target[shots], minlength=2000)[dead] >= 4).all()
    assert sum(each.count for each in made.outcomes.values()) == 2000 - dead.sum()
