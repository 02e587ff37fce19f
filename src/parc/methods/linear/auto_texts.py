"""`auto` for single texts: the two heads, a vote of the nearest pool rows, and any descriptions of the labels.

The heads' penalty, the vote's weight and the confidence come from leave-one-out scores on the pool, so nothing depends
on the other rows of the input.
"""

import numpy as np

from parc.methods.base import HELD_OUT_ROWS
from parc.methods.calibration import best_mix, log_likelihoods
from parc.methods.data import TrainingData, evenly_spaced
from parc.methods.linear import codebook, other
from parc.methods.linear.codebook import Codebook
from parc.methods.linear.confidence import SAMPLED, margins, usual_in
from parc.methods.linear.descriptions import warn_of_unknown_classes
from parc.methods.linear.evidence import Reading
from parc.methods.linear.heads import (
    HELD_OUT,
    HELD_OUT_CHECKED,
    RIDGES,
    fit_heads,
    head_scores,
    language_offsets,
    nearest,
    pool_vectors,
)
from parc.methods.linear.logistic import NEVER
from parc.methods.linear.space import Points, points, statistics_for
from parc.methods.row_weights import balancing_shares
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

VOTERS = 48
VOTE_TEMPERATURE = 0.06
USUAL_MIX = np.array([5.0, 2.0])  # the weights of the heads and of the vote, where a pool is too small to tell
USUAL_PULL = np.array([3.0, 1.0])  # how firmly each is held near that


def fit(task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Arrays:
    statistics = statistics_for(encoder)
    texts = data.all_rows["text"].to_list()
    train = points(engine, texts, encoder, statistics)
    targets = task.indicators(data.all_rows)
    pool = train.rows(slice(len(data.pool)))
    pool_targets = targets[: len(data.pool)]
    described = Codebook.of(task, data, encoder, statistics, engine)
    if described:
        described = described.unless_refuted(pool.meaning, pool_targets)

    labels = task.targets(data.pool)
    counts = np.bincount(labels, minlength=len(task.classes))
    rows = evenly_spaced(data.pool, HELD_OUT)
    if described is None:
        rows = rows[counts[labels[rows]] > 1]  # a class's only row says nothing once it is left out
    checked = evenly_spaced(data.checked, HELD_OUT_CHECKED)
    held_out = np.concatenate([rows, data.checked_positions[checked]])

    heads, scores = _fit_heads(train, targets, len(data.checked), described, statistics, held_out)
    # Checked rows do not vote: in an unknown language they would be nearest to every query, whatever it says.
    arrays = statistics | heads | pool_vectors(pool) | {"labels": labels, "has examples": targets.sum(0) > 0}
    if described:
        arrays |= described.arrays(pool.meaning, pool_targets)
        arrays["reliance on examples"] = codebook.reliance_on_examples(targets.sum(0), described.is_described)

    found = nearest(train.rows(held_out), arrays, VOTERS + 1)
    voters = Neighbours(np.where(found.rows == held_out[:, None], -1, found.rows), found.similarities)
    evidence = _evidence(train.rows(held_out), scores, voters, arrays)
    of_pool = evidence[: len(rows)]
    weights = 1 / counts[labels[rows]]
    weights *= len(rows) / max(weights.sum(), 1e-12)
    if described:
        arrays["mix"] = codebook.calibrate(of_pool, labels[rows], weights, counts[counts > 0].mean())
    else:
        arrays["mix"] = _calibrate(of_pool, labels[rows], weights)

    if len(checked):
        logits = _logits(train.rows(held_out), evidence, voters, arrays)[len(rows) :]
        arrays |= {HELD_OUT_ROWS: checked, "held-out logits": logits, "held-out scores": scores[len(rows) :]}
    is_other = np.array([label == data.other for label in task.classes])
    is_described = described.is_described if described else np.zeros_like(is_other)
    warn_of_unknown_classes(task, ~(arrays["has examples"] | is_described | is_other))
    arrays["judged by lead"] = is_other | (arrays.get("reliance on examples", 1) < 0.5)
    if data.other is not None:
        arrays |= other.fit_to_descriptions(task, data, encoder, engine)
        arrays |= other.fit_to_examples(arrays, pool.meaning, pool_targets, rows, scores[: len(rows)])
    if encoder is None:
        arrays |= usual_in(train, texts, evenly_spaced(data.pool, SAMPLED), arrays)
        arrays["held-out margins"] = np.sort(margins(scores))
    return arrays


def read(arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
    queries = points(engine, texts, encoder, arrays)
    voters = nearest(queries, arrays, VOTERS)
    scores = head_scores(queries, arrays)
    logits = _logits(queries, _evidence(queries, scores, voters, arrays), voters, arrays)
    return Reading(texts, logits, queries, voters, scores)


def _fit_heads(
    train: Points,
    targets: np.ndarray,
    checked: int,
    described: Codebook | None,
    statistics: Arrays,
    held_out: np.ndarray,
) -> tuple[Arrays, np.ndarray]:
    """They never give a class that has no example."""
    has_examples = targets.any(0)
    offsets = language_offsets(train.features, targets, checked)
    if described:
        joining = described.is_described & has_examples
        train = train.followed_by(described.points.rows(joining))
        targets = np.concatenate([targets, np.eye(len(joining), dtype=np.float32)[joining]])
    heads, scores = fit_heads(train, targets, balancing_shares(targets), statistics, held_out, RIDGES, offsets)
    heads["bias"][:, ~has_examples] = NEVER
    scores[:, ~has_examples] = NEVER
    return heads, scores


def _evidence(found: Points, scores: np.ndarray, voters: Neighbours, arrays: Arrays) -> np.ndarray:
    """[rows, classes, kinds]"""
    kinds = [scores, _vote(voters, arrays["labels"], scores.shape[1])]
    if "described" in arrays:
        kinds.append(codebook.described_scores(found.meaning, arrays))
    return np.stack(kinds, 2)


def _logits(found: Points, evidence: np.ndarray, voters: Neighbours, arrays: Arrays) -> np.ndarray:
    logits = evidence @ arrays["mix"]
    if "described" in arrays:
        return codebook.adjusted(logits, found.meaning, voters, arrays)
    return logits


def _vote(found: Neighbours, labels: np.ndarray, classes: int) -> np.ndarray:
    """Each class's share of the neighbours, weighted by similarity, and as if the classes were equally common."""
    voters = labels[found.rows]
    weights = np.exp(np.where(found.rows < 0, -np.inf, found.similarities) / VOTE_TEMPERATURE)
    votes = np.zeros((len(voters), classes))
    np.add.at(votes, (np.arange(len(voters))[:, None], voters), weights / np.bincount(labels)[voters])
    return votes / votes.sum(1, keepdims=True).clip(1e-300)


def _calibrate(evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def loss(mix: np.ndarray) -> float:
        likelihood = weights @ log_likelihoods(evidence, mix, labels)
        return float(USUAL_PULL @ np.log(mix / USUAL_MIX) ** 2 - likelihood) / max(1, len(labels))

    return best_mix(loss, USUAL_MIX, bounds=[(1, 200), (0.01, 50)])
