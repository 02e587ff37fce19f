"""Tagged sentences in the target language, made from a bitext."""

from collections.abc import Callable, Sequence

import polars as pl

from parc.alignment.projection import project
from parc.alignment.word_links import Aligner
from parc.datasets.rows import as_typed, stable_hash
from parc.datasets.words.segmentation import split_words
from parc.datasets.words.sentences import Sentence, is_labelled, rows_from, sentences_in, unspaced, without_spaces
from parc.errors import ParcError
from parc.methods.bitext import without_slipped_pairs
from parc.models.engine import Engine

MOST_PAIRS = 10_000  # that are learnt from
LONGEST_PAIR = 150  # on either side; a longer pair is a paragraph, and aligns badly

Predict = Callable[[pl.DataFrame], pl.Series]  # from rows to their predictions


def projected(
    kind: str, bitext: pl.DataFrame, pool: pl.DataFrame, tagger: Predict, aligner: Aligner, engine: Engine
) -> list[Sentence]:
    """A source sentence that is in the pool has its own tags. The others get the tagger's."""
    targets, texts = _pairs(bitext)
    gold = dict(zip(map(without_spaces, as_typed(pool)["text"]), sentences_in(pool), strict=True))
    new = [text for text in dict.fromkeys(texts) if without_spaces(text) not in gold]
    tagged = self_tagged([split_words(text) for text in new], tagger)
    known = dict(zip(map(without_spaces, new), tagged, strict=True)) | gold
    sources = [known[without_spaces(text)] for text in texts]

    all_links = aligner.links(engine, [(source.words, words) for source, words in zip(sources, targets, strict=True)])
    sentences = [
        Sentence(words, project(kind, source.tags or [], links, len(words)))
        for source, words, links in zip(sources, targets, all_links, strict=True)
    ]
    return list(filter(is_labelled, sentences))


def self_tagged(sentences: Sequence[Sequence[str]], tagger: Predict) -> list[Sentence]:
    if not sentences:
        return []
    rows = rows_from(list(map(Sentence, sentences)))
    return [Sentence(unspaced(text), unspaced(tags)) for text, tags in zip(rows["text"], tagger(rows), strict=True)]


def target_side(bitext: pl.DataFrame) -> list[list[str]]:
    return _pairs(bitext)[0]


def _pairs(bitext: pl.DataFrame) -> tuple[list[list[str]], list[str]]:
    """The target sides as words, and the source sides as they were typed. The file's order does not count."""
    rows = without_slipped_pairs(as_typed(bitext))
    drawn = sorted(set(rows.select("text", "text_b").rows()), key=stable_hash)[:MOST_PAIRS]
    split = [(split_words(target), source) for target, source in drawn]
    pairs = [(words, source) for words, source in split if _is_short(words) and _is_short(split_words(source))]
    if not pairs:
        raise ParcError(f"The bitext has no pair of up to {LONGEST_PAIR} words a side. Give it a sentence in each row.")
    return [words for words, _ in pairs], [source for _, source in pairs]


def _is_short(words: Sequence[str]) -> bool:
    return 0 < len(words) <= LONGEST_PAIR
