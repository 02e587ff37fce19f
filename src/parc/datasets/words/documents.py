"""What is tagged as a whole and written back as a whole: a row of a table, or a sentence of a CoNLL file."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import polars as pl

from parc.datasets.words.entities import Entity, tags_for
from parc.datasets.words.segmentation import split_text
from parc.datasets.words.sentences import Sentence, Span, rows_from


@dataclass(frozen=True, slots=True)
class Document:
    name: str  # its id
    text: str
    sentences: Sequence[Sentence]
    entities: Sequence[Entity] | None = None  # the gold ones, if they were given by characters
    original: Any = None  # as its format read it

    @classmethod
    def of_text(cls, name: str, text: str, entities: Sequence[Entity] | None = None) -> Document:
        return cls(name, text, split_text(text), None if entities is None else _checked(entities, text))

    @classmethod
    def of_words(cls, name: str, words: Sequence[str], tags: Sequence[str] | None, text: str | None = None) -> Document:
        """Its text is the words with spaces between, unless they are all found in `text`."""
        offsets = _found_in(text, words) if text else None
        if text is None or offsets is None:
            text = " ".join(words)
            starts = accumulate((len(word) + 1 for word in words), initial=0)
            offsets = [(start, start + len(word)) for word, start in zip(words, starts, strict=False)]
        return cls(name, text, [Sentence(words, tags, offsets)] if words else [])

    def labelled_sentences(self) -> Sequence[Sentence]:
        """With gold entities as tags. Words are cut and sentences joined, so that an entity is whole words of one."""
        if self.entities is None:
            return self.sentences
        bounds = sorted({bound for entity in self.entities for bound in entity[:2]})
        groups: list[list[Span]] = []
        for sentence in self.sentences:
            spans = [part for span in sentence.offsets for part in _cut(span, bounds)]
            if groups and _overlapping(self.entities, groups[-1][-1][1], spans[0][0]):
                groups[-1] += spans
            else:
                groups.append(spans)
        return [_tagged(self.text, spans, self.entities) for spans in groups]


class Tagged(NamedTuple):
    """A sentence's predicted tags."""

    tags: Sequence[str]
    confidences: Sequence[float]


def rows_of_documents(documents: Iterable[Document]) -> pl.DataFrame:
    """A row for each sentence. Where a document has several, an id ends in the character at which each starts."""
    ids = []
    sentences = []
    for document in documents:
        its_sentences = document.labelled_sentences()
        for sentence in its_sentences:
            ids.append(document.name if len(its_sentences) == 1 else f"{document.name}@{sentence.offsets[0][0]}")
            sentences.append(replace(sentence, offsets=()))
    return rows_from(sentences, ids)


def _found_in(text: str, words: Sequence[str]) -> list[Span] | None:
    offsets = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        offsets.append((start, end))
    return offsets


def _checked(entities: Sequence[Entity], text: str) -> list[Entity]:
    """In order, and without the spaces that a selection with the mouse takes along."""
    trimmed = set()
    for start, end, label in entities:
        if not (0 <= start < end <= len(text) and text[start:end].strip()):
            raise ValueError(f"the entity from {start} to {end} covers no word of the text's {len(text):,} characters")
        name = text[start:end]
        trimmed.add(Entity(end - len(name.lstrip()), start + len(name.rstrip()), label))
    ordered = sorted(trimmed)
    for first, second in pairwise(ordered):
        if second.start < first.end:
            raise ValueError(f"the entities at {first.start} and {second.start} overlap. Keep one of them")
    return ordered


def _cut(span: Span, bounds: Sequence[int]) -> Iterable[Span]:
    start, end = span
    return pairwise([start, *bounds[bisect_right(bounds, start) : bisect_left(bounds, end)], end])


def _overlapping(entities: Sequence[Entity], start: int, end: int) -> Sequence[Entity]:
    first = bisect_right(entities, start, key=lambda entity: entity.end)
    return entities[first : bisect_left(entities, end, key=lambda entity: entity.start)]


def _tagged(text: str, spans: list[Span], entities: Sequence[Entity]) -> Sentence:
    starts = [start for start, _ in spans]
    here = _overlapping(entities, spans[0][0], spans[-1][1])
    in_words = [Entity(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in here]
    tags = tags_for([entity for entity in in_words if entity.start < entity.end], len(spans))
    return Sentence([text[start:end] for start, end in spans], tags, spans)
