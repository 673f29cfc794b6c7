"""L1-penalised regression, with the penalty chosen by leave-one-out.

Leaving a row out changes the solution little, so an active-set method (Osborne et al. 2000) that
starts from the full solution ends in a step or two. Coordinate descent takes thousands of sweeps on
reward functions that are all but equal.
"""

from typing import NamedTuple

import numba
import numpy as np

PENALTIES = 10 ** np.linspace(-1, -4, 7)
_RIDGE = 1e-10  # so that exactly dependent columns can still be solved
_MOST_STEPS = 10_000


class Lasso(NamedTuple):
    """Minimises RSS / 2n + penalty |weights|, on columns standardised over the training rows."""

    penalty: float
    weights: np.ndarray
    intercept: float
    means: np.ndarray
    deviations: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return (features - self.means) / self.deviations @ self.weights + self.intercept


def fit_lasso(features: np.ndarray, target: np.ndarray) -> Lasso:
    means = features.mean(0)
    deviations = np.where(np.ptp(features, axis=0) > 0, features.std(0), np.inf)
    rows, centred = np.ascontiguousarray((features - means) / deviations), target - target.mean()
    weights, errors = _path(rows, centred, PENALTIES)
    best = errors.argmin()
    return Lasso(PENALTIES[best], weights[best], target.mean(), means, deviations)


@numba.njit(cache=True)
def _path(
    rows: np.ndarray, target: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each penalty's weights, and its summed squared error on rows left out. Both are centred."""
    count, width = rows.shape
    gram, products = rows.T @ rows, rows.T @ target
    weights, errors = np.zeros((len(penalties), width)), np.zeros(len(penalties))
    for at, penalty in enumerate(penalties):
        weights[at] = _solve(gram, products, count * penalty, weights[at - 1])
    stretch = count / (count - 1)  # the other rows' means move away from the one left out
    for row in range(count):
        own, truth = rows[row], target[row]
        others = gram - stretch * np.outer(own, own), products - stretch * truth * own
        for at, penalty in enumerate(penalties):
            without = _solve(*others, (count - 1) * penalty, weights[at])
            errors[at] += (stretch * (truth - own @ without)) ** 2
    return weights, errors


@numba.njit(cache=True)
def _solve(gram: np.ndarray, products: np.ndarray, penalty: float, start: np.ndarray) -> np.ndarray:
    weights, signs = start.copy(), np.sign(start)
    for _ in range(_MOST_STEPS):
        active = np.flatnonzero(signs)
        if len(active):
            block = np.empty((len(active), len(active)))
            for i, column in enumerate(active):
                block[i] = gram[column][active]
                block[i, i] += _RIDGE
            now = weights[active]
            wanted = np.linalg.solve(block, products[active] - penalty * signs[active])
            crossing = np.flatnonzero(wanted * signs[active] < 0)
            if len(crossing):  # go as far as the first weight that reaches zero, and drop it
                shares = now[crossing] / (now[crossing] - wanted[crossing])
                weights[active] = now + shares.min() * (wanted - now)
                dropped = active[crossing[shares.argmin()]]
                weights[dropped] = signs[dropped] = 0
                continue
            weights[active] = wanted
        pulls = (products - gram @ weights) * (signs == 0)
        strongest = np.abs(pulls).argmax()
        if abs(pulls[strongest]) <= penalty * (1 + 1e-6):
            break
        signs[strongest] = np.sign(pulls[strongest])
    return weights
