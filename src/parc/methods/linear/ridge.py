"""A weighted least-squares classifier, with exact leave-one-out scores."""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import cholesky, solve_triangular


class Fit(NamedTuple):
    weights: np.ndarray  # [D, labels]
    bias: np.ndarray  # [labels]
    held_out: np.ndarray  # the chosen rows' scores, each from the fit without that row


class Ridge:
    def __init__(self, features: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> None:
        """`targets` [n, labels] are 0 and 1, or probabilities. `shares` weigh the rows."""
        self.features = features
        self.shares = shares / shares.sum()
        self.mean = self.shares @ features
        self.prior = self.shares @ targets
        self.targets = targets - self.prior
        weighted = (features - self.mean) * np.sqrt(self.shares)[:, None]
        self.covariance = weighted.T @ weighted
        self.cross = weighted.T @ (self.targets * np.sqrt(self.shares)[:, None])

    def solve(self, penalty: np.ndarray, rows: np.ndarray) -> Fit:
        """Minimise the weighted squared error plus wᵀ·penalty·w, on as many columns as `penalty` has."""
        used = slice(len(penalty))
        factor = cholesky(self.covariance[used, used] + penalty, lower=True, check_finite=False)

        def whitened(matrix: np.ndarray, trans: str = "N") -> np.ndarray:
            return solve_triangular(factor, matrix, trans=trans, lower=True, check_finite=False)

        weights = np.zeros_like(self.cross)
        weights[used] = whitened(whitened(self.cross[used]), "T")
        centred = self.features[rows] - self.mean
        leverage = (self.shares[rows] * (1 + (whitened(centred[:, used].T) ** 2).sum(0)))[:, None]
        held_out = (centred @ weights - leverage * self.targets[rows]) / (1 - leverage).clip(1e-6)
        return Fit(weights, self.prior - self.mean @ weights, held_out + self.prior)
