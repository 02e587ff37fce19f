"""Any table as documents: a text in each row, or a list of words, with gold tags or spans if it has them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from parc.datasets.words.documents import Document
from parc.datasets.words.records import from_text, from_word_records, from_words, is_span
from parc.datasets.words.sentences import ENTITIES, PARSE, POS
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.json_rows import WORD_COLUMNS
from parc.formats.reading import open_table
from parc.formats.table import Chunk, ErrorValue, Table, as_text

SPANS = ("entities", "spans", "label", "labels")
TAGS = {
    ENTITIES: ("ner_tags", "ner", "tags", "labels"),
    POS: ("upos", "pos_tags", "pos", "tags", "labels"),
    PARSE: ("upos", "pos_tags", "pos", "tags"),
}
HEADS = ("heads", "head")
RELATIONS = ("relations", "deprels", "deprel")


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
    def text(self) -> int | None:
        if self.words is None:
            return self.table.require(self.file.text_column, "text_column")
        return self.table.find(self.file.text_column)

    @cached_property
    def words(self) -> int | None:
        """The column whose cells are lists of words."""
        return self.lists_named((*WORD_COLUMNS, self.file.text_column), lambda item: isinstance(item, str))

    @cached_property
    def word_records(self) -> int | None:
        """The same as `parc tag` writes them."""
        return self.lists_named(["words"], is_span)

    @cached_property
    def spans(self) -> int | None:
        return self.lists_named(SPANS, is_span)

    @cached_property
    def has_words(self) -> bool:
        """Whether those are what is tagged. Gold entities that are given only by characters go with the text."""
        has_only_spans = self.kind == ENTITIES and self.spans is not None and self._tag_columns == [None]
        return self.words is not None and not (has_only_spans and self.text not in (None, self.words))

    def answer_columns(self, names: Iterable[str]) -> dict[str, int]:
        """Of the columns that `parc tag` adds, those that the table has from an earlier tagging, by hand or not."""
        fits: dict[str, Callable[[Any], bool]] = {"entities": is_span, "words": is_span}
        found = {}
        for name in names:
            is_ours = name.startswith("entities_") and self.spans is not None
            is_answer = name in fits or self.has_words
            column = self.table.find(name) if is_ours else self.lists_named([name], fits.get(name))
            if column is not None and (is_ours or is_answer):
                found[name] = column
        return found

    def lists_named(self, names: Sequence[str], fits: Callable[[Any], bool] | None = None) -> int | None:
        """The first of these columns to hold lists, as far as the top of the table shows."""
        for column in map(self.table.find, names):
            if column is None or self._top is None:
                continue
            cells = [_as_list(cell) for cell in self._top.values(column) if cell not in (None, "")]
            if cells and all(isinstance(cell, list) for cell in cells):
                firsts = [cell[0] for cell in cells if cell]
                if not (fits and firsts) or fits(firsts[0]):
                    return column
        return None

    @cached_property
    def _top(self) -> Chunk | None:
        return next(self.table.chunks(), None)

    @cached_property
    def _id(self) -> int | None:
        return self.table.find("id")

    @cached_property
    def _tag_columns(self) -> list[int | None]:
        if self.kind is None:
            return [None]
        tags = self.lists_named(TAGS[self.kind], lambda item: not is_span(item))
        return [self.lists_named(HEADS), self.lists_named(RELATIONS), tags] if self.kind == PARSE else [tags]

    def _document(self, place: int, cells: Sequence[Any]) -> Document:
        name = (None if self._id is None else as_text(cells[self._id])) or str(place)
        cell = None if self.text is None or self.text == self.words else cells[self.text]
        if isinstance(cell, dict | list):
            raise ValueError(f"the text is a {type(cell).__name__}. Give each row one string")
        text = None if isinstance(cell, ErrorValue) else as_text(cell)
        if self.has_words:
            return from_words(name, _list_in(cells, self.words) or [], self._tags(cells), self.kind, text)
        if self.word_records is not None and self.kind != ENTITIES:
            return from_word_records(name, text or "", _list_in(cells, self.word_records) or [], self.kind)
        return from_text(name, text or "", _list_in(cells, self.spans) if self.kind == ENTITIES else None)

    def _tags(self, cells: Sequence[Any]) -> Sequence[Any] | None:
        first, *others = (_list_in(cells, column) for column in self._tag_columns)
        if first is None or not others:
            return first
        if any(other is not None and len(other) != len(first) for other in others):
            raise ValueError("the lists of heads, relations and tags differ in length")
        return list(zip(first, *(other or [None] * len(first) for other in others), strict=True))


def _list_in(cells: Sequence[Any], column: int | None) -> list[Any] | None:
    if column is None or cells[column] in (None, ""):
        return None
    found = _as_list(cells[column])
    if not isinstance(found, list):
        raise ValueError(f"a list is due where it has {str(found)[:60]!r}")
    return found


def _as_list(cell: Any) -> Any:
    """A format with no lists holds them as JSON."""
    if not (isinstance(cell, str) and cell.startswith("[")):
        return cell
    try:
        return json.loads(cell)
    except ValueError, RecursionError:
        return cell
