from collections import Counter

import numpy as np
import pytest
from scipy import stats

from crowdforge.evolve.crossover import CROSSOVERS, MANY_PARENTS, crossover_name

PARENTS = np.array([[1.0, -2.0, 0.5, 3.0], [2.0, 1.0, -1.5, 2.5], [-1.0, 0.0, 2.0, 1.0]])
ONE, OTHER, THIRD = PARENTS
FAMILIES = 6000


def children(name, parents=PARENTS):
    crossover = CROSSOVERS[name]
    families = np.repeat(parents[: crossover.parents, None], FAMILIES, axis=1)
    return crossover.cross(families, np.random.default_rng(0))


def assert_independent_draws(columns, cdf):
    for column in columns.T:
        assert stats.kstest(column, cdf).pvalue > 1e-3
    assert np.corrcoef(stats.rankdata(columns, axis=0).T) == pytest.approx(np.eye(columns.shape[1]), abs=0.05)


def frame(axis):
    """Orthonormal columns, the first along the axis."""
    return np.linalg.qr(axis[:, None], mode="complete").Q


@pytest.mark.parametrize(("name", "start"), [("arithmetic", 0), ("heuristic", -1)])
def test_line_crossovers_are_uniform_between_the_parents_or_beyond_the_better(name, start):
    shares = (children(name) - ONE) / (OTHER - ONE)
    assert np.ptp(shares, axis=1).max() < 1e-12
    assert_independent_draws(shares[:, :1], stats.uniform(start, 1).cdf)


def test_blx_fills_a_box_twice_as_wide_as_the_parents():
    assert_independent_draws((children("blx-alpha") - ONE) / (OTHER - ONE), stats.uniform(-0.5, 2).cdf)


def test_laplace_scatters_each_gene_around_a_parent():
    assert_independent_draws((children("laplace") - ONE) / abs(OTHER - ONE), stats.laplace(0, 0.15).cdf)


def test_sbx_spreads_as_often_as_it_contracts():
    # The density is β up to 1, and 1 / β³ beyond.
    spread = (2 * children("sbx") - ONE - OTHER) / (ONE - OTHER)
    assert_independent_draws(spread, lambda beta: np.where(beta <= 1, beta**2 / 2, 1 - 0.5 / beta**2))


@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        ("uniform", [f"{number:04b}" for number in range(16)]),
        ("one-point", ["0111", "0011", "0001"]),
        ("two-point", ["0100", "0110", "0111", "0010", "0011", "0001"]),
    ],
)
def test_discrete_crossovers_make_each_of_their_patterns_equally_often(name, patterns):
    counts = Counter("".join(map(str, child)) for child in children(name, np.array([[0] * 4, [1] * 4])))
    assert counts.keys() == set(patterns)
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_undx_is_normal_around_the_midpoint_and_as_wide_as_the_third_parent_is_far():
    axes = frame(ONE - OTHER)
    across = 0.35 / np.sqrt(4) * np.linalg.norm((THIRD - ONE) @ axes[:, 1:])
    deviations = [0.5 * np.linalg.norm(ONE - OTHER), across, across, across]
    assert_independent_draws((children("undx") - (ONE + OTHER) / 2) @ axes / deviations, stats.norm.cdf)


def test_pcx_is_normal_around_a_parent_and_as_wide_as_the_others_are_far():
    axis = ONE - PARENTS.mean(axis=0)
    axes = frame(axis)
    across = 0.1 * np.linalg.norm((PARENTS[1:] - ONE) @ axes[:, 1:], axis=1).mean()
    deviations = [0.1 * np.linalg.norm(axis), across, across, across]
    assert_independent_draws((children("pcx") - ONE) @ axes / deviations, stats.norm.cdf)


def children_of_all(name, parents):
    return CROSSOVERS[name].cross(np.repeat(parents[:, None], FAMILIES, axis=1), np.random.default_rng(0))


def test_arithmetic_makes_every_mix_of_four_parents_equally_often():
    shares = children_of_all("arithmetic", np.eye(4))
    assert shares.sum(axis=1) == pytest.approx(1)
    for column in shares.T:
        assert stats.kstest(column, stats.beta(1, 3).cdf).pvalue > 1e-3


def test_undx_with_four_parents_spreads_as_three_do_and_as_wide_as_the_last_is_far_from_their_plane():
    main = np.pad(PARENTS[:, :2], ((0, 0), (0, 2)))
    made = children_of_all("undx", np.vstack([main, [7, 7, 3, 4]]))
    expected = np.cov(main.T, bias=True) + np.diag([0, 0, 1, 1]) * (0.35 * 5) ** 2 / 4
    assert made.mean(axis=0) == pytest.approx(main.mean(axis=0), abs=0.05)
    assert np.cov(made.T) == pytest.approx(expected, abs=0.08)


def test_pcx_with_five_parents_is_as_wide_as_the_other_four_are_far():
    parents = np.array([[5.0, 0], [0, 1], [0, -1], [0, 3], [0, -3]])
    assert_independent_draws((children_of_all("pcx", parents) - [5, 0]) / [0.4, 0.2], stats.norm.cdf)


@pytest.mark.parametrize("name", MANY_PARENTS)
def test_more_parents_than_genes_have_children_among_them(name):
    made = children_of_all(name, np.array([[1.0], [2], [2], [3], [1], [2.5]]))
    assert abs(made - 2).max() < 4


@pytest.mark.parametrize("name", CROSSOVERS)
@pytest.mark.parametrize("genes", [1, 4])
def test_equal_parents_have_children_like_themselves(name, genes):
    assert np.allclose(children(name, PARENTS[[0, 0, 0], :genes]), ONE[:genes])


@pytest.mark.parametrize("name", CROSSOVERS)
def test_shifting_the_parents_shifts_the_children(name):
    assert np.allclose(children(name, PARENTS + THIRD), children(name) + THIRD)


def test_names_may_be_in_any_letter_case():
    assert crossover_name("BLX-Alpha") == "blx-alpha"


@pytest.mark.parametrize(
    ("name", "advice"), [("LAPLAS", 'Did you mean "laplace"'), ("zip", "Choose from: arithmetic, blx-alpha")]
)
def test_an_unknown_name_is_answered_with_known_ones(name, advice):
    with pytest.raises(ValueError, match=f'no crossover named "{name}". {advice}'):
        crossover_name(name)
