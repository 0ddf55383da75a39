"""Fixed-shape networks, and what ESP and CMA-ES both must do with them."""

import json
import math
import random

import numpy as np
import pytest
from pydantic import ValidationError

from crowdforge.errors import CrowdforgeError
from crowdforge.evolve.cma_optimiser import Cma, CmaSettings
from crowdforge.evolve.esp import Esp
from crowdforge.evolve.esp_settings import EspSettings
from crowdforge.evolve.layers import Layers, LayerSettings

FUNCTIONS = {"tanh": math.tanh, "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2, "linear": lambda x: x}
XOR = [([(a, b)], -0.8 * a * b) for a in (-1, 1) for b in (-1, 1)]
# A cue, and two ticks later the answer.
RECALL = [([(cue, 0), (0, 0), (0, 0)], 0.8 * cue) for cue in (-1, 1)]


def last_outputs(network, ticks):
    values = [0.0] * (network.inputs + len(network.nodes))
    for readings in ticks:
        before, values = values, list(readings)
        for node in network.nodes:
            total = sum(w * (before if delayed else values)[source] for source, w, delayed in node.edges)
            values.append(FUNCTIONS[node.activation](node.slope * (node.bias + total)))
    return [values[output] for output in network.outputs]


def errors(optimiser, task):
    return [
        sum((last_outputs(net, ticks)[0] - wanted) ** 2 for ticks, wanted in task) for net in optimiser.ask()
    ]


def train(optimiser, task, generations):
    for _ in range(generations):
        optimiser.tell(errors(optimiser, task))
    return optimiser


def esp(seed, population=20, **settings):
    return Esp(2, 1, population, EspSettings(**settings), seed)


def cma(seed, population=16, **settings):
    return Cma(2, 1, population, CmaSettings(**settings), seed)


both = pytest.mark.parametrize("make", [esp, cma])


@pytest.mark.parametrize("activation", FUNCTIONS)
def test_a_network_is_an_elman_layer_with_direct_links(activation):
    layers = Layers(3, 2, LayerSettings(hidden=4, direct=True, recurrent=True, activation=activation))
    draws = np.random.default_rng(0)
    weights, ticks = draws.normal(0, 0.15, layers.size), draws.normal(size=(4, 3))
    hidden, outputs = weights[:40].reshape(4, 10), weights[40:].reshape(2, 4)
    squash = {"tanh": np.tanh, "sigmoid": lambda x: 1 / (1 + np.exp(-2 * x)), "linear": lambda x: x / 2.5}
    memory = np.zeros(4)
    for readings in ticks:
        memory = squash[activation](2.5 * hidden[:, :8] @ [1, *readings, *memory])
    wanted = np.tanh(2.5 * (outputs @ [1, *ticks[-1]] + memory @ hidden[:, 8:]))
    assert layers.neuron_sizes == (10, 10, 10, 10, 4, 4)
    assert last_outputs(layers.networks(np.array([weights]))[0], ticks) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("shape", "size"),
    [({}, 38), ({"direct": True}, 44), ({"recurrent": True}, 74), ({"hidden": 0, "direct": True}, 8)],
)
def test_every_weight_is_used_once(shape, size):
    layers = Layers(3, 2, LayerSettings(**shape))
    network = layers.networks(np.arange(layers.size)[None])[0]
    used = [value for node in network.nodes for value in (node.bias, *(edge.weight for edge in node.edges))]
    assert sorted(used) == list(range(size))
    assert network.fault() is None


@pytest.mark.parametrize(
    ("shape", "advice"), [({}, "Set direct"), ({"direct": True, "recurrent": True}, "Set hidden")]
)
def test_shapes_that_need_hidden_nodes_say_so(shape, advice):
    with pytest.raises(ValidationError, match=advice):
        LayerSettings(hidden=0, **shape)


@both
def test_xor_is_solved(make):
    # With no hidden node the error is at least 2.56.
    assert min(errors(train(make(seed=1), XOR, 70), XOR)) < 0.05


@both
def test_a_recurrent_network_learns_to_remember(make):
    # With no memory the error is at least 1.28.
    assert min(errors(train(make(seed=1, recurrent=True, hidden=3), RECALL, 40), RECALL)) < 0.05


@both
@pytest.mark.parametrize("seed", [0, 2**63])
def test_the_networks_follow_from_the_seed_alone(make, seed):
    optimiser = make(seed)
    assert optimiser.ask() == optimiser.ask() == make(seed).ask() != make(seed + 1).ask()


@pytest.mark.parametrize(("make", "settings"), [(esp, {"stagnation": 4, "population": 6}), (cma, {})])
@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("stop", [0, 7, 10])
def test_a_run_restored_from_json_goes_on_exactly(make, settings, noise, stop):
    def run(optimiser, generations):
        for generation in generations:
            costs = np.round(errors(optimiser, XOR), 1)
            optimiser.tell((costs + noise * np.random.default_rng(generation).random(len(costs))).tolist())
        return optimiser

    unbroken, restored = run(make(5, **settings), range(stop)), make(99, **settings)
    state = unbroken.state()
    run(unbroken, range(stop, 20))
    restored.restore(json.loads(json.dumps(state, allow_nan=False)))
    assert run(restored, range(stop, 20)).ask() == unbroken.ask()


@both
@pytest.mark.parametrize("broken", [math.nan, math.inf])
def test_a_cost_that_is_not_finite_counts_as_the_worst(make, broken):
    def after(worst):
        optimiser = make(1)
        costs = errors(optimiser, XOR)
        optimiser.tell([*costs[:5], worst, *costs[6:]])
        return optimiser.ask()

    assert after(broken) == after(1e9) != after(-1)


@both
def test_the_callers_random_numbers_are_left_alone(make):
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    # Over 300 weights, where cma would switch to a rule that draws from numpy's global generator.
    train(make(seed=0, population=5, hidden=16, recurrent=True), XOR, 6)
    assert (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]) == before


@both
def test_too_small_a_population_is_refused(make):
    with pytest.raises(CrowdforgeError, match=r"population of \d or more, not 2"):
        make(seed=1, population=2)
