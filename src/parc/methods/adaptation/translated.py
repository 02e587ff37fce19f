"""What a dictionary or a bitext teaches: how to gloss a language, and spelling models of its classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from parc.datasets.rows import stable_hash
from parc.methods.adaptation.glossing import Glosser
from parc.methods.adaptation.lexicon import Lexicon, share_of_repeated_words, translate_words
from parc.methods.adaptation.spelling_model import Examples, SpellingModel
from parc.storage.arrays import Arrays, json_as_array, json_in, prefixed, with_prefix

POOL_NGRAMS = (3, 4, 5)
POOL_PENALTY = 2
POOL_WEIGHT = 6.5  # turns its scores into logits
BITEXT_NGRAMS = (2, 3, 4, 5)
BITEXT_PENALTY = 1
BITEXT_WEIGHT = 0.5
SMOOTHING = 5  # so that a class with hardly any rows gets no great weight
MOST_POOL_ROWS = 4000  # that are translated word by word
MOST_CHARACTERS = 400  # of each, and of a sentence in a bitext
MOST_LABELLED_PAIRS = 20_000  # of a bitext, whose English side has to be encoded
BLOCK_PAIRS = 4096  # that are encoded at a time
REPEATED_RAMP = (0.25, 0.6)
LEAST_RELIABILITY = 0.1


@dataclass(frozen=True)
class Adapter:
    glosser: Glosser
    from_pool: SpellingModel
    from_bitext: SpellingModel | None
    reliability: float  # of the lexicon, up to 1

    @classmethod
    def fit(cls, lexicon: Lexicon, english: Examples, from_bitext: SpellingModel | None, reliability: float) -> Self:
        translated = replace(english, texts=[translate_words(text, lexicon) for text in english.texts])
        from_pool = SpellingModel.fit(translated, POOL_NGRAMS, POOL_PENALTY)
        return cls(Glosser(lexicon), from_pool, from_bitext, reliability)

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """By the texts' spelling alone."""
        logits = POOL_WEIGHT * self.from_pool.scores(texts)
        if self.from_bitext:
            logits += BITEXT_WEIGHT * self.from_bitext.scores(texts)
        return logits

    def arrays(self) -> Arrays:
        lexicon = self.glosser.lexicon
        arrays = {
            "lexicon": json_as_array([lexicon.senses, lexicon.senses_as_typed]),
            "reliability": np.array(self.reliability),
        }
        arrays |= with_prefix(self.from_pool.arrays(), "pool/")
        if self.from_bitext:
            arrays |= with_prefix(self.from_bitext.arrays(), "bitext/")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        glosser = Glosser(Lexicon(*json_in(arrays["lexicon"])))
        from_pool = SpellingModel.from_arrays(prefixed(arrays, "pool/"))
        of_bitext = prefixed(arrays, "bitext/")
        from_bitext = SpellingModel.from_arrays(of_bitext) if of_bitext else None
        return cls(glosser, from_pool, from_bitext, float(arrays["reliability"]))


def reliability_of_bitext(bitext: pl.DataFrame) -> float:
    """A few pairs gloss most of a text, since its common words are among them, but gloss the rest wrongly."""
    return float(np.interp(share_of_repeated_words(bitext), REPEATED_RAMP, [LEAST_RELIABILITY, 1]))


def english_examples(texts: Sequence[str], targets: np.ndarray) -> Examples:
    """Of a large pool, the same number of rows of each class, as far as it has them."""
    rows = pl.DataFrame({"draw": [stable_hash(text) for text in texts], "label": targets.argmax(1)}).with_row_index()
    turn = pl.col("draw").rank("ordinal").over("label")
    chosen = rows.sort(turn, "draw", "label")["index"].head(MOST_POOL_ROWS).to_numpy()
    return Examples.balanced([texts[at][:MOST_CHARACTERS] for at in chosen], targets[chosen], SMOOTHING)


def spelling_from_bitext(bitext: pl.DataFrame, logits_of: Callable[[list[str]], np.ndarray]) -> SpellingModel:
    """It learns to give each text the logits of its English side, less what is usual in the bitext."""
    pairs = sorted(bitext.select("text", "text_b").rows(), key=lambda row: stable_hash(*row))[:MOST_LABELLED_PAIRS]
    blocks = (pairs[start : start + BLOCK_PAIRS] for start in range(0, len(pairs), BLOCK_PAIRS))
    logits = np.concatenate([logits_of([english for _, english in block]) for block in blocks])
    examples = Examples([text[:MOST_CHARACTERS] for text, _ in pairs], logits - logits.mean(0), np.ones(len(pairs)))
    return SpellingModel.fit(examples, BITEXT_NGRAMS, BITEXT_PENALTY)
