"""`auto` for single texts: the two heads, and a vote of the nearest pool rows.

The heads' penalty, the vote's weight and the confidence come from leave-one-out scores on the pool, so nothing depends
on the other rows of the input.
"""

import math

import numpy as np
import polars as pl

from parc.methods.data import TrainingData, text_order
from parc.methods.linear.calibration import best_mix, log_likelihoods
from parc.methods.linear.heads import fit_heads, head_scores, nearest, pool_vectors
from parc.methods.linear.logistic import NEVER
from parc.methods.linear.space import points, statistics_for
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours, top_k
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task

RIDGES = (1.5e-3, 6e-3, 2.4e-2)
VOTERS = 48
VOTE_TEMPERATURE = 0.06
HELD_OUT = 3000  # rows that are each left out once
USUAL_MIX = np.array([5.0, 2.0])  # the weights of the heads and of the vote, where a pool is too small to tell
USUAL_PULL = np.array([3.0, 1.0])  # how firmly each is held near that


def fit(task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Arrays:
    statistics = statistics_for(encoder)
    pool = points(engine, data.pool["text"].to_list(), encoder, statistics)
    labels = task.targets(data.pool)
    counts = np.bincount(labels, minlength=len(task.classes))
    stride = math.ceil(len(labels) / HELD_OUT)
    spread = np.asarray(text_order(data.pool))[::stride]
    rows = spread[counts[labels[spread]] > 1]  # a class's only row says nothing once it is left out

    heads, held_out_scores = fit_heads(pool, task.indicators(data.pool), statistics, rows, RIDGES)
    heads["bias"][:, counts == 0] = NEVER
    arrays = statistics | heads | pool_vectors(pool) | {"labels": labels}

    found = top_k(arrays["pool"][rows], [arrays["pool"]], VOTERS + 1)
    others = Neighbours(np.where(found.rows == rows[:, None], -1, found.rows), found.similarities)
    evidence = np.stack([held_out_scores, _vote(others, labels, len(task.classes))], 2)
    return arrays | {"mix": _calibrate(evidence, labels[rows], 1 / counts[labels[rows]])}


def predict(task: Task, arrays: Arrays, rows: pl.DataFrame, encoder: str | None, engine: Engine) -> Scores:
    queries = points(engine, rows["text"].to_list(), encoder, arrays)
    voters = nearest(queries, arrays, VOTERS)
    evidence = np.stack([head_scores(queries, arrays), _vote(voters, arrays["labels"], len(task.classes))], 2)
    return Scores(task.probabilities(evidence @ arrays["mix"])).near(voters)


def _vote(found: Neighbours, labels: np.ndarray, classes: int) -> np.ndarray:
    """Each class's share of the neighbours, weighted by similarity, and as if the classes were equally common."""
    voters = labels[found.rows]
    weights = np.exp(np.where(found.rows < 0, -np.inf, found.similarities) / VOTE_TEMPERATURE)
    votes = np.zeros((len(voters), classes))
    np.add.at(votes, (np.arange(len(voters))[:, None], voters), weights / np.bincount(labels)[voters])
    return votes / votes.sum(1, keepdims=True).clip(1e-300)


def _calibrate(evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights * len(labels) / max(weights.sum(), 1e-12)

    def loss(mix: np.ndarray) -> float:
        likelihood = weights @ log_likelihoods(evidence, mix, labels)
        return float(USUAL_PULL @ np.log(mix / USUAL_MIX) ** 2 - likelihood) / max(1, len(labels))

    return best_mix(loss, USUAL_MIX, bounds=[(1, 200), (0.01, 50)])
