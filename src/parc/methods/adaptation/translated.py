"""What a dictionary or a bitext teaches: how to gloss a language, and a spelling model of its words' classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from parc.datasets.rows import stable_hash
from parc.methods.adaptation.glossing import Glosser
from parc.methods.adaptation.lexicon import Lexicon, translate_words
from parc.methods.adaptation.spelling_model import Examples, SpellingModel
from parc.storage.arrays import Arrays, json_as_array, json_in

NGRAMS = (3, 4, 5)
PENALTY = 2
SMOOTHING = 5  # so that a class that a bitext hardly touches gets no great weight
MOST_POOL_ROWS = 4000  # that are translated word by word
MOST_POOL_CHARACTERS = 400  # of each
MOST_LABELLED_PAIRS = 20_000  # of a bitext, whose English side has to be encoded


@dataclass(frozen=True)
class Adapter:
    glosser: Glosser
    spelling: SpellingModel

    @classmethod
    def fit(cls, lexicon: Lexicon, english: Examples, bitext: Examples | None) -> Self:
        translations = [translate_words(text, lexicon) for text in english.texts]
        parts = [Examples(translations, english.targets, english.weights)]
        if bitext is not None:
            parts.append(bitext)
        return cls(Glosser(lexicon), SpellingModel.fit(parts, NGRAMS, PENALTY))

    def arrays(self) -> Arrays:
        lexicon = self.glosser.lexicon
        return self.spelling.arrays() | {"lexicon": json_as_array([lexicon.senses, lexicon.senses_as_typed])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(Glosser(Lexicon(*json_in(arrays["lexicon"]))), SpellingModel.from_arrays(arrays))


def english_examples(texts: Sequence[str], targets: np.ndarray) -> Examples:
    """Of a large pool, the same number of rows of each class, as far as it has them."""
    rows = pl.DataFrame({"draw": [stable_hash(text) for text in texts], "label": targets.argmax(1)}).with_row_index()
    turn = pl.col("draw").rank("ordinal").over("label")
    chosen = rows.sort(turn, "draw", "label")["index"].head(MOST_POOL_ROWS).to_numpy()
    return Examples.balanced([texts[at][:MOST_POOL_CHARACTERS] for at in chosen], targets[chosen], SMOOTHING)


def bitext_examples(bitext: pl.DataFrame, probabilities: Callable[[list[str]], np.ndarray]) -> Examples:
    """Each text, with the classes that its English side has."""
    pairs = sorted(bitext.select("text", "text_b").rows(), key=lambda row: stable_hash(*row))[:MOST_LABELLED_PAIRS]
    return Examples.balanced([text for text, _ in pairs], probabilities([english for _, english in pairs]), SMOOTHING)
