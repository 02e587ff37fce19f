"""Which words of a sentence and its translation belong together, from an encoder's states in a middle layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import polars as pl

from parc.datasets.words.segmentation import split_words
from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.hub import resolve
from parc.models.hub.families import trainable_family
from parc.models.word_states import subword_states
from parc.models.words import subwords_of
from parc.tasks.classification import softmax
from parc.training.encoders.linked_pairs import LinkedPair

BLOCK_PAIRS = 512  # whose states are in memory at a time
MAX_ALIGNED_WORDS = 2000  # in a sentence

Words = Sequence[str]
Links = dict[tuple[int, int], float]  # from a source word's and a target word's place, to how sure the link is


@dataclass(frozen=True)
class Aligner:
    model: str
    layer: int
    threshold: float

    @classmethod
    def of(cls, engine: Engine, model: str, layer: int | None = None, threshold: float | None = None) -> Aligner:
        """The defaults are those published for LaBSE, and for any other model those for mBERT."""
        weights = engine.model(model)
        blocks = weights.settings()[trainable_family(weights).layers_key]
        if layer is not None and layer > blocks:
            raise ParcError(f"{model} has {blocks} layers, so there is no layer {layer}.")
        if weights.location == resolve("labse").location:
            usual_layer = 6
            usual_threshold = 0.1
        else:
            usual_layer = max(1, round(2 * blocks / 3))
            usual_threshold = 0.001
        return cls(model, layer or usual_layer, usual_threshold if threshold is None else threshold)

    def links(self, engine: Engine, pairs: Sequence[tuple[Words, Words]]) -> Iterator[Links]:
        """Two words are linked if any two of their subwords choose each other, by a softmax each way."""
        for block in batched(pairs, BLOCK_PAIRS, strict=False):
            sentences = [words for pair in block if all(pair) for words in pair]
            if (longest := max(map(len, sentences), default=0)) > MAX_ALIGNED_WORDS:
                raise ParcError(
                    f"A text has {longest:,} words, and up to {MAX_ALIGNED_WORDS:,} are aligned. Cut it up."
                )
            subwords = subwords_of(sentences, engine.tokenizer(self.model))
            encoded = zip(subword_states(engine, self.model, self.layer, subwords), subwords, strict=True)
            for pair in block:
                if not all(pair):
                    yield {}
                    continue
                source_states, source = next(encoded)
                target_states, target = next(encoded)
                yield self._linked(source_states @ target_states.T, source.sizes, target.sizes)

    def _linked(self, similarities: np.ndarray, source_sizes: np.ndarray, target_sizes: np.ndarray) -> Links:
        mutual = np.minimum(softmax(similarities, 0), softmax(similarities, 1))
        by_source_word = np.maximum.reduceat(mutual, source_sizes.cumsum() - source_sizes, axis=0)
        by_words = np.maximum.reduceat(by_source_word, target_sizes.cumsum() - target_sizes, axis=1)
        return {
            (source, target): by_words[source, target]
            for source, target in np.argwhere(by_words > self.threshold).tolist()
        }


def linked_pairs(bitext: pl.DataFrame, aligner: Aligner, engine: Engine) -> list[LinkedPair]:
    sentences = [(split_words(source), split_words(target)) for source, target in bitext["text_b", "text"].rows()]
    all_links = aligner.links(engine, sentences)
    return [LinkedPair(*pair, sorted(links)) for pair, links in zip(sentences, all_links, strict=True)]
