"""What checked rows teach beside the heads: a spelling model, and how far to believe it and the encoders.

The two weights are those under which the checked rows are most likely, each row being left out in turn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from parc.datasets.rows import joined
from parc.methods.adaptation.spelling_model import Examples, SpellingModel
from parc.methods.adaptation.words import folded_text
from parc.methods.calibration import best_mix, log_likelihoods
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

NGRAMS = (2, 3, 4, 5)
PENALTY = 0.3
SMOOTHING = 1
# The weights where rows are too few to tell. More classes take more evidence, so the second is times their logarithm.
USUAL_LOGIT_WEIGHT = 0.95
USUAL_SPELLING_WEIGHT = 2.0
PULL = 10  # how firmly the weights are held near those
HALFWAY = 5  # rows a class at which half of the logits' offsets is believed
MOST_WRONGLY_TAKEN = 0.1
LEAST_LOGIT = -30  # a class that is never predicted has a far lower one, which is no offset
THRESHOLD_PLACE = 0.6  # from the rows that lack a label to those that have it; past the middle, as most lack it


@dataclass(frozen=True)
class Correction:
    spelling: SpellingModel
    mix: np.ndarray
    bias: np.ndarray  # [classes]
    # A class whose logit is a lead over the best other's keeps that lead, less this. Infinite for all other classes.
    handicaps: np.ndarray

    @classmethod
    def fit(
        cls, task: Task, checked: pl.DataFrame, rows: np.ndarray, logits: np.ndarray, by_lead: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """`logits` are those of some of the checked `rows`, each from a fit that did not see it.

        Also returns them as corrected, again by a spelling model that did not see the row.
        """
        targets = task.indicators(checked)
        examples = Examples.balanced(joined(checked).to_list(), targets, SMOOTHING)
        spelling = SpellingModel.fit(examples, NGRAMS, PENALTY)
        scores, as_if_new = _held_out_scores(spelling, examples, rows)
        evidence = np.stack([logits, scores], 2)
        if task.kind == "multi-label":
            mix, bias = _weigh_for_label_sets(evidence, targets[rows])
        else:
            mix, bias = _weigh_for_classes(evidence, targets[rows], examples.weights[rows])
        correction = cls(spelling, mix, bias, _handicaps(logits, targets[rows], by_lead))
        return correction, correction._corrected(logits, as_if_new)

    def __call__(self, texts: Sequence[str], logits: np.ndarray) -> np.ndarray:
        return self._corrected(logits, self.spelling.scores(texts))

    def _corrected(self, logits: np.ndarray, scores: np.ndarray) -> np.ndarray:
        corrected = np.stack([logits, scores], 2) @ self.mix + self.bias
        others = np.isinf(self.handicaps)
        leads = self.mix[0] * (_leads(logits, others) - self.handicaps)
        return np.maximum(corrected, corrected[:, others].max(1, keepdims=True) + leads)

    def arrays(self) -> Arrays:
        return self.spelling.arrays() | {"mix": self.mix, "bias": self.bias, "handicaps": self.handicaps}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(SpellingModel.from_arrays(arrays), arrays["mix"], arrays["bias"], arrays["handicaps"])


def _leads(logits: np.ndarray, others: np.ndarray) -> np.ndarray:
    return logits - logits[:, others].max(1, keepdims=True)


def _handicaps(logits: np.ndarray, targets: np.ndarray, by_lead: np.ndarray) -> np.ndarray:
    """Enough that such a class takes few of the checked rows that are not its own."""
    handicaps = np.full(len(by_lead), np.inf)
    leads = _leads(logits, ~by_lead)
    for label in np.flatnonzero(by_lead):
        wrongly = np.where(targets[:, label], 0, leads[:, label])
        handicaps[label] = max(0, np.quantile(wrongly, 1 - MOST_WRONGLY_TAKEN))
    return handicaps


def _held_out_scores(spelling: SpellingModel, examples: Examples, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's scores from a ridge regression on the others of `rows`, and as a new row would get them.

    A new row's label is not in the mean that the targets were centred on, which would count against it. And the n-grams
    that it alone has do not add to its length.
    """
    all_vectors = spelling.vocabulary.vectors([folded_text(text) for text in examples.texts])
    vectors = all_vectors[rows]
    weights = examples.weights[rows]
    targets = examples.targets[rows]
    inverse = np.linalg.inv((vectors @ vectors.T).toarray() + np.diag(PENALTY / weights))
    scores = targets - inverse @ targets / np.diag(inverse)[:, None]

    of_a_constant = 1 - inverse.sum(1) / np.diag(inverse)
    share_of_mean = weights / (examples.weights.sum() - weights).clip(1e-9)
    is_shared = np.bincount(all_vectors.indices, minlength=all_vectors.shape[1]) > 1
    lengths = np.sqrt(vectors.power(2) @ is_shared).clip(1e-6)
    return scores, (scores + (of_a_constant * share_of_mean)[:, None] * targets) / lengths[:, None]


def _weigh_for_classes(evidence: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mix, and each class's bias."""
    offsets = _offsets(evidence, targets, weights)
    labels = targets.argmax(1)
    usual = np.array([USUAL_LOGIT_WEIGHT, USUAL_SPELLING_WEIGHT * np.log(targets.shape[1])])
    mix = _likeliest_mix(lambda mix: weights @ log_likelihoods(evidence - offsets, mix, labels), usual, len(labels))
    return mix, -offsets @ mix


def _weigh_for_label_sets(evidence: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A label's threshold moves to between the rows that have it and those that lack it."""
    sides = np.stack([targets, 1 - targets])  # [2, rows, classes]
    counts = sides.sum(1)
    weights = sides / counts.clip(1)[:, None]
    fewer = counts.min(0)
    with_label, without = np.einsum("src,rck->sck", weights, evidence)
    offsets = (fewer / (fewer + HALFWAY))[:, None] * (without + THRESHOLD_PLACE * (with_label - without))
    signs = 2 * targets - 1

    def likelihood(mix: np.ndarray) -> float:
        return -(fewer * weights.sum(0) * np.logaddexp(0, -signs * ((evidence - offsets) @ mix))).sum()

    mix = _likeliest_mix(likelihood, np.array([USUAL_LOGIT_WEIGHT, USUAL_SPELLING_WEIGHT]), len(targets))
    return mix, -offsets @ mix


def _likeliest_mix(likelihood: Callable[[np.ndarray], float], usual: np.ndarray, rows: int) -> np.ndarray:
    def loss(mix: np.ndarray) -> float:
        return float(PULL * (np.log(mix / usual) ** 2).sum() - likelihood(mix)) / rows

    return best_mix(loss, usual, bounds=[(0.01, 10), (0.01, 50)])


def _offsets(evidence: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How much each class scores on the rows of other classes, [classes, kinds]. A common class would win by that."""
    others = weights[:, None] * (1 - targets)
    offsets = np.einsum("rc,rck->ck", others, evidence.clip(LEAST_LOGIT)) / others.sum(0).clip(1e-9)[:, None]
    is_known = others.any(0)  # not for a class that all the rows have
    offsets -= offsets[is_known].mean(0)
    offsets[~is_known] = 0
    offsets[~targets.any(0), 1] = 0  # the spelling model says nothing of a class that it has not seen
    rows, classes = targets.shape
    offsets[:, 0] *= rows / (rows + HALFWAY * classes)
    return offsets
