"""`auto` for single texts: two linear heads, mixed by each row's trust, and a vote of the nearest pool rows.

One head reads LaBSE's features alone and the other reads both encoders'. Each is penalised for leaning on directions
that translation disturbs. The penalty's size, the vote's weight and the confidence come from leave-one-out scores on
the pool, so nothing depends on the other rows of the input.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from parc.methods.lesson import Lesson
from parc.methods.problem import Answer
from parc.methods.ridge import Ridge
from parc.methods.space import Points, points, shipped, translation_noise
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours, top_k, unit
from parc.storage.arrays import Arrays

RIDGES = (1.5e-3, 6e-3, 2.4e-2)
NOISE = 1.5
VOTERS, VOTE_TEMPERATURE = 48, 0.06
HELD_OUT = 3000  # rows that are each left out once
# The weights of the heads and of the vote where a pool is too small to tell, and how firmly each is held near that.
USUAL_MIX, USUAL_PULL = np.array([5.0, 2.0]), np.array([3.0, 1.0])


def fit(engine: Engine, lesson: Lesson) -> Arrays:
    statistics = shipped() if lesson.encoder is None else {}
    pool = points(engine, lesson.pool.rows["text"].to_list(), lesson.encoder, statistics)
    return learn(pool, lesson.pool.labels, len(lesson.pool.classes), statistics, lesson.pool.by_text)


def predict(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    return answer(points(engine, rows["text"].to_list(), lesson.encoder, learnt), learnt)


def learn(pool: Points, labels: np.ndarray, classes: int, statistics: Arrays, order: Sequence[int]) -> Arrays:
    """`order` is an order of the rows that does not depend on the file's."""
    counts = np.bincount(labels, minlength=classes)
    spread = np.asarray(order)[:: -(-len(labels) // HELD_OUT)]
    rows = spread[counts[labels[spread]] > 1]  # a class's only row says nothing once it is left out
    heads, held_out = fit_heads(pool, np.eye(classes, dtype=np.float32)[labels], statistics, rows, RIDGES)
    heads["bias"][:, counts == 0] = -1e4
    learnt = statistics | heads | pool_vectors(pool) | {"labels": labels}
    found = top_k(learnt["pool"][rows], [learnt["pool"]], VOTERS + 1)
    others = Neighbours(np.where(found.rows == rows[:, None], -1, found.rows), found.similarities)
    evidence = np.stack([held_out, _vote(others, labels, classes)], 2)
    return learnt | {"mix": _calibrate(evidence, labels[rows], 1 / counts[labels[rows]])}


def answer(queries: Points, learnt: Arrays) -> Answer:
    scores, found = head_scores(queries, learnt), nearest(queries, learnt, VOTERS)
    evidence = np.stack([scores, _vote(found, learnt["labels"], scores.shape[1])], 2)
    return Answer.of(softmax(evidence @ learnt["mix"], 1)).near(found)


def fit_heads(
    pool: Points, targets: np.ndarray, statistics: Arrays, rows: np.ndarray, ridges: Sequence[float]
) -> tuple[Arrays, np.ndarray]:
    """The two heads at the ridge with the least leave-one-out error on `rows`, and those rows' held-out scores."""
    ridge, width = Ridge(pool.features, targets), pool.features.shape[1]
    identity = np.eye(width, dtype=np.float32)
    if statistics:
        noise, labse = NOISE * translation_noise(statistics), len(statistics["map_in"])
    else:  # the shipped features have a variance of one a view; give another encoder's the same footing
        noise, labse = 0 * identity, width
        identity *= max(float(np.trace(ridge.covariance)), 1e-6)
    fits = {size: ridge.solve(noise + size * identity, rows) for size in ridges}
    size = min(ridges, key=lambda size: ridge.shares[rows] @ ((fits[size].held_out - targets[rows]) ** 2).sum(1))
    both = ridge.solve((noise + size * identity)[:labse, :labse], rows), fits[size]
    heads = {"weights": np.stack([one.weights for one in both]), "bias": np.stack([one.bias for one in both])}
    return heads, _by_trust(pool.trust[rows], *(one.held_out for one in both))


def head_scores(queries: Points, learnt: Arrays) -> np.ndarray:
    return _by_trust(queries.trust, *(queries.features @ learnt["weights"] + learnt["bias"][:, None]))


def pool_vectors(pool: Points) -> Arrays:
    centre = pool.meaning.mean(0) * (1 - 1 / len(pool.meaning))
    return {"centre": centre, "pool": unit(pool.meaning - centre)}


def nearest(queries: Points, learnt: Arrays, k: int) -> Neighbours:
    return top_k(unit(queries.meaning - learnt["centre"]), [learnt["pool"]], k)


def _by_trust(trust: np.ndarray, alone: np.ndarray, joined: np.ndarray) -> np.ndarray:
    return (1 - trust) * alone + trust * joined


def _vote(found: Neighbours, labels: np.ndarray, classes: int) -> np.ndarray:
    """Each class's share of the neighbours, weighted by similarity, and as if the classes were equally common."""
    voters = labels[found.rows]
    weights = np.exp(np.where(found.rows < 0, -np.inf, found.similarities) / VOTE_TEMPERATURE)
    votes = np.zeros((len(voters), classes))
    np.add.at(votes, (np.arange(len(voters))[:, None], voters), weights / np.bincount(labels)[voters])
    return votes / votes.sum(1, keepdims=True).clip(1e-300)


def _calibrate(evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights on `evidence` [rows, classes, 2] that make held-out labels most likely."""
    weights = weights * len(labels) / max(weights.sum(), 1e-12)

    def loss(mix: np.ndarray) -> float:
        likelihood = weights @ log_softmax(evidence @ mix, 1)[np.arange(len(labels)), labels]
        return float(USUAL_PULL @ np.log(mix / USUAL_MIX) ** 2 - likelihood) / max(1, len(labels))

    return minimize(loss, USUAL_MIX, bounds=[(1, 200), (0.01, 50)]).x
