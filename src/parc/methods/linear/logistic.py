"""Logistic regression as plain arrays, and what it reads of a pair."""

import numpy as np
lazy from sklearn.linear_model import LogisticRegression

from parc.storage.arrays import Arrays

NEVER = -1e4  # the bias of a class that has no row


def logistic(features: np.ndarray, labels: np.ndarray, classes: int) -> Arrays:
    """Class-balanced weights [D, classes] and a bias."""
    model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, labels)
    scored = model.classes_[-len(model.coef_) :]  # with two classes there is one score, the second's
    weights = np.zeros((features.shape[1], classes), np.float32)
    weights[:, scored] = model.coef_.T
    bias = np.full(classes, NEVER, np.float32)
    bias[model.classes_] = 0
    bias[scored] = model.intercept_
    return {"weights": weights, "bias": bias}


def one_vs_rest(features: np.ndarray, indicators: np.ndarray) -> Arrays:
    """The same for any number of labels a row: a class-balanced regression for each."""
    weights = np.zeros((features.shape[1], indicators.shape[1]), np.float32)
    bias = np.where(indicators.all(0), -NEVER, NEVER).astype(np.float32)
    for label in np.flatnonzero(indicators.any(0) & ~indicators.all(0)):
        fitted = logistic(features, indicators[:, label].astype(int), classes=2)
        weights[:, label] = fitted["weights"][:, 1]
        bias[label] = fitted["bias"][1]
    return {"weights": weights, "bias": bias}


def pair_features(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([second, np.abs(first - second), first * second])
