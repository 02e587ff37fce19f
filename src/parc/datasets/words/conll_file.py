"""A CoNLL or IOB file as documents, and documents as such a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.entities import OUTSIDE, is_entity_tag
from parc.datasets.words.sentences import ENTITIES, POS, UNKNOWN
from parc.datasets.words.trees import UNIVERSAL_TAGS
from parc.formats.conll import MOST, SURVEYED_SENTENCES, ConllSentence, Layout, layout_of, read_conll
from parc.formats.file import TableFile
from parc.formats.line_blocks import malformed
from parc.text import name_key

CHUNK_TAG = "B-NP"  # CoNLL-2003 has a column of chunks before that of entities


@dataclass(frozen=True)
class ConllFile:
    file: TableFile
    kind: str | None  # of the gold tags to read, if any

    def documents(self) -> Iterator[Document]:
        column = self.tag_column(self.kind)
        for number, sentence in enumerate(read_conll(self.file, self.layout), 1):
            words = [row[self.layout.word] for row in sentence.rows]
            tags = None if column is None else self._tags(sentence, column)
            yield replace(Document.of_words(str(number), words, tags), original=sentence)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.file)

    def tag_column(self, kind: str | None) -> int | None:
        """Of several that could be it, the first: nested entities come after the outer ones."""
        prefixed = [at for at in self._columns if self._share(at, is_entity_tag) >= MOST and self._may_be_tags(at)]
        bare = [at for at in self._columns if self._share(at, OUTSIDE.__eq__) > 0.5]
        if kind == ENTITIES:
            return next((at for at in [*prefixed, *bare] if CHUNK_TAG not in self._columns[at]), None)
        if kind != POS:
            return None
        end = min((at for at in [*prefixed, *bare] if at > self.layout.word), default=self.layout.width)
        universal = [at for at in self._columns if self._share(at, UNIVERSAL_TAGS.__contains__) >= MOST]
        others = [at for at in self._columns if self.layout.word < at < end and self._may_be_tags(at)]
        return next(iter([*universal, *others]), None)

    def column_for(self, kind: str, classes: Sequence[str]) -> int:
        """Where the answers go: in place of gold ones, or else after all other columns."""
        column = self.tag_column(kind)
        if column is None:
            return self.layout.width
        known = set(map(name_key, classes))
        is_gold = kind == ENTITIES or self._share(column, lambda tag: name_key(tag) in known) > 0.5
        return column if is_gold or not self._columns[column] else self.layout.width

    def _may_be_tags(self, column: int) -> bool:
        """Lemmas are mostly their words, and neither a placeholder nor a number is a tag."""
        rows = [row for row in self._first_rows if len(row) > column]
        lemmas = sum(row[column].casefold() == row[self.layout.word].casefold() for row in rows)
        return lemmas <= len(rows) / 2 and self._share(column, lambda cell: cell == "-" or cell.isdecimal()) <= 0.5

    def _share(self, column: int, test: Callable[[str], bool]) -> float:
        cells = self._columns[column]
        return sum(map(test, cells)) / max(1, len(cells))

    @cached_property
    def _first_rows(self) -> list[list[str]]:
        """Of the first sentences that have anything beside their words and numbers."""
        after_words = self.layout.word + 1
        sentences = (sentence.rows for sentence in read_conll(self.file, self.layout))
        if self.layout.width > after_words:
            sentences = (rows for rows in sentences if any(set(row[after_words:]) - {UNKNOWN} for row in rows))
        return [row for rows in islice(sentences, SURVEYED_SENTENCES) for row in rows]

    @cached_property
    def _columns(self) -> dict[int, list[str]]:
        """The first known cells of each column, bar that of the words."""
        columns = [at for at in range(self.layout.width) if at != self.layout.word]
        return {at: [row[at] for row in self._first_rows if len(row) > at and row[at] != UNKNOWN] for at in columns}

    def _tags(self, sentence: ConllSentence, column: int) -> list[str]:
        for row, line in zip(sentence.rows, sentence.lines, strict=True):
            if len(row) <= column or not row[column]:
                raise malformed(self.file, line, f"the word has no tag. Write {UNKNOWN} for one that is unknown")
            if self._has_prefixes and row[column] != UNKNOWN and not is_entity_tag(row[column]):
                raise malformed(self.file, line, f"{row[column][:40]!r} is no tag such as O, B-PER or I-PER")
        return [row[column] for row in sentence.rows]

    @cached_property
    def _has_prefixes(self) -> bool:
        column = self.tag_column(self.kind)
        if self.kind != ENTITIES or column is None:
            return False
        return any(tag.upper() != OUTSIDE and is_entity_tag(tag) for tag in self._columns[column])


def as_conll(document: Document, tagged: list[Tagged], layout: Layout, column: int) -> str:
    """The tags go in this column, beside any others that the document was read with."""
    if isinstance(document.original, ConllSentence):
        sentences = [document.original]
    else:
        words = [[" ".join(word.split()) or UNKNOWN for word in sentence.words] for sentence in document.sentences]
        sentences = [ConllSentence(rows=[[word] for word in its_words]) for its_words in words]
    for sentence, found in zip(sentences, tagged, strict=False):  # a block of comments alone has no tags
        for row, tag in zip(sentence.rows, found.tags, strict=True):
            row += [UNKNOWN] * (column + 1 - len(row))
            row[column] = tag.replace(layout.separator, "_")
    return "".join(map(layout.lines_of, sentences))
