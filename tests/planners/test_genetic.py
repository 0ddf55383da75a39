import numpy as np
import pytest
from scipy.spatial.distance import cdist

from crowdforge.planners.genetic import PathSearch, roulette
from crowdforge.scene.plans import Plan
from crowdforge.staging.navigation import CUT_OFF_M

POINTS = np.random.default_rng(1).uniform(0, [40, 30, 7], (1000, 3))
APART = cdist(POINTS, POINTS)
# For twelve agents: from itself to each point, and from there to its opponent.
TO_SELF, TO_OPPONENT = APART[:12], APART[12:24]
NO_PATHS = np.full((12, 2), -1)


def search(first_costs, proven=NO_PATHS, agents=range(12), **settings):
    paths = PathSearch(POINTS, APART, Plan(chase="prey", **settings))
    return paths.best_paths(first_costs[agents], proven[agents], [(1, agent) for agent in agents])


def excess(first_costs, paths):
    """Metres over the best of all the paths that there are."""
    best = (first_costs + np.sort(APART, axis=1)[:, 1]).min(axis=1)
    return first_costs[np.arange(12), paths[:, 0]] + APART[*paths.T] - best


def test_the_defaults_are_the_papers():
    plan = Plan(chase="prey")
    assert (plan.population, plan.generations, plan.mutation, plan.copies) == (100, 100, 0.1, 5)


@pytest.mark.parametrize("sign", [1, -1])
def test_evolution_comes_near_the_best_path(sign):
    costs = TO_SELF + sign * TO_OPPONENT
    evolved, unevolved = (excess(costs, search(costs, generations=each)).mean() for each in (100, 0))
    assert 0 <= evolved < min(2.5, unevolved / 3)


def test_a_child_is_the_point_nearest_a_share_of_the_way_between_its_parents():
    one, other, divisor = np.random.default_rng(2).integers([0, 0, 1], [1000, 1000, 11], (500, 3)).T
    between = POINTS[one] + (POINTS[other] - POINTS[one]) / divisor[:, None]
    paths = PathSearch(POINTS, APART, Plan(chase="prey"))
    for _ in ("worked out", "remembered"):
        assert (paths.cross(one, other, divisor) == cdist(between, POINTS).argmin(axis=1)).all()


def test_the_roulette_favours_low_costs_and_never_picks_the_unfit():
    costs = np.array([[-500, -400, -200, 10**8], [70, 70, 70, 70]])
    picked = roulette(costs, np.tile(np.linspace(0, 1, 7000, endpoint=False), (2, 1)))
    np.testing.assert_allclose(np.bincount(picked.ravel()), [4000, 2000, 1000, 0, *[1750] * 4], atol=1)


def test_a_proven_path_starts_the_next_search():
    proven = np.column_stack([np.arange(12), np.argsort(APART[:12], axis=1)[:, 1]])
    assert (search(TO_SELF, proven, generations=0) == proven).all()
    assert (search(TO_SELF, proven, generations=0, copies=0) != proven).any(axis=1).all()


def test_only_mutation_leaves_a_population_of_one_path():
    stuck, settings = np.tile([500, 501], (12, 1)), {"copies": 100, "generations": 20}
    assert (search(TO_SELF, stuck, mutation=0, **settings) == stuck).all()
    assert (search(TO_SELF, stuck, **settings) != stuck).any(axis=1).all()


def test_a_path_does_not_depend_on_who_else_is_searching():
    costs = TO_SELF + TO_OPPONENT
    assert (search(costs, agents=[7, 3]) == search(costs)[[7, 3]]).all()


def test_a_path_has_two_different_points_and_never_starts_out_of_bounds():
    paths = search(np.where(TO_SELF < 10, CUT_OFF_M, TO_SELF))
    assert (paths[:, 0] != paths[:, 1]).all()
    assert (TO_SELF[np.arange(12), paths[:, 0]] >= 10).all()
    assert (search(TO_SELF + CUT_OFF_M, generations=3) == -1).all()
