"""A user's file as rows of the schema."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from parc.datasets.label_columns import LabelColumns
from parc.datasets.label_sets import with_label_sets, without_other
from parc.datasets.labels import with_labels
from parc.datasets.rows import SCHEMA, make_rows
from parc.errors import ParcError
from parc.formats.file import CONFIG_KEYS, TableFile
from parc.formats.reading import open_table
from parc.formats.table import Chunk, Table, as_text_unless_error
from parc.text import MAX_CHARACTERS, MAX_POOL, name_key

MULTI_LABEL_IN_CONFIG = "`kind: multi-label` in the task"

log = logging.getLogger(__name__)


class NotText(ValueError):
    pass


def text_of(cell: Any) -> str | None:
    """The text to classify in a cell. The error's message continues "the text ..."."""
    if type(cell) is str and len(cell) <= MAX_CHARACTERS:  # nearly every cell
        return cell
    if isinstance(cell, bytes):
        try:
            cell = cell.decode("utf-8-sig")
        except UnicodeError:
            raise NotText("is bytes that are not UTF-8. Decode it first.") from None
    if isinstance(cell, dict | list | tuple | set):
        raise NotText(f"is a {type(cell).__name__}. Give each row one string.")
    text = as_text_unless_error(cell)
    if text and len(text) > MAX_CHARACTERS:
        raise NotText(f"is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return text


@dataclass(frozen=True)
class LabelSets:
    """How a table says which labels a row has, where it may have any number."""

    columns: LabelColumns | None  # in place of a label column
    other: str | None
    skip_empty: bool


@dataclass(frozen=True)
class RowReader:
    """A table, and the positions of the schema's columns in it."""

    table: Table
    text: int
    text_b: int | None
    label: int | None
    id: int | None
    sets: LabelSets | None = None  # None where a row has one label

    @classmethod
    def open(cls, file: TableFile, pair: bool | None = None, labelled: bool = False) -> RowReader:
        return cls.of(open_table(file), pair, labelled)

    @classmethod
    def of(cls, table: Table, pair: bool | None = None, labelled: bool = False) -> RowReader:
        """`pair=None` takes a second text if there is one. A column that the user named has to exist."""

        def locate(name: str, given: str | None, needed: bool | None) -> int | None:
            if needed or given:
                return table.require(given or name, f"{name}_column")
            return table.find(name)

        file = table.file
        return cls(
            table,
            text=table.require(file.text_column, "text_column"),
            text_b=None if pair is False else locate("text_b", file.text_b_column, pair),
            label=locate("label", file.label_column, labelled),
            id=next((at for at, name in enumerate(table.header) if name_key(name) == "id"), None),
        )

    def multi_label(
        self, classes: Sequence[str] | None, other: str | None = None, skip_empty: bool = False
    ) -> RowReader:
        """For any number of labels a row: in the label column, or else in a 0/1 column for each of `classes`.

        `other` and `skip_empty` are as in `with_label_sets`.
        """
        names = without_other(classes or [], other)
        columns = None
        if names and self.label is None:
            columns = LabelColumns.find(self.table, names, taken=[self.text, self.text_b])
        elif names and all(self.table.find(name) is not None for name in names):
            column = self.table.header[self.label or 0]
            log.warning("%s: labels are read from %r, and not from a column each.", self.table.file.name, column)
        return replace(self, sets=LabelSets(columns, other, skip_empty))

    @property
    def has_labels(self) -> bool:
        """Whether there are columns for them, which may be empty."""
        return self.label is not None or bool(self.sets and self.sets.columns)

    def require_labels(self) -> None:
        if self.has_labels:
            return
        note = " Or list the labels, and give each a 0/1 column of its name." if self.sets else ""
        file = self.table.file
        raise file.missing_column(file.label_column or "label", "label_column", self.table.header, note)

    def rows(self, chunk: Chunk) -> pl.DataFrame:
        """The chunk's rows, with the file's own `line` beside each. Their labels are still to be `spelt`."""
        rows = make_rows(
            self._texts(chunk, self.text),
            text_b=None if self.text_b is None else self._texts(chunk, self.text_b),
            label=self._labels(chunk),
            id=None if self.id is None else map(as_text_unless_error, chunk.values(self.id)),
        )
        return rows.with_columns(line=pl.Series(chunk.numbers, dtype=pl.Int64))

    def spelt(self, rows: pl.DataFrame, classes: Sequence[str] | None) -> pl.DataFrame:
        """Some of its `rows`, with their labels checked, and as the task has them."""
        file = self.table.file
        if self.sets:
            names = None if classes is None else without_other(classes, self.sets.other)
            return with_label_sets(rows, names, file.name, self.sets.other, self.sets.skip_empty)
        if file.options == CONFIG_KEYS:
            return with_labels(rows, classes, file.name, MULTI_LABEL_IN_CONFIG)
        return with_labels(rows, classes, file.name)

    def read_all(self, classes: Sequence[str] | None, labelled: bool = False, own_ids: bool = True) -> pl.DataFrame:
        """The whole file, checked. Unless `own_ids` are needed, rows whose ids are unusable are numbered instead."""
        name = self.table.file.name
        if labelled:
            self.require_labels()
        parts = []
        count = 0
        for chunk in self.table.chunks():
            parts.append(self.rows(chunk))
            count += len(chunk.numbers)
            if count > MAX_POOL:
                raise ParcError(f"{name} has over {MAX_POOL:,} rows, which is the limit. Use a sample of it.")
        if not any(part["text"].count() for part in parts):
            raise ParcError(f"{name} has no rows with text in the column {self.table.file.text_column!r}.")
        rows = self._with_ids(pl.concat(parts), own_ids)
        if rows["label"].count():  # a column that is empty throughout was never filled in
            rows = self.spelt(rows, classes)
        unlabelled = rows.filter(pl.col("text").is_not_null(), pl.col("label").is_null())
        if labelled and len(unlabelled):
            raise ParcError(f"{name}, line {unlabelled['line'][0]}: the label is empty. Fill it in, or remove the row.")
        return rows.select(SCHEMA.names())

    def _with_ids(self, rows: pl.DataFrame, own_ids: bool) -> pl.DataFrame:
        at_fault = rows.filter(pl.col("id").is_null() | ~pl.col("id").is_first_distinct())
        if self.id is not None and at_fault.is_empty():
            return rows
        if self.id is None or not own_ids:
            return rows.with_columns(id=pl.int_range(1, pl.len() + 1).cast(pl.String))
        line, name = at_fault.select("line", "id").row(0)
        fault = f"the id {name!r} is used twice" if name else "the id is empty"
        raise ParcError(
            f"{self.table.file.name}, line {line}: {fault}. Give every row its own id, or remove the column."
        )

    def _labels(self, chunk: Chunk) -> Iterable[str | None] | None:
        if self.sets and self.sets.columns:
            return self.sets.columns.cells(chunk)
        return None if self.label is None else map(as_text_unless_error, chunk.values(self.label))

    def _texts(self, chunk: Chunk, column: int) -> list[str | None]:
        texts: list[str | None] = []
        try:
            for cell in chunk.values(column):
                texts.append(text_of(cell))
        except NotText as error:
            raise ParcError(f"{self.table.file.name}, line {chunk.numbers[len(texts)]}: the text {error}") from None
        return texts
