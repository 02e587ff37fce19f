"""What is tagged as a whole and written back as a whole: a row of a table, or a sentence of a CoNLL file."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import polars as pl

from parc.datasets.words.entities import UNREACHABLE, Entity, tags_for
from parc.datasets.words.segmentation import split_text
from parc.datasets.words.sentences import Sentence, Span, rows_from, without_spaces

MOST_JOINED = 4  # of our sentences, that a checked one may span


@dataclass(frozen=True, slots=True)
class Document:
    name: str  # its id
    text: str
    sentences: Sequence[Sentence]
    entities: Sequence[Entity] | None = None  # the gold ones, if they were given by characters
    original: Any = None  # as its format read it
    is_raw: bool = False  # whether we cut it into sentences and words

    @classmethod
    def of_text(cls, name: str, text: str, entities: Sequence[Entity] | None = None) -> Document:
        return cls(name, text, split_text(text), None if entities is None else _checked(entities, text), is_raw=True)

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

    def sentences_to_test(self) -> Sequence[Sentence]:
        """With gold entities as tags, but cut as any text is: gold would tell a tagger where an entity ends."""
        if self.entities is None:
            return self.sentences
        return [_tagged(self.text, list(one.offsets), self.entities) for one in self.sentences]

    def cut_like(self, known: Mapping[str, Sequence[str]]) -> Document:
        """With the words of any known sentence that it holds. Those are found by their text without spaces."""
        sentences = []
        at = 0
        while at < len(self.sentences):
            sentence, count = self._known_sentence_at(at, known) or (self.sentences[at], 1)
            sentences.append(sentence)
            at += count
        return replace(self, sentences=sentences)

    def _known_sentence_at(self, at: int, known: Mapping[str, Sequence[str]]) -> tuple[Sentence, int] | None:
        """With how many of ours it stands for."""
        start = self.sentences[at].offsets[0][0]
        for count, last in enumerate(self.sentences[at : at + MOST_JOINED], 1):
            text = self.text[start : last.offsets[-1][1]]
            words = known.get(without_spaces(text))
            if words and (offsets := _found_in(text, words)):
                return Sentence(words, None, [(start + first, start + end) for first, end in offsets]), count
        return None


class Tagged(NamedTuple):
    """A sentence's predicted tags."""

    tags: Sequence[str]
    confidences: Sequence[float]


def rows_of_documents(documents: Iterable[Document], to_test: bool = False) -> pl.DataFrame:
    """A row for each sentence. Where a document has several, an id ends in the character at which each starts.

    In a test set, an empty text keeps a row too.
    """
    ids = []
    sentences = []
    for document in documents:
        its_sentences = document.sentences_to_test() if to_test else document.labelled_sentences()
        if to_test and document.is_raw and not its_sentences:
            its_sentences = [Sentence([])]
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
    """An entity belongs to the sentence in which it starts."""
    starts, ends = zip(*spans, strict=True)
    in_words = []
    for start, end, label in _overlapping(entities, starts[0], ends[-1]):
        first = bisect_right(ends, start)
        stop = bisect_left(starts, end)
        if start >= starts[0] and first < stop:
            is_whole = (starts[first], ends[stop - 1]) == (start, end)
            in_words.append(Entity(first, stop, label if is_whole else label + UNREACHABLE))
    return Sentence([text[start:end] for start, end in spans], tags_for(in_words, len(spans)), spans)
