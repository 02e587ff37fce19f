"""Which rows would teach the classifier most, from their texts and confidences alone.

The least confident rows alone are too unlike the rest. So the choice is by kernel herding: each next row brings the
character n-grams of all checked rows nearest to those of the file, where a row counts for more the less sure the
classifier is of it.
"""

import numpy as np
import polars as pl

from parc.methods.adaptation.checked import NGRAMS
from parc.methods.adaptation.ngrams import Vocabulary
from parc.methods.adaptation.words import folded_text

CHARACTERS = 300  # that are read of a text
MOST_KNOWN = 1000
LEAST_DOUBT = 1e-6


def most_instructive(candidates: pl.DataFrame, known: pl.DataFrame, count: int) -> list[int]:
    """The positions of `count` candidates, the best first. The labels of the `known` rows are there, or will be."""
    if count == 0:
        return []
    rows = pl.concat([candidates, known[:MOST_KNOWN]])
    texts = [folded_text(text) for text in rows["text"].str.head(CHARACTERS)]
    vectors = Vocabulary.of(texts, NGRAMS).vectors(texts)  # [rows, n-grams]
    of_candidates = vectors[: len(candidates)].T.tocsr()  # [n-grams, candidates]

    doubts = (1 - rows["guess_confidence"].fill_null(0.5)).clip(LEAST_DOUBT)
    weights = (doubts * rows["copies"]).to_numpy()
    like_file = weights / weights.sum() @ vectors @ of_candidates  # mean similarities
    like_checked = vectors[len(candidates) :].sum(0) @ of_candidates  # summed similarities
    checked = len(rows) - len(candidates)

    chosen: list[int] = []
    for _ in range(count):
        worth = like_file - like_checked / (checked + len(chosen) + 1)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        like_checked += (vectors[chosen[-1:]] @ of_candidates).toarray()[0]
    return chosen
