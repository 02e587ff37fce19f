"""Weights for several kinds of evidence, under which held-out rows' labels are most likely."""

from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import log_softmax


def log_likelihoods(evidence: np.ndarray, mix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`evidence` is [rows, classes, kinds], and `mix` has a weight for each kind."""
    return log_softmax(evidence @ mix, 1)[np.arange(len(labels)), labels]


def best_mix(
    loss: Callable[[np.ndarray], float], start: np.ndarray, bounds: Sequence[tuple[float, float]]
) -> np.ndarray:
    return minimize(loss, start, bounds=bounds).x
