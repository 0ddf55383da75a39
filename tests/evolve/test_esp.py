from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from crowdforge.evolve.crossover import CROSSOVERS
from crowdforge.evolve.esp import Esp
from crowdforge.evolve.esp_breeding import breed, delta_code, mutate, select
from crowdforge.evolve.esp_progress import BENCHMARK, CONSENSUS, Progress
from crowdforge.evolve.esp_settings import EspSettings

FROZEN = {"crossover_rate": 0, "mutation_rate": 0}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def small(population=20, **settings):
    return Esp(2, 1, population, EspSettings(hidden=2, **settings), seed=1)


def values(esp):
    """Networks × their biases and weights."""
    return np.array(
        [[v for node in net.nodes for v in (node.bias, *(e.weight for e in node.edges))] for net in esp.ask()]
    )


def misses(esp):
    return ((values(esp) - 0.3) ** 2).sum(axis=1)


def train(esp, generations):
    for _ in range(generations):
        esp.tell(misses(esp).tolist())
    return esp


def stagnates(costs_at, generations):
    """The Progress, at the generation when it first finds none. Network k has the one weight k."""
    progress = Progress(np.zeros((3, 1)), patience=40)
    for generation in range(generations):
        costs = costs_at(generation)
        progress.record(np.arange(len(costs))[:, None], costs, np.array([CONSENSUS]))
        if progress.stagnant:
            return progress
    return None


def test_each_neuron_is_tried_in_several_networks_beside_changing_partners():
    networks = small(trials=4).ask()
    assert len(networks) == 80
    teams = [tuple(node.bias for node in network.nodes) for network in networks[3:]]
    for members in zip(*teams, strict=True):
        # Three members give up a trial to the networks that are scored again.
        assert Counter(Counter(members).values()) == {4: 17, 3: 3}
    assert len(set(teams)) == len(teams)


def test_the_elite_are_the_neurons_with_the_lowest_mean_cost(random):
    esp, costs = small(mutation_rate=1, mutation_deviation=0.01), random.exponential(size=60)
    biases = values(esp)[3:, 0]
    best = sorted(set(biases), key=lambda bias: costs[3:][biases == bias].mean())[:2]
    esp.tell(costs.tolist())
    assert set(values(esp)[3:, 0]) & set(biases) == set(best)


@pytest.mark.parametrize("selection", ["rank", "tournament"])
def test_parents_are_picked_as_often_as_their_rank_deserves(selection, random):
    ranks = select(5, 3, 20_000, EspSettings(selection=selection), random)
    winners_of_three = np.bincount(np.indices((5, 5, 5)).min(axis=0).ravel())
    odds = np.array([5, 4, 3, 2, 1]) if selection == "rank" else winners_of_three
    assert stats.chisquare(np.bincount(ranks[0]), 20_000 * odds / odds.sum()).pvalue > 1e-3
    assert np.diff(np.sort(ranks, axis=0), axis=0).all()


@pytest.mark.parametrize(
    ("mutation", "shape"), [("gaussian", stats.norm(0, 0.2)), ("exponential", stats.laplace(0, 0.2 / 2**0.5))]
)
def test_mutation_moves_a_few_weights(mutation, shape, random):
    moves = mutate(np.zeros((20_000, 10)), EspSettings(mutation=mutation), random)
    assert (moves != 0).mean() == pytest.approx(0.02, rel=0.05)
    assert stats.kstest(moves[moves != 0], shape.cdf).pvalue > 1e-3


def test_the_crossover_rate_is_the_share_of_children_that_are_not_copies(random):
    ranked = random.uniform(-0.1, 0.1, (1000, 1))
    children = breed(ranked, EspSettings(crossover_rate=0.3, mutation_rate=0, elitism=0), random)
    assert np.isin(children, ranked).mean() == pytest.approx(0.7, abs=0.04)


def test_heuristic_crossover_steps_away_from_the_worse_parent(random):
    ranked = np.linspace(0, 0.5, 500)[:, None]
    children = breed(ranked, EspSettings(crossover="heuristic", crossover_rate=1, mutation_rate=0), random)
    assert children.min() < -0.3 and children.max() < 0.5


