"""Any table as documents: a text in each row, or a list of words, with gold tags or spans if it has them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from parc.datasets.words.documents import Document
from parc.datasets.words.records import from_text, from_word_records, from_words, names_by_type, spans_of_names
from parc.datasets.words.sentences import ENTITIES, PARSE
from parc.datasets.words.table_columns import NAMES_OF, WordColumns, as_list
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import open_table
from parc.formats.table import Table, as_text, as_text_unless_error

Cells = Sequence[Any]


@dataclass(frozen=True)
class TableOfTexts:
    file: TableFile
    kind: str | None  # of the gold tags to read, if any

    def documents(self) -> Iterator[Document]:
        unit = "line" if self.table.format in ("csv", "tsv", "txt", "jsonl") else "row"
        place = 0
        for chunk in self.table.chunks():
            for number, cells in zip(chunk.numbers, chunk.rows(), strict=True):
                place += 1
                try:
                    yield replace(self._document(place, cells), original=cells)
                except ParcError:
                    raise
                except ValueError as error:
                    raise ParcError(f"{self.file.name}, {unit} {number}: {error}.") from None

    @cached_property
    def table(self) -> Table:
        return open_table(self.file)

    @cached_property
    def columns(self) -> WordColumns:
        return WordColumns(self.table)

    @cached_property
    def has_words(self) -> bool:
        """Whether a list of them is what is tagged. Gold entities given only by characters go with the text."""
        columns = self.columns
        has_only_spans = self.kind == ENTITIES and columns.spans is not None and columns.tags(ENTITIES) is None
        return columns.words is not None and not (has_only_spans and columns.text is not None)

    def _document(self, place: int, cells: Cells) -> Document:
        columns = self.columns
        name = (None if columns.id is None else as_text(cells[columns.id])) or str(place)
        text = "" if columns.text is None else _text_in(cells[columns.text])
        if self.has_words:
            words = _list_in(cells, columns.words) or []
            if text.strip() and not words:
                raise ValueError("the row has a text, but no list of words as the others have")
            document = from_words(name, words, self._tags(cells), self.kind, text)
        elif self.kind == ENTITIES:
            document = from_text(name, text, self._spans(cells, text))
        elif self.kind and (records := _list_in(cells, columns.word_records)):
            document = from_word_records(name, text, records, self.kind)
        else:
            document = from_text(name, text, None)
        if self.kind == ENTITIES:
            self._check_agreement(document, cells)
        return document

    def _tags(self, cells: Cells) -> Sequence[Any] | None:
        tags = _list_in(cells, self.columns.tags(self.kind)) if self.kind else None
        if self.kind != PARSE:
            return tags
        heads = _list_in(cells, self.columns.heads)
        if heads is None:
            return None
        relations = _list_in(cells, self.columns.relations)
        if any(other is not None and len(other) != len(heads) for other in (relations, tags)):
            raise ValueError("the lists of heads, relations and tags differ in length")
        return list(zip(heads, relations or [None] * len(heads), tags or [None] * len(heads), strict=True))

    def _spans(self, cells: Cells, text: str) -> Sequence[Any] | None:
        if self.columns.spans is None and self.columns.names:
            return spans_of_names(text, self._names(cells))
        return _list_in(cells, self.columns.spans)

    def _names(self, cells: Cells) -> dict[str, list[str]]:
        """Our own CSV has an apostrophe before a cell that looks like a formula."""
        texts = {label: _text_in(cells[at]).removeprefix("'") for label, at in self.columns.names.items()}
        return {label: _listed(text) for label, text in texts.items()}

    def _check_agreement(self, document: Document, cells: Cells) -> None:
        """An output says the same in several columns, and a person may have corrected any one of them."""
        columns = self.columns
        counted = columns.tags(ENTITIES) if self.has_words else columns.spans
        if counted is None or _list_in(cells, counted) is None:
            return
        gold = names_by_type(document)
        for label, names in self._names(cells).items():
            if names != _listed("; ".join(gold.get(label, [])).removeprefix("'")):
                raise _disagreement(self.table.header[counted], NAMES_OF + label)
        if not self.has_words or columns.spans is None or columns.confidences is None:
            return
        if names_by_type(from_text("", document.text, _list_in(cells, columns.spans) or [])) != gold:
            raise _disagreement(self.table.header[counted], self.table.header[columns.spans])


def _disagreement(counted: str, other: str) -> ValueError:
    return ValueError(f"the columns {counted} and {other} disagree. Delete the one that was not corrected")


def _listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(";") if name.strip()]


def _text_in(cell: Any) -> str:
    if isinstance(cell, dict | list):
        raise ValueError(f"a text is due where it has a {type(cell).__name__}")
    return as_text_unless_error(cell) or ""


def _list_in(cells: Cells, column: int | None) -> list[Any] | None:
    if column is None or cells[column] in (None, ""):
        return None
    found = as_list(cells[column])
    if not isinstance(found, list):
        raise ValueError(f"a list is due where it has {str(found)[:60]!r}")
    return found
