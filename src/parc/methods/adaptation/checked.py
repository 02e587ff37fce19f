"""What checked rows teach beside the heads: a spelling model, and how far to believe it and the encoders.

The two weights are those under which the checked rows are most likely, each row being left out in turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from parc.methods.adaptation.spelling_model import Examples, SpellingModel
from parc.methods.adaptation.words import folded_text
from parc.methods.calibration import best_mix, log_likelihoods
from parc.storage.arrays import Arrays

NGRAMS = (2, 3, 4, 5)
PENALTY = 0.3
SMOOTHING = 1
# The weights where rows are too few to tell. More classes take more evidence, so the second is times their logarithm.
USUAL_LOGIT_WEIGHT = 0.95
USUAL_SPELLING_WEIGHT = 2.0
PULL = 10  # how firmly the weights are held near those
HALFWAY = 5  # rows a class at which half of the logits' offsets is believed


@dataclass(frozen=True)
class Correction:
    spelling: SpellingModel
    mix: np.ndarray
    bias: np.ndarray  # [classes]

    @classmethod
    def fit(cls, texts: Sequence[str], targets: np.ndarray, rows: np.ndarray, logits: np.ndarray) -> Self:
        """`logits` are those of some of the texts, `rows`, each from a fit that did not see it."""
        examples = Examples.balanced(texts, targets, SMOOTHING)
        spelling = SpellingModel.fit(examples, NGRAMS, PENALTY)
        evidence = np.stack([logits, _held_out_scores(spelling, examples, rows)], 2)
        weights = examples.weights[rows]
        offsets = _offsets(evidence, targets[rows], weights)
        labels = targets[rows].argmax(1)
        usual = np.array([USUAL_LOGIT_WEIGHT, USUAL_SPELLING_WEIGHT * np.log(targets.shape[1])])

        def loss(mix: np.ndarray) -> float:
            likelihood = weights @ log_likelihoods(evidence - offsets, mix, labels)
            return float(PULL * (np.log(mix / usual) ** 2).sum() - likelihood) / len(rows)

        mix = best_mix(loss, usual, bounds=[(0.01, 10), (0.01, 50)])
        return cls(spelling, mix, -offsets @ mix)

    def __call__(self, texts: Sequence[str], logits: np.ndarray) -> np.ndarray:
        return np.stack([logits, self.spelling.scores(texts)], 2) @ self.mix + self.bias

    def arrays(self) -> Arrays:
        return self.spelling.arrays() | {"mix": self.mix, "bias": self.bias}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(SpellingModel.from_arrays(arrays), arrays["mix"], arrays["bias"])


def _held_out_scores(spelling: SpellingModel, examples: Examples, rows: np.ndarray) -> np.ndarray:
    """Each row's scores from a ridge regression on the others of `rows`, in closed form."""
    vectors = spelling.vocabulary.vectors([folded_text(examples.texts[row]) for row in rows])
    inverse = np.linalg.inv((vectors @ vectors.T).toarray() + np.diag(PENALTY / examples.weights[rows]))
    targets = examples.targets[rows]
    return targets - inverse @ targets / np.diag(inverse)[:, None]


def _offsets(evidence: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How much each class scores on the rows of other classes, [classes, kinds]. A common class would win by that."""
    others = weights[:, None] * (1 - targets)
    offsets = np.einsum("rc,rck->ck", others, evidence) / others.sum(0).clip(1e-9)[:, None]
    is_known = others.any(0)  # not for a class that all the rows have
    offsets -= offsets[is_known].mean(0)
    offsets[~is_known] = 0
    offsets[~targets.any(0), 1] = 0  # the spelling model says nothing of a class that it has not seen
    rows, classes = targets.shape
    offsets[:, 0] *= rows / (rows + HALFWAY * classes)
    return offsets
