"""A class-balanced logistic regression on one encoder's embeddings."""

import numpy as np
import polars as pl
from scipy.special import softmax

from parc.methods.lesson import Lesson
from parc.methods.problem import Answer
from parc.models.engine import Engine
from parc.retrieval.search import top_k
from parc.storage.arrays import Arrays


def fit(engine: Engine, lesson: Lesson) -> Arrays:
    features, vectors = _features(engine, lesson, lesson.pool.rows)
    return logistic(features, lesson.pool.labels, len(lesson.pool.classes)) | {"pool": vectors}


def predict(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    features, vectors = _features(engine, lesson, rows)
    return Answer.of(softmax(features @ learnt["weights"] + learnt["bias"], 1)).near(
        top_k(vectors, [learnt["pool"]], 1)
    )


def logistic(features: np.ndarray, labels: np.ndarray, classes: int, strength: float = 1) -> Arrays:
    """Weights [D, classes] and a bias. A class with no row is never predicted."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=strength, class_weight="balanced", max_iter=1000).fit(features, labels)
    weights, bias = np.zeros((features.shape[1], classes), np.float32), np.full(classes, -1e4, np.float32)
    bias[model.classes_] = 0
    scored = model.classes_[-len(model.coef_) :]  # with two classes there is one score, the second's
    weights[:, scored], bias[scored] = model.coef_.T, model.intercept_
    return {"weights": weights, "bias": bias}


def pair_features(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([second, np.abs(first - second), first * second])


def _features(engine: Engine, lesson: Lesson, rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """What the classifier sees, and unit vectors for finding the nearest pool row."""
    assert lesson.encoder is not None
    first = engine.embed(lesson.encoder, rows["text"].to_list())
    if not lesson.pair:
        return first, first
    second = engine.embed(lesson.encoder, rows["text_b"].to_list())
    return pair_features(first, second), np.hstack([first, second]) * np.float32(0.5**0.5)
