"""A linear classifier on character n-grams. It needs no encoder, so it can learn any language from a few rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from parc.methods.adaptation.ngrams import Vocabulary, ridge
from parc.methods.adaptation.words import folded_text
from parc.methods.row_weights import balancing_shares
from parc.storage.arrays import Arrays

MOST_COEFFICIENTS = 2**25  # with many classes, only the commonest n-grams are kept


@dataclass(frozen=True)
class Examples:
    texts: Sequence[str]
    targets: np.ndarray  # [texts, classes]
    weights: np.ndarray

    @classmethod
    def balanced(cls, texts: Sequence[str], targets: np.ndarray, smoothing: float) -> Self:
        """Every class weighs the same, and the targets are centred, so that nothing is learnt of the classes' shares.

        `targets` are 0 and 1, or probabilities. `smoothing` is added to each class's count.
        """
        weights = balancing_shares(targets, smoothing)
        weights /= weights.mean()
        return cls(texts, targets - np.average(targets, 0, weights), weights)


@dataclass(frozen=True)
class SpellingModel:
    vocabulary: Vocabulary
    coefficients: np.ndarray  # [n-grams, classes]

    @classmethod
    def fit(cls, examples: Examples, sizes: Sequence[int], penalty: float) -> Self:
        texts = [folded_text(text) for text in examples.texts]
        vocabulary = Vocabulary.of(texts, sizes, most=MOST_COEFFICIENTS // examples.targets.shape[1])
        return cls(vocabulary, ridge(vocabulary.vectors(texts), examples.targets, examples.weights, penalty))

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        return self.vocabulary.vectors([folded_text(text) for text in texts]) @ self.coefficients

    def arrays(self) -> Arrays:
        return vars(self.vocabulary) | {"coefficients": self.coefficients}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(Vocabulary(arrays["sizes"], arrays["ngrams"], arrays["idf"]), arrays["coefficients"])
