"""Rank a generation by what it says of every measured figure, and not by the sum of their misses.

Nearly any change to a brain makes the whole crowd a little bolder or shyer, which moves all figures at once.
That alone decides a plain ranking, and a change that mends one figure and spares the rest is never seen. So,
as in ensemble Kalman inversion, the candidates are taken as a linear model, and their best mix is found.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

# A figure scatters by about this share between takes. A smaller miss costs its square, a larger its size.
SCATTER = 0.05


def cost_of(miss: NDArray) -> NDArray:
    return np.hypot(miss, SCATTER) - SCATTER


def shares_in_best_mix(misses: NDArray, weights: NDArray, other_costs: NDArray) -> NDArray:
    """For each candidate. `misses` are candidates × figures, with their signs."""
    usual = misses.mean(axis=0)
    changes, others = misses - usual, other_costs - other_costs.mean()
    # About as long a step as CMA-ES takes, in the lengths of one candidate's.
    reach_sq = 3 / len(misses)

    def cost(shares: NDArray) -> tuple[float, NDArray]:
        miss = usual + shares @ changes
        slope = changes @ (weights * miss / np.hypot(miss, SCATTER)) + others
        return weights @ cost_of(miss) + others @ shares, slope

    within = {"type": "ineq", "fun": lambda x: reach_sq - x @ x, "jac": lambda x: -2 * x}
    return minimize(cost, np.zeros(len(misses)), jac=True, method="SLSQP", constraints=within).x
