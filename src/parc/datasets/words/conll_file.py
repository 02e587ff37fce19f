"""A CoNLL or IOB file as documents, and documents as such a file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.entities import OUTSIDE, is_entity_tag
from parc.datasets.words.sentences import ENTITIES, POS, UNKNOWN
from parc.datasets.words.trees import UNIVERSAL_TAGS
from parc.formats.conll import SURVEYED_SENTENCES, ConllSentence, Layout, layout_of, read_conll
from parc.formats.file import TableFile
from parc.formats.line_blocks import malformed

MOST = 0.9  # of a column's cells, which say what it is; the rest are then faults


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
        """CoNLL-2003 has parts of speech, chunks and then entities. With numbered words, nested entities come last."""
        prefixed = [at for at, cells in self._columns.items() if _share(cells, is_entity_tag) >= MOST]
        bare = [at for at, cells in self._columns.items() if _share(cells, OUTSIDE.__eq__) > 0.5]
        if kind == ENTITIES and prefixed:
            return prefixed[0] if self.layout.word else prefixed[-1]
        if kind == ENTITIES:
            return bare[-1] if bare else None
        if kind != POS:
            return None
        first_of_entities = min([*prefixed, *bare], default=self.layout.width)
        universal = [at for at, cells in self._columns.items() if _share(cells, UNIVERSAL_TAGS.__contains__) >= MOST]
        others = [at for at in self._columns if at < first_of_entities and self._may_be_tags(at)]
        return next(iter([*universal, *others]), None)

    def _may_be_tags(self, column: int) -> bool:
        """Lemmas are mostly their words, and a placeholder is no tag."""
        word = self.layout.word
        alike = [row[column] == "-" or row[column].casefold() == row[word].casefold() for row in self._top(column)]
        return sum(alike) <= len(alike) / 2

    def _top(self, column: int) -> list[list[str]]:
        return [row for row in self._first_rows if len(row) > column]

    @cached_property
    def _first_rows(self) -> list[list[str]]:
        sentences = islice(read_conll(self.file, self.layout), SURVEYED_SENTENCES)
        return [row for sentence in sentences for row in sentence.rows]

    @cached_property
    def _columns(self) -> dict[int, list[str]]:
        """The first cells of each column after the words."""
        columns = range(self.layout.word + 1, self.layout.width)
        return {at: [row[at] for row in self._top(at) if row[at] != UNKNOWN] for at in columns}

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
        words = [[" ".join(word.split()) for word in sentence.words] for sentence in document.sentences]
        sentences = [ConllSentence(rows=[[word] for word in its_words]) for its_words in words]
    for sentence, found in zip(sentences, tagged, strict=False):  # a block of comments alone has no tags
        for row, tag in zip(sentence.rows, found.tags, strict=True):
            row += [UNKNOWN] * (column + 1 - len(row))
            row[column] = tag.replace(layout.separator, "_")
    return "".join(map(layout.lines_of, sentences))


def _share(cells: list[str], test: Callable[[str], bool]) -> float:
    return sum(map(test, cells)) / max(1, len(cells))
