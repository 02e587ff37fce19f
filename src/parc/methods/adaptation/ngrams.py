"""Texts as TF-IDF vectors of their character n-grams, and ridge regression on those."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

HASH_BITS = 40
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, and with well mixed bits
BLOCK_TEXTS = 2048  # that are counted at a time
SOLVER_STEPS = 25


@dataclass(frozen=True)
class Counts:
    """An entry for each n-gram that a text has."""

    texts: np.ndarray  # positions
    ngrams: np.ndarray  # hashes
    counts: np.ndarray


@dataclass(frozen=True)
class Vocabulary:
    sizes: np.ndarray  # of the n-grams
    ngrams: np.ndarray  # their hashes, in order
    idf: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], sizes: Sequence[int], most: int | None = None) -> Self:
        """Of all their n-grams, or of the `most` that are in the most texts."""
        hashes = [_count(block, sizes).ngrams for block in _blocks(texts)]
        ngrams, frequencies = np.unique(np.concatenate(hashes), return_counts=True)
        kept = np.sort(np.argsort(-frequencies, kind="stable")[:most])
        idf = 1 + np.log((1 + len(texts)) / (1 + frequencies[kept]))
        return cls(np.array(sizes), ngrams[kept], idf.astype(np.float32))

    def vectors(self, texts: Sequence[str], count_unknown: bool = False) -> sparse.csr_array:
        """Of unit length. With `count_unknown`, a vector is the shorter the more of its n-grams are not known."""
        return sparse.vstack([self._vectors(block, count_unknown) for block in _blocks(texts)], format="csr")

    def _vectors(self, texts: Sequence[str], count_unknown: bool) -> sparse.csr_array:
        shape = len(texts), len(self.ngrams)
        if not len(self.ngrams):
            return sparse.csr_array(shape, dtype=np.float32)
        found = _count(texts, self.sizes.tolist())
        columns = np.searchsorted(self.ngrams, found.ngrams).clip(max=len(self.ngrams) - 1)
        is_known = self.ngrams[columns] == found.ngrams
        unknown_idf = self.idf.max() if count_unknown else 0
        weights = (1 + np.log(found.counts)) * np.where(is_known, self.idf[columns], unknown_idf)
        lengths = np.sqrt(np.bincount(found.texts, weights**2, len(texts)))
        rows = found.texts[is_known]
        values = (weights[is_known] / lengths[rows]).astype(np.float32)
        return sparse.csr_array((values, (rows.astype(np.int32), columns[is_known].astype(np.int32))), shape)


def ridge(features: sparse.csr_array, targets: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """The coefficients [features, outputs], with no intercept. Conjugate gradients keep the time linear in the rows."""
    diagonal = (penalty / weights[:, None]).astype(np.float32)
    dual = np.zeros(targets.shape, np.float32)
    residual = targets.astype(np.float32)
    direction = residual.copy()
    error = (residual**2).sum(0)
    for _ in range(SOLVER_STEPS):
        change = features @ (features.T @ direction) + diagonal * direction
        step = error / (direction * change).sum(0).clip(1e-20)
        dual += step * direction
        residual -= step * change
        earlier_error = error
        error = (residual**2).sum(0)
        direction = residual + error / earlier_error.clip(1e-20) * direction
    return features.T @ dual


def _blocks(texts: Sequence[str]) -> list[Sequence[str]]:
    """At least one, which may be empty."""
    return [texts[start : start + BLOCK_TEXTS] for start in range(0, max(1, len(texts)), BLOCK_TEXTS)]


def _count(texts: Sequence[str], sizes: Sequence[int]) -> Counts:
    """A space is put on both sides of a text, so that the ends of its first and last words count too."""
    padded = [f" {text} " for text in texts]
    characters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64), [len(text) for text in padded])
    hashes = np.zeros(len(characters), np.uint64)
    keys = []
    for size in range(1, max(sizes) + 1):
        starts = max(0, len(characters) - size + 1)
        hashes = (hashes[:starts] + characters[size - 1 :]) * MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
        if size in sizes:
            is_inside = owners[:starts] == owners[size - 1 :]
            both = (owners[:starts] << np.uint64(HASH_BITS)) | (hashes >> np.uint64(64 - HASH_BITS))
            keys.append(both[is_inside])
    distinct, counts = np.unique(np.concatenate(keys).astype(np.int64), return_counts=True)
    return Counts(distinct >> HASH_BITS, distinct & (2**HASH_BITS - 1), counts)
