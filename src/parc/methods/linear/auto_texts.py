"""`auto` for single texts: the two heads, a vote of the nearest pool rows, and any descriptions of the labels.

The heads' penalty, the vote's weight and the confidence come from leave-one-out scores on the pool, so nothing depends
on the other rows of the input.
"""

from dataclasses import dataclass

import numpy as np

from parc.methods.base import HELD_OUT_ROWS
from parc.methods.calibration import best_mix, log_likelihoods
from parc.methods.data import TrainingData, evenly_spaced
from parc.methods.linear import codebook
from parc.methods.linear.codebook import Codebook
from parc.methods.linear.confidence import SAMPLED, margins, usual_in
from parc.methods.linear.descriptions import warn_of_unknown_classes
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
from parc.methods.linear.other import Bars, is_other_class
from parc.methods.linear.reading import Reading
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


@dataclass(frozen=True)
class Examples:
    """The pool's rows, and then the checked ones."""

    points: Points
    targets: np.ndarray
    in_pool: slice
    held_out_of_pool: np.ndarray  # positions of the rows that are each left out once
    held_out_of_checked: np.ndarray  # counted from the first checked row

    @property
    def held_out(self) -> np.ndarray:
        return np.concatenate([self.held_out_of_pool, self.in_pool.stop + self.held_out_of_checked])


def fit(task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Arrays:
    statistics = statistics_for(encoder)
    texts = data.all_rows["text"].to_list()
    train = points(engine, texts, encoder, statistics)
    targets = task.indicators(data.all_rows)
    in_pool = slice(len(data.pool))
    pool = train.rows(in_pool)
    described = Codebook.of(task, data, encoder, statistics, engine)
    if described:
        described = described.unless_refuted(pool.meaning, targets[in_pool])

    labels = task.targets(data.pool)
    rows = evenly_spaced(data.pool, HELD_OUT)
    if described is None:
        rows = rows[np.bincount(labels)[labels[rows]] > 1]  # a class's only row says nothing once it is left out
    examples = Examples(train, targets, in_pool, rows, evenly_spaced(data.checked, HELD_OUT_CHECKED))

    heads, scores = _fit_heads(examples, described, statistics)
    # Checked rows do not vote: in an unknown language they would be nearest to every query, whatever it says.
    arrays = statistics | heads | pool_vectors(pool) | {"labels": labels}
    arrays |= _of_each_class(task, data, examples, described)
    arrays |= _fit_mix(examples, scores, arrays)
    if data.other is not None:
        bars = Bars.from_descriptions(task, data, encoder, engine)
        arrays |= bars.with_examples(pool.meaning, targets[in_pool], rows, scores[: len(rows)]).arrays()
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


def _fit_heads(examples: Examples, described: Codebook | None, statistics: Arrays) -> tuple[Arrays, np.ndarray]:
    """With the held-out rows' scores. They never give a class that has no example."""
    train = examples.points
    targets = examples.targets
    has_examples = targets.sum(0) > 0
    offsets = language_offsets(train.features, targets, len(targets) - examples.in_pool.stop)
    if described:
        joining = described.is_described & has_examples
        train = train.followed_by(described.points.rows(joining))
        targets = np.concatenate([targets, np.eye(len(joining), dtype=np.float32)[joining]])
    shares = balancing_shares(targets)
    heads, scores = fit_heads(train, targets, shares, statistics, examples.held_out, RIDGES, offsets)
    heads["bias"][:, ~has_examples] = NEVER
    scores[:, ~has_examples] = NEVER
    return heads, scores


def _of_each_class(task: Task, data: TrainingData, examples: Examples, described: Codebook | None) -> Arrays:
    """What it is known by: examples, a description, or fitting no other."""
    counts = examples.targets.sum(0)
    is_other = is_other_class(task, data)
    is_known = is_other | (counts > 0)
    arrays = {"has examples": counts > 0, "judged by lead": is_other}
    if described:
        reliance = codebook.reliance_on_examples(counts, described.is_described)
        arrays |= described.arrays(examples.points.meaning[examples.in_pool], examples.targets[examples.in_pool])
        arrays |= {"reliance on examples": reliance, "judged by lead": is_other | (reliance < 0.5)}
        is_known |= described.is_described
    warn_of_unknown_classes(task, ~is_known)
    return arrays


def _fit_mix(examples: Examples, scores: np.ndarray, arrays: Arrays) -> Arrays:
    """The weights of the kinds of evidence, from the held-out pool rows; and the held-out checked rows' logits."""
    held_out = examples.points.rows(examples.held_out)
    found = nearest(held_out, arrays, VOTERS + 1)
    voters = Neighbours(np.where(found.rows == examples.held_out[:, None], -1, found.rows), found.similarities)
    evidence = _evidence(held_out, scores, voters, arrays)

    labels = arrays["labels"][examples.held_out_of_pool]
    counts = np.bincount(arrays["labels"])
    weights = 1 / counts[labels]
    weights *= len(labels) / max(weights.sum(), 1e-12)
    if "described" in arrays:
        mix = codebook.calibrate(evidence[: len(labels)], labels, weights, counts[counts > 0].mean())
    else:
        mix = _calibrate(evidence[: len(labels)], labels, weights)

    fitted = {"mix": mix}
    if len(examples.held_out_of_checked):
        checked = slice(len(labels), None)
        fitted[HELD_OUT_ROWS] = examples.held_out_of_checked
        fitted["held-out logits"] = _logits(held_out, evidence, voters, arrays | fitted)[checked]
        fitted["held-out scores"] = scores[checked]
    return fitted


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