@pytest.mark.parametrize("crossover", CROSSOVERS)
def test_every_crossover_improves_the_population(crossover):
    assert misses(train(small(crossover=crossover), 25)).mean() < misses(small()).mean() / 3


@pytest.mark.parametrize(
    ("crossover", "parents", "expected"),
    [("sbx", 3, "2 parents. Only these"), ("pcx", 2, "3 parents or more")],
)
def test_a_crossover_refuses_a_number_of_parents_that_it_cannot_take(crossover, parents, expected):
    with pytest.raises(ValidationError, match=f"{crossover} takes {expected}"):
        EspSettings(crossover=crossover, parents=parents)


def test_weights_stay_within_their_range():
    esp = train(small(4, weight_range=0.1, mutation_rate=0.5, stagnation=2), 20)
    assert abs(values(esp)).max() == 0.1


def test_the_best_network_is_asked_for_again():
    esp = small(stagnation=2)
    for _ in range(15):
        best = esp.ask()[misses(esp).argmin()]
        assert train(esp, 1).ask()[0] == best


def test_deltas_are_cauchy_and_spare_the_best_neuron(random):
    best = np.array([0.5, -0.2])
    deltas = delta_code(best, 3000, EspSettings(weight_range=1000), random) - best
    assert not deltas[0].any()
    assert stats.kstest(deltas.ravel(), stats.cauchy(0, 0.05).cdf).pvalue > 1e-3


def test_on_one_layout_delta_coding_comes_when_the_record_has_stood_that_long():
    esp = small(stagnation=5, **FROZEN)
    record, stood, known = np.inf, 0, set(values(esp)[3:, 0])
    while stood < 5:
        assert set(values(esp)[3:, 0]) <= known
        costs = misses(esp)
        if costs.min() < record:
            record, stood, best = costs.min(), 0, values(esp)[costs.argmin()]
        else:
            stood += 1
        esp.tell(costs.tolist())
    assert len(set(values(esp)[3:, 0]) - known) >= 19
    assert np.median(values(esp), axis=0) == pytest.approx(best, abs=0.06)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_delta_coding_frees_a_population_that_has_lost_its_variety(noise, random):
    def final_miss(stagnation):
        esp = small(8, stagnation=stagnation, **FROZEN)
        for _ in range(120):
            esp.tell((misses(esp) + noise * (100 * random.random() + random.normal(size=24))).tolist())
        return misses(esp).min()

    assert final_miss(stagnation=5) < final_miss(stagnation=1000) / 3


def test_one_easy_layout_does_not_hide_steady_progress(random):
    def costs_at(generation):
        costs = random.normal(size=60) + (0 if generation == 3 else 100)
        costs[BENCHMARK] += 1.5
        return costs

    assert stagnates(costs_at, 400) is None


def test_luck_and_easier_layouts_do_not_pass_for_progress(random):
    found = [stagnates(lambda generation: random.normal(size=60) - generation, 120) for _ in range(50)]
    assert sum(progress is not None for progress in found) > 35


@pytest.mark.parametrize(("handicaps", "best"), [([9, 9, 0], BENCHMARK), ([9, 0, 0], CONSENSUS)])
def test_delta_coding_centres_on_a_steady_network_and_not_on_a_lucky_one(handicaps, best):
    def costs_at(generation):
        # The consensus, unless handicapped, wins every tenth match and ties the rest. The last is lucky.
        edge = [0, generation % 10 == 5, 0, 0]
        return generation + np.array([*handicaps, -50.0 * (generation > 0)]) - edge

    assert stagnates(costs_at, 40).restart() == [best]


def test_settings_name_the_crossover_in_any_case_and_refuse_an_unknown_one():
    assert EspSettings(crossover="SBX").crossover == "sbx"
    with pytest.raises(ValidationError, match='Did you mean "two-point"'):
        EspSettings(crossover="twopoint")
