"""Weights for training rows, under which all classes weigh the same."""

import numpy as np


def balancing_shares(targets: np.ndarray, smoothing: float = 0) -> np.ndarray:
    """`targets` [rows, classes] are 0 and 1, or probabilities. `smoothing` is added to each class's count.

    A row with several labels gets the mean of their weights, and the rows with none are a class of their own.
    """
    targets = with_no_label(targets)
    mass = targets.sum(0) + smoothing
    return targets @ np.divide(1, mass, where=mass > 0, out=np.zeros_like(mass)) / targets.sum(1)


def with_no_label(targets: np.ndarray) -> np.ndarray:
    """With one more column, for the rows that have no label."""
    return np.hstack([targets, ~targets.any(1, keepdims=True)])
