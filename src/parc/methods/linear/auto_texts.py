"""`auto` for single texts: the two heads, and a vote of the nearest pool rows.

The heads' penalty, the vote's weight and the confidence come from leave-one-out scores on the pool, so nothing depends
on the other rows of the input.
"""

import numpy as np

from parc.methods.calibration import best_mix, log_likelihoods
from parc.methods.data import TrainingData, evenly_spaced
from parc.methods.linear.adaptive import HELD_OUT_CHECKED
from parc.methods.linear.confidence import SAMPLED, margins, usual_in
from parc.methods.linear.evidence import Reading
from parc.methods.linear.heads import fit_heads, head_scores, nearest, pool_vectors
from parc.methods.linear.logistic import NEVER
from parc.methods.linear.space import points, statistics_for
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

RIDGES = (1.5e-3, 6e-3, 2.4e-2)
VOTERS = 48
VOTE_TEMPERATURE = 0.06
HELD_OUT = 3000  # rows that are each left out once
USUAL_MIX = np.array([5.0, 2.0])  # the weights of the heads and of the vote, where a pool is too small to tell
USUAL_PULL = np.array([3.0, 1.0])  # how firmly each is held near that


def fit(task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Arrays:
    statistics = statistics_for(encoder)
    train = data.all_rows
    texts = train["text"].to_list()
    pool = points(engine, texts, encoder, statistics)
    labels = task.targets(train)
    in_pool = slice(len(data.pool))
    counts = np.bincount(labels[in_pool], minlength=len(task.classes))
    spread = evenly_spaced(data.pool, HELD_OUT)
    rows = spread[counts[labels[spread]] > 1]  # a class's only row says nothing once it is left out
    checked = evenly_spaced(data.checked, HELD_OUT_CHECKED)
    held_out = np.concatenate([rows, data.checked_positions[checked]])

    targets = task.indicators(train)
    heads, held_out_scores = fit_heads(pool, targets, statistics, held_out, RIDGES, len(data.checked))
    heads["bias"][:, ~targets.any(0)] = NEVER
    # Checked rows do not vote: in an unknown language they would be nearest to every query, whatever it says.
    arrays = statistics | heads | pool_vectors(pool.rows(in_pool)) | {"labels": labels[in_pool]}

    found = nearest(pool.rows(held_out), arrays, VOTERS + 1)
    others = Neighbours(np.where(found.rows == held_out[:, None], -1, found.rows), found.similarities)
    evidence = np.stack([held_out_scores, _vote(others, arrays["labels"], len(task.classes))], 2)
    of_pool, of_checked = np.split(evidence, [len(rows)])
    arrays["mix"] = _calibrate(of_pool, labels[rows], 1 / counts[labels[rows]])
    if len(checked):
        arrays |= {"held-out rows": checked, "held-out logits": of_checked @ arrays["mix"]}
    if encoder is None:
        arrays |= usual_in(pool, texts, evenly_spaced(data.pool, SAMPLED), arrays)
        arrays["held-out margins"] = np.sort(margins(held_out_scores))
    return arrays


def read(task: Task, arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
    queries = points(engine, texts, encoder, arrays)
    voters = nearest(queries, arrays, VOTERS)
    scores = head_scores(queries, arrays)
    evidence = np.stack([scores, _vote(voters, arrays["labels"], len(task.classes))], 2)
    return Reading(texts, evidence @ arrays["mix"], queries, voters, margins(scores))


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
