"""Whether a bitext is fit to learn from."""

import logging

import numpy as np
import polars as pl

from parc.errors import ParcError
from parc.methods.data import TrainingData

FEWEST_PAIRS = 20  # with fewer, the centres would be those of a few topics and not of the languages
STRETCH = 100  # pairs that are judged together
SHORTEST_SENTENCE = 30  # characters; the lengths of single words say little
LEAST_LENGTH_SPREAD = 0.25  # of their logarithms
LEAST_LENGTH_CORRELATION = 0.35  # in Seed, a stretch has over 0.6, and under 0.4 once it is shifted by a row

log = logging.getLogger(__name__)


def check_bitext_size(pairs: int) -> None:
    if pairs < FEWEST_PAIRS:
        raise ParcError(
            f"A bitext needs at least {FEWEST_PAIRS} pairs of sentences, and best hundreds. This one has {pairs}."
        )


def sound_pairs(bitext: pl.DataFrame) -> pl.DataFrame:
    """Those that can show which words translate each other."""
    if 2 * (bitext["text"] == bitext["text_b"]).sum() > len(bitext):
        raise ParcError("Most rows of the bitext have the same text twice. Put its English translation in `text_b`.")
    return without_slipped_pairs(bitext)


def without_slipped_pairs(bitext: pl.DataFrame) -> pl.DataFrame:
    """A long sentence has a long translation, in any language. Where it has not, one side has slipped."""
    if len(bitext) < STRETCH:
        return bitext
    lengths = np.log(bitext.select(pl.col("text", "text_b").str.len_chars()).to_numpy())
    stretches = np.array_split(lengths, len(bitext) // STRETCH)
    has_slipped = np.concatenate([np.full(len(stretch), _is_unrelated(stretch)) for stretch in stretches])
    if not has_slipped.any():
        return bitext

    start = bitext["text_b"][int(has_slipped.argmax())][:40]
    found = (
        f"{has_slipped.sum():,} of the bitext's {len(bitext):,} pairs do not seem to translate each other, "
        f"as their lengths do not go together. Look near {start!r} for a row where one side has slipped."
    )
    if has_slipped.mean() > 0.5:
        raise ParcError(found)
    log.warning("%s They are left out.", found)
    return bitext.filter(~has_slipped)


def _is_unrelated(lengths: np.ndarray) -> bool:
    is_sentences = np.median(lengths[:, 1]) >= np.log(SHORTEST_SENTENCE)
    if not is_sentences or lengths.std(0).min() < LEAST_LENGTH_SPREAD:
        return False
    return np.corrcoef(lengths.T)[0, 1] < LEAST_LENGTH_CORRELATION


def only_bitext(method: str, data: TrainingData) -> pl.DataFrame:
    if data.bitext is None or data.dictionary or len(data.checked):
        raise ParcError(f"The method {method} learns from a bitext, and from nothing else. Use auto for more.")
    return data.bitext
