"""`auto` and `auto-unlabeled` for any number of labels a row.

Each label has a logit from the heads and one from its description, mixed by how many examples it has. Like `auto`'s
others, these take no account of how common a label is in the pool, which says little of another language's rows.
"""

import numpy as np

from parc.datasets.rows import joined
from parc.methods.base import HELD_OUT_ROWS
from parc.methods.data import TrainingData, evenly_spaced
from parc.methods.linear.confidence import NEAREST, SAMPLED, usual_in
from parc.methods.linear.descriptions import (
    description_texts,
    embed_descriptions,
    embed_subjects,
    says_something,
    standing,
    warn_of_unknown_classes,
)
from parc.methods.linear.heads import (
    HELD_OUT,
    HELD_OUT_CHECKED,
    fit_heads,
    head_scores,
    language_offsets,
    nearest,
    pool_vectors,
)
from parc.methods.linear.reading import Reading
from parc.methods.linear.space import Points, points, statistics_for
from parc.methods.row_weights import balancing_shares, with_no_label
from parc.models.engine import Engine
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

RIDGE = 3e-3
NO_LABEL_WEIGHT = 3  # of the rows with no label, against those of one label, in placing the thresholds
# What is taken for the heads' scores, as if from so many more rows.
PRIOR_ROWS = 3
USUAL_GAP = 0.25  # between the means of the rows that have a label and of those that lack it
USUAL_VARIANCE = 0.03
LEAST_GAP = 0.02
DESCRIPTION_BAR = 1  # the standing among the subjects from which a description applies
DESCRIPTION_SCALE = 2.5
HALFWAY = 25  # examples of a label at which they count as much as its description
MOST_SHARE = 0.85  # of the examples, beside a description
CERTAIN = 20  # the logit of a label with no description that all rows have
# Labels compete: a doubtful one has to come near the row's best. That cancels what a language adds to all of them.
NEAR = 1.5
BEYOND_DOUBT = 2.5


def fit(task: Task, data: TrainingData, encoder: str | None, engine: Engine, labelled_pool: bool) -> Arrays:
    arrays = statistics_for(encoder)
    texts = joined(data.all_rows).to_list()
    labelled = data.all_rows if labelled_pool else data.checked
    targets = task.indicators(labelled)
    examples = np.minimum(targets.sum(0), (1 - targets).sum(0))  # a label that all rows have teaches nothing either

    descriptions = description_texts(task, data)
    is_described = np.ones(len(descriptions), bool)
    if labelled_pool:
        is_described = says_something(descriptions) & bool(data.descriptions)
    arrays["share"] = np.where(is_described, MOST_SHARE * examples / (examples + HALFWAY), 1)
    arrays["is known"] = is_described | (examples > 0)
    arrays["in all rows"] = targets.sum(0) == len(targets)
    warn_of_unknown_classes(task, ~is_described & ~targets.any(0))
    if is_described.any():
        arrays["described"] = embed_descriptions(engine, encoder, descriptions)
        arrays["subjects"] = embed_subjects(engine, encoder)

    found = points(engine, texts, encoder, arrays) if texts else None
    if found is not None and len(data.pool):
        arrays |= pool_vectors(found.rows(slice(len(data.pool))))
    if found is not None and len(labelled):
        first_labelled = 0 if labelled_pool else len(data.pool)
        arrays |= _learn_from(data, found.rows(slice(first_labelled, None)), targets, arrays, encoder)
    if encoder is None:
        arrays |= usual_in(found, texts, evenly_spaced(data.pool, SAMPLED), arrays)
        if is_described.any():
            arrays["judged by descriptions"] = np.array(True)  # unless the pool can judge
    return arrays


def read(arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
    found = points(engine, texts, encoder, arrays)
    scores = head_scores(found, arrays) if "weights" in arrays else None
    neighbours = nearest(found, arrays, NEAREST) if "pool" in arrays else None
    return Reading(texts, _logits(found, scores, arrays), found, neighbours)


def _learn_from(data: TrainingData, train: Points, targets: np.ndarray, arrays: Arrays, encoder: str | None) -> Arrays:
    """`train` ends in the checked rows, and starts with the pool if that is labelled."""
    pool_rows = len(targets) - len(data.checked)
    rows = evenly_spaced(data.pool.head(pool_rows), HELD_OUT)
    checked = evenly_spaced(data.checked, HELD_OUT_CHECKED)
    held_out = np.concatenate([rows, pool_rows + checked])

    statistics = {} if encoder else arrays
    offsets = language_offsets(train.features, with_no_label(targets), len(data.checked))
    shares = np.ones(len(targets), np.float32)
    learnt, scores = fit_heads(train, targets, shares, statistics, held_out, [RIDGE], offsets)
    learnt |= _discriminants(scores, targets[held_out])
    if len(checked):
        logits = _logits(train.rows(pool_rows + checked), scores[len(rows) :], arrays | learnt)
        learnt |= {HELD_OUT_ROWS: checked, "held-out logits": logits}
    return learnt


def _discriminants(scores: np.ndarray, targets: np.ndarray) -> Arrays:
    """For each label, the line from a held-out score to a logit, by linear discriminant analysis."""
    weights = balancing_shares(targets)
    weights[~targets.any(1)] *= NO_LABEL_WEIGHT

    def mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        return weights @ (values * among) / (weights @ among).clip(1e-9)

    with_label = mean(scores, targets)
    without = mean(scores, 1 - targets)
    variance = (mean((scores - with_label) ** 2, targets) + mean((scores - without) ** 2, 1 - targets)) / 2
    examples = np.minimum(targets.sum(0), (1 - targets).sum(0))
    believed = examples / (examples + PRIOR_ROWS)
    gap = (believed * (with_label - without) + (1 - believed) * USUAL_GAP).clip(LEAST_GAP)
    variance = believed * variance + (1 - believed) * USUAL_VARIANCE
    return {"thresholds": without + gap / 2, "slopes": gap / variance}


def _logits(found: Points, scores: np.ndarray | None, arrays: Arrays) -> np.ndarray:
    share = arrays["share"]
    logits = np.zeros((len(found.meaning), len(share)))
    if scores is not None:
        logits += share * arrays["slopes"] * (scores - arrays["thresholds"])
    if "described" in arrays:
        lead = standing(found.meaning, arrays["described"], arrays["subjects"]) - DESCRIPTION_BAR
        logits += (1 - share) * DESCRIPTION_SCALE * lead
    is_known = arrays["is known"]
    best = logits.max(1, keepdims=True, initial=0, where=is_known)
    raised_bar = (best - NEAR).clip(0, BEYOND_DOUBT)
    return np.where(is_known, logits - raised_bar, np.where(arrays["in all rows"], CERTAIN, -CERTAIN))
