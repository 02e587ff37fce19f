"""How far the pool and the descriptions bear on a row, which limits its confidence."""

from dataclasses import dataclass

import numpy as np

from parc.methods.linear import confidence
from parc.methods.linear.other import OTHER_CLASS
from parc.methods.linear.reading import Reading
from parc.storage.arrays import Arrays


@dataclass(frozen=True)
class Support:
    familiarity: np.ndarray
    ceiling: np.ndarray  # of the confidence

    @classmethod
    def of(cls, reading: Reading, arrays: Arrays) -> Support:
        familiarity = _familiarity(reading, arrays)
        ceiling = _ceiling(reading, arrays)
        has_codebook = "usual cosines" in arrays
        has_default_encoders = "readability" in arrays
        if has_codebook and has_default_encoders:  # a description vouches for a row as an example does
            cosines = reading.points.meaning @ arrays["described"][arrays["is described"]].T
            by_codebook = confidence.familiarity_by_descriptions(reading.texts, cosines)
            familiarity = np.maximum(familiarity, by_codebook)
            ceiling += (1 - ceiling) * by_codebook * np.interp(cosines.max(1), confidence.DESCRIBED_RAMP, [0, 1])
        if OTHER_CLASS in arrays:  # such a row is expected to be like nothing in the pool
            is_other = reading.logits.argmax(1) == arrays[OTHER_CLASS]
            familiarity[is_other] = 1
            ceiling[is_other] = 1
        return cls(familiarity, ceiling)

    def raise_to(self, other: Support, rows: np.ndarray) -> None:
        self.familiarity[rows] = np.maximum(self.familiarity[rows], other.familiarity)
        self.ceiling[rows] = np.maximum(self.ceiling[rows], other.ceiling)


def _familiarity(reading: Reading, arrays: Arrays) -> np.ndarray:
    """By the pool if it is large enough to say what is usual, and by the descriptions if the labels come from them."""
    by_descriptions = np.ones(len(reading.texts))
    if "judged by descriptions" in arrays:
        cosines = reading.points.meaning @ arrays["described"].T
        by_descriptions = confidence.familiarity_by_descriptions(reading.texts, cosines)
    if not (reading.neighbours and "usual similarity" in arrays):
        return by_descriptions
    by_pool = confidence.familiarity(reading.texts, reading.neighbours, arrays)
    return by_pool * np.maximum(by_descriptions, confidence.closeness(reading.neighbours))


def _ceiling(reading: Reading, arrays: Arrays) -> np.ndarray:
    """Only a labelled pool sets one."""
    rows, classes = reading.logits.shape
    if reading.neighbours and reading.head_scores is not None and "held-out margins" in arrays:
        return confidence.ceiling(reading.neighbours, confidence.margins(reading.head_scores), arrays, classes)
    return np.ones(rows)
