"""Single steps, against plain NumPy and against each other."""

import numpy as np
import pytest
from shots import CROSSING, write_scene

from crowdforge.brain.network import Network, Node
from crowdforge.casting import find_brains
from crowdforge.engine import device
from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.model import Model
from crowdforge.engine.run import Run
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents

MINGLING = CROSSING.replace("20, spawn: west", "70, spawn: middle").replace(
    "20, spawn: east", "70, spawn: middle"
)


@pytest.fixture
def world(tmp_path):
    scene = load_scene(write_scene(tmp_path, MINGLING))
    stage, walker = build_stage(scene), find_brains(scene, None)["walker"]
    model = Model(stage, {"walker": walker.wiring}, device.start("cpu"))
    agents = agent_records(stage, place_agents(stage), launch=1.0)
    return model, agents, {"walker": walker.brain.networks}


def sense(run, name):
    wiring = run.model.wirings["walker"]
    part = dict(wiring.senses)[name]
    first = wiring.input_names.index(f"{name}.{part.inputs[0]}")
    return part, run.observations("walker")[:, first : first + len(part.inputs)]


def test_both_drivers_take_the_same_step(world):
    model, agents, cast = world
    crowd, episodes = (Run(model, [agents, agents[::2]], [cast], driver) for driver in ("crowd", "episodes"))
    touched = 0
    for _ in range(15):
        for field in ("position", "patch", "velocity", "heading", "facing", "spin", "way", "pace"):
            episodes.write(field, None, crowd.read(field))
        crowd.advance()
        episodes.advance()
        touched += (crowd.read("squeeze") > 0).sum()
        for field in ("position", "heading", "squeeze"):
            np.testing.assert_allclose(episodes.read(field), crowd.read(field), atol=1e-4)
    assert touched


def test_senses_match_their_definitions(world):
    model, agents, cast = world
    run = Run(model, [agents], [cast], "crowd")
    run.advance(6)
    position, velocity, facing, way, pace = map(run.read, ("position", "velocity", "facing", "way", "pace"))
    run.advance()

    def local(vectors):
        ahead = facing.reshape(-1, *[1] * (vectors.ndim - 2), 2)
        return (vectors * ahead).sum(-1), ahead[..., 0] * vectors[..., 1] - ahead[..., 1] * vectors[..., 0]

    def fade(value, limit):
        return np.maximum(1 - value / limit, 0)

    def check(readings, weight, terms, gains):
        sums = np.column_stack([(weight * term * (distance > 0)).sum(axis=1) for term in terms]) * gains
        assert abs(sums).max(axis=0).min() > 0.2
        np.testing.assert_allclose(readings, sums / (1 + abs(sums)), atol=2e-3)

    x, y = local(position[None] - position[:, None])
    vx, vy = local(velocity[None] - velocity[:, None])
    distance = np.hypot(x, y)
    safe = np.maximum(distance, 1e-9)

    np.testing.assert_allclose(sense(run, "route")[1], np.column_stack(local(way)), atol=1e-5)
    np.testing.assert_allclose(sense(run, "motion")[1][:, 0], 1 - local(velocity)[0] / pace, atol=1e-5)
    part, readings = sense(run, "crowding")
    check(readings, fade(distance, part.reach) ** 3, (1, x / safe, y / safe), (2, 4, 4))
    part, readings = sense(run, "headway")
    side = (y + 0.01) / part.width
    check(
        readings,
        np.clip(4 * x, 0, 1) * fade(side**2, 1) * fade(distance, part.reach) ** 2,
        (1, side, -vx),
        (2, 4, 3),
    )
    part, readings = sense(run, "threat")
    closing = np.maximum(-(x * vx + y * vy), 0)
    time = closing / (vx**2 + vy**2 + 0.05)
    miss = np.array([x + vx * time, y + vy * time + 0.01])
    weight = (
        np.minimum(2 * closing, 1) * fade(time, part.horizon) * fade((miss**2).sum(0), part.berth**2) ** 2
    )
    weight *= np.clip(part.reach - distance, 0, 1)
    check(readings, weight, (1, *(miss / np.sqrt((miss**2).sum(0) + 0.01))), 2)
    part, readings = sense(run, "oncoming")
    weight = (
        np.clip(-(vx + local(velocity)[0][:, None]), 0, 1)
        * np.maximum(x / safe, 0)
        * fade(distance, part.reach)
    )
    check(readings, weight, (1, np.clip(2 * y, -1, 1)), 1)


