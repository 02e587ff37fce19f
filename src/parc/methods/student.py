"""A linear model on character n-grams that learns to answer as another classifier does, far more quickly."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from parc.methods.adaptation.ngrams import Vocabulary, ridge
from parc.methods.adaptation.spelling_model import MOST_COEFFICIENTS
from parc.methods.calibration import best_mix
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task

NGRAMS = (2, 4)  # more sizes are slower and no better; Chinese needs the short one
PENALTY = 1
FOLDS = 5
MOST_CHARACTERS = 2000  # that are read of a text
LEAST_SHARE = 1e-6  # of a class that the teacher never gives


@dataclass(frozen=True)
class Student:
    vocabulary: Vocabulary
    coefficients: np.ndarray  # [n-grams, classes]
    shares: np.ndarray  # the teacher's mean probability of each class
    mix: np.ndarray  # the weight of each kind of evidence in the logits

    @classmethod
    def fit(cls, task: Task, texts: pl.Series, probabilities: np.ndarray) -> tuple[Self, Scores]:
        """From the teacher's `probabilities`. With each text's scores from a student that has not learnt from it.

        It is calibrated so that those come nearest to the teacher's.
        """
        folds = np.arange(len(texts)) * FOLDS // len(texts)
        parts = []
        for fold in range(FOLDS):
            is_held_out = folds == fold
            student = cls._uncalibrated(texts.filter(~is_held_out), probabilities[~is_held_out])
            parts.append(student._evidence(texts.filter(is_held_out)))
        evidence = np.concatenate(parts)

        def loss(mix: np.ndarray) -> float:
            return float(((task.probabilities(evidence @ mix) - probabilities) ** 2).sum())

        student = cls._uncalibrated(texts, probabilities)
        mix = best_mix(loss, student.mix, bounds=[(0, 50), (-2, 2), (-25, 25)])
        return replace(student, mix=mix), Scores(task.probabilities(evidence @ mix))

    @classmethod
    def _uncalibrated(cls, texts: pl.Series, probabilities: np.ndarray) -> Self:
        plain = _plain(texts)
        vocabulary = Vocabulary.of(plain, NGRAMS, most=MOST_COEFFICIENTS // probabilities.shape[1])
        shares = probabilities.mean(0)
        coefficients = ridge(vocabulary.vectors(plain), probabilities - shares, np.ones(len(plain)), PENALTY)
        return cls(vocabulary, coefficients, shares, mix=np.array([5.0, 0, 0]))

    def scores(self, task: Task, texts: pl.Series) -> Scores:
        shortened = (texts.str.len_chars() > MOST_CHARACTERS).to_numpy()
        return Scores(task.probabilities(self._evidence(texts) @ self.mix), shortened=shortened)

    def arrays(self) -> Arrays:
        return vars(self.vocabulary) | {"coefficients": self.coefficients, "shares": self.shares, "mix": self.mix}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        vocabulary = Vocabulary(arrays["sizes"], arrays["ngrams"], arrays["idf"])
        return cls(vocabulary, arrays["coefficients"], arrays["shares"], arrays["mix"])

    def _evidence(self, texts: pl.Series) -> np.ndarray:
        """[texts, classes, 3]: the regression's estimate, the logarithm of the class's share, and a constant.

        The more of a text's n-grams are new, the nearer its estimate stays to the shares.
        """
        estimates = self.shares + self.vocabulary.vectors(_plain(texts), count_unknown=True) @ self.coefficients
        log_shares = np.log(self.shares.clip(LEAST_SHARE))
        return np.stack(np.broadcast_arrays(estimates, log_shares, 1.0), axis=2)


def _plain(texts: pl.Series) -> list[str]:
    return texts.str.head(MOST_CHARACTERS).str.to_lowercase().to_list()
