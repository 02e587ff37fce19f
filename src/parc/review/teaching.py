"""Which rows would teach the classifier most, from their texts, guesses and confidences alone.

Checked rows teach a regression on character n-grams. Each next row is the one that takes most off that regression's
variance on the other rows (Cohn's criterion), where a row counts for more the less sure the classifier is of it.
"""

import numpy as np
import polars as pl

from parc.methods.adaptation.checked import NGRAMS, PENALTY
from parc.methods.adaptation.ngrams import Vocabulary
from parc.methods.adaptation.words import folded_text

CHARACTERS = 300  # that are read of a text
MOST_COMPARED = 2000  # candidates, each with all the others
MOST_KNOWN = 500
MOST_PLANNED = 500  # rows; any further ones are the least confident
BALANCE = 0.5  # how much less a row is worth for each chosen one with its guess, as an exponent


def most_instructive(candidates: pl.DataFrame, known: pl.DataFrame, count: int) -> list[int]:
    """The positions of `count` candidates, the best first. The labels of the `known` rows are there, or will be."""
    if count == 0:
        return []
    doubts = 1 - candidates["guess_confidence"].fill_null(0.5).to_numpy()
    chosen = _planned(candidates[:MOST_COMPARED], known[:MOST_KNOWN], doubts[:MOST_COMPARED], min(count, MOST_PLANNED))
    others = np.argsort(-doubts, kind="stable")
    return [*chosen, *others[~np.isin(others, chosen)].tolist()][:count]


def _planned(candidates: pl.DataFrame, known: pl.DataFrame, doubts: np.ndarray, count: int) -> list[int]:
    covariance = _covariance(candidates["text"], known["text"])
    weights = (doubts * candidates["copies"].to_numpy()).astype(np.float32)
    guesses = candidates["guess"].fill_null("").rank("dense").to_numpy()
    taken = np.zeros(guesses.max() + 1)
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        variances = covariance.diagonal()
        gains = (covariance**2 @ weights - doubts * variances**2) / (variances + PENALTY)
        worth = gains * doubts**2 / (1 + taken[guesses]) ** BALANCE
        worth[chosen] = -np.inf
        best = int(worth.argmax())
        chosen.append(best)
        taken[guesses[best]] += 1
        covariance -= np.outer(covariance[best], covariance[best] / (variances[best] + PENALTY))
    return chosen


def _covariance(candidates: pl.Series, known: pl.Series) -> np.ndarray:
    """Of the regression's outputs for the candidates, once it has learnt from the known texts."""
    texts = [folded_text(text) for text in pl.concat([candidates, known]).str.head(CHARACTERS)]
    vectors = Vocabulary.of(texts, NGRAMS).vectors(texts)
    kernel = (vectors @ vectors.T).toarray()
    means = kernel.mean(0)
    kernel += means.mean() - means - means[:, None]  # what all texts share tells no labels apart
    size = len(candidates)
    across = kernel[size:, :size]
    among_known = kernel[size:, size:] + PENALTY * np.eye(len(known), dtype=np.float32)
    return kernel[:size, :size] - across.T @ np.linalg.solve(among_known, across)
