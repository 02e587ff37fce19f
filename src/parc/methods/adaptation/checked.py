"""What checked rows teach beyond joining the pool: a spelling model, and how far it and the encoders are to be believed.

Both weights are those under which the checked rows are most likely, each row being left out in turn.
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
USUAL_MIX = np.array([0.7, 3.5])  # the weights of the logits and of the spelling model, where rows are too few to tell
USUAL_PULL = np.array([10.0, 10.0])  # how firmly each is held near that


@dataclass(frozen=True)
class Correction:
    spelling: SpellingModel
    mix: np.ndarray
    bias: np.ndarray  # [classes]

    @classmethod
    def fit(cls, texts: Sequence[str], targets: np.ndarray, rows: np.ndarray, logits: np.ndarray) -> Self:
        """`logits` are those of some of the texts, `rows`, each from a fit that did not see it."""
        examples = Examples.balanced(texts, targets, SMOOTHING)
        spelling = SpellingModel.fit([examples], NGRAMS, PENALTY)
        evidence = np.stack([logits, _held_out_scores(spelling, examples, rows)], 2)
        weights = examples.weights[rows]
        offsets = _offsets(evidence, targets[rows], weights)
        labels = targets[rows].argmax(1)

        def loss(mix: np.ndarray) -> float:
            likelihood = weights @ log_likelihoods(evidence - offsets, mix, labels)
            return float(USUAL_PULL @ np.log(mix / USUAL_MIX) ** 2 - likelihood) / len(rows)

        mix = best_mix(loss, USUAL_MIX, bounds=[(0.01, 10), (0.01, 50)])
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
    offsets[:, 0] *= LOGIT_SHRINK(len(targets), targets.shape[1]) * targets.any(0)
    return offsets


def LOGIT_SHRINK(rows, classes):
    return rows / (rows + 5 * classes)
