"""A sentence is a row of the one schema: its `text` is its words, and its `label` their tags, with spaces between."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from parc.datasets.normalisation import in_plain_characters
from parc.datasets.rows import SCHEMA

ENTITIES = "entities"
POS = "pos"
PARSE = "parse"
WORD_KINDS = (ENTITIES, POS, PARSE)
UNKNOWN = "_"  # the tag of a word that nobody has labelled; it is neither learnt from nor scored
INNER_SPACE = "\u00a0"  # stands for a space within a word or a tag

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Sentence:
    words: Sequence[str]
    tags: Sequence[str] | None = None
    offsets: Sequence[Span] = ()  # of each word, in its document's text


def spaced(items: Iterable[str]) -> str:
    return " ".join([item.replace(" ", INNER_SPACE) for item in items])


def unspaced(cell: str) -> list[str]:
    items = cell.split(" ")
    return [item.replace(INNER_SPACE, " ") for item in items] if INNER_SPACE in cell else items


def without_spaces(text: str) -> str:
    return "".join(text.split())


def rows_from(sentences: Sequence[Sentence], ids: Iterable[str] | None = None) -> pl.DataFrame:
    """Ids default to the sentences' numbers, from 1."""
    typed = [spaced(sentence.words) or None for sentence in sentences]
    texts = [spaced(map(as_read, sentence.words)) or None for sentence in sentences]
    columns = dict.fromkeys(SCHEMA, [None] * len(sentences)) | {
        "id": list(ids or map(str, range(1, len(sentences) + 1))),
        "text": texts,
        "label": [spaced(sentence.tags) if is_labelled(sentence) and sentence.tags else None for sentence in sentences],
        "typed": [None if one == text else one for one, text in zip(typed, texts, strict=True)],
    }
    return pl.DataFrame(columns, SCHEMA)


def sentences_in(rows: pl.DataFrame) -> list[Sentence]:
    return [Sentence(unspaced(text), label and unspaced(label)) for text, label in rows.select("text", "label").rows()]


def is_labelled(sentence: Sentence) -> bool:
    return any(tag != UNKNOWN for tag in sentence.tags or ())


@lru_cache(maxsize=100_000)
def as_read(word: str) -> str:
    """Capitals stay, as they tell a name."""
    return in_plain_characters(word) or word
