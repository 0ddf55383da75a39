import numpy as np

from crowdforge.evolve.cma_optimiser import Cma, CmaSettings
from crowdforge.training.fitting import cost_of, shares_in_best_mix


def fitted(ranking):
    """The cost that is left of six figures, which one blend of the weights moves ten times as much as any."""
    random = np.random.default_rng(1)
    optimiser = Cma(20, 3, 28, CmaSettings(step=0.02, half_life=40), seed=1)
    size = len(optimiser.ask()[0].weights)
    effects = random.normal(0, 0.1, (size, 6)) + random.normal(0, 1, (size, 1))
    for _ in range(40):
        misses = np.array([each.weights for each in optimiser.ask()]) @ effects + 0.3 * (-1) ** np.arange(6)
        optimiser.tell(ranking(misses + random.normal(0, 0.02, misses.shape)).tolist())
    return cost_of(misses[0]).sum()


def test_figures_that_pull_against_each_other_are_met_where_ranking_by_their_sum_stalls():
    by_sum = fitted(lambda misses: cost_of(misses).sum(axis=1))
    by_mix = fitted(lambda misses: -shares_in_best_mix(misses, np.ones(6), np.zeros(len(misses))))
    assert by_mix < by_sum / 2


def test_with_every_figure_met_the_other_costs_decide():
    others = np.random.default_rng(1).normal(size=12)
    shares = shares_in_best_mix(np.zeros((12, 3)), np.ones(3), others)
    assert (np.argsort(-shares) == np.argsort(others)).all()