@pytest.mark.parametrize("push", [1.0, -1.0])
def test_the_body_reaches_a_speed_where_damping_balances_force_and_reverse_is_weaker(world, push):
    model, agents, cast = world
    inputs, body = cast["walker"][0].inputs, model.wirings["walker"].body[1]
    nodes = tuple(Node("linear", 1.0, bias, ()) for bias in (push, 0.0, 0.0))
    lone = agents[[np.linalg.norm(agents["position"], axis=1).argmin()]]
    lone["velocity"] = lone["variation"] = 0
    run = Run(
        model, [lone], [{"walker": [Network.of(inputs, nodes, (inputs, inputs + 1, inputs + 2))]}], "crowd"
    )
    top = run.read("pace")[0] * (body.forward if push > 0 else -body.reverse)
    for seconds in (0.5, 1.0, 3.0):
        run.advance(round(seconds * 10) - run.steps_taken)
        speed = run.read("velocity")[0] @ run.read("facing")[0]
        assert speed == pytest.approx(top * (1 - np.exp(-seconds / body.lag)), rel=0.01)
    assert body.reverse < body.forward / 2


def test_agents_on_different_floors_neither_see_nor_touch(world):
    model, agents, cast = world
    pair = agents[[0, 0]]
    pair["position"][1] += (0.2, 0)
    for rise, met in ((0.0, True), (3.0, False)):
        run = Run(model, [pair], [cast], "crowd")
        run.write("elevation", np.array([1]), rise)
        run.advance()
        assert (run.read("squeeze") > 0).tolist() == [met, met]
        assert sense(run, "crowding")[1].any() == met


def test_reordering_a_large_crowd_for_the_cache_changes_nothing(world, monkeypatch):
    model, agents, cast = world
    plain = Run(model, [agents], [cast], "crowd")
    plain.advance(150)
    monkeypatch.setattr("crowdforge.engine.run.TIDY_AGENTS", 0)
    monkeypatch.setattr("crowdforge.engine.run.TIDY_STEPS", 7)
    tidied = Run(model, [agents], [cast], "crowd")
    tidied.advance(150)
    assert (tidied.state.read("row_of") != plain.state.read("row_of")).mean() > 0.9
    assert 0 < (plain.read("exited") >= 0).sum() < len(agents)
    for field in ("id", "position", "heading", "exited"):
        np.testing.assert_array_equal(tidied.read(field), plain.read(field))


@pytest.mark.parametrize("driver", ["crowd", "episodes"])
def test_the_stages_apart_give_what_they_give_fused_and_a_reset_gives_it_again(world, driver):
    model, agents, cast = world
    run = Run(model, [agents, agents[::3]], [cast], driver)
    run.advance(25)
    fused = run.read("position")
    run.reset()
    np.testing.assert_array_equal(run.read("position")[: len(agents)], agents["position"])
    for _ in range(25):
        run.observe()
        run.act()
        run.integrate()
    np.testing.assert_array_equal(run.read("position"), fused)


def test_an_outside_policy_steers_by_what_it_observes(world):
    model, agents, cast = world
    lone = agents[:1]
    lone["facing"], lone["heading"], lone["velocity"] = (0, 1), np.pi / 2, 0
    run = Run(model, [lone], [cast], "crowd")
    left = model.wirings["walker"].input_names.index("route.left")
    for _ in range(30):
        run.observe()
        run.write("outputs", None, [0, 0, run.observations("walker")[0, left]])
        run.integrate()
    np.testing.assert_allclose(run.read("facing"), run.read("way"), atol=0.02)
    np.testing.assert_array_equal(run.read("position"), lone["position"])


def test_a_corridor_is_felt_by_its_width_and_a_gateway_is_not(tmp_path):
    scene = """
    duration: 1
    set:
      floor: {box: [[0, 0], [30, 20]]}
      obstacles:
        - {box: [[0, 1.8], [30, 3]]}
        - {box: [[0, 5.4], [30, 6]]}
        - {box: [[14.9, 6], [15.1, 12.1]]}
        - {box: [[14.9, 13.9], [15.1, 20]]}
    areas:
      east: {box: [[29, 0], [30, 20]]}
      narrow: {circle: {centre: [15, 0.6], radius: 0.1}}
      wider: {circle: {centre: [15, 4.2], radius: 0.1}}
      gateway: {circle: {centre: [15, 13], radius: 0.1}}
    groups:
      narrow: {count: 1, spawn: narrow, goal: east, facing: 0}
      wider: {count: 1, spawn: wider, goal: east, facing: 0}
      gateway: {count: 1, spawn: gateway, goal: east, facing: 0}
    """
    scene = load_scene(write_scene(tmp_path, scene))
    stage, walker = build_stage(scene), find_brains(scene, None)["walker"]
    model, starts = Model(stage, {"walker": walker.wiring}, device.start("cpu")), place_agents(stage)
    run = Run(model, [agent_records(stage, starts)], [{"walker": walker.brain.networks}], "crowd")
    run.advance()
    part, readings = sense(run, "corridor")
    diagonals = (np.array([1.8, 2.4]) - 2 * stage.ground.clearance) * np.sqrt(2)
    assert readings[np.argsort(starts.group), 0] == pytest.approx(
        [*(1 - diagonals / part.reach), 0], abs=0.02
    )
